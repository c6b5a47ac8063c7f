"""What one call of `fit` leaves for the next, so that two calls equal one longer call."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np

from ..optim import Adam
from ..support.notes import PROGRESS, notes_of
from ..support.reach import Sealed


class Progress(Sealed):
    """It is kept in the model, so a copy or a pickle of the model goes on in the same way."""

    def __init__(self) -> None:
        self.adam: Adam | None = None
        self.seed: Any = None
        self.shuffles = np.random.default_rng(0)

    def default_optimizer(self, model: Any) -> Adam:
        """Adam at a rate of 0.01. It keeps its running means for as long as the parameters stay."""
        adam = Adam(model.parameters(), lr=0.01)
        if self.adam is not None and self.adam.params == adam.params:
            adam.state = self.adam.state
        self.adam = adam
        return adam

    def shuffler(self, seed: Any) -> np.random.Generator:
        """The same seed goes on to its next shuffles, and another starts anew."""
        if not isinstance(seed, Integral) or seed != self.seed:
            self.shuffles = np.random.default_rng(seed)
            self.seed = seed if isinstance(seed, Integral) else None
        return self.shuffles


def progress_of(model: Any) -> Progress:
    progress: Progress = notes_of(model).setdefault(PROGRESS, Progress())
    return progress
