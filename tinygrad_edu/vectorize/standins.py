"""Stand-ins for the numbers that differ from one example or step to the next.

Arithmetic on them works, so the engine records the graph as usual. Anything that needs the number
itself, such as an `if`, stops the trace: one graph would not be right for every example.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from typing import Any, Protocol

import numpy as np

from ..engine import Value, leaf, node
from ..ops import as_values
from ..support.maths import ELEMENTARY
from ..support.numbers import is_number, is_plain_number
from ..support.standin import COMPARISONS, TRACE, StandIn
from .not_vectorizable import Stop, stop

CONVERSIONS = "float", "complex", "round", "floor", "ceil", "trunc", "repr", "format", "invert"
ROWS: dict[type, Any] = {list: list, tuple: tuple, np.ndarray: partial(np.array, dtype=object)}
NO_FORMULA = "mod", "rmod", "floordiv", "rfloordiv", "divmod", "xor", "rxor"


class Recorder(Protocol):
    """What a stand-in needs of the trace that it belongs to."""

    def compute(self, op: str, operands: Sequence[Any], is_data: bool) -> Datum: ...

    def require(self, number: int, allowed: range) -> None: ...


class Unknown(StandIn):
    def __getattr__(self, name: str) -> Any:
        if name[0] != "_" and hasattr(float, name):
            raise Stop(f"it uses a number's .{name}")
        raise AttributeError(name)


class ArrayLike(Unknown):
    """To a primitive's rule it looks like an array that cannot be written to."""

    ndim = 1

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc.signature or ufunc.nout > 1:
            raise Stop(f"it uses np.{ufunc.__name__} on more than single numbers, or in place")
        return self.apply(ufunc, *inputs)

    def __array_function__(self, function: Any, _: Any, args: Any, options: Any) -> Any:
        if function is np.where and len(args) == 3:
            return self.apply("where", *args)
        if function is np.clip and len(args) == 3:
            x, low, high = args
            x = x if low is None else self.apply("maximum", x, low)
            return x if high is None else self.apply("minimum", x, high)
        if function in FILLINGS and not options:
            return float(args[1] if function is np.full_like else FILLINGS[function])
        raise Stop(f"it uses np.{function.__name__} on a Value's .data")

    def astype(self, kind: Any) -> Any:
        if np.dtype(kind) != float:
            raise Stop(f"it turns a number into {np.dtype(kind)}")
        return self.apply("*", self, 1.0)

    def __mod__(self, other: Any) -> Any:
        return self.apply(np.remainder, self, other)

    def __floordiv__(self, other: Any) -> Any:
        return self.apply(np.floor_divide, self, other)

    __bool__ = stop("it branches on a Value; where, maximum and pick are branches that vectorize")
    __int__ = __index__ = __hash__ = __array__ = stop("it reads .data")


FILLINGS = {np.zeros_like: 0.0, np.ones_like: 1.0, np.full_like: 0.0}


class Opaque(ArrayLike):
    """The `data` of a Value during a trace."""

    def __init__(self, datum: Datum | None = None) -> None:
        self.datum = datum  # set if this is an input, unchanged

    def apply(self, op: Any, *operands: Any) -> Any:
        return UNKNOWN

    def before_identity_test(self, a: Any, b: Any) -> None:
        if self is PICKED:  # on the scalar engine it is one of the items, and here a new node
            raise Stop("it asks whether a picked Value is another Value; compare the indices")

    def about(self, test: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
        sign = COMPARISONS[test.__name__]
        return TRACE.get().compute(sign, [a, b], is_data=False)

    def known(self) -> Datum:
        if self.datum is None:
            raise Stop("its target or an index is computed from Values")
        return self.datum

    def require(self, allowed: range) -> None:
        self.known().require(allowed)

    def pick_from(self, items: Sequence[Any]) -> Any:
        return self.known().pick_from(items)


UNKNOWN, PICKED = Opaque(), Opaque()


class Datum(Unknown):
    """A number from X or y, a comparison or a random draw, or plain arithmetic on such numbers."""

    def __init__(self, tracer: Recorder, number: int, is_data: bool, kind: type = float) -> None:
        self.tracer, self.number, self.kind = tracer, number, kind
        self.is_data = is_data  # it follows from X and y alone

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance(x, (int, float))`, which models often ask, holds as for real data."""
        return self.kind

    def apply(self, op: str, *operands: Any) -> Any:
        if not all(map(is_number, operands)):
            if op == "where":
                raise Stop("where chooses between things that are not numbers")
            return NotImplemented  # a Value or an array takes it from here
        if any(type(x) is Opaque for x in operands):
            return UNKNOWN
        if op == "**" and is_plain_number(operands[1]):
            op, operands = f"**{float(operands[1])}".removesuffix(".0"), operands[:1]
        if op in "&|" and not all(isinstance(x, (bool, np.bool_)) for x in operands):
            raise Stop("it uses an input's bits")
        is_data = all(x.is_data for x in operands if type(x) is Datum)
        return self.tracer.compute(op, operands, is_data)

    def as_data(self) -> Opaque:
        return Opaque(self)

    def require(self, allowed: range) -> None:
        if not self.is_data:
            raise Stop("its target or an index is computed from Values")
        self.tracer.require(self.number, allowed)

    def pick_from(self, items: Sequence[Any]) -> Any:
        index = leaf(self, "constant")  # type: ignore[arg-type]

        def one_of(options: Sequence[Any]) -> Any:
            kinds = set(map(type, options))
            if kinds != {Value} and all(map(is_number, options)):
                return self.apply("pick", *options, self)  # plain numbers give a plain number
            if kinds == {Value} or all(isinstance(x, Value) or is_number(x) for x in options):
                return node(PICKED, "pick", (*as_values(options), index), (0.0,))  # type: ignore[arg-type]
            if len(kinds) > 1 or not kinds <= ROWS.keys() or len(set(map(len, options))) > 1:
                raise Stop("it picks among things that are not numbers, or rows that are alike")
            return ROWS[kinds.pop()]([one_of(column) for column in zip(*options, strict=True)])

        return one_of(items)

    __bool__ = stop("it branches on an input, the target or a comparison; where(...) vectorizes")
    __index__ = __int__ = stop("it uses an input or the target as an index; pick(...) vectorizes")
    __hash__ = stop("it looks up an input or the target in a dict or a set")


for name in CONVERSIONS:
    setattr(Datum, f"__{name}__", stop("it needs an input or the target as a plain float"))
    setattr(ArrayLike, f"__{name}__", stop("it reads .data"))
for name in NO_FORMULA:
    setattr(Unknown, f"__{name}__", stop("it uses %, // or ^ on an input or the target"))
for name in ELEMENTARY:  # np.sin(x) calls x.sin() on an object that it does not know
    setattr(Datum, name, lambda x, op=name: x.apply(op, x))
for name in "add", "radd", "mul":  # a dot does these for every weight, so they give UNKNOWN in C
    setattr(Opaque, f"__{name}__", staticmethod(partial(next, repeat(UNKNOWN))))
