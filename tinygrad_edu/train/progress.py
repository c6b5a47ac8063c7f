"""What one call of `fit` leaves for the next, so that two calls equal one longer call."""

from numbers import Integral
from typing import Any

import numpy as np

from ..optim import Adam
from ..support.notes import PROGRESS, notes_of
from ..support.reach import Sealed
from ..support.tables import Array


class Progress(Sealed):
    """It is kept in the model, so a copy or a pickle of the model goes on in the same way."""

    def __init__(self) -> None:
        self.adam: Adam | None = None
        self.seed: Any = None
        self.shuffles = np.random.default_rng(0)
        self.unfinished: tuple[Any, Array] | None = (
            None  # an epoch's settings, and its rows to come
        )

    def default_optimizer(self, model: Any) -> Adam:
        """Adam at a rate of 0.01. It keeps its running means for as long as the parameters stay."""
        adam = Adam(model.parameters(), lr=0.01)
        if self.adam is not None and self.adam.params == adam.params:
            adam.state = self.adam.state
        self.adam = adam
        return adam

    def use_seed(self, seed: Any) -> None:
        """The same seed goes on to its next shuffles, and another starts anew."""
        if not isinstance(seed, Integral) or seed != self.seed:
            self.shuffles = np.random.default_rng(seed)
            self.unfinished = None
            self.seed = seed if isinstance(seed, Integral) else None

    def next_rows(self, count: int, shuffle: bool, most: int | None) -> Array:
        """The next epoch's order. If it is cut to the `most` rows, a later call gets the rest."""
        settings, rows = self.unfinished or (None, np.arange(0))
        if most is None or settings != (count, shuffle) or not len(rows):
            rows = self.shuffles.permutation(count) if shuffle else np.arange(count)
        self.unfinished = None if most is None else ((count, shuffle), rows[most:])
        return rows[:most]


def progress_of(model: Any) -> Progress:
    progress: Progress = notes_of(model).setdefault(PROGRESS, Progress())
    return progress
