"""Stand-ins for the numbers that differ from one example or step to the next.

Arithmetic on them works, so the engine records the graph as usual. Anything that needs the number
itself, such as an `if`, stops the trace: one graph would not be right for every example.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NoReturn

import numpy as np

from .. import ops
from ..engine import REAL
from ..ops import Op, Placeholder

ARITHMETIC = {"add": ops.add, "sub": ops.sub, "mul": ops.mul, "truediv": ops.div, "pow": ops.power}
COMPARISONS = "eq", "ne", "lt", "le", "gt", "ge"
UFUNCS = "exp", "log", "log1p", "sqrt", "sin", "cos", "tanh"
ELEMENTWISE = np.where, np.clip, np.ones_like, np.zeros_like, np.full_like


class NotVectorizable(ValueError):
    """One trace would not be right for this code. The message says why."""


class Stop(BaseException):
    """Ends a trace. It is noted in `stops` too, in case a model's own `except` swallows it."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        stops.get([]).append(self)


stops: ContextVar[list[Stop]] = ContextVar("stops")


def stop(reason: str) -> Callable[..., NoReturn]:
    def method(*_: Any) -> NoReturn:
        raise Stop(reason)

    return method


class Datum(Placeholder):
    """A number from X or y, or plain arithmetic on such numbers, where a model expects a float."""

    def __init__(self, source: int | tuple[Op, tuple[Any, ...]], checks: list[Any]) -> None:
        self.source = source  # a column of the data, or an op and its operands
        self.checks = checks

    def as_data(self) -> Opaque:
        return Opaque(self)

    def require(self, check: Callable[[float], None]) -> None:
        self.checks.append((self, check))

    def apply(self, op: Op, *operands: Any) -> Any:
        if not all(isinstance(x, (Datum, *REAL)) for x in operands):
            return NotImplemented  # a Value or an array takes it from here
        if op is ops.power and not isinstance(operands[1], Datum):
            op, operands = ops.fixed_power(float(operands[1])), operands[:1]
        return Datum((op, operands), self.checks)

    def __neg__(self) -> Any:
        return self.apply(ops.neg, self)

    def __abs__(self) -> Any:
        return self.apply(ops.absolute, self)

    __bool__ = stop("it branches on an input or the target")
    __index__ = __int__ = stop("it uses an input or the target as an index")
    __hash__ = stop("it looks up an input or the target in a dict or a set")
    __float__ = __repr__ = __format__ = stop("it needs an input or the target as a plain float")


class Opaque(Placeholder):
    """The `data` of a Value during a trace. To a rule it looks like an array."""

    ndim = 1

    def __init__(self, datum: Datum | None = None) -> None:
        self.datum = datum  # set if this is an input, unchanged

    def as_data(self) -> Opaque:
        return self

    def require(self, check: Callable[[float], None]) -> None:
        if self.datum is None:
            raise Stop("its target is computed from other Values")
        self.datum.require(check)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *_: Any, **__: Any) -> Any:
        return OPAQUE if method == "__call__" and ufunc.signature is None else NotImplemented

    def __array_function__(self, function: Any, *_: Any) -> Any:
        return OPAQUE if function in ELEMENTWISE else NotImplemented

    __bool__ = stop("it branches on a Value")
    __float__ = __int__ = __index__ = __round__ = __hash__ = stop("it reads .data")
    __repr__ = __format__ = stop("it reads .data")


OPAQUE = Opaque()


def absorb(self: Opaque, other: Any = None) -> Any:
    # A NumPy number's `.data` is a memoryview. `dot` counts on that failing.
    return NotImplemented if type(other) is memoryview else OPAQUE


for name, op in ARITHMETIC.items():
    setattr(Datum, f"__{name}__", lambda a, b, op=op: a.apply(op, a, b))
    setattr(Datum, f"__r{name}__", lambda b, a, op=op: b.apply(op, a, b))
for name in UFUNCS:  # np.sin(x) calls x.sin() on an object that it does not know
    setattr(Datum, name, lambda x, op=ops.OPS[name]: x.apply(op, x))
for name in COMPARISONS:
    setattr(Datum, f"__{name}__", stop("it compares an input or the target"))
for name in *ARITHMETIC, "mod", "floordiv", "and", "or":
    setattr(Opaque, f"__{name}__", absorb)
    setattr(Opaque, f"__r{name}__", absorb)
for name in *(f"__{name}__" for name in (*COMPARISONS, "neg", "pos", "abs")), "astype":
    setattr(Opaque, name, absorb)
