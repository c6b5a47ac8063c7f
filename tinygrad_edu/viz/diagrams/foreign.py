"""The scene for a graph that another micrograd-style engine recorded."""

import math
from collections.abc import Sequence
from typing import Any

from ...engine import Value
from ...graph.foreign import attributes, data_name, grad_name, inputs_of, nodes_behind
from ...support.numbers import is_plain_number
from ..style import printable
from .scene import Box, Link, Names


def foreign_scene(roots: Sequence[Any], max_nodes: int) -> list[Box]:
    """It shows the numbers that the nodes hold. Local derivatives are that engine's secret."""
    nodes = [*{id(x): x for root in roots for x in nodes_behind(root, max_nodes)}.values()]
    if len(nodes) > max_nodes:
        raise ValueError(f"this graph has over {max_nodes:,} nodes; raise max_nodes=...")
    twins: dict[int, Value] = {}
    for node in nodes:
        inputs = sorted_if_unordered(node, twins)
        label = getattr(node, "label", None) or getattr(node, "name", "")
        twin = twins[id(node)] = Value(number(node, data_name(node)), inputs, label=label)
        twin.grad = number(node, grad_name(node))
    names = Names({twin: twin.grad for twin in twins.values()}, None)
    boxes: dict[Value, Box] = {}
    for node, twin in zip(nodes, twins.values(), strict=True):
        role = "output" if any(node is root for root in roots) else names.role(twin)
        links: list[Link] = [Link(boxes[source], None) for source in twin.inputs]
        op = op_of(node) if links else ""
        box = boxes[twin] = Box(names.of(twin), role, twin.data, twin.grad, op, links)
        if op in ("+", "*") and len(links) == 1:  # a set keeps x*x's input only once
            box.links = links * 2
        elif len(links) > 1 and op not in ("+", "*") and not inputs_of(node)[1]:
            box.formula = op, ""  # a set does not say which operand came first
    return list(boxes.values())


def sorted_if_unordered(node: Any, twins: dict[int, Value]) -> list[Value]:
    inputs, is_ordered = inputs_of(node)
    found = [twins[id(x)] for x in inputs if id(x) in twins]
    return found if is_ordered else sorted(found, key=lambda x: (str(x.label), x.data))


def number(node: Any, name: str | None) -> float:
    held = getattr(node, name or "", math.nan)
    return 0.0 if held is None else float(held) if is_plain_number(held) else math.nan


def op_of(node: Any) -> str:
    for name, held in attributes(node).items():
        if "op" in name.lower() and held and not isinstance(held, (list, tuple, set, dict)):
            return printable(
                held if isinstance(held, str) else getattr(held, "__name__", type(held).__name__)
            )
    return "op"
