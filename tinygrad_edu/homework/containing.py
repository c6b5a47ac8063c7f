"""Running someone else's code quietly, and under watch.

Endless loops are found by counting lines, not seconds, so a slow machine changes no verdict.
"""

from __future__ import annotations

import dis
import io
import linecache
import random
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ..support.files import is_our_file

MOST_LINES, MOST_SECONDS = 2_000_000, 120  # for one attempt
LIBRARIES = "<", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
ONE_AT_A_TIME = threading.RLock()


class Unfinished(BaseException):
    """No Exception, so that the engine's own `except Exception` lets it through."""


def is_cell(file: Path) -> bool:
    """Whether the code was typed into a running notebook or a prompt."""
    return file.name.startswith("<") or file.stem.isdigit()


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        name = "your cell" if is_cell(Path(self.file)) else Path(self.file).name
        text = linecache.getline(self.file, self.number).strip()
        return f"{name}, line {self.number}{text and ': '}{text[:120]}"


@dataclass
class Attempt:
    result: Any = None
    error: BaseException | None = None
    line: Line | None = None  # the student's, at which it was raised
    calls: set[CodeType] = field(default_factory=set)

    @property
    def failure(self) -> str:
        if isinstance(self.error, Unfinished):
            return str(self.error)
        return f"raised {type(self.error).__name__}: {self.error!s:.200}".removesuffix(": ")


class Watch:
    """In a child process, `process` sets the two hooks that deal with a single line that hangs."""

    fatal_lines: tuple[Line, ...] = ()
    heartbeat: Callable[[bool], None] = staticmethod(lambda is_importing: None)

    def __init__(self) -> None:
        self.files: set[str] = set()  # the student's, even if they are among the libraries
        self.on_line: Callable[[Line], None] | None = None

    def is_theirs(self, file: str) -> bool:
        return not is_our_file(file) and (file in self.files or not file.startswith(LIBRARIES))

    def attempt(self, job: Callable[[], Any], most_lines: int = MOST_LINES) -> Attempt:
        outcome, lines, start = Attempt(), 0, time.monotonic()
        fatal = {line.number for line in self.fatal_lines}

        def on_call(frame: FrameType, *_: Any) -> Any:
            if not self.is_theirs(frame.f_code.co_filename):
                return None
            outcome.calls.add(frame.f_code)
            frame.f_trace_opcodes = has_empty_loop(frame.f_code)
            return on_line

        def on_line(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal lines
            lines += 1
            if self.on_line:
                self.on_line(Line(frame.f_code.co_filename, frame.f_lineno))
            if frame.f_lineno in fatal and event == "line":
                file = frame.f_code.co_filename.encode("ascii", "backslashreplace").decode()
                if Line(file, frame.f_lineno) in self.fatal_lines:
                    raise Unfinished("did not finish, or crashed Python")
            if not lines % 64:
                self.heartbeat(False)
                if lines > most_lines or time.monotonic() - start > MOST_SECONDS:
                    raise Unfinished("did not finish")
            return on_line

        self.heartbeat(False)
        debugger = sys.gettrace()
        try:
            sys.settrace(on_call)
            outcome.result = job()
        except (Exception, SystemExit, Unfinished) as error:  # their failure is our finding
            frames = traceback.walk_tb(error.__traceback__)
            places = [Line(frame.f_code.co_filename, number) for frame, number in frames]
            if isinstance(error, RecursionError):  # the last call had not yet reached its line
                places = places[: len(places) // 2 + 1]
            outcome.error = error.with_traceback(None)
            outcome.line = next((x for x in reversed(places) if self.is_theirs(x.file)), None)
        finally:
            sys.settrace(debugger)
            self.on_line = None
        return outcome


@lru_cache(maxsize=1024)
def has_empty_loop(code: CodeType) -> bool:
    """`while True: pass` never starts a new line."""
    jumps = (op for op in dis.get_instructions(code) if "JUMP" in op.opname)
    return any(0 <= op.offset - op.argval <= 2 for op in jumps)


class Muted:
    """A stream that this thread cannot write to. Other threads can."""

    def __init__(self, stream: Any) -> None:
        self.stream, self.thread = stream, threading.get_ident()

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self.thread else int(self.stream.write(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def quietly(seed: int = 0) -> Iterator[None]:
    """No output, no input, and `random` seeded. All is put back afterwards."""
    with ONE_AT_A_TIME:
        saved, state = (sys.stdin, sys.stdout, sys.stderr), random.getstate()
        try:
            sys.stdin, sys.stdout, sys.stderr = io.StringIO(), Muted(saved[1]), Muted(saved[2])
            random.seed(seed)
            yield
        finally:
            sys.stdin, sys.stdout, sys.stderr = saved
            random.setstate(state)
