"""A model's outputs for a whole data set."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from ..engine import Value
from ..support.columns import trained_names
from ..support.examples import Examples
from ..support.holdings import has_parameters, walk
from ..support.pace import Pace
from ..vectorize.purity import examine
from ..vectorize.uses import Outputs
from .screening import naming_shape

FEWEST_ROWS = 6  # below this, the scalar engine is quicker than a trace


class Predictor(Outputs):
    hides = False  # no parameter changes while it runs


# Tracing costs more than most predictions. Plans are kept if the model is only our own code,
# for then its verdict shows every change.
KEPT: weakref.WeakKeyDictionary[Any, Predictor] = weakref.WeakKeyDictionary()


def predict(model: Callable[[Any], Any], X: Any, engine: str = "auto") -> Any:
    """The model's output for each row: shape (n,) for a bare Value, (n, k) for a list of k.

    If the outputs differ in length, it is a list with an array for each row.
    """
    data = Examples({"X": X}, [trained_names(model)])
    predictor = predictor_for(model, engine, data.count)
    predictor.pace = Pace(data.count)
    parts = []
    for block in data.blocks:
        with naming_shape(block, data):
            predictor.prepare(block)
            parts.append(predictor(block))
    keep(model, predictor)
    if len(parts) == 1:
        return parts[0]
    rows = [parts[i][place] for i, place in zip(data.block_of, data.place_of, strict=True)]
    return np.array(rows) if len({part.shape[1:] for part in parts}) == 1 else rows


def why_not_vectorized(model: Any, X: Any) -> str:
    """Why `predict` would use the scalar engine for many such rows, or "" if it would not."""
    predictor = predictor_for(model, "auto", FEWEST_ROWS)
    predictor.prepare(Examples({"X": X}).blocks[0])
    keep(model, predictor)
    return predictor.reason


def predictor_for(model: Any, engine: str, rows: int) -> Predictor:
    verdict = examine(model)
    can_keep = verdict.is_ours and has_parameters(model) and engine in ("auto", "vectorized")
    predictor = KEPT.pop(model, None) if can_keep else None  # while in use, it is one thread's
    if predictor and predictor.verdict.still_holds(verdict):
        predictor.engine = engine
    elif engine == "auto" and rows < FEWEST_ROWS:
        predictor = Predictor(model, [], "scalar", verdict)
    else:
        held = verdict.parts if verdict.is_ours else (x.item for x in walk(model))
        values = list(dict.fromkeys(x for x in held if isinstance(x, Value)))
        predictor = Predictor(weakref.proxy(model) if can_keep else model, values, engine, verdict)
    predictor.read_parameters()
    return predictor


def keep(model: Any, predictor: Predictor) -> None:
    if predictor.is_on and predictor.function is not model:
        KEPT[model] = predictor
