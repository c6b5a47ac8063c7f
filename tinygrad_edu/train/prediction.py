"""A model's outputs for a whole data set."""

import weakref
from collections.abc import Callable
from typing import Any

from ..support.examples import inputs_for
from ..vectorize.plan_cache import PlanCache
from .evaluator import Evaluator
from .tasks import Outputs

FEWEST_ROWS = 6  # below this, the scalar engine is quicker than a trace
MOST_KEPT = 8  # models; one that refers to itself stays alive for as long as its plans do

# Tracing costs more than most predictions, so plans are kept until their model goes.
KEPT: dict[int, tuple[weakref.ref[Any], list[PlanCache]]] = {}


def predict(model: Callable[[Any], Any], X: Any, engine: str = "auto") -> Any:
    """The model's output for each row: shape (n,) for a bare Value, (n, k) for a list of k.

    If the outputs differ in length, it is a list with an array for each row.

    `X` has the rows, and `engine` is as in `fit`. Dropout is off.

    >>> predict(MLP(2, [4, 3]), [[0, 1], [1, 0]]).shape
    (2, 3)
    """
    return outputs_and_engine(model, X, engine)[0]


def outputs_and_engine(model: Any, X: Any, engine: str = "auto") -> tuple[Any, bool]:
    """What `predict` gives, and whether it was vectorized."""
    data = inputs_for(model, X)
    _, caches = KEPT.pop(id(model), (None, []))  # while in use, they are one thread's
    evaluator, task = Evaluator(model, engine=engine, caches=caches), Outputs("outputs", model)
    evaluator.timer.total = data.count
    if engine == "scalar" or (engine == "auto" and data.count < FEWEST_ROWS and not caches):
        evaluator.stay_on_scalars()
    outputs = data.in_row_order(evaluator.evaluate(task, data))
    if caches and caches[0].plans:
        keep(model, caches)
    return outputs, evaluator.is_vectorized


def keep(model: Any, caches: list[PlanCache]) -> None:
    if type(model).__weakrefoffset__:
        key = id(model)
        KEPT[key] = weakref.ref(model, lambda _: KEPT.pop(key, None)), caches
        for oldest in list(KEPT)[:-MOST_KEPT]:
            KEPT.pop(oldest, None)
