"""A network as DOT text: a circle for each neuron, and a line for each weight."""

import math
from typing import Any

from ...graph.network import name_of_activation, stages_of
from ...layers import Embedding
from ..style import BLUE, RED, counted, number, printable
from .source import ROLES, escape, line_up, new_graph

MOST_NEURONS = 16  # shown for each layer


def network_dot(model: Any) -> str:
    stages = stages_of(model)
    layers = [stage for stage in stages if isinstance(stage, list)]
    if not layers:
        raise ValueError(
            f"only a graph shows how a {type(model).__name__} is wired: "
            "use draw(loss, model=model), with its loss or output for one example"
        )
    sizes = [len(layers[0][0].w), *map(len, layers)]
    titles = [
        f"{sizes[0]:,} from {stages[0]}"
        if isinstance(stages[0], Embedding)
        else counted(sizes[0], "input")
    ]
    titles += [f"{len(layer):,} {printable(name_of_activation(layer[0]))}" for layer in layers]
    weights = [
        (f"n{depth}_{i}", f"n{depth + 1}_{j}", w.data)
        for depth, layer in enumerate(layers)
        for j, neuron in enumerate(layer[:MOST_NEURONS])
        for i, w in enumerate(neuron.w[:MOST_NEURONS])
    ]
    largest = max((abs(w) for *_, w in weights if math.isfinite(w)), default=0.0) or 1.0
    key = (
        f'<<font color="{BLUE}">blue: positive weight</font>, <font color="{RED}">dashed: negative'
        f"</font>; widest: {number(largest)}. Circles hold biases.>"
    )
    gap = f"{min(1.7, max(0.25, 10 / len(layers) - 0.55)):.2f}"  # so that a deep one fits a slide
    graph = new_graph(splines="line", nodesep="0.1", ranksep=gap, outputorder="edgesfirst")
    graph.attr(label=key, labelloc="b", fontsize="12")
    for depth, size in enumerate(sizes):
        role = "input" if depth == 0 else "output" if depth == len(layers) else "result"
        look = {**ROLES[role], "style": "filled", "fixedsize": "true", "width": "0.5"}
        column = [f"title{depth}"]
        graph.node(column[0], f"<<b>{escape(titles[depth])}</b>>", shape="plain")
        for i in range(min(size, MOST_NEURONS)):
            text = f"{round(layers[depth - 1][i].b.data, 2) + 0.0:.3g}" if depth else f"x{i}"
            column.append(f"n{depth}_{i}")
            graph.node(column[-1], text, shape="circle", fontsize="10", **look)
        if size > MOST_NEURONS:
            column.append(f"more{depth}")
            graph.node(column[-1], f"+ {size - MOST_NEURONS:,} more", shape="plain")
        line_up(graph, column)
    for source, target, w in weights:
        share = min(1.0, abs(w) / largest)
        colour = f"{RED if w < 0 else BLUE}{round(40 + 200 * share):02x}"
        line = {"penwidth": f"{0.3 + 3 * share:.2f}", "style": "dashed" if w < 0 else "solid"}
        graph.edge(source, target, color=colour, arrowhead="none", **line)
    return str(graph.source)
