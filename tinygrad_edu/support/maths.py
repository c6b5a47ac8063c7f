"""The `math` module, with errors that name their operands. A stand-in answers for itself."""

import math
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from .numbers import NumberLike, as_float, is_plain_number
from .spelling import spell
from .standin import StandIn

Number = Any  # a float, or a stand-in for one
EXP_OVERFLOWS = math.log(sys.float_info.max)


def reworded(error: Exception, op: str, operands: Sequence[Any]) -> Exception:
    """The same error, as "log(0.0): ..." or "1.0 / 0.0: ..."."""
    call = spell(op, [str(x) for x in operands])
    error.args = (f"{call}: {error.args[-1] if error.args else 'failed'}",)
    error.op = op  # type: ignore[attr-defined]  # for `diagnose`
    return error


def elementary(name: str) -> Callable[[Number], Number]:
    on_floats = getattr(math, name)

    def function(x: Number) -> Number:
        if isinstance(x, StandIn):
            return x.apply(name, x)
        try:
            return on_floats(x)
        except (OverflowError, ValueError) as error:
            raise reworded(error, name, [x]) from None

    function.__code__ = function.__code__.replace(co_name=name)  # what a debugger calls it
    function.__name__ = function.__qualname__ = name
    return function


ELEMENTARY = "exp", "log", "log1p", "sqrt", "sin", "cos", "tanh"
exp, log, log1p, sqrt, sin, cos, tanh = map(elementary, ELEMENTARY)


def divide(a: Number, b: Number) -> Number:
    if not isinstance(b, StandIn) and b == 0:
        raise reworded(ZeroDivisionError("division by zero"), "/", [a, b])
    return a / b


def power(x: Number, n: Number) -> Number:
    try:
        y = (x if type(x) is float else as_float(x)) ** (n if type(n) is float else as_float(n))
    except (OverflowError, ZeroDivisionError) as error:
        raise reworded(error, "**", [x, n]) from None
    if type(y) is complex:
        raise reworded(ValueError("a negative number has no real fractional power"), "**", [x, n])
    return y


def power_or_inf(x: Number, n: Number) -> Number:
    """x**n for a slope, which is infinite where the curve is vertical, as sqrt is at 0."""
    try:
        return x**n if type(x) is float and type(n) is float else power(x, n)
    except OverflowError, ZeroDivisionError:
        if isinstance(x, StandIn) or isinstance(n, StandIn):
            raise  # a Value could not carry the infinity on to the next derivative
        return (-1.0 if x < 0 else 1.0) ** n * math.inf


def exp_or_inf(x: Number) -> Number:
    """exp(x) for a denominator, where inf is as good as any huge number."""
    if isinstance(x, StandIn):
        return x.apply("exp_or_inf", x)
    return math.inf if x > EXP_OVERFLOWS else math.exp(x)


def log_of_base(x: Number) -> Number:
    """log(x) for the slope of x**n in n. That is 0 at x = 0, and a negative x has none."""
    return where(x < 0, math.nan, log(where(x <= 0, 1.0, x)))


def gap(x: Number, top: Number) -> Number:
    """x - top, where an infinity is level with itself."""
    return x - top if isinstance(top, StandIn) or x != top else 0.0


def entry(numbers: Sequence[Number], index: Number) -> Number:
    """numbers[index], also for an index that is not known yet."""
    if isinstance(index, StandIn):
        return sum(where(index.apply("==", index, k), x, 0.0) for k, x in enumerate(numbers))
    return numbers[int(index)]


def is_zero(x: Number) -> bool:
    return type(x) is float and x == 0


def sign(x: Number) -> Number:
    return x.apply("sign", x) if isinstance(x, StandIn) else float(x > 0) - float(x < 0)


def larger(a: Number, b: Number) -> Number:
    """A NaN in `a` comes through."""
    if isinstance(a, StandIn) or isinstance(b, StandIn):
        return (a if isinstance(a, StandIn) else b).apply("maximum", a, b)
    return b if a <= b else a


def position_of_largest(xs: Sequence[Number]) -> Number:
    """The first, if several are equal. A NaN counts as the largest, so that it comes through."""
    for x in xs:
        if isinstance(x, StandIn):
            return x.apply("+", x, 0.0)  # unknown, and no longer the input that x may stand for
    return max(range(len(xs)), key=lambda i: (math.isnan(xs[i]), xs[i]))


def where(condition: Any, if_true: Number, if_false: Number) -> Number:
    if isinstance(condition, StandIn):
        return condition.apply("where", condition, if_true, if_false)
    if type(condition) is not bool and getattr(condition, "shape", None):
        return maths(condition).where(condition, if_true, if_false)
    return if_true if condition else if_false


def maths(x: Number) -> Any:
    """Where a primitive finds exp, log and so on for x: in `math`, in NumPy, or on Value."""
    if isinstance(x, NumberLike):
        return type(x)
    return math if is_plain_number(x) else import_module("numpy")
