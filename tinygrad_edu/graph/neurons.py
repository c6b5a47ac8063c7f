"""Finding a model's neurons in a recorded graph."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..engine import Value, topological_order
from ..nn import Layer, Neuron, activation
from ..support.parameters import Held, walk
from .names import role
from .network import stages_of
from .rules import halves, is_dot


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


def places(model: Any) -> list[Place]:
    """Each neuron of the model."""
    found: list[Place] = []
    layer_of = {}
    for path, item, _ in [Held("", model), *walk(model, enter=lambda x: not isinstance(x, Neuron))]:
        if isinstance(item, Layer):
            layer_of.update({id(neuron): path or "layer" for neuron in item.neurons})
        elif isinstance(item, Neuron):
            name = path or "neuron"
            found.append(Place(item, name, layer_of.get(id(item), name), len(found)))
    return found


def find_calls(order: Collection[Value], model: Any) -> dict[Value, Call]:
    """The call that each node is part of, for those that are part of one."""
    by_first_weight: dict[Value, list[Place]] = defaultdict(list)  # neurons may share weights
    for each in places(model):
        by_first_weight[each.neuron.w[0]].append(each)
    calls: dict[Value, Call] = {}
    recipes: dict[int, Counter[str]] = {}
    for node in order:
        if not node.inputs:
            continue
        product = node.inputs[0]
        is_a_sum = node.op == "+" and product not in calls and is_dot(product)
        candidates = by_first_weight.get(product.inputs[0], []) if is_a_sum else []
        if place := next((x for x in candidates if is_sum_of(x.neuron, node)), None):
            nonlin = place.neuron.nonlin
            if id(nonlin) not in recipes:
                sample = topological_order(activation(nonlin)(Value(0.5)))
                recipes[id(nonlin)] = Counter(str(x.op) for x in sample if x.inputs)
            calls[product] = calls[node] = Call(place, [product, node], recipes[id(nonlin)].copy())
            continue
        call = next((calls[x] for x in node.inputs if x in calls), None)
        is_next = call and all(calls.get(x) is call or role(x) == "constant" for x in node.inputs)
        if call and is_next and call.expected[node.op] > 0:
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
    calls = {node: call for node, call in calls.items() if call not in leaky}
    number_uses(dict.fromkeys(calls.values()))
    return calls


def is_sum_of(neuron: Neuron, total: Value) -> bool:
    """Whether this dot(w, x) + b reads the neuron's own parameters."""
    used = [*halves(total.inputs[0].inputs)[0], total.inputs[1]]
    own = [*neuron.w, neuron.b]
    is_same = (a is b or not isinstance(b, Value) for a, b in zip(used, own, strict=True))
    return len(used) == len(own) and all(is_same)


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
