"""Checking a file in a child process, so that nothing it does can reach ours."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...support.files import PACKAGE, PathLike
from ..loading.submission import split_target
from ..report import EngineReport
from ..rubric import Rubric

MOST_RESTARTS, MOST_SECONDS = 5, 600
FRAME = re.compile(r'File "(.*)", line (\d+) in')
# The child loads this very copy of the package, and leaves the order of sys.path as it is.
START = """
import importlib.util, sys
spec = importlib.util.spec_from_file_location("tinygrad_edu", sys.argv[1])
spec.loader.exec_module(sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec)))
from tinygrad_edu.homework.grading.child import main
main()
"""


class CheckerFailed(RuntimeError):
    """A fault of ours or of the machine's, and not of the student's."""


def check_file(
    target: PathLike,
    strict: bool = False,
    seed: int = 0,
    rubric: Rubric | None = None,
    reference: PathLike | None = None,
) -> EngineReport:
    """Check "FILE", "FILE:CLASS" or a folder. If nothing loads, the report has an `error`.

    `reference` is the file with the instructor's solution.

    The rest is as in `check_engine`.

    >>> "is not a file" in check_file("nowhere.py").error
    True
    """
    path, name = split_target(target)
    request = {
        "path": str(path.resolve()),
        "class": name,
        "strict": strict,
        "seed": seed,
        "rubric": rubric and asdict(rubric),
        "reference": reference and str(Path(reference).expanduser().resolve()),
    }
    return EngineReport.from_dict(answer_to(request), rubric)


def check_reference(reference: PathLike | None, rubric: Rubric | None) -> None:
    """Refuse a solution that would not get full marks itself."""
    if reference is None:
        return
    if not Path(reference).expanduser().is_file():
        raise ValueError(f"the reference {reference} is not a file")
    report = check_file(reference, rubric=rubric, reference=reference)
    lost = [id for id in (rubric.points if rubric else ()) if id not in report.passed]
    if report.error or report.failures or lost:
        fault = report.error or next(iter(report.failures), f"it lacks {', '.join(lost)}")
        raise ValueError(f"the reference must pass its own checks first: {fault}")


def answer_to(request: dict[str, Any]) -> dict[str, Any]:
    """A line that hangs or crashes the child is made to raise in the next one."""
    path = Path(request["path"])
    root = str(path if path.is_dir() else path.parent)
    theirs = root.encode("ascii", "backslashreplace").decode()
    fatal: list[tuple[str, int]] = []
    for _ in range(MOST_RESTARTS):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            answer, dump = Path(folder, "answer.json"), Path(folder, "dump.txt")
            given = request | {"fatal": fatal, "answer": str(answer), "dump": str(dump)}
            complaints = run_child(json.dumps(given), Path(folder))
            if answer.exists():
                return dict(json.loads(answer.read_bytes()))
            if not dump.exists():  # which the child makes before it runs any code of the student's
                raise CheckerFailed(f"the checker could not start: {complaints}")
            stack = dump.read_text("utf-8", "replace")
        if stack.startswith("Traceback"):
            raise CheckerFailed(f"the checker itself failed on {path.name}:\n{stack}")
        frames = FRAME.findall(re.split(r"(?i)thread 0x", stack)[-1])  # the main thread comes last
        lines = ((name, int(number)) for name, number in frames if name.startswith(theirs))
        if (line := next(lines, None)) is None or line in fatal:
            break
        fatal.append(line)
    place = f", last at {Path(fatal[-1][0]).name}, line {fatal[-1][1]}" if fatal else ""
    return {"error": f"{path.name} keeps hanging or ending Python{place}"}


def run_child(request: str, folder: Path) -> str:
    """Returns the first of what it wrote to its standard error."""
    settings = {"PYTHONHASHSEED": "0", "MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"}
    with open(folder / "errors.txt", "w+b") as errors:
        child = subprocess.Popen(
            [sys.executable, "-c", START, os.path.join(PACKAGE, "__init__.py"), request],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=folder,
            env=os.environ | settings,
            start_new_session=True,
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                child.wait(MOST_SECONDS)
        finally:
            with suppress(ProcessLookupError, PermissionError):  # and whatever it has started
                os.killpg(child.pid, signal.SIGKILL) if hasattr(os, "killpg") else child.kill()
            child.wait()
        errors.seek(0)
        return errors.read(4000).decode(errors="replace").strip()
