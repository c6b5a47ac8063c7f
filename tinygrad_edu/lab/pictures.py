"""What the page shows of a run, at the weights that its Values hold."""

import math
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from ..graph.network import layers_of
from ..nn import activation
from ..support.examples import Examples
from ..support.tables import Array, ignoring_flags
from ..train.health import is_flat
from ..train.step import loss_of
from ..train.tasks import Gradient, Outputs, Task
from ..viz.diagrams.network import MOST_NEURONS
from ..viz.pages import frames
from ..viz.style import number
from .run import Run
from .settings import FEATURES

MOST_BATCHES = 25  # smaller ones are joined, to bound a picture's time
EDGE_DECADES, BAR_DECADES = 3, 6  # of gradients, from the thickest or the tallest down to none


class Pictures:
    def __init__(self, run: Run) -> None:
        self.run, self.layers, problem = run, layers_of(run.network), run.problem
        self.nonlin, region = self.layers[0][0].nonlin, problem.region
        probe = np.zeros((1, len(problem.classes)) if problem.classes else 1)
        self.camera = frames.Camera(run.network, region, probe)
        self.sizes = [len(problem.features), *map(len, self.layers)]
        self.shown = sum(min(size, MOST_NEURONS) for size in self.sizes)
        place = {p: i for i, p in enumerate(run.parameters)}
        self.edges = [place[w] for w in frames.shown_weights(self.layers)]
        self.by_layer = [[place[w] for n in layer for w in n.w] for layer in self.layers]

        def with_grid(rows: Array, steps: int) -> Examples:
            grid = problem.inputs(region.grid(steps, run.network))
            return Examples({"X": np.vstack([rows, grid])})

        self.plane = with_grid(problem.X, self.camera.steps)
        self.maps = with_grid(problem.X[problem.train], frames.MAP)
        self.outputs = Outputs("outputs", run.network)
        self.insides = Outputs("insides", self.responses)
        self.gradient = Gradient("gradient with no dropout", loss_of(run.network, run.loss))

    def evaluate(self, task: Task, examples: Examples) -> Array:
        return self.run.trainer.evaluate(task, examples)[0]

    def responses(self, x: Any) -> list[Any]:
        """The shown neurons' outputs, and then the sum inside each hidden one that has a bend."""
        columns = frames.responses(self.layers, x)
        sums = [h.inputs[0] for column in columns[1:-1] for h in column if self.nonlin != "linear"]
        return [*frames.shown(columns), *sums]

    def scenery(self) -> dict[str, Any]:
        problem, region = self.run.problem, self.run.problem.region
        parts = [region._replace(X=region.X[rows], y=region.y[rows]) for rows in problem.parts]
        return self.camera.scenery(*parts, target=problem.names[-1], classes=problem.classes) | {
            "sizes": self.sizes,
            "guess": self.run.guess,
            "inputs": [FEATURES[name].title for name in problem.features],
            "offered": {"features": problem.offered, "loss": problem.losses},
        }

    def frame(self, weight: int) -> dict[str, Any]:
        """`weight` is the parameter to report on, by number. A part that overflows is left out."""
        run = self.run
        found: dict[str, Any] = {
            "epoch": run.epoch,
            "losses": [number(loss) for loss in run.losses],
            "curves": run.curves,
            "warning": run.warning,
            "hasDiverged": run.has_diverged,
            "weight": {
                "number": weight,
                "data": number(run.parameters[weight].data),
                "grad": "overflows",
            },
        }
        with ignoring_flags():
            with suppress(FloatingPointError):
                found |= self.scored(self.evaluate(self.outputs, self.plane))
            with suppress(FloatingPointError):
                found |= self.neurons(self.evaluate(self.insides, self.maps))
            with suppress(FloatingPointError):
                grads, sizes = self.gradients()
                found |= self.flow(sizes)
                found["weight"] |= {"grad": number(grads[weight])}
        return found

    def worst_row(self) -> int:
        """The training row with the highest loss."""
        trainer, train = self.run.trainer, self.run.problem.train
        try:
            return int(train[self.evaluate(trainer.losses, trainer.data).argmax()])
        except FloatingPointError:
            raise OverflowError("the loss overflows, so no point is the worst") from None

    def scored(self, outputs: Array) -> dict[str, Any]:
        """From any model's outputs for `plane`, which has the data's rows and then the grid."""
        problem = self.run.problem
        on_rows, on_grid = np.split(problem.scores(outputs), [len(problem.X)])
        return self.camera.view(on_grid) | {"marks": problem.marks(on_rows)}

    def neurons(self, found: Array) -> dict[str, Any]:
        on_rows, on_grid = np.split(found, [len(self.run.problem.train)])
        dead = self.dead(on_rows[:, self.shown :])
        return frames.insides(self.layers, on_grid[:, : self.shown]) | {"dead": dead}

    def dead(self, sums: Array) -> list[list[bool]]:
        """For each hidden layer, which of its neurons are flat at every training row."""
        is_dead = map(bool, np.ravel(is_flat(activation(self.nonlin), sums).all(axis=0)))
        return [[*islice(is_dead, len(layer))] for layer in self.layers[:-1]]

    def gradients(self) -> tuple[Array, Array]:
        """The training loss's gradient, and its mean size in a batch.

        On a plateau the batches cancel, and the first no longer shows how much flows back.
        """
        rows, count = self.run.trainer.data.blocks[0], self.run.trainer.data.count
        batch = max(self.run.stages[-1].settings.batch or count, math.ceil(count / MOST_BATCHES))
        batches = Examples.of(*rows.chunks(batch))
        sums = np.array(self.run.trainer.evaluate(self.gradient, batches))[:, :-1] / count
        return sums.sum(axis=0), np.abs(sums).sum(axis=0)

    def flow(self, sizes: Array) -> dict[str, Any]:
        edges, layers = sizes[self.edges], np.array([sizes[x].mean() for x in self.by_layer])
        return {
            "gradients": on_log_scale(edges, EDGE_DECADES),
            "gradientSpan": [float(edges.max()) / 10**EDGE_DECADES, float(edges.max())],
            "layerGradients": layers.tolist(),
            "layerBars": on_log_scale(layers, BAR_DECADES),
        }


def on_log_scale(sizes: Array, decades: int) -> str:
    return frames.signed((1 + np.log10(sizes / (sizes.max() or 1)) / decades).clip(0, 1))
