"""How wrong an output is for one example: `loss(output, target)` returns a Value."""

from .engine import Operand, Value, leaf, node
from .nn import Inputs
from .ops import as_values, log_shares
from .support.blocks import block
from .support.checks import check_class, check_sign, check_targets
from .support.maths import entry, exp
from .support.numbers import data_of, one_example

__all__ = ["absolute_error", "cross_entropy", "exponential", "hinge", "logistic", "squared_error"]


@block
def squared_error(output: Inputs, target: Inputs) -> Value:
    """(output - target)², summed over outputs."""
    first, *rest = [error**2 for error in errors(output, target)]
    return sum(rest, first)


@block
def absolute_error(output: Inputs, target: Inputs) -> Value:
    """|output - target|, summed over outputs."""
    first, *rest = [abs(error) for error in errors(output, target)]
    return sum(rest, first)


@block
def hinge(output: Inputs, target: Operand) -> Value:
    """max(0, 1 - target·output), for a target of -1 or +1."""
    return (1 - margin(output, target)).relu()


@block
def logistic(output: Inputs, target: Operand) -> Value:
    """log(1 + exp(-target·output)), for a target of -1 or +1."""
    return (-margin(output, target)).softplus()


@block
def exponential(output: Inputs, target: Operand) -> Value:
    """exp(-target·output), for a target of -1 or +1. This is AdaBoost's loss."""
    return (-margin(output, target)).exp()


@block
def cross_entropy(output: Inputs, target: Operand) -> Value:
    """−log p[target], where p = softmax(output). Its derivatives are p − onehot(target)."""
    logits = as_values(one_example(output), "input")
    check_class(target, len(logits))
    label = leaf(data_of(target), "constant")
    _, log_p = log_shares(logits)
    loss = 0.0 - entry(log_p, label.data)  # a bare minus would make 0.0 into -0.0
    p = [exp(x) for x in log_p]
    onehot = [label.data == k for k in range(len(logits))]
    by_logit = [p[k] - onehot[k] for k in range(len(logits))]
    return node(loss, "cross_entropy", (*logits, label), (*by_logit, 0.0))


def errors(output: Inputs, target: Inputs) -> list[Value]:
    """output - target, for each output."""
    outputs, targets = as_values(one_example(output), "input"), one_example(target)
    check_targets(targets, len(outputs))
    return [a - b for a, b in zip(outputs, as_values(targets), strict=True)]


def margin(output: Inputs, target: Operand) -> Value:
    """target·output: positive when the output has the right sign."""
    outputs = as_values(one_example(output), "input")
    check_sign(target, len(outputs))
    return target * outputs[0]
