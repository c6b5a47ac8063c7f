"""One step of gradient descent on the scalar engine. This defines what `fit` computes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import losses
from ..engine import Value
from ..support.tables import Array, check_labels

Loss = Callable[[Any, Any], Value]
LABEL_LOSSES = losses.hinge, losses.logistic, losses.exponential, losses.cross_entropy


class DivergenceError(ArithmeticError):
    """Training reached numbers that are not finite."""


@dataclass
class Descent:
    model: Any
    loss: Loss
    optimizer: Any
    X: Array
    y: Array
    validation: tuple[Array, Array] | None
    labels_checked: bool = False

    def step(self, rows: Array) -> float:
        """θ ← θ − η·g, with g the mean gradient over `rows`. Returns their summed loss."""
        parameters = self.parameters()
        for p in parameters:
            p.grad = 0.0
        total = 0.0
        for row in rows:
            loss = self.example_loss(self.X[row].tolist(), self.y[row].tolist())
            loss.backward()  # leaves accumulate, so only one example's graph is alive at a time
            total += loss.data
        if not math.isfinite(total):
            raise DivergenceError(f"the loss became {total}")
        for p in parameters:
            p.grad /= len(rows)
        self.update(parameters)
        return total

    def update(self, parameters: list[Value]) -> None:
        """Take the optimizer's step whole, or not at all."""
        before, state = [p.data for p in parameters], getattr(self.optimizer, "state", None)
        try:
            self.optimizer.step()
            if not all(math.isfinite(p.data) for p in parameters):
                finite_gradient = all(math.isfinite(p.grad) for p in parameters)
                what = "a parameter" if finite_gradient else "a gradient"
                raise DivergenceError(f"{what} became infinite or NaN")
        except BaseException:
            for p, data in zip(parameters, before, strict=True):
                p.data = data
            if state is not None:
                self.optimizer.state = state
            raise

    def total_loss(self, X: Array, y: Array) -> float:
        return sum(self.example_loss(X[i].tolist(), y[i].tolist()).data for i in range(len(X)))

    def example_loss(self, x: Any, target: Any) -> Value:
        output = self.model(x)
        if not self.labels_checked and self.loss in LABEL_LOSSES:
            self.check_labels(output)
        return checked_loss(self.loss(output, target))

    def check_labels(self, output: Any) -> None:
        """Before the first step, try every label. Only an output shows how many classes exist."""
        self.labels_checked = True
        count = len(output) if hasattr(output, "__len__") else 1
        neutral = [0.0] * count
        self.loss(neutral, 1)  # a wrong number of outputs is no row's fault
        for name, _, y in self.data_sets():
            check_flat(y, name)
            check_labels(y, lambda label: self.loss(neutral, label), name)

    def data_sets(self) -> list[tuple[str, Array, Array]]:
        held_out = [("validation y", *self.validation)] if self.validation else []
        return [("y", self.X, self.y), *held_out]

    def parameters(self) -> list[Value]:
        """The optimizer's, in its order, then any others of the model's."""
        trained, own = list(getattr(self.optimizer, "params", ())), self.model.parameters()
        if trained == own:
            return trained
        if trained and set(trained).isdisjoint(own):
            raise ValueError(
                "the optimizer holds another model's parameters; make it from model.parameters()"
            )
        return list(dict.fromkeys([*trained, *own]))


def check_flat(y: Array, name: str) -> None:
    if y.ndim > 1:
        raise ValueError(
            f"{name}: this loss expected one label in each row, got {y[0].size}; "
            "for one-hot rows use y.argmax(axis=1)"
        )


def checked_loss(loss: Any) -> Value:
    if not isinstance(loss, Value):
        raise TypeError(f"loss(output, target) must return one Value, got {type(loss).__name__}")
    return loss
