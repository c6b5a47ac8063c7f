"""Points for checks, from a text file that an instructor edits."""

from __future__ import annotations

import difflib
import re
from pathlib import Path

from ..support.files import PathLike
from .examiner import IDS
from .report import EngineReport

Rubric = dict[str, float]
ASSETS = Path(__file__).with_name("assets")
ENTRY = re.compile(r"([\w.]+)[\s=:,;]+(\d{1,6}(?:[.,]\d{1,2})?)")


def read_rubric(path: PathLike | None = None) -> Rubric:
    """By default, the one that comes with the skeleton."""
    file = Path(path).expanduser() if path else ASSETS / "rubric.txt"
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeError:
        raise ValueError(f"{file.name} is not UTF-8 text; save it so") from None
    rubric: Rubric = {}
    for number, line in enumerate(lines, 1):
        if text := line.partition("#")[0].strip():
            place, entry = f"{file.name}, line {number}", ENTRY.fullmatch(text)
            if not entry:
                raise ValueError(
                    f"{place}: expected a check and its points, "
                    f"such as `op.add 2`; got {text[:40]!r}"
                )
            id, points = entry[1], float(entry[2].replace(",", "."))
            near = difflib.get_close_matches(id.lower(), IDS, 1, 0.85)
            # An op that we do not know may be required too, if the line says that it is no slip.
            if id not in IDS and not (id.startswith("op.") and "# own op" in line):
                advice = (
                    f"did you mean {near[0]}?"
                    if near
                    else "for an op of your own, end the line with `# own op`"
                )
                raise ValueError(f"{place}: there is no check {id}; {advice}")
            if id in rubric:
                raise ValueError(f"{place}: {id} is listed twice")
            rubric[id] = points
    if not rubric:
        raise ValueError(f"{file.name} lists no check")
    return rubric


def earned(report: EngineReport, rubric: Rubric) -> dict[str, float]:
    passed = {result.id for result in report.results if result.earns_points}
    return {id: points * (id in passed) for id, points in rubric.items()}


def score_line(report: EngineReport, rubric: Rubric) -> str:
    return f"Score: {sum(earned(report, rubric).values()):g} of {sum(rubric.values()):g}"
