"""Staying whole when Ctrl-C arrives, which it can between any two lines."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import wraps
from itertools import chain, repeat
from typing import Any


def with_cleanup[T](job: Callable[[], T], cleanup: Callable[[], None]) -> T:
    """As `try` and `finally`, but a clean-up that Ctrl-C cuts short is run again."""
    try:
        result = job()
        cleanup()
    except BaseException:
        try:
            cleanup()
        except KeyboardInterrupt:
            cleanup()
            raise
        raise
    return result


class SharedSetting:
    """A change to the whole process, which lasts for as long as a job in any thread needs it."""

    def __init__(self, make: Callable[[], None], undo: Callable[[], None]) -> None:
        """Both may be called again, with no further effect."""
        self.make, self.undo = make, undo
        self.jobs: set[object] = set()
        self.lock = threading.RLock()

    def during[T](self, job: Callable[[], T]) -> T:
        ticket = object()

        def run() -> T:
            with self.lock:
                self.jobs.add(ticket)
                self.make()
            return job()

        def end() -> None:
            with self.lock:
                self.jobs.discard(ticket)
                if not self.jobs:
                    self.undo()
            with suppress(RuntimeError):  # Ctrl-C at the very end of a `with` leaves the lock held
                while True:
                    self.lock.release()

        return with_cleanup(run, end)


def set_at_once(*columns: tuple[Iterable[Any], str, Iterable[Any]]) -> None:
    """For each (objects, name, items), set that attribute of each object to its item.

    The whole loop runs in C, where Python does not look for Ctrl-C. So all are set, or none.
    """
    settings = [map(setattr, objects, repeat(name), items) for objects, name, items in columns]
    deque(chain(*settings), maxlen=0)


def run_with[T](variable: ContextVar[Any], setting: Any, job: Callable[..., T], *args: Any) -> T:
    """Run a job with the variable set, in a copy of the context, so that it cannot stay set."""
    context = copy_context()
    context.run(variable.set, setting)
    return context.run(job, *args)


def isolated[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Run it in a copy of the context, so that an `np.errstate` inside it cannot stay set."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return copy_context().run(function, *args, **kwargs)

    return call
