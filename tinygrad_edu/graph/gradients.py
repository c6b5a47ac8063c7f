"""The gradients of a recorded graph, found without disturbing it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from ..engine import Value, topological_order


def has_closure(node: Value) -> bool:
    """Whether the node's chain rule was replaced, as micrograd programs do to add an op."""
    return getattr(node._backward, "__func__", None) is not Value._backward


@contextmanager
def zeroed_grads(nodes: Iterable[Value]) -> Iterator[None]:
    """Set every `grad` to 0 for the length of the block, then put the old ones back."""
    saved = {node: node.grad for node in nodes}
    try:
        for node in saved:
            node.grad = 0.0
        yield
    finally:
        for node, grad in saved.items():
            node.grad = grad


def gradients(root: Value) -> dict[Value, float]:
    """What a first `root.backward()` gives each node, in topological order. No `grad` changes."""
    order = topological_order(root)
    with zeroed_grads(order):
        root.backward()
        return {node: node.grad for node in order}


def handed_back(node: Value, upstream: float, held: float = 0.0) -> list[float]:
    """What the chain rule at `node` adds along each edge, if each input holds `held` already."""
    with zeroed_grads([node, *node.inputs]):
        for source in node.inputs:
            source.grad = held
        node.grad = upstream
        node._backward()
        added = {source: source.grad - held for source in node.inputs}
    return [added.pop(source, 0.0) for source in node.inputs]  # a repeated input counts once


def local_derivatives(node: Value) -> Sequence[float]:
    """d(node)/d(input) for each input. A closure is run to find them."""
    if node.inputs and (has_closure(node) or not node.local_grads):
        return handed_back(node, upstream=1.0)
    return node.local_grads
