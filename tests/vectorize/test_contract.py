"""Only our own unchanged code, and what is marked `@pure`, is vectorized unasked."""

import datetime
import functools
import itertools
import pickle
import random
import sys
import warnings

import numpy as np
import pytest

from tests.vectorize.test_same_answer import X, Y, assert_same
from tinygrad_edu import MLP, Layer, Module, Neuron, Value, losses, nn, primitive, where
from tinygrad_edu.baselines import GradientBoosting
from tinygrad_edu.functional import grad
from tinygrad_edu.layers import Sequential
from tinygrad_edu.losses import hinge
from tinygrad_edu.optim import SGD, Adam
from tinygrad_edu.support import slow_warning
from tinygrad_edu.train import SlowWarning, evaluator, fit, predict, pure, trainer


def mlp(nonlin="tanh", kind=MLP):
    return kind(2, [3, 1], nonlin, seed=0)


def engine_for(model, **options):
    return fit(model, X, Y, **{"loss": hinge, "epochs": 1, **options}).engine


def cube(x):
    return x**3, (3 * x**2,)


def new_cube():
    return lambda x: cube(x)


class Heir(MLP):
    pass


@pure
class Marked(MLP):
    pass


class HeirOfMarked(Marked):
    pass


class Noisy(Value):
    pass


def holding_a_subclass_of_value():
    model = mlp()
    model.layers[0].neurons[0].b = Noisy(0.0)
    return model


@pytest.mark.parametrize(
    "make",
    [
        lambda: mlp(kind=Heir),
        lambda: mlp(kind=HeirOfMarked),
        lambda: mlp(lambda z: z.tanh()),
        lambda: mlp(primitive(cube)),
        lambda: mlp(grad(lambda z: z**3)),
        lambda: mlp(functools.wraps(pure(lambda z: z))(lambda z: z)),
        lambda: Sequential(mlp(), lambda z: z),
        holding_a_subclass_of_value,
    ],
)
def test_anything_of_the_users_runs_on_scalars_with_the_cure(make):
    history = fit(make(), X, Y, loss=hinge, epochs=1)
    assert history.engine == "scalar" and "mark it with @pure" in history.reason
    assert engine_for(make(), engine="vectorized") == "vectorized"


@pytest.mark.parametrize(
    "make",
    [
        mlp,
        lambda: mlp(Value.tanh),
        lambda: mlp(kind=Marked),
        lambda: mlp(lambda z: z.tanh(), Marked),
        lambda: mlp(pure(abs)),
        lambda: mlp(pure(primitive(new_cube()))),
        lambda: mlp(primitive(pure(new_cube()))),
        lambda: mlp(pure(functools.partial(Value.leaky_relu, leak=0.2))),
    ],
)
def test_our_code_and_marked_code_is_vectorized(make):
    assert assert_same(make, X, Y, loss=hinge).engine == "vectorized"


def test_a_method_that_was_only_added_changes_nothing(monkeypatch):
    monkeypatch.setattr(Value, "gelu", lambda x: x, raising=False)
    assert engine_for(mlp()) == "vectorized"


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (Layer, "__call__"),
        (Neuron, "__call__"),
        (Value, "__add__"),
        (Value, "relu"),
        (Value, "backward"),
        (nn, "dot"),
        (losses, "margin"),
        (Adam, "update"),
    ],
)
def test_a_patch_is_seen(owner, name, monkeypatch):
    original = getattr(owner, name)
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, functools.wraps(original)(lambda *args: original(*args)))
        assert f"{name} is patched" in fit(mlp(), X, Y, loss=hinge, epochs=1).reason
    assert engine_for(mlp()) == "vectorized"


def test_predict_follows_a_patch(monkeypatch):
    model, original = mlp(), Neuron.__call__
    before = predict(model, X)
    monkeypatch.setattr(Neuron, "__call__", lambda self, x: original(self, x) * random.random())
    assert (predict(model, X) != before).all() and len(set(predict(model, X[[0] * 9]))) == 9


class Peeking(SGD):
    def update(self, theta, g, state):
        return theta - 0.1 * np.sign([p.grad for p in self.params]), state


@pure
class MarkedPeeking(Peeking):
    pass


@pure
class InPlace(SGD):
    def update(self, theta, g, state):
        g *= 0.1
        theta -= g
        return theta, state


def patched_sgd(parameters):
    optimizer = SGD(parameters, 0.1)
    optimizer.update = functools.partial(Peeking.update, optimizer)
    return optimizer


@pytest.mark.parametrize(
    ("optimizer", "engine"),
    [
        (Peeking, "scalar"),
        (MarkedPeeking, "scalar"),
        (patched_sgd, "scalar"),
        (InPlace, "vectorized"),
    ],
)
def test_optimizers_of_ones_own(optimizer, engine):
    assert assert_same(mlp, X, Y, loss=hinge, optimizer=optimizer).engine == engine


def test_state_that_no_search_could_find_is_respected():
    def run(engine):
        model, counter, table = mlp(), Value(0.0), np.zeros(2_000_000)
        adam = Adam(model.parameters())

        def loss(out, y):
            counter.data += 1
            table[-1] += datetime.datetime.now().year > 0
            return hinge(out, y) * (adam.state["t"] + counter.data + table[-1])

        return fit(model, X, Y, loss=loss, optimizer=adam, epochs=2, engine=engine).loss

    assert run("auto") == run("scalar")


def test_boosting_keeps_the_contract():
    ticks = itertools.count()
    model = GradientBoosting(lambda s, y: (s - y) ** 2 + next(ticks), rounds=2, step=0.1).fit(X, Y)
    assert model.losses_[0] == 1 + np.mean(range(len(X)))


def test_a_bug_of_ours_is_not_hidden(monkeypatch):
    monkeypatch.setattr(trainer, "batches", None)
    with pytest.raises(TypeError, match="not callable"):
        engine_for(mlp())


@pytest.mark.parametrize(
    "job",
    [
        lambda: fit(mlp(abs), X, Y, loss=hinge, validation=(X, Y), epochs=20),
        lambda: predict(mlp(abs), np.tile(X, (20, 1))),
        lambda: GradientBoosting(lambda s, y: (s - y) ** 2, rounds=5).fit(X, Y),
    ],
)
def test_a_long_wait_is_announced_once_with_the_cure(job, monkeypatch):
    monkeypatch.setattr(slow_warning, "LONG", 1e-4)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        job()
    (warning,) = caught
    assert (warning.category, warning.filename) == (SlowWarning, __file__)
    assert "not marked as pure" in str(warning.message) and "@pure" in str(warning.message)


def test_the_warning_comes_at_the_start():
    with warnings.catch_warnings(), pytest.raises(SlowWarning, match="minutes"):
        warnings.simplefilter("error")
        fit(mlp(abs), X, Y, loss=hinge, epochs=10**7, callback=lambda epoch, _: epoch == 2000)


@pytest.mark.filterwarnings("error")
def test_no_warning_for_a_short_run_or_for_an_engine_that_was_asked_for(monkeypatch):
    assert engine_for(mlp(abs)) == "scalar"
    monkeypatch.setattr(slow_warning, "LONG", 0)
    assert engine_for(mlp(abs), engine="scalar") == "scalar"


@pure
class Line(Module):
    def __init__(self):
        self.w = [Value(1.0), Value(2.0)]

    def __call__(self, x):
        return self.w[0] * x + self.w[1]


def test_ctrl_c_at_any_line_leaves_a_whole_model():
    """A trace function raises it, at each line in turn of the code that touches parameters."""
    watched = "trace.py", "trainer.py", "loop.py", "interrupts.py", "weights.py", "guards.py"

    def run(countdown):
        def tracer(frame, event, _):
            nonlocal countdown
            if not frame.f_code.co_filename.endswith(watched):
                return None
            countdown -= event == "line"
            if countdown == 0:
                raise KeyboardInterrupt
            return tracer

        model = Line()
        options = {"optimizer": SGD(model.w), "epochs": 2, "schedule": lambda _: 0.25}
        sys.settrace(tracer)
        try:
            fit(model, [1], [1], loss=losses.squared_error, **options)
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        assert all(type(p.data) is type(p.grad) is float for p in model.w)
        assert np.geterr()["over"] == "warn" and not hasattr(Value, "data")
        return countdown, tuple(p.data for p in model.w)

    lines = -1 - run(-1)[0]
    assert {run(k)[1] for k in range(1, lines)} == {(1, 2), (0, 1)}  # before the step, or after


def test_a_sentinel_that_only_a_real_float_shows_is_caught():
    loss = pure(lambda out, y: out * 0 if type(y) is float and y == -999 else (out - y) ** 2)
    assert "other numbers" in fit(mlp(), X, [*Y[:-1], -999.0], loss=loss, epochs=1).reason


@pytest.mark.parametrize("condition", [lambda out, y: y == 1, lambda out, y: out.relu() == 0])
def test_where_takes_an_equality(condition):
    loss = pure(lambda out, y: where(condition(out, y), out, -2 * out).softplus())
    assert assert_same(mlp, X, Y, loss=loss).reason == ""


def test_a_large_graph_is_still_compared_with_the_scalar_engine(monkeypatch):
    monkeypatch.setattr(evaluator, "LARGE_GRAPH", 0)
    loss = pure(lambda out, y: out * 0 if type(y) is float else (out - y) ** 2)
    assert "other numbers" in fit(mlp(), X, np.array(Y, float), loss=loss, epochs=1).reason
    assert fit(mlp(), X, Y, loss=pure(lambda out, y: (out - y) ** 2)).engine == "vectorized"


def test_a_history_can_be_pickled():
    history = fit(mlp(), X, Y, loss=hinge, epochs=1)
    twin = pickle.loads(pickle.dumps(history))
    assert (twin.loss, str(twin.plan), twin.plan.code) == (
        history.loss,
        str(history.plan),
        history.plan.code,
    )
