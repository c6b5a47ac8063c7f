"""Run a model once on stand-ins, and write down the graph that the engine recorded."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..engine import Value
from ..graph.gradients import has_closure
from ..graph.rules import rule_of
from ..support.chance import TRACE, Draws, setting
from ..support.interrupts import and_surely
from ..support.numbers import as_float
from ..support.standin import StandIn
from .formulas import TESTS, Formula, built_in, formula_of
from .standins import LOOSE, SEALED, Datum, Opaque
from .stop import Stop, until_stopped

T = TypeVar("T")
Shape = tuple[int, ...]
Form = tuple[Shape, type]  # of one row of a table


class Node(NamedTuple):
    op: Formula
    inputs: tuple[int, ...]


@dataclass
class Trace:
    """A graph whose nodes are numbered, the parameters first. Equal nodes get one number."""

    parameters: int
    size: int
    nodes: dict[int, Node | float] = field(default_factory=dict)  # a float is a constant
    tables: list[list[int]] = field(default_factory=list)  # the columns of X, y and so on
    draws: dict[Draws, list[int]] = field(default_factory=dict)
    checks: dict[tuple[int, range], str] = field(default_factory=dict)  # as `require` takes them
    outputs: list[int] = field(default_factory=list)
    shape: Shape = ()  # of the outputs for one example
    # These serve only while tracing.
    known: dict[Any, int] = field(default_factory=dict, compare=False)
    numbers: dict[Value, int] = field(default_factory=dict, compare=False)
    formulas: dict[Any, Formula] = field(default_factory=dict, compare=False)
    hides: bool = True

    def fresh(self, count: int) -> list[int]:
        self.size += count
        return list(range(self.size - count, self.size))

    def add(self, node: Node | float) -> int:
        key = node.hex() if isinstance(node, float) else (id(node.op), node.inputs)
        number = self.known.setdefault(key, self.size)
        if number == self.size:
            self.nodes[number] = node
            self.size += 1
        return number

    def row(self, shape: Shape, kind: type) -> Any:
        self.tables.append(self.fresh(math.prod(shape)))
        return nested((Datum(self, number, True, kind) for number in self.tables[-1]), shape)

    def draw(self, draws: Draws, count: int) -> list[Datum]:
        numbers = self.fresh(count)
        self.draws.setdefault(draws, []).extend(numbers)
        return [Datum(self, number, False) for number in numbers]

    def compute(self, op: str, operands: Sequence[Any], is_data: bool) -> Datum:
        number = self.add(Node(built_in(op, len(operands)), tuple(map(self.number, operands))))
        is_whole = op in ("+", "-", "*", "neg", "abs") and all(isinstance(x, int) for x in operands)
        return Datum(self, number, is_data, bool if op in TESTS else int if is_whole else float)

    def number(self, x: Any) -> int:
        """Number a Value with all that it depends on, a float, or a stand-in for one."""
        if isinstance(x, Value):
            return self.number_graph(x)
        if type(x) is Opaque:
            if x.datum is None:
                raise Stop("it reads .data")
            x = x.datum
        if type(x) is Datum and x.trace is not self:
            raise Stop("it keeps an input from one call to the next")
        return x.number if type(x) is Datum else self.add(as_float(x))

    def number_graph(self, root: Value) -> int:
        # Unlike topological_order, this stops at what has a number, for comparisons ask often.
        numbers, stack = self.numbers, [root]
        while stack:
            value = stack.pop()
            if value in numbers:
                continue
            if missing := [*filterfalse(numbers.__contains__, value.inputs)]:
                stack.append(value)
                stack += missing[::-1]
            else:
                numbers[value] = self.number_node(
                    value, tuple(map(numbers.__getitem__, value.inputs))
                )
        return numbers[root]

    def number_node(self, value: Value, inputs: tuple[int, ...]) -> int:
        if self.hides and has_closure(value):
            raise Stop(BY_CLOSURE)
        if inputs and isinstance(value.data, StandIn):
            if id(value.data) == id(LOOSE):
                raise Stop("it assigns to a Value's .data")
            return self.add(Node(self.formula(value), inputs))
        if any(isinstance(x.data, StandIn) for x in value.inputs):
            raise Stop("it assigns to a Value's .data, or uses one that it computed beforehand")
        return self.number(value.data)

    def formula(self, value: Value) -> Formula:
        key = getattr(value, "primitive", value.op), len(value.inputs)
        if key not in self.formulas or has_closure(value):
            rule = rule_of(value)
            if not rule and value.op != "pick":
                raise Stop(f"the op {value.op!r} has no rule; use @primitive")
            self.formulas[key] = formula_of(rule, key[1]) if rule else built_in("pick", 0)
        return self.formulas[key]


BY_CLOSURE = "it uses an op added by closure; @primitive ops can take arrays"


def trace(
    function: Callable[..., Any], forms: Sequence[Form], parameters: list[Value], hides: bool = True
) -> Trace:
    """Trace `function`, which takes one row of each form. Other Values count as constants.

    Parameters that will change must be hidden, so that the code cannot see their present numbers.
    """
    result = Trace(len(parameters), len(parameters), hides=hides)
    result.numbers.update(zip(parameters, range(len(parameters)), strict=True))

    def run() -> None:
        outputs = np.array(function(*[result.row(*form) for form in forms]), dtype=object)
        result.shape = outputs.shape
        result.outputs = [*map(result.number, outputs.ravel().tolist())]

    with setting(TRACE, result):
        while_hidden(parameters if hides else [], run)
    result.known, result.numbers, result.formulas = {}, {}, {}
    return result


def while_hidden(parameters: list[Value], job: Callable[[], T]) -> T:
    """Run the job with a stand-in in each parameter's `data` and `grad`."""
    data, grads = [p.data for p in parameters], [p.grad for p in parameters]

    def run() -> T:
        for p in parameters:
            p.data = p.grad = SEALED  # type: ignore[assignment]
        result = job()
        if not all(map(operator.is_, [p.data for p in parameters], repeat(SEALED))):
            raise Stop("it assigns to a parameter's .data")
        return result

    return and_surely(lambda: until_stopped(run), lambda: store(parameters, data, grads))


def store(parameters: list[Value], data: list[float], grads: list[float]) -> None:
    for p, number, grad in zip(parameters, data, grads, strict=True):
        p.data, p.grad = number, grad


def nested(columns: Iterator[Datum], shape: Shape) -> Any:
    return [nested(columns, shape[1:]) for _ in range(shape[0])] if shape else next(columns)
