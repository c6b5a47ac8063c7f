"""Boosting for any loss that is written in Values."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import losses
from ..engine import Value
from ..support.checks import check_count, check_number
from ..support.tables import Array
from ..train.step import DivergenceError, Loss
from .boosting import Boosting
from .slopes import LossSlopes
from .stumps import TIE


@dataclass(eq=False)
class GradientBoosting(Boosting):
    """Boosting for any `loss(score, target)` written in Values, with ∇L from the engine.

    step  a fixed α, or None for a line search
    task  "classification" (the loss sees -1 and +1), "regression", or "auto" to go by the loss
          or, for a loss of your own, by y: text, bools and ±1 are classes

    It takes up to `rounds` stumps.

    >>> X, y = curve()
    >>> GradientBoosting(rounds=50).fit(X, y).score(X, y) > 0.9
    True
    """

    loss: Loss = losses.squared_error
    rounds: int = 100
    step: float | None = None
    task: str = "auto"

    def classifies(self, y: Any = None) -> bool:
        if self.task not in ("auto", "classification", "regression"):
            raise ValueError(
                f"task: expected auto, classification or regression; got {self.task!r}"
            )
        if self.task != "auto":
            return self.task == "classification"
        if self.loss in (losses.hinge, losses.logistic, losses.exponential):
            return True
        if y is not None and y.dtype.kind not in "iuf":
            return True
        if self.loss in (losses.squared_error, losses.absolute_error):
            return False
        if y is None:
            return rewards_margin(self.loss)
        labels = np.unique(y).tolist()
        if len(labels) == 2 and labels != [-1, 1] and not rewards_margin(self.loss):
            raise ValueError(
                f"y has just the two values {labels[0]} and {labels[1]}. Should your loss see them "
                'as -1 and +1, or as they are? Pass task="classification" or task="regression"'
            )
        return len(labels) == 2

    def learn(self, X: Array, y: Array) -> None:
        if not callable(self.loss):
            raise TypeError(f"loss: expected a function such as losses.logistic, got {self.loss!r}")
        if y.ndim > 1:
            raise ValueError(f"y: expected one column, got {y[0].size}")
        if self.step is not None:
            check_number("step", self.step, positive=True)
        self.losses_: list[float] = []  # the mean at the start of each round
        each_round = 1 if self.step else 10  # a search takes some 10
        calls = check_count("rounds", self.rounds) * each_round
        self._slopes, self._blur = LossSlopes(self.loss, y, calls), 0.0
        try:
            self.boost(X, y, self.rounds)
        except OverflowError as error:
            raise DivergenceError(f"boosting diverged: {error}. Try a smaller step.") from error
        del self._slopes  # it holds the training data

    def blurred_slopes(self, scores: Array) -> Array:
        """∂ℓ/∂ŷ, averaged over ±`_blur`."""
        if not self._blur:
            return self._slopes.at(scores)[1]  # type: ignore[no-any-return]
        below, above = (self._slopes.at(scores + shift)[0] for shift in (-self._blur, self._blur))
        return (above - below) / (2 * self._blur)  # type: ignore[no-any-return]

    def downhill(self, scores: Array, y: Array) -> Array:
        values, slopes = found = self._slopes.at(scores)
        if not np.isfinite(found).all():
            raise OverflowError("the loss or its gradient is not finite")
        self.losses_[len(self.stumps_) :] = [float(values.mean())]
        return -(self.blurred_slopes(scores) if self._blur else slopes)

    def step_size(self, scores: Array, y: Array, h: Array, direction: Array) -> float:
        descent = float(direction @ h)
        if descent <= TIE * np.abs(direction).sum():
            alpha = 0.0
            if not self._blur:
                self.stop_reason_ = "no stump leads downhill"
                return alpha
        elif self.step is not None:
            return self.step
        else:
            alpha = line_search(
                lambda a: float(self.blurred_slopes(scores + a * h) @ h),
                -descent,
                self._blur or 1.0,
            )
        return self.past_kinks(scores, alpha)

    def past_kinks(self, scores: Array, alpha: float) -> float:
        """At a kink, every single stump may go uphill though a sum of them goes down.

        So once stuck, we blur the loss until it is smooth, and sharpen it as the steps shrink.
        """
        negligible = 1e-9 * max(self.alphas_, default=0.0)
        if not self._blur and alpha <= max(negligible, 1e-50):
            self._blur, alpha = self.longest_way_down(scores), 0.0
        elif alpha < self._blur / 20:
            self._blur /= 2
        if 0 < self._blur <= max(negligible, 1e-50):
            self.stop_reason_ = "the steps have shrunk to the size of rounding"
        return alpha

    def longest_way_down(self, scores: Array) -> float:
        """How far the scores would move, each on its own, until no loss falls any further."""
        slopes = self._slopes.at(scores)[1]
        down, pull = -np.sign(slopes), float(np.abs(slopes).sum())

        def remaining_pull(distance: float) -> float:
            falling = np.minimum(self._slopes.at(scores + distance * down)[1] * down, 0)
            return float(falling.sum()) + 1e-9 * pull

        return max(line_search(remaining_pull, -pull), 1e-50)


def rewards_margin(loss: Loss) -> bool:
    """Whether a score far beyond the label +1 costs no more than 1 does, as in no regression."""
    try:
        return bool(loss(Value(20.0), 1.0) <= loss(Value(1.0), 1.0))
    except ArithmeticError, ValueError:  # 20 is outside its domain
        return False


def line_search(
    slope_at: Callable[[float], float], first_slope: float, alpha: float = 1.0
) -> float:
    """The α at which the loss stops falling. Its slope at 0 is `first_slope`, which is negative."""
    low, low_slope, high, high_slope = 0.0, first_slope, math.inf, math.inf
    for attempt in range(200):
        try:
            slope = slope_at(alpha)
        except ArithmeticError, ValueError:  # too far: overflow, or outside the loss's domain
            slope = math.inf
        if abs(slope) <= 1e-13 * -first_slope:
            return alpha
        if slope < 0:
            low, low_slope = alpha, slope
        else:
            high, high_slope = alpha, slope
        if high == math.inf:
            alpha *= 4
        elif high - low <= 1e-14 * high:
            break
        elif attempt % 3 == 2 or not math.isfinite(high_slope):
            alpha = (low + high) / 2  # halving is sure, where the secant is only quick
        else:
            alpha = low + (high - low) * low_slope / (low_slope - high_slope)
    return low
