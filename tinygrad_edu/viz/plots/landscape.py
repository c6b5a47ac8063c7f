"""`plot_landscape`: the loss over a plane of weights, with the paths that optimizers take."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from ...engine import Value
from ...graph.names import parameter_names
from ...support.files import PathLike
from ...support.interrupts import and_surely
from ...support.numbers import assign
from ...support.tables import Array, data_in
from ...train import DivergenceError, fit
from ...train.measuring import LossMeter
from ...train.step import Loss
from ...vectorize.trace import store
from ..graphs.scene import short_path
from ..style import SERIES
from .charts import as_text, finish, legend, new_axes

MOST_STEPS, FEWEST_STEPS, SECONDS = 61, 9, 3.0
MOST_POINTS = 300  # kept of each path


def plot_landscape(
    model: Any,
    X: Any,
    y: Any,
    path: PathLike | None = None,
    *,
    loss: Loss,
    optimizers: Mapping[str, Any] | None = None,
    epochs: int = 50,
    ax: Any = None,
    **options: Any,
) -> Figure:
    """Each optimizer trains from the model's present weights, which are put back afterwards.

    With two parameters the plane is theirs. With more it is the one that holds most of the paths'
    movement, or a random one. `optimizers` are by name, and `options` are those of `fit`.
    """
    options.setdefault("progress", False)
    meter, parameters = LossMeter(model, loss, X, y), list(model.parameters())
    if len(parameters) < 2:
        raise ValueError("a landscape needs at least two parameters")
    start, grads, ax = data_in(parameters), [p.grad for p in parameters], ax or new_axes()

    def walk(optimizer: Any) -> Array:
        """The weights after each epoch, for as long as the loss stays within sight."""
        assign(parameters, start.tolist())
        points, first = [start], meter()

        def keep(epoch: int, history: Any) -> bool:
            if epoch % -(-epochs // MOST_POINTS) == 0 or epoch == epochs - 1:
                points.append(data_in(parameters))
                return not meter() < 100 * abs(first)
            return False

        with suppress(DivergenceError):
            made = optimizer(parameters) if callable(optimizer) else optimizer
            fit(model, X, y, loss=loss, optimizer=made, epochs=epochs, callback=keep, **options)
        return np.array(points)

    def draw() -> None:
        paths = {name: walk(optimizer) for name, optimizer in (optimizers or {}).items()}
        centre, directions, labels = plane_for(np.vstack([start, *paths.values()]), model)
        flat = {name: (points - centre) @ directions.T for name, points in paths.items()}
        reached = np.vstack([(start - centre) @ directions.T, *flat.values()])
        margin = 0.25 * np.ptp(reached, axis=0) + (0.05 * np.ptp(reached, axis=0).max() or 1.0)
        contours(
            ax,
            meter,
            parameters,
            centre,
            directions,
            reached.min(axis=0) - margin,
            reached.max(axis=0) + margin,
        )
        lines = []
        for i, points in enumerate(flat.values()):
            colour = SERIES[i % len(SERIES)]
            lines += ax.plot(*points.T, ".-", color=colour, linewidth=1.3, markersize=3)
            ax.plot(*points[-1], "o", color=colour, markersize=9, markeredgecolor="black")
        lines += ax.plot(*reached[0], "X", color="black", markersize=9)
        names = [
            as_text(name) + ", diverged" * (len(p) <= min(epochs, MOST_POINTS // 2))
            for name, p in paths.items()
        ]
        legend(ax, lines, [*names, "start"], framealpha=0.85)
        ax.set(xlabel=labels[0], ylabel=labels[1])

    and_surely(draw, lambda: store(parameters, start.tolist(), grads))
    return finish(ax, path)


def plane_for(points: Array, model: Any) -> tuple[Array, Array, list[str]]:
    """A point in it, two directions of length 1, and what to call them."""
    if points.shape[1] == 2:
        return (
            np.zeros(2),
            np.eye(2),
            [as_text(short_path(name)) for name in parameter_names(model).values()],
        )
    centre = points.mean(axis=0)
    if len(points) < 4 or not np.ptp(points, axis=0).any():
        directions, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(len(centre), 2)))
        return centre, directions.T, ["a random direction", "another"]
    _, lengths, directions = np.linalg.svd(points - centre, full_matrices=False)
    shares = lengths[:2] ** 2 / (lengths**2).sum()
    return (
        centre,
        directions[:2],
        [f"direction {i}: {share:.0%} of the movement" for i, share in enumerate(shares, 1)],
    )


def contours(
    ax: Any,
    meter: LossMeter,
    parameters: list[Value],
    centre: Array,
    directions: Array,
    low: Array,
    high: Array,
) -> None:
    def height(point: Array) -> float:
        assign(parameters, (centre + point @ directions).tolist())
        try:
            return meter()
        except (ValueError, ZeroDivisionError):  # outside the loss's domain
            return np.nan

    meter()
    begun = time.perf_counter()
    height(low)
    steps = int(np.clip((SECONDS / (time.perf_counter() - begun)) ** 0.5, FEWEST_STEPS, MOST_STEPS))
    grid = np.stack(np.meshgrid(*np.linspace(low, high, steps).T), axis=-1)
    heights = np.ma.masked_invalid(np.apply_along_axis(height, -1, grid))
    # The bands go by shares of the area, so that a steep wall does not flatten the valley.
    levels = np.unique(np.quantile(heights.compressed(), np.linspace(0, 1, 15) ** 1.6))
    if len(levels) > 1:
        shades = [str(shade) for shade in np.linspace(1, 0.5, len(levels) - 1)]
        bands = ax.contourf(grid[..., 0], grid[..., 1], heights, levels, colors=shades)
        ax.figure.colorbar(
            bands, ax=ax, label="mean loss", format=FuncFormatter(lambda x, _: f"{x:.3g}")
        )
