"""The vectorizer never gives a different answer: it agrees, or it steps aside and says why."""

import itertools
import math
import random
import time
import tracemalloc
import types
import weakref

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tinygrad_edu import MLP, Layer, Module, Neuron, Value, datasets, dot, primitive, softmax
from tinygrad_edu.check.strategies import mlps, programs
from tinygrad_edu.functional import grad
from tinygrad_edu.homework.trials import is_fair
from tinygrad_edu.losses import cross_entropy, hinge, squared_error
from tinygrad_edu.optim import SGD, Adagrad, Adam
from tinygrad_edu.train import fit, predict
from tinygrad_edu.vectorize import NotVectorizable

X, Y = datasets.moons(24)
optimizers = st.sampled_from(
    [
        lambda p: SGD(p, 1e-3),
        lambda p: SGD(p[::2], 1e-3, momentum=0.9, weight_decay=0.1),
        # With the default eps, these turn a gradient that is pure rounding into a full step.
        lambda p: Adagrad(p, 1e-3, eps=1e-3),
        lambda p: Adam(p[::-1], eps=1e-3, weight_decay=0.01),
    ]
)


def train(model, X, y, engine, optimizer=lambda p: SGD(p, 0.05, 0.9), **options):
    random.seed(0)
    np.random.seed(0)
    optimizer = optimizer(model.parameters())
    options = {"epochs": 3, "batch_size": 5, "validation": (X, y), **options}
    history = fit(model, X, y, optimizer=optimizer, engine=engine, **options)
    numbers = [x for p in model.parameters() for x in (p.data, p.grad)]
    numbers += [*history.loss, *history.val_loss, *np.hstack([*optimizer.state.values()])]
    return history, numbers


def assert_same(make, X, y, **options):
    """Train and predict on both engines, and return the history of "auto"."""
    results = []
    for engine in "scalar", "auto":
        model = make()
        history, numbers = train(model, X, y, engine, **options)
        results.append([*numbers, *predict(model, np.tile(X, (6, 1))[:30], engine).ravel()])
    assert results[1] == pytest.approx(results[0], rel=1e-9, abs=1e-9)
    return history


@given(mlps(max_examples=7), optimizers, st.integers(1, 8))
def test_random_networks(problem, optimizer, batch_size):
    options = {"loss": problem.loss, "optimizer": optimizer, "batch_size": batch_size}
    assume(problem.loss.__name__ != "exponential" or np.abs(problem.X).max() < 1.5)
    history = assert_same(problem.model, problem.X, problem.y, **options)
    assert (history.engine, history.redone) == ("vectorized", 0)


class Graph(Module):
    """Three copies of a random program. Each input is a parameter, data, or their sum."""

    def __init__(self, program, kinds):
        self.program, self.kinds = program, kinds
        self.p = [[Value(x) for x in program.inputs] for _ in range(2)]

    def __call__(self, x):
        def run(copy):
            p, inputs = self.p[copy % 2], self.program.inputs
            choices = [[p[i], Value(inputs[i] + x[copy]), p[i] + x[i]] for i in range(len(p))]
            return self.program(*(c[self.kinds[3 * copy + i]] for i, c in enumerate(choices)))

        return [run(copy).tanh() for copy in range(3)]


@given(
    programs().filter(is_fair),
    st.lists(st.integers(0, 2), min_size=9, max_size=9),
    optimizers,
    st.integers(1, 8),
)
def test_random_graphs(program, kinds, optimizer, batch_size):
    X, y = np.random.default_rng(0).uniform(-1e-4, 1e-4, (2, 7, 3))
    options = {"loss": squared_error, "optimizer": optimizer, "batch_size": batch_size}
    try:
        train(Graph(program, kinds), X, y, "scalar", **options)
    except (ArithmeticError, ValueError) as error:
        with pytest.raises(type(error)):
            train(Graph(program, kinds), X, y, "auto", **options)
    else:
        assert assert_same(lambda: Graph(program, kinds), X, y, **options).engine == "vectorized"


class Net(Module):
    def __init__(self, forward):
        self.a, self.b = Layer(2, 3, "tanh", seed=0), Layer(3, 3, seed=1)
        self.out, self.scale = Neuron(3, False, seed=2), Value(0.5)
        self.forward = forward
        self.rng, self.np_rng = random.Random(0), np.random.default_rng(0)
        self.calls, self.log, self.temperature = 0, [], 1.0

    def __call__(self, x):
        return self.out(self.forward(self, x, self.a(x)))


@primitive
def swish(x):
    s = 1 / (1 + np.exp(-x))
    return x * s, (s + x * s * (1 - s),)


@primitive
def erf(x):
    return math.erf(x), (2 * math.exp(-x * x) / math.pi**0.5,)


@primitive
def clip(x):
    return (x, (1.0,)) if x < 0.5 else (0.5, (0.0,))


def by_closure(x):
    out = x * 1
    out._backward = lambda: setattr(x, "grad", x.grad - out.grad)
    return out


def by_hand(m, x, h):
    return [sum((w * z for w, z in zip(n.w, h, strict=True)), n.b).relu() for n in m.b.neurons]


def attention(m, x, h):
    keys = [h, m.b(h), h[::-1]]
    weights = softmax(dot(h, key) for key in keys)
    return [dot(weights, column) for column in zip(*keys, strict=True)]


VECTORIZABLE = {
    "skip connection": lambda m, x, h: [a + b for a, b in zip(h, m.b(h), strict=True)],
    "shared weights": lambda m, x, h: m.b(m.b(h)),
    "convolution": lambda m, x, h: [sum(m.a(pair)) for pair in (h[:2], h[1:], h[::2])],
    "no bias": lambda m, x, h: [dot(h, n.w) for n in m.b.neurons],
    "fixed weights": lambda m, x, h: [dot(row, h) for row in np.tri(3)],
    "sums by hand": by_hand,
    "attention": attention,
    "primitive": lambda m, x, h: [swish(z) for z in h],
    "features": lambda m, x, h: [h[0] * x[0] ** 2, Value(x[1]).sin(), 1 - abs(x[0]) / 2],
    "numpy": lambda m, x, h: np.array(h) * np.sin(np.array(x) - [1, 2])[0],
    "one scale": lambda m, x, h: [m.scale * z for z in h[:2]] + [m.scale.exp()],
    "a derivative": lambda m, x, h: grad(lambda z: sum(m.a(z)))([*map(Value, x)]) + h[:1],
}


@pytest.mark.parametrize("name", VECTORIZABLE)
def test_code_that_vectorizes(name):
    history = assert_same(lambda: Net(VECTORIZABLE[name]), X, Y, loss=hinge)
    assert (history.engine, history.reason, history.redone) == ("vectorized", "", 0)


def counting(m, x, h):
    m.calls += 1
    return h if m.calls < 40 else h[::-1]


def swallowing(m, x, h):
    try:
        return h if h[0] > 0 else h[::-1]
    except:  # noqa: E722
        return h


def assigning(m, x, h):
    m.scale.data = 0.5
    return h


SCALAR_ONLY = {
    "if on a Value": ("branches", lambda m, x, h: [z if z > 0 else -z for z in h]),
    "if on a parameter": ("branches", lambda m, x, h: h if m.scale > 0 else h[::-1]),
    "max": ("branches", lambda m, x, h: [max(h)] * 3),
    "==": ("compares", lambda m, x, h: h[::-1] if 2 * x[0] == 2 * X[7, 0] else h),
    "index": ("index", lambda m, x, h: [h[int(x[0])]] * 3),
    "dict": ("dict", lambda m, x, h: {X[7, 0]: h[::-1]}.get(x[0], h)),
    ".data": (".data", lambda m, x, h: [z - h[0].data for z in h]),
    "math": ("float", lambda m, x, h: [z * math.sin(x[0]) for z in h]),
    "isinstance": ("other numbers", lambda m, x, h: h if isinstance(x[0], float) else h[::-1]),
    "random": ("random", lambda m, x, h: h if random.random() > 0.05 else h[::-1]),
    "own generator": ("random", lambda m, x, h: [z * m.rng.random() for z in h]),
    "numpy random": ("random", lambda m, x, h: h * np.random.rand(3)),
    "numpy generator": ("random", lambda m, x, h: h * m.np_rng.random(3)),
    "clock": ("clock", lambda m, x, h: h if time.time() > 0 else []),
    "counter": ("attribute", counting),
    "log": ("list", lambda m, x, h: m.log.append(h[0].data) or h),
    "bare except": ("branches", swallowing),
    "assignment": ("assigns", assigning),
    "math primitive": ("'erf' cannot take arrays", lambda m, x, h: [*map(erf, h)]),
    "branching primitive": ("'clip' cannot take arrays", lambda m, x, h: [*map(clip, h)]),
    "closure": ("closure", lambda m, x, h: [*map(by_closure, h)]),
}


@pytest.mark.parametrize("name", SCALAR_ONLY)
def test_code_that_one_trace_would_get_wrong(name):
    reason, forward = SCALAR_ONLY[name]
    history = assert_same(lambda: Net(forward), X, Y, loss=hinge)
    assert history.engine == "scalar" and reason in history.reason
    with pytest.raises(NotVectorizable, match=reason):
        fit(Net(forward), X, Y, loss=hinge, engine="vectorized")


@pytest.mark.parametrize(
    "loss",
    [
        lambda out, y: out.softplus() if y == 1 else (-out).softplus(),
        lambda out, y: [out, -out][y].exp(),
        lambda out, y: hinge(out, y) * (2 if y in {1} else 1),
    ],
)
def test_losses_that_branch_on_the_target(loss):
    assert assert_same(lambda: MLP(2, [3, 1], seed=0), X, Y, loss=loss).engine == "scalar"


def test_state_outside_the_model_is_found_and_restored():
    def run(engine):
        settings, ticks, total = types.SimpleNamespace(n=0), itertools.count(), 0

        def in_an_object(out, y):
            settings.n += 1
            return hinge(out, y) * (settings.n > 30)

        def in_a_cell(out, y):
            nonlocal total
            total += 1
            return hinge(out, y) * (total > 30)

        losses = in_an_object, in_a_cell, lambda out, y: hinge(out, y) * (next(ticks) > 30)
        return [train(MLP(2, [1], seed=0), X, Y, engine, loss=loss)[1] for loss in losses]

    assert run("auto") == run("scalar")


@pytest.mark.parametrize(
    ("change", "engine"),
    [
        (lambda m: setattr(m, "temperature", 3.0), "scalar"),
        (lambda m: setattr(m.a.neurons[0], "nonlin", "relu"), "scalar"),
        (lambda m: setattr(m.scale, "data", 2.0), "vectorized"),
        (lambda m: m.log.append("unrelated"), "vectorized"),
    ],
)
def test_changes_between_epochs(change, engine):
    models = []

    def make():
        models.append(Net(lambda m, x, h: [z * m.scale / m.temperature for z in h]))
        return models[-1]

    history = assert_same(make, X, Y, loss=hinge, callback=lambda *_: change(models[-1]))
    assert history.engine == engine and ("epoch 1" in history.reason) == (engine == "scalar")


def test_a_change_to_a_plain_mlp_between_epochs():
    model = MLP(2, [2, 1], seed=0)
    neuron = model.layers[0].neurons[0]
    history = fit(model, X, Y, loss=hinge, callback=lambda *_: setattr(neuron, "nonlin", False))
    assert history.engine == "scalar"


def test_predict_follows_every_change_to_a_model_and_does_not_keep_it_alive():
    model = MLP(2, [2, 1], seed=0)
    neuron = model.layers[0].neurons[0]
    for change in [
        lambda: None,
        lambda: setattr(neuron.b, "data", 3.0),
        lambda: setattr(neuron, "nonlin", "tanh"),
        lambda: neuron.w.reverse(),
        lambda: setattr(neuron, "b", 2 * neuron.w[0]),
    ]:
        change()
        assert predict(model, X) == pytest.approx(predict(model, X, "scalar"))
    reference = weakref.ref(model)
    del model
    assert reference() is None


def test_a_domain_error_is_the_same_and_leaves_the_same_weights():
    outcomes = []
    for engine in "scalar", "vectorized":
        model = Net(lambda m, x, h: [z * Value(x[0] - X[17, 0]) ** -1 for z in h])
        with pytest.raises(ZeroDivisionError) as caught:
            train(model, X, Y, engine, loss=hinge, shuffle=False)
        outcomes.append((str(caught.value), [p.data for p in model.parameters()]))
    assert outcomes[1] == (outcomes[0][0], pytest.approx(outcomes[0][1], rel=1e-9))


def test_ctrl_c_leaves_parameters_and_optimizer_at_the_last_whole_step():
    class Interrupted(Adam):
        def update(self, theta, g, state):
            if state["t"] == 7:
                raise KeyboardInterrupt
            return super().update(theta, g, state)

    outcomes = []
    for engine in "scalar", "vectorized":
        model = MLP(2, [3, 1], seed=0)
        optimizer = Interrupted(model.parameters(), 0.1)
        with pytest.raises(KeyboardInterrupt):
            fit(model, X, Y, loss=hinge, optimizer=optimizer, batch_size=5, engine=engine)
        assert optimizer.state["t"] == 7
        outcomes.append([*(p.data for p in model.parameters()), *optimizer.state["m"]])
    assert outcomes[1] == pytest.approx(outcomes[0], rel=1e-9)


def test_the_plan_reads_as_matrix_form():
    history = fit(MLP(2, [16, 8, 3]), X, Y + 1, loss=cross_entropy, epochs=1)
    assert str(history.plan).splitlines()[:3] == [
        "h1 = relu(W1 @ x + b1)",
        "h2 = relu(W2 @ h1 + b2)",
        "loss = cross_entropy(W3 @ h2 + b3, y)",
    ]
    assert "relu(W2 @ h1 + b2)" in str(fit(Net(by_hand), X, Y, loss=hinge, epochs=1).plan)


def test_memory_follows_the_batch_and_not_the_data():
    model, rows = MLP(20, [200, 1], seed=0), np.ones((100_000, 20), np.float32)
    labels = np.ones(len(rows))
    tracemalloc.start()
    predict(model, rows)
    fit(model, rows, labels, loss=hinge, epochs=1, batch_size=200, validation=(rows, labels))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 12e6  # the hidden layer for all rows at once would be 160 MB
