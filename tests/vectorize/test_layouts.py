"""Wide and irregular graphs, which take every way of reading rows and of adding gradients back."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.vectorize.test_same_answer import X, Y, assert_same
from tinygrad_edu import MLP, Module, Value, dot, logsumexp, maximum, pick, primitive, where
from tinygrad_edu.layers import Embedding, Sequential
from tinygrad_edu.losses import cross_entropy, hinge
from tinygrad_edu.ops import maths
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import fit, pure


@primitive
def odd_rule(a, b):
    """Its slopes are a constant 2, and a 0-or-1 chosen by a number that is no comparison."""
    is_on = where(a * 0 + 3, 1.0, 0.0)
    return 2 * a + is_on * b + 0 * maths(a).cos(a) + np.full_like(a, 0.25), (2.0, is_on)


class Tangle(Module):
    """Layers of random ops, whose inputs are runs or random picks of all that came before."""

    def __init__(self, seed):
        rng, self.seed = random.Random(seed), seed
        self.p = [Value(rng.uniform(-1, 1)) for _ in range(40)]

    def __call__(self, x):
        rng = random.Random(self.seed)
        pools = [self.p, [*map(Value, x)], [Value(c) for c in (1, 1, 0, 2, -0.5)]]

        def some(count):
            pool = rng.choice([*pools, pools[-1], [z for pool in pools for z in pool]])
            if rng.random() < 0.5 and count <= len(pool):
                return pool[(start := rng.choice([0, len(pool) - count])) : start + count]
            return rng.choices(pool, [1 + 50 * (i == 0) for i in range(len(pool))], k=count)

        for _ in range(5):
            n, width = rng.choice([1, 2, 5, len(x)]), rng.choice([1, 3, 40])
            inputs, bias = some(n), rng.choice([0, self.p[n]])
            op = rng.choice(
                [
                    lambda i, n=n, inputs=inputs, bias=bias: dot(some(n), inputs) + bias,
                    lambda i, n=n, bias=bias: dot(self.p[:n], some(n)) + bias,
                    lambda i: dot(some(1 + i % 7), some(1 + i % 7)),
                    lambda i: sum(some(1 + i % 9)),
                    lambda i: sum(a * b for a, b in zip(some(i % 4 + 1), some(5), strict=False)),
                    lambda i: logsumexp(some(1 + i % 6)),
                    lambda i: maximum(*(z + k / 99 for k, z in enumerate(some(1 + i % 4)))),
                    lambda i: pick(some(2), x[i % len(x)] > 0),
                    lambda i, inputs=inputs: inputs[0] * some(1)[0],
                    lambda i: odd_rule(*some(2)),
                ]
            )
            pools.append([op(i).tanh() for i in range(width)])
        return sum(sum(pool) for pool in pools[3:])


@pytest.mark.parametrize("columns", [3, 12])
@given(seed=st.integers(0, 10**6), batch=st.sampled_from([1, 3]))
def test_random_tangles(columns, seed, batch):
    rows = np.random.default_rng(seed).normal(size=(4, columns))
    results = []
    for engine in "scalar", "vectorized":
        model = Tangle(seed)
        options = {"optimizer": SGD(model.p, 1e-3), "epochs": 1, "batch_size": batch}
        options["loss"] = lambda z, y, last=model.p[-1]: z * y + last  # z may have no parameter
        history = fit(model, rows, rows[:, 0], engine=engine, **options)
        results.append([*history.loss, *(p.grad for p in model.p), *(p.data for p in model.p)])
    assert results[1] == pytest.approx(results[0], rel=1e-9, abs=1e-9) and history.redone == 0


@pure
class Gram(Module):
    """Many dots of data with data, one of whose nodes has far more readers than the rest."""

    def __init__(self):
        self.scale = [Value(0.1 * k) for k in range(1, 61)]

    def __call__(self, x):
        h = [(s * x[0] + x[1]).tanh() for s in self.scale]
        return sum(dot(h[i:] + h[:i], [h[0]] * 59 + [h[i]]) for i in range(60)) / 3600


def test_large_dots_and_uneven_fan_out():
    history = assert_same(Gram, X[:10], Y[:10], loss=hinge, epochs=1)
    assert (history.engine, history.redone) == ("vectorized", 0)


def test_many_classes():
    def make():
        return Sequential(Embedding(70, 2, seed=0), MLP(2, [70], seed=0))

    history = assert_same(make, np.c_[60:70], np.arange(69, 59, -1), loss=cross_entropy)
    assert (history.engine, history.redone) == ("vectorized", 0)


def test_validation_that_only_scalars_can_do_sees_the_present_weights():
    @pure
    def loss(out, y):
        return hinge(out, y) + 1 / (out * out * 1e300 + 1)  # it overflows, harmlessly, on huge rows

    history = assert_same(lambda: MLP(2, [1], seed=0), X, Y, loss=loss, validation=(X * 1e9, Y))
    assert history.engine == "vectorized"


def test_a_changed_loss_is_followed_when_rows_differ_in_length():
    settings = {}

    def run(engine):
        settings["weight"], model = 1, Embedding(3, 2, seed=0)
        loss = pure(lambda out, y: settings["weight"] * sum(z * y for z in out))
        options = {
            "callback": lambda *_: settings.update(weight=settings["weight"] + 1),
            "epochs": 3,
        }
        return fit(model, [[0], [1, 2]], [1, -1], loss=loss, engine=engine, **options).loss

    assert run("vectorized") == pytest.approx(run("scalar"))
