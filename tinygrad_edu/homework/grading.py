"""Grades for a folder of submissions, and for Gradescope."""

from __future__ import annotations

import csv
import io
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..support.files import PathLike, write_file
from .feedback import feedback_page
from .process import check_file
from .report import EngineReport
from .rubric import Rubric, earned
from .sources import SUFFIXES

HIDDEN = re.compile(r"[.]|__pycache__$|__MACOSX$")


def grade(folder: PathLike, out: PathLike, rubric: Rubric) -> list[str]:
    """Write a row and a page for each file or subfolder. Returns what a grader must know."""
    from tqdm import tqdm

    folder, out = Path(folder).expanduser(), Path(out).expanduser()
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    if out.suffix.lower() != ".csv":
        raise ValueError(f"{out}: expected a name that ends in .csv")
    pages = out.with_name(f"{out.stem}_feedback")
    ours = out.resolve(), pages.resolve()
    entries = [
        p for p in sorted(folder.iterdir()) if not HIDDEN.match(p.name) and p.resolve() not in ours
    ]
    work = [path for path in entries if path.is_dir() or path.suffix.lower() in SUFFIXES]
    if not work:
        raise ValueError(f"{folder} holds no .py file, notebook or subfolder")

    def one(path: Path) -> EngineReport:
        try:
            report = check_file(path)
        except RuntimeError as error:  # a fault of ours, which is reported below like any other
            report = EngineReport([], error=str(error))
        feedback_page(report, pages / f"{path.name}.html", rubric, path.name)
        return report

    pool = ThreadPoolExecutor(os.cpu_count())  # each thread only waits for a process
    try:
        reports = list(tqdm(pool.map(one, work), total=len(work), unit="submission"))
    finally:
        pool.shutdown(cancel_futures=True)
    table = io.StringIO()
    rows = csv.writer(table)
    rows.writerow(["submission", "score", "max_score", *rubric])
    for path, report in zip(work, reports, strict=True):
        points = earned(report, rubric).values()
        rows.writerow(
            [as_text(path.name), *(f"{x:g}" for x in (sum(points), sum(rubric.values()), *points))]
        )
    write_file(out, table.getvalue().encode(errors="replace"))
    return [
        *(
            f"{path.name} got 0: {r.error}"
            for path, r in zip(work, reports, strict=True)
            if r.error
        ),
        *(
            f"{path.name} was left out: it is no .py file, notebook or folder"
            for path in entries
            if path not in work
        ),
        f"Wrote {out} with {len(work)} rows, and a page for each in {pages}",
    ]


def as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.lstrip()[:1] in "=+-@" or name[0] in "\t\r" else name


def write_gradescope(report: EngineReport, rubric: Rubric, path: PathLike) -> None:
    results, points = {result.id: result for result in report.results}, earned(report, rubric)
    tests = [
        {
            "name": id,
            "score": points[id],
            "max_score": most,
            "output": str(results.get(id) or report.error or "not implemented"),
        }
        for id, most in rubric.items()
    ]
    document = {"score": sum(points.values()), "output": repr(report), "tests": tests}
    write_file(path, json.dumps(document, indent=2))
