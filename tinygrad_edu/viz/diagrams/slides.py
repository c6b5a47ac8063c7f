"""`step_pictures`: the stepper's steps as a picture each, for slides."""

import textwrap
from pathlib import Path
from typing import Any

from ...engine import Value
from ...support.files import PathLike
from .detail import MAX_NODES, build_scene
from .drawing import Drawing
from .equations import as_table, size_of, width_of_table
from .explanation import written
from .scene import Box
from .source import View, escape, scene_dot
from .steps import Step, record_steps

MOST_STEPS, CAPTION_LINES = 600, 4


def step_pictures(
    root: Value, folder: PathLike, *, format: str = "png", model: Any = None, detail: str = "auto"
) -> list[Path]:
    """Write step-01.png and so on. All have one size and layout, to be flipped through.

    They go in `folder`, as `format`. The other options are as in `draw`.

    >>> step_pictures(Value(3.0) ** 2, "slides", format="svg")[0].name
    'step-01.svg'
    """
    scene = build_scene(root, model, detail, MAX_NODES, replay=True)
    steps = record_steps(scene)
    if len(steps) > MOST_STEPS:
        raise ValueError(f"that would be {len(steps)} pictures, and the limit is {MOST_STEPS}")
    captions = [*map(caption_lines, steps)]
    width = 8 * max(len(line) for lines in captions for line in lines)
    equations = [step.equation for step in steps if step.equation]
    width = max([width, *map(width_of_table, equations)])
    heights = [size_of(x)[1] for each in equations for x in each.parts if not isinstance(x, str)]
    waiting = {box for box in scene if box.links}
    grads: dict[Box | None, str] = {}
    paths = []
    for i, (step, lines) in enumerate(zip(steps, captions, strict=True), 1):
        waiting -= {step.box}
        grads |= {line.box: line.row for line in step.lines}
        blank = "grad 0" if step.phase == "backward" else " "
        rows = {
            box: (*box.rows[:-2], " " if box in waiting else box.rows[-2], grads.get(box, blank))
            for box in scene
            if box.role != "constant" and box.is_drawn
        }
        cells = [f"<b>{escape(lines[0])}</b>", *map(escape, lines[1:])]
        table = "".join(
            f'<tr><td align="left" width="{width}" '
            f'height="22"><font point-size="14">{x}</font></td></tr>'
            for x in cells
        )
        if equations:  # room is kept on every slide, so that all have one size
            matrices = (
                f'<font point-size="14">{as_table(step.equation)}</font>' if step.equation else " "
            )
            table += f'<tr><td height="{max(heights) + 64}" valign="top">{matrices}</td></tr>'
        view = View(rows, True, waiting, step.box, caption=f'<<table border="0">{table}</table>>')
        name = f"step-{i:0{max(2, len(str(len(steps))))}}.{format}"
        paths.append(Drawing(scene_dot(scene, MAX_NODES, view)).save(Path(folder) / name))
    return [Path(folder).expanduser() / path.name for path in paths]


def caption_lines(step: Step) -> list[str]:
    separator = " = " if step.phase == "forward" else ":  "
    lines = [written(line, separator) for line in step.lines]
    if step.equation:
        lines = [step.equation.formula, *textwrap.wrap(step.text, 90)]
    elif step.box is None:
        lines = textwrap.wrap(",  ".join(lines) or step.text, 70)
    if len(lines) > CAPTION_LINES:
        lines[CAPTION_LINES - 1 :] = ["…"]
    return [step.title, *lines, *[" "] * (CAPTION_LINES - len(lines))]
