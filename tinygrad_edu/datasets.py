"""Seeded toy data. Each function returns X, with a row for each point, and y.

Two classes are labelled -1 and +1, as `hinge` and `logistic` expect. More are 0, 1, 2, ...
"""

from collections.abc import Callable

import numpy as np

from .support.checks import check_count, check_number
from .support.tables import Array

__all__ = ["circles", "curve", "moons", "spirals", "xor"]
Data = tuple[Array, Array]

CURVES: dict[str, Callable[[Array], Array]] = {
    "sine": lambda x: np.sin(np.pi * x),
    "bump": lambda x: np.exp(-12 * x**2),
    "step": lambda x: np.where(x > 0, 1.0, -1.0),
    "abs": np.abs,
}


def moons(n: int = 200, noise: float = 0.1, seed: int | None = 0) -> Data:
    """Two half circles that hook into each other.

    There are `n` points, with Gaussian `noise` that is drawn from `seed`.

    >>> X, y = moons(n=10)
    >>> X.shape, sorted(set(y.tolist()))
    ((10, 2), [-1, 1])
    """

    def place(along: Array, label: Array) -> Array:
        arc = polar(1.0, np.pi * along) - [0.5, 0.25]
        return np.where(label[:, None] == 0, arc, -arc)

    return labelled_points(place, n, noise, seed)


def circles(n: int = 200, noise: float = 0.08, seed: int | None = 0) -> Data:
    """A ring inside a ring.

    There are `n` points, with Gaussian `noise` that is drawn from `seed`.

    >>> X, y = circles(n=10)
    >>> X.shape, sorted(set(y.tolist()))
    ((10, 2), [-1, 1])
    """
    return labelled_points(lambda t, label: polar(1 - 0.55 * label, 2 * np.pi * t), n, noise, seed)


def xor(n: int = 200, noise: float = 0.3, seed: int | None = 0) -> Data:
    """Four clusters at (±1, ±1). The label is +1 where the two signs differ.

    There are `n` points, with Gaussian `noise` that is drawn from `seed`.

    >>> X, y = xor(n=10)
    >>> X.shape, sorted(set(y.tolist()))
    ((10, 2), [-1, 1])
    """

    def place(_: Array, label: Array) -> Array:
        first = (-1.0) ** (np.arange(len(label)) // 2)
        return np.column_stack([first, first * (1 - 2 * label)])

    return labelled_points(place, n, noise, seed)


def spirals(
    n: int = 300, noise: float = 0.03, seed: int | None = 0, classes: int = 2, turns: float = 1.25
) -> Data:
    """Arms that wind around each other, one for each class.

    There are `n` points, with Gaussian `noise` that is drawn from `seed`.
    Each arm makes `turns` turns.

    >>> sorted(set(spirals(classes=3)[1].tolist()))
    [0, 1, 2]
    """

    def place(along: Array, label: Array) -> Array:
        return polar(0.1 + 0.9 * along, 2 * np.pi * (turns * along + label / classes))

    return labelled_points(place, n, noise, seed, check_count("classes", classes, least=2))


def curve(n: int = 100, noise: float = 0.05, seed: int | None = 0, shape: str = "sine") -> Data:
    """Noisy heights of a curve over [-1, 1]: "sine", "bump", "step" or "abs".

    There are `n` points, with Gaussian `noise` that is drawn from `seed`.

    >>> curve(n=10, shape="bump")[0].shape
    (10, 1)
    """
    if shape not in CURVES:
        raise ValueError(f"shape: expected one of {', '.join(CURVES)}; got {shape!r}")
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(-1, 1, check_count("n", n)))
    return x[:, None], CURVES[shape](x) + rng.normal(0, check_number("noise", noise), n)


def labelled_points(
    place: Callable[[Array, Array], Array], n: int, noise: float, seed: int | None, classes: int = 2
) -> Data:
    """`place(along, label)` puts each point on its class's shape, a fraction of the way along."""
    rng = np.random.default_rng(seed)
    label = np.arange(check_count("n", n)) % classes
    X = place(rng.random(n), label) + rng.normal(0, check_number("noise", noise), (n, 2))
    return X, 2 * label - 1 if classes == 2 else label


def polar(radius: Array | float, angle: Array) -> Array:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
