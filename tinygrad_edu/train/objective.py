"""`batched`: array speed inside a training loop of your own."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ..engine import Value
from ..support.columns import remember_names
from ..support.examples import examples_for
from .evaluator import ModelEvaluator
from .step import Loss, check_model, loss_of
from .tasks import Gradient
from .trainable import StaleResults, trainable


class MeanLoss(Value):
    """A node with an edge from every parameter, all of which are leaves."""

    def backward(self) -> None:
        """There is nothing to sort, and that is most of a pass's cost."""
        self.grad = 1.0
        self._backward()


def batched(model: Any, loss: Loss) -> Callable[[Any, Any], Value]:
    """A function of (X, y): their mean loss, as one Value.

    Its inputs are the parameters, and any other Values that the model or the loss reads. Calling
    this promises that both are pure. They are traced again whenever they have changed.

    >>> model = MLP(2, [4, 1])
    >>> objective = batched(model, hinge)
    >>> objective([[0, 1], [1, 0]], [1, -1]).backward()
    """
    check_model(model, loss)
    trainable(model)
    evaluator = ModelEvaluator(model, loss, engine="vectorized")
    task = Gradient("gradient", loss_of(model, loss), drops=True)
    lock = threading.RLock()  # a plan's arrays serve one batch at a time

    def objective(X: Any, y: Any) -> Value:
        data = examples_for(model, X, y, flattens=hasattr(y, "shape"))
        remember_names(model, X, y)
        with lock:
            evaluator.hand_over()
            summed = sum(evaluator.evaluate(task, data))
            cache = evaluator.caches[0]
            values, count = tuple(cache.values), len(cache.parameters)
        others = values[count:]
        if others:
            StaleResults((model,), others, values[:count]).refuse(others)
        means = np.divide(summed, data.count)
        is_flat = cache.are_parameters_leaves and not any(x.inputs for x in others)
        result = (MeanLoss if is_flat else Value)(float(means[-1]), op="mean_loss")
        result.inputs, result.local_grads = values, tuple(means[:-1].tolist())
        return result

    return objective
