"""Trying things out on a model, and leaving it as it was."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from ..engine import Value
from ..optim import Optimizer
from ..support.interrupts import with_cleanup
from ..support.notes import NOTES, forget_progress, notes_of
from ..support.parameters import has_parameters, modules_in
from ..support.reach import Reach
from ..support.rng import Draws
from .weights import Weights

LARGEST = 20_000_000  # bytes; a larger array is data, and no state


def as_a_trial[T](job: Callable[[], T], model: Any, *others: Any) -> T:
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

    randomness = random.getstate(), np.random.get_state()

    def run() -> T:
        forget_progress(model)
        return job()

    def undo() -> None:
        weights.restore(snapshot)
        random.setstate(randomness[0])
        np.random.set_state(randomness[1])
        for held, before in zip(attributes, notes, strict=True):
            for name in NOTES:
                held.pop(name, None)
            held.update(before)

    return with_cleanup(run, undo)


def as_a_trial_of_a_loop[T](job: Callable[[], T], model: Any, step: Any) -> T:
    """It also undoes what the job overwrote in the optimizers, lists, dicts and arrays that the
    step can reach, such as a momentum of the user's own. A list that grew is a log, and is left.
    """
    reach = Reach(step, model)
    holders = [thing for _, thing in reach.holders]
    tables = [x for x in holders if isinstance(x, dict)]
    tables += [vars(x) for x in holders if isinstance(x, Optimizer) or has_parameters(x)]
    dicts = [(x, dict(x)) for x in tables]
    lists = [(x, list(x)) for x in holders if type(x) is list]
    arrays = [
        (x, x.copy()) for x in reach.arrays if x.ndim and x.flags.writeable and x.nbytes < LARGEST
    ]
    generators = [(x, x.getstate()) for x in holders if type(x) is random.Random]

    def undo() -> None:
        for table, items in dicts:
            table.update(items)
            for key in table.keys() - items.keys():
                del table[key]
        for held, before in [*lists, *arrays]:
            if len(held) == len(before):
                held[:] = before
        for generator, state in generators:
            generator.setstate(state)

    return with_cleanup(lambda: as_a_trial(job, model, step), undo)
