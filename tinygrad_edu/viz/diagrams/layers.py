"""The coarsest scene: a box for each layer and each kind of block. It suits any size."""

import math
import re
from collections import Counter, defaultdict
from functools import cache
from typing import Any, NamedTuple

from ...engine import Value
from ...graph.names import role
from ...graph.network import name_of_activation, parameters_of
from ...graph.neurons import Call, name_for_a_use, places
from ...nn import Layer, Neuron
from ...support.parameters import walk
from ...support.spelling import spell
from ..style import counted, number, printable
from .blocks import Block
from .matrices import LayerInGraph
from .scene import MOST_NUMBERS, Box, Grads, Link, about_table, short_path, summary_rows
from .steps import formula


class Key(NamedTuple):
    """Which box a node is in."""

    kind: str  # "layer", "block", "table", "ops", "fixed", "weights", "parameters" or a leaf's role
    name: str = ""
    after: Any = None  # for blocks and loose ops, the box that they follow


OUTPUT = Key("output")
SETTINGS = "weights", "parameters", "table", "constant", "fixed"


def layer_scene(
    grads: Grads, model: Any, calls: dict[Value, Call], blocks: dict[Value, Block]
) -> list[Box]:
    neurons: dict[str, list[Neuron]] = defaultdict(list)
    for place in places(model):
        neurons[place.layer].append(place.neuron)
    key_of = keys_of(grads, keys_of_parameters(model, neurons), calls, blocks)
    members: dict[Key, list[Value]] = defaultdict(list)
    sources: dict[Key, set[Key]] = defaultdict(set)
    for node in grads:
        members[key_of[node]].append(node)
        sources[key_of[node]].update(map(key_of.__getitem__, node.inputs))

    @cache
    def edge_counts() -> Counter[Value]:
        return Counter(x for node in grads for x in node.inputs)

    *_, root = grads
    boxes: dict[Key, Box] = {}
    for key, nodes in members.items():
        if key.kind == "layer":
            uses = list(dict.fromkeys(map(calls.__getitem__, nodes)))
            layer = LayerInGraph(neurons[key.name], uses, grads, edge_counts, name_for_a_use(model))
            boxes[key] = layer_box(key.name, layer, nodes)
        elif key.kind in ("block", "table"):
            boxes[key] = block_box(key, nodes, grads, blocks)
        elif key.kind not in ("weights", "constant", "output"):
            boxes[key] = loose_box(key, nodes, grads)
    boxes[OUTPUT] = output_box(root, grads, blocks.get(root), root in calls)
    if root in calls:
        sources[OUTPUT] = {key_of[root]}
    repeats: Counter[str] = Counter()
    for key, box in boxes.items():
        repeats[box.name] += 1
        box.name += f"#{repeats[box.name]}" if repeats[box.name] > 1 else ""
        box.links = [Link(boxes[k], None) for k in boxes if k in sources[key] and k != key]
    return list(boxes.values())


def keys_of_parameters(model: Any, neurons: dict[str, list[Neuron]]) -> dict[Value, Key]:
    key_of: dict[Value, Key] = {}
    for path, item, _ in walk(model, enter=lambda x: not isinstance(x, Neuron)):
        if isinstance(item, Value):  # a parameter outside any neuron
            key_of[item] = Key("parameters", re.sub(r"(\[\d+\])+$", "", path))
    for layer, members in neurons.items():
        key_of.update(dict.fromkeys(parameters_of(members), Key("weights", layer)))
    return key_of


def keys_of(
    grads: Grads, key_of: dict[Value, Key], calls: dict[Value, Call], blocks: dict[Value, Block]
) -> dict[Value, Key]:
    """Blocks and loose ops go together if they follow the same layer or block."""
    *_, root = grads
    rank: dict[Key | None, int] = {None: -1}  # in the order of their first use

    def last_before(inputs: Any) -> Key | None:
        feeding = set(map(key_of.__getitem__, inputs))
        named = [key.after if key.kind == "ops" else key for key in feeding]
        return max(filter(rank.__contains__, named), key=rank.__getitem__, default=None)

    for node in grads:
        if block := blocks.get(node):
            if node is not block.members[0]:
                key = key_of[block.members[0]]
            elif block.call.shape:
                path = key_of[node].name.removesuffix(".rows") if node in key_of else ""
                key = Key("table", path, block)
            elif root in block.outputs:
                key = OUTPUT
            else:
                after = last_before(block.sources)
                while after and after.kind == "block" and after.name == block.name:
                    after = after.after  # a chain of like blocks is one box, used many times
                key = Key("block", block.name, after)
                rank.setdefault(key, len(rank))
        elif node in calls:
            key = Key("layer", calls[node].place.layer)
            rank.setdefault(key, len(rank))
        elif node is root:
            key = OUTPUT
        elif not node.inputs:
            key = key_of.get(node) or Key(role(node))
        elif all(key_of[x].kind in SETTINGS for x in node.inputs):
            key = Key("fixed")
        else:
            key = Key("ops", "", last_before(node.inputs))
        key_of[node] = key
    return key_of


def layer_box(path: str, layer: LayerInGraph, nodes: list[Value]) -> Box:
    first, parameters = layer.neurons[0], parameters_of(layer.neurons)
    about = [
        f"{len(first.w)} → {len(layer.neurons)}, {printable(name_of_activation(first))}",
        counted(len(parameters), "parameter"),
    ]
    if layer.count > 1:
        about.append(f"used {layer.count:,} times")
    outputs = [call.output for row in layer.grid for call in row if call]
    box = summary_box(printable(path), "parameter", about, outputs, layer.grads)
    if len(outputs) > MOST_NUMBERS:
        weights = number(math.hypot(*(layer.grads.get(p, 0.0) for p in parameters)))
        box.summary = *box.summary[:-1], f"grad norm {number(box.grad)}, parameters {weights}"
    box.code, box.opens, box.matrices = Layer.__call__, short_path(path), layer
    box.members = [*nodes, *parameters]
    return box


def block_box(key: Key, nodes: list[Value], grads: Grads, blocks: dict[Value, Block]) -> Box:
    uses = list(dict.fromkeys(map(blocks.__getitem__, nodes)))
    outputs = [node for use in uses for node in use.results]
    if key.kind == "table":
        name = f"{printable(key.name)}: {uses[0].name}" if key.name else uses[0].name
        box = summary_box(name, "parameter", about_table(uses[0]), outputs, grads)
        box.opens = short_path(f"{key.name}.rows".lstrip("."))
    else:
        about = [f"used {len(uses):,} times" if uses[1:] else uses[0].formula(lambda x: "…", 0)]
        box = summary_box(uses[0].name, "result", about, outputs, grads)
        box.code, box.blocks = uses[0].call.code, uses
    box.members = nodes
    return box


def loose_box(key: Key, nodes: list[Value], grads: Grads) -> Box:
    if key.kind in ("ops", "fixed"):
        after = printable(key.after.name) if key.after else "inputs"
        name = "ops on parameters" if key.kind == "fixed" else f"ops after {after}"
        common = Counter(printable(node.op) for node in nodes).most_common(3)
        about = ", ".join(f"{count:,} of {op}" for op, count in common)
        box = summary_box(name, "result", [about], nodes, grads)
    else:
        box_role = "input" if key.kind == "input" else "parameter"
        name = printable(key.name) or f"{box_role}s"
        box = summary_box(name, box_role, [counted(len(nodes), box_role)], nodes, grads)
        box.opens = short_path(key.name)
    box.members = nodes
    return box


def summary_box(name: str, kind: str, about: list[str], nodes: list[Value], grads: Grads) -> Box:
    data, slopes = [node.data for node in nodes], [grads[node] for node in nodes]
    summary = (*about, *summary_rows(data, slopes))
    return Box(name, kind, math.hypot(*data), math.hypot(*slopes), summary=summary)


def output_box(root: Value, grads: Grads, block: Block | None, is_a_neuron: bool) -> Box:
    box = Box(printable(root.label) or "out", "output", root.data, grads[root], members=[root])
    if block and not block.call.shape:
        box.op, box.code, box.blocks, box.members = (
            block.name,
            block.call.code,
            [block],
            block.members,
        )
        box.call = block.formula(lambda x: "…", 0)
        box.formula = box.call, block.formula(lambda x: number(x.data))
    elif is_a_neuron or not root.inputs:
        box.formula = "the layer's output", ""
    else:
        box.op = printable(root.op)
        box.call = spell(box.op, ["…"] * min(2, len(root.inputs)))
        box.formula = box.call, formula(box.op, [number(x.data) for x in root.inputs])
    return box
