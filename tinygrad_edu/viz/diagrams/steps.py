"""The record of a forward and a backward pass, step by step. The stepper and `explain` show it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ...engine import Value, topological_order
from ...graph.gradients import along_edges, handed_back, has_closure
from ...support.choices import without_untaken
from ...support.spelling import bracket, spell
from ..style import enough_digits, number
from .scene import Box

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


def record_steps(scene: list[Box]) -> list[Step]:
    leaves = [box for box in scene if not box.links and box.role != "constant"]
    inner = [box for box in scene if box.links]
    order = [box.name for box in scene if box.is_drawn and box.role != "constant"]
    given = [
        Line(box.name, "", number(box.data) if not box.summary else box.rows[-2]) for box in leaves
    ]
    root = scene[-1]
    seed = Line(f"{root.name}.grad = ∂{root.name}/∂{root.name}", "", "1", root, 1.0, "grad 1")
    return [
        Step("forward", "The leaves", "These numbers are given.", None, given, Value.__init__),
        *map(forward_step, inner),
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
        *backward_steps(inner),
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


def forward_step(box: Box) -> Step:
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
    return Step("forward", f"Compute {box.name}", text, box, [line], box.code)


def formula(op: str, operands: list[str]) -> str:
    shown = operands if len(operands) <= MOST_OPERANDS else [*operands[: MOST_OPERANDS - 1], "…"]
    return spell(op, shown)


def backward_steps(inner: list[Box]) -> Iterator[Step]:
    uses = Counter(link.source for box in inner for link in box.links)
    collected: dict[Box, list[float]] = defaultdict(list)
    held: dict[Box, float] = defaultdict(float)
    order = topological_order(inner[-1].node) if inner and inner[-1].node is not None else []
    untaken = set(order).difference(without_untaken(order))
    for box in reversed(inner):
        lines: list[Line] = []
        reached: set[Box] = set()
        if box.node is not None and has_closure(box.node):
            sent = handed_back(box.node, box.grad)
        elif box.node in untaken:
            sent = [0.0] * len(box.links)
        else:
            sent = along_edges(box.grad, [link.local or 0.0 for link in box.links])
        for edge, (source, local) in enumerate(box.links):
            if source.role == "constant":
                continue
            if local is None:
                lines.append(
                    Line(source.name, "", source.rows[-1], source, source.grad, source.rows[-1])
                )
                continue
            shares = collected[source]
            shares.append(sent[edge])
            before = held[source]
            # A complete gradient is the engine's own number, whatever order it was added in.
            after = held[source] = (
                source.grad if len(shares) == uses[source] else before + shares[-1]
            )
            slopes = (1.0, local, box.grad) if local else (1.0, 0.0, 0.0)
            held_text, *factors = enough_digits((before, box.grad, local), slopes, after)
            product = " × ".join(map(bracket, factors))
            line = Line(
                f"{source.name}.grad += {box.name}.grad × ∂{box.name}/∂{source.name}",
                f"{held_text} + {product}",
                number(after),
                source,
                after,
                f"grad {number(after)}",
            )
            line.question = f"? + {product}" if source in reached else ""
            reached.add(source)
            if uses[source] > 1:
                line.tally = f"{len(shares)} of {uses[source]}"
                line.shares = [number(share) for share in shares[-MOST_OPERANDS:]]
            lines.append(line)
        text = "Upstream gradient × local derivative, added to what each input holds."
        if box.node in untaken:
            text = "This leads only to a side that was not taken, so nothing is handed on."
        elif box.links[0].local is None:
            text = "The chain rule runs at every node inside. These are the norms once all is done."
        yield Step("backward", f"Back through {box.name}", text, box, lines, box.code)
