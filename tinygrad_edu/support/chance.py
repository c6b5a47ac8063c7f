"""Where random numbers come from, and when a model must not use any."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from numbers import Integral
from typing import Any, TypeVar

from .holdings import walk

Seed = int | random.Random | None
Self = TypeVar("Self", bound="Modes")

EVALUATING = ContextVar("evaluating", default=False)  # as validation, `predict` and plots are
SEEDS: ContextVar[Any] = ContextVar("seeds", default=random)  # for Draws that were given none
TRACE: ContextVar[Any] = ContextVar("trace", default=None)  # it gives stand-ins for the draws
MARKS: ContextVar[tuple[dict[Draws, Any], ...]] = ContextVar("marks", default=())


def generator(seed: Any) -> Any:
    """Where weights come from. With no seed it is the global `random`, as in micrograd."""
    if seed is None:
        return random
    if hasattr(seed, "uniform"):
        return seed
    return random.Random(int(seed) if isinstance(seed, Integral) else seed)


@contextmanager
def setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


class Modes:
    """A Module's `train()` and `eval()`."""

    _training: Any = True

    @property
    def training(self) -> Any:
        return False if self._training is True and EVALUATING.get() else self._training

    @training.setter
    def training(self, mode: Any) -> None:
        self._training = mode

    def train(self: Self, mode: bool = True) -> Self:
        """Switch dropout on, here and in all that this holds."""
        for module in self, *(held.item for held in walk(self)):
            if isinstance(module, Modes):
                module.training = bool(mode)
        return self

    def eval(self: Self) -> Self:
        """Switch dropout off."""
        return Modes.train(self, False)


def new_rng(seeds: Any) -> Any:
    return import_module("numpy").random.default_rng(int(seeds.uniform(0, 2**53)))


class Draws:
    """One stream of numbers. A batch takes from it just what its examples would, one by one."""

    def __init__(self, seed: int | None) -> None:
        self.rng: Any = None if seed is None else new_rng(generator(seed))

    def seeded(self) -> Any:
        self.rng = self.rng or new_rng(SEEDS.get())
        return self.rng

    def source(self) -> Any:
        rng = self.seeded()
        for marks in MARKS.get():
            if self not in marks:
                marks[self] = rng.bit_generator.state
        return rng

    def uniform(self, count: int) -> Any:
        self.seeded()
        trace = TRACE.get()
        return trace.draw(self, count) if trace else self.source().random(count).tolist()


@contextmanager
def rewound(only_on: type[BaseException] | None = None) -> Iterator[None]:
    """Put back what the block draws, so that it will be drawn again: always, or on that error."""
    marks: dict[Draws, Any] = {}
    is_due = only_on is None
    try:
        with setting(MARKS, (*MARKS.get(), marks)):
            yield
    except BaseException as error:
        is_due = is_due or type(error) is only_on
        raise
    finally:
        for draws, state in marks.items() if is_due else ():
            draws.rng.bit_generator.state = state
