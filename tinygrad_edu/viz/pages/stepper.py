"""`step_through`: a page that plays both passes. Its script only shows numbers worked out here."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...engine import Value
from ...support.files import PathLike
from ..graphs.detail import MAX_NODES, build_scene
from ..graphs.render import inline_svg
from ..graphs.source import scene_dot
from ..graphs.steps import record_steps
from ..graphs.trouble import trouble
from .page import Page, build_page


def step_through(
    root: Value,
    path: PathLike | None = None,
    *,
    model: Any = None,
    detail: str = "auto",
    max_nodes: int = MAX_NODES,
) -> Page:
    """Walk through a fresh run of both passes. No `grad` changes. Options are as in `draw`."""
    scene = build_scene(root, model, detail, max_nodes, replay=True)
    steps = record_steps(scene)
    position: dict[Any, int] = {box: i for i, box in enumerate(scene)}
    codes = list(dict.fromkeys(step.code for step in steps))
    data = {
        "boxes": [
            {
                "name": box.name,
                "role": box.role,
                "rows": box.rows,
                "isSummary": bool(box.summary),
                "isDrawn": box.is_drawn,
                "inputs": [position[link.source] for link in box.links],
            }
            for box in scene
        ],
        "steps": [
            {
                **vars(step),
                "box": position.get(step.box),
                "code": codes.index(step.code),
                "lines": [
                    {**vars(line), "box": position.get(line.box), "grad": repr(float(line.grad))}
                    for line in step.lines
                ],
            }
            for step in steps
        ],
        "codes": [source_of(code) for code in codes],
        "trouble": trouble(root, scene),
    }
    graph = inline_svg(scene_dot(scene, max_nodes, for_stepper=True))
    return build_page("stepper", "Backpropagation, step by step", path, data, graph=graph)


def source_of(code: Callable[..., Any] | None) -> dict[str, str]:
    if code is None:
        return {"place": "", "text": "# This box stands for several ops."}
    try:
        lines, first = inspect.getsourcelines(code)
        place = f"{Path(inspect.getfile(code)).name}, line {first}"
    except (OSError, TypeError):
        return {"place": "", "text": "# Python kept no source for this function."}
    return {"place": place, "text": textwrap.dedent("".join(lines)).rstrip()}
