import inspect
import os
import pickle
import random
from itertools import count

import numpy as np
import pytest

from demos._cnn import CNN
from demos._transformer import Transformer, word_loss
from tests.train.diagnosis import broken, healthy
from tinygrad_edu import MLP, Layer, Value, datasets
from tinygrad_edu.arrays import grads
from tinygrad_edu.layers import Dropout, Embedding, Sequential
from tinygrad_edu.losses import cross_entropy, hinge, logistic, squared_error
from tinygrad_edu.optim import SGD, Adam
from tinygrad_edu.train import diagnose, diagnose_step, fit
from tinygrad_edu.viz import plot_gradients

X, Y = datasets.moons(40)
CALLS = 0


@pytest.mark.parametrize(
    ("script", "cause"), broken.SCRIPTS, ids=lambda x: getattr(x, "__name__", "")
)
def test_the_true_cause_comes_first_with_its_line(script, cause):
    random.seed(0)
    report = script()
    assert not report and report.findings[0].id == cause, report
    assert "# here" not in inspect.getsource(script) or "# here" in report.findings[0].place
    assert cause in repr(report) and not hasattr(Value, "data")


@pytest.mark.parametrize("seed", range(int(os.environ.get("HEALTHY_SET_UPS", 30))))
def test_nothing_is_found_in_a_healthy_set_up(seed):
    model, X, y, loss, optimizer = healthy.set_up(seed)
    assert diagnose(model, X, y, loss=loss, optimizer=optimizer)
    assert diagnose_step(*healthy.a_step(seed))


def test_nothing_is_found_in_the_demos_own_models():
    images, digits = broken.DIGITS[0][:300].reshape(-1, 8, 8) / 16, broken.DIGITS[1][:300]
    assert diagnose(CNN(filters=4), images, digits, loss=cross_entropy)
    words = [[0, *(1 + (3 * i + k) % 7 for k in range(2 + i % 2)), 0] for i in range(40)]
    rows = [word[:-1] for word in words], [word[1:] for word in words]
    assert diagnose(Transformer(8, 5, width=8, heads=2), *rows, loss=word_loss)
    speller = Sequential(Embedding(12, 4, 0), Layer(8, 20, "tanh", seed=0), Layer(20, 12, False, 0))
    assert diagnose(speller, *broken.LETTERS, loss=cross_entropy)


UNUSUAL = {
    "raw pixels": (MLP(64, [32, 10], seed=0), *broken.DIGITS, cross_entropy),
    "linear autoencoder": (MLP(4, [2, 4], False, seed=0), *[broken.IRIS[0]] * 2, squared_error),
    "perceptron": (MLP(2, [8, 1], seed=0), X, Y, lambda out, y: (-y * out).relu()),
    "Poisson": (MLP(2, [8, 1], "tanh", seed=0), X, 5 * Y + 6, lambda out, y: out.exp() - y * out),
    "an offset": (MLP(2, [8, 1], seed=0), X, Y, lambda out, y: logistic(out, y) - 50),
    "a tolerance": (MLP(2, [8, 1], seed=0), X, X[:, 0], lambda out, y: (abs(out - y) - 0.1).relu()),
    "one term at a time": (
        MLP(2, [8, 1], out_nonlin="sigmoid", seed=0),
        X,
        (Y + 1) // 2,
        lambda p, y: -(p if y else 1 - p).log(),
    ),
    "mean of embeddings": (
        Sequential(Embedding(13, 4, 0), lambda e: np.add(e[:4], e[4:]) / 2, Layer(4, 12, False)),
        *broken.LETTERS,
        cross_entropy,
    ),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_nothing_is_found_in_an_unusual_set_up(name):
    model, X, y, loss = UNUSUAL[name]
    assert diagnose(model, X, y, loss=loss)


@pytest.mark.parametrize("every", [1, 4])
@pytest.mark.parametrize("change", [np.sign, lambda g: np.clip(g, -0.1, 0.1), lambda g: g])
def test_nothing_is_found_in_an_unusual_loop(change, every):
    model, calls, velocity = MLP(2, [4, 1], "tanh", seed=0), count(1), 0.0

    def step():
        nonlocal velocity
        (loss := broken.mean_loss(model)).backward()
        if next(calls) % every == 0:
            velocity = 0.9 * velocity + change(grads(model.parameters()))
            for p, v in zip(model.parameters(), velocity, strict=True):
                p.data, p.grad = 0.999 * p.data - 0.01 * v, 0.0
        return loss

    assert diagnose_step(step, model)


@pytest.mark.parametrize("loss", [logistic, lambda out, y: logistic(out, y)])
def test_everything_is_put_back(loss):
    model = Sequential(Layer(2, 4, seed=0), Dropout(0.2), Layer(4, 1, False, seed=0))
    optimizer = Adam(model.parameters(), 0.01)
    fit(model, X, Y, loss=loss, optimizer=optimizer, epochs=1)
    velocity = np.zeros(3)

    def step():
        optimizer.zero_grad()
        (total := loss(model.train()(X[random.randrange(40)]), 1)).backward()
        optimizer.step()
        velocity[:] += 1
        return total

    def state():
        numbers = [(p.data, p.grad) for p in model.parameters()]
        draws = model[1].draws.rng.bit_generator.state
        return pickle.dumps([numbers, optimizer.state, optimizer.lr, draws]), random.getstate()

    before = state()
    assert diagnose(model, X, Y, loss=loss, optimizer=optimizer).sweep and state() == before
    assert diagnose_step(step, model).losses and state() == before
    assert not model.training and not velocity.any()


def test_a_loops_own_variables_and_streams_are_put_back():
    class Descent:
        def __init__(self):
            self.steps = 0

    model, own, rng, rate = MLP(2, [4, 1], seed=0), Descent(), np.random.default_rng(5), 0.1

    def step():
        nonlocal rate
        global CALLS
        i, rate, own.steps, CALLS = rng.integers(40), rate / 2, own.steps + 1, CALLS + 1
        return Value(broken.descend(model, logistic(model(X[i]), Y[i])).data)

    assert diagnose_step(step, model) and (rate, own.steps, CALLS) == (0.1, 0, 0)
    diagnose(Sequential(lambda x: x + rng.normal(0, 0.01, 2), model), X, Y, loss=logistic)
    assert rng.random() == np.random.default_rng(5).random()


def test_a_notebook_gets_the_plots_and_the_students_text_stays_text():
    report = diagnose(MLP(2, [4, 1], seed=0), X, Y, loss=lambda out, y: Value(out.data < y))
    assert "out.data &lt; y" in report._repr_html_()
    assert diagnose(MLP(2, [8, 1], seed=0), X, Y, loss=hinge)._repr_html_().count("<img") == 2


def test_the_plot_shows_a_layer_that_is_cut_off_and_every_kind_of_weight():
    model = Sequential(
        Embedding(12, 2), lambda xs: [x.data for x in xs], Layer(4, 2), broken.ByHand(random.random)
    )
    middle = plot_gradients(model, broken.LETTERS[0], [1, -1] * 60, loss=logistic).axes[1]
    names = [label.get_text() for label in middle.get_xticklabels()]
    assert names == ["L0", "L2", "L3.W", "L3.b", "L3.v"]
    assert (middle.texts[0].get_text(), middle.texts[0].get_position()[0]) == ("no gradient", 0)


def test_the_note_on_slow_training_follows_only_a_batch_that_was_fitted():
    def notes(y, loss):
        model = MLP(2, [8, 1], "tanh", seed=0)
        return " ".join(
            diagnose(model, X, y, loss=loss, optimizer=SGD(model.parameters(), 0.01)).notes
        )

    assert "can fit one batch" in notes(np.random.default_rng(0).permutation(Y), logistic)
    assert "can fit one batch" not in notes(0 * Y, squared_error)  # guessing is perfect here


def test_a_random_state_is_put_back():
    rng = np.random.RandomState(5)
    model = Sequential(lambda x: x + rng.normal(0, 0.01, 2), MLP(2, [4, 1], seed=0))
    diagnose(model, X, Y, loss=logistic)
    assert rng.normal() == np.random.RandomState(5).normal()
