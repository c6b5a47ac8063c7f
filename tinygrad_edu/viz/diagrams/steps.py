"""The record of a forward and a backward pass, step by step. The stepper and `explain` show it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ...engine import Value, topological_order
from ...graph.gradients import along_edges, handed_back, has_closure
from ...support.choices import without_untaken
from ...support.spelling import bracket, spell
from ..style import enough_digits, number
from .equations import Equation
from .scene import Box, Link

MOST_OPERANDS = 8


@dataclass
class Line:
    """One piece of arithmetic: `symbols`, then `numbers` = `result`."""

    symbols: str
    numbers: str
    result: str
    box: Box | None = None  # whose gradient it changes
    grad: float = 0.0  # what that becomes
    row: str = ""  # and how the box then shows it
    question: str = ""  # `numbers`, without what an earlier line of the step has worked out
    tally: str = ""  # for a shared node, "1 of 2"
    shares: list[str] = field(default_factory=list)  # and what it has collected so far


@dataclass
class Step:
    phase: str  # "forward", "order" or "backward"
    title: str
    text: str = ""
    box: Box | None = None
    lines: list[Line] = field(default_factory=list)
    code: Callable[..., Any] | None = None
    equation: Equation | None = None  # it is shown in the place of `lines`


def record_steps(scene: list[Box]) -> list[Step]:
    inner = [box for box in scene if box.links]
    leaves = [
        box for box in scene if not (box.shown_as.links or box.parts or box.role == "constant")
    ]
    order = [box.name for box in scene if box.is_drawn and box.role != "constant"]
    given = [
        Line(box.name, "", number(box.data) if not box.summary else box.rows[-2]) for box in leaves
    ]
    root = scene[-1]
    seed = Line(f"{root.name}.grad = ∂{root.name}/∂{root.name}", "", "1", root, 1.0, "grad 1")
    return [
        Step("forward", "The leaves", "These numbers are given.", None, given, Value.__init__),
        *(step for box in inner for step in forward_steps(box)),
        Step(
            "order",
            "The topological order",
            "Each node comes after its inputs. Walk the order backward, and a node's gradient is "
            f"complete before it is handed on: {', '.join(order)}.",
            code=topological_order,
        ),
        Step(
            "backward",
            "Start at the output",
            "Every other gradient starts at 0.",
            root,
            [seed],
            Value.backward,
        ),
        *backward_steps(inner, root.node if root.node is not None else root.members[-1]),
        Step(
            "backward",
            "Done",
            f"Each leaf's gradient says how fast {root.name} changes with it.",
            None,
            [*map(final_line, leaves)],
            Value._backward,
        ),
    ]


def final_line(box: Box) -> Line:
    if box.summary:
        return Line(box.name, "", box.rows[-1])
    return Line(f"{box.name}.grad", "", number(box.grad))


def forward_steps(box: Box) -> list[Step]:
    title = f"Compute {box.name}"
    if box.matrices:
        return [matrix_step("forward", title, box, x) for x in box.matrices.forward()]
    if box.parts and box.formula:
        lines = [Line(part.name, "", number(part.data)) for part in box.parts]
        return [Step("forward", title, f"{box.formula[0]} gives these.", box, lines, box.code)]
    if box.summary:
        line = Line(f"{box.name}: {'; '.join(box.summary[:-2])}", "", box.rows[-2])
    else:
        sources = [link.source for link in box.links]
        slopes = [link.local or 0.0 for link in box.links]
        symbols, numbers = box.formula or (
            formula(box.op, [source.name for source in sources]),
            formula(box.op, enough_digits([x.data for x in sources], slopes, box.data)),
        )
        line = Line(f"{box.name} = {symbols}", numbers, number(box.data))
    keeps = any(link.local is not None for link in box.links)
    text = "The op also gives the local derivatives, which stay on the edges." if keeps else ""
    if box.blocks and keeps:
        text = "The chain rule through its ops gives one local derivative for each input."
    return [Step("forward", title, text, box, [line], box.code)]


def matrix_step(phase: str, title: str, box: Box, equation: Equation) -> Step:
    return Step(phase, title, equation.text, box, [], box.code, equation)


def formula(op: str, operands: list[str]) -> str:
    shown = operands if len(operands) <= MOST_OPERANDS else [*operands[: MOST_OPERANDS - 1], "…"]
    return spell(op, shown)


def backward_steps(inner: list[Box], root: Value) -> Iterator[Step]:
    ledger = Ledger(Counter(link.source for box in inner for link in box.links))
    order = topological_order(root)
    untaken = set(order).difference(without_untaken(order))
    for box in reversed(inner):
        if box.node is not None and has_closure(box.node):
            sent = handed_back(box.node, box.grad)
        elif untaken.issuperset(box.members or [box.node]):
            sent = [0.0] * len(box.links)
        elif box.parts:
            sent = [link.share or 0.0 for link in box.links]
        else:
            sent = along_edges(box.grad, [link.local or 0.0 for link in box.links])
        lines, title = ledger.lines_for(box, sent), f"Back through {box.name}"
        if box.matrices:
            steps = [matrix_step("backward", title, box, x) for x in box.matrices.backward()]
            steps[-1].lines = lines
            yield from steps
            continue
        text = "Upstream gradient × local derivative, added to what each input holds."
        if untaken.issuperset(box.members or [box.node]):
            text = "This leads only to a side that was not taken, so nothing is handed on."
        elif box.parts:
            text = "Each input gets a term from each result k that it has moved."
        elif box.links[0].local is None:
            text = (
                "The chain rule runs at every node inside. This is the gradient once all is done."
            )
        yield Step("backward", title, text, box, lines, box.code)


class Ledger:
    """What each box's gradient has collected so far."""

    def __init__(self, uses: Counter[Box]) -> None:
        self.uses = uses
        self.shares: dict[Box, list[float]] = defaultdict(list)
        self.held: dict[Box, float] = defaultdict(float)

    def is_complete(self, box: Box) -> bool:
        return len(self.shares[box]) == self.uses[box]

    def lines_for(self, box: Box, sent: list[float]) -> list[Line]:
        """A line for each edge that the box hands a share back along."""
        lines: list[Line] = []
        reached: set[Box] = set()
        for link, share in zip(box.links, sent, strict=True):
            if link.source.summary:
                lines.append(summary_line(link.source))
            elif link.source.role != "constant":
                lines.append(self.add(box, link, share, link.source in reached))
                reached.add(link.source)
        hosts = dict.fromkeys(link.source.host for link in box.links if link.source.host)
        return lines + [summary_line(x) for x in hosts if all(map(self.is_complete, x.parts))]

    def add(self, box: Box, link: Link, share: float, is_again: bool) -> Line:
        source, local, _ = link
        before, shares = self.held[source], self.shares[source]
        shares.append(share)
        # A complete gradient is the engine's own number, whatever order it was added in.
        after = self.held[source] = source.grad if self.is_complete(source) else before + share
        if local is None:
            term = f"Σₖ {box.name}[k].grad × ∂{box.name}[k]/∂{source.name}"
            held, *factors = enough_digits((before, share), (1.0, 1.0), after)
        else:
            term = f"{box.name}.grad × ∂{box.name}/∂{source.name}"
            slopes = (1.0, local, box.grad) if local else (1.0, 0.0, 0.0)
            held, *factors = enough_digits((before, box.grad, local), slopes, after)
        product = " × ".join(map(bracket, factors))
        line = Line(f"{source.name}.grad += {term}", f"{held} + {product}", number(after), source)
        line.grad, line.row = after, f"grad {number(after)}"
        if is_again or local is None:
            line.question = f"? + {product}" if local is not None else f"{held} + ?"
        if self.uses[source] > 1:
            line.tally = f"{len(shares)} of {self.uses[source]}"
            line.shares = [*map(number, shares[-MOST_OPERANDS:])]
        return line


def summary_line(box: Box) -> Line:
    return Line(box.name, "", box.rows[-1], box, box.grad, box.rows[-1])
