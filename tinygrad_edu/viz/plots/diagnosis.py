"""The plots that go with a diagnosis in a notebook."""

import base64
import math

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...train.diagnosis.report import Diagnosis
from ..style import BLUE, RED
from .charts import Plot, finish, picture
from .health import health_figure


def images(report: Diagnosis) -> str:
    """As HTML."""
    figures = {}
    if len(report.sweep) > 1:
        figures["The loss after a short run at each rate"] = sweep_figure(report)
    if report.layers:
        figures["Each layer's outputs and gradients"] = health_figure(report.layers)
    if len(report.losses) > 1:
        figures["The loss at each step"] = steps_figure(report.losses)
    encoded = {title: base64.b64encode(picture(x, "png")).decode() for title, x in figures.items()}
    return "".join(
        f'<img alt="{title}" style="display:block;max-width:100%;max-height:19em" '
        f'src="data:image/png;base64,{text}">'
        for title, text in encoded.items()
    )


def sweep_figure(report: Diagnosis) -> Figure:
    ax = Plot(figsize=(6, 3.8), layout="constrained").subplots()
    runs = sorted((rate, loss) for rate, loss in report.sweep.items() if rate)
    lowest = min(loss for _, loss in runs)
    shown = [(rate, loss) for rate, loss in runs if loss < 1e4 * max(abs(lowest), 1e-2)]
    ax.plot([rate for rate, _ in shown], [loss for _, loss in shown], "o-", color=BLUE)
    if lost := [rate for rate, loss in runs if (rate, loss) not in shown]:
        top = ax.get_xaxis_transform()
        ax.plot(lost, [0.95] * len(lost), "x", color=RED, transform=top, label="diverged")
    if report.rate:
        ax.axvline(report.rate, color="#555555", linestyle=":", label="your rate")
    ax.set(xscale="log", yscale="log" if 0 < lowest < math.inf else "linear")
    ax.set(title="Loss after a short run", xlabel="learning rate")
    ax.set_xlim(runs[0][0] / 2, runs[-1][0] * 2)
    if lost or report.rate:
        ax.legend(frameon=False, loc="lower left")
    return finish(ax, None)


def steps_figure(losses: list[float]) -> Figure:
    ax = Plot(figsize=(6, 3.8), layout="constrained").subplots()
    ax.plot([min(loss, 1e100) for loss in losses], "o-", color=BLUE)
    is_wide = 0 < 20 * min(losses) < max(losses)
    ax.set(title="Loss", xlabel="step", yscale="log" if is_wide else "linear")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return finish(ax, None)
