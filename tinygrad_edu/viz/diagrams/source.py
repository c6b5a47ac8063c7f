"""A scene as DOT text. Boxes and links are numbered, so the text is the same on every run."""

import html
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ..style import BLUE, GREEN, number
from .scene import Box

FONT = "Helvetica,Arial,sans-serif"
LONGEST_CURVED, LENGTH_PER_NODE = 600, 20
LONGEST_ROW = 4  # boxes of layers
GRAD_COLOUR = "#a63f00"
FADED = {"color": "#dddddd", "fontcolor": "#bbbbbb", "fillcolor": "white"}
CURRENT = {"color": GRAD_COLOUR, "penwidth": "3"}
BLOCK = {"fillcolor": "#ece4f7", "color": "#6b46a8", "penwidth": "2", "class": "block"}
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


@dataclass
class View:
    """How a scene is shown, where that is not simply as it stands."""

    rows: Mapping[Box, Sequence[str]] = field(default_factory=dict)  # in place of a box's own
    has_room: bool = False  # for other numbers, so that the layout need not change with them
    faded: Collection[Box] = ()
    current: Box | None = None
    edges: str = "numbers"  # what an edge carries for its local derivative; or "blanks", or "none"
    caption: str | None = None  # as HTML, in place of the legend
    direction: str = "LR"


def scene_dot(scene: list[Box], max_nodes: int, view: View | None = None) -> str:
    """Box i is the node "n<i>", and its link j is the edge "e<i>-<j>"."""
    view = view or View()
    graph = new_graph(
        nodesep="0.22",
        ranksep="0.25" if view.edges == "numbers" else "0.15",
        rankdir=view.direction,
    )
    length = edge_length(scene)
    if length > LENGTH_PER_NODE * max_nodes:
        raise ValueError(
            f"this graph's edges span {length:,} columns in all, too many to lay out; "
            "pass model=... to see it by layers, or raise max_nodes=..."
        )
    if length > LONGEST_CURVED:  # a rough placement, and straight edges that do not mind it
        graph.attr(splines="line", nslimit="0.1", mclimit="0.1")
    if any(box.layer for box in scene):
        has_many_neurons = view.has_room and any(box.seat[1] > 4 for box in scene)
        graph.attr(splines="line", ranksep="0.9" if has_many_neurons else "0.45")
    if caption := legend(scene) if view.caption is None else view.caption:
        graph.attr(label=caption, labelloc="b", fontsize="10")
    names = {box: f"n{i}" for i, box in enumerate(scene)}
    layers = defaultdict(list)
    for box in scene:
        if box.is_drawn:
            look = {"width": "0.3", "height": "0.3", "margin": "0.09,0.04", "class": box.role}
            look |= ROLES[box.role]
            if box.blocks and box.role == "result":
                look |= BLOCK
            look |= FADED if box in view.faded else CURRENT if box is view.current else {}
            graph.node(names[box], label(box, view), id=names[box], shape="box", **look)
        if box.layer:
            layers[box.layer, box.seat[0]].append(box)
    lined_up: set[Box] = set()
    # Not as Graphviz's clusters, inside which it reorders nodes as it likes.
    for i, ((title, use), boxes) in enumerate(layers.items()):
        heading = [f"layer{i}"] if use == 0 else []
        if inputs := dict.fromkeys(
            names[x] for x, *_ in boxes[0].links if x.role == "input" and x not in lined_up
        ):
            line_up(graph, list(inputs))
            lined_up.update(x for x, *_ in boxes[0].links)
        for name in heading:
            graph.node(name, f"<{escape(title)}>", shape="plain", **{"class": "heading"})
        line_up(graph, heading + [names[box] for box in sorted(boxes, key=lambda box: box.seat)])
    is_folded = len(scene) > LONGEST_ROW + 1 and all(box.summary for box in scene[:-1])
    if is_folded:
        fold(graph, [names[box] for box in scene if box.is_drawn])
    for box in scene:
        hosts: set[Box] = set()  # one edge stands for all the results of a block
        for j, (part, local, _) in enumerate(box.links):
            source = part.shown_as
            if source.is_drawn and source not in hosts:
                if part.host:
                    hosts.add(source)
                    is_alone = sum(link.source.host is source for link in box.links) == 1
                    local = local if is_alone else None
                look = {"id": f"e{names[box][1:]}-{j}", "fontcolor": GRAD_COLOUR}
                if view.edges == "blanks" and source.role != "constant":
                    through_a_blank(graph, names[source], names[box], look["id"])
                    continue
                if box.layer:  # between layers there are too many edges to label
                    look |= {"tailport": "e", "headport": "w", "arrowsize": "0.4"}
                elif local is not None and view.edges == "numbers":
                    look["label"] = f" ×{number(local)} "
                look |= (
                    {"color": "#dddddd", "fontcolor": "transparent"} if box in view.faded else {}
                )
                look |= {"color": GRAD_COLOUR} if box is view.current else {}
                graph.edge(
                    names[source],
                    names[box],
                    **look,
                    **{"constraint": "false"} if is_folded else {},
                )
    return str(graph.source)


def through_a_blank(graph: Any, tail: str, head: str, name: str) -> None:
    """The blank is a node, since Graphviz lets edges run through labels but not through nodes."""
    look = {"color": GRAD_COLOUR, "fontcolor": GRAD_COLOUR, "height": "0.33", "class": "blank"}
    graph.node(name, "×" + "\xa0" * 16, shape="box", style="dotted", margin="0.05,0.02", **look)
    graph.edge(tail, name, arrowhead="none")
    graph.edge(name, head)


def line_up(graph: Any, names: list[str]) -> None:
    """Keep these nodes in one rank, in this order."""
    with graph.subgraph(graph_attr={"rank": "same"}) as rank:
        rank.node(names[0])
        for first, second in pairwise(names):
            rank.edge(first, second, style="invis", weight="50")


def fold(graph: Any, names: list[str]) -> None:
    """A long row of layers would be a strip, so it winds down the page."""
    width = max(LONGEST_ROW, math.isqrt(len(names)))
    graph.attr(rankdir="TB", nodesep="0.4", ranksep="0.4")
    gaps = [f"gap{i}" for i in range(-len(names) % width)]
    for gap in gaps:
        graph.node(gap, style="invis")
    cells = names + gaps
    rows = [
        cells[i : i + width][:: -1 if i // width % 2 else 1] for i in range(0, len(cells), width)
    ]
    for row in rows:
        line_up(graph, row)
    for above, below in pairwise(rows):
        for upper, lower in zip(above, below, strict=True):
            graph.edge(upper, lower, style="invis", weight="100")


def edge_columns(scene: list[Box]) -> dict[Box, int]:
    """Each box's column, counted from the output."""
    column = dict.fromkeys(scene, 0)
    for box in reversed(scene):
        for link in box.links:
            source = link.source.shown_as
            column[source] = max(column[source], column[box] + 1)
    return column


def edge_length(scene: list[Box]) -> int:
    """How many columns the edges span in all. Graphviz's time follows this, not the node count."""
    column = edge_columns(scene)
    edges = [(link.source.shown_as, box) for box in scene for link in box.links]
    return sum(column[x] - column[box] for x, box in edges if x.is_drawn)


def label(box: Box, view: View) -> str:
    is_roomy = view.has_room and box.role != "constant"
    width = f' width="{max(84, 6 * max(map(len, box.rows)))}"' if is_roomy else ""
    texts = view.rows.get(box, box.rows)
    cells = [f'<font point-size="12.5"><b>{escape(box.title)}</b></font>', *map(escape, texts)]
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
    if any(box.blocks and box.role == "result" for box in scene):
        cells.append(
            f'<td border="1" color="{BLOCK["color"]}" bgcolor="{BLOCK["fillcolor"]}">block</td>'
        )
    if any(link.local is not None for box in scene if not box.layer for link in box.links):
        cells.append(f'<td><font color="{GRAD_COLOUR}">× local derivative</font></td>')
    return f'<<table border="0" cellspacing="6" cellpadding="3"><tr>{"".join(cells)}</tr></table>>'
