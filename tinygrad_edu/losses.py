"""How wrong an output is for one example: `loss(output, target)` returns a Value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import ops
from .engine import CONSTANT, Operand, Value, data_of, new_node
from .nn import Inputs, as_inputs
from .ops import Number, Op, Result, Vector


def squared_error(output: Inputs, target: Inputs) -> Value:
    """(output - target)², summed over outputs."""
    first, *rest = [error**2 for error in errors(output, target)]
    return sum(rest, first)


def absolute_error(output: Inputs, target: Inputs) -> Value:
    """|output - target|, summed over outputs."""
    first, *rest = [abs(error) for error in errors(output, target)]
    return sum(rest, first)


def hinge(output: Inputs, target: Operand) -> Value:
    """max(0, 1 - target·output), for a target of -1 or +1."""
    return (1 - margin(output, target)).relu()


def logistic(output: Inputs, target: Operand) -> Value:
    """log(1 + exp(-target·output)), for a target of -1 or +1."""
    return (-margin(output, target)).softplus()


def exponential(output: Inputs, target: Operand) -> Value:
    """exp(-target·output), for a target of -1 or +1. This is AdaBoost's loss."""
    return (-margin(output, target)).exp()


def cross_entropy(output: Inputs, target: Operand) -> Value:
    """-log softmax(output)[target], for logits and a class index."""
    logits = as_inputs(output)
    if len(logits) < 2:
        raise ValueError(
            f"cross_entropy expected a logit for each class, got {len(logits)}; "
            "for a single output use logistic"
        )

    def is_class_index(label: float) -> None:
        if label not in range(len(logits)):
            raise ValueError(f"expected a class index from 0 to {len(logits) - 1}, got {label!r}")

    require(target, is_class_index)
    index = Value(data_of(target), (), CONSTANT)
    data, (by_logit, by_index) = CROSS_ENTROPY.rule([z.data for z in logits], index.data)
    return new_node(data, CROSS_ENTROPY, (*logits, index), (*by_logit, by_index))


def cross_entropy_rule(logits: Vector, target: Number) -> Result:
    top = ops.largest(logits)  # taken out first, so that exp cannot overflow
    shifted = ops.each(lambda z: z - top, logits)
    weights = ops.each(ops.exp_of, shifted)
    mass = ops.total(weights)
    is_target = ops.one_hot(target, logits)
    right = ops.total(ops.each(lambda z, hit: ops.where(hit, z, 0.0), shifted, is_target))
    by_logit = ops.each(lambda weight, hit: weight / mass - hit, weights, is_target)
    return ops.maths(mass).log(mass) - right, (by_logit, 0.0)


CROSS_ENTROPY = Op("cross_entropy", cross_entropy_rule, vectors=1)


def errors(output: Inputs, target: Any) -> list[Value]:
    outputs, targets = as_inputs(output), as_inputs(target, CONSTANT)
    if len(outputs) != len(targets) or not outputs:
        raise ValueError(f"expected {len(outputs)} target(s), one per output, got {len(targets)}")
    return [a - b for a, b in zip(outputs, targets, strict=True)]


def margin(output: Inputs, target: Operand) -> Value:
    """target·output: positive when the output has the right sign."""
    outputs = as_inputs(output)
    if len(outputs) != 1:
        raise ValueError(
            f"this loss expected 1 output, got {len(outputs)}; for one per class use cross_entropy"
        )
    require(target, is_sign)
    return target * outputs[0]


def is_sign(label: float) -> None:
    if label not in (-1, 1):
        raise ValueError(f"expected a label of -1 or +1, got {label!r}; for 0/1 labels use 2*y - 1")


def require(target: Any, check: Callable[[float], None]) -> None:
    label = data_of(target)
    if isinstance(label, ops.Placeholder):
        label.require(check)
    else:
        check(label)
