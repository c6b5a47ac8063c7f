"""Choosing how much of a graph to show."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from ...engine import Value, node, topological_order
from ...graph.foreign import is_foreign, only_ours
from ...graph.gradients import gradients
from ...graph.neurons import find_calls
from ...graph.rules import is_dot
from .blocks import Block, find_blocks, with_blocks_together
from .foreign import foreign_scene
from .layers import layer_scene
from .neurons import neuron_scene
from .scene import Box, op_scene

DETAILS = "auto", "scalars", "ops", "neurons", "layers"
BY_OPS = "scalars", "ops"  # asked for by name, these open the blocks
MAX_NODES = 500
EDGES_PER_NODE = 3  # Graphviz's time grows with edges as much as with nodes
LEGIBLE = {"scalars": 36, "ops": 48, "neurons": 72}  # boxes that still read on one screen
FOLLOWED = 160  # boxes of neurons in the stepper, which follows the action
DEEPEST = 6  # layers of neurons that fit across a slide


class TooLarge(ValueError):
    def __init__(self, max_nodes: int) -> None:
        super().__init__(
            f"this graph has over {max_nodes:,} nodes or {EDGES_PER_NODE * max_nodes:,} edges to "
            "show. Pass model=... to see it by neurons or by layers, or raise max_nodes=..."
        )


def joint_scene(roots: Sequence[Any], model: Any, detail: str, max_nodes: int) -> list[Box]:
    """The scene for several outputs, by way of a node that joins them and is then left out."""
    if roots and all(map(is_foreign, roots)):
        return foreign_scene(roots, max_nodes)
    if not roots or not all(isinstance(root, Value) for root in roots):
        raise TypeError("expected a Value, a list of Values, or a network")
    joint = node(0.0, "", tuple(roots), (1.0,) * len(roots))
    *scene, last = build_scene(joint, model, detail, max_nodes + 1, replay=False)
    for link in last.links:
        link.source.shown_as.role = "output"
    return scene


def build_scene(root: Value, model: Any, detail: str, max_nodes: int, replay: bool) -> list[Box]:
    """The boxes, with the nodes' present gradients or, for a `replay`, those of a fresh pass."""
    if is_foreign(root):
        if replay:
            raise only_ours(root, "stepping")
        return foreign_scene([root], max_nodes)
    if not isinstance(root, Value):
        raise TypeError(f"expected one Value, such as a loss, got {type(root).__name__}")
    if detail not in DETAILS:
        raise ValueError(f"detail: expected one of {', '.join(DETAILS)}; got {detail!r}")
    if model is None and detail in ("neurons", "layers"):
        raise ValueError(f"detail={detail!r} needs model=..., because a graph holds only ops")

    order = topological_order(root)
    blocks = {} if detail in BY_OPS else find_blocks(order)
    order = with_blocks_together(order, blocks)
    if detail == "auto":
        legible = (d for d in BY_OPS if fits(order, blocks, min(max_nodes, LEGIBLE[d]), d))
        detail = next(legible, "ops" if model is None else "auto")
    if detail in BY_OPS and not fits(order, blocks, max_nodes, detail):
        raise TooLarge(max_nodes)
    grad_of = gradients(root).__getitem__ if replay else attrgetter("grad")
    grads = {x: grad_of(x) for x in order}
    if detail in BY_OPS:
        return op_scene(grads, model, blocks, open_dots=detail == "scalars")

    calls = find_calls([x for x in order if x not in blocks], model)
    is_a_strip = not replay and len({call.place.layer for call in calls.values()}) > DEEPEST
    if detail == "neurons" or (detail == "auto" and not is_a_strip):
        most = FOLLOWED if replay else LEGIBLE["neurons"]
        limit = max_nodes if detail == "neurons" else min(max_nodes, most)
        at_least = len({blocks.get(x) or calls.get(x, x) for x in order if x.inputs})
        if at_least <= limit and all(len(x.inputs) <= 2 * limit for x in calls):
            scene = neuron_scene(grads, model, calls, blocks)
            drawn = [box for box in scene if box.is_drawn]
            edges = sum(link.source.shown_as.is_drawn for box in drawn for link in box.links)
            if len(drawn) <= limit and edges <= EDGES_PER_NODE * limit:
                return scene
        if detail == "neurons":
            raise TooLarge(max_nodes)
    scene = layer_scene(grads, model, calls, blocks)
    if len(scene) > max_nodes:
        raise TooLarge(max_nodes)
    return scene


def fits(order: list[Value], blocks: dict[Value, Block], limit: int, detail: str) -> bool:
    """Whether the graph makes at most `limit` boxes. It stops counting as soon as it knows."""
    boxes = edges = 0
    for value in order:
        if block := blocks.get(value):
            if value is not block.members[-1]:
                continue
            edges += len({blocks.get(x, x) for x in block.sources})
        else:
            edges += len(value.inputs)
            if detail == "scalars" and is_dot(value) and len(value.inputs) > 2:
                boxes += len(value.inputs) // 2
                edges += len(value.inputs) // 2
        boxes += 1
        if boxes > limit or edges > EDGES_PER_NODE * limit:
            return False
    return True
