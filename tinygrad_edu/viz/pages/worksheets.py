"""`worksheet`: an expression's graph with blanks to fill in by hand, and its key."""

from __future__ import annotations

import html
import math
import random
from collections.abc import Mapping
from pathlib import Path

from ...engine import Value, topological_order
from ...graph.expression import free_names, graph_of, plain
from ...graph.names import role
from ...support.checks import check_count
from ...support.files import PathLike
from ...support.spelling import spell
from ..diagrams.detail import build_scene
from ..diagrams.explanation import explain
from ..diagrams.render import inline_svg
from ..diagrams.source import View, edge_columns, scene_dot
from ..style import number
from .page import Page, build_page

MOST_VERSIONS, MOST_BOXES, TRIES = 40, 24, 1500
CANDIDATES = [-4, -3, -2, -1, 0, 1, 2, 3, 4, 5, -0.5, 0.5]
KINKED = "relu", "leaky_relu", "abs"
BLANK = "_" * 8


def worksheet(
    expression: str,
    path: PathLike | None = None,
    *,
    versions: int = 1,
    seed: int = 0,
    values: Mapping[str, float] | None = None,
) -> tuple[Page, Page]:
    """The sheet and its key, which goes beside it as NAME-key.html. A version is a printed page.

    Variables that have no number in `values` get ones that keep the arithmetic easy.

    `seed` is for those numbers, which differ in each of the `versions`.

    >>> sheet, key = worksheet("(w*x - y)**2", "sheet.html", versions=2, values={"x": 2})
    """
    if not isinstance(expression, str):
        raise TypeError('expected an expression as text, such as "(w*x - y)**2"')
    if check_count("versions", versions) > MOST_VERSIONS:
        raise ValueError(f"versions: the limit is {MOST_VERSIONS}, got {versions}")
    roots = easy_graphs(expression, dict(values or {}), versions, random.Random(seed))
    pages = []
    for title, is_key in ("Backpropagation by hand", False), ("Key: backpropagation by hand", True):
        parts = [
            section(expression, root, f"{title}, version {i}" if versions > 1 else title, is_key)
            for i, root in enumerate(roots, 1)
        ]
        target = key_path(path) if path and is_key else path
        pages.append(build_page("worksheet", title, target, sections="\n".join(parts)))
    return pages[0], pages[1]


def key_path(path: PathLike) -> Path:
    return Path(path).with_stem(f"{Path(path).stem}-key")


def easy_graphs(text: str, given: dict[str, float], count: int, rng: random.Random) -> list[Value]:
    names = [name for name in free_names(text) if plain(name) not in map(plain, given)]
    draws = dict.fromkeys(tuple(rng.choices(CANDIDATES, k=len(names))) for _ in range(TRIES))
    found: list[tuple[float, int, Value]] = []
    errors = []
    for numbers in draws:
        try:
            root = graph_of(text, given | dict(zip(names, numbers, strict=True)))
        except (ArithmeticError, ValueError) as error:
            errors.append(error)
            continue
        root.backward()
        if len(nodes := topological_order(root)) > MOST_BOXES:
            raise ValueError(f"this graph has {len(nodes)} nodes, and a sheet holds {MOST_BOXES}")
        if (effort := effort_for(nodes)) < math.inf or not names:
            found.append((effort + 2 * rng.random(), len(found), root))
    if not found and errors:
        raise errors[0]
    if len(found) < count:
        raise ValueError(
            f"only {len(found)} choice(s) of small numbers suit "
            f"this expression, so it cannot have {count} versions"
        )
    return [root for *_, root in sorted(found)[:count]]


def effort_for(nodes: list[Value]) -> float:
    """How tedious the numbers are, or how little they teach, as zeros and ones do."""
    if any(node.op in KINKED and node.inputs[0].data == 0 for node in nodes):
        return math.inf
    live = [node for node in nodes if role(node) != "constant"]
    numbers = [x for node in live for x in (node.data, node.grad, *slopes_of(node))]
    if not all(x == 0 or 1e-3 < abs(x) < 1e5 for x in numbers):
        return math.inf
    hard = sum(8 * (not is_easy(x)) + (x % 1 != 0) + math.log2(1 + abs(x) / 25) for x in numbers)
    dull = sum(12 * (node.grad == 0) + 3 * (node.data in (0, 1)) for node in live)
    inputs = [node.data for node in live if not node.inputs]
    return hard + dull + 2 * (len(inputs) - len(set(inputs)))


def slopes_of(node: Value) -> list[float]:
    edges = zip(node.inputs, node.local_grads, strict=True)
    return [local for source, local in edges if role(source) != "constant"]


def is_easy(x: float) -> bool:
    return abs(x) <= 200 and any(math.isclose(x * k, round(x * k), abs_tol=1e-9) for k in (4, 10))


def section(expression: str, root: Value, title: str, is_key: bool) -> str:
    scene = build_scene(root, None, "ops", MOST_BOXES * 2, replay=True)
    direction = "TB" if max(edge_columns(scene).values()) > 2 else "LR"
    blanks = {
        box: (f"data {BLANK}" if box.links else box.rows[0], f"grad {BLANK}")
        for box in scene
        if box.role != "constant"
    }
    view = View(caption="", direction=direction)
    if not is_key:
        view.rows, view.edge_text = blanks, " ×______ "
    facts = [
        f"{spell(node.op, [number(node.inputs[0].data)])} = {number(node.data)}"
        for node in topological_order(root)
        if node.op.isidentifier() and node.op not in ("neg", *KINKED) and not is_easy(node.data)
    ]
    task = (
        "Go forward, and fill in each node's data and each edge's local derivative. Then go "
        "backward from the output, whose grad is 1, and fill in each grad."
    )
    if facts:
        task += f" Keep three digits, and use {', '.join(dict.fromkeys(facts))}."
    parts = [
        f"<header><h1>{title}</h1>{'' if is_key else '<span>Name</span>'}</header>",
        f'<p class="formula">{html.escape(expression.strip())}</p>',
        "" if is_key else f"<p>{html.escape(task)}</p>",
        f'<div class="graph">{inline_svg(scene_dot(scene, MOST_BOXES * 2, view))}</div>',
        f"<pre>{html.escape(explain(root, detail='ops').partition('Backward pass')[2])}</pre>"
        if is_key
        else "",
    ]
    return f"<section>{''.join(parts)}</section>"
