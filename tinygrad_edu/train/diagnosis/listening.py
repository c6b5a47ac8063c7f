"""Finding the student's own lines, by listening as their code reads and writes Values."""

import linecache
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ... import arrays
from ...engine import Value
from ...support.files import is_our_file
from ...support.interrupts import run_with
from ...vectorize.guards import LISTENER, with_guards


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        if not self.file:
            return ""
        name = Path(self.file).name
        name = "your cell" if Path(name).stem.isdigit() or "ipython-input" in name else name
        text = linecache.getline(self.file, self.number).strip()
        return f"{name}, line {self.number}{text and ': '}{text[:120]}"


NOWHERE = Line("", 0)


def is_users(code: CodeType) -> bool:
    return not is_our_file(code.co_filename) and "site-packages" not in code.co_filename


class Listener:
    """It notes where each Value was made, and whose `data` the student's code took out."""

    def __init__(self) -> None:
        self.made: dict[Value, Line] = {}
        self.taken: dict[Value, Line] = {}

    def run[T](self, job: Callable[..., T], *args: Any) -> T:
        return with_guards(partial(run_with, LISTENER, self, job, *args))

    def __call__(self, value: Value, name: str, is_set: bool) -> None:
        frame = sys._getframe(2)  # past this method and the guard
        if is_set and name not in vars(value):
            if name == "data":
                self.made[value] = users_line(frame)
        else:
            self.hear(value, name, is_set, frame)

    def hear(self, value: Value, name: str, is_set: bool, frame: FrameType) -> None:
        """A Value that exists already is read or written, by the code in `frame`."""
        if name == "data" and not is_set and value not in self.taken:
            caller = frame.f_back if frame.f_code.co_name == "data_of" else None
            by_arrays = caller is not None and caller.f_code.co_filename == arrays.__file__
            if by_arrays or is_users(frame.f_code):
                self.taken[value] = users_line(frame)


def users_line(frame: FrameType | None) -> Line:
    """The innermost one on the stack, but not the call of `diagnose` itself."""
    while frame and frame.f_code is not Listener.run.__code__:
        if is_users(frame.f_code):
            return Line(frame.f_code.co_filename, frame.f_lineno)
        frame = frame.f_back
    return NOWHERE


def line_of(error: BaseException) -> Line:
    frames = [(f.f_code, number) for f, number in traceback.walk_tb(error.__traceback__)]
    lines = [Line(code.co_filename, number) for code, number in frames if is_users(code)]
    return lines[-1] if lines else NOWHERE


def definition_of(function: Any) -> Line:
    code = getattr(function, "__code__", None)
    if not code or not is_users(code):
        return NOWHERE
    number = code.co_firstlineno
    while linecache.getline(code.co_filename, number).lstrip().startswith("@"):
        number += 1
    return Line(code.co_filename, number)
