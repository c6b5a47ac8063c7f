"""What a picture of a graph shows: boxes in topological order, and the links between them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...engine import Value
from ...graph.gradients import along_edges, backpropagate, has_closure, local_derivatives
from ...graph.names import parameter_names, role
from ...graph.rules import RULES, is_dot, rule_of
from ...support.spelling import spell
from ..style import counted, number, printable
from .blocks import Block

Grads = Mapping[Value, float]  # every node, in topological order
LONGEST_FORMULA, LONGEST_CALL = 18, 36
MOST_NUMBERS = 4  # in a box; for more it shows their norm


class Link(NamedTuple):
    source: Box
    local: float | None  # None into a box that stands for many numbers
    share: float | None = None  # what such a box hands back, if the source is one number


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
    blocks: Sequence[Block] = ()  # the calls that it stands for, and that a click opens
    call: str = ""  # a block's call, as its title shows it
    parts: Sequence[Box] = ()  # a block's several results, which have no boxes of their own
    host: Box | None = None  # for one of those, the block's box
    matrices: Any = None  # for a layer, its `LayerInGraph`

    @property
    def shown_as(self) -> Box:
        return self.host or self

    @property
    def title(self) -> str:
        if self.call:
            return self.call if self.parts else f"{self.name} = {self.call}"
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
            return (
                ()
                if self.name.removeprefix("class ") == number(self.data)
                else (number(self.data),)
            )
        return self.summary or (f"data {number(self.data)}", f"grad {number(self.grad)}")


class Names:
    """A distinct name for each box: its label, its place in the model, or a letter and a number."""

    def __init__(self, grads: Grads, model: Any) -> None:
        *_, self.root = grads
        self.paths = parameter_names(model) if model is not None else {}
        self.labels = {printable(node.label) for node in grads if node.label}
        self.biases = {x for node in grads if node.op == "+" for x in node.inputs}
        self.classes = {node.inputs[-1] for node in grads if node.op == "cross_entropy"}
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

    def of(self, node: Value) -> str:
        name = printable(node.label) or short_path(self.paths.get(node, ""))
        if name or (node is self.root and "out" not in self.labels):
            return self.distinct(name or "out")
        if self.role(node) == "parameter":
            return self.fresh("b" if node in self.biases else "w")
        if self.role(node) == "constant":
            return f"class {number(node.data)}" if node in self.classes else number(node.data)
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


def block_boxes(block: Block, names: Names, grads: Grads, boxes: dict[Value, Box]) -> list[Box]:
    """The box of a block whose inputs have boxes already. Its several results follow it."""
    results, sources = block.results, block.sources
    if len(results) == 1 and not block.call.shape:
        (node,) = results
        inner = [member for member in block.members if member.inputs]
        through = backpropagate(inner, local_derivatives)  # the chain rule inside the block
        links = [Link(boxes[x], through[x]) for x in sources]
        box = boxes[node] = Box(names.of(node), "result", node.data, grads[node], block.name, links)
    else:
        shares = dict.fromkeys(sources, 0.0)
        for node in block.members:
            sent = along_edges(grads[node], local_derivatives(node)) if node.inputs else []
            for source, share in zip(node.inputs, sent, strict=True):
                if source in shares and grads[node] != 0:
                    shares[source] += share
        box = Box(names.distinct(block.name), "parameter" if block.call.shape else "result", 0, 0)
        box.links = [Link(boxes[x], None, share) for x, share in shares.items()]
        rows = summary_rows([x.data for x in results], [grads[x] for x in results])
        box.summary = (*about_table(block), *rows) if block.call.shape else rows
        box.parts = [part_box(x, block, box, grads[x]) for x in results]
        boxes.update(zip(results, box.parts, strict=True))
    box.members = block.members
    if not block.call.shape:
        call = block.formula(lambda x: boxes[x].name if x in boxes else number(x.data))
        box.formula = call, block.formula(lambda x: number(x.data))
        box.call = call if len(call) <= LONGEST_CALL else block.formula(lambda x: "…", 0)
        box.code, box.blocks = block.call.code, [block]
    return [box, *box.parts]


def part_box(node: Value, block: Block, host: Box, grad: float) -> Box:
    position = block.outputs[node]
    place = divmod(position, block.call.shape[1]) if block.call.shape else [position]
    name = printable(node.label) or host.name + "".join(f"[{i}]" for i in place)
    return Box(name, host.role, node.data, grad, node=node, is_drawn=False, host=host)


def about_table(table: Block) -> list[str]:
    count, width = table.call.shape
    used = sorted({position // width for position in table.outputs.values()})
    rows = f"row{'s' if used[1:] else ''} {', '.join(map(str, used))}"
    return [
        f"{count} × {width}, {counted(count * width, 'parameter')}",
        f"{rows if len(used) <= MOST_NUMBERS else counted(len(used), 'row')} in use",
    ]


def summary_rows(data: Sequence[float], grads: Sequence[float]) -> tuple[str, str]:
    def shown(numbers: Sequence[float]) -> str:
        if len(numbers) > MOST_NUMBERS:
            return f"norm {number(math.hypot(*numbers))}"
        return f"[{', '.join(number(x, 3) for x in numbers)}]"

    return f"data {shown(data)}", f"grad {shown(grads)}"


def op_scene(grads: Grads, model: Any, blocks: dict[Value, Block], open_dots: bool) -> list[Box]:
    """A box for each node or block. With `open_dots`, a dot shows as its products and their sum."""
    names = Names(grads, model)
    boxes: dict[Value, Box] = {}
    scene: list[Box] = []
    for node, grad in grads.items():
        if block := blocks.get(node):
            if node is block.members[-1]:
                scene += block_boxes(block, names, grads, boxes)
            continue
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
        box.name = names.of(node)
        boxes[node] = box
        scene.append(box)
    scene[-1].role = "output"
    return scene


def product(w: Link, x: Link, name: str, grad: float) -> Box:
    data, _ = RULES["*"].on([x.local, w.local])  # each factor is the other's local derivative
    return Box(name, "result", data, grad, "*", [w, x], RULES["*"].code)
