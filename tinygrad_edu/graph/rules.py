"""The op behind a node, ready to run again on other kinds of number."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from .. import losses, ops
from ..engine import Value, as_value
from ..support.maths import EXP_OVERFLOWS
from ..support.numbers import data_of
from ..support.standin import ARITHMETIC, COMPARISONS, StandIn
from .gradients import has_closure


class Rule(NamedTuple):
    name: str
    code: Callable[..., Any]  # where its value and its derivatives are written
    apply: Callable[..., Value]  # it takes a node's inputs, one by one
    is_primitive: bool = False

    def on(self, numbers: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
        """Its value and local derivatives, from floats or stand-ins."""
        if self.is_primitive:
            return self.code(*numbers)  # type: ignore[no-any-return]
        result = self.apply(*map(Value, numbers))
        return result.data, result.local_grads


def halves(xs: Sequence[Any]) -> tuple[Any, Any]:
    return xs[: len(xs) // 2], xs[len(xs) // 2 :]


# Every public method of Value but `backward` is an op, so a new one is found by itself.
FUNCTIONS = [name for name, item in ops.METHODS.items() if callable(item) and name[0] != "_"]
FUNCTIONS.remove("backward")
METHODS = {sign: f"__{name}__" for name, sign in ARITHMETIC.items() if sign not in "&|"}
METHODS |= {"neg": "__neg__", "abs": "__abs__"} | {name: name for name in FUNCTIONS}
RULES = {op: Rule(op, ops.METHODS[name], ops.METHODS[name]) for op, name in METHODS.items()}
RULES |= {
    rule.name: rule
    for rule in [
        Rule("dot", ops.dot, lambda *xs: ops.dot(*halves(xs))),
        Rule("logsumexp", ops.logsumexp, lambda *xs: ops.logsumexp(xs)),
        Rule("maximum", ops.maximum, ops.maximum),
        Rule("where", ops.where, lambda holds, a, b: ops.where(holds.data, a, b)),
        Rule(
            "cross_entropy", losses.cross_entropy, lambda *xs: losses.cross_entropy(xs[:-1], xs[-1])
        ),
    ]
}


def rule_of(node: Value) -> Rule | None:
    """None for a leaf, and for an op that was added by closure or has been renamed."""
    if not node.local_grads or has_closure(node):
        return None
    if op := getattr(node, "primitive", None):
        return Rule(op.__name__, op.__wrapped__, op, is_primitive=True)
    return rule_named(node.op)


def is_dot(node: Value) -> bool:
    return node.op == "dot" and rule_of(node) is RULES["dot"]


@lru_cache(maxsize=256)
def rule_named(op: str) -> Rule | None:
    if op in RULES or not str(op).startswith("**"):
        return RULES.get(op)
    try:
        exponent = float(op[2:])
    except ValueError:
        return None
    return Rule(op, RULES["**"].code, lambda x: RULES["**"].apply(x, exponent))


def slopes_as_values(node: Value) -> Sequence[Any]:
    """A node's local derivatives with graphs of their own, so that they can be differentiated."""
    if not (rule := rule_of(node)):
        raise TypeError(f"the op {node.op!r} has only a first derivative; write it with @primitive")
    if rule.code in (ops.maximum, ops.where):
        return routes(node)
    inputs = [x.data if is_fixed(x) else x for x in node.inputs]
    if not rule.is_primitive:
        _, slopes = rule.on([Lifted(x) if isinstance(x, Value) else x for x in inputs])
        return [*map(lowered, slopes)]
    try:
        return rule.on(inputs)[1]
    except TypeError as error:
        raise TypeError(f"higher derivatives run the rule {node.op!r} on Values: {error}") from None


def routes(choice: Value) -> list[Any]:
    """1 for the input that was taken, else 0. Found by comparing, so that a trace can follow it."""
    if choice.op == "where":
        holds = 1.0 * (choice.inputs[0] > 0)
        return [0.0, holds, 1.0 - holds]
    hits, is_open = [], 1.0
    for x in choice.inputs:
        hits.append(is_open * (x >= choice))
        is_open = is_open - hits[-1]
    return hits


def is_fixed(node: Value) -> bool:
    return node.role == "constant" and not isinstance(node.data, StandIn)


class Lifted(StandIn):
    """A Value in the place of a float. What a method does to `data` then leaves a graph."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def apply(self, op: str, *operands: Any) -> Any:
        xs = [*map(lowered, operands)]
        if op in TESTS:
            answer = TESTS[op](*map(data_of, xs))
            return Lifted(answer.about(TESTS[op], *xs)) if isinstance(answer, StandIn) else answer
        if op in HELPERS:
            return Lifted(HELPERS[op](*xs))
        return Lifted(RULES[op].apply(as_value(xs[0]), *xs[1:]))

    def require(self, allowed: range) -> None:
        """The label was checked when its node was made."""


def lowered(x: Any) -> Any:
    return x.value if isinstance(x, Lifted) else x


TESTS = {sign: getattr(operator, name) for name, sign in COMPARISONS.items()}


def exp_or_inf(x: Value) -> Any:
    overflows = x > EXP_OVERFLOWS
    return ops.where(overflows, math.inf, ops.where(overflows, 0.0, x).exp())


def sign_of(x: Value) -> float:
    return 1.0 * (x > 0) - 1.0 * (x < 0)


HELPERS: dict[str, Any] = {
    "where": ops.where,
    "maximum": ops.maximum,
    "exp_or_inf": exp_or_inf,
    "sign": sign_of,
}


def factors_of(node: Value) -> list[tuple[Value, Value]]:
    """The pairs that a product or a dot multiplies, each in both orders. Other ops have none."""
    if node.op != "*" and not is_dot(node):
        return []
    left, right = halves(node.inputs)
    return [*zip(left, right, strict=True), *zip(right, left, strict=True)]
