"""What a picture of a graph shows: boxes in topological order, and the links between them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...engine import Value
from ...graph.gradients import has_closure, local_derivatives
from ...graph.names import parameter_names, role
from ...graph.rules import RULES, rule_of
from ...support.spelling import spell
from ..style import number, printable

Grads = Mapping[Value, float]  # every node, in topological order
LONGEST_FORMULA = 18


class Link(NamedTuple):
    source: Box
    local: float | None  # None between boxes that stand for many numbers


@dataclass(eq=False)
class Box:
    name: str
    role: str  # "input", "parameter", "constant", "result" or "output"
    data: float
    grad: float
    op: str = ""
    links: list[Link] = field(default_factory=list)
    code: Callable[..., Any] | None = None  # what to show beside its steps
    node: Value | None = None
    formula: tuple[str, str] | None = None  # in symbols and in numbers, if `op` does not say it
    layer: str = ""  # for a neuron
    seat: tuple[int, int] = (0, 0)  # which use of the layer, and which neuron
    members: Sequence[Value] = ()  # the nodes that it stands for, if there are several
    opens: str = ""  # the layer or the neuron whose weights a click shows
    is_drawn: bool = True  # a neuron's weights take part in steps, but have no box
    summary: tuple[str, ...] = ()  # its lines, if it stands for many numbers

    @property
    def title(self) -> str:
        if self.summary or not self.op:
            return self.name
        operands = [link.source.name for link in self.links]
        if self.formula or len(spell(self.op, operands)) > LONGEST_FORMULA:
            operands = ["…"] * (1 if self.op.isidentifier() else min(2, len(operands)))
        return f"{self.name} = {spell(self.op, operands)}"

    @property
    def rows(self) -> tuple[str, ...]:
        """The lines under the title. The last two are for the forward and the backward pass."""
        if self.role == "constant":
            return () if self.name == number(self.data) else (number(self.data),)
        return self.summary or (f"data {number(self.data)}", f"grad {number(self.grad)}")


class Names:
    """A distinct name for each box: its label, its place in the model, or a letter and a number."""

    def __init__(self, grads: Grads, model: Any) -> None:
        self.paths = parameter_names(model) if model is not None else {}
        self.labels = {printable(node.label) for node in grads if node.label}
        self.biases = {x for node in grads if node.op == "+" for x in node.inputs}
        self.used: Counter[str] = Counter()

    def fresh(self, letter: str) -> str:
        """Inputs and weights count from 0, as in their lists."""
        name = f"{letter}{self.used['#' + letter] + (letter == 'v')}"
        self.used["#" + letter] += 1
        return self.fresh(letter) if name in self.labels else name

    def distinct(self, name: str) -> str:
        self.used[name] += 1
        return name if self.used[name] == 1 else f"{name}#{self.used[name]}"

    def role(self, node: Value) -> str:
        return "parameter" if node in self.paths else role(node)

    def of(self, node: Value, is_root: bool = False) -> str:
        name = printable(node.label) or short_path(self.paths.get(node, ""))
        if name or (is_root and "out" not in self.labels):
            return self.distinct(name or "out")
        if self.role(node) == "parameter":
            return self.fresh("b" if node in self.biases else "w")
        if self.role(node) == "constant":
            return number(node.data)
        return self.fresh("v" if node.inputs else "x")


def short_path(path: str) -> str:
    """ "layers[0].neurons[1].w[2]" as "L0.n1.w2"."""
    for long, short in ("layers", "L"), ("neurons", "n"), ("w", "w"):
        path = re.sub(rf"\b{long}\[(\d+)\]", rf"{short}\1", path)
    return printable(path)


def node_box(node: Value, name: str, role: str, grad: float, boxes: dict[Value, Box]) -> Box:
    """The box of a single node, whose inputs have boxes already."""
    edges = zip(node.inputs, local_derivatives(node), strict=True)
    links = [Link(boxes[source], local) for source, local in edges]
    rule = rule_of(node)
    code = node._backward if has_closure(node) else rule.code if rule else None
    op = (node.op or "op") if links else ""
    return Box(name, role, node.data, grad, printable(op), links, code, node)


def op_scene(grads: Grads, model: Any, open_dots: bool) -> list[Box]:
    """A box for each node. With `open_dots`, a dot shows as its products and their sum."""
    names, root = Names(grads, model), [*grads][-1]
    boxes: dict[Value, Box] = {}
    scene: list[Box] = []
    for node, grad in grads.items():
        is_opened = open_dots and is_dot(node)
        box = node_box(node, "", names.role(node), grad, boxes)
        if is_opened:
            half = len(box.links) // 2
            pairs = list(zip(box.links[:half], box.links[half:], strict=True))
            if half == 1:
                box.op, box.code = "*", RULES["*"].code
            else:
                products = [product(w, x, names.fresh("v"), grad) for w, x in pairs]
                scene += products
                box.op, box.code, box.links = "+", RULES["+"].code, [Link(p, 1.0) for p in products]
        box.name = names.of(node, node is root)
        boxes[node] = box
        scene.append(box)
    scene[-1].role = "output"
    return scene


def is_dot(node: Value) -> bool:
    return node.op == "dot" and rule_of(node) is RULES["dot"]


def product(w: Link, x: Link, name: str, grad: float) -> Box:
    data, _ = RULES["*"].on([x.local, w.local])  # each factor is the other's local derivative
    return Box(name, "result", data, grad, "*", [w, x], RULES["*"].code)
