import math

import pytest

from tinygrad_edu import Value
from tinygrad_edu.losses import (
    absolute_error,
    cross_entropy,
    exponential,
    hinge,
    logistic,
    squared_error,
)


@pytest.mark.parametrize(
    ("loss", "output", "target", "expected"),
    [
        (squared_error, Value(3), 1, 4),
        (squared_error, [Value(3), Value(0)], [1, 3], 13),
        (absolute_error, [Value(3), Value(0)], iter([1, 3]), 5),
        (hinge, Value(0.25), 1, 0.75),
        (hinge, Value(-2), Value(-1), 0),
        (logistic, Value(0), -1, math.log(2)),
        (logistic, Value(1000), -1, 1000),
        (exponential, Value(2), -1, math.exp(2)),
        (cross_entropy, [Value(0), Value(math.log(3))], 0, math.log(4)),
        (cross_entropy, [Value(0), Value(-math.inf)], 0.0, 0),
        (cross_entropy, [Value(1e17), Value(1e17)], 0, math.log(2)),
    ],
)
def test_values(loss, output, target, expected):
    assert loss(output, target).data == pytest.approx(expected)


def test_cross_entropy_at_extremes():
    logits = [Value(1000), Value(-1000)]
    loss = cross_entropy(logits, 1)
    loss.backward()
    assert (loss.data, [z.grad for z in logits]) == (2000, [1, -1])


@pytest.mark.parametrize(
    ("loss", "output", "target", "message"),
    [
        (hinge, 1, 0, r"-1 or \+1"),
        (logistic, [1, 2], 1, "1 output"),
        (squared_error, [1, 2], 1, "2 target"),
        (cross_entropy, 1, 0, "logit for each class"),
        *[(cross_entropy, [1, 2], bad, "from 0 to 1") for bad in (-1, 2, 0.5, [0, 1])],
    ],
)
def test_targets_that_do_not_suit(loss, output, target, message):
    with pytest.raises(ValueError, match=message):
        loss(output, target)
