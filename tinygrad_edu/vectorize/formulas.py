"""An op's value and local derivatives as NumPy steps, found by calling its method on symbols."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..graph.rules import Rule, rule_named
from ..support.checks import value_and_slopes
from ..support.maths import ELEMENTARY
from ..support.numbers import is_plain_number
from .not_vectorizable import Stop
from .standins import ArrayLike

Term = str | float  # a constant, an input such as "x0", or a step's result such as "t0"
TESTS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "&": np.logical_and,
    "|": np.logical_or,
}
FUNCTIONS: dict[str, Any] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power},
    **{"neg": np.negative, "where": np.where, "exp_or_inf": np.exp},
    **{name: getattr(np, name) for name in (*ELEMENTARY, "abs", "sign", "maximum", "minimum")},
    **TESTS,
}
POWERS = {2.0: np.square, 0.5: np.sqrt, -1.0: np.reciprocal}  # np.power is several times slower


class Formula(NamedTuple):
    """With no steps and no value, it names an op over many numbers. `kernels` has those."""

    name: str
    steps: tuple[tuple[Any, tuple[Term, ...]], ...] = ()
    value: Term | None = None
    local_grads: tuple[Term, ...] = ()


class Symbol(ArrayLike):
    def __init__(self, name: str, steps: dict[Any, Symbol]) -> None:
        self.name, self.steps = name, steps

    def apply(self, op: Any, *operands: Any) -> Any:
        function, terms = FUNCTIONS.get(op, op), tuple(map(term_of, operands))
        if function is np.where and terms[1:] == (1.0, 0.0) and is_test(self.steps, terms[0]):
            return operands[0]
        if function is np.multiply and terms[0] == 1.0:
            return operands[1]
        if function is np.power and terms[1] == 1.0:
            return operands[0]
        if function is np.power and isinstance(terms[1], float) and terms[1] in POWERS:
            function, terms = POWERS[terms[1]], terms[:1]
        return self.steps.setdefault((function, terms), Symbol(f"t{len(self.steps)}", self.steps))


def is_test(steps: dict[Any, Symbol], term: Term) -> bool:
    return any(s.name == term and f in TESTS.values() for (f, _), s in steps.items())


def term_of(x: Any) -> Term:
    if type(x) is Symbol:
        return x.name
    if not is_plain_number(x):
        raise Stop("a primitive's rule uses more than its arguments and plain numbers")
    return float(x)


def derive(name: str, rule: Callable[[Sequence[Any]], Any], arity: int) -> Formula:
    steps: dict[Any, Symbol] = {}
    answer = rule([Symbol(f"x{i}", steps) for i in range(arity)])
    value, local_grads = value_and_slopes(answer, name, arity)
    return Formula(name, tuple(steps), term_of(value), tuple(map(term_of, local_grads)))


def formula_of(rule: Rule, arity: int) -> Formula:
    # A primitive's rule may read settings that have changed since it was last seen.
    return derive(rule.name, rule.on, arity) if rule.is_primitive else built_in(rule.name, arity)


@lru_cache(maxsize=256)
def built_in(name: str, arity: int) -> Formula:
    if name in MANY:
        return MANY[name]
    if name == "where":
        return derive(name, lambda x: (np.where(*x), (0.0, x[0], 1 - x[0])), 3)
    if rule := rule_named(name):
        return derive(name, rule.on, arity)
    return derive(name, lambda xs: (xs[0].apply(name, *xs), [0.0] * arity), arity)  # a comparison


MANY = {
    name: Formula(name) for name in ("dot", "sum", "logsumexp", "maximum", "cross_entropy", "pick")
}
ADD, MULTIPLY, DOT, SUM = built_in("+", 2), built_in("*", 2), MANY["dot"], MANY["sum"]
