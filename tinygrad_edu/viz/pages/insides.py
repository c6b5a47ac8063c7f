"""The ops inside each block, for the stepper to open."""

from collections import Counter
from typing import Any

from ...engine import Value
from ..diagrams.blocks import Block
from ..diagrams.render import inline_svg
from ..diagrams.scene import Box, Grads, Names, node_box
from ..diagrams.source import View, scene_dot
from ..diagrams.steps import forward_steps
from ..style import counted, number, printable

MOST_OPS, MOST_OPS_OF_A_CALL = 20_000, 2_000  # that a page lists
MOST_PICTURES, LARGEST_PICTURE = 12, 48


def insides_of(scene: list[Box], grads: Grads, model: Any) -> list[list[dict[str, Any]]]:
    """For each box, its calls. Every box's first call has its turn before any second call."""
    insides: list[list[dict[str, Any]]] = [[] for _ in scene]
    calls = [(k, i, block) for i, box in enumerate(scene) for k, block in enumerate(box.blocks)]
    ops_left, pictures_left = MOST_OPS, MOST_PICTURES
    paths = Names(grads, model).paths if calls else {}
    for _, i, block in sorted(calls, key=lambda call: call[:2]):
        if ops_left <= 0 and insides[i]:
            continue
        boxes = inside_scene(block, grads, paths)
        ops = [box for box in boxes if box.links]
        listed = ops[: max(0, min(ops_left, MOST_OPS_OF_A_CALL))]
        is_drawn = len(boxes) <= LARGEST_PICTURE and pictures_left > 0
        ops_left, pictures_left = ops_left - len(listed), pictures_left - is_drawn
        dot = scene_dot(boxes, 10 * LARGEST_PICTURE, View(caption="")) if is_drawn else ""
        insides[i].append(
            {
                "about": about(ops, len(listed)),
                "picture": inline_svg(dot).replace(' id="', ' data-id="') if dot else "",
                "ops": [*map(row_for, listed)],
            }
        )
    return insides


def inside_scene(block: Block, grads: Grads, paths: dict[Value, str]) -> list[Box]:
    """Its inputs have the names that the function's own code gives them."""
    names = Names({node: grads[node] for node in [*block.sources, *block.members]}, None)
    names.paths, given = paths, block.argument_paths()
    boxes: dict[Value, Box] = {}
    for node in block.sources:
        kind = "input" if node.inputs else names.role(node)
        boxes[node] = Box(given.get(node) or names.of(node), kind, node.data, grads[node])
    for node in block.members:
        name, kind = "", names.role(node)
        if node in block.outputs:
            position = f"[{block.outputs[node]}]" if block.call.size > 1 else ""
            name, kind = printable(node.label) or f"result{position}", "output"
        boxes[node] = node_box(node, name or names.of(node), kind, grads[node], boxes)
    return list(boxes.values())


def about(ops: list[Box], listed: int) -> str:
    common = ", ".join(f"{n:,} of {op}" for op, n in Counter(x.op for x in ops).most_common(6))
    rest = f' The first {listed:,} are listed; detail="ops" shows all.' if listed < len(ops) else ""
    return f"{counted(len(ops), 'op')}: {common}.{rest}"


def row_for(box: Box) -> list[str]:
    return [forward_steps(box)[0].lines[0].symbols, number(box.data), number(box.grad)]
