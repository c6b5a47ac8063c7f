"""What one call of `fit` leaves behind, and what it refuses."""

import pickle

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tinygrad_edu import MLP, Layer, Module, Value, datasets, softmax
from tinygrad_edu.functional import grad
from tinygrad_edu.layers import Dropout, Embedding, Sequential
from tinygrad_edu.losses import cross_entropy, hinge, squared_error
from tinygrad_edu.optim import SGD
from tinygrad_edu.support import threads
from tinygrad_edu.train import batched, fit, predict, pure
from tinygrad_edu.vectorize.watch import Watch
from tinygrad_edu.viz import plot_landscape

both_engines = pytest.mark.parametrize("engine", ["scalar", "auto"])
X, Y = datasets.moons(20)


def weights(model):
    return [p.data for p in model.parameters()]


def with_dropout():
    return Sequential(Layer(2, 4, "tanh", seed=0), Dropout(0.3), Layer(4, 1, False, seed=1))


@both_engines
def test_several_calls_equal_one_longer_call(engine):
    whole, parts = with_dropout(), with_dropout()
    options = {"loss": hinge, "batch_size": 6, "engine": engine}
    expected = fit(whole, X, Y, epochs=4, **options).loss
    found = fit(parts, X, Y, epochs=2, **options).loss + fit(parts, X, Y, epochs=1, **options).loss
    plot_landscape(parts, X[:2], Y[:2], loss=hinge, optimizers={"default": None}, epochs=2)
    parts = pickle.loads(pickle.dumps(parts))
    found += fit(parts, X, Y, epochs=1, **options).loss
    assert (found, weights(parts)) == (expected, weights(whole))


@both_engines
def test_fit_switches_dropout_on_and_leaves_it_off(engine):
    fresh, evaluated = with_dropout(), with_dropout().eval()
    losses = [fit(model, X, Y, loss=hinge, epochs=2, engine=engine) for model in (fresh, evaluated)]
    assert losses[0].loss == losses[1].loss
    assert [fresh(x).data for x in X] == pytest.approx(predict(fresh, X))


class Constant(Module):
    def __init__(self):
        self.c = Value(0.0)

    def __call__(self, x):
        return self.c


@pytest.mark.parametrize("engine", ["scalar", "vectorized"])
@pytest.mark.parametrize("is_interrupted", [False, True])
def test_patience_with_no_validation_keeps_the_weights_that_had_the_lowest_loss(
    engine, is_interrupted
):
    def callback(epoch, _):
        if is_interrupted and epoch == 2:
            raise KeyboardInterrupt

    model = Constant()  # with these rates, c goes 0, 2, 8, -4, 20
    options = {"schedule": lambda epoch: 1.5 if epoch else 0.25, "callback": callback}
    options |= {"optimizer": SGD([model.c]), "patience": 2, "engine": engine}
    try:
        history = fit(model, [0], [4], loss=squared_error, **options)
    except KeyboardInterrupt:
        assert is_interrupted
    else:
        assert (history.loss, history.best_epoch, history.best_loss) == ([16, 4, 16, 64], 1, 4)
    assert model.c.data == 2


@both_engines
@pytest.mark.parametrize(
    "loss",
    [
        lambda out, t: Value((out.data - t) ** 2),
        pure(lambda out, t: Value(1.0 * (out * t < 0))),
        pure(lambda out, t: Value(t) ** 2),
    ],
)
def test_a_loss_that_reaches_no_parameter_is_refused(loss, engine):
    model = MLP(2, [1], seed=0)
    before, optimizer = weights(model), SGD(model.parameters(), weight_decay=0.1)
    with pytest.raises(ValueError, match="does not depend on any parameter"):
        fit(model, X, Y, loss=loss, optimizer=optimizer, epochs=10**9, engine=engine)
    assert weights(model) == before


@both_engines
def test_a_gradient_that_is_only_zero_is_no_fault(engine):
    model = MLP(2, [1], out_nonlin="relu", init=0)
    assert fit(model, X, Y, loss=hinge, epochs=2, engine=engine).loss == [1, 1]


@both_engines
def test_a_penalty_that_was_computed_beforehand_is_refused(engine):
    model = MLP(2, [1], seed=0)
    penalty = sum(p * p for p in model.parameters())
    with pytest.raises(ValueError, match="beforehand"):
        fit(model, X, Y, loss=pure(lambda out, y: hinge(out, y) + penalty), engine=engine)


@both_engines
@pytest.mark.parametrize("name", ["X", "validation X"])
def test_a_bad_index_names_its_first_row_and_moves_nothing(engine, name):
    model = Sequential(Embedding(3, 2, seed=0), Layer(2, 3, seed=0))
    good, bad, before = [[0], [1], [2], [0], [1]], [[0], [1], [3], [0], [7]], weights(model)
    train, held_out = (bad, good) if name == "X" else (good, bad)
    options = {"validation": (held_out, [0] * 5), "batch_size": 1, "engine": engine}
    with pytest.raises(ValueError, match=f"^{name}, row 2: expected an index from 0 to 2, got 3"):
        fit(model, train, [0] * 5, loss=cross_entropy, **options)
    assert weights(model) == before


class Own(Module):
    def __init__(self):
        self.w = [Value(1.0), Value(-2.0)]

    def __call__(self, x):
        a, b = x
        return [self.w[0] * a, self.w[1] * b]


def test_names_are_followed_through_wrappers_rows_and_targets():
    frame, targets = pd.DataFrame(X, columns=["a", "b"]), pd.DataFrame(X * 3, columns=["u", "v"])
    swapped, model = frame[["b", "a"]], Own()
    fit(model, frame, targets, loss=squared_error, epochs=1)
    for wrapper in Sequential(model, softmax), lambda x: softmax(model(x)):
        assert (predict(wrapper, swapped) == predict(wrapper, X)).all()
    assert [v.data for v in model(swapped.iloc[3])] == [v.data for v in model(X[3])]
    objective = batched(model, squared_error)
    assert objective(swapped, targets[["v", "u"]]).data == objective(X, X * 3).data


def test_tables_whose_indexes_pair_the_rows_otherwise_are_refused():
    with pytest.raises(ValueError, match="different orders"):
        fit(MLP(2, [1]), pd.DataFrame(X)[::-1], pd.Series(Y), loss=hinge)


def test_a_layer_that_is_too_large_is_refused_before_any_is_built():
    with pytest.raises(ValueError, match="at most"):
        MLP(3000, [3000, 4000], init=lambda _: np.testing.assert_(False))


def test_a_list_of_named_rows_is_matched_by_name():
    frame, model = pd.DataFrame(X, columns=["a", "b"]), MLP(2, [1], seed=0)
    fit(model, frame, Y, loss=hinge, epochs=1)
    rows = [frame[["b", "a"]].iloc[0], frame.iloc[1]]
    assert predict(model, rows) == pytest.approx(predict(model, X[:2]))


@both_engines
def test_a_layer_that_a_callback_puts_in_is_trained_and_patience_starts_anew(engine):
    model, head = MLP(2, [3, 1], "tanh", seed=0), Layer(3, 1, False, seed=5)
    start = weights(head)

    def callback(epoch, _):
        model.layers[1] = head if epoch else model.layers[1]

    options = {"callback": callback, "patience": 2, "validation": (X, -Y), "engine": engine}
    history = fit(model, X, Y, loss=squared_error, epochs=6, **options)
    assert weights(head) != start
    assert history.best_loss == pytest.approx(np.mean((predict(model, X) + Y) ** 2))


def test_the_derivative_of_a_plain_function_of_the_target_vectorizes():
    model = MLP(2, [1], seed=0)
    loss = batched(model, lambda out, t: (out - grad(lambda z: z**3)(t)) ** 2)(X, Y)
    assert loss.data == pytest.approx(np.mean((predict(model, X) - 3) ** 2))


@both_engines
def test_steps_follow_their_schedule_and_a_second_call_finishes_the_epoch(engine):
    def run(*lengths):
        model, losses = MLP(2, [3, 1], "tanh", seed=0), []
        options = {"loss": hinge, "batch_size": 8, "engine": engine}
        for length in lengths:
            losses += fit(model, X, Y, **length, **options).step_loss
        return losses, weights(model)

    assert run({"steps": 4}, {"steps": 5}) == run({"steps": 9}) == run({"epochs": 3})
    line = Layer(1, 1, False, init=0)
    options = {"optimizer": SGD([line.neurons[0].b]), "engine": engine, "batch_size": 1}
    history = fit(
        line,
        [0, 0],
        [4, 4],
        loss=squared_error,
        steps=3,
        schedule=lambda n: 0.25 / (n + 1),
        **options,
    )
    assert (history.step_loss, history.loss) == ([16, 4, 2.25], [10, 2.25])
    with pytest.raises(ValueError, match="not both"):
        fit(line, [0], [4], loss=squared_error, steps=1, epochs=1)


GAIN = 1.0


@pytest.mark.parametrize("way", ["list", "global", "weights"])
def test_a_schedule_that_touches_the_model_or_the_loss_is_followed(way):
    def run(engine):
        model, gains = MLP(2, [3, 1], "tanh", seed=0), [1.0]

        def by_global(step):
            global GAIN
            GAIN = 1.0 + step
            return 0.1

        schedule = {
            "list": lambda step: gains.insert(0, 1.0 + step) or 0.1,
            "global": by_global,
            "weights": lambda step: abs(model.layers[1].neurons[0].b.data),
        }[way]
        loss = pure(lambda out, y: hinge(out, y) * gains[0] * GAIN)
        return fit(model, X, Y, loss=loss, steps=6, batch_size=4, schedule=schedule, engine=engine)

    assert run("vectorized").step_loss == pytest.approx(run("scalar").step_loss)


def test_a_plain_schedule_never_has_the_model_looked_over_again(monkeypatch):
    looks, rates = [], np.linspace(0.1, 0, 50)
    monkeypatch.setattr(Watch, "has_changed", lambda self: looks.append(1))
    fit(MLP(2, [3, 1]), X, Y, loss=hinge, steps=50, schedule=lambda step: rates[step])
    assert len(looks) <= 1


def test_blas_runs_on_one_thread_for_small_products_and_is_put_back():
    def counts():
        return {x["num_threads"] for x in threadpool_info() if x["filepath"] in ours}

    ours, seen = [library.filepath for library in threads.libraries()], []
    with threadpool_limits(2, "blas"):
        before = counts()
        fit(
            MLP(200, [60, 1]), np.ones((32, 200)), np.ones(32), loss=hinge, steps=1,
            schedule=lambda step: seen.append(counts()) or 0.1,
        )  # fmt: skip
        assert seen == [{1} if ours else set()] and counts() == before
