"""Rows of different lengths, and `batched`."""

from unittest import mock

import numpy as np
import pytest

from tests.vectorize.test_same_answer import X, Y, assert_same
from tinygrad_edu import MLP, Layer, Module, Value
from tinygrad_edu.check import gradcheck
from tinygrad_edu.layers import Dropout, Embedding
from tinygrad_edu.losses import cross_entropy, hinge, squared_error
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import SlowWarning, batched, fit, predict, pure
from tinygrad_edu.vectorize import NotVectorizable, plan_cache
from tinygrad_edu.vectorize.trace import Tracer
from tinygrad_edu.viz import explain

rng = np.random.default_rng(0)
WORDS = [rng.integers(4, size=n).tolist() for n in rng.integers(2, 7, size=20)]
INPUTS, TARGETS = [word[:-1] for word in WORDS], [word[1:] for word in WORDS]


@pure
class Recurrent(Module):
    def __init__(self, p=0.2):
        self.letters, self.dropout = Embedding(4, 2, seed=0), Dropout(p, seed=0)
        self.cell, self.read = Layer(5, 3, "tanh", seed=1), Layer(3, 4, False, seed=2)

    def __call__(self, word):
        h, outputs = [0.0] * 3, []
        for letter in word:
            h = self.cell([*self.letters(letter), *h])
            outputs.append(self.read(self.dropout(h)))
        return outputs


@pure
def word_loss(outputs, targets):
    return sum(map(cross_entropy, outputs, targets, strict=True)) / len(targets)


def train(engine):
    model = Recurrent()
    options = {"epochs": 2, "batch_size": 6, "validation": (INPUTS[:5], TARGETS[:5])}
    history = fit(model, INPUTS, TARGETS, loss=word_loss, engine=engine, **options)
    assert (history.engine, history.redone) == (engine, 0)
    outputs = predict(model, INPUTS, engine)
    assert [output.shape for output in outputs] == [(len(word), 4) for word in INPUTS]
    return [*history.loss, *history.val_loss, *np.vstack(outputs).ravel()]


def test_words_of_different_lengths(monkeypatch):
    expected = pytest.approx(train("scalar"), rel=1e-9)
    assert train("vectorized") == expected
    monkeypatch.setattr(plan_cache, "MOST_EDGES", 1)
    with pytest.warns(SlowWarning, match="so many lengths"):
        assert train("vectorized") == expected


def test_a_hundred_lengths_are_each_traced_once():
    @pure
    class Mean(Module):
        def __init__(self):
            self.w = Value(1.0)

        def __call__(self, row):
            return self.w * row[-1]

    rows = [[1.0] * length for length in range(1, 101)]
    with mock.patch.object(Tracer, "trace", autospec=True, side_effect=Tracer.trace) as calls:
        fit(Mean(), rows, [0] * 100, loss=squared_error, epochs=3)
    assert calls.call_count == 100


def test_outputs_of_one_length_come_as_an_array_in_the_rows_order():
    total = pure(lambda row: sum(map(Value, row)))
    assert predict(total, INPUTS).tolist() == [*map(sum, INPUTS)]


@pytest.mark.parametrize(
    ("row", "message"),
    [([1, np.nan], "y, row 9, column 1: NaN"), ([], "y, row 9 is empty"), (3, "ragged: row")],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(ValueError, match=message):
        fit(Recurrent(), INPUTS, [*TARGETS[:9], row, *TARGETS[10:]], loss=word_loss)


def test_a_bad_label_is_named_by_its_row_in_the_users_data():
    targets = [*TARGETS[:9], [7] * len(TARGETS[9]), *TARGETS[10:]]
    with pytest.raises(ValueError, match="y, row 9: expected a class index from 0 to 3, got 7"):
        fit(Recurrent(), INPUTS, targets, loss=word_loss)


def test_a_batch_that_is_larger_than_a_plan_takes_at_once():
    data = np.tile(X, (20, 1)), np.tile(Y, 20)
    options = {"loss": hinge, "batch_size": None, "epochs": 1, "validation": None}
    history = assert_same(lambda: MLP(2, [150, 1], seed=0), *data, **options)
    assert history.plan.chunk < 480 and history.engine == "vectorized"


@pytest.mark.parametrize(
    ("make", "loss", "data"),
    [(Recurrent, word_loss, (INPUTS, TARGETS)), (lambda: MLP(2, [3, 1], seed=0), hinge, (X, Y))],
)
def test_a_loop_through_batched_equals_the_loop_on_scalars(make, loss, data):
    def run(objective_for):
        model = make()
        objective, optimizer = objective_for(model), SGD(model.parameters(), 0.1, 0.5)
        for step in range(6):
            model.train(step % 3 > 0)
            rows = sorted(range(step, step + 5), key=lambda i: len(data[0][i]))
            optimizer.zero_grad()
            penalty = 0.01 * sum(p * p for p in model.parameters())
            total = objective(*([table[i] for i in rows] for table in data)) + penalty
            total.backward()
            optimizer.step()
        return [total.data, *(p.data for p in model.parameters())]

    def by_hand(model):
        return lambda X, y: sum(loss(model(x), t) for x, t in zip(X, y, strict=True)) / len(X)

    assert run(lambda model: batched(model, loss)) == pytest.approx(run(by_hand), rel=1e-9)


def test_its_value_is_one_node_that_checks_and_explains():
    model = MLP(2, [2, 1], "tanh", seed=0)
    objective = batched(model, hinge)
    assert objective(X, Y).inputs == tuple(model.parameters())
    assert gradcheck(lambda: objective(X, Y), model)
    assert "L0.n1.w0.grad" in explain(objective(X, Y), model=model)
    with pytest.raises(ValueError, match="y, row 1: expected a label"):
        objective(X[:2], [1, 0])


def test_it_raises_what_the_scalar_engine_would():
    objective = batched(MLP(2, [1], seed=0), lambda out, y: (out * y).log())
    with pytest.raises(ValueError, match=r"log\(-"):
        objective(X, Y)
    with pytest.raises(NotVectorizable, match="branches"):
        batched(MLP(2, [2]), lambda out, y: max(out))(X, Y)


def test_words_of_one_letter_stay_lists():
    model = Recurrent(0)
    expected = word_loss(model([1]), [2]).data
    assert batched(model, word_loss)([[1]], [[2]]).data == pytest.approx(expected)
    still = {"optimizer": SGD(model.parameters(), 0), "validation": ([[1]], [[2]]), "epochs": 1}
    assert fit(model, INPUTS, TARGETS, loss=word_loss, **still).val_loss == [
        pytest.approx(expected)
    ]
