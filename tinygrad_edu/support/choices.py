"""`where` and `maximum` keep the side that they did not take in the graph. Backprop skips it."""

from operator import attrgetter
from typing import Any

CHOICES = frozenset({"where", "maximum"})
op_of = attrgetter("op")


def without_untaken(order: list[Any]) -> list[Any]:
    """A topological order, without the nodes that lead only to a side that was not taken.

    Their gradient is 0. Handing it on could make a NaN, as 0 × the infinite slope of sqrt(0) does.
    """
    if CHOICES.isdisjoint(map(op_of, order)):
        return order
    taken = {order[-1]}
    for node in reversed(order):
        if node not in taken:
            continue
        if node.op in CHOICES and node.local_grads:
            edges = zip(node.inputs, node.local_grads, strict=True)
            taken.update(source for source, local in edges if local != 0.0)
        else:
            taken.update(node.inputs)
    return [node for node in order if node in taken]
