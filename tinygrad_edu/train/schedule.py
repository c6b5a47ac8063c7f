"""`fit(schedule=...)`: a learning rate for each epoch or step."""

import math
from collections.abc import Callable
from typing import Any

from ..support.checks import check_number
from .trainer import Trainer


class Schedule:
    """One that could read or change the model is run as a callback is. Any other costs nothing."""

    def __init__(self, function: Callable[[int], float], trainer: Trainer) -> None:
        if not callable(function):
            raise TypeError("schedule: expected a function, such as lambda step: 0.1 * 0.99**step")
        self.function, self.trainer = function, trainer
        self.weights: Any = None  # the trainer makes new ones whenever the user's code has run
        self.is_apart = False

    def set_rate(self, count: int) -> None:
        trainer = self.trainer
        trainer.catch_up()
        if trainer.weights is not self.weights:
            self.is_apart = trainer.caches[0].watch.is_apart_from(self.function, trainer.optimizer)
            self.weights = trainer.weights
        if not self.is_apart:
            trainer.hand_over()
        rate = self.function(count)
        if type(rate) is not float or not 0 <= rate < math.inf:
            rate = check_number(f"schedule({count})", rate)
        trainer.optimizer.lr = rate
        if not self.is_apart:
            trainer.catch_up()
            trainer.optimizer.lr, self.weights = rate, trainer.weights  # it may be a new optimizer
