"""The coarsest scene: a box for each layer, with sizes and gradient norms. It suits any size."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ...engine import Value
from ...graph.names import role
from ...graph.network import name_of_activation, parameters_of
from ...nn import Layer, Neuron
from ...support.parameters import walk
from ..style import counted, number, printable
from .neurons import Call, places
from .scene import Box, Grads, Link, short_path

Key = tuple[str, str]  # the kind of box, and which one


def layer_scene(grads: Grads, model: Any, calls: dict[Value, Call]) -> list[Box]:
    neurons: dict[str, list[Neuron]] = defaultdict(list)
    for place in places(model).values():
        neurons[place.layer].append(place.neuron)
    key_of: dict[Value, Key] = {}
    for path, item, _ in walk(model, enter=lambda x: not isinstance(x, Neuron)):
        if isinstance(item, Value):  # a parameter outside any neuron
            key_of[item] = "parameters", re.sub(r"\[\d+\]", "", path)
    for layer, members in neurons.items():
        key_of.update(dict.fromkeys(parameters_of(members), ("weights", layer)))

    *nodes, root = grads
    members_of: dict[Key, list[Value]] = defaultdict(list)
    sources: dict[Key, set[Key]] = defaultdict(set)
    rank = {"": -1}  # layers, in the order of their first use
    for node in nodes if root not in calls else grads:
        if not node.inputs:
            key = key_of.setdefault(node, (role(node), ""))
        else:
            feeding = set(map(key_of.__getitem__, node.inputs))
            if node in calls:
                key = "layer", calls[node].place.layer
                rank.setdefault(key[1], len(rank))
            elif all(kind in ("weights", "parameters", "constant", "fixed") for kind, _ in feeding):
                key = "fixed", ""
            else:
                after = [which for kind, which in feeding if kind in ("layer", "ops")]
                key = "ops", max(after, key=rank.__getitem__, default="")
            key_of[node] = key
            sources[key] |= feeding
        if node not in calls or node is calls[node].nodes[-1]:
            members_of[key].append(node)

    boxes = {
        key: summary_box(key, members, grads, neurons)
        for key, members in members_of.items()
        if key[0] not in ("weights", "constant")
    }
    last = "output", ""
    sources[last] = {key_of[x] for x in ([root] if root in calls else root.inputs)}
    name = printable(root.label) or "out"
    op = printable(root.op) if root not in calls else ""
    boxes[last] = Box(
        name,
        "output",
        root.data,
        grads[root],
        op,
        formula=(f"{op}(…)" if op else "the layer's output", ""),
    )
    owned = defaultdict(list)
    for node, (kind, which) in key_of.items():
        owned["layer" if kind == "weights" else kind, which].append(node)
    for key, box in boxes.items():
        box.members = owned[key] if key != last else [root]
        feeding = {
            ("layer", which) if kind == "weights" else (kind, which) for kind, which in sources[key]
        }
        box.links = [Link(boxes[k], None) for k in boxes if k in feeding and k != key]
    return list(boxes.values())


def summary_box(
    key: Key, nodes: list[Value], grads: Grads, neurons: dict[str, list[Neuron]]
) -> Box:
    kind, which = key
    name, box_role, about, code = printable(which), "result", [], None
    grad = norm(map(grads.__getitem__, nodes))
    gradient = f"grad norm {number(grad)}"
    if kind == "layer":
        layer, box_role, code = neurons[which], "parameter", Layer.__call__
        parameters = parameters_of(layer)
        nonlin = printable(name_of_activation(layer[0]))
        about = [
            f"{len(layer[0].w)} → {len(layer)}, {nonlin}",
            counted(len(parameters), "parameter"),
        ]
        if len(nodes) > len(layer):
            about.append(f"used {len(nodes) // len(layer):,} times")
        weights = norm(grads.get(p, 0.0) for p in parameters)
        gradient = f"grad norm: outputs {number(grad)}, parameters {number(weights)}"
    elif kind in ("ops", "fixed"):
        name = "ops on parameters" if kind == "fixed" else f"ops after {name or 'inputs'}"
        common = Counter(printable(node.op) for node in nodes).most_common(3)
        about = [", ".join(f"{count:,} of {op}" for op, count in common)]
    else:
        box_role = "input" if kind == "input" else "parameter"
        name, about = name or f"{box_role}s", [counted(len(nodes), box_role)]
    data = norm(node.data for node in nodes)
    summary = (*about, f"data norm {number(data)}", gradient)
    return Box(
        name,
        box_role,
        data,
        grad,
        code=code,
        summary=summary,
        opens=short_path(which) if kind in ("layer", "parameters") else "",
    )


def norm(numbers: Iterable[float]) -> float:
    return math.hypot(*numbers)
