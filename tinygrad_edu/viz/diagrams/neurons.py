"""Finding a model's neurons in a graph, and the scene with a box for each."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...engine import Value, topological_order
from ...graph.gradients import backpropagate, local_derivatives
from ...graph.names import role
from ...graph.network import name_of_activation, stages_of
from ...graph.rules import halves
from ...nn import Layer, Neuron, activation
from ...support.parameters import Held, walk
from ..style import number, printable
from .blocks import Block
from .scene import Box, Grads, Link, Names, block_boxes, is_dot, node_box, short_path


class Place(NamedTuple):
    neuron: Neuron
    path: str
    layer: str  # the path of its Layer, or its own if it stands alone
    rank: int  # among all of the model's neurons


@dataclass(eq=False)
class Call:
    """One use of a neuron: its dot, its sum, then the nodes of its activation."""

    place: Place
    nodes: list[Value]
    expected: Counter[str]  # ops that are still to come
    use: int = 0  # which use of its layer it is part of, such as which example

    dot = property(lambda self: self.nodes[0])
    z = property(lambda self: self.nodes[1])
    output = property(lambda self: self.nodes[-1])


def places(model: Any) -> dict[Value, Place]:
    """Each neuron of the model, by its first weight."""
    found: dict[Value, Place] = {}
    layer_of = {}
    for path, item, _ in [Held("", model), *walk(model, enter=lambda x: not isinstance(x, Neuron))]:
        if isinstance(item, Layer):
            layer_of.update({id(neuron): path or "layer" for neuron in item.neurons})
        elif isinstance(item, Neuron):
            name = path or "neuron"
            found[item.w[0]] = Place(item, name, layer_of.get(id(item), name), len(found))
    return found


def find_calls(order: Collection[Value], model: Any) -> dict[Value, Call]:
    """The call that each node is part of, for those that are part of one."""
    by_weight, calls = places(model), {}
    recipes: dict[int, Counter[str]] = {}
    for node in order:
        if not node.inputs:
            continue
        if is_dot(node) and (place := by_weight.get(node.inputs[0])):
            nonlin = place.neuron.nonlin
            if id(nonlin) not in recipes:
                sample = topological_order(activation(nonlin)(Value(0.5)))
                recipes[id(nonlin)] = Counter(["+", *(str(x.op) for x in sample if x.inputs)])
            calls[node] = Call(place, [node], recipes[id(nonlin)].copy())
            continue
        call = next((calls[x] for x in node.inputs if x in calls), None)
        if call and call.expected[node.op] > 0:
            bias = call.place.neuron.b
            if all(calls.get(x) is call or x is bias or role(x) == "constant" for x in node.inputs):
                call.expected[node.op] -= 1
                call.nodes.append(node)
                calls[node] = call
    # A box has one output, so a call whose insides are read from outside stays as plain nodes.
    insides = {node for node, call in calls.items() if node is not call.output}
    leaky = {
        calls[x]
        for node in order
        if not insides.isdisjoint(node.inputs)
        for x in node.inputs
        if x in insides and calls.get(node) is not calls[x]
    }
    calls = {node: call for node, call in calls.items() if call not in leaky and call.nodes[1:]}
    number_uses(dict.fromkeys(calls.values()))
    return calls


def name_for_a_use(model: Any) -> str:
    """A plain stack of layers uses each once for each example. Other models may loop."""
    return "example" if stages_of(model) else "use"


def number_uses(calls: Iterable[Call]) -> None:
    """Neurons of a layer that read the very same inputs are one use of that layer."""
    uses: dict[str, dict[Any, int]] = defaultdict(dict)
    repeats: Counter[Any] = Counter()
    for call in calls:
        inputs, found = halves(call.dot.inputs)[1], uses[call.place.layer]
        repeats[call.place.rank, inputs] += 1
        call.use = found.setdefault((inputs, repeats[call.place.rank, inputs]), len(found))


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
