"""`draw`: a picture of a graph, or of a network."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...nn import Module
from ...support.files import PathLike, write_file
from ...support.numbers import is_many
from .detail import MAX_NODES, build_scene, joint_scene
from .network import network_dot
from .render import inline_svg, render
from .source import scene_dot


@dataclass(frozen=True)
class Drawing:
    """It shows itself in a notebook."""

    source: str = field(repr=False)  # the DOT text

    def save(self, path: PathLike) -> Path:
        format = Path(path).suffix.lower()[1:]
        if format not in ("svg", "png", "pdf", "dot"):
            raise ValueError(f"{path}: expected a name that ends in .svg, .png, .pdf or .dot")
        return write_file(path, self.source if format == "dot" else render(self.source, format))

    def _repr_svg_(self) -> str:
        return inline_svg(self.source)


def draw(
    root: Any,
    path: PathLike | None = None,
    *,
    model: Any = None,
    detail: str = "auto",
    max_nodes: int = MAX_NODES,
) -> Drawing:
    """Draw the graph behind a Value or a list of them, or the neurons and weights of a network.

    model   names the parameters, and lets a large graph be shown by neurons or layers
    detail  "scalars", "ops", "neurons" or "layers"; "auto" is the finest that stays legible

    `path` ends in .svg, .png, .pdf or .dot; with none, the result shows itself in a notebook.
    A graph with over `max_nodes` boxes is refused.

    >>> drawing = draw(Value(2.0, label="x").tanh(), "graph.svg")
    """
    if isinstance(root, Module):
        drawing = Drawing(network_dot(root))
    elif is_many(root):
        drawing = Drawing(scene_dot(joint_scene(list(root), model, detail, max_nodes), max_nodes))
    else:
        scene = build_scene(root, model, detail, max_nodes, replay=False)
        drawing = Drawing(scene_dot(scene, max_nodes))
    if path is not None:
        drawing.save(path)
    return drawing
