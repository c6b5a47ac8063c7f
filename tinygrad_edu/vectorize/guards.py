"""Hiding the numbers of existing Values from the code that is being traced, and from it alone.

A plan serves for many steps, so it must not depend on what a Value holds today. While code of the
user's is traced, `data` and `grad` are therefore read through a guard on the class. No Value is
changed, and other threads see the real numbers.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from ..support.interrupts import with_cleanup
from ..support.numbers import HasData
from ..support.standin import TRACE
from .not_vectorizable import Stop
from .standins import UNKNOWN

T = TypeVar("T")


class Guard:
    """One attribute of Value. To a trace, it is unknown in every Value that the trace found."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, value: Any, kind: Any = None) -> Any:
        if value is None:
            return self
        tracer = TRACE.get()
        if tracer is None or tracer.made is None or value in tracer.made:
            return value.__dict__[self.name]
        return UNKNOWN

    def __set__(self, value: Any, number: Any) -> None:
        tracer = TRACE.get()
        if tracer is not None and tracer.made is not None:
            if self.name not in value.__dict__:
                tracer.made.add(value)
            elif self.name == "data" or value not in tracer.made:
                raise Stop(f"it assigns to a Value's .{self.name}")
        value.__dict__[self.name] = number


GUARDS = Guard("data"), Guard("grad")
JOBS: set[object] = set()  # those that need the guards now, in any thread
LOCK = threading.RLock()


def with_guards(job: Callable[[], T]) -> T:
    """Run the job with the guards in place. They slow every Value down, so they do not stay."""

    def run() -> T:
        with LOCK:
            JOBS.add(job)
            for guard in GUARDS:
                setattr(HasData, guard.name, guard)
        return job()

    def remove() -> None:
        with LOCK:
            JOBS.discard(job)
            for guard in GUARDS:
                if not JOBS and guard.name in vars(HasData):
                    delattr(HasData, guard.name)
        with suppress(RuntimeError):  # Ctrl-C at the very end of a `with` leaves the lock held
            while True:
                LOCK.release()

    return with_cleanup(run, remove)
