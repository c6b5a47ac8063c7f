"""Loss curves, decision boundaries and 1-D fits. Each returns its Figure, and needs no display."""

from __future__ import annotations

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...support.files import PathLike, write_file
from ...train import History
from ..style import BLUE, ORANGE, SERIES, printable
from .fields import Field, centred, votes

MARKERS = "os^DvP*Xph"
RESOLUTION = 200
SECONDS = 1.5  # that a model on the scalar engine gets for one picture


class Plot(Figure):
    """A Figure that shows in a notebook whether or not pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        return picture(self, "png")


def plot_loss(
    history: History | Mapping[str, History], path: PathLike | None = None, *, ax: Any = None
) -> Figure:
    """Loss against epoch, for one run or for several by name."""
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
            lines += ax.plot(run.val_loss, linestyle="--", **look)
            names.append("validation" if len(runs) == 1 else f"{names[-1]}, validation")
    losses = [loss for run in runs.values() for loss in run.loss + run.val_loss]
    if losses and min(losses) > 0 and max(losses) > 20 * min(losses):
        ax.set_yscale("log")
    ax.set(xlabel="epoch", ylabel="mean loss")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(ax, lines, names, frameon=False)
    return finish(ax, path)


def plot_boundary(
    model: Any, X: Any, y: Any, path: PathLike | None = None, *, ax: Any = None
) -> Figure:
    """The class that a network or an estimator gives each point of the plane, under the data."""
    field = Field.around(X, y, 2)
    ax = ax or new_axes()
    side, clarity = (
        v.reshape(RESOLUTION, -1)
        for v in votes(model, field, field.sample(model, RESOLUTION, SECONDS))
    )
    colours = to_rgba_array(SERIES)[side % len(SERIES)]
    colours[..., 3] = 0.08 + 0.3 * clarity
    extent = np.column_stack([field.low, field.high]).ravel()
    ax.imshow(colours, extent=extent, origin="lower", aspect="auto", interpolation="bilinear")
    for winner in np.unique(side)[1:]:
        lead = np.where(side == winner, 1, -1) * (clarity + 1e-9)
        ax.contour(lead, [0], extent=extent, colors="#333333", linewidths=1)
    dots = {"s": 22, "edgecolors": "white", "linewidths": 0.5, "rasterized": len(field.X) > 5000}
    has_outputs = side.max() > 1 and not hasattr(model, "classes_")  # then a label is its output
    handles = []
    for i, label in enumerate(field.classes):
        k = (int(label) if has_outputs else i) % len(SERIES)
        handles.append(
            ax.scatter(*field.X[field.y == label].T, c=SERIES[k], marker=MARKERS[k], **dots)
        )
    if handles:
        names = [as_text(label) for label in field.classes]
        legend(
            ax,
            handles,
            names,
            loc="upper right",
            frameon=True,
            framealpha=0.9,
            handletextpad=0.1,
            borderpad=0.3,
        )
    else:
        ax.scatter(*field.X.T, c=np.where(centred(field.y, field.y) > 0, ORANGE, BLUE), **dots)
    ax.set(xlabel="x[0]", ylabel="x[1]", xlim=extent[:2], ylim=extent[2:])
    return finish(ax, path)


def plot_fit(model: Any, X: Any, y: Any, path: PathLike | None = None, *, ax: Any = None) -> Figure:
    """A model of one input as a curve through its data."""
    field = Field.around(X, y, 1)
    ax = ax or new_axes()
    line = field.grid(600, model)
    ax.scatter(field.X, field.y, s=14, color=BLUE, alpha=0.6, linewidths=0, label="data")
    ax.plot(
        line.ravel(), field.sample(model, 600, SECONDS), color=ORANGE, linewidth=2.5, label="model"
    )
    ax.set(xlabel="x", ylabel="y")
    ax.legend(frameon=False, loc="best" if len(field.X) < 5000 else "upper right")
    return finish(ax, path)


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
