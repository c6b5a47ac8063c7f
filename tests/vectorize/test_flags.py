"""Nothing depends on NumPy's floating-point flags, which some machines lack and others misuse."""

import numpy as np
import pytest

from tests.vectorize.test_same_answer import X, Y, assert_same
from tinygrad_edu import MLP
from tinygrad_edu.baselines import GradientBoosting, KernelPerceptron, KernelRidge
from tinygrad_edu.losses import cross_entropy, exponential, hinge, logistic
from tinygrad_edu.train import DivergenceError, batched, fit, predict, pure
from tinygrad_edu.vectorize.plan import BatchRun


def set_every_flag():
    np.array([1e308, 1.0, 0.0, 1e-308]) / np.array([1e-308, 0.0, 0.0, 1e308])


@pytest.fixture(autouse=True, params=["none", "all"])
def flags(request, monkeypatch):
    """With all, they are set in each run of a plan, and any that is not ignored is an error."""
    errstate, run = np.errstate, BatchRun.__call__
    if request.param == "none":
        monkeypatch.setattr(np, "errstate", lambda **_: errstate(all="ignore"))
    else:
        monkeypatch.setattr(BatchRun, "__call__", lambda *args: (run(*args), set_every_flag()))
    with errstate(all="ignore" if request.param == "none" else "raise"):
        yield


def test_healthy_training_stays_on_arrays():
    history = assert_same(lambda: MLP(2, [3, 1], seed=0), X, Y, loss=hinge)
    assert (history.engine, history.redone) == ("vectorized", 0)
    model = MLP(2, [1], seed=0)
    assert batched(model, hinge)(X, Y).data == pytest.approx(
        (1 - Y * predict(model, X)).clip(0).mean()
    )


def test_extreme_logits_are_right():
    history = assert_same(lambda: MLP(2, [3], init=9000, seed=0), X, Y + 1, loss=cross_entropy)
    assert history.redone == 0


@pytest.mark.parametrize(
    ("loss", "error"),
    [
        (exponential, DivergenceError),
        (pure(lambda out, y: out.exp().tanh()), DivergenceError),
        (pure(lambda out, y: (1 / out.relu()).tanh()), ZeroDivisionError),
        (pure(lambda out, y: (out.sqrt() > 0) + out), ValueError),
    ],
)
def test_trouble_is_found_even_where_a_later_op_hides_it(loss, error):
    with pytest.raises(error):
        fit(MLP(2, [1], init=9000, seed=0), X, Y, loss=loss, epochs=1)


@pytest.mark.parametrize(
    "make", [KernelRidge, KernelPerceptron, lambda: GradientBoosting(logistic)]
)
def test_the_baselines_take_good_data(make):
    assert (make().fit(X, Y).predict(X) * Y > 0).mean() > 0.9


def test_a_kernel_that_overflows_is_refused():
    with pytest.raises(ValueError, match="overflows"):
        KernelRidge(kernel="polynomial", degree=400).fit(100 * X, Y)
