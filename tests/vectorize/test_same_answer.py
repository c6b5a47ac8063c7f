"""The vectorizer never gives a different answer: it agrees, or it steps aside and says why."""

import math
import random
import tracemalloc
import weakref

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tinygrad_edu import (
    MLP,
    Layer,
    Module,
    Neuron,
    Value,
    arrays,
    datasets,
    dot,
    logsumexp,
    maximum,
    pick,
    primitive,
    softmax,
    where,
)
from tinygrad_edu.check.strategies import mlps, programs
from tinygrad_edu.functional import grad
from tinygrad_edu.homework.checking.trials import is_fair
from tinygrad_edu.losses import cross_entropy, hinge, squared_error
from tinygrad_edu.optim import SGD, Adagrad, Adam
from tinygrad_edu.train import fit, predict, pure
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


@pure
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


@pure
class Net(Module):
    def __init__(self, forward):
        self.a, self.b = Layer(2, 3, "tanh", seed=0), Layer(3, 3, seed=1)
        self.out, self.scale = Neuron(3, False, seed=2), Value(0.5)
        self.forward = forward
        self.log, self.temperature = [], 1.0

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


@primitive
def huber(x):
    slope = np.clip(x, -0.3, 0.3)
    return np.where(abs(x) < 0.3, x * x / 2, 0.3 * abs(x) - 0.045), (slope * np.ones_like(x),)


@primitive
def gate(x, z):
    on, before = z > 0, x * 1
    x *= on
    x *= 2
    return x * z, (2 * on * z, 2 * on * before)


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
    "maximum": lambda m, x, h: [maximum(*h), maximum(h[0], 0.1), maximum(m.scale, h[1], x[0])],
    "ties": lambda m, x, h: [maximum(z.relu(), 0, 2 * z.relu() - z.relu()) for z in h],
    "where": lambda m, x, h: [where(z > m.scale * x[0], z * z, -z) for z in h],
    "where on data": lambda m, x, h: [where((x[0] > 0) & (x[1] != 0), z, 2) for z in h],
    "a comparison": lambda m, x, h: [z * (z > 0) + (x[0] <= x[1]) for z in h],
    "pick": lambda m, x, h: pick([h, m.b(h), [1, m.scale, 3]], (x[0] > 0) + (x[1] > 0)),
    "pick a weight": lambda m, x, h: pick([n.w for n in m.b.neurons], 2 * (x[0] > 0)),
    "uneven lengths": lambda m, x, h: [logsumexp(h[:k]) + dot(h[:k], h[-k:]) for k in (1, 2, 3)],
    "a flat piece": lambda m, x, h: [z.relu() ** 0.4 for z in h],
    "a safe root": lambda m, x, h: [where(z > 0, z.relu().sqrt(), z) for z in h],
    "numpy in a rule": lambda m, x, h: [*map(huber, h)],
    "a rule that writes": lambda m, x, h: [gate(x[0], h[0]), gate(m.scale, h[1]), h[2]],
    "a second derivative": lambda m, x, h: [grad(grad(lambda z: abs(z).softplus()))(z) for z in h],
    "a derivative": lambda m, x, h: grad(lambda z: sum(m.a(z)))([*map(Value, x)]) + h[:1],
}


@pytest.mark.parametrize("name", VECTORIZABLE)
def test_code_that_vectorizes(name):
    history = assert_same(lambda: Net(VECTORIZABLE[name]), X, Y, loss=hinge)
    assert (history.engine, history.reason, history.redone) == ("vectorized", "", 0)


def swallowing(m, x, h):
    try:
        return h if h[0] > 0 else h[::-1]
    except:  # noqa: E722
        return h


def assigning(m, x, h):
    m.scale.data = 0.5
    return h


def rounding(m, x, h):
    try:
        return h if round(x[0]) else h[::-1]
    except Exception:
        return h


def clipping(m, x, h):
    h[0].data = np.clip(h[0].data, -0.999, 0.999)
    return h


@primitive
def in_place(x):
    return (x if type(x) is float else np.multiply(x, 1, out=x)), (1.0,)


SCALAR_ONLY = {
    "if on a Value": ("branches", lambda m, x, h: [z if z > 0 else -z for z in h]),
    "if on a parameter": ("branches", lambda m, x, h: h if m.scale > 0 else h[::-1]),
    "max": ("branches", lambda m, x, h: [max(h)] * 3),
    "==": ("branches", lambda m, x, h: h[::-1] if 2 * x[0] == 2 * X[7, 0] else h),
    "index": ("index", lambda m, x, h: [h[int(x[0])]] * 3),
    "dict": ("dict", lambda m, x, h: {X[7, 0]: h[::-1]}.get(x[0], h)),
    ".data": (".data", lambda m, x, h: [z - h[0].data for z in h]),
    "math": ("float", lambda m, x, h: [z * math.sin(x[0]) for z in h]),
    "isinstance": (
        "branches",
        lambda m, x, h: h[::-1] if isinstance(x[0], float) and x[0] == X[7, 0] else h,
    ),
    "type": ("other numbers", lambda m, x, h: h if type(x[0]) is float else h[::-1]),
    "round": ("plain float", rounding),
    "clipped data": ("assigns", clipping),
    "a library": ("TypeError", lambda m, x, h: h[::-1] if np.isnan(np.array(x)).any() else h),
    "pick by a Value": ("computed from Values", lambda m, x, h: pick([h, h[::-1]], h[0] > 0)),
    "a rule in place": ("cannot take arrays", lambda m, x, h: [*map(in_place, h)]),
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
    assert assert_same(lambda: MLP(2, [3, 1], seed=0), X, Y, loss=pure(loss)).engine == "scalar"


@pytest.mark.parametrize(
    ("change", "engine"),
    [
        (lambda m: setattr(m, "temperature", m.temperature + 1), "vectorized"),
        (lambda m: setattr(m.a.neurons[0], "nonlin", "relu"), "vectorized"),
        (lambda m: setattr(m, "scale", Value(3.0)), "vectorized"),
        (lambda m: setattr(m, "forward", lambda m, x, h: [max(h)] * 3), "scalar"),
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
    assert (history.engine, history.redone) == (engine, 0)


@pytest.mark.parametrize(
    ("change", "engine"),
    [
        (lambda m, settings: setattr(m.layers[0].neurons[0], "nonlin", False), "vectorized"),
        (lambda m, settings: m.layers[1].neurons[0].w.reverse(), "vectorized"),
        (lambda m, settings: settings.update(weight=settings["weight"] + 1), "vectorized"),
        (lambda m, settings: settings.update(power=settings["power"] + 1), "vectorized"),
        (lambda m, settings: setattr(m.layers[0].neurons[0], "nonlin", abs), "scalar"),
    ],
)
@pytest.mark.parametrize("when", [0, 2])
def test_changes_to_a_plain_mlp_and_its_loss(change, engine, when):
    models, settings = [], {}

    def make():
        settings.update(weight=1, power=2)
        models.append(MLP(2, [2, 1], "tanh", seed=0))
        return models[-1]

    @primitive
    def bent(x):
        return x ** settings["power"], (settings["power"] * x ** (settings["power"] - 1),)

    loss = pure(lambda out, y: settings["weight"] * bent(hinge(out, y) / 2))
    options = {"callback": lambda e, _: e == when and change(models[-1], settings), "epochs": 5}
    assert assert_same(make, X, Y, loss=loss, **options).engine == engine


def test_a_callback_that_changes_the_optimizer():
    optimizers = []

    def make(parameters):
        optimizers.append(SGD(parameters, 0.1))
        return optimizers[-1]

    def callback(epoch, history):
        optimizers[-1].momentum = 0.9
        if epoch == 0:  # the same parameters in the same order, but the last one is frozen
            optimizers[-1].params, optimizers[-1].state = (
                optimizers[-1].params[:-1],
                {"velocity": 0.0},
            )
        if epoch == 1:
            optimizers[-1].params = optimizers[-1].params[::-1]

    options = {"optimizer": make, "callback": callback, "loss": hinge}
    assert assert_same(lambda: MLP(2, [2, 1], seed=0), X, Y, **options).engine == "vectorized"


def test_a_batch_that_only_scalars_can_do_is_redone_and_counted():
    def forward(m, x, h):
        return [where(x[0] != X[17, 0], (z - z + (x[0] - X[17, 0]) ** 2).sqrt(), z) for z in h]

    history = assert_same(lambda: Net(forward), X, Y, loss=hinge)
    assert (history.engine, history.redone) == ("vectorized", 3)  # one batch in each epoch


def test_extreme_logits_stay_on_arrays():
    history = assert_same(lambda: MLP(2, [3], init=9000, seed=0), X, Y + 1, loss=cross_entropy)
    assert history.loss[0] > 700 and history.redone == 0


def test_no_rule_writes_to_the_users_data():
    rows = X.copy()
    fit(
        Net(VECTORIZABLE["a rule that writes"]), rows, Y, loss=hinge, batch_size=None, shuffle=False
    )
    assert (rows == X).all()


def chebyshev(m, x, h):
    T = [1, x[0] / 2]
    for _ in range(200):
        T.append(x[0] * T[-1] - T[-2])
    return [z * T[-1] for z in h]


def test_arithmetic_on_inputs_is_traced_once_and_without_recursion():
    assert assert_same(lambda: Net(chebyshev), X, Y, loss=hinge).engine == "vectorized"
    neuron, rows = Neuron(1024, seed=0), np.random.default_rng(0).random((8, 1024))

    @pure
    def centred(x):
        mean = sum(x) / len(x)
        return neuron([number - mean for number in x])

    assert predict(centred, rows, "vectorized") == pytest.approx(predict(centred, rows, "scalar"))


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
    @pure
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
    def peak(count):
        model, rows = MLP(20, [200, 1], seed=0), np.ones((count, 20), np.float32)
        labels = np.ones(count)
        tracemalloc.start()
        predict(model, rows)
        fit(model, rows, labels, loss=hinge, epochs=1, batch_size=200, validation=(rows, labels))
        _, size = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    peak(200)  # so that no import is measured
    # A row of X has 80 bytes, and its hidden layer would have 1,600.
    assert (peak(100_000) - peak(1000)) / 99_000 < 60


@pytest.mark.parametrize("nonlin", ["relu", "tanh", "sigmoid", "softplus"])
def test_the_code_is_numpy_that_gives_the_engines_gradients(nonlin):
    rng, model = np.random.default_rng(0), MLP(40, [32, 1], nonlin, seed=0)
    x, y = rng.normal(size=(40, 5)), rng.normal(size=(1, 5))
    code = fit(model, x.T, y[0], loss=squared_error, epochs=1).plan.code
    assert "W1: 32×40" in code and "z1 = W1 @ x + b1" in code and len(code.splitlines()) < 22
    names = {"x": x, "y": y, "batch": 5, "ones": np.ones, "tanh": np.tanh}
    names |= {"relu": lambda z: z.clip(0), "sigmoid": lambda z: 1 / (1 + np.exp(-z))}
    names["softplus"] = lambda z: np.logaddexp(z, 0)
    tables = {}
    for i, layer in enumerate(model.layers, 1):
        tables |= {f"W{i}": [n.w for n in layer.neurons], f"b{i}": [[n.b] for n in layer.neurons]}
    exec(code, names := names | {name: arrays.data(table) for name, table in tables.items()})
    model.zero_grad()
    (sum(map(squared_error, map(model, x.T), y[0], strict=True)) / 5).backward()
    for name, table in tables.items():
        assert np.allclose(names[f"d_{name}"], arrays.grads(table))
