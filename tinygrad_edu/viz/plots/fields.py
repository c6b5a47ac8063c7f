"""What a model says over a plane or along a line. The plots and the replay both show this."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...support.columns import Names, column_names, input_names, positions
from ...support.examples import inputs_for
from ...support.parameters import has_parameters
from ...support.tables import Array, as_labels, as_table, check_lengths, flattened
from ...train.budget import work_for
from ...train.prediction import FEWEST_ROWS, outputs_and_engine, predict

FEWEST_STEPS = 8


class Field(NamedTuple):
    """Data to draw, and the region around it."""

    X: Array  # always two-dimensional
    y: Array
    low: Array
    high: Array
    row_shape: tuple[int, ...]  # as the model takes a row
    columns: Names

    @classmethod
    def around(cls, X: Any, y: Any, *allowed_columns: int) -> Field:
        columns, table, y = column_names(X), as_table(X, "X"), as_labels(y)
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
        return cls(X, y, X.min(axis=0) - margin, X.max(axis=0) + margin, table.shape[1:], columns)

    def holding(self, other: Field) -> Field:
        """The same data, in a region that has room for the other's too."""
        order = positions(other.columns, self.columns, "validation X") or slice(None)
        low, high = np.minimum(self.low, other.low[order]), np.maximum(self.high, other.high[order])
        return self._replace(low=low, high=high)

    def grid(self, steps: int, model: Any) -> Array:
        """Evenly spaced points, in rows from the bottom left, as the model takes them."""
        axes = np.meshgrid(*np.linspace(self.low, self.high, steps).T)
        order = positions(self.columns, input_names(model, self.columns), "X") or range(len(axes))
        return np.stack([axes[i] for i in order], axis=-1).reshape(-1, *self.row_shape)

    def sample(self, model: Any, steps: int, work: float, function: Any = None) -> Array:
        """The model's scores on the grid. On the scalar engine it gets as many points as fit
        in `work`, as `budget` counts it, and the rest are blended from those.
        """
        function, axes = function or partial(scores, model), self.X.shape[1]
        coarse = steps
        probes = self.grid(3 if axes == 2 else FEWEST_ROWS, model)
        if not is_estimator(model) and not outputs_and_engine(model, probes)[1]:
            affordable = work / work_for(model, inputs_for(model, probes).blocks[0])
            coarse = min(steps, max(FEWEST_STEPS, int(affordable ** (1 / axes))))
        found: Array = np.nan_to_num(
            function(self.grid(coarse, model)), posinf=1e300, neginf=-1e300
        )
        if coarse == steps:
            return found
        knots = np.linspace(0, coarse - 1, steps)
        blend = np.maximum(0, 1 - np.abs(knots[:, None] - np.arange(coarse)))
        heights: Array = found.reshape(*[coarse] * axes, -1)
        for _ in range(axes):
            heights = np.tensordot(blend, heights, (1, axes - 1))
        return heights.reshape(-1, *found.shape[1:])

    def classes(self, model: Any, found: Array) -> tuple[list[str], Array] | None:
        """The classes' names, and each point's class, given some scores. None for a regression."""
        if hasattr(model, "classes_") or found.ndim == 1:
            labels = np.asarray(getattr(model, "classes_", np.unique(self.y)))
            if not hasattr(model, "classes_") and len(labels) > 2:
                return None
        else:  # a label is the number of its output
            labels = np.arange(found.shape[1]) if self.y.dtype.kind in "iuf" else np.unique(self.y)
        is_label = self.y[:, None] == labels
        if not is_label.any(axis=1).all():
            stray = self.y[~is_label.any(axis=1)][0].item()
            raise ValueError(f"y has the label {stray!r}, but the classes are {labels.tolist()}")
        names = [f"{x:g}" if isinstance(x, float) else str(x) for x in labels.tolist()]
        return names, is_label.argmax(axis=1)

    @property
    def axis_names(self) -> list[str]:
        return list(self.columns or (["x[0]", "x[1]"] if self.X.shape[1] == 2 else ["x"]))


def is_estimator(model: Any) -> bool:
    return not has_parameters(model) and hasattr(model, "predict")


def scores(model: Any, points: Array) -> Array:
    """Outputs of a network, or of an estimator with scikit-learn's methods."""
    if not is_estimator(model):
        found = predict(model, points)
    elif hasattr(model, "decision_function"):
        found = model.decision_function(points)
    elif hasattr(model, "predict_proba"):
        found = 4 * model.predict_proba(points)  # about as far apart as logits are
    elif hasattr(model, "classes_"):
        found = 4.0 * (model.predict(points)[:, None] == model.classes_)
    else:
        found = model.predict(points)
    return flattened(np.asarray(found, dtype=float))


def votes(model: Any, field: Field, found: Array) -> tuple[Array, Array]:
    """From scores, the winning side at each point, and how clear its win is, from 0 to 1."""
    if found.ndim == 2:
        runner_up, best = (found if found.shape[1] == 2 else np.sort(found, axis=1)[:, -2:]).T
        return found.argmax(axis=1), np.tanh(np.abs(best - runner_up) / 2)
    if not hasattr(model, "classes_"):  # one output, trained to equal y
        found = centred(found, field.y)
    return (found > 0).astype(int), np.tanh(np.abs(found))


def centred(heights: Array, y: Array) -> Array:
    """Heights on a scale where y runs from -1 to 1."""
    low, high = float(y.min()), float(y.max())
    return (heights - (low + high) / 2) / ((high - low) / 2) if high > low else heights
