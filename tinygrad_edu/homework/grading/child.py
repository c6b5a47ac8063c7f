"""The child process of `process`. If one line hangs, it writes down where, and ends."""

import faulthandler
import json
import os
import signal
import sys
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from ...support.files import write_file
from ..checking.examiner import Reference, examine
from ..loading.submission import load
from ..monitor import Monitor, SourceLine
from ..report import EngineReport
from ..rubric import Rubric

MOST_ENGINES = 4
# Seconds for which a single line may compute, and may wait. Importing a library gets far longer.
COMPUTING, WAITING, IMPORTING = 3, 15, 300


def watch_for_hangs(dump: TextIO) -> None:
    last_beat = 0.0

    def heartbeat(is_importing: bool) -> None:
        nonlocal last_beat
        if is_importing or time.monotonic() - last_beat > 0.2:
            last_beat = 0.0 if is_importing else time.monotonic()
            faulthandler.dump_traceback_later(
                IMPORTING if is_importing else WAITING, file=dump, exit=True
            )
            if hasattr(signal, "setitimer"):  # it counts only time on a processor
                signal.setitimer(signal.ITIMER_PROF, IMPORTING if is_importing else COMPUTING)

    faulthandler.enable(dump, all_threads=False)
    if hasattr(signal, "setitimer"):
        faulthandler.register(signal.SIGPROF, dump, all_threads=False, chain=True)
    Monitor.heartbeat = staticmethod(heartbeat)


def check(request: dict[str, Any]) -> EngineReport:
    """Of several engines, such as an untouched skeleton beside the work, the best counts."""
    rubric = Rubric(**request["rubric"]) if request["rubric"] else None
    path, seed, reference = Path(request["path"]), request["seed"], None
    names = (
        [request["class"]] if request["class"] else (rubric or Rubric()).classes.get("value", [])
    )
    try:
        if request["reference"]:
            solution = load(Path(request["reference"]), names, is_only_hint=True, is_alone=True)[0]
            reference = Reference(solution, rubric or Rubric(), seed)
        found = load(path, names, is_only_hint=not request["class"])
    except (ValueError, OSError) as error:
        return EngineReport([], error=str(error))
    reports = [examine(x, request["strict"], seed, rubric, reference) for x in found[:MOST_ENGINES]]
    best = max(reports, key=lambda report: (report.score, len(report.passed)))
    if (count := sum(report.score > 0 for report in reports) + len(found[MOST_ENGINES:])) > 1:
        best.doubts.append(
            f"there are {count} engines here, and the best of the first {len(reports)} was graded"
        )
    root = path if path.is_dir() else path.parent
    files = [os.path.relpath(name, root).partition(", cell ")[0] for name in best.files]
    return replace(best, files=list(dict.fromkeys(files)))


def main() -> None:
    request, leave = json.loads(sys.argv.pop()), os._exit
    os._exit = sys.exit  # type: ignore[assignment]  # so that a call of it is a finding with a line
    Monitor.fatal_lines = tuple(SourceLine(*line) for line in request["fatal"])
    with open(request["dump"], "w", encoding="utf-8") as dump:
        watch_for_hangs(dump)
        try:
            write_file(request["answer"], json.dumps(check(request).as_dict()))
        finally:
            if sys.exc_info()[0]:
                traceback.print_exc(file=dump)
                dump.flush()
            leave(0)  # without waiting for any thread that the file has started
