"""What a loop's update does with a gradient, found by giving it two made-up ones, g and -g.

Whatever the optimizer and its state, a weight must end lower for a positive gradient than for a
negative one. What the two moves have in common is momentum and decay, and nothing else.
"""

from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import numpy as np

from ...engine import Value
from ...support.tables import Array, data_in
from ..trial import leaving_no_trace
from .case import TROUBLE
from .listening import Listener
from .report import Finding
from .steps import cosine, is_in_backward

UPDATE = "Update each parameter in place: p.data -= lr * p.grad."


class MadeUpGradients(Listener):
    """It puts a number into a parameter's `grad` just before the update reads it."""

    def __init__(self, grads: dict[Value, float]) -> None:
        super().__init__()
        self.grads = grads

    def hear(self, value: Value, name: str, is_set: bool, frame: FrameType) -> None:
        if name == "grad" and not is_set and value in self.grads and not is_in_backward(frame):
            vars(value)["grad"] = self.grads[value]


def move_for(g: Array, step: Callable[[], Value], model: Any) -> Array:
    """How far one step moves the parameters if their gradient is g. Then it is taken back."""
    parameters = list(dict.fromkeys(model.parameters()))

    def move() -> Array:
        before = data_in(parameters)
        try:
            MadeUpGradients(dict(zip(parameters, g.tolist(), strict=True))).run(step)
        except (*TROUBLE, StopIteration):  # the made-up step led somewhere that real ones do not
            return np.zeros(len(g))
        return data_in(parameters) - before

    return leaving_no_trace(move, model, step)


def wrong_update(step: Callable[[], Value], model: Any, place: str) -> Iterator[Finding]:
    theta = data_in(list(dict.fromkeys(model.parameters())))
    rng = np.random.default_rng(0)
    g = rng.choice([-1, 1], len(theta)) * rng.uniform(0.5, 1.5, len(theta))
    plus, minus = move_for(g, step, model), move_for(-g, step, model)
    if not (plus.any() and minus.any()):
        return
    slopes, common = (plus - minus) / g, (plus + minus) / 2
    kept = 1 + common @ theta / (theta @ theta) if theta.any() else 1.0
    if not slopes.any():
        title = "The update ignores the gradient's sign"
        evidence = "Given the opposite gradient, every weight makes the very same move."
    elif kept < 0.5 and cosine(common, theta) < -0.9999:
        title = "The update overwrites the weights"
        evidence = (
            f"Apart from the gradient, a new weight is {round(kept, 6):.3g} times the old one."
        )
    elif min(np.mean(slopes > 0), np.mean(slopes < 0)) > 0.2:
        title = "The update goes the wrong way for some weights"
        evidence = f"{np.mean(slopes > 0):.0%} of them move along their gradient, not against it."
    elif len(theta) > 1 and np.ptp(common) < 1e-9 * abs(common[0]) > 1e-15:
        title = "The update adds a constant"
        evidence = f"Whatever its gradient, every weight also moves by {common[0]:.3g}."
    else:
        return
    yield Finding("wrong-update", title, evidence, UPDATE, place)
