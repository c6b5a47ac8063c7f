"""A loss and its derivative at many scores at once. Boosting descends on these."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..engine import Value
from ..graph.gradients import gradients
from ..support.examples import Examples
from ..support.tables import Array
from ..train.evaluator import Evaluator
from ..train.step import Loss, loss_of
from ..train.tasks import Task
from ..vectorize.plan import BatchRun


class Slopes(Task):
    """Two rows: ℓ(ŷᵢ, yᵢ) and ∂ℓ/∂ŷᵢ for each example."""

    learns = "x"

    def __init__(self, loss: Loss) -> None:
        super().__init__("slopes", loss_of(self.as_output, loss))

    def as_output(self, score: float) -> Value:
        self.output = Value(score)
        return self.output

    def on_arrays(self, runs: Iterator[BatchRun], count: int, values: list[Value]) -> Array:
        return np.hstack([np.stack([r.outputs[:, 0], r.gradient * len(r.outputs)]) for r in runs])

    def on_scalars(self, results: Iterator[Any], values: list[Value]) -> Array:
        return np.array([(loss.data, gradients(loss).get(self.output, 0.0)) for loss in results]).T


class LossSlopes:
    """A loss for fixed targets, to be evaluated about `calls` times."""

    def __init__(self, loss: Loss, y: Array, calls: int) -> None:
        self.evaluator, self.task = Evaluator(loss), Slopes(loss)
        self.evaluator.timer.total = calls * len(y)
        self.scores = np.linspace(-0.7, 0.3, len(y))  # the examples read this very array
        self.examples = Examples({"scores": self.scores, "y": y})
        self.evaluator.prepare(self.task, self.examples)

    def at(self, scores: Array) -> Array:
        """Two rows: ℓ(ŷᵢ, yᵢ) and ∂ℓ/∂ŷᵢ for each example."""
        self.scores[:] = scores
        return self.evaluator.evaluate(self.task, self.examples)[0]
