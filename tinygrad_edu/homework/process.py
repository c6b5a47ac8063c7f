"""Checking a file in a child process, so that nothing it does can reach ours."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..support.files import PACKAGE, PathLike
from .loading import engine_files, split_target
from .report import EngineReport

MOST_CANDIDATES, MOST_RESTARTS, MOST_SECONDS = 4, 5, 600
FRAME = re.compile(r'File "(.*)", line (\d+) in')


def check_file(target: PathLike, strict: bool = False, seed: int = 0) -> EngineReport:
    """Check "FILE", "FILE:CLASS" or a folder. If nothing loads, the report has an `error`.

    Of several engines in a folder, such as an untouched skeleton beside the work, the best counts.
    """
    path, name = split_target(target)
    try:
        files = engine_files(path)[:MOST_CANDIDATES] if path.is_dir() else [path]
    except (ValueError, OSError) as error:
        return EngineReport([], error=str(error))
    root = (path if path.is_dir() else path.parent).resolve()
    request = {"root": str(root), "class": name, "strict": strict, "seed": seed}
    reports = [check_one(file, request) for file in files]
    return max(
        reports, key=lambda report: (sum(r.earns_points for r in report.results), not report.error)
    )


def check_one(file: Path, request: dict[str, Any]) -> EngineReport:
    """A line that hangs or crashes the child is made to raise in the next one."""
    if not file.is_file():
        return EngineReport([], error=f"{file} is not a file")
    fatal: list[tuple[str, int]] = []
    theirs = request["root"].encode("ascii", "backslashreplace").decode()
    for _ in range(MOST_RESTARTS):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            answer, dump = Path(folder, "answer.json"), Path(folder, "dump.txt")
            given = request | {
                "file": str(file.resolve()),
                "fatal": fatal,
                "answer": str(answer),
                "dump": str(dump),
            }
            run_child(json.dumps(given), folder)
            if answer.exists():
                return EngineReport.from_dict(json.loads(answer.read_bytes()))
            stack = dump.read_text("utf-8", "replace") if dump.exists() else ""
        if stack.startswith("Traceback"):
            raise RuntimeError(f"the checker itself failed on {file}:\n{stack}")
        frames = FRAME.findall(re.split(r"(?i)thread 0x", stack)[-1])  # the main thread comes last
        line = next(
            ((name, int(number)) for name, number in frames if name.startswith(theirs)), None
        )
        if line is None or line in fatal:
            break
        fatal.append(line)
    place = f", last at {Path(fatal[-1][0]).name}, line {fatal[-1][1]}" if fatal else ""
    return EngineReport([], error=f"{file.name} keeps hanging or ending Python{place}")


def run_child(request: str, folder: str) -> None:
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(PACKAGE).parent)]))
    settings = {
        "PYTHONPATH": path,
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "agg",
        "OPENBLAS_NUM_THREADS": "1",
    }
    child = subprocess.Popen(
        [sys.executable, "-m", f"{__package__}.child", request],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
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
