"""Where an inf or a NaN that spoils a result or a gradient begins."""

import math
from collections.abc import Mapping

from ..engine import Value
from ..support.choices import without_untaken
from .gradients import along_edges, local_derivatives
from .names import role


def first_non_finite(grads: Mapping[Value, float]) -> tuple[Value, str, str] | None:
    """The node, the pass, and a sentence that has HERE for the node's place.

    `grads` has every node in topological order. An infinity that harms nothing, as a mask of -inf
    before a softmax, is passed over.
    """
    order = without_untaken(list(grads))
    if not math.isfinite(order[-1].data):
        node = origin(order)
        return node, "forward", f"The first {node.data} appears in the forward pass, at HERE."
    leaves = (x for x in order if role(x) in ("input", "parameter"))
    harmed = {x for x in leaves if not math.isfinite(grads[x])}
    if not harmed:  # one that ends at a constant, or at a flat piece, harms nothing
        return None
    for node in order:
        if not harmed.isdisjoint(node.inputs):
            harmed.add(node)
    for node in reversed(order):
        slopes = local_derivatives(node)
        shares = along_edges(grads[node], slopes)
        for source, local, share in zip(node.inputs, slopes, shares, strict=True):
            if source in harmed and not math.isfinite(share):
                return in_backward(order, node, grads[node], local, share)
    node = next(x for x in reversed(order) if not math.isfinite(grads[x]))
    return node, "backward", "A gradient overflows where its contributions are added, at HERE."


def in_backward(
    order: list[Value], node: Value, upstream: float, local: float, share: float
) -> tuple[Value, str, str]:
    if not math.isfinite(local) and not math.isfinite(node.data):  # tanh may have hidden it
        node = origin(order[: order.index(node) + 1])
        return node, "forward", f"The first {node.data} appears in the forward pass, at HERE."
    product = f"upstream {upstream:.4g} × local derivative {local:.4g}"
    return node, "backward", f"The first {share} appears in the backward pass, at HERE: {product}."


def origin(order: list[Value]) -> Value:
    """Follow the last node's trouble back: through NaNs if it has such inputs, and else infs."""
    masks: set[Value] = set()  # infinite constants, and what only passes one on
    for node in order:
        if math.isinf(node.data) and (role(node) == "constant" or masks.intersection(node.inputs)):
            masks.add(node)
    node = order[-1]
    while True:
        causes = [x for x in node.inputs if math.isnan(x.data)]
        causes += [x for x in node.inputs if math.isinf(x.data) and x not in masks]
        if not causes and node in masks:
            causes = [x for x in node.inputs if x in masks]
        if not causes:
            return node
        node = causes[0]
