"""Each op on the other kinds of number: Values, for higher derivatives, and arrays."""

import mpmath
import numpy as np
import pytest

from tests.test_ops import OPS, every_op, exactly
from tinygrad_edu import Module, Value
from tinygrad_edu.check import programs
from tinygrad_edu.functional import grad
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import fit

ORDINARY = [1.3, 0.6, 2.1, 0.9]  # inside every domain, and away from every kink


def test_every_op_has_a_definition_to_be_held_to():
    assert set(programs.OPS) <= set(OPS)


@every_op
def test_second_and_third_derivatives(op, definition, domains):
    xs, f = ORDINARY[: len(domains)], grad(op, 0)
    for order in 2, 3:
        f = grad(f, 0)
        with mpmath.workdps(60):
            expected = mpmath.diff(definition, xs, [order] + [0] * (len(xs) - 1))
        assert f(*xs) == pytest.approx(float(expected), abs=1e-12)


class Shifted(Module):
    def __init__(self, op, count):
        self.op, self.shifts = op, [Value(0.0) for _ in range(count)]

    def __call__(self, xs):
        return self.op(*(shift + x for shift, x in zip(self.shifts, xs, strict=True)))


@every_op
def test_on_arrays(op, definition, domains):
    model, rng = Shifted(op, len(domains)), np.random.default_rng(0)
    X = rng.uniform(-3, 3, (200, len(domains)))
    X = [xs for xs in X.tolist() if is_defined(op, xs)][:8]
    still = SGD(model.shifts, lr=0)
    history = fit(
        model, X, [0] * 8, loss=lambda out, _: out, optimizer=still, epochs=1, engine="vectorized"
    )
    expected = np.mean([exactly(definition, xs) for xs in X], axis=0)
    assert [*history.loss, *(p.grad for p in model.shifts)] == pytest.approx(expected, rel=1e-12)
    assert history.redone == 0


def is_defined(op, xs):
    try:
        return np.isfinite(op(*map(Value, xs)).local_grads).all()
    except ValueError:
        return False
