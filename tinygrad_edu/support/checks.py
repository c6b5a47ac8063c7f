"""Arguments and settings, checked with errors that say what was expected and what came."""

import math
from collections.abc import Collection, Iterable, Sequence, Sized
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

from .numbers import NumberLike, as_float, data_of, is_many, is_plain_number
from .standin import StandIn

MAX_WEIGHTS = 10_000_000  # in one layer; each is a Python object


def check_number(name: str, value: Any, below: float = math.inf, positive: bool = False) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < below or (positive and value == 0):
        low = "above 0" if positive else "of at least 0"
        high = f" and below {below}" if below < math.inf else ""
        raise ValueError(f"{name} must be a finite number {low}{high}, got {value!r}")
    return float(value)


def check_count(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")
    return int(value)


# Values and ops


def checked_inputs(inputs: Iterable[Any]) -> tuple[Any, ...]:
    inputs = tuple(inputs)
    if not all(isinstance(node, NumberLike) for node in inputs):
        raise TypeError("inputs must be Values; to name a Value, use Value(2.0, label='x')")
    return inputs


def missing_derivative(op: str) -> Exception:
    return RuntimeError(
        f"the node {op!r} has inputs but no derivative: "
        "define the op with @primitive, or assign a function to its _backward"
    )


def value_and_slopes(answer: Any, op: str, count: int) -> tuple[float, tuple[float, ...]]:
    match answer:
        case (data, [*local_grads]) if len(local_grads) == count:
            return data, tuple(map(as_float, local_grads))
    raise TypeError(
        f"{op} must return its value and a tuple of {count} local derivative(s), "
        "as in `return x**3, (3 * x**2,)`"
    )


def check_some(items: Sized) -> None:
    if not len(items):
        raise ValueError("expected at least one number, got none")


class OutOfRange(ValueError):
    """A label or an index in the data is not one of those allowed."""

    table = 0  # where it is: 0 for X, and -1 for y


def require(number: Any, allowed: range, complaint: str) -> None:
    """A label or an index must be allowed. `complaint` has a {} for the one that is not."""
    label = data_of(number)
    if isinstance(label, StandIn):
        label.require(allowed)
    elif is_plain_number(label) and float(label).is_integer():
        if int(float(label)) not in allowed:
            raise OutOfRange(complaint.format(int(float(label))))
    else:
        hint = "; for one-hot rows use y.argmax(axis=1)" if is_many(label) else ""
        raise OutOfRange(complaint.format(f"{label!r:.60}") + hint)


# Networks


def check_sizes(nin: int, nout: int) -> None:
    for size in nin, nout:
        if not isinstance(size, Integral) or size < 1:
            raise ValueError(f"a size must be a whole number of at least 1, got {size!r}")
    if nin * nout > MAX_WEIGHTS:
        raise ValueError(f"a layer holds at most {MAX_WEIGHTS:,} weights, got {nin:,} x {nout:,}")


def layer_sizes(nin: int, nouts: Any) -> list[int]:
    sizes = [nin, *nouts] if isinstance(nouts, Iterable) else []
    if len(sizes) < 2:
        raise ValueError(f"nouts: expected layer sizes such as [16, 1], got {nouts!r}")
    for inputs, outputs in pairwise(sizes):  # all of them, before any layer is built
        check_sizes(inputs, outputs)
    return sizes


def check_init(init: Any) -> None:
    if isinstance(init, Real):
        check_number("init", init)
    elif not callable(init) and init not in ("scaled", "uniform"):
        raise ValueError(
            f"init: expected 'scaled', 'uniform', a number or a function, got {init!r}"
        )


def check_modules(layers: Sequence[Any]) -> None:
    if not layers:
        raise ValueError("expected at least one layer, got none")
    for layer in layers:
        if isinstance(layer, type) or not callable(layer):
            raise TypeError(f"expected layers one by one, such as Layer(2, 3); got {layer!r:.60}")


def activation_name(nonlin: Any, known: Collection[str]) -> str:
    if isinstance(nonlin, str) and nonlin in known:
        return nonlin
    if callable(nonlin):
        return getattr(nonlin, "__name__", "custom")
    if nonlin in (True, False):
        return "relu" if nonlin else "linear"
    names = ", ".join(map(repr, known))
    raise ValueError(f"nonlin: expected True, False, a function or one of {names}; got {nonlin!r}")


# Losses


def check_targets(targets: Sized, outputs: int) -> None:
    if len(targets) != outputs or not outputs:
        raise ValueError(f"expected {outputs} target(s), one per output, got {len(targets)}")


def check_sign(target: Any, outputs: int) -> None:
    if outputs != 1:
        raise ValueError(
            f"this loss expected 1 output, got {outputs}; for one per class use cross_entropy"
        )
    complaint = "expected a label of -1 or +1, got {}; for 0/1 labels use 2*y - 1"
    require(target, range(-1, 2, 2), complaint)


def check_class(target: Any, logits: int) -> None:
    if logits < 2:
        raise ValueError(
            f"cross_entropy expected a logit for each class, got {logits}; "
            "for a single output use logistic"
        )
    require(target, range(logits), f"expected a class index from 0 to {logits - 1}, got {{}}")
