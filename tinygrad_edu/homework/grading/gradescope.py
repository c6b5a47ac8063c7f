"""Gradescope's results file."""

import json

from ...support.files import PathLike, write_file
from ..report import EngineReport


def write_gradescope(report: EngineReport, path: PathLike) -> None:
    """A test for each required check. All output is marked as text, or it would be read as HTML."""
    points = report.earned()
    tests = [
        {
            "name": id,
            "score": points[id],
            "max_score": most,
            "status": "passed" if id in report.passed else "failed",
            "output": report.outcome_of(id),
            "output_format": "text",
        }
        for id, most in report.required.items()
    ]
    document = {"score": report.score, "output": repr(report), "output_format": "text"}
    write_file(path, json.dumps(document | {"tests": tests}, indent=2))
