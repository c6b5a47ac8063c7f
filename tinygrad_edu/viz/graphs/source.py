"""A scene as DOT text. Boxes and links are numbered, so the text is the same on every run."""

from __future__ import annotations

import html
from collections import defaultdict
from typing import Any

from ..style import BLUE, GREEN, number
from .scene import Box

FONT = "Helvetica,Arial,sans-serif"
LONGEST_CURVED, LENGTH_PER_NODE = 600, 20
GRAD_COLOUR = "#a63f00"
# Roles differ in outline as well as in colour.
ROLES = {
    "input": {"style": "rounded,filled", "fillcolor": "#d3e8f7", "color": BLUE, "penwidth": "2"},
    "parameter": {"style": "filled", "fillcolor": "#fdeabf", "color": "#a87400", "penwidth": "2"},
    "constant": {"style": "rounded,dashed,filled", "fillcolor": "#f3f3f3", "color": "#777777"},
    "result": {"style": "rounded,filled", "fillcolor": "white", "color": "#555555"},
    "output": {
        "style": "rounded,filled",
        "fillcolor": "#d2f0e5",
        "color": GREEN,
        "peripheries": "2",
    },
}


def new_graph(**attributes: str) -> Any:
    import graphviz

    return graphviz.Digraph(
        graph_attr={"rankdir": "LR", "fontname": FONT, "pad": "0.15", **attributes},
        node_attr={"fontname": FONT, "fontsize": "12"},
        edge_attr={"fontname": FONT, "fontsize": "11", "color": "#777777", "arrowsize": "0.7"},
    )


def escape(text: str) -> str:
    """For an HTML label, where Graphviz also reads backslashes."""
    return html.escape(text).replace("\\", "\\\\")


def scene_dot(scene: list[Box], max_nodes: int, for_stepper: bool = False) -> str:
    """Box i is the node "n<i>", and its link j is the edge "e<i>-<j>"."""
    graph = new_graph(nodesep="0.22", ranksep="0.25")
    length = edge_length(scene)
    if length > LENGTH_PER_NODE * max_nodes:
        raise ValueError(
            f"this graph's edges span {length:,} columns in all, too many to lay out; "
            "pass model=... to see it by layers, or raise max_nodes=..."
        )
    if length > LONGEST_CURVED:  # a rough placement, and straight edges that do not mind it
        graph.attr(splines="line", nslimit="0.1", mclimit="0.1")
    if any(box.cluster for box in scene):
        graph.attr(splines="line", ranksep="0.45")
    if not for_stepper:
        graph.attr(label=legend(scene), labelloc="b", fontsize="10")
    position = {box: i for i, box in enumerate(scene)}
    clusters = defaultdict(list)
    for box in scene:
        if box.is_drawn:
            clusters[box.cluster].append(box)

    def add_boxes(parent: Any, boxes: list[Box]) -> None:
        for box in boxes:
            name = f"n{position[box]}"
            size = {"width": "0.3", "height": "0.3", "margin": "0.09,0.04", "class": box.role}
            parent.node(
                name, label(box, for_stepper), id=name, shape="box", **size, **ROLES[box.role]
            )

    add_boxes(graph, clusters.pop("", []))
    for i, (title, boxes) in enumerate(clusters.items()):
        with graph.subgraph(name=f"cluster{i}") as cluster:
            cluster.attr(label=f"<{escape(title)}>", labelloc="t", fontsize="12")
            cluster.attr(style="rounded", color="#bbbbbb")
            add_boxes(cluster, boxes)
    for box in scene:
        for j, (source, local) in enumerate(box.links):
            if source.is_drawn:
                look = {"id": f"e{position[box]}-{j}", "fontcolor": GRAD_COLOUR}
                if box.cluster:  # between layers there are too many edges to label
                    look |= {"tailport": "e", "headport": "w", "arrowsize": "0.4"}
                elif local is not None:
                    look["label"] = f" ×{number(local)} "
                graph.edge(f"n{position[source]}", f"n{position[box]}", **look)
    return str(graph.source)


def edge_length(scene: list[Box]) -> int:
    """How many columns the edges span in all. Graphviz's time follows this, not the node count."""
    column = dict.fromkeys(scene, 0)  # counted from the output
    edges = [(x, box) for box in reversed(scene) for x, _ in box.links if x.is_drawn]
    for source, box in edges:
        column[source] = max(column[source], column[box] + 1)
    return sum(column[source] - column[box] for source, box in edges)


def label(box: Box, for_stepper: bool) -> str:
    # The stepper writes other gradients into the box, so it leaves room for the longest.
    width = ' width="84"' if for_stepper and box.role != "constant" else ""
    cells = [f'<font point-size="12.5"><b>{escape(box.title)}</b></font>', *map(escape, box.rows)]
    if box.role != "constant":
        cells[-1] = f'<font color="{GRAD_COLOUR}">{cells[-1]}</font>'
    rows = "".join(f'<tr><td align="left"{width}>{cell}</td></tr>' for cell in cells)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>'


def legend(scene: list[Box]) -> str:
    present = {box.role for box in scene if box.is_drawn}
    cells = [
        f'<td border="1" color="{look["color"]}" bgcolor="{look["fillcolor"]}">{role}</td>'
        for role, look in ROLES.items()
        if role in present and role != "result"
    ]
    if any(link.local is not None for box in scene if not box.cluster for link in box.links):
        cells.append(f'<td><font color="{GRAD_COLOUR}">× local derivative</font></td>')
    return f'<<table border="0" cellspacing="6" cellpadding="3"><tr>{"".join(cells)}</tr></table>>'
