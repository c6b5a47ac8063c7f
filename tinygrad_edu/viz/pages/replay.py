"""Watching training: `record` a real run of `fit`, then `watch` it on a page with a slider."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ...graph.network import layers_of
from ...nn import Neuron
from ...support.checks import check_count
from ...support.files import PathLike
from ...support.numbers import assign
from ...support.tables import Array
from ...train import History, fit, predict
from ...vectorize.purity import examine, pure
from ..graphs.network import MOST_NEURONS
from ..plots.fields import Field, centred, scores, votes
from ..style import SERIES, printable
from .page import Page, build_page

# These bound the page's size, however long the run and however large the data.
FRAMES, CURVE_POINTS, DATA_POINTS = 48, 400, 1000
PLANE, LINE, MAP = 72, 160, 20  # samples along each axis
SECONDS = 0.04  # that a model on the scalar engine gets for one picture


@dataclass(frozen=True)
class Run:
    name: str
    history: History = field(repr=False)
    pictures: dict[str, Any] = field(repr=False)


def record(model: Any, X: Any, y: Any, *, name: str = "", epochs: int = 50, **options: Any) -> Run:
    """Train as `fit` does, and keep pictures on the way. X has 1 or 2 columns."""
    X, y = (list(rows) if isinstance(rows, Iterator) else rows for rows in (X, y))
    region = Field.around(X, y, 1, 2)
    # Frames crowd toward the start, where most changes.
    wanted = set(np.ceil(check_count("epochs", epochs) * np.linspace(0, 1, FRAMES) ** 2).tolist())
    parameters = model.parameters()
    weights = {0: [p.data for p in parameters]}
    users_callback = options.pop("callback", None)

    def keep(epoch: int, history: History) -> Any:
        if epoch + 1 in wanted:
            weights[epoch + 1] = [p.data for p in parameters]
        return users_callback and users_callback(epoch, history)

    history = fit(model, X, y, epochs=epochs, callback=keep, **options)
    final = weights[len(history.loss)] = [p.data for p in parameters]
    frames = []
    try:
        for epoch, data in weights.items():
            assign(parameters, data)
            loss = f"{history.loss[epoch - 1]:.4g}" if epoch else ""
            frames.append({"epoch": epoch, "loss": loss, **frame(model, region)})
    finally:
        assign(parameters, final)
    layers = layers_of(model)
    pictures = {
        "frames": frames,
        "points": points(region, by_output=frames[0]["sides"] > 2),
        "isPlane": region.X.shape[1] == 2,
        "sizes": [region.X.shape[1], *map(len, layers)] if layers else [],
        "loss": thinned(history.loss),
        "validation": thinned(history.val_loss),
    }
    return Run(name, history, pictures)


def watch(runs: Run | Iterable[Run], path: PathLike | None = None) -> Page:
    """A page that replays one run, or several side by side."""
    runs = [runs] if isinstance(runs, Run) else list(runs) if isinstance(runs, Iterable) else []
    if not runs or not all(isinstance(run, Run) for run in runs):
        raise TypeError("expected what record(model, X, y, ...) returns, or a list of those")
    data = {
        "runs": [
            {"name": printable(run.name) or f"Run {i + 1}", **run.pictures}
            for i, run in enumerate(runs)
        ],
        "colours": SERIES,
        "mostNeurons": MOST_NEURONS,
    }
    return build_page("replay", "Training, epoch by epoch", path, data, height=820)


def frame(model: Any, region: Field) -> dict[str, Any]:
    sides = 2
    if region.X.shape[1] == 2:
        side, clarity = votes(model, region, region.sample(model, PLANE, SECONDS))
        sides = max(2, int(np.size(scores(model, region.grid(1, model)))))
        if sides > len(SERIES):
            raise ValueError(f"a replay shows at most {len(SERIES)} classes, got {sides}")
        levels = 256 // sides  # a byte holds the side and its clarity
        output = encoded(side * levels + clarity * (levels - 1))
    else:
        output = signed(height(region.sample(model, LINE, SECONDS), region))
    layers = layers_of(model)
    return {"output": output, "sides": sides, **(insides(model, layers, region) if layers else {})}


def insides(model: Any, layers: list[list[Neuron]], region: Field) -> dict[str, str]:
    """What each shown neuron responds to, and the weights between them."""

    def responses(x: Any) -> list[Any]:
        x = x if isinstance(x, list) else [x]
        shown = [*x]
        for layer in layers:
            x = [neuron(x) for neuron in layer]
            shown += x[:MOST_NEURONS]
        return shown

    function = responses if examine(model).reason else pure(responses)
    maps = region.sample(model, MAP, SECONDS, partial(predict, function)).T
    weights = [w.data for layer in layers for n in layer[:MOST_NEURONS] for w in n.w[:MOST_NEURONS]]
    scale = np.maximum(np.abs(maps).max(axis=1, keepdims=True), 1e-12)
    return {"maps": signed(maps / scale), "weights": signed(np.tanh(np.array(weights) / 2))}


def points(region: Field, by_output: bool) -> list[list[float]]:
    """Each as (across, up, side), with positions from 0 to 1."""
    X = (region.X - region.low) / (region.high - region.low)
    if X.shape[1] == 1:
        table = np.column_stack([X, (height(region.y, region) + 1) / 2, np.zeros(len(X))])
    else:
        table = np.column_stack([X, region.y if by_output else centred(region.y, region.y) > 0])
    kept = np.random.default_rng(0).permutation(len(table))[:DATA_POINTS]
    return table[kept].round(3).tolist()  # type: ignore[no-any-return]


def height(y: Array, region: Field) -> Array:
    return centred(y, region.y) / 1.3  # leaves room above and below the data


def thinned(losses: list[float]) -> list[tuple[int, float]]:
    kept = np.unique(np.ceil((len(losses) - 1) * np.linspace(0, 1, CURVE_POINTS) ** 2)).astype(int)
    return [(i + 1, losses[i]) for i in kept.tolist() if losses and np.isfinite(losses[i])]


def signed(numbers: Array) -> str:
    """Numbers from -1 to 1, a byte each."""
    return encoded(127 + 127 * np.clip(np.nan_to_num(numbers), -1, 1))


def encoded(numbers: Array) -> str:
    return base64.b64encode(numbers.round().astype(np.uint8).tobytes()).decode()
