"""When backprop and finite differences disagree: find the node at which they part.

The probes' graphs give a numeric slope for every node. A node is right if its slope equals
Σ local derivative × input's slope, so each op is judged alone, whatever came before it.
"""

import math
from typing import NamedTuple

from ..engine import Value, topological_order
from ..graph.gradients import handed_back, has_closure, local_derivatives
from ..support.choices import without_untaken
from ..support.spelling import spell
from .differences import Estimate, estimate, is_elementary, rounding_in


class Finding(NamedTuple):
    is_fault: bool  # or only a reason why differences say nothing here
    reason: str
    op: str = ""


def blame(root: Value, probes: list[Value], moved: Value, step: float) -> Finding | None:
    """The first faulty node; failing that, the first kink."""
    order, *others = map(topological_order, [root, *probes])
    if any(shape(order) != shape(other) for other in others):
        return Finding(False, "a branch changes between the probes, so there may be a kink")
    slopes: dict[Value, Estimate] = {}
    taken, kink = set(without_untaken(order)), None
    for node, *twins in zip(order, *others, strict=True):
        if node is moved:
            slopes[node] = Estimate(1.0, 0.0, 0.0, step)
            continue
        rounding = max(map(rounding_in, (node, twins[0], twins[-1])))
        own = slopes[node] = estimate(node.data, [twin.data for twin in twins], step, rounding)
        if node not in taken:  # it moves with the input, but nothing depends on it
            continue
        if not node.inputs and own.slope:
            reason = f"the number {node.data:g} depends on the input but was cut from the graph"
            return Finding(True, reason + ", as by reading .data")
        edges = zip(local_derivatives(node), map(slopes.get, node.inputs), strict=True)
        live = [(local, e) for local, e in edges if e and (e.slope or e.roughness)]
        expected = sum(local * e.slope for local, e in live)
        inherited = sum(abs(local) * e.tolerance for local, e in live)
        is_smooth = own.roughness <= 1e-4 * abs(own.slope) + own.noise and is_steady(node, twins)
        if not is_smooth or not all(map(math.isfinite, local_derivatives(node))):
            is_needless = live and is_smooth and own.slope and not math.isfinite(expected)
            if is_needless and not is_elementary(node):  # in ours, that is overflow
                return Finding(True, f"the derivative of {call(node)} is {expected}", str(node.op))
            kink = kink or Finding(False, f"{call(node)} is at or near a kink or a pole")
        elif not kink and abs(expected - own.slope) > own.tolerance + inherited:
            return Finding(True, mismatch(node, expected, own.slope), str(node.op))
        if has_closure(node) and (fault := closure_fault(node)):
            return Finding(True, f"the _backward of {node.op!r} {fault}", str(node.op))
    return kink


def is_steady(node: Value, twins: list[Value]) -> bool:
    """Whether its local derivatives barely move between the probes, unlike those of cos(1e80·x)."""
    columns = [*zip(*map(local_derivatives, (node, *twins)), strict=True)]
    size = max((abs(column[0]) for column in columns), default=0.0)
    return not any(max(column) - min(column) > size / 2 + 1e-3 for column in columns)


def shape(order: list[Value]) -> list[tuple[str, list[int]]]:
    position = {node: i for i, node in enumerate(order)}
    return [(node.op, [position[source] for source in node.inputs]) for node in order]


def call(node: Value) -> str:
    numbers = [f"{source.data:g}" for source in node.inputs]
    return spell(node.op or "op", numbers if len(numbers) <= 4 else [*numbers[:3], "..."])


def mismatch(node: Value, claimed: float, measured: float) -> str:
    ratio = claimed / measured if measured else math.inf
    detail = f"it gives {claimed:.7g} where the slope is {measured:.7g}"
    if abs(ratio + 1) < 1e-5:
        detail = "its sign is flipped"
    elif math.isfinite(ratio):
        detail = f"it is {ratio:.6g} times the measured slope"
    return f"the derivative of {str(node.op)!r} is wrong at {call(node)}: {detail}"


def closure_fault(node: Value) -> str:
    local = handed_back(node, upstream=1.0)
    slack = 1e-9 * (1 + sum(map(abs, local)))

    def differs(found: list[float], factor: float) -> bool:
        return any(abs(a - factor * b) > slack for a, b in zip(found, local, strict=True))

    if differs(handed_back(node, upstream=-3.0), -3.0):
        return "does not multiply by the upstream gradient, out.grad"
    if differs(handed_back(node, upstream=1.0, held=1.0), 1.0):
        return "overwrites a gradient: use += and not ="
    return ""
