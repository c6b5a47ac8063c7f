"""Finding a model's neurons in a graph, and the scene with a box for each."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...engine import Value, topological_order
from ...graph.gradients import backpropagate, local_derivatives
from ...graph.names import role
from ...graph.network import name_of_activation
from ...nn import Layer, Neuron, activation
from ...support.parameters import Held, walk
from ..style import number, printable
from .scene import Box, Grads, Link, Names, is_dot, node_box, short_path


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


def find_calls(grads: Grads, model: Any) -> dict[Value, Call]:
    """The call that each node is part of, for those that are part of one."""
    by_weight, calls = places(model), {}
    recipes: dict[int, Counter[str]] = {}
    for node in grads:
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
    insides = {node for node, call in calls.items() if node is not call.nodes[-1]}
    leaky = {
        calls[x]
        for node in grads
        if not insides.isdisjoint(node.inputs)
        for x in node.inputs
        if x in insides and calls.get(node) is not calls[x]
    }
    return {node: call for node, call in calls.items() if call not in leaky and call.nodes[1:]}


def neuron_scene(grads: Grads, model: Any, calls: dict[Value, Call]) -> list[Box]:
    names, root = Names(grads, model), [*grads][-1]
    read_by_others = {x for node in grads if node not in calls for x in node.inputs}
    boxes: dict[Value, Box] = {}
    uses: Counter[int] = Counter()
    for node, grad in grads.items():
        call = calls.get(node)
        if call is None:
            box = node_box(node, names.of(node, node is root), names.role(node), grad, boxes)
            is_setting = box.role in ("parameter", "constant")
            box.is_drawn = not is_setting or node in read_by_others
            boxes[node] = box
        elif node is call.nodes[-1]:
            name = names.distinct(printable(node.label) or short_path(call.place.path))
            boxes[node] = neuron_box(call, name, grad, boxes)
            boxes[node].seat = uses[call.place.rank], call.place.rank
            uses[call.place.rank] += 1
    boxes[root].role = "output"
    return list(boxes.values())


def neuron_box(call: Call, name: str, grad: float, boxes: dict[Value, Box]) -> Box:
    output = call.nodes[-1]
    through = backpropagate(call.nodes, local_derivatives)  # the chain rule inside the neuron
    links = [Link(boxes[x], local) for x, local in through.items() if x not in call.nodes]
    links.sort(key=lambda link: link.source.role == "parameter")
    nonlin = printable(name_of_activation(call.place.neuron))
    formula = f"{nonlin}(dot(w, x) + b)", f"{nonlin}({number(call.nodes[1].data)})"
    layer = printable(call.place.layer)
    box = Box(
        name, "result", output.data, grad, nonlin, links, Neuron.__call__, None, formula, layer
    )
    box.members, box.opens = call.nodes, short_path(call.place.path)
    return box
