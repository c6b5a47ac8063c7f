"""One step of gradient descent on the scalar engine. This defines what `fit` computes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..engine import Value
from ..support.interrupts import and_surely
from ..support.numbers import assign
from .trainable import checking_stale, trainable

Loss = Callable[[Any, Any], Value]


class DivergenceError(ArithmeticError):
    """Training reached numbers that are not finite. From `fit`, it has the `history` so far."""

    history: Any = None


@dataclass
class Descent:
    model: Any
    loss: Loss
    optimizer: Any
    on_first_output: Callable[[Any], None] | None = None
    is_checked: bool = False

    def step(self, examples: Iterable[list[Any]]) -> float:
        """θ ← θ − η·g, with g the examples' mean gradient. Returns their summed loss."""
        parameters = trainable(self.model, self.optimizer)
        for p in parameters:
            p.grad = 0.0
        total, count = 0.0, 0
        for x, target in examples:
            compute = partial(self.example_loss, x, target)
            loss = compute() if self.is_checked else checking_stale(self.model, parameters, compute)
            self.is_checked = True
            loss.backward()  # leaves accumulate, so only one example's graph is alive at a time
            total, count = total + loss.data, count + 1
        if not math.isfinite(total):
            raise DivergenceError(f"the loss became {total}")
        for p in parameters:
            p.grad /= count
        self.update(parameters)
        return total

    def update(self, parameters: list[Value]) -> None:
        """Take the optimizer's step whole, or not at all."""
        before, state = [p.data for p in parameters], getattr(self.optimizer, "state", None)
        is_taken = False

        def take() -> None:
            nonlocal is_taken
            self.optimizer.step()
            if not all(math.isfinite(p.data) for p in parameters):
                finite_gradient = all(math.isfinite(p.grad) for p in parameters)
                what = "a parameter" if finite_gradient else "a gradient"
                raise DivergenceError(f"{what} became infinite or NaN")
            is_taken = True

        def undo() -> None:
            if not is_taken:
                assign(parameters, before)
                if state is not None:
                    self.optimizer.state = state

        and_surely(take, undo)

    def example_loss(self, x: Any, target: Any) -> Value:
        output = self.model(x)
        if check := self.on_first_output:
            self.on_first_output = None
            check(output)
        return checked_loss(self.loss(output, target))


def loss_of(model: Any, loss: Loss) -> Callable[[Any, Any], Value]:
    """The loss as a function of one example's x and target."""
    return lambda x, target: checked_loss(loss(model(x), target))


def check_model(model: Any, loss: Any) -> None:
    if not callable(model) or not hasattr(model, "parameters"):
        raise TypeError(f"model: expected a Module with __call__, got {type(model).__name__}")
    if not callable(loss):
        raise TypeError(f"loss: expected a function such as losses.hinge, got {loss!r}")


def checked_loss(loss: Any) -> Value:
    if not isinstance(loss, Value):
        raise TypeError(f"loss(output, target) must return one Value, got {type(loss).__name__}")
    return loss
