"""Run a model once on stand-ins, and write down the graph that the engine recorded."""

import math
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np

from ..engine import Value
from ..graph.gradients import has_closure
from ..graph.rules import rule_of
from ..support.interrupts import run_with
from ..support.numbers import as_float
from ..support.rng import Draws
from ..support.standin import TRACE
from .formulas import TESTS, Formula, built_in, formula_of
from .guards import with_guards
from .not_vectorizable import Stop, until_stopped
from .standins import Datum, Opaque

Shape = tuple[int, ...]
Form = tuple[Shape, type]  # of one row of a table


class Node(NamedTuple):
    op: Formula
    inputs: tuple[int, ...]


@dataclass
class Trace:
    """A graph whose nodes are numbered, the parameters first. Equal nodes get one number.

    It holds no Value. The numbers of the Values that the code reads come later, in a vector θ.
    """

    parameters: int
    size: int
    others: list[int] = field(default_factory=list)  # the rest of θ: Values met on the way
    nodes: dict[int, Node | float] = field(default_factory=dict)  # a float is a constant
    tables: list[list[int]] = field(default_factory=list)  # the columns of X, y and so on
    draws: dict[Draws, list[int]] = field(default_factory=dict)
    checks: dict[tuple[int, range], None] = field(default_factory=dict)  # labels and indices
    outputs: list[int] = field(default_factory=list)
    shape: Shape = ()  # of the outputs for one example


class Tracer:
    """It takes one trace."""

    def __init__(
        self, values: Sequence[Value], is_ours: bool, reachable: Container[Value] | None = None
    ) -> None:
        """Our own code reads only `values`, and needs no guards.

        Code of the user's may read others. If `reachable` is given, they must be among those.
        """
        self.result = Trace(len(values), len(values))
        self.numbers = dict(zip(values, range(len(values)), strict=True))
        self.made: set[Value] | None = None if is_ours else set()  # the guards fill it
        self.reachable = reachable
        self.others: list[Value] = []
        self.known: dict[Any, int] = {}
        self.formulas: dict[Any, Formula] = {}
        self.stops: list[Stop] = []

    def trace(self, function: Callable[..., Any], forms: Sequence[Form]) -> Trace:
        """Trace a function that takes one row of each form."""

        def record() -> None:
            outputs = np.array(function(*[self.row(*form) for form in forms]), dtype=object)
            if not outputs.size:
                raise Stop("it returns nothing")
            self.result.shape = outputs.shape
            self.result.outputs = [*map(self.number, outputs.ravel().tolist())]

        try:
            self.run(record)
        finally:  # the graph's stand-ins point back here, and the cycle would keep it alive
            self.numbers, self.made, self.known = {}, set(), {}
        return self.result

    def run[T](self, job: Callable[[], T]) -> T:
        """Run code as a trace does. Raises NotVectorizable if it needs a number that is hidden."""

        def as_trace() -> T:
            return run_with(TRACE, self, lambda: until_stopped(job, self.stops))

        return as_trace() if self.made is None else with_guards(as_trace)

    def fresh(self, count: int) -> list[int]:
        self.result.size += count
        return list(range(self.result.size - count, self.result.size))

    def add(self, node: Node | float) -> int:
        result = self.result
        key = node.hex() if isinstance(node, float) else (id(node.op), node.inputs)
        number = self.known.setdefault(key, result.size)
        if number == result.size:
            result.nodes[number] = node
            result.size += 1
        return number

    def row(self, shape: Shape, kind: type) -> Any:
        numbers = self.fresh(math.prod(shape))
        self.result.tables.append(numbers)
        return nested((Datum(self, number, True, kind) for number in numbers), shape)

    def draw(self, draws: Draws, count: int) -> list[Datum]:
        numbers = self.fresh(count)
        self.result.draws.setdefault(draws, []).extend(numbers)
        return [Datum(self, number, False) for number in numbers]

    def compute(self, op: str, operands: Sequence[Any], is_data: bool) -> Datum:
        number = self.add(Node(built_in(op, len(operands)), tuple(map(self.number, operands))))
        return Datum(self, number, is_data, kind_of_result(op, operands))

    def require(self, number: int, allowed: range) -> None:
        self.result.checks[number, allowed] = None

    def number(self, x: Any) -> int:
        """Number a Value with all that it depends on, a float, or a stand-in for one."""
        if isinstance(x, Value):
            return self.number_graph(x)
        if type(x) is Opaque:
            if x.datum is None:
                raise Stop("it reads .data")
            x = x.datum
        if type(x) is Datum and x.tracer is not self:
            raise Stop("it keeps an input from one call to the next")
        return x.number if type(x) is Datum else self.add(as_float(x))

    def number_graph(self, root: Value) -> int:
        # Unlike topological_order, this stops at what has a number, for comparisons ask often.
        numbers, stack = self.numbers, [root]
        while stack:
            value = stack.pop()
            if value in numbers:
                continue
            if self.made is not None and value not in self.made:
                numbers[value] = self.number_other(value)
                continue
            inputs: Any = tuple(map(numbers.get, value.inputs))
            if None in inputs:
                stack.append(value)
                stack += [*filterfalse(numbers.__contains__, value.inputs)][::-1]
            else:
                numbers[value] = self.number_node(value, inputs)
        return numbers[root]

    def number_other(self, value: Value) -> int:
        """A Value from before the trace joins θ, so that it is read afresh on every call."""
        if self.reachable is not None and value not in self.reachable:
            raise Stop("it uses a Value that no attribute or variable holds, such as a copy")
        self.others.append(value)
        self.result.others += self.fresh(1)
        return self.result.others[-1]

    def number_node(self, value: Value, inputs: tuple[int, ...]) -> int:
        if has_closure(value):
            raise Stop("it uses an op added by closure; @primitive ops can take arrays")
        nodes = self.result.nodes
        is_constant = not inputs or type(nodes.get(inputs[0])) is float  # most fail at once
        if is_constant and all(type(nodes.get(number)) is float for number in inputs):
            return self.number(value.data)
        formula = self.formula(value)
        if formula is WHERE and type(holds := nodes.get(inputs[0])) is float:
            return inputs[1 if holds else 2]  # a fixed mask
        return self.add(Node(formula, inputs))

    def formula(self, value: Value) -> Formula:
        key = getattr(value, "primitive", value.op), len(value.inputs)
        if key not in self.formulas:
            rule = rule_of(value)
            if not rule and value.op != "pick":
                raise Stop(f"the op {value.op!r} has no rule; use @primitive")
            self.formulas[key] = formula_of(rule, key[1]) if rule else built_in("pick", 0)
        return self.formulas[key]


WHERE = built_in("where", 3)


def kind_of_result(op: str, operands: Sequence[Any]) -> type:
    """Whether plain Python would give a bool, an int or a float."""
    if op in TESTS:
        return bool
    if op in ("pick", "where"):
        operands = operands[:-1] if op == "pick" else operands[1:]
        if all(isinstance(x, (bool, np.bool_)) for x in operands):
            return bool
    elif op not in ("+", "-", "*", "neg", "abs"):
        return float
    return int if all(isinstance(x, int) for x in operands) else float


def nested(columns: Iterator[Datum], shape: Shape) -> Any:
    return [nested(columns, shape[1:]) for _ in range(shape[0])] if shape else next(columns)
