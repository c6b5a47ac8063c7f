"""What a reader of the steps must be told: an inf or a NaN, or numbers that have since changed."""

from __future__ import annotations

import math
from contextlib import suppress

from ...engine import Value
from ...graph.gradients import along_edges, gradients, local_derivatives
from ...graph.names import role
from ...graph.rules import rule_of
from ..style import number, printable
from .scene import Box
from .steps import formula

CHANGED = (
    "A leaf's data was changed after this graph was recorded, as by an optimizer's step. "
    "The leaves show their new numbers; all else is from the recorded pass."
)


def trouble(root: Value, scene: list[Box]) -> str:
    grads = gradients(root)
    names = {box.node: box.name for box in scene if box.node is not None}
    return first_non_finite(grads, names) or (CHANGED if any(map(is_stale, grads)) else "")


def is_stale(node: Value) -> bool:
    """Whether a built-in rule would now give another number. Users' rules are not run again."""
    if not (rule := rule_of(node)) or rule.is_primitive:
        return False
    with suppress(ArithmeticError, ValueError):
        return bool(rule.on([x.data for x in node.inputs])[0] != node.data)
    return True


def first_non_finite(grads: dict[Value, float], names: dict[Value, str]) -> str:
    """Where the first inf or NaN was made, or "" if there is none."""

    def describe(node: Value) -> str:
        name = names.get(node) or printable(node.label)
        if not node.inputs:
            return f"the leaf {name}".strip()
        call = formula(printable(node.op), [number(x.data) for x in node.inputs])
        return f"{name} = {call}" if name else call

    for node in grads:
        if not math.isfinite(node.data):
            return f"The first {node.data} appears in the forward pass, at {describe(node)}."
    if all(math.isfinite(grad) or role(node) == "constant" for node, grad in grads.items()):
        return ""
    for node, upstream in reversed(grads.items()):
        slopes = local_derivatives(node)
        for source, local, share in zip(
            node.inputs, slopes, along_edges(upstream, slopes), strict=True
        ):
            if role(source) != "constant" and not math.isfinite(share):
                return (
                    f"The first {share} appears in the backward pass, at "
                    f"{describe(node)}: upstream {number(upstream)} "
                    f"× local derivative {number(local)}."
                )
    return "A gradient overflows where its contributions are added."
