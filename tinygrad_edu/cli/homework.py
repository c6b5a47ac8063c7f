"""The commands `check`, `homework` and `grade`."""

from __future__ import annotations

import argparse
import json

from ..support.console import say


def run_check(args: argparse.Namespace) -> int:
    from ..homework import check_engine, check_file
    from ..homework.rubric import earned, read_rubric, score_line

    rubric = read_rubric(args.rubric)
    options = {"strict": args.strict, "seed": args.seed}
    report = check_engine(**options) if args.file is None else check_file(args.file, **options)
    if args.gradescope:
        from ..homework.grading import write_gradescope

        write_gradescope(report, rubric, args.gradescope)
    if args.html:
        from ..homework.feedback import feedback_page

        feedback_page(report, args.html, rubric if args.rubric else None)
    if report.error:
        raise ValueError(report.error)
    say(json.dumps(report.as_dict(), indent=2) if args.json else report)
    if args.rubric and not args.json:
        say(score_line(report, rubric))
    return 0 if report and (not args.rubric or earned(report, rubric) == rubric) else 1


def run_homework(args: argparse.Namespace) -> None:
    from ..homework.skeleton import write_homework

    say("\n".join(write_homework(args.folder)))


def run_grade(args: argparse.Namespace) -> None:
    from ..homework.grading import grade
    from ..homework.rubric import read_rubric

    say("\n".join(grade(args.folder, args.out, read_rubric(args.rubric))))
