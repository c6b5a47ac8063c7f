"""A loss and its derivative at many scores at once. Boosting descends on these."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from ..engine import Value
from ..graph.gradients import gradients
from ..support.tables import Array
from ..train.step import Loss, checked_loss
from ..vectorize.guards import check_agreement, check_targets, strictly
from ..vectorize.plan import Plan, as_columns
from ..vectorize.snapshot import Snapshot
from ..vectorize.trace import leaving_no_mark, trace
from ..vectorize.unknown import NotVectorizable


class LossSlopes:
    """Called with scores, it returns two rows: ℓ(ŷᵢ, yᵢ) and ∂ℓ/∂ŷᵢ for each example."""

    def __init__(self, loss: Loss, y: Array) -> None:
        self.loss, self.y = loss, y
        self.plan: Plan | None = None
        with suppress(NotVectorizable):
            snapshot = Snapshot(loss)
            traced = trace(lambda s, t: checked_loss(loss(Value(s), t)), [(), ()], [], snapshot)
            check_targets(traced, np.zeros(len(y)), y, "y")
            plan = Plan(traced, learns_from_x=True)
            scores, targets = np.array([0.3, -0.7]), y[[0, -1]]
            with leaving_no_mark(snapshot):
                check_agreement(
                    lambda: self.on_values(scores, targets),
                    lambda: on_arrays(plan, scores, targets),
                )
            self.plan = plan

    def __call__(self, scores: Array) -> Array:
        if self.plan:
            with suppress(FloatingPointError), strictly():
                return on_arrays(self.plan, scores, self.y)
        return self.on_values(scores, self.y)

    def on_values(self, scores: Array, y: Array) -> Array:
        def one(score: float, target: Any) -> tuple[float, float]:
            loss = checked_loss(self.loss(output := Value(score), target))
            return loss.data, gradients(loss).get(output, 0.0)

        return np.array([*map(one, scores.tolist(), y.tolist())]).T


def on_arrays(plan: Plan, scores: Array, y: Array) -> Array:
    losses, values, local_grads = plan.forward(np.zeros(0), as_columns(scores), as_columns(y))
    slopes = plan.backward(np.ones(losses.shape), values, local_grads)[1]
    return np.concatenate([losses, np.zeros(losses.shape) if slopes is None else slopes])
