"""Kernel methods predict Σ aᵢ·k(xᵢ, x): a linear model on features that are never computed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..support.checks import check_count, check_number
from ..support.tables import Array
from .estimator import Estimator

KERNELS = "linear", "polynomial", "poly", "rbf"
MAX_ROWS = 15_000  # its kernel matrix takes 1.8 GB
BLOCK = 96  # rows handled at once


@dataclass(eq=False)
class KernelMethod(Estimator):
    """linear: x·z;  polynomial: (gamma·x·z + coef0)^degree;  rbf: exp(-gamma·‖x - z‖²)"""

    kernel: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    def kernel_matrix(self, A: Array, B: Array) -> Array:
        """k(a, b) for each row a of A and each row b of B."""
        try:
            with np.errstate(over="raise"):
                if self.kernel == "rbf":
                    return rbf(A, B, self.gamma)
                K: Array = A @ B.T
                if self.kernel == "linear":
                    return K
                return (self.gamma * K + self.coef0) ** self.degree
        except FloatingPointError:
            raise ValueError("the kernel overflows; scale X, or lower gamma or degree") from None

    def training_matrix(self, X: Array) -> Array:
        if self.kernel not in KERNELS:
            raise ValueError(f"kernel: expected linear, polynomial or rbf; got {self.kernel!r}")
        check_number("gamma", self.gamma, positive=True)
        check_number("coef0", self.coef0)
        check_count("degree", self.degree)
        if len(X) > MAX_ROWS:
            raise ValueError(
                f"the kernel matrix of {len(X):,} rows would take {8e-9 * len(X) ** 2:.1f} GB; "
                f"the limit is {MAX_ROWS:,} rows. Use a sample, or a network"
            )
        return self.kernel_matrix(X, X)

    def expansion(self, X: Array, points: Array, weights: Array) -> Array:
        blocks = (X[start : start + BLOCK] for start in range(0, len(X), BLOCK))
        return np.concatenate([self.kernel_matrix(block, points) @ weights for block in blocks])


def rbf(A: Array, B: Array, gamma: float) -> Array:
    centre = B.mean(axis=0)  # far from the origin, the squares would drown the distances
    a, b = A - centre, B - centre
    # -‖a - b‖² = 2a·b - ‖a‖² - ‖b‖², which is one product with two more columns.
    left = np.column_stack([2 * a, -(a * a).sum(axis=1), -np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), (b * b).sum(axis=1)])
    exponents: Array = (gamma * left) @ right.T
    if A is B:
        np.fill_diagonal(exponents, 0.0)
    np.minimum(exponents, 0.0, out=exponents)  # rounding must not make a distance negative
    return np.exp(exponents, out=exponents)


@dataclass(eq=False, init=False)
class KernelRidge(KernelMethod):
    """Least squares with a penalty: a = (K + alpha·I)⁻¹ y."""

    alpha: float = 1.0

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float = 1.0,
        alpha: float = 1.0,
        degree: int = 3,
        coef0: float = 1.0,
    ) -> None:
        super().__init__(kernel, gamma, degree, coef0)
        self.alpha = alpha

    def classifies(self, y: Any = None) -> bool:
        return False

    def learn(self, X: Array, y: Array) -> None:
        alpha = check_number("alpha", self.alpha)
        K = self.training_matrix(X)
        K[np.diag_indices_from(K)] += alpha
        self.X_fit_ = X.copy()
        # With next to no penalty K may be singular, and then we take the shortest solution.
        is_well_posed = alpha > 1e-15 * len(K) * K.diagonal().max()
        self.dual_coef_ = solve_positive(K, y) if is_well_posed else np.linalg.lstsq(K, y)[0]

    def scores(self, X: Array) -> Array:
        return self.expansion(X, self.X_fit_, self.dual_coef_)


def solve_positive(K: Array, y: Array) -> Array:
    """K⁻¹y through K = L·Lᵀ, which is half the work of a general solve. L overwrites K."""
    blocks = [slice(start, start + BLOCK) for start in range(0, len(K), BLOCK)]
    a = y.copy()
    inverses = []
    for block in blocks:  # a column of L at a time, solving L·z = y along the way
        done, rest = slice(block.start), slice(block.start, None)
        column = K[rest, block] - K[rest, done] @ K[block, done].T
        width = column.shape[1]
        inverses.append(np.linalg.inv(np.linalg.cholesky(column[:width])))
        K[block.stop :, block] = column[width:] @ inverses[-1].T
        a[block] = inverses[-1] @ (a[block] - K[block, done] @ a[done])
    for block, inverse in zip(blocks[::-1], inverses[::-1], strict=True):  # then Lᵀ·a = z
        a[block] = inverse.T @ (a[block] - K[block.stop :, block].T @ a[block.stop :])
    return a


@dataclass(eq=False)
class KernelPerceptron(KernelMethod):
    """At each mistake, add yᵢ to aᵢ and to the bias. It stops after an epoch with no mistake."""

    epochs: int = 100
    seed: int | None = 0

    def learn(self, X: Array, y: Array) -> None:
        epochs = check_count("epochs", self.epochs)
        K, rng = self.training_matrix(X), np.random.default_rng(self.seed)
        a, scores = np.zeros((2, len(X)))
        self.mistakes_: list[int] = []  # in each epoch
        while len(self.mistakes_) < epochs and self.mistakes_[-1:] != [0]:
            self.mistakes_.append(0)
            for i in rng.permutation(len(X)).tolist():
                if y[i] * scores[i] <= 0:
                    a[i] += y[i]
                    scores += y[i] * (K[i] + 1)
                    self.mistakes_[-1] += 1
        self.X_fit_, self.dual_coef_ = X[a != 0], a[a != 0]

    def scores(self, X: Array) -> Array:
        return self.expansion(X, self.X_fit_, self.dual_coef_) + self.dual_coef_.sum()  # type: ignore[no-any-return]
