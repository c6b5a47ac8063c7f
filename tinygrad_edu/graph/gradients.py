"""The gradients of a recorded graph, found by the engine's own backward pass on a twin of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..engine import Value, node, topological_order

CHAIN_RULE = Value._backward


def has_closure(value: Value) -> bool:
    """Whether the node's chain rule was replaced, as micrograd programs do to add an op."""
    return getattr(value._backward, "__func__", None) is not CHAIN_RULE


def backpropagate(
    path: Iterable[Value], slopes: Callable[[Value], Sequence[Any]]
) -> dict[Value, Any]:
    """The gradients of the last node in `path`, if the edges into its nodes carried these slopes.

    `path` is in topological order. Any input that is not on it counts as a leaf. No `grad` changes.
    """
    twins: dict[Value, Value] = defaultdict(lambda: Value(0.0))
    for value in path:
        inputs = tuple(map(twins.__getitem__, value.inputs))
        root = twins[value] = node(0.0, value.op, inputs, tuple(slopes(value)))
    root.backward()
    return {value: twin.grad for value, twin in twins.items()}


def gradients(root: Value) -> dict[Value, float]:
    """What a first `root.backward()` gives each node, in topological order. No `grad` changes."""
    order = topological_order(root)
    if not any(map(has_closure, order)):
        return backpropagate(order, lambda value: value.local_grads)
    with zeroed_grads(order):  # a closure works on the very nodes that it closes over
        root.backward()
        return {value: value.grad for value in order}


@contextmanager
def zeroed_grads(nodes: Iterable[Value]) -> Iterator[None]:
    """Set every `grad` to 0 for the length of the block, then put the old ones back."""
    saved = {value: value.grad for value in nodes}
    try:
        for value in saved:
            value.grad = 0.0
        yield
    finally:
        for value, grad in saved.items():
            value.grad = grad


def handed_back(value: Value, upstream: float, held: float = 0.0) -> list[float]:
    """What the chain rule at a node adds along each edge, if each input holds `held` already."""
    with zeroed_grads([value, *value.inputs]):
        for source in value.inputs:
            source.grad = held
        value.grad = upstream
        value._backward()
        added = {source: source.grad - held for source in value.inputs}
    return [added.pop(source, 0.0) for source in value.inputs]  # a repeated input counts once


def along_edges(upstream: float, slopes: Sequence[float]) -> list[float]:
    """What the chain rule sends along edges with these local derivatives."""
    ends = tuple(Value(0.0) for _ in slopes)
    return handed_back(node(0.0, "", ends, tuple(slopes)), upstream)


def local_derivatives(value: Value) -> Sequence[float]:
    """d(node)/d(input) for each input. A closure is run to find them."""
    if value.inputs and (has_closure(value) or not value.local_grads):
        return handed_back(value, upstream=1.0)
    return value.local_grads
