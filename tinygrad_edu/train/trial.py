"""Trying things out on a model, and leaving it as it was."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ..engine import Value
from ..support.interrupts import with_cleanup
from ..support.notes import NOTES, forget_progress, notes_of
from ..support.parameters import modules_in
from ..support.reach import Reach
from ..support.rng import Draws
from .weights import Weights

T = TypeVar("T")


def as_a_trial(job: Callable[[], T], model: Any, *others: Any) -> T:
    """Run the job. Then undo all that training can do to the model, and to a loss among `others`.

    In the job, `fit` starts as if it had never been called.
    """
    reach = Reach(model, *others)
    leaves = [value for value in reach.found(Value) if not value.inputs]
    values = list(dict.fromkeys([*model.parameters(), *leaves]))
    weights = Weights(values, len(values), reach.found(Draws))
    snapshot = weights.snapshot()
    attributes = [notes_of(module) for module in modules_in(model)]
    notes = [{name: held[name] for name in NOTES if name in held} for held in attributes]

    def run() -> T:
        forget_progress(model)
        return job()

    def undo() -> None:
        weights.restore(snapshot)
        for held, before in zip(attributes, notes, strict=True):
            for name in NOTES:
                held.pop(name, None)
            held.update(before)

    return with_cleanup(run, undo)
