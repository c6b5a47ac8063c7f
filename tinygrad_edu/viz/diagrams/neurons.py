"""The scene with a box for each neuron."""

from typing import Any

from ...engine import Value
from ...graph.gradients import backpropagate, local_derivatives
from ...graph.network import name_of_activation
from ...graph.neurons import Call
from ...nn import Neuron
from ..style import number, printable
from .blocks import Block
from .scene import Box, Grads, Link, Names, block_boxes, node_box, short_path


def neuron_scene(
    grads: Grads, model: Any, calls: dict[Value, Call], blocks: dict[Value, Block]
) -> list[Box]:
    names = Names(grads, model)
    read_by_others = {x for node in grads if node not in calls for x in node.inputs}
    boxes: dict[Value, Box] = {}
    scene: list[Box] = []
    for node, grad in grads.items():
        if block := blocks.get(node):
            if node is block.members[-1]:
                scene += block_boxes(block, names, grads, boxes)
        elif not (call := calls.get(node)):
            box = boxes[node] = node_box(node, names.of(node), names.role(node), grad, boxes)
            is_setting = box.role in ("parameter", "constant")
            box.is_drawn = not is_setting or node in read_by_others
            scene.append(box)
        elif node is call.output:
            name = names.distinct(printable(node.label) or short_path(call.place.path))
            box = boxes[node] = neuron_box(call, name, grad, boxes)
            box.seat = call.use, call.place.rank
            scene.append(box)
    scene[-1].role = "output"
    return scene


def neuron_box(call: Call, name: str, grad: float, boxes: dict[Value, Box]) -> Box:
    through = backpropagate(call.nodes, local_derivatives)  # the chain rule inside the neuron
    links = [Link(boxes[x], local) for x, local in through.items() if x not in call.nodes]
    links.sort(key=lambda link: link.source.role == "parameter")
    nonlin = printable(name_of_activation(call.place.neuron))
    formula = f"{nonlin}(dot(w, x) + b)", f"{nonlin}({number(call.z.data)})"
    layer = printable(call.place.layer)
    box = Box(
        name, "result", call.output.data, grad, nonlin, links, Neuron.__call__, None, formula, layer
    )
    box.members, box.opens = call.nodes, short_path(call.place.path)
    return box
