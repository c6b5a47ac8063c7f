"""`plot_gradients`: what each layer passes forward, and what comes back to it."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...support.examples import examples_for
from ...support.files import PathLike
from ...support.tables import Array
from ...train.evaluator import ModelEvaluator
from ...train.health import Health, health_of
from ...train.step import Loss, check_model, loss_of
from ...train.tasks import Gradient
from ..diagrams.scene import short_path
from ..style import BLUE, GREEN, ORANGE, RED
from .charts import WORK, Plot, as_text, finish

MOST_ROWS = 1000


def plot_gradients(
    model: Any, X: Any, y: Any, path: PathLike | None = None, *, loss: Loss, axes: Any = None
) -> Figure:
    """For each layer: the spread of its outputs and of its weights' gradients, and its flat units.

    Embeddings and your own lists of weights show their gradients. `axes` are three of
    matplotlib's. The model does not change.

    >>> X, y = moons(20)
    >>> figure = plot_gradients(MLP(2, [4, 1]), X, y, loss=hinge)
    """
    check_model(model, loss)
    if not model.parameters():
        raise ValueError("the model has no parameters, so it has no gradients to show")
    data = examples_for(model, X, y)
    block = max(data.blocks, key=lambda block: len(block.rows))
    block = block.part(np.random.default_rng(0).permutation(len(block.rows))[:MOST_ROWS])
    gradient = Gradient("gradient", loss_of(model, loss))
    return health_figure(health_of(ModelEvaluator(model, loss), gradient, block, WORK), path, axes)


def health_figure(layers: list[Health], path: PathLike | None = None, axes: Any = None) -> Figure:
    axes = Plot(figsize=(12, 3.8), layout="constrained").subplots(1, 3) if axes is None else axes
    left, middle, right = axes
    sizes = [np.abs(layer.gradients) for layer in layers]
    spread(left, [layer.outputs for layer in layers], BLUE)
    spread(middle, [x[x > 0] for x in sizes], RED)
    middle.set_yscale("log" if any((np.isfinite(x) & (x > 0)).any() for x in sizes) else "linear")
    for i in (i for i, x in enumerate(sizes) if not x.any()):
        look = {"color": RED, "rotation": 90, "ha": "center", "va": "center", "weight": "bold"}
        middle.text(i, 0.5, "no gradient", transform=middle.get_xaxis_transform(), **look)
    for i in (i for i, layer in enumerate(layers) if not layer.outputs.size):
        look = {"color": "#555555", "rotation": 90, "ha": "center", "va": "center"}
        left.text(i, 0.5, "no neuron in use", transform=left.get_xaxis_transform(), **look)
    flat = [layer.flat for layer in layers]
    dead = [layer.dead.mean() if layer.dead.size else 0.0 for layer in layers]
    right.bar(range(len(flat)), flat, color=ORANGE, label="outputs on a flat part")
    right.bar(range(len(flat)), dead, 0.4, color=GREEN, label="dead units: flat for every row")
    if not any(flat):
        right.text(0.5, 0.3, "none", transform=right.transAxes, ha="center", color="#555555")
    right.set_ylim(0, 1.35)
    right.set_yticks([0, 0.5, 1])
    right.yaxis.set_major_formatter(PercentFormatter(1))
    right.legend(frameon=False, loc="upper left", borderaxespad=0, labelspacing=0.2)
    names = [as_text(short_path(layer.name.removesuffix(".rows"))) for layer in layers]
    stride, is_crowded = 1 + len(names) // 17, sum(len(name) + 2 for name in names) > 40
    for ax, title in zip(
        axes,
        ["Outputs", "Gradients of the weights, |∂L/∂w| > 0", "Flat outputs, dead units"],
        strict=True,
    ):
        ax.set(title=title, xlabel="layer", xlim=(-0.6, len(names) - 0.4))
        ax.set_xticks(range(len(names))[::stride], names[::stride], rotation=90 * is_crowded)
        figure = finish(ax, path if ax is right else None)
    return figure


def spread(ax: Any, samples: list[Array], colour: str) -> None:
    """A dot at the median, a bar over the middle half, and a line over the middle 90%."""
    for i, numbers in enumerate(samples):
        if len(numbers := numbers[np.isfinite(numbers)]):
            low, lower, median, upper, high = np.percentile(numbers, [5, 25, 50, 75, 95])
            ax.vlines([i, i], [low, lower], [high, upper], colour, linewidths=[1.5, 8])
            ax.plot(i, median, "o", color="white", markeredgecolor="black", markersize=6)
