"""A loss and its derivative at many scores at once. Boosting descends on these."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..engine import Value
from ..graph.gradients import gradients
from ..support.examples import Block
from ..support.pace import Pace
from ..support.tables import Array
from ..train.step import Loss, checked_loss, loss_of
from ..vectorize.plan import Run
from ..vectorize.purity import examine
from ..vectorize.replay import Replay


class LossSlopes(Replay):
    learns = "x"

    def __init__(self, loss: Loss, y: Array, calls: int) -> None:
        super().__init__(loss_of(Value, loss), [], "auto", examine(loss))
        self.loss, self.y, self.rows, self.pace = loss, y, np.arange(len(y)), Pace(calls * len(y))
        self.prepare(self.block(np.linspace(-0.7, 0.3, len(y))))

    def block(self, scores: Array) -> Block:
        return Block(self.rows, (scores, self.y), ("scores", "y"))

    def at(self, scores: Array) -> Array:
        """Two rows: ℓ(ŷᵢ, yᵢ) and ∂ℓ/∂ŷᵢ for each example."""
        return self(self.block(scores))

    def on_arrays(self, runs: Iterator[Run], count: int) -> Array:
        return np.hstack([np.stack([r.outputs[:, 0], r.gradient * len(r.outputs)]) for r in runs])

    def on_scalars(self, examples: Iterable[list[Any]]) -> Array:
        def one(score: float, target: Any) -> tuple[float, float]:
            loss = checked_loss(self.loss(output := Value(score), target))
            return loss.data, gradients(loss).get(output, 0.0)

        return np.array([one(*example) for example in examples]).T
