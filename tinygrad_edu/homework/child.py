"""The child process of `process`. If one line hangs, it writes down where, and ends."""

from __future__ import annotations

import faulthandler
import json
import os
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import Any, TextIO

from ..support.files import write_file
from .containing import Line, Watch
from .examiner import check_engine
from .loading import load_engine
from .report import EngineReport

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
    Watch.heartbeat = staticmethod(heartbeat)


def check(request: dict[str, Any]) -> EngineReport:
    target = request["file"] + (request["class"] and ":") + request["class"]
    try:
        engine = load_engine(target, Path(request["root"]))
    except (ValueError, OSError) as error:
        return EngineReport([], error=str(error))
    return check_engine(engine, request["strict"], request["seed"])


def main() -> None:
    request, leave = json.loads(sys.argv.pop()), os._exit
    os._exit = sys.exit  # type: ignore[assignment]  # so that a call of it is a finding with a line
    Watch.fatal_lines = tuple(Line(*line) for line in request["fatal"])
    with open(request["dump"], "w", encoding="utf-8") as dump:
        watch_for_hangs(dump)
        try:
            write_file(request["answer"], json.dumps(check(request).as_dict()))
        finally:
            if sys.exc_info()[0]:
                traceback.print_exc(file=dump)
                dump.flush()
            leave(0)  # without waiting for any thread that the file has started


if __name__ == "__main__":
    main()
