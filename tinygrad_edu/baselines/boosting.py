"""Boosting is gradient descent on ŷ, the vector of the ensemble's scores on the training points."""

import math
from dataclasses import dataclass

import numpy as np

from ..support.checks import check_count
from ..support.tables import Array
from .estimator import Estimator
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
        while len(self.stumps_) < check_count("rounds", rounds) and not self.stop_reason_:
            direction = self.downhill(scores, y)
            stump = search.best(direction)
            h = stump(X)
            if alpha := self.step_size(scores, y, h, direction):
                self.stumps_.append(stump)
                self.alphas_.append(alpha)
                scores += alpha * h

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

    It takes up to `rounds` stumps.

    >>> X, y = moons(20)
    >>> AdaBoost(rounds=30).fit(X, y).score(X, y)
    1.0
    """

    rounds: int = 50

    def learn(self, X: Array, y: Array) -> None:
        self.errors_: list[float] = []
        self._mistakes: list[Array] = []  # a bit for each example, from which the weights follow
        self._examples = len(y)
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
        self._mistakes.append(np.packbits(is_wrong))
        return 0.5 * math.log((1 - error) / max(error, 1e-300))  # large but finite at ε = 0

    @property
    def weights_(self) -> Array:
        """Row t holds the weights on the examples that round t faced."""
        weights = np.empty((len(self.alphas_), self._examples))
        margins = np.zeros(self._examples)
        for t, (alpha, bits) in enumerate(zip(self.alphas_, self._mistakes, strict=True)):
            weights[t] = normalized_exp(-margins)
            margins += np.where(np.unpackbits(bits, count=self._examples), -alpha, alpha)
        return weights

    @property
    def bounds_(self) -> Array:
        """∏ 2√(ε(1-ε)) up to each round: the mean loss, which bounds the training error."""
        errors = np.array(self.errors_)
        return np.cumprod(2 * np.sqrt(errors * (1 - errors)))


def normalized_exp(exponents: Array) -> Array:
    weights = np.exp(exponents - exponents.max())  # the shift cancels, and prevents overflow
    return weights / weights.sum()  # type: ignore[no-any-return]
