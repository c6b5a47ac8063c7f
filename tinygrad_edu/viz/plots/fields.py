"""What a model says over a plane or along a line. The plots and the replay both show this."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...support.tables import Array, as_table, check_lengths, flattened
from ...train import predict
from ..style import SERIES


class Field(NamedTuple):
    """Data to draw, and the region around it."""

    X: Array  # always two-dimensional
    y: Array
    low: Array
    high: Array
    row_shape: tuple[int, ...]  # as the model takes a row

    @classmethod
    def around(cls, X: Any, y: Any, *allowed_columns: int) -> Field:
        table, y = as_table(X, "X"), flattened(np.asarray(y))
        check_lengths(table, y)
        X = table.reshape(len(table), -1).astype(float)
        if X.shape[1] not in allowed_columns or y.ndim != 1:
            wanted = " or ".join(map(str, allowed_columns))
            raise ValueError(
                f"this picture needs {wanted} column(s) in X and one in y, "
                f"got {X.shape[1]} and {y[0].size}"
            )
        margin = 0.08 * np.ptp(X, axis=0)
        margin[margin == 0] = 1.0
        return cls(X, y, X.min(axis=0) - margin, X.max(axis=0) + margin, table.shape[1:])

    def grid(self, steps: int) -> Array:
        """Evenly spaced points, in rows from the bottom left, as the model takes them."""
        axes = np.meshgrid(*np.linspace(self.low, self.high, steps).T)
        return np.stack(axes, axis=-1).reshape(-1, *self.row_shape)

    @property
    def classes(self) -> Array:
        """The distinct labels; none if y has too many values to be classes."""
        labels = np.unique(self.y)
        return labels if len(labels) <= len(SERIES) else labels[:0]


def scores(model: Any, points: Array) -> Array:
    """Outputs of a network, or of an estimator with scikit-learn's methods."""
    method = getattr(model, "decision_function", None) or getattr(model, "predict", None)
    return flattened(np.asarray(method(points) if method else predict(model, points), dtype=float))


def votes(model: Any, field: Field, points: Array) -> tuple[Array, Array]:
    """The winning side at each point, and how clear its win is, from 0 to 1."""
    found = np.nan_to_num(scores(model, points), posinf=1e300, neginf=-1e300)
    if found.ndim == 2:
        runner_up, best = np.sort(found, axis=1)[:, -2:].T
        return found.argmax(axis=1), np.tanh((best - runner_up) / 2)
    if not hasattr(model, "classes_"):  # one output, trained to equal y
        found = centred(found, field.y)
    return (found > 0).astype(int), np.tanh(np.abs(found))


def centred(heights: Array, y: Array) -> Array:
    """Heights on a scale where y runs from -1 to 1."""
    low, high = float(y.min()), float(y.max())
    return (heights - (low + high) / 2) / ((high - low) / 2) if high > low else heights
