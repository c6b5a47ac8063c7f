"""A plan reads every Value afresh, does not outlive a change, and leaves Values as they are."""

import copy
import sys
import threading

import numpy as np
import pytest

from tests.vectorize.test_same_answer import X, Y, assert_same
from tinygrad_edu import MLP, Layer, Module, Neuron, Value, maximum, pick, where
from tinygrad_edu.losses import hinge, logistic, squared_error
from tinygrad_edu.train import batched, fit, predict, pure
from tinygrad_edu.vectorize import NotVectorizable, plan_cache


def assert_as_scalars(objective, model, loss, values):
    results = []
    for compute in (
        lambda: objective(X, Y),
        lambda: sum(map(loss, map(model, X.tolist()), Y.tolist(), strict=True)) / len(X),
    ):
        for value in values:
            value.grad = 0.0
        (mean := compute()).backward()
        results.append([mean.data, *(value.grad for value in values)])
    assert results[0] == pytest.approx(results[1], rel=1e-9, abs=1e-12)


@pytest.fixture
def traces(monkeypatch):
    taken, trace = [], plan_cache.Tracer.trace
    monkeypatch.setattr(plan_cache.Tracer, "trace", lambda *args: taken.append(1) or trace(*args))
    return taken


def test_a_generator_follows_its_discriminator_with_one_trace(traces):
    generator, critic = MLP(2, [3, 2], "tanh", seed=0), MLP(2, [3, 1], "tanh", seed=1)

    def loss(output, _):
        return logistic(critic(output), 1)

    objective = batched(generator, loss)
    for _ in range(3):
        values = generator.parameters() + critic.parameters()
        assert_as_scalars(objective, generator, loss, values)
        for p in critic.parameters():
            p.data += p.grad
    assert len(traces) == 1


def test_a_result_that_is_computed_anew_for_each_batch_passes_its_gradient_on():
    model, log_scale = MLP(2, [1], seed=0), Value(0.3)

    def loss(output, target):
        return scale * squared_error(output, target) - log_scale

    objective = batched(model, loss)
    for _ in range(2):
        log_scale.data += 1
        scale = log_scale.exp()
        assert_as_scalars(objective, model, loss, [log_scale, *model.parameters()])


class Gated(Module):
    power = 1

    def __init__(self):
        self.neuron = Neuron(2, "tanh", seed=0)

    def __call__(self, x):
        b = self.neuron.b
        return (self.neuron(x) * getattr(b, "mask", 1) * GAIN + len(b.label)) ** self.power


GAIN = 1.0


@pytest.mark.parametrize("is_opaque", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda m, patch: setattr(m, "neuron", Neuron(2, seed=1)),
        lambda m, patch: setattr(m.neuron.b, "mask", 0.5),
        lambda m, patch: setattr(m.neuron.b, "label", "bias"),
        lambda m, patch: m.neuron.w.__setitem__(0, m.neuron.w[0].data),
        lambda m, patch: patch.setattr(Gated, "power", 2),
        lambda m, patch: patch.setitem(globals(), "GAIN", 3.0),
    ],
)
def test_no_plan_outlives_a_change(change, is_opaque, monkeypatch):
    model = Gated()
    model.extra = threading.Lock() if is_opaque else None
    values, objective = model.parameters(), batched(model, hinge)
    objective(X, Y), predict(model, X, "vectorized")
    change(model, monkeypatch)
    assert_as_scalars(objective, model, hinge, values + model.parameters())
    assert predict(model, X, "vectorized") == pytest.approx(predict(model, X, "scalar"))


def test_going_between_train_and_eval_or_a_schedule_costs_no_trace(traces):
    model = Gated()
    objective = batched(model, hinge)
    for mode in [True, False] * 3:
        model.train(mode)
        objective(X, Y)
    fit(model, X, Y, loss=hinge, schedule=lambda epoch: 0.1, engine="vectorized", epochs=5)
    assert len(traces) == 3


CITY = [7, 3, 7]
PAIRS = np.array([[i, j] for i in range(3) for j in range(3)])


@pytest.mark.parametrize(
    "feature",
    [
        lambda x: pick(CITY, x[0]) == pick(CITY, x[1]),
        lambda x: pick(CITY, x[0]) != pick(CITY, x[1]),
        lambda x: pick(CITY, pick([2, 0, 1], x[0])) / 7,
        lambda x: (pick(np.eye(3), x[0]) * 2).sum(),
        lambda x: len(pick([(1, 2)] * 3, x[0]) + (3,)),  # noqa: RUF005
    ],
)
def test_picked_numbers_are_plain_numbers(feature):
    @pure
    class Model(Module):
        def __init__(self):
            self.w = Value(0.1)

        def __call__(self, x):
            return self.w * feature(x)

    assert assert_same(Model, PAIRS, PAIRS.sum(axis=1), loss=squared_error).reason == ""


def test_picked_values_are_not_compared_as_if_they_were_new():
    rows = [Value(1.0), Value(2.0), Value(3.0)]
    same = pure(lambda x: 1.0 * (pick(rows, x[0]) == pick(rows, x[1])))
    assert predict(same, PAIRS).tolist() == np.eye(3).ravel().tolist()


@pytest.mark.parametrize("fill", [-1e9, -np.inf])
def test_an_attention_mask_vectorizes(fill):
    @pure
    def loss(outputs, target):
        masked = [where(j <= 1, v, fill) / 2 for j, v in enumerate(outputs)]
        return hinge(maximum(masked), target)

    history = assert_same(lambda: Layer(2, 3, False, seed=0), X, Y, loss=loss)
    assert (history.engine, history.redone) == ("vectorized", 0)


def test_a_sigmoid_that_underflows_is_an_error_on_arrays_too():
    for engine in "scalar", "vectorized":
        (model := Neuron(1, "sigmoid")).w[0].data = -800
        with pytest.raises(ValueError, match=r"log\(0.0\)"):
            fit(model, [1, 1], [1, 1], loss=lambda p, _: -p.log(), engine=engine)


def test_a_copy_that_is_made_in_the_trace_is_not_frozen():
    model = MLP(2, [1], seed=0)
    with pytest.raises(NotVectorizable, match="copy"):
        batched(model, lambda out, y: out * copy.copy(model.parameters()[0]))(X, Y)


def test_another_thread_sees_real_numbers_during_a_trace():
    model, seen = MLP(2, [2, 1], seed=0), []

    def loss(output, target):
        thread = threading.Thread(target=lambda: seen.append(model([1, 2]).data))
        thread.start()
        thread.join()
        return hinge(output, target)

    batched(model, loss)(X, Y)
    assert set(seen) == {model([1, 2]).data}


def test_objectives_that_start_in_two_threads_agree_and_leave_the_weights():
    model, interval = MLP(2, [8, 1], seed=0), sys.getswitchinterval()
    before, expected, found = [p.data for p in model.parameters()], batched(model, hinge)(X, Y), []

    def job():
        for _ in range(10):
            found.append(batched(model, lambda out, y: hinge(out, y))(X, Y).data)

    threads = [threading.Thread(target=job) for _ in range(2)]
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert found == [pytest.approx(expected.data)] * 20
    assert [p.data for p in model.parameters()] == before and not hasattr(Value, "data")
