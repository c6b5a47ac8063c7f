"""What a reader of the steps must be told: an inf or a NaN, or numbers that have since changed."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any, NamedTuple

from ...engine import Value
from ...graph.gradients import along_edges, gradients, local_derivatives
from ...graph.names import parameter_names, role
from ...graph.rules import rule_of
from ...support.choices import without_untaken
from ..style import number, printable
from .scene import Box, Grads, short_path
from .steps import formula

CHANGED = (
    "A leaf's data was changed after this graph was recorded, as by an optimizer's step. "
    "The leaves show their new numbers; all else is from the recorded pass."
)


class Trouble(NamedTuple):
    text: str = ""
    box: Box | None = None  # where it starts
    phase: str = "forward"
    parameter: str = ""  # its name, if it starts at one


def trouble(root: Value, scene: list[Box], model: Any) -> Trouble:
    grads = gradients(root)
    found = first_non_finite(grads)
    if not found:
        return Trouble(CHANGED if any(map(is_stale, grads)) else "")
    node, phase, sentence = found
    box = next((b for b in scene if b.node is node or any(x is node for x in b.members)), None)
    parameter = short_path(parameter_names(model).get(node, "")) if model is not None else ""
    name = box.name if box and box.node is node else printable(node.label) or parameter
    if node.inputs:
        call = formula(printable(node.op), [number(x.data) for x in node.inputs])
        place = f"{name} = {call}" if name else call
    else:
        place = f"the leaf {name}" if name else f"one of the {role(node)}s"
    place += f" in {box.name}" if box and not name else ""
    return Trouble(sentence.replace("HERE", place), box, phase, parameter)


def is_stale(node: Value) -> bool:
    """Whether a built-in op would now give another number. Users' rules are not run again."""
    if not (rule := rule_of(node)) or rule.is_primitive:
        return False
    with suppress(ArithmeticError, ValueError):
        return bool(rule.on([x.data for x in node.inputs])[0] != node.data)
    return True


def first_non_finite(grads: Grads) -> tuple[Value, str, str] | None:
    """Where the first inf or NaN was made, in which pass, and a sentence about it."""
    grads = {node: grads[node] for node in without_untaken(list(grads))}
    for node in grads:
        if not math.isfinite(node.data):
            return node, "forward", f"The first {node.data} appears in the forward pass, at HERE."
    harmed = {
        x
        for x, grad in grads.items()
        if role(x) in ("input", "parameter") and not math.isfinite(grad)
    }
    if not harmed:  # one that ends at a constant, or at a flat piece, harms nothing
        return None
    for node in grads:
        if not harmed.isdisjoint(node.inputs):
            harmed.add(node)
    for node, upstream in reversed(list(grads.items())):
        slopes = local_derivatives(node)
        for source, local, share in zip(
            node.inputs, slopes, along_edges(upstream, slopes), strict=True
        ):
            if source in harmed and not math.isfinite(share):
                product = f"upstream {number(upstream)} × local derivative {number(local)}"
                return (
                    node,
                    "backward",
                    f"The first {share} appears in the backward pass, at HERE: {product}.",
                )
    node = next(x for x in reversed(list(grads)) if not math.isfinite(grads[x]))
    return node, "backward", "A gradient overflows where its contributions are added, at HERE."
