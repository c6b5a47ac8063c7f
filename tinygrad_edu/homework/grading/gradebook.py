"""A row and a page for each student of a class."""

import csv
import io
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ...support.files import PathLike, write_file
from ..feedback import TITLE, feedback_page
from ..report import EngineReport
from ..rubric import Rubric
from .archives import Unpacker
from .downloads import Student, class_folder, students_in
from .process import CheckerFailed, check_file, check_reference

OUR_FAULT = "the checker itself failed, so there is no score"


def grade(
    download: PathLike, out: PathLike, rubric: Rubric, reference: PathLike | None = None
) -> list[str]:
    """Grade a folder or a zip file. Returns what a grader must know."""
    download, out = Path(download).expanduser(), Path(out).expanduser()
    if not download.is_dir() and download.suffix.lower() != ".zip":
        raise ValueError(f"{download} is not a folder or a zip file")
    if out.suffix.lower() != ".csv":
        raise ValueError(f"{out}: expected a name that ends in .csv")
    pages = out.with_name(f"{out.stem}_feedback")
    ours = [Path(path).expanduser().resolve() for path in (out, pages, reference) if path]
    check_reference(reference, rubric)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        unpacker, folder = Unpacker(), download
        if not download.is_dir():
            unpacker.unzip(download, folder := Path(scratch, "class"))
        students, left_out = students_in(class_folder(folder, ours), ours)
        if not students:
            raise ValueError(f"{download} holds no .py file, notebook or subfolder")
        reports = check_all(students, Path(scratch).resolve(), unpacker, rubric, reference)
    write_file(out, table(students, reports, rubric))
    write_pages(pages, students, reports)
    looks = [
        (x.name, look) for x, y in zip(students, reports, strict=True) if (look := looks_at(y))
    ]
    return [
        *(f"{name} needs a look: {look}" for name, look in looks),
        *(f"{path.name} was left out: it is no .py file, notebook or folder" for path in left_out),
        f"Wrote {out} with {len(students)} rows, and a page for each in {pages}",
    ]


def check_all(
    students: list[Student],
    scratch: Path,
    unpacker: Unpacker,
    rubric: Rubric,
    reference: PathLike | None,
) -> list[EngineReport]:
    from tqdm import tqdm

    def one(number: int, student: Student) -> EngineReport:
        folder = scratch / str(number) / "submission"  # alone, so it can import no classmate's file
        folder.mkdir(parents=True)
        doubts = []
        for name, path in student.files.items():
            is_all = path.is_dir() and len(student.files) == 1
            try:
                unpacker.copy(path, folder if is_all else folder / name)
            except (ValueError, OSError) as error:
                doubts.append(str(error))
        try:
            report = check_file(folder, rubric=rubric, reference=reference)
        except CheckerFailed as error:
            report = EngineReport([], error=f"{OUR_FAULT}: {error}", rubric=rubric)
        remarks = student.remarks + report.remarks
        return replace(report, remarks=remarks, doubts=doubts + report.doubts)

    pool = ThreadPoolExecutor(os.cpu_count())  # each thread only waits for a process
    try:
        reports = pool.map(one, range(len(students)), students)
        return list(tqdm(reports, total=len(students), unit="submission", disable=None))
    finally:
        pool.shutdown(cancel_futures=True)


def looks_at(report: EngineReport) -> str:
    return "; ".join(filter(None, [*report.doubts, report.error]))


def table(students: list[Student], reports: list[EngineReport], rubric: Rubric) -> bytes:
    rows = csv.writer(text := io.StringIO())
    rows.writerow(["submission", "score", "max_score", *rubric.points, "graded", "needs_a_look"])
    for student, report in zip(students, reports, strict=True):
        numbers = [f"{x:g}" for x in (report.score, rubric.total, *report.earned().values())]
        if report.error.startswith(OUR_FAULT):
            numbers = ["", f"{rubric.total:g}", *[""] * len(rubric.points)]
        # A file goes by the name that it has in the download.
        files = [x.name if (x := student.files.get(name)) else name for name in report.files]
        words = [student.name, ", ".join(files), looks_at(report)]
        name, *rest = map(as_text, words)
        rows.writerow([name, *numbers, *rest])
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark to read UTF-8


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if re.match(r"[\t\r]|\s*[=+\-@]", cell) else cell


def write_pages(folder: Path, students: list[Student], reports: list[EngineReport]) -> None:
    """Pages of ours from an earlier run go. Any other file stays."""
    written = set()
    for student, report in zip(students, reports, strict=True):
        name = re.sub(r'[/\\:*?"<>|]', "_", student.name)[-150:]
        feedback_page(report, path := folder / f"{name}.html", student.name)
        written.add(path.stat().st_ino or path)
    for path in folder.glob("*.html"):
        is_stale = (path.stat().st_ino or path) not in written
        if is_stale and f"<title>{TITLE}".encode() in path.read_bytes():
            path.unlink()
