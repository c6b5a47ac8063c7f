"""Where random numbers come from: first weights, and dropout's streams."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from numbers import Integral
from typing import Any

from .reach import Sealed
from .standin import TRACE

Seed = int | random.Random | None


def generator(seed: Any) -> Any:
    """Where weights come from. With no seed it is the global `random`, as in micrograd."""
    if seed is None:
        return random
    if hasattr(seed, "uniform"):
        return seed
    return random.Random(int(seed) if isinstance(seed, Integral) else seed)


class Draws(Sealed):
    """One stream of numbers. A batch takes from it just what its examples would, one by one."""

    def __init__(self, seed: int | None) -> None:
        self.rng: Any = None
        if seed is not None:
            self.seeded(generator(seed))

    def seeded(self, seeds: Any = random) -> Any:
        """Its NumPy generator. If it has none yet, one is seeded from `seeds`."""
        if self.rng is None:
            self.rng = import_module("numpy").random.default_rng(int(seeds.uniform(0, 2**53)))
        return self.rng

    def uniform(self, count: int) -> Any:
        """So many numbers from 0 to 1. During a trace they are stand-ins."""
        rng, trace = self.seeded(), TRACE.get()
        return trace.draw(self, count) if trace else rng.random(count).tolist()


Positions = dict[Draws, Any]  # None for a stream that has no seed yet


def positions_of(streams: Iterable[Draws]) -> Positions:
    """How far each stream has come."""
    return {draws: draws.rng and draws.rng.bit_generator.state for draws in streams}


def rewind(positions: Positions) -> None:
    """Put streams back, so that the same numbers are drawn again."""
    for draws, position in positions.items():
        if position is None:
            draws.rng = None
        else:
            draws.seeded(random.Random(0)).bit_generator.state = position


@contextmanager
def rewound(streams: Iterable[Draws]) -> Iterator[None]:
    """Put back what the block draws from these streams."""
    positions = positions_of(streams)
    try:
        yield
    finally:
        rewind(positions)
