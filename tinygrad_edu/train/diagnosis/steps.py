"""The record of one step of the student's loop: what it did, and in which order."""

import math
from types import FrameType
from typing import NamedTuple

from ...engine import Value
from ...support.files import is_our_file
from ...support.tables import Array
from .listening import NOWHERE, Line, Listener, users_line


class LoopListener(Listener):
    """It follows each parameter through a step: its grad is zeroed and added to, then it moves."""

    def __init__(self, parameters: list[Value], spent: set[Value]) -> None:
        """`spent` are those whose grad an update has used. It lasts from step to step."""
        super().__init__()
        self.parameters, self.spent = set(parameters), spent
        self.added: set[Value] = set()
        self.moved: set[Value] = set()
        self.read: set[Value] = set()  # other Values, whose data any code has read
        self.roots: dict[Value, Line] = {}  # those whose backward() was called
        self.lines: dict[str, Line] = {}  # the first at which each event was heard

    def forget_the_graph(self) -> None:
        self.made, self.taken, self.read, self.roots = {}, {}, set(), {}

    def note(self, event: str, frame: FrameType) -> None:
        if event not in self.lines:
            self.lines[event] = users_line(frame)

    def hear(self, value: Value, name: str, is_set: bool, frame: FrameType) -> None:
        if value not in self.parameters:
            if name == "data":
                self.read.add(value)
            elif frame.f_code is Value.backward.__code__ and value is frame.f_locals["self"]:
                self.roots[value] = users_line(frame)
            return super().hear(value, name, is_set, frame)
        if name == "data" and is_set:
            self.note("update" if self.added else "early update", frame)
            self.moved.add(value)
            self.spent.add(value)
        elif name == "grad" and is_set and is_in_backward(frame):
            self.note("backward", frame)
            if value in self.spent and vars(value)["grad"] != 0:
                self.note("stale", frame)
            self.added.add(value)
            self.spent.discard(value)
        elif name == "grad" and is_set:
            self.spent.discard(value)
            if value in self.added and value not in self.moved:
                self.note("grad set", frame)
        elif name == "grad" and not is_in_backward(frame):
            self.note("grad read", frame)
            if vars(value)["grad"] != 0:
                self.note("grad used", frame)
        elif name == "data" and not self.added and "grad read" not in self.lines:
            super().hear(value, name, is_set, frame)


def is_in_backward(frame: FrameType) -> bool:
    """An op that was added by closure has a frame of its own, right inside `backward`."""
    codes = [each.f_code for each in (frame, frame.f_back) if each]
    return any(x.co_name in ("backward", "_backward") and is_our_file(x.co_filename) for x in codes)


class Step(NamedTuple):
    loss: Value
    parameters: list[Value]
    gradient: Array  # the true one, of the loss that it returned
    before: Array
    after: Array
    heard: LoopListener

    @property
    def slope(self) -> float:
        """The cosine of the angle between the move and the gradient. Downhill is below 0."""
        move = self.after - self.before
        return cosine(move, self.gradient)

    def line(self, *events: str) -> str:
        return str(next((self.heard.lines[x] for x in events if x in self.heard.lines), NOWHERE))


def cosine(a: Array, b: Array) -> float:
    sizes = math.hypot(*a), math.hypot(*b)
    return float((a / sizes[0]) @ (b / sizes[1])) if all(sizes) else 0.0
