"""One step of gradient descent on the scalar engine. This defines what `fit` computes."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from ..engine import Value
from ..support.checks import OutOfRange
from ..support.interrupts import with_cleanup
from ..support.numbers import assign

Loss = Callable[[Any, Any], Value]


class DivergenceError(ArithmeticError):
    """Training reached numbers that are not finite. From `fit`, it has the `history` so far.

    >>> model = MLP(1, [1], seed=0)
    >>> try:
    ...     fit(model, [9], [1], loss=squared_error, optimizer=SGD(model.parameters(), 1e9))
    ... except DivergenceError as error:
    ...     print(len(error.history.loss) > 0)
    True
    """

    history: Any = None


def scalar_step(parameters: list[Value], losses: Iterator[float], optimizer: Any) -> float:
    """θ ← θ − η·g, with g the examples' mean gradient. Returns their summed loss.

    Taking the next of `losses` runs one example forward and backward.
    """
    for p in parameters:
        p.grad = 0.0
    total, count = 0.0, 0
    for loss in losses:
        total, count = total + loss, count + 1
    if not math.isfinite(total):
        raise DivergenceError(f"the loss became {total}")
    for p in parameters:
        p.grad /= count
    step_or_undo(parameters, optimizer)
    return total


def step_or_undo(parameters: list[Value], optimizer: Any) -> None:
    """Take the optimizer's step whole, or not at all."""
    before, state = [p.data for p in parameters], getattr(optimizer, "state", None)
    is_taken = False

    def take() -> None:
        nonlocal is_taken
        optimizer.step()
        if not all(math.isfinite(p.data) for p in parameters):
            finite_gradient = all(math.isfinite(p.grad) for p in parameters)
            what = "a parameter" if finite_gradient else "a gradient"
            raise DivergenceError(f"{what} became infinite or NaN")
        is_taken = True

    def undo() -> None:
        if not is_taken:
            assign(parameters, before)
            if state is not None:
                optimizer.state = state

    with_cleanup(take, undo)


def loss_of(model: Any, loss: Loss) -> Callable[[Any, Any], Value]:
    """The loss as a function of one example's x and target."""

    def example_loss(x: Any, target: Any) -> Value:
        output = model(x)
        try:
            result = loss(output, target)
        except OutOfRange as error:
            error.table = -1  # the fault is in y
            raise
        if not isinstance(result, Value):
            kind = type(result).__name__
            raise TypeError(f"loss(output, target) must return one Value, got {kind}")
        return result

    return example_loss


def check_model(model: Any, loss: Any) -> None:
    if not callable(model) or not hasattr(model, "parameters"):
        raise TypeError(f"model: expected a Module with __call__, got {type(model).__name__}")
    if not callable(loss):
        raise TypeError(f"loss: expected a function such as losses.hinge, got {loss!r}")
