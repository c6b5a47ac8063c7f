"""Run a model once on stand-ins, and write down the graph that the engine recorded."""

from __future__ import annotations

import linecache
import math
import operator
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import filterfalse, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..engine import Value, as_float, topological_order
from ..graph.gradients import has_closure
from ..ops import Op
from .snapshot import PACKAGE, Snapshot
from .unknown import OPAQUE, Datum, NotVectorizable, Opaque, Stop, stops

Shape = tuple[int, ...]


class Node(NamedTuple):
    op: Op
    inputs: tuple[int, ...]


@dataclass
class Trace:
    """A graph whose nodes are numbered: the parameters, the columns of the data, then `nodes`."""

    parameters: int
    columns: list[int]  # how many X has, and y if there is one
    nodes: dict[int, Node | float] = field(default_factory=dict)  # a float is a constant
    numbers: dict[Any, int] = field(default_factory=dict)  # equal nodes get one number
    outputs: list[int] = field(default_factory=list)
    shape: Shape = ()  # of the outputs for one example
    checks: list[tuple[Datum, Any]] = field(default_factory=list, compare=False)

    @property
    def first_node(self) -> int:
        return self.parameters + sum(self.columns)

    def add(self, node: Node | float) -> int:
        key = node.hex() if isinstance(node, float) else (node.op.rule, node.inputs)
        if key not in self.numbers:
            self.numbers[key] = self.first_node + len(self.nodes)
            self.nodes[self.numbers[key]] = node
        return self.numbers[key]

    def add_number(self, number: Any) -> int:
        """Number a float, or a stand-in for one."""
        if isinstance(number, Opaque):
            if number.datum is None:
                raise NotVectorizable("it reads .data, or uses a comparison as a number")
            number = number.datum
        if not isinstance(number, Datum):
            return self.add(as_float(number))
        if isinstance(number.source, int):
            return self.parameters + number.source
        op, operands = number.source
        return self.add(Node(op, tuple(map(self.add_number, operands))))


def trace(
    function: Callable[..., Any],
    shapes: list[Shape],
    parameters: list[Value],
    snapshot: Snapshot,
    learning: bool = True,
) -> Trace:
    """Trace `function`, which takes one row of each shape. Other Values count as constants.

    Parameters that are `learning` will change, so the code must not see their present numbers.
    """
    result = Trace(len(parameters), [math.prod(shape) for shape in shapes])
    columns = (Datum(column, result.checks) for column in range(sum(result.columns)))
    hidden = parameters if learning else []
    with leaving_no_mark(snapshot, hidden):
        for p in hidden:
            p.data = p.grad = OPAQUE  # type: ignore[assignment]
        outputs = np.array(function(*[nested(columns, shape) for shape in shapes]), dtype=object)
        if not all(map(operator.is_, [p.data for p in hidden], repeat(OPAQUE))):
            raise NotVectorizable("it assigns to a parameter's .data")
        result.shape = outputs.shape
        result.outputs = number_nodes(result, outputs.ravel().tolist(), parameters, learning)
    return result


def number_nodes(
    result: Trace, outputs: list[Any], parameters: list[Value], learning: bool
) -> list[int]:
    number = dict(zip(parameters, range(len(parameters)), strict=True))
    order = topological_order(Value(0.0, [x for x in outputs if isinstance(x, Value)]))[:-1]
    if learning and any(map(has_closure, order)):
        raise NotVectorizable("it uses an op added by closure; @primitive ops can take arrays")
    for node in filterfalse(number.__contains__, order):
        inputs = tuple(map(number.__getitem__, node.inputs))
        if inputs and isinstance(node.data, Opaque):
            if not isinstance(node.op, Op):
                raise NotVectorizable(f"the op {node.op!r} has no rule; use @primitive")
            number[node] = result.add(Node(node.op, inputs))
        elif not learning or all(isinstance(result.nodes.get(i), float) for i in inputs):
            number[node] = result.add_number(node.data)
        else:
            raise NotVectorizable("it uses a Value computed from the parameters beforehand")
    return [number[x] if isinstance(x, Value) else result.add_number(x) for x in outputs]


def nested(columns: Iterator[Datum], shape: Shape) -> Any:
    return [nested(columns, shape[1:]) for _ in range(shape[0])] if shape else next(columns)


@contextmanager
def leaving_no_mark(snapshot: Snapshot, parameters: Sequence[Value] = ()) -> Iterator[None]:
    """Run user code, then undo all it did. Any failure or side effect is NotVectorizable."""
    others = [*set(snapshot.values).difference(parameters)]
    values = [*others, *parameters]
    data, grads = [v.data for v in values], [v.grad for v in values]
    failure = ""
    token = stops.set([])
    try:
        yield
        if swallowed := stops.get():
            raise swallowed[0]
    except NotVectorizable as error:
        failure = str(error)
    except (Stop, Exception) as error:
        failure = describe(error)
    finally:
        stops.reset(token)
        if not all(map(operator.is_, [v.data for v in others], data)):
            failure = "it assigns to a Value's .data"
        for value, number, grad in zip(values, data, grads, strict=True):
            value.data, value.grad = number, grad
        failure = snapshot.restore() or failure
    if failure:
        raise NotVectorizable(failure)


def describe(error: BaseException) -> str:
    """Why the trace stopped, with the user's line at which it did."""
    reason = str(error) if isinstance(error, Stop) else f"tracing it raised {error!r}"
    place, in_primitive = "", False
    for frame, line in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        if PACKAGE not in Path(code.co_filename).parents and "contextlib" not in code.co_filename:
            if in_primitive:
                reason = f"the op {code.co_name!r} cannot take arrays"
            source = linecache.getline(code.co_filename, line).strip()
            place = f" ({Path(code.co_filename).name}, line {line}{source and ': '}{source})"
        in_primitive = code.co_name == "apply" and code.co_filename == str(PACKAGE / "engine.py")
    return reason + place
