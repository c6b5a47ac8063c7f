"""The rules of calculus, one for each op.

A rule takes plain numbers and returns its value, then its local derivative with respect to each
input. It knows nothing of graphs. The same rule runs on floats (the engine), on NumPy arrays (the
vectorizer) and on Values (higher derivatives); the helpers at the end hide the difference.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

Number = Any  # a float, a Value, or an array with a number for each example
Vector = Any  # a list of Numbers, or an array whose first axis is that list
Result = tuple[Number, tuple[Number, ...]]
Rule = Callable[..., Result]


class Op(str):
    """An op's name, such as "*" or "tanh", with its rule attached."""

    __slots__ = ("arity", "rule", "vectors")
    rule: Rule
    arity: int  # how many arguments the rule takes
    vectors: int  # how many of the first ones are Vectors

    def __new__(cls, name: str, rule: Rule, vectors: int = 0) -> Op:
        op = super().__new__(cls, name)
        op.rule, op.arity, op.vectors = rule, rule.__code__.co_argcount, vectors
        return op

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)  # a copied node has its local derivatives; it needs no rule


OPS: dict[str, Op] = {}  # property tests find every op here


def op(name: str, vectors: int = 0) -> Callable[[Rule], Op]:
    """Declare a built-in op."""
    return lambda rule: OPS.setdefault(name, Op(name, rule, vectors))


# Arithmetic


@op("+")
def add(a: Number, b: Number) -> Result:
    return a + b, (1.0, 1.0)


@op("-")
def sub(a: Number, b: Number) -> Result:
    return a - b, (1.0, -1.0)


@op("*")
def mul(a: Number, b: Number) -> Result:
    return a * b, (b, a)


@op("/")
def div(a: Number, b: Number) -> Result:
    quotient = a / b
    return quotient, (1.0 / b, -quotient / b)


@op("neg")
def neg(x: Number) -> Result:
    return -x, (-1.0,)


@op("**")
def power(x: Number, n: Number) -> Result:
    y = real_power(x, n)
    # A negative x has real powers only at whole n, so there is no derivative in n.
    positive = where(x <= 0, 1.0, x)
    log_x = where(x < 0, math.nan, maths(positive).log(positive))
    return y, (power_slope(x, n), y * log_x)


@lru_cache(maxsize=256)
def fixed_power(n: float) -> Op:
    """The op x**n, for a plain number n."""

    def rule(x: Number) -> Result:
        if n == 2.0:
            return x**2, (2.0 * x,)  # by far the most common, and it needs no care
        return real_power(x, n), (power_slope(x, n),)

    return Op(f"**{n!r}".removesuffix(".0"), rule)


# Functions of one number


@op("exp")
def exp(x: Number) -> Result:
    e = exp_of(x)
    return e, (e,)


@op("log")
def log(x: Number) -> Result:
    return maths(x).log(x), (1.0 / x,)


@op("log1p")
def log1p(x: Number) -> Result:
    return maths(x).log1p(x), (1.0 / (1.0 + x),)


@op("sqrt")
def sqrt(x: Number) -> Result:
    return maths(x).sqrt(x), (power_slope(x, 0.5),)


@op("sin")
def sin(x: Number) -> Result:
    return maths(x).sin(x), (maths(x).cos(x),)


@op("cos")
def cos(x: Number) -> Result:
    return maths(x).cos(x), (-maths(x).sin(x),)


@op("tanh")
def tanh(x: Number) -> Result:
    t = maths(x).tanh(x)
    return t, (1.0 - t * t,)


@op("sigmoid")
def sigmoid(x: Number) -> Result:
    e = exp_of(where(x > 0, -x, x))  # never above 1, so it cannot overflow
    share = 1.0 / (1.0 + e)
    return where(x > 0, share, e * share), (e * share * share,)


@op("softplus")
def softplus(x: Number) -> Result:
    e = exp_of(where(x > 0, -x, x))
    return maximum(x, 0.0) + maths(e).log1p(e), (where(x > 0, 1.0, e) / (1.0 + e),)


@op("relu")
def relu(x: Number) -> Result:
    return maximum(x, 0.0), (indicator(x > 0),)


@lru_cache(maxsize=256)
def leaky_relu(leak: float) -> Op:
    """The op that is x above zero and leak·x below."""

    def rule(x: Number) -> Result:
        slope = where(x > 0, 1.0, leak)
        return slope * x, (slope,)

    return Op("leaky_relu", rule)


@op("abs")
def absolute(x: Number) -> Result:
    return abs(x), (indicator(x > 0) - indicator(x < 0),)


# A few members stand for each family of ops.
OPS.update({str(member): member for member in map(fixed_power, (2.0, 3.0, -1.0, 0.5))})
OPS["leaky_relu"] = leaky_relu(0.01)


# Functions of many numbers. The local derivative for a Vector is a Vector too.


@op("dot", vectors=2)
def dot(w: Vector, x: Vector) -> Result:
    return sum_of_products(w, x), (x, w)


@op("logsumexp", vectors=1)
def logsumexp(xs: Vector) -> Result:
    top = largest(xs)  # taken out first, so that exp cannot overflow
    weights = each(lambda x: where(x == top, 1.0, exp_of(x - top)), xs)  # inf - inf would be NaN
    mass = total(weights)
    return top + maths(mass).log(mass), (each(lambda weight: weight / mass, weights),)


# Helpers: the few things that floats, Values and arrays spell differently.


class Placeholder:
    """A number that is not known yet. The vectorizer runs models on these to see what they do."""

    as_data: Callable[[], Any]  # what a Value made from it holds
    require: Callable[[Callable[[float], None]], None]  # keeps a check for when it is known


def is_array(x: Any) -> bool:
    return getattr(x, "ndim", 0) > 0


def maths(x: Number) -> Any:
    """Where to find exp, log and so on for x: in `math`, in NumPy, or on the class Value."""
    if isinstance(x, (float, int)):
        return math
    return sys.modules["numpy"] if hasattr(x, "ndim") else type(x)


def exp_of(x: Number) -> Number:
    return maths(x).exp(x)


def where(condition: Any, if_true: Number, if_false: Number) -> Number:
    if is_array(condition):
        return maths(condition).where(condition, if_true, if_false)
    return if_true if condition else if_false


def indicator(condition: Any) -> Number:
    """1 where the condition holds, else 0."""
    return float(condition) if type(condition) is bool else condition.astype(float)


def maximum(a: Number, b: Number) -> Number:
    """The larger of the two. A NaN in `a` comes through."""
    if type(a) is not float and is_array(a):
        return maths(a).maximum(a, b)
    if type(b) is not float and is_array(b):
        return maths(b).maximum(a, b)
    return b if a <= b else a


def real_power(x: Number, n: Number) -> Number:
    y = x**n
    if isinstance(y, complex):
        raise ValueError("a negative number has no real fractional power")
    return y


def power_slope(x: Number, n: Number) -> Number:
    """n·x**(n - 1), which is infinite where the curve is vertical, as sqrt is at 0."""
    if is_array(x) or is_array(n):
        with maths(x if is_array(x) else n).errstate(all="ignore"):
            return where(n == 0, 0.0, n * x ** (n - 1))
    try:
        return 0.0 if n == 0 else n * x ** (n - 1)
    except (ZeroDivisionError, OverflowError):
        if not isinstance(x, (float, int)) or not isinstance(n, (float, int)):
            raise  # a Value could not carry the infinity on to the next derivative
        return n * (-1.0 if x < 0 else 1.0) ** (n - 1) * math.inf


def each(function: Callable[..., Number], *vectors: Vector) -> Vector:
    return list(map(function, *vectors)) if type(vectors[0]) is list else function(*vectors)


def total(xs: Vector) -> Number:
    return sum(xs) if type(xs) is list else maths(xs).add.reduce(xs)


def largest(xs: Vector) -> Number:
    return reduce(maximum, xs) if type(xs) is list else maths(xs).maximum.reduce(xs)


def one_hot(index: Number, xs: Vector) -> Vector:
    """A Vector as long as xs that is true at `index` only."""
    if type(xs) is list:
        return [position == index for position in range(len(xs))]
    return maths(xs).arange(float(len(xs)))[:, None, None] == index


def sum_of_products(w: Vector, x: Vector) -> Number:
    if type(w) is list:
        return sum(map(operator.mul, w, x))
    return w @ x if w.ndim == 2 else total(w * x)  # a 2-D w holds a row for each neuron
