"""Comparison, formatting and conversion for Value."""

import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from numbers import Real
from typing import Any, NoReturn

from .columns import by_name
from .interrupts import set_at_once
from .reach import Sealed
from .standin import StandIn

PLAIN = {int, float}


def as_float(number: Any) -> float:
    if type(number) is float:
        return number
    if type(number) is int or is_plain_number(number):
        return float(number)
    if isinstance(number, StandIn):
        return number.as_data()  # type: ignore[no-any-return]
    if isinstance(number, NumberLike):
        advice = "it is a Value already: use it as it is, or Value(v.data) to cut it from its graph"
    elif is_many(number):
        advice = "make a Value for each number: [Value(x) for x in xs]"
    else:
        advice = "pass an int or a float; float(text) reads one from text"
    raise TypeError(f"a Value holds one real number, not {type(number).__name__}; {advice}")


def is_number(x: Any) -> bool:
    return type(x) in PLAIN or isinstance(x, StandIn) or is_plain_number(x)


def is_plain_number(x: Any) -> bool:
    if type(x) in PLAIN:
        return True
    if isinstance(x, (StandIn, NumberLike)):
        return False
    if isinstance(x, Real):
        return True
    return getattr(x, "ndim", None) == 0 and isinstance(x.item(), Real)  # as a NumPy bool is


def is_many(x: Any) -> bool:
    return hasattr(x, "__iter__") and not isinstance(x, str) and getattr(x, "ndim", 1) > 0


def data_of(x: Any) -> Any:
    return x.data if isinstance(x, NumberLike) else x


def assign(values: Collection[Any], numbers: Iterable[float]) -> None:
    """Set each Value's `data`: all of them or, after Ctrl-C, none."""
    floats = list(map(float, numbers))
    assert len(floats) == len(values)
    set_at_once((values, "data", floats))


def one_example(x: Any, model: Any = None) -> Any:
    """A list, an array, a generator or a bare number, as a sequence of numbers."""
    if not isinstance(x, (list, tuple)):
        if isinstance(x, (Mapping, Set)):
            raise TypeError(f"expected numbers in order, got a {type(x).__name__}")
        if getattr(x, "ndim", 1) > 1:
            x = [x]  # a DataFrame would iterate over its column names
        x = list(by_name(x, model)) if is_many(x) else [x]
    if x and not isinstance(x[0], (float, NumberLike)) and is_many(x[0]):
        raise ValueError("expected one example, got rows of them; for many, use train.predict")
    return x


def as_inputs(x: Any, kind: Any, model: Any, count: int | None = None) -> list[Any]:
    """One example as a list of nodes of this kind, with its length checked."""
    types = set(map(type, x)) if type(x) is list else None
    if types is None or not types <= {kind, float, int}:
        x, types = list(one_example(x, model)), None
    if count is not None and len(x) != count:
        raise ValueError(f"expected {count} input(s), got {len(x)}")
    if types == {kind}:
        return x  # type: ignore[no-any-return]
    nodes = []
    for number in x:
        nodes.append(number if isinstance(number, kind) else kind(number))
    return nodes


def comparison(test: Callable[[Any, Any], Any]) -> Callable[[Any, Any], bool]:
    def method(self: NumberLike, other: Any) -> Any:
        if isinstance(other, NumberLike) and test in (operator.eq, operator.ne):
            for data in self.data, other.data:
                if isinstance(data, StandIn):
                    data.before_identity_test(self, other)
            return test(id(self), id(other))  # so that nodes can live in sets and lists
        answer = test(self.data, data_of(other))
        return answer.about(test, self, other) if isinstance(answer, StandIn) else answer

    return method


class HasData(Sealed):
    """The vectorizer puts its guards on this class while it traces code of the user's."""


class NumberLike(HasData):
    """All of Value that has nothing to do with derivatives."""

    data: float
    inputs: tuple[Any, ...]
    op: str
    role: str

    __lt__, __le__ = comparison(operator.lt), comparison(operator.le)
    __gt__, __ge__ = comparison(operator.gt), comparison(operator.ge)
    __eq__, __ne__ = comparison(operator.eq), comparison(operator.ne)
    __hash__ = object.__hash__

    def __pos__(self) -> Any:
        return self

    conjugate = __pos__  # np.var asks for it

    def __float__(self) -> NoReturn:
        raise TypeError(
            "turning a Value into a float would drop its gradient: "
            "use its methods, such as v.exp(), or v.data for the bare number"
        )

    def __bool__(self) -> NoReturn:
        raise TypeError("a Value is neither true nor false: test v.data, or `v is None`")

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    # micrograd's names for `inputs` and `op`.
    _prev = property(lambda self: set(self.inputs))
    _op = property(lambda self: self.op, lambda self, op: setattr(self, "op", op))
