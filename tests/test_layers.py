import random

import numpy as np
import pytest

from tests.vectorize.test_same_answer import X, Y, assert_same
from tinygrad_edu import MLP, Layer, Module, Value
from tinygrad_edu.check import gradcheck_model
from tinygrad_edu.checkpoint import load, save
from tinygrad_edu.layers import Dropout, Embedding, Sequential
from tinygrad_edu.losses import cross_entropy, hinge
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import fit, predict
from tinygrad_edu.viz import draw, explain

LETTERS = np.random.default_rng(0).integers(5, size=(24, 3))


def speller(seed=None):
    hidden, last = Layer(4, 6, "tanh", seed=1), Layer(6, 5, False, seed=2)
    return Sequential(Embedding(5, 2, seed=0), hidden, Dropout(0.3, seed), last)


def test_an_embedding_gives_a_row_or_rows_end_to_end():
    table = Embedding(3, 2, seed=0)
    assert table(1) == table.rows[1] and table([2, 0]) == table.rows[2] + table.rows[0]
    assert len(table.parameters()) == 6


@pytest.mark.parametrize("bad", [5, -1, 0.5])
def test_an_index_out_of_range_is_refused_with_its_row(bad):
    rows = LETTERS[:, :2].astype(float)
    rows[7, 1] = bad
    for job in predict, lambda model, X: fit(model, X, LETTERS[:, 2], loss=cross_entropy):
        with pytest.raises(ValueError, match=f"X, row 7: expected an index from 0 to 4, got {bad}"):
            job(speller(), rows)


def test_dropout_drops_a_share_and_keeps_the_mean():
    dropout, x = Dropout(0.25, seed=0), [Value(3.0) for _ in range(4000)]
    out = dropout(x)
    sum(out).backward()
    assert {(z.data, p.grad) for z, p in zip(out, x, strict=True)} == {(0, 0), (4, 4 / 3)}
    assert np.mean([z.data == 0 for z in out]) == pytest.approx(0.25, abs=0.02)
    assert dropout.eval()(x) == x and dropout(x[0]) is x[0] and dropout.train()(x) != x


@pytest.mark.parametrize("seed", [None, 3])
def test_both_engines_drop_the_same_units(seed):
    history = assert_same(lambda: speller(seed), LETTERS[:, :2], LETTERS[:, 2], loss=cross_entropy)
    assert (history.engine, history.redone) == ("vectorized", 0)


def test_with_no_seed_of_its_own_it_follows_fit_and_then_goes_on():
    def losses(seed):
        random.seed()
        model, options = speller(), {"loss": cross_entropy, "epochs": 1, "shuffle": False}
        still = SGD(model.parameters(), lr=0)
        data = LETTERS[:, :2], LETTERS[:, 2]
        return [fit(model, *data, optimizer=still, seed=seed, **options).loss for _ in range(2)]

    first, second = losses(0)
    assert [first, second] == losses(0) != losses(1) and first != second


class Own(Module):
    def __init__(self):
        self.parts = {
            "net": Sequential(Layer(2, 9, seed=0), Dropout(0.5, 0), Layer(9, 1, False, seed=1))
        }

    def __call__(self, x):
        return self.parts["net"](x) * (2 if self.training else 1)


@pytest.mark.parametrize("engine", ["scalar", "vectorized"])
def test_validation_and_predictions_never_drop(engine):
    model = Own()
    history = fit(model, X, Y, loss=hinge, validation=(X, Y), epochs=2, engine=engine)
    predicted = predict(model, X, engine)
    assert not model.training and predicted == pytest.approx([model(x).data for x in X])
    model.train()
    assert len({model(X[0]).data for _ in range(9)}) > 1
    assert (predict(model, X, engine) == predicted).all()
    assert history.val_loss[-1] == pytest.approx(np.maximum(0, 1 - Y * predicted).mean())


def test_a_callback_can_change_the_rate_and_the_mode():
    models = []

    def callback(epoch, _):
        models[-1].layers[2].p = 0.6
        models[-1].train(epoch == 0)

    def make():
        models.append(speller())
        return models[-1]

    data = LETTERS[:, :2], LETTERS[:, 2]
    assert assert_same(make, *data, loss=cross_entropy, callback=callback).engine == "vectorized"


def test_they_check_draw_and_step():
    model = speller(0)
    assert gradcheck_model(model, LETTERS[:3, :2], LETTERS[:3, 2], cross_entropy)
    loss = cross_entropy(model([1, 4]), 2)
    for detail in "ops", "neurons", "layers":
        assert "Done" in explain(loss, model=model, detail=detail)
    assert "Embedding(5, 2)" in draw(model).source


def test_a_sequential_is_saved_whole(tmp_path):
    model = Sequential(speller(), MLP(5, [2, 1], seed=0)).eval()
    save(model, tmp_path / "m.json")
    loaded = load(tmp_path / "m.json")
    assert repr(loaded) == repr(model) and loaded([1, 3]).data == model([1, 3]).data


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Dropout(1), "below 1"),
        (lambda: Embedding(0, 2), "at least 1"),
        (Sequential, "at least one"),
        (lambda: Sequential([Layer(1, 1)]), "one by one"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_a_sequential_indexes_slices_and_iterates():
    parts = [Embedding(3, 2, seed=0), Dropout(0), Layer(2, 2, seed=0)]
    model = Sequential(*parts)
    assert list(model) == parts and len(model) == 3 and model[-1] is parts[2]
    assert model[:1](1) == parts[0].rows[1] and model[1:].parameters() == parts[2].parameters()


def test_a_slice_keeps_the_mode():
    model = Sequential(Layer(2, 2), Dropout(0.5))
    assert model[1:].training and not model.eval()[1:].training
