"""Hiding the numbers of existing Values from the code that is being traced, and from it alone.

A plan serves for many steps, so it must not depend on what a Value holds today. While code of the
user's is traced, `data` and `grad` are therefore read through a guard on the class. No Value is
changed, and other threads see the real numbers.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from ..support.interrupts import SharedSetting
from ..support.numbers import HasData
from ..support.standin import TRACE
from .not_vectorizable import Stop
from .standins import UNKNOWN

# Outside a trace, `diagnose` may listen. It hears the Value, the name, and whether it is set.
LISTENER: ContextVar[Callable[[Any, str, bool], None] | None] = ContextVar("listener", default=None)


class Guard:
    """One attribute of Value. To a trace, it is unknown in every Value that the trace found."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, value: Any, kind: Any = None) -> Any:
        if value is None:
            return self
        tracer = TRACE.get()
        if tracer is None:
            if listener := LISTENER.get():
                listener(value, self.name, False)
        elif tracer.made is not None and value not in tracer.made:
            return UNKNOWN
        return value.__dict__[self.name]

    def __set__(self, value: Any, number: Any) -> None:
        tracer = TRACE.get()
        if tracer is None:
            if listener := LISTENER.get():
                listener(value, self.name, True)
        elif tracer.made is not None:
            if self.name not in value.__dict__:
                tracer.made.add(value)
            elif self.name == "data" or value not in tracer.made:
                raise Stop(f"it assigns to a Value's .{self.name}")
        value.__dict__[self.name] = number


GUARDS = Guard("data"), Guard("grad")


def put_in_place() -> None:
    for guard in GUARDS:
        setattr(HasData, guard.name, guard)


def remove() -> None:
    for guard in GUARDS:
        if guard.name in vars(HasData):
            delattr(HasData, guard.name)


# It runs a job with the guards in place. They slow every Value down, so they do not stay.
with_guards = SharedSetting(put_in_place, remove).during
