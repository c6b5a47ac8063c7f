"""Loss curves, decision boundaries and 1-D fits. Each returns its Figure, and needs no display."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...support.files import PathLike, write_file
from ...support.tables import Array
from ...train import History
from ..style import BLUE, ORANGE, SERIES, printable
from .fields import Field, votes

MARKERS = "os^DvP*Xph"
HEIGHTS = LinearSegmentedColormap.from_list("heights", [BLUE, "#f4f4f4", ORANGE])
RESOLUTION = 200
WORK = 1_500_000  # that a model on the scalar engine gets for one picture


class Plot(Figure):
    """A Figure that shows in a notebook whether or not pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        return picture(self, "png")


def plot_loss(
    history: History | Mapping[str, History], path: PathLike | None = None, *, ax: Any = None
) -> Figure:
    """Loss against epoch, for one run or for several by name.

    It is saved if there is a `path`, and drawn into `ax` if you give matplotlib axes.

    >>> X, y = moons(20)
    >>> figure = plot_loss({"small": fit(MLP(2, [1]), X, y, loss=hinge)})
    """
    runs = history if isinstance(history, Mapping) else {"training": history}
    ax = ax or new_axes()
    if not all(isinstance(run, History) for run in runs.values()):
        raise TypeError("expected a History, or a dict of them; wrap a list as History(losses)")
    lines, names = [], []
    for i, (name, run) in enumerate(runs.items()):
        look = {"color": SERIES[i % len(SERIES)], "marker": "." if len(run.loss) < 20 else None}
        lines += ax.plot(run.loss, **look)
        names.append(as_text(name))
        if run.val_loss:
            if len(runs) == 1:  # dashes alone are lost in a long, noisy curve
                look["color"] = ORANGE
            lines += ax.plot(run.val_loss, linestyle="--", **look)
            names.append("validation" if len(runs) == 1 else f"{names[-1]}, validation")
    losses = [loss for run in runs.values() for loss in run.loss + run.val_loss]
    if losses and min(losses) > 0 and max(losses) > 20 * min(losses):
        ax.set_yscale("log")
    ax.set(xlabel="epoch", ylabel="mean loss")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    legend(ax, lines, names, frameon=False)
    return finish(ax, path)


def plot_boundary(
    model: Any, X: Any, y: Any, path: PathLike | None = None, *, ax: Any = None
) -> Figure:
    """What a network or an estimator says at each point of the plane, under the data.

    X has two columns.
    It is saved if there is a `path`, and drawn into `ax` if you give matplotlib axes.

    >>> X, y = moons(20)
    >>> figure = plot_boundary(MLP(2, [4, 1]), X, y)
    """
    field = Field.around(X, y, 2)
    ax = ax or new_axes()
    found = field.sample(model, RESOLUTION, WORK)
    extent = np.column_stack([field.low, field.high]).ravel()
    image = {"extent": extent, "origin": "lower", "aspect": "auto", "interpolation": "bilinear"}
    if classes := field.classes(model, found):
        side, clarity = (v.reshape(RESOLUTION, -1) for v in votes(model, field, found))
        ax.imshow(tinted(side, clarity), **image)
        for winner in np.unique(side)[1:]:
            lead = np.where(side == winner, 1, -1) * (clarity + 1e-9)
            ax.contour(lead, [0], extent=extent, colors="#333333", linewidths=1)
        scatter_classes(ax, field.X, *classes)
    else:  # the model and the data share one scale of colours
        scale = {"cmap": HEIGHTS, "vmin": field.y.min(), "vmax": field.y.max()}
        ax.imshow(found.reshape(RESOLUTION, -1), alpha=0.7, **image, **scale)
        dots = ax.scatter(
            *field.X.T, c=field.y, s=24, edgecolors="#333333", linewidths=0.5, **scale
        )
        ax.figure.colorbar(dots, ax=ax, label="y")
    across, up = map(as_text, field.axis_names)
    ax.set(xlabel=across, ylabel=up, xlim=extent[:2], ylim=extent[2:])
    return finish(ax, path)


def plot_fit(model: Any, X: Any, y: Any, path: PathLike | None = None, *, ax: Any = None) -> Figure:
    """A model of one input as a curve through its data, or as a band for each class.

    X has one column.
    It is saved if there is a `path`, and drawn into `ax` if you give matplotlib axes.

    >>> figure = plot_fit(MLP(1, [4, 1]), *curve())
    """
    field = Field.around(X, y, 1)
    ax = ax or new_axes()
    found = field.sample(model, 600, WORK)
    if (found.ndim > 1 or hasattr(model, "classes_")) and (classes := field.classes(model, found)):
        names, sides = classes
        extent = field.low[0], field.high[0], -0.5, len(names) - 0.5
        ax.imshow(tinted(*votes(model, field, found))[None], extent=extent, aspect="auto")
        scatter_classes(ax, np.column_stack([field.X, sides]), names, sides)
        ax.get_legend().remove()
        ax.set_yticks(range(len(names)), map(as_text, names))
        ax.set(ylabel="true class", title="The background is the model's class")
    else:
        ax.scatter(field.X, field.y, s=14, color=BLUE, alpha=0.6, linewidths=0, label="data")
        ax.plot(field.grid(600, model).ravel(), found, color=ORANGE, linewidth=2.5, label="model")
        ax.set(ylabel="y")
        ax.legend(frameon=False, loc="best" if len(field.X) < 5000 else "upper right")
    ax.set(xlabel=as_text(field.axis_names[0]))
    return finish(ax, path)


def tinted(side: Array, clarity: Array) -> Array:
    colours: Array = to_rgba_array(SERIES)[side % len(SERIES)]
    colours[..., 3] = 0.08 + 0.3 * clarity
    return colours


def scatter_classes(ax: Any, points: Array, names: list[str], sides: Array) -> None:
    dots = {"s": 22, "edgecolors": "white", "linewidths": 0.5, "rasterized": len(points) > 5000}
    shown = np.unique(sides).tolist()
    handles = [
        ax.scatter(*points[sides == k].T, c=SERIES[k % 10], marker=MARKERS[k % 10], **dots)
        for k in shown
    ]
    look = {"frameon": True, "framealpha": 0.9, "handletextpad": 0.1, "borderpad": 0.3}
    legend(ax, handles, [as_text(names[k]) for k in shown], loc="upper right", **look)


def legend(ax: Any, handles: list[Any], names: list[str], **look: Any) -> None:
    """The names go in afterwards, because matplotlib 3.9 drops any that starts with _."""
    texts = ax.legend(handles, ["name"] * len(names), **look).get_texts()
    for text, name in zip(texts, names, strict=True):
        text.set_text(name)


def as_text(text: object) -> str:
    return printable(text).replace("$", r"\$")  # matplotlib would read $...$ as a formula


def new_axes() -> Any:
    return Plot(figsize=(6, 4.2), layout="constrained").subplots()


def finish(ax: Any, path: PathLike | None) -> Figure:
    ax.spines[["top", "right"]].set_visible(False)
    figure: Figure = ax.figure
    if path is not None:
        save_figure(figure, path)
    return figure


def save_figure(figure: Figure, path: PathLike) -> Path:
    return write_file(path, picture(figure, Path(path).suffix[1:].lower() or "png"))


def picture(figure: Figure, format: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=format, dpi=120)
    return buffer.getvalue()
