"""Decision stumps, and the exact search for the best one."""

from typing import NamedTuple

import numpy as np

from ..support.tables import Array

TIE = 1e-12  # stumps this close count as equal, so that rounding does not choose between them


class Stump(NamedTuple):
    """h(x) = sign if x[column] > threshold, else -sign. A threshold of -inf gives a constant.

    >>> Stump(column=0, threshold=0.5, sign=1.0)(np.array([[0.0], [1.0]])).tolist()
    [-1.0, 1.0]
    """

    column: int
    threshold: float
    sign: float

    def __call__(self, X: Array) -> Array:
        votes: Array = (X[:, self.column] > self.threshold) * (2 * self.sign) - self.sign
        return votes


class StumpSearch:
    """Every stump that splits X differently. Each column is sorted once.

    >>> search = StumpSearch(np.array([[0.0], [1.0], [2.0]]))
    """

    def __init__(self, X: Array) -> None:
        columns = np.ascontiguousarray(X.T)
        self.order = np.argsort(columns, axis=1)
        self.sorted = np.take_along_axis(columns, self.order, axis=1)
        self.can_split = self.sorted[:, :-1] < self.sorted[:, 1:]  # not between equal values

    def best(self, w: Array) -> Stump:
        """The stump with the largest inner product Σ wᵢ·h(xᵢ)."""
        # With sign +1 that product is (sum above the threshold) - (sum below) = total - 2·below.
        total = w.sum()
        half_products = total / 2 - w[self.order].cumsum(axis=1)[:, :-1]
        sizes = np.abs(half_products)
        sizes *= self.can_split
        good_enough = sizes.max(initial=0.0) - TIE * np.abs(w).sum()
        if abs(total) / 2 >= good_enough:
            return Stump(0, -np.inf, 1.0 if total > 0 else -1.0)
        column, rank = divmod(int(np.argmax(sizes >= good_enough)), sizes.shape[1])
        return self.stump(column, rank, 1.0 if half_products[column, rank] > 0 else -1.0)

    def stump(self, column: int, rank: int, sign: float) -> Stump:
        below, above = self.sorted[column, rank : rank + 2].tolist()
        middle = below / 2 + above / 2
        return Stump(column, middle if below <= middle < above else below, sign)

    def __len__(self) -> int:
        return 2 + 2 * int(self.can_split.sum())

    def all(self) -> list[Stump]:
        ups = [
            self.stump(column, rank, 1.0) for column, rank in np.argwhere(self.can_split).tolist()
        ]
        ups.insert(0, Stump(0, -np.inf, 1.0))
        return ups + [stump._replace(sign=-1.0) for stump in ups]
