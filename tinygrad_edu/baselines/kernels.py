"""Kernel methods predict Σ aᵢ·k(xᵢ, x): a linear model on features that are never computed."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ..support.checks import check_count, check_number
from ..support.tables import Array
from .estimator import Estimator
from .solving import BLOCK, solve_features, solve_positive

KERNELS = "linear", "polynomial", "poly", "rbf"
MAX_ROWS = 15_000  # its kernel matrix takes 1.8 GB
MAX_FEATURES = 3_000


@dataclass(eq=False)
class KernelMethod(Estimator):
    """linear: x·z;  polynomial: (gamma·x·z + coef0)^degree;  rbf: exp(-gamma·‖x - z‖²)"""

    kernel: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    @np.errstate(all="ignore")  # trouble is found in the result
    def kernel_matrix(self, A: Array, B: Array) -> Array:
        """k(a, b) for each row a of A and each row b of B."""
        if self.kernel == "rbf":
            finite(np.square(A).sum() + np.square(B).sum())  # exp(-inf) would hide an overflow
            K = rbf(A, B, self.gamma)
        elif self.kernel == "linear":
            K = A @ B.T
        else:
            K = (self.gamma * (A @ B.T) + self.coef0) ** self.degree
        return finite(K)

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
        return np.concatenate([self.kernel_matrix(rows, points) @ weights for rows in blocks_of(X)])


def finite(numbers: Array) -> Array:
    if not math.isfinite(numbers.sum()):
        raise ValueError("the kernel overflows; scale X, or lower gamma or degree")
    return numbers


def blocks_of(X: Array, size: int = BLOCK) -> list[Array]:
    return [X[start : start + size] for start in range(0, len(X), size)]


def rbf(A: Array, B: Array, gamma: float) -> Array:
    centre = B.mean(axis=0)  # far from the origin, the squares would drown the distances
    a, b = A - centre, B - centre
    if gamma * (b * b).sum(axis=1).max() > 1e5:  # and so would columns that are this wide
        exact = (np.exp(-gamma * ((row - B) ** 2).sum(axis=1)) for row in A)
        return np.fromiter(exact, np.dtype((float, len(B))), len(A))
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
    """Least squares with a penalty: a = (K + alpha·I)⁻¹ y.

    `kernel` is "linear", "rbf" for exp(−gamma·‖x − z‖²), or "polynomial" for
    (gamma·x·z + coef0)^degree.

    >>> X, y = curve()
    >>> KernelRidge(gamma=5, alpha=0.1).fit(X, y).score(X, y) > 0.9
    True
    """

    alpha: float = 1.0
    takes_several_targets = True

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
        self.X_fit_ = X.copy()
        self.coef_: Array | None = None  # a weight for each feature, if those are used
        # Rounding in K is about 1e-16 of its trace, and the solve magnifies that by 1/alpha.
        digits_lost = K.trace() > 1e9 * alpha
        if digits_lost and self.feature_count(X) <= MAX_FEATURES:
            self.learn_from_features(X, y, K, alpha)
            return
        K[np.diag_indices_from(K)] += alpha
        if alpha > 1e-15 * len(K) * K.diagonal().max():
            self.dual_coef_ = solve_positive(K, y)
            return
        self.dual_coef_, _, rank, _ = np.linalg.lstsq(K, y)  # K may be singular: the shortest a
        if self.kernel != "rbf" and alpha and rank < len(np.unique(X, axis=0)):
            raise ValueError("rounding drowns this kernel's smaller terms; scale the columns of X")

    def learn_from_features(self, X: Array, y: Array, K: Array, alpha: float) -> None:
        """In K, a column of millions hides one of ones. In φ(X) each keeps its own digits."""
        features = self.features(X)
        self.coef_ = solve_features(features, y, alpha)
        misses = y - features @ self.coef_
        self.dual_coef_ = misses / alpha if alpha else np.linalg.lstsq(K, y)[0]

    def feature_count(self, X: Array) -> float:
        if self.kernel == "rbf":
            return math.inf
        return (
            X.shape[1]
            if self.kernel == "linear"
            else math.comb(X.shape[1] + self.degree, self.degree)
        )

    def features(self, X: Array) -> Array:
        """φ(X), where k(x, z) = φ(x)·φ(z). For a polynomial it is the multinomial expansion."""
        if self.kernel == "linear":
            return X
        factors = np.vstack([math.sqrt(self.gamma) * X.T, np.full(len(X), math.sqrt(self.coef0))])
        columns = []
        for chosen in combinations_with_replacement(range(len(factors)), self.degree):
            repeats = math.prod(map(math.factorial, Counter(chosen).values()))
            orders = math.factorial(self.degree) / repeats
            columns.append(math.sqrt(orders) * factors[list(chosen)].prod(axis=0))
        return np.column_stack(columns)

    def scores(self, X: Array) -> Array:
        if self.coef_ is None:
            return self.expansion(X, self.X_fit_, self.dual_coef_)
        blocks = blocks_of(X, 4096)
        return finite(np.concatenate([self.features(block) @ self.coef_ for block in blocks]))


@dataclass(eq=False)
class KernelPerceptron(KernelMethod):
    """At each mistake, add yᵢ to aᵢ and to the bias. It stops after an epoch with no mistake.

    The kernel is as in KernelRidge. `seed` shuffles each of up to `epochs` epochs.

    >>> X, y = moons(20)
    >>> KernelPerceptron().fit(X, y).score(X, y)
    1.0
    """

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
        return self.expansion(X, self.X_fit_, self.dual_coef_) + self.dual_coef_.sum()
