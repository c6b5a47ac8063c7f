"""Running someone else's code quietly, and under a monitor.

Endless loops are found by counting lines. The clock is only a last resort, for lines that are slow.
"""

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
from functools import cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ..support.files import is_our_file
from .events import Follower, events_on, followed

MOST_LINES, MOST_SECONDS = 2_000_000, 120  # for one attempt
FEWER_SECONDS = 5  # once one has run out of time, since many more will meet the same loop
LIBRARIES = "<", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
PROMPTS = "<stdin", "<ipython", "<python-input", "<console"
AUTOGRAD_LIBRARIES = {"micrograd", "minitorch", "tinygrad", "torch", "jax", "autograd"}
OUR_LESSON = {f"tinygrad_edu.{name}" for name in ("engine", "ops", "nn", "losses", "layers")}


class Halt(BaseException):
    """We end the student's code. It is no Exception, so their `except` lets it through."""


class Unfinished(Halt):
    """It ran for too long."""


class Borrowed(Halt):
    """It had a library do the work that is being graded."""


def is_cell(file: Path) -> bool:
    """Whether the code was typed into a running notebook or a prompt."""
    return file.name.startswith("<") or file.stem.isdigit()


class SourceLine(NamedTuple):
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
    line: SourceLine | None = None  # the student's, at which it was raised
    code: CodeType | None = None  # and the function that this line is in
    calls: dict[CodeType, int] = field(default_factory=dict)  # their functions, with the last line

    @property
    def failure(self) -> str:
        if isinstance(self.error, Halt):
            return str(self.error)
        return f"raised {type(self.error).__name__}: {self.error!s:.200}".removesuffix(": ")


class Monitor:
    """In a child process, `child` sets the two hooks that deal with a single line that hangs."""

    fatal_lines: tuple[SourceLine, ...] = ()
    heartbeat: Callable[[bool], None] = staticmethod(lambda is_importing: None)

    def __init__(self, files: set[str] | None = None) -> None:
        """`files` are the student's. If they are not known, all but libraries count as theirs."""
        self.files = files
        self.allows_libraries = True  # autograd libraries, that is
        self.is_running, self.seconds = False, MOST_SECONDS

    def is_theirs(self, file: str) -> bool:
        if self.files is not None:
            return file in self.files
        is_installed = file.startswith(LIBRARIES) or "site-packages" in file
        return file.startswith(PROMPTS) or not (is_installed or is_our_file(file))

    def check_library(self, frame: FrameType) -> bool:
        """Whether the frame is in an autograd library. The student's code may not call one."""
        library = library_of(frame)
        if library and frame.f_back and self.is_theirs(frame.f_back.f_code.co_filename):
            raise Borrowed(f"has {library} do the work")
        return bool(library)

    def attempt(self, job: Callable[[], Any], most_lines: int = MOST_LINES) -> Attempt:
        """Run a job that calls the student's code. Whatever goes wrong in it is the outcome."""
        outcome, lines, start = Attempt(), 0, time.monotonic()
        is_theirs = cache(self.is_theirs)
        harmless: set[str] = set()  # files that need no second look
        fatal = {line.number for line in self.fatal_lines}

        def on_call(frame: FrameType) -> bool:
            if (file := frame.f_code.co_filename) in harmless:
                return False
            if not is_theirs(file) and (self.allows_libraries or not self.check_library(frame)):
                harmless.add(file)
            return is_theirs(file)

        def on_line(code: CodeType, number: int | None) -> None:
            nonlocal lines
            if not is_theirs(code.co_filename):  # another monitor has followed it before
                return
            lines += 1
            if number is not None:
                outcome.calls[code] = number
            if number in fatal:
                file = code.co_filename.encode("ascii", "backslashreplace").decode()
                if SourceLine(file, number) in self.fatal_lines:
                    raise Unfinished("did not finish, or crashed Python")
            if not lines % 64:
                self.heartbeat(False)
                if time.monotonic() - start > self.seconds:
                    lines, self.seconds = most_lines + 1, FEWER_SECONDS
            if lines > most_lines:  # at each line from now on, to get past a bare `except`
                raise Unfinished("did not finish")

        self.heartbeat(False)
        was_running, self.is_running = self.is_running, True
        try:
            with events_on(can_matter):
                outcome.result = followed(job, Follower(on_call, on_line))
        except (Exception, SystemExit, Halt) as error:  # their failure is our finding
            places = [(f.f_code, number) for f, number in traceback.walk_tb(error.__traceback__)]
            if isinstance(error, RecursionError):  # the last call had not yet reached its line
                places = places[: len(places) // 2 + 1]
            outcome.error = error.with_traceback(None)
            for code, number in places:
                if self.is_theirs(code.co_filename):
                    outcome.line, outcome.code = SourceLine(code.co_filename, number), code
        finally:
            self.is_running = was_running
        return outcome


def library_of(frame: FrameType) -> str:
    """The autograd library that the frame is in, if any."""
    module = str(frame.f_globals.get("__name__"))
    package = module.partition(".")[0]
    return package if package in AUTOGRAD_LIBRARIES or module in OUR_LESSON else ""


def can_matter(frame: FrameType) -> bool:
    """Our own checking code is never a student's, nor a library that they may not call."""
    return not is_our_file(frame.f_code.co_filename) or bool(library_of(frame))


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
    with events_on(can_matter):  # which also keeps other threads' checks waiting
        saved, state = (sys.stdin, sys.stdout, sys.stderr), random.getstate()
        try:
            sys.stdin, sys.stdout, sys.stderr = io.StringIO(), Muted(saved[1]), Muted(saved[2])
            random.seed(seed)
            yield
        finally:
            sys.stdin, sys.stdout, sys.stderr = saved
            random.setstate(state)
