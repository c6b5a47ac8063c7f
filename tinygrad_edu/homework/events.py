"""Following the calls and lines of chosen code in one thread, with `sys.monitoring`.

Unlike `sys.settrace`, it leaves a debugger alone, and goes on after a callback has raised.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any, NamedTuple

EVENTS = sys.monitoring.events
TOOL_IDS = 4, 3, 5, 2  # the first two are set aside for no other kind of tool


class Follower(NamedTuple):
    on_call: Callable[[FrameType], bool]  # it says whether to follow the lines of that code
    on_line: Callable[[CodeType, int | None], None]  # None is a jump back, maybe within one line


class Current(threading.local):
    follower: Follower | None = None


CURRENT, ONE_AT_A_TIME = Current(), threading.RLock()


@contextmanager
def events_on(can_matter: Callable[[FrameType], bool]) -> Iterator[None]:
    """Switching them on is slow, so a caller may keep them on for many followers in turn.

    Between followers, code that cannot matter is switched off, and runs at full speed from then on.
    """

    def on_start(code: CodeType, _: int) -> Any:
        frame = sys._getframe(1)
        if CURRENT.follower is None:
            return None if can_matter(frame) else sys.monitoring.DISABLE
        if CURRENT.follower.on_call(frame):
            sys.monitoring.set_local_events(tool, code, EVENTS.LINE | EVENTS.JUMP)
        return None

    with ONE_AT_A_TIME:
        if __name__ in map(sys.monitoring.get_tool, TOOL_IDS):
            yield
            return
        tool = next(x for x in TOOL_IDS if sys.monitoring.get_tool(x) is None)
        try:
            sys.monitoring.use_tool_id(tool, __name__)
            sys.monitoring.register_callback(tool, EVENTS.PY_START, on_start)
            sys.monitoring.register_callback(tool, EVENTS.LINE, on_line)
            sys.monitoring.register_callback(tool, EVENTS.JUMP, on_jump)
            sys.monitoring.set_events(tool, EVENTS.PY_START)
            yield
        finally:
            sys.monitoring.free_tool_id(tool)


def on_line(code: CodeType, number: int) -> None:
    if CURRENT.follower:
        CURRENT.follower.on_line(code, number)


def on_jump(code: CodeType, source: int, target: int) -> None:
    if CURRENT.follower and target <= source:
        CURRENT.follower.on_line(code, None)


def followed[T](job: Callable[[], T], follower: Follower) -> T:
    """Run the job, inside `events_on`."""
    outer = CURRENT.follower
    try:
        CURRENT.follower = follower
        return job()
    finally:
        CURRENT.follower = outer
