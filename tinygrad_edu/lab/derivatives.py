"""The Differentiate tab: a typed expression's graph, gradients and check, or its stepper."""

from itertools import cycle
from typing import Any

from ..check import gradcheck
from ..engine import Value
from ..graph.expression import free_names, graph_of, plain, read_variable
from ..viz import step_through
from ..viz.diagrams.detail import MAX_NODES, build_scene
from ..viz.diagrams.render import inline_svg
from ..viz.diagrams.source import View, scene_dot
from ..viz.style import number

MOST_VARIABLES = 30
FIRST_NUMBERS = 1.0, 2.0, 0.5, 1.5  # for variables that have none yet


def variables_of(expression: str, at: str) -> dict[str, Value]:
    """`at` is as in "x=1 y=2"."""
    given = {plain(name): x for name, x in map(read_variable, at.split())}
    names = free_names(expression, given)
    if len(names) > MOST_VARIABLES:
        raise ValueError(
            f"the expression has {len(names)} variables; the limit is {MOST_VARIABLES}"
        )
    return {
        name: Value(given.get(plain(name), first), label=name)
        for name, first in zip(names, cycle(FIRST_NUMBERS))
    }


def differentiate(expression: str, at: str, is_tall: bool) -> dict[str, Any]:
    variables = variables_of(expression, at)
    found: dict[str, Any] = {"variables": [[name, x.data] for name, x in variables.items()]}
    try:
        root = graph_of(expression, variables)
    except (ValueError, ArithmeticError) as error:  # the inputs stay, to be dragged out of trouble
        return found | {"mistake": str(error)}
    root.backward()
    scene = build_scene(root, None, "auto", MAX_NODES, replay=False)
    view = View(has_room=True, caption="", direction="TB" if is_tall else "LR")
    inputs = list(variables.values())
    rows = gradcheck(lambda *_: graph_of(expression, variables), inputs).rows if inputs else []
    return found | {
        "value": number(root.data, 7),
        "graph": inline_svg(scene_dot(scene, MAX_NODES, view)),
        "checks": [
            [number(row.backprop, 7), number(row.numeric, 7), row.status, row.reason]
            for row in rows
        ],
    }


def stepper(expression: str, at: str) -> str:
    return step_through(graph_of(expression, variables_of(expression, at))).html
