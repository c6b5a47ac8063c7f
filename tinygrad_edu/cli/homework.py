"""The commands `check`, `homework` and `grade`."""

import argparse
import json
from dataclasses import replace

from ..support.console import say
lazy from ..homework import check_engine, check_file
lazy from ..homework.feedback import feedback_page
lazy from ..homework.grading.gradebook import grade
lazy from ..homework.grading.gradescope import write_gradescope
lazy from ..homework.grading.process import check_reference
lazy from ..homework.rubric import read_rubric
lazy from ..homework.skeleton import write_homework


def run_check(args: argparse.Namespace) -> int:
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
        write_gradescope(report, args.gradescope)
    if args.html:
        feedback_page(report, args.html)
    if report.error:
        raise ValueError(report.error)
    say(json.dumps(report.as_dict(), indent=2) if args.json else report)
    return 0 if report else 1


def run_homework(args: argparse.Namespace) -> None:
    say("\n".join(write_homework(args.folder, args.solution, args.matrices)))


def run_grade(args: argparse.Namespace) -> None:
    rubric = read_rubric(args.rubric, bool(args.reference))
    say("\n".join(grade(args.folder, args.out, rubric, args.reference)))
