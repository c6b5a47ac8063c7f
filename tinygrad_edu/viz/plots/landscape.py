"""`plot_landscape`: the loss over a plane of weights, with the paths that optimizers take."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from ...graph.names import parameter_names
from ...support.examples import examples_for
from ...support.files import PathLike
from ...support.tables import Array, data_in
from ...train import DivergenceError, fit
from ...train.budget import work_for
from ...train.evaluator import ModelEvaluator, mean_loss
from ...train.step import Loss, check_model, loss_of
from ...train.tasks import Outputs
from ...train.trial import as_a_trial
from ..diagrams.scene import short_path
from ..style import SERIES
from .charts import WORK, as_text, finish, legend, new_axes

MOST_STEPS, FEWEST_STEPS = 61, 9  # along each side of the grid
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

    >>> X, y = moons(20)
    >>> figure = plot_landscape(MLP(2, [1]), X, y, loss=logistic, optimizers={"Adam": Adam})
    """
    options.setdefault("progress", False)
    check_model(model, loss)
    data, parameters = examples_for(model, X, y), list(dict.fromkeys(model.parameters()))
    if len(parameters) < 2:
        raise ValueError("a landscape needs at least two parameters")
    start, ax = data_in(parameters), ax or new_axes()
    evaluator, losses = ModelEvaluator(model, loss), Outputs("losses", loss_of(model, loss))

    def loss_now() -> float:
        evaluator.hand_over()
        return mean_loss(evaluator, losses, data)

    def walk(optimizer: Any) -> Array:
        """The weights after each epoch, for as long as the loss stays within sight."""
        points, first = [start], loss_now()

        def keep(epoch: int, history: Any) -> bool:
            if epoch % -(-epochs // MOST_POINTS) == 0 or epoch == epochs - 1:
                points.append(data_in(parameters))
                return not loss_now() < 100 * abs(first)
            return False

        with suppress(DivergenceError):
            made = optimizer(parameters) if callable(optimizer) else optimizer
            fit(model, X, y, loss=loss, optimizer=made, epochs=epochs, callback=keep, **options)
        return np.array(points)

    def draw() -> None:
        paths = {
            name: as_a_trial(partial(walk, optimizer), model, loss)
            for name, optimizer in (optimizers or {}).items()
        }
        centre, directions, labels = plane_for(np.vstack([start, *paths.values()]), model)
        flat = {name: (points - centre) @ directions.T for name, points in paths.items()}
        reached = np.vstack([(start - centre) @ directions.T, *flat.values()])
        margin = 0.25 * np.ptp(reached, axis=0) + (0.05 * np.ptp(reached, axis=0).max() or 1.0)

        def height(point: Array) -> float:
            evaluator.move_to(centre + point @ directions)
            try:
                return mean_loss(evaluator, losses, data)
            except ValueError, ZeroDivisionError:  # outside the loss's domain
                return math.nan

        loss_now()  # a fault in the data must not pass for a hole in the landscape
        work = data.count * work_for(losses.function, data.blocks[0], evaluator.is_vectorized)
        steps = int(np.clip(math.sqrt(2 * WORK / work), FEWEST_STEPS, MOST_STEPS))
        contours(ax, height, reached.min(axis=0) - margin, reached.max(axis=0) + margin, steps)
        lines = []
        for i, points in enumerate(flat.values()):
            colour = SERIES[i % len(SERIES)]
            lines += ax.plot(*points.T, ".-", color=colour, linewidth=1.3, markersize=3)
            ax.plot(*points[-1], "o", color=colour, markersize=9, markeredgecolor="black")
        lines += ax.plot(*reached[0], "X", color="black", markersize=9)
        names = [
            as_text(f"{name}, diverged" if len(p) <= min(epochs, MOST_POINTS // 2) else name)
            for name, p in paths.items()
        ]
        legend(ax, lines, [*names, "start"], framealpha=0.85)
        ax.set(xlabel=labels[0], ylabel=labels[1])

    as_a_trial(draw, model, loss)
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
    ax: Any, height: Callable[[Array], float], low: Array, high: Array, steps: int
) -> None:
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
