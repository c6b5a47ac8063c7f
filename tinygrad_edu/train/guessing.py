"""The loss of guessing: the lowest that a model can reach if it ignores its inputs."""

from typing import Any

import numpy as np

from .. import losses
from ..support.tables import Array


def loss_of_guessing(loss: Any, y: Array) -> float | None:
    """None for a loss that is not one of ours."""
    if loss is losses.squared_error:
        return float(np.var(y, axis=0).sum())
    if loss is losses.absolute_error:
        return float(np.abs(y - np.median(y, axis=0)).mean(axis=0).sum())
    shares = np.unique(y, return_counts=True)[1] / len(y)
    if loss is losses.logistic or loss is losses.cross_entropy:
        return float(-(shares * np.log(shares)).sum()) + 0.0
    if loss is losses.hinge:
        return float(2 * (1 - shares.max()))
    if loss is losses.exponential:
        return float(2 * np.sqrt(shares[0] * (1 - shares[0])))
    return None
