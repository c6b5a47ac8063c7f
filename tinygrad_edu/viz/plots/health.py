"""`plot_gradients`: what each layer passes forward, and what comes back to it."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...engine import Value, topological_order
from ...graph.flatness import flat_slope
from ...graph.network import parameters_of
from ...graph.neurons import Place, find_calls, places
from ...nn import activation
from ...support.examples import Block, Examples, examples_for
from ...support.files import PathLike
from ...support.tables import Array
from ...train.evaluator import Evaluator, ModelEvaluator
from ...train.step import Loss, check_model, loss_of
from ...train.tasks import Gradient, Outputs, Task
from ..diagrams.scene import short_path
from ..style import BLUE, GREEN, ORANGE, RED
from .budget import work_for
from .charts import WORK, Plot, as_text, finish

MOST_ROWS = 1000
NUDGE = 1e-6


def plot_gradients(
    model: Any, X: Any, y: Any, path: PathLike | None = None, *, loss: Loss, axes: Any = None
) -> Figure:
    """For each layer: the spread of its outputs and of its weights' gradients, and its flat units.

    `axes` are three of matplotlib's. The model does not change.

    >>> X, y = moons(20)
    >>> figure = plot_gradients(MLP(2, [4, 1]), X, y, loss=hinge)
    """
    check_model(model, loss)
    data = examples_for(model, X, y)
    block = max(data.blocks, key=lambda block: len(block.rows))
    block = block.part(np.random.default_rng(0).permutation(len(block.rows))[:MOST_ROWS])
    if not places(model):
        raise ValueError("this picture is of layers, and the model holds no Neuron or Layer")
    seen: list[Place] = []

    def responses(x: Any, _: Any) -> list[list[Value]]:
        """For each use of a neuron: its output, and the outputs for a nudge either way."""
        outputs = np.array(model(x), dtype=object).ravel()
        graph = dict.fromkeys(topological_order(Value(0.0, outputs.tolist())), 0.0)
        calls = dict.fromkeys(find_calls(graph, model).values())
        seen[:] = [call.place for call in calls]
        bends = [(activation(call.place.neuron.nonlin), call.nodes[1]) for call in calls]
        return [[f(z), f(z - NUDGE), f(z + NUDGE)] for f, z in bends]

    evaluator = ModelEvaluator(model, loss)
    summed, count = sampled(evaluator, Gradient("gradient", loss_of(model, loss)), block)
    gradient = dict(zip(evaluator.values, np.abs(summed[:-1] / count).tolist(), strict=True))
    found, _ = sampled(evaluator, Outputs("responses", responses), block)
    layers: dict[str, list[int]] = defaultdict(list)
    for i, place in sorted(enumerate(seen), key=lambda pair: pair[1].rank):
        layers[place.layer].append(i)

    outputs, sizes, flat, dead = [], [], [], []
    for uses in layers.values():
        neurons = {seen[i].rank: seen[i].neuron for i in uses}
        outputs.append(found[:, uses, 0].ravel())
        sizes.append(np.array([gradient.get(p, 0.0) for p in parameters_of([*neurons.values()])]))
        f = activation(seen[uses[0]].neuron.nonlin)
        is_flat = np.abs(found[:, uses, 2] - found[:, uses, 1]) <= flat_slope(f) * 2 * NUDGE
        ranks = np.array([seen[i].rank for i in uses])
        flat.append(is_flat.mean())
        dead.append(np.mean([is_flat[:, ranks == rank].all() for rank in neurons]))

    axes = Plot(figsize=(12, 3.8), layout="constrained").subplots(1, 3) if axes is None else axes
    left, middle, right = axes
    spread(left, outputs, BLUE)
    spread(middle, [x[x > 0] for x in sizes], RED)
    middle.set_yscale("log" if any(x.any() for x in sizes) else "linear")
    right.bar(range(len(flat)), flat, color=ORANGE, label="outputs on a flat part")
    right.bar(range(len(flat)), dead, 0.4, color=GREEN, label="dead units: flat for every row")
    if not any(flat):
        right.text(0.5, 0.3, "none", transform=right.transAxes, ha="center", color="#555555")
    right.set_ylim(0, 1.35)
    right.set_yticks([0, 0.5, 1])
    right.yaxis.set_major_formatter(PercentFormatter(1))
    right.legend(frameon=False, loc="upper left", borderaxespad=0, labelspacing=0.2)
    names, stride = [as_text(short_path(name)) for name in layers], 1 + len(layers) // 9
    for ax, title in zip(
        axes, ["Outputs", "Gradients of the weights, |∂L/∂w| > 0", "Dead or saturated"], strict=True
    ):
        ax.set(title=title, xlabel="layer", xlim=(-0.6, len(names) - 0.4))
        ax.set_xticks(range(len(names))[::stride], names[::stride])
        figure = finish(ax, path if ax is right else None)
    return figure


def sampled(evaluator: Evaluator, task: Task, block: Block) -> tuple[Array, int]:
    """The result for as many rows as a picture can afford, and their number."""
    if not evaluator.prepare(task, Examples.of(block)):
        work = 5 * work_for(task.function, block)  # the graph is read as well as made
        block = block.part(slice(max(20, int(WORK / work))))
    return evaluator.evaluate(task, Examples.of(block))[0], len(block.rows)


def spread(ax: Any, samples: list[Array], colour: str) -> None:
    """A dot at the median, a bar over the middle half, and a line over the middle 90%."""
    for i, numbers in enumerate(samples):
        if len(numbers := numbers[np.isfinite(numbers)]):
            low, lower, median, upper, high = np.percentile(numbers, [5, 25, 50, 75, 95])
            ax.vlines([i, i], [low, lower], [high, upper], colour, linewidths=[1.5, 8])
            ax.plot(i, median, "o", color="white", markeredgecolor="black", markersize=6)
