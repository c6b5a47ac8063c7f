"""The commands `check`, `homework` and `grade`."""

from __future__ import annotations

import argparse
import json
from dataclasses import replace

from ..support.console import say


def run_check(args: argparse.Namespace) -> int:
    from ..homework import check_engine, check_file
    from ..homework.grading.process import check_reference
    from ..homework.rubric import read_rubric

    rubric = read_rubric(args.rubric, bool(args.reference)) if args.rubric else None
    if args.file is None:
        if args.reference:
            raise ValueError("--reference needs a FILE to check against it")
        report = replace(check_engine(strict=args.strict, seed=args.seed), rubric=rubric)
    else:
        if args.reference:
            check_reference(args.reference, rubric)
        report = check_file(args.file, args.strict, args.seed, rubric, args.reference)
    if args.gradescope:
        from ..homework.grading.gradescope import write_gradescope

        write_gradescope(report, args.gradescope)
    if args.html:
        from ..homework.feedback import feedback_page

        feedback_page(report, args.html)
    if report.error:
        raise ValueError(report.error)
    say(json.dumps(report.as_dict(), indent=2) if args.json else report)
    return 0 if report else 1


def run_homework(args: argparse.Namespace) -> None:
    from ..homework.skeleton import write_homework

    say("\n".join(write_homework(args.folder, args.solution, args.matrices)))


def run_grade(args: argparse.Namespace) -> None:
    from ..homework.grading.gradebook import grade
    from ..homework.rubric import read_rubric

    rubric = read_rubric(args.rubric, bool(args.reference))
    say("\n".join(grade(args.folder, args.out, rubric, args.reference)))
