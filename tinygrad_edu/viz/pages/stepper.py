"""`step_through`: a page that plays both passes. Its script only shows numbers worked out here."""

import inspect
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ...engine import Value
from ...graph.gradients import gradients
from ...graph.neurons import name_for_a_use
from ...support.files import PathLike
from ..diagrams.detail import MAX_NODES, build_scene
from ..diagrams.equations import Equation, Matrix
from ..diagrams.render import inline_svg, render
from ..diagrams.scene import Box
from ..diagrams.source import View, scene_dot
from ..diagrams.steps import record_steps
from ..diagrams.trouble import trouble
from ..style import LONGEST_LABEL, printable
from .insides import insides_of
from .inspector import packed, sheets_of
from .page import Page, build_page

LONGEST_TEXT = 5000


def step_through(
    root: Value,
    path: PathLike | None = None,
    *,
    model: Any = None,
    detail: str = "auto",
    max_nodes: int = MAX_NODES,
) -> Page:
    """Walk through a fresh run of both passes. No `grad` changes. Options are as in `draw`.

    `root` is the output, and `path` ends in .html.

    >>> page = step_through(Value(3.0, label="x") ** 2, "steps.html")
    """
    scene = build_scene(root, model, detail, max_nodes, replay=True)
    steps = record_steps(scene)
    position: dict[Any, int] = {box: i for i, box in enumerate(scene)}
    codes = list(dict.fromkeys(step.code for step in steps))
    found, grads, numbers = trouble(root, scene, model), gradients(root), NumberStore()
    insides = insides_of(scene, grads, model)
    data = {
        "boxes": [
            {
                "name": box.name,
                "role": box.role,
                "rows": box.rows,
                "isSummary": bool(box.summary),
                "label": long_label(box),
                "opens": box.opens,
                "use": box.seat[0],
                "isDrawn": box.is_drawn,
                "shownAs": position[box.shown_as],
                "inputs": [position[link.source.shown_as] for link in box.links],
                "blockName": box.blocks[0].name if box.blocks else "",
                "insides": calls,
            }
            for box, calls in zip(scene, insides, strict=True)
        ],
        "steps": [
            {
                **vars(step),
                "box": position.get(step.box),
                "code": codes.index(step.code),
                "equation": step.equation and numbers.describe(step.equation),
                "lines": [
                    {**vars(line), "box": position.get(line.box), "grad": repr(float(line.grad))}
                    for line in step.lines
                ],
            }
            for step in steps
        ],
        "codes": [source_of(code) for code in codes],
        "trouble": found._asdict() | {"box": position.get(found.box)},
        "numbers": numbers.lists,
        "noun": name_for_a_use(model),
        **sheets_of(model, grads),
    }
    graph = inline_svg(scene_dot(scene, max_nodes, View(has_room=True, caption="")))
    still = partial(render, scene_dot(scene, max_nodes), "png")
    title = "Backpropagation, step by step"
    return build_page("stepper", title, path, data, still=still, uses=["graph"], graph=graph)


class NumberStore:
    """The numbers of each matrix go into the page once, however many equations show them."""

    def __init__(self) -> None:
        self.lists: list[dict[str, Any]] = []
        self.places: dict[int, int] = {}  # by the list's id; the steps keep those lists alive

    def describe(self, equation: Equation) -> dict[str, Any]:
        def described(matrix: Matrix) -> dict[str, Any]:
            return {
                "name": matrix.name,
                "axes": matrix.axes,
                "shape": matrix.shape,
                "isSmall": matrix.is_small,
                "isShare": matrix in equation.shares,
                "stored": self.place_of(matrix),
            }

        return {
            "formula": equation.formula,
            "function": equation.function,
            "edges": equation.edges,
            "sizes": equation.result.sizes,
            "parts": [x if isinstance(x, str) else described(x) for x in equation.parts],
            "terms": [[*map(described, factors)] for factors in equation.terms],
        }

    def place_of(self, matrix: Matrix) -> int:
        if id(matrix.numbers) not in self.places:
            self.places[id(matrix.numbers)] = len(self.lists)
            gaps = [i for i, x in enumerate(matrix.numbers) if x is None]
            self.lists.append({"data": packed(x or 0.0 for x in matrix.numbers), "gaps": gaps})
        return self.places[id(matrix.numbers)]


def long_label(box: Box) -> str:
    label = printable(box.node.label, LONGEST_TEXT) if box.node is not None else ""
    return label if len(label) > LONGEST_LABEL else ""


def source_of(code: Callable[..., Any] | None) -> dict[str, str]:
    if code is None:
        return {"place": "", "text": "# This box stands for several ops."}
    try:
        lines, first = inspect.getsourcelines(code)
        place = f"{Path(inspect.getfile(inspect.unwrap(code))).name}, line {first}"
    except OSError, TypeError:
        return {"place": "", "text": "# Python kept no source for this function."}
    return {"place": place, "text": textwrap.dedent("".join(lines)).rstrip()}
