"""The question on an expression: its graph, with a blank for each number."""

import html
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from ...engine import Value, topological_order
from ...graph.expression import free_names, graph_of, plain
from ..diagrams.detail import build_scene
from ..diagrams.render import inline_svg
from ..diagrams.scene import Box
from ..diagrams.source import View, edge_columns, scene_dot
from ..diagrams.steps import record_steps
from ..style import number
from .numbers import Numbers, advice_for, check_given, easy_numbers

MOST_BOXES = 24
DEEPEST = 5  # ops in a row, up to which there is room for a blank on each edge
CANDIDATES = [-4, -3, -2, -1, 0, 1, 2, 3, 4, 5, -0.5, 0.5]
BLANK = "_" * 8
TASK = (
    "Go forward, and fill in each node's data and each edge's local derivative. Then go backward "
    "from the output, whose grad is 1, and fill in each grad."
)


def expression_pages(
    text: str, given: Mapping[str, float], count: int, rng: random.Random
) -> list[tuple[str, str]]:
    """The sheet and the key of each version, as HTML."""
    names = free_names(text, given)
    fixed = {plain(name): x for name, x in given.items()}
    check_given(fixed, [*map(plain, names)])

    def graph(numbers: Numbers) -> Value:
        root = graph_of(text, numbers)
        root.backward()
        return root

    choices: dict[str, Sequence[float]] = {
        x: [fixed[plain(x)]] if plain(x) in fixed else CANDIDATES for x in names
    }
    samples = sample_graphs(graph, choices, rng)
    if samples and len(samples[0]) > MOST_BOXES:
        raise ValueError(
            f"this graph has {len(samples[0])} nodes, and a sheet holds {MOST_BOXES}. "
            "A network fits if it is drawn by neurons: give its sizes, as in --network 2,2,1"
        )
    choices |= {x: ends for x, ends in targets_in(samples).items() if len(choices.get(x, ())) > 1}
    versions = easy_numbers(graph, choices, count, rng)
    return [(page(text, x, graph(x), False), page(text, x, graph(x), True)) for x in versions]


def sample_graphs(
    graph: Callable[[Numbers], Value], choices: Mapping[str, Sequence[float]], rng: random.Random
) -> list[list[Value]]:
    samples = []
    for _ in range(200):
        with suppress(ArithmeticError, ValueError):  # `easy_numbers` says so if no draw will do
            numbers = {name: rng.choice(options) for name, options in choices.items()}
            samples.append(topological_order(graph(numbers)))
    return samples


def targets_in(samples: list[list[Value]]) -> dict[str, Sequence[float]]:
    """The values that suit each variable that is a target.

    A target is subtracted from a number that stays within 0 and 1, or within -1 and 1, or else it
    multiplies that number's logarithm. It takes the two ends of that range.
    """
    seen: dict[str, list[float]] = defaultdict(list)
    for nodes in samples:
        for node in nodes:
            pairs = [node.inputs, node.inputs[::-1]] if node.op in ("-", "*") else []
            for variable, other in pairs:
                if not variable.inputs and other.inputs and (node.op == "-" or other.op == "log"):
                    seen[variable.label].append((other if node.op == "-" else other.inputs[0]).data)
    bounded = {name: xs for name, xs in seen.items() if max(map(abs, xs)) <= 1}
    return {name: (0, 1) if min(xs) >= 0 else (-1, 1) for name, xs in bounded.items()}


def page(text: str, numbers: Numbers, root: Value, is_key: bool) -> str:
    scene = build_scene(root, None, "ops", MOST_BOXES * 2, replay=True)
    depth = max(edge_columns(scene).values())
    view = View(caption="", direction="TB" if depth > 2 else "LR")
    if depth > DEEPEST or not is_key:
        view.edges = "none" if depth > DEEPEST else "blanks"
        live = [box for box in scene if box.role != "constant"]
        view.rows = {box: rows_of(box, is_key, depth > DEEPEST) for box in live}
    drawn = {box.name for box in scene}
    others = ", ".join(f"{name} = {number(x)}" for name, x in numbers.items() if name not in drawn)
    formula = f"{text.strip()}, with {others}" if others else text.strip()
    parts = [
        f'<p class="formula">{html.escape(formula)}</p>',
        "" if is_key else f"<p>{TASK}{advice_for(root)}</p>",
        f'<div class="graph">{inline_svg(scene_dot(scene, MOST_BOXES * 2, view))}</div>',
        working(scene) if is_key else "",
    ]
    return "".join(parts)


def rows_of(box: Box, is_key: bool, is_flat: bool) -> list[str]:
    """A flat box holds its edges' local derivatives, so that a deep graph still fits the page."""

    def answer(x: float) -> str:
        return number(x) if is_key else BLANK

    rows = [f"data {answer(box.data)}" if box.links else box.rows[0], f"grad {answer(box.grad)}"]
    if not is_flat or not box.links:
        return rows
    edges = [link for link in box.links if link.source.role != "constant"]
    slopes = [f"∂/∂{link.source.name} {answer(link.local or 0.0)}" for link in edges]
    return [
        "   ".join(pair) for pair in [*(slopes[i : i + 2] for i in range(0, len(slopes), 2)), rows]
    ]


def working(scene: list[Box]) -> str:
    """The backward pass, with a line for each edge."""
    lines = [line for step in record_steps(scene) for line in step.lines if "+=" in line.symbols]
    texts = (f"{line.symbols}:  {line.numbers} = {line.result}" for line in lines)
    return f'<div class="working">{"".join(f"<p>{html.escape(x)}</p>" for x in texts)}</div>'
