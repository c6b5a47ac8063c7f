"""Trying things out on a model, and leaving it as it was."""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from ..engine import Value
from ..optim import Optimizer
from ..support.interrupts import with_cleanup
from ..support.notes import NOTES, forget_progress, notes_of
from ..support.parameters import has_parameters, modules_in
from ..support.reach import Reach, globals_set_by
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


def leaving_no_trace[T](job: Callable[[], T], model: Any, *others: Any) -> T:
    """As a trial, which also undoes what the user's own code keeps: a momentum, a decaying rate, a
    random stream. A list that grew is a log, and is left.
    """
    reach = Reach(*others, model)
    holders = [thing for _, thing in reach.holders]
    tables = [x for x in holders if isinstance(x, dict)]
    tables += [vars(x) for x in holders if hasattr(x, "__dict__") and has_state(x, reach)]
    dicts = [(x, dict(x)) for x in tables]
    lists = [(x, list(x)) for x in holders if type(x) is list]
    arrays = [
        (x, x.copy()) for x in reach.arrays if x.ndim and x.flags.writeable and x.nbytes < LARGEST
    ]
    undoers = [partial(x.setstate, x.getstate()) for x in holders if type(x) is random.Random]
    undoers += map(rewinder_for, reach.generators)
    for function in (x for x in holders if type(x) is FunctionType):
        undoers += variables_of(function)

    def undo() -> None:
        for table, items in dicts:
            table.update(items)
            for key in table.keys() - items.keys():
                del table[key]
        for held, before in [*lists, *arrays]:
            if len(held) == len(before):
                held[:] = before
        for undoer in undoers:
            undoer()

    return with_cleanup(lambda: as_a_trial(job, model, *others), undo)


def rewinder_for(generator: Any) -> partial[None]:
    if isinstance(generator, np.random.RandomState):
        return partial(generator.set_state, generator.get_state(legacy=False))
    return partial(setattr, generator.bit_generator, "state", generator.bit_generator.state)


def has_state(thing: Any, reach: Reach) -> bool:
    if isinstance(thing, type):
        return False
    is_users = reach.is_users(type(thing).__module__)
    return is_users or isinstance(thing, Optimizer) or has_parameters(thing)


def variables_of(function: FunctionType) -> Iterator[partial[None]]:
    """For each global that it assigns, and each variable of its closure, a call to put it back."""
    names = function.__globals__
    for name in globals_set_by(function.__code__):
        if name in names:
            yield partial(names.__setitem__, name, names[name])
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            yield partial(setattr, cell, "cell_contents", cell.cell_contents)
