"""Networks that are less than they look: neurons that are all alike, or layers that add nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...engine import Value
from ...graph.neurons import places
from ...graph.rules import factors_of
from ...nn import Neuron
from ...support.parameters import is_row_of_values, walk
from ..health import Health
from .case import Case
from .report import Finding, listed


def symmetric(case: Case, layers: list[Health]) -> Iterator[Finding]:
    alike = [path for path, item, _ in walk(case.model) if repeats_a_part(item)]
    gradient_of = {
        p: grad for x in layers for p, grad in zip(case.groups[x.name], x.gradients, strict=True)
    }
    last = [layer.name for layer in layers if layer.dead.size][-1:]
    for name, rows in rows_of(case).items():
        weights = {tuple(p.data for p in row) for row in rows}
        if len(rows) < 2 or len(weights) > 1:
            continue
        grads = np.array([[gradient_of.get(p, 0.0) for p in row] for row in rows])
        # Equal weights do no harm in a last layer, or as the zeros that a branch often starts with,
        # provided that their gradients differ.
        is_harmless = name in last or not any(weights.pop())
        if np.allclose(grads, grads[0], rtol=1e-9, atol=0) or not is_harmless:
            alike.append(name)
    if alike:
        evidence = (
            f"In {listed([*dict.fromkeys(alike)])}, every neuron has the same weights. "
            "They compute the same thing, so the layer acts as a single neuron."
        )
        cure = "Give each neuron random weights of its own, and make each with its own call."
        yield Finding("symmetric-weights", "The neurons start alike", evidence, cure)


def repeats_a_part(item: Any) -> bool:
    """As [Neuron(2)] * 8 does."""
    is_a_list = isinstance(item, list) and len(item) > 1
    return is_a_list and isinstance(item[0], (Neuron, list)) and all(x is item[0] for x in item)


def rows_of(case: Case) -> dict[str, list[list[Value]]]:
    """The weights of each layer's neurons, and the rows of each hand-made matrix."""
    found: dict[str, list[list[Value]]] = defaultdict(list)
    for neuron, _, layer, _ in places(case.model):
        # With one input, it is the biases that set the neurons apart.
        found[layer].append(neuron.w if neuron.w[1:] else [*neuron.w, neuron.b])
    for path, item, _ in walk(case.model, enter=lambda x: not isinstance(x, Neuron)):
        rows = item.tolist() if isinstance(item, np.ndarray) and item.dtype == object else item
        is_a_table = path in case.groups and type(rows) is list and not path.endswith("rows")
        if is_a_table and all(map(is_row_of_values, rows)):
            found[path] = rows
    return found


def no_activation(case: Case) -> Iterator[Finding]:
    example = case.examples[0]
    widths = linear_layers(example.output_graph, set(case.parameters))
    # A linear autoencoder is meant to be so: its narrow layer is what makes it learn.
    is_a_bottleneck = example.output.size >= np.size(example.x) > min(widths, default=0)
    if sum(widths) > 1 and not is_a_bottleneck:
        evidence = "Every layer is linear, so together they do no more than a single one."
        cure = 'Give the hidden layers an activation, such as nonlin="relu" or "tanh".'
        yield Finding("no-activation", "The network is only linear", evidence, cure)


def linear_layers(order: list[Value], parameters: set[Value]) -> list[int]:
    """The width of each hidden layer, if the graph has nothing but weighted sums."""
    depths: dict[Value, int] = {}  # of what depends on a parameter: how many weights it has passed
    hidden = set()
    for node in order:
        learnt = [x for x in node.inputs if x in depths]
        if node in parameters:
            depths[node] = 0
        elif learnt:
            depths[node] = max(depths[x] for x in learnt)
            is_scaled = node.op == "/" and node.inputs[1] not in depths
            if not (node.op in ("+", "-", "neg", "pick") or is_scaled or factors_of(node)):
                return []
        for w, x in factors_of(node):
            if w in parameters:
                depths[node] = max(depths[node], depths.get(x, 0) + 1)
                if depths.get(x):
                    hidden.add(x)
            elif w in depths and x in depths and x not in parameters:
                return []
    return list(Counter(depths[x] for x in hidden).values())
