"""`explain`: the stepper's steps, as text."""

from typing import Any

from ...engine import Value
from ...support.console import for_console
from .detail import TooLarge, build_scene
from .equations import as_text
from .steps import Line, record_steps
from .trouble import trouble

HEADINGS = {"forward": "Forward pass", "order": "Order", "backward": "Backward pass"}


def explain(root: Value, *, model: Any = None, detail: str = "auto", max_nodes: int = 2000) -> str:
    """Every step of both passes, and the node that made the first inf or NaN, if any did.

    `root` is the output. The other options are as in `draw`.

    >>> "x.grad" in explain(Value(3.0, label="x") ** 2)
    True
    """
    try:
        scene = build_scene(root, model, detail, max_nodes, replay=True)
    except TooLarge:
        if found := trouble(root, [], model).text:
            return for_console(f"{found}\nThe graph is too large to list its steps.")
        raise
    text, phase = [], ""
    for step in record_steps(scene):
        if step.phase != phase:
            phase = step.phase
            text += ["", HEADINGS[phase]]
        if phase == "order":
            text.append(f"  {step.text}")
        elif step.equation:
            text += [f"  {step.title}: {step.equation.formula}", f"    {step.text}"]
            text += [f"    {line}" for line in as_text(step.equation)]
        elif phase == "forward":
            text += [f"  {written(line, ' = ')}" for line in step.lines]
        else:
            text += [f"  {step.title}", *(f"    {written(line, ':  ')}" for line in step.lines)]
    return for_console("\n".join([*text, "", trouble(root, scene, model).text]).strip())


def written(line: Line, separator: str) -> str:
    numbers = f"{separator}{line.numbers}" if line.numbers else ""
    joint = ": " if " " in line.result else " = "  # a layer's result is a phrase
    tally = f"  (contribution {line.tally})" if line.tally else ""
    return f"{line.symbols}{numbers}{joint}{line.result}{tally}"
