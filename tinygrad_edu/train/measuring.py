"""A model's loss as it stands, with no training."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..support.examples import examples_for
from ..vectorize.purity import examine
from ..vectorize.uses import Outputs
from .step import Loss, check_model, loss_of


class LossMeter:
    """Call it for the mean loss at the parameters' present data. Nothing else may change."""

    def __init__(self, model: Any, loss: Loss, X: Any, y: Any) -> None:
        check_model(model, loss)
        self.data = examples_for(model, X, y)
        function, verdict = loss_of(model, loss), examine(model, loss)
        self.replay = Outputs(function, list(model.parameters()), "auto", verdict)
        self.is_prepared = False

    def __call__(self) -> float:
        self.replay.read_parameters()
        try:
            for block in () if self.is_prepared else self.data.blocks:
                self.replay.prepare(block)
            self.is_prepared = True
            with np.errstate(all="ignore"):
                return float(
                    sum(self.replay(block).sum() for block in self.data.blocks) / self.data.count
                )
        except OverflowError:
            return math.inf
