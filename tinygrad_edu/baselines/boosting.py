"""Boosting is gradient descent on ŷ, the vector of the ensemble's scores on the training points."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import losses
from ..support.checks import check_count, check_number
from ..support.tables import Array
from ..train.step import DivergenceError, Loss
from .estimator import Estimator
from .slopes import LossSlopes
from .stumps import TIE, Stump, StumpSearch


@dataclass(eq=False)
class Boosting(Estimator):
    """H = Σ αₜ·hₜ, starting from H = 0. A subclass says where downhill is, and how far to go."""

    def downhill(self, scores: Array, y: Array) -> Array:
        """-∇L(ŷ), or any positive multiple of it."""
        raise NotImplementedError

    def step_size(self, scores: Array, y: Array, h: Array, direction: Array) -> float:
        """α. It sets `stop_reason_` if this round is the last, and may return 0 to add nothing."""
        raise NotImplementedError

    def boost(self, X: Array, y: Array, rounds: int) -> None:
        search, scores = StumpSearch(X), np.zeros(len(X))
        self.stumps_: list[Stump] = []
        self.alphas_: list[float] = []
        self.stop_reason_ = ""  # stays empty if every round ran
        for _ in range(check_count("rounds", rounds)):
            direction = self.downhill(scores, y)
            stump = search.best(direction)
            h = stump(X)
            if alpha := self.step_size(scores, y, h, direction):
                self.stumps_.append(stump)
                self.alphas_.append(alpha)
                scores += alpha * h
            if self.stop_reason_:
                break

    def scores(self, X: Array) -> Array:
        total = np.zeros(len(X))
        for start in range(0, len(X), 4096):  # a block of rows stays in the cache for every stump
            block, part = np.asfortranarray(X[start : start + 4096]), total[start : start + 4096]
            for alpha, stump in zip(self.alphas_, self.stumps_, strict=True):
                part += alpha * stump(block)
        return total


@dataclass(eq=False)
class AdaBoost(Boosting):
    """Boosting with the loss exp(-yŷ), for which the direction and the best step have formulas.

    For each round it keeps `errors_` (ε), `alphas_`, `weights_` and `bounds_`.
    """

    rounds: int = 50

    def learn(self, X: Array, y: Array) -> None:
        self.errors_: list[float] = []
        self.mistakes: list[Array] = []  # a bit for each example, from which the weights follow
        self.examples = len(y)
        self.boost(X, y, self.rounds)

    def downhill(self, scores: Array, y: Array) -> Array:
        return y * normalized_exp(-y * scores)  # the weights are pᵢ ∝ exp(-yᵢŷᵢ)

    def step_size(self, scores: Array, y: Array, h: Array, direction: Array) -> float:
        is_wrong = h != y
        error = float(np.abs(direction) @ is_wrong)
        if error >= 0.5 - TIE:
            self.stop_reason_ = "every stump has error 1/2, so none leads downhill"
            return 0.0
        if error == 0:
            self.stop_reason_ = "one stump has error 0, so it decides alone"
        self.errors_.append(error)
        self.mistakes.append(np.packbits(is_wrong))
        return 0.5 * math.log((1 - error) / max(error, 1e-300))  # large but finite at ε = 0

    @property
    def weights_(self) -> Array:
        """Row t holds the weights on the examples that round t faced."""
        weights = np.empty((len(self.alphas_), self.examples))
        margins = np.zeros(self.examples)
        for t, (alpha, bits) in enumerate(zip(self.alphas_, self.mistakes, strict=True)):
            weights[t] = normalized_exp(-margins)
            margins += np.where(np.unpackbits(bits, count=self.examples), -alpha, alpha)
        return weights

    @property
    def bounds_(self) -> Array:
        """∏ 2√(ε(1-ε)) up to each round: the mean loss, which bounds the training error."""
        errors = np.array(self.errors_)
        return np.cumprod(2 * np.sqrt(errors * (1 - errors)))


def normalized_exp(exponents: Array) -> Array:
    weights = np.exp(exponents - exponents.max())  # the shift cancels, and prevents overflow
    return weights / weights.sum()  # type: ignore[no-any-return]


@dataclass(eq=False)
class GradientBoosting(Boosting):
    """Boosting for any `loss(score, target)` written in Values, with ∇L from the engine.

    step  a fixed α, or None for a line search
    task  "classification" (the loss sees -1 and +1), "regression", or "auto" to go by the loss
          and, for a loss of your own, by whether y has exactly two values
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
        if y is None or y.dtype.kind not in "iuf":
            return y is not None
        is_regression_loss = self.loss in (losses.squared_error, losses.absolute_error)
        return not is_regression_loss and len(np.unique(y)) == 2

    def learn(self, X: Array, y: Array) -> None:
        if not callable(self.loss):
            raise TypeError(f"loss: expected a function such as losses.logistic, got {self.loss!r}")
        if y.ndim > 1:
            raise ValueError(f"y: expected one column, got {y[0].size}")
        if self.step is not None:
            check_number("step", self.step, positive=True)
        self.losses_: list[float] = []  # the mean at the start of each round
        self.slopes = LossSlopes(self.loss, y)
        try:
            self.boost(X, y, self.rounds)
        except OverflowError as error:
            raise DivergenceError(f"boosting diverged: {error}. Try a smaller step.") from error
        del self.slopes  # it holds the training data

    def downhill(self, scores: Array, y: Array) -> Array:
        values, slopes = found = self.slopes(scores)
        if not np.isfinite(found).all():
            raise OverflowError("the loss or its gradient is not finite")
        self.losses_.append(float(values.mean()))
        return -slopes  # type: ignore[no-any-return]

    def step_size(self, scores: Array, y: Array, h: Array, direction: Array) -> float:
        descent = float(direction @ h)
        if descent <= TIE * np.abs(direction).sum():
            self.stop_reason_ = "no stump leads downhill"
            return 0.0
        if self.step is not None:
            return self.step
        alpha = line_search(lambda a: float(self.slopes(scores + a * h)[1] @ h), -descent)
        if alpha <= TIE * max(self.alphas_, default=0.0):
            self.stop_reason_ = "the loss has a kink here, and the best stump cannot get past it"
            return 0.0
        return alpha


def line_search(slope_at: Callable[[float], float], first_slope: float) -> float:
    """The α at which the loss stops falling. Its slope at 0 is `first_slope`, which is negative."""
    low, low_slope, high, high_slope = 0.0, first_slope, math.inf, math.inf
    alpha = 1.0
    for attempt in range(200):
        try:
            slope = slope_at(alpha)
        except (ArithmeticError, ValueError):  # too far: overflow, or outside the loss's domain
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
