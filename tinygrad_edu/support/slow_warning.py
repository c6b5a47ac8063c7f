"""Saying, once and early, that the scalar engine will take long."""

import sys
import time
import traceback
import warnings
from collections.abc import Callable
from typing import Any

from .files import is_our_file

LONG = 3.0  # seconds


class SlowWarning(UserWarning):
    """A run will take a while on the scalar engine. The message says what would make it fast.

    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", SlowWarning)
    """


class SlowRunTimer:
    def __init__(self, total: int = 0) -> None:
        self.total, self.done, self.spent = total, 0, 0.0  # in examples, and scalar seconds
        self.has_warned = False

    def timed[T](self, function: Callable[..., T], reason: str) -> Callable[..., T]:
        """A function of one example, with its time counted. With no reason, nothing is said."""

        def call(*example: Any) -> T:
            start = time.perf_counter()
            result = function(*example)
            self.spent += time.perf_counter() - start
            self.done += 1
            if reason and self.spent > LONG / 30 and not self.has_warned:
                self.warn_if_long(reason)
            return result

        return call

    def warn_if_long(self, reason: str) -> None:
        seconds = self.spent * max(1.0, self.total / self.done)
        if seconds > LONG:
            self.has_warned = True
            length = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
            message = f"this will take about {length} on the scalar engine, because {reason}"
            warnings.warn(message, SlowWarning, stacklevel=users_level())


def users_level() -> int:
    frames = traceback.walk_stack(sys._getframe(1))
    return next(
        (i for i, (f, _) in enumerate(frames, 1) if not is_our_file(f.f_code.co_filename)), 1
    )
