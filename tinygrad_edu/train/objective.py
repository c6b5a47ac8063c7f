"""`batched`: array speed inside a training loop of your own."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ..engine import Value, node
from ..support.chance import EVALUATING, Modes
from ..support.columns import remember_names
from ..support.examples import examples_for
from ..support.holdings import walk
from ..vectorize.purity import examine
from ..vectorize.uses import Gradient
from .screening import naming_shape
from .step import Loss, check_model, loss_of
from .trainable import trainable


def batched(model: Any, loss: Loss) -> Callable[[Any, Any], Value]:
    """A function of (X, y): their mean loss, as one Value whose inputs are the parameters.

    Calling this promises that the model and the loss are pure. They are traced once for each length
    of row, so after changing anything but the parameters' `data` or `train()` and `eval()`, call
    `batched` again.
    """
    check_model(model, loss)
    parameters, verdict = trainable(model), examine(model, loss)
    inputs, example_loss = tuple(parameters), loss_of(model, loss)
    modules = [x for x in (model, *(held.item for held in walk(model))) if isinstance(x, Modes)]
    replays: dict[Any, Gradient] = {}
    lock = threading.Lock()  # a plan's arrays serve one batch at a time

    def objective(X: Any, y: Any) -> Value:
        data = examples_for(model, X, y, flattens=hasattr(y, "shape"))
        remember_names(model, X)
        mode = EVALUATING.get(), *(module._training for module in modules)
        with lock:
            if mode not in replays:
                replays[mode] = Gradient(example_loss, parameters, "vectorized", verdict)
            replay, summed = replays[mode], np.zeros(len(inputs) + 1)
            replay.read_parameters()
            for block in data.blocks:
                with naming_shape(block, data):
                    replay.prepare(block)
                summed += replay(block)
        *slopes, mean = (summed / data.count).tolist()
        return node(mean, "mean_loss", inputs, tuple(slopes))

    return objective
