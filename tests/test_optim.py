import pytest

from tinygrad_edu import MLP, Value
from tinygrad_edu.optim import SGD, Adagrad, Adam


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda p: SGD(p, 0.1), 1 - 0.2 - 0.2),
        (lambda p: SGD(p, 0.1, momentum=0.5), 1 - 0.2 - 0.3),
        (lambda p: SGD(p, 0.1, weight_decay=1), 1 - 0.3 - 0.27),
        (lambda p: Adagrad(p, 0.1), 1 - 0.1 - 0.1 / 2**0.5),
        (lambda p: Adam(p, 0.1), 1 - 0.1 - 0.1),
        (lambda p: Adam(p, 0.1, eps=2), 1 - 0.05 - 0.05),
    ],
)
def test_two_steps_worked_by_hand(make, expected):
    x = Value(1)
    optimizer = make(iter([x, x]))
    for _ in range(2):
        optimizer.zero_grad()
        (2 * x).backward()
        optimizer.step()
    assert type(x.data) is float and x.data == pytest.approx(expected)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: SGD([], 0.1), "empty"),
        (lambda: SGD([Value(1)], -1), "lr"),
        (lambda: Adam([Value(1)], betas=(0.9, 1)), "betas"),
        (lambda: SGD(MLP(1, [1]), 0.1), r"model.parameters\(\)"),
        (lambda: SGD([1.0], 0.1), "expected Values"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize("make", [lambda p: SGD(p, 0.01, 0.9, 0.1), lambda p: Adagrad(p, 0.1, 0.5)])
def test_an_argument_that_would_mean_something_else_in_torch_is_refused(make):
    with pytest.raises(TypeError, match="positional"):
        make([Value(1)])
