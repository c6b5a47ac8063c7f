"""Ops that are functions, and `@primitive` for making your own."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce, wraps
from typing import Any

from .engine import Operand, Value, as_value, leaf, node
from .support import maths as on_numbers
from .support.blocks import block
from .support.checks import check_some, require, value_and_slopes
from .support.maths import exp, gap, larger, log, maths, position_of_largest, reworded
from .support.numbers import data_of, is_many, is_plain_number
from .support.standin import StandIn

__all__ = ["dot", "logsumexp", "maths", "maximum", "pick", "primitive", "softmax", "where"]
METHODS = dict(vars(Value))  # as we wrote them, whatever a program later puts in their place


def as_values(xs: Iterable[Operand], role: str = "constant") -> tuple[Value, ...]:
    """Values as they are, and plain numbers as new leaves."""
    xs = tuple(xs)
    if set(map(type, xs)) == {Value}:
        return xs  # type: ignore[return-value]
    return tuple([as_value(x, role) for x in xs])


def dot(w: Iterable[Operand], x: Iterable[Operand]) -> Value:
    """w[0]·x[0] + w[1]·x[1] + ... as a single node. Its derivative in each factor is the other."""
    ws, xs = tuple(w), tuple(x)
    if len(ws) != len(xs) or not ws:
        raise ValueError(f"dot expected two equal lengths above 0, got {len(ws)} and {len(xs)}")
    inputs: Any = ws + xs
    if set(map(type, inputs)) != {Value}:
        inputs = as_values(inputs)
    numbers = [*map(operator.attrgetter("data"), inputs)]
    weights, features = numbers[: len(ws)], numbers[len(ws) :]
    total = sum(map(operator.mul, weights, features))
    return node(total, "dot", inputs, (*features, *weights))


# Probabilities


def log_shares(xs: Sequence[Value]) -> tuple[float, list[float]]:
    """log Σ exp(x), and the log of each exp(x)'s share of that sum."""
    check_some(xs)
    top = reduce(larger, [x.data for x in xs])  # taken out first, so that exp cannot overflow
    gaps = [gap(x.data, top) for x in xs]
    log_mass = log(sum(map(exp, gaps)))
    return top + log_mass, [x - log_mass for x in gaps]


def logsumexp(xs: Iterable[Operand]) -> Value:
    """log(exp(xs[0]) + exp(xs[1]) + ...) as a single node. Its derivatives are softmax(xs)."""
    values = as_values(xs)
    total, logs = log_shares(values)
    return node(total, "logsumexp", values, tuple(map(exp, logs)))


@block
def softmax(xs: Iterable[Operand]) -> list[Value]:
    """Probabilities p[i] = exp(xs[i]) / Σ exp(xs[j]), with no overflow.

    The derivative of p[i] is p[i]·(1 − p[i]) in xs[i], and −p[i]·p[j] in any other xs[j].
    """
    values = as_values(xs)
    total = logsumexp(values)
    weights = [node(gap(x.data, total.data), "-", (x, total), (1.0, -1.0)).exp() for x in values]
    mass = sum(weights)  # 1, but for the rounding in a large total
    return [weight / mass for weight in weights]


# Choices. Unlike `max`, `if` and `[]`, these vectorize.


def maximum(*xs: Any) -> Value:
    """The largest. Its derivative is 1 in that one, or the first of several, and 0 in the rest."""
    values = as_values(xs[0] if len(xs) == 1 and is_many(xs[0]) else xs)
    check_some(values)
    return choice("maximum", values, position_of_largest([x.data for x in values]))


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false`. Its derivative is 1 in that side, and 0 in the other.

    Python has computed both, so both must be defined.
    """
    if not isinstance(if_true, Value) and not isinstance(if_false, Value):
        return on_numbers.where(condition, if_true, if_false)
    holds = leaf(on_numbers.where(condition, 1.0, 0.0), "constant")
    return choice("where", (holds, *as_values([if_true, if_false])), 2 - holds.data)


def choice(op: str, inputs: tuple[Value, ...], taken: Any) -> Value:
    """A node that equals one of its inputs."""
    if not is_plain_number(taken):  # a stand-in, so it is not known yet which
        return node(taken, op, inputs, (taken,) * len(inputs))
    slopes = [float(i == taken) for i in range(len(inputs))]
    return node(inputs[int(taken)].data, op, inputs, tuple(slopes))


def pick(items: Sequence[Any], index: Operand) -> Any:
    """items[index], for Values or rows of them. Its derivative is 1 in that item alone.

    >>> pick([[1, 2], [3, 4]], 1)
    [3, 4]
    """
    check_some(items)
    require(index, range(len(items)), f"expected an index from 0 to {len(items) - 1}, got {{}}")
    position = data_of(index)
    return position.pick_from(items) if isinstance(position, StandIn) else items[int(position)]


def primitive(rule: Callable[..., Any]) -> Callable[..., Value]:
    """Make a new op from a rule that returns its value, then a local derivative for each input.

    >>> @primitive
    ... def cube(x):
    ...     return x**3, (3 * x**2,)
    >>> cube(2.0).local_grads
    (12.0,)
    """

    @wraps(rule)
    def op(*operands: Operand) -> Value:
        inputs = as_values(operands)
        numbers = [x.data for x in inputs]
        try:
            answer = rule(*numbers)
        except (ArithmeticError, ValueError) as error:
            raise reworded(error, rule.__name__, numbers) from None
        data, local_grads = value_and_slopes(answer, rule.__name__, len(inputs))
        result = node(data, rule.__name__, inputs, local_grads)
        result.primitive = op  # type: ignore[attr-defined]
        return result

    return op
