"""The two ways to solve a ridge regression: over the examples, or over the features."""

import math

import numpy as np

from ..support.tables import Array

BLOCK = 96  # rows handled at once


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


def solve_features(features: Array, y: Array, alpha: float) -> Array:
    """The w that minimises ‖features·w - y‖² + alpha·‖w‖², however unlike the columns' sizes."""
    count = features.shape[1]
    system = np.vstack([features, math.sqrt(alpha) * np.eye(count)])
    targets = np.concatenate([y, np.zeros((count, *y.shape[1:]))])
    sizes = np.abs(system).max(axis=0)
    sizes[sizes == 0] = 1.0
    w, _, rank, _ = np.linalg.lstsq(system / sizes, targets)
    if rank < count and not alpha:  # many fit equally well, and scaling changes which is shortest
        return np.linalg.lstsq(features, y)[0]
    return (w.T / sizes).T  # type: ignore[no-any-return]
