"""`predict`, on arrays."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..engine import as_float, data_of
from ..nn import MLP, Layer, Module, Neuron, is_many
from ..support.tables import Array, data_in
from ..vectorize.guards import check_agreement, check_engine, strictly
from ..vectorize.plan import Plan, as_columns
from ..vectorize.snapshot import Snapshot
from ..vectorize.trace import leaving_no_mark, trace
from ..vectorize.unknown import NotVectorizable

FEWEST_ROWS = 6  # below this, the scalar engine is quicker than a trace


class Predictor:
    def __init__(self, model: Any, X: Array) -> None:
        self.row_shape = X.shape[1:]
        self.parameters = model.parameters() if isinstance(model, Module) else []
        self.snapshot = Snapshot(model)
        traced = trace(model, [self.row_shape], self.parameters, self.snapshot, learning=False)
        if traced.checks or not traced.outputs:
            raise NotVectorizable("it checks labels, or returns nothing")
        self.plan, self.shape = Plan(traced), traced.shape
        if self.snapshot.has_user_code:
            ends, theta = X[[0, -1]], data_in(self.parameters)
            with leaving_no_mark(self.snapshot):
                check_agreement(lambda: scalar_outputs(model, ends), lambda: self(theta, ends))

    def __call__(self, theta: Array, X: Array) -> Array:
        return self.plan.forward(theta, as_columns(X))[0].T.reshape(-1, *self.shape)


# Tracing costs more than most predictions. A plan is kept if the model is only our own code,
# for then its snapshot shows every change.
KEPT: WeakKeyDictionary[Any, Predictor] = WeakKeyDictionary()


def outputs(model: Callable[[Any], Any], X: Array, engine: str) -> Array:
    """What `predict` returns."""
    check_engine(engine)
    can_keep = type(model) in (MLP, Layer, Neuron)
    predictor = KEPT.get(model) if can_keep else None
    if predictor and (predictor.row_shape != X.shape[1:] or predictor.snapshot.changes()):
        predictor = None
    if engine == "scalar" or (engine == "auto" and not predictor and len(X) < FEWEST_ROWS):
        return scalar_outputs(model, X)
    try:
        predictor = predictor or Predictor(model, X)
    except NotVectorizable as error:
        if engine == "vectorized":
            raise NotVectorizable(f"this model cannot be vectorized: {error}") from None
        return scalar_outputs(model, X)
    if can_keep and not predictor.snapshot.has_user_code:
        KEPT[model] = predictor

    theta, result = data_in(predictor.parameters), np.empty((len(X), *predictor.shape))
    for rows in predictor.plan.chunks(len(X)):
        with suppress(FloatingPointError), strictly():
            result[rows] = predictor(theta, X[rows])
            continue
        result[rows] = scalar_outputs(model, X[rows])
    return result


def scalar_outputs(model: Callable[[Any], Any], X: Array) -> Array:
    def numbers(output: Any) -> Any:
        return [*map(numbers, output)] if is_many(output) else as_float(data_of(output))

    first = np.array(numbers(model(X[0].tolist())))
    result = np.empty((len(X), *first.shape))
    result[0] = first
    for i in range(1, len(X)):
        output = numbers(model(X[i].tolist()))
        if np.shape(output) != first.shape:
            raise ValueError(
                f"the model gave {np.size(output)} output(s) for row {i}, and "
                f"{first.size} for row 0"
            )
        result[i] = output
    return result
