"""How a trace ends when the code needs a number that is not known."""

import linecache
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from ..graph.rules import Rule
from ..ops import primitive
from ..support.files import is_our_file
from ..support.standin import TRACE

CALLERS_OF_RULES = primitive(abs).__code__, Rule.on.__code__  # the two places that run a rule


class NotVectorizable(ValueError):
    """One trace would not be right for this code. The message says why."""


class Stop(BaseException):
    """Ends a trace. The tracer is told too, in case a model's own `except` swallows it."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        if (tracer := TRACE.get()) is None:
            raise NotVectorizable(
                "this number is a stand-in, which the code kept when it was traced. Code that "
                'keeps a result from one call to the next is not pure: use engine="scalar"'
            )
        tracer.stops.append(self)


def stop(reason: str) -> Callable[..., NoReturn]:
    def method(*_: Any, **__: Any) -> NoReturn:
        raise Stop(reason)

    return method


def until_stopped[T](job: Callable[[], T], stops: list[Stop]) -> T:
    """Run code on stand-ins. If they do not suit it, raise NotVectorizable with its line."""
    try:
        result = job()
    except (Stop, TypeError, ValueError, IndexError, AttributeError) as error:
        # From our own code these are bad input or a bug of ours, and must be seen. From the user's
        # they may only mean that a library wants real floats; if not, the scalar engine raises too.
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if not stops and is_our_file(frame.f_code.co_filename):
            raise
        raise NotVectorizable(described(stops[0] if stops else error)) from None
    if stops:
        raise NotVectorizable(described(stops[0]))
    return result


def described(error: BaseException) -> str:
    reason = str(error) if isinstance(error, Stop) else f"tracing it raised {error!r}"
    place, in_primitive = "", False
    for frame, line in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        if not is_our_file(code.co_filename):
            if in_primitive:
                reason = f"the op {code.co_name!r} cannot take arrays"
            source = linecache.getline(code.co_filename, line).strip()
            place = f" ({Path(code.co_filename).name}, line {line}{source and ': '}{source})"
        in_primitive = code in CALLERS_OF_RULES
    return reason + place
