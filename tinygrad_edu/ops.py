"""Ops that are functions, and `@primitive` for making your own."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce, wraps
from typing import Any

from .engine import Operand, Value, as_value, leaf, node
from .support import maths as on_numbers
from .support.checks import check_some, require, value_and_slopes
from .support.maths import exp, gap, larger, log, maths, position_of_largest, reworded
from .support.numbers import data_of, is_many, is_plain_number
from .support.standin import StandIn

__all__ = ["dot", "logsumexp", "maths", "maximum", "pick", "primitive", "softmax", "where"]
METHODS = dict(vars(Value))  # as we wrote them, whatever a program later puts in their place


def as_values(xs: Iterable[Operand], role: str = "constant") -> tuple[Value, ...]:
    xs = tuple(xs)
    if set(map(type, xs)) == {Value}:
        return xs  # type: ignore[return-value]
    return tuple([as_value(x, role) for x in xs])


def dot(w: Iterable[Operand], x: Iterable[Operand]) -> Value:
    """w[0]*x[0] + w[1]*x[1] + ... as a single node. Each factor is its partner's derivative."""
    ws, xs = as_values(w), as_values(x)
    if len(ws) != len(xs) or not ws:
        raise ValueError(f"dot expected two equal lengths above 0, got {len(ws)} and {len(xs)}")
    by_x, by_w = [v.data for v in ws], [v.data for v in xs]
    return node(sum(map(operator.mul, by_x, by_w)), "dot", ws + xs, (*by_w, *by_x))


# Probabilities


def log_shares(xs: Sequence[Value]) -> tuple[float, list[float]]:
    """log Σ exp(x), and the log of each exp(x)'s share of that sum."""
    check_some(xs)
    top = reduce(larger, [x.data for x in xs])  # taken out first, so that exp cannot overflow
    gaps = [gap(x.data, top) for x in xs]
    log_mass = log(sum(map(exp, gaps)))
    return top + log_mass, [x - log_mass for x in gaps]


def logsumexp(xs: Iterable[Operand]) -> Value:
    """log(exp(xs[0]) + exp(xs[1]) + ...) as a single node. Its derivatives are the shares."""
    values = as_values(xs)
    total, logs = log_shares(values)
    return node(total, "logsumexp", values, tuple(map(exp, logs)))


def softmax(xs: Iterable[Operand]) -> list[Value]:
    """Probabilities in proportion to exp(x), with no overflow."""
    values = as_values(xs)
    total = logsumexp(values)
    weights = [node(gap(x.data, total.data), "-", (x, total), (1.0, -1.0)).exp() for x in values]
    mass = sum(weights)  # 1, but for the rounding in a large total
    return [weight / mass for weight in weights]


# Choices. Unlike `max`, `if` and `[]`, these vectorize.


def maximum(*xs: Any) -> Value:
    """The largest. The gradient goes to it alone, and to the first if several are equal."""
    values = as_values(xs[0] if len(xs) == 1 and is_many(xs[0]) else xs)
    check_some(values)
    return choice("maximum", values, position_of_largest([x.data for x in values]))


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false`. Python has computed both, so both must be defined."""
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
    """items[index], for Values or rows of them."""
    check_some(items)
    require(index, range(len(items)), f"expected an index from 0 to {len(items) - 1}, got {{}}")
    position = data_of(index)
    return position.pick_from(items) if isinstance(position, StandIn) else items[int(position)]


def primitive(rule: Callable[..., Any]) -> Callable[..., Value]:
    """Make a new op from a rule that returns its value, then a local derivative for each input.

    @primitive
    def cube(x):
        return x**3, (3 * x**2,)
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
