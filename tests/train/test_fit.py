import math

import numpy as np
import pandas as pd
import pytest

from tinygrad_edu import MLP, Module, Value, datasets
from tinygrad_edu.losses import cross_entropy, hinge, logistic, squared_error
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import DivergenceError, fit, predict, pure

both_engines = pytest.mark.parametrize("engine", ["scalar", "vectorized"])
X = [[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]


def weights(model):
    return [p.data for p in model.parameters()]


class Constant(Module):
    def __init__(self):
        self.c = Value(0.0)

    def __call__(self, x):
        return self.c


@both_engines
def test_a_short_last_batch_is_averaged_over_its_own_size(engine):
    model = Constant()
    options = {"optimizer": SGD([model.c], 0.25), "epochs": 1, "batch_size": 2, "shuffle": False}
    history = fit(model, X, [1, 3, 5], loss=squared_error, engine=engine, **options)
    assert model.c.data == 3  # halfway to 2, then halfway to 5
    assert (history.loss, history.engine) == ([pytest.approx((1 + 9 + 16) / 3)], engine)


def test_each_epoch_sees_every_row_in_a_new_seeded_order():
    def order(seed):
        seen = []

        def loss(output, target):
            seen.append(target)
            return output * 0

        fit(Constant(), range(20), range(20), loss=loss, epochs=2, batch_size=3, seed=seed)
        return seen

    first = order(1)
    assert sorted(first[:20]) == sorted(first[20:]) == [*range(20)]
    assert first[:20] != first[20:] and first == order(1) != order(2)


@both_engines
def test_schedule_callback_and_validation(engine):
    model, seen = Constant(), []

    def callback(epoch, history):
        seen.append((model.c.data, model.c.grad, history.val_loss[-1]))
        return epoch == 1

    options = {"schedule": [0.25, 0.5].__getitem__, "validation": (X, [0] * 3), "engine": engine}
    fit(
        model,
        X,
        [4] * 3,
        loss=squared_error,
        optimizer=SGD([model.c]),
        callback=callback,
        **options,
    )
    assert seen == [(2, -8, 4), (4, -4, 16)]


def test_every_form_of_data_gives_the_same_model():
    y = [1, -1, 1]
    frame = pd.DataFrame({"a": [False, True, True], "b": pd.array([1, 0, 1], "Int64")}, [7, 2, 5])
    results = []
    for data in [
        (X, y),
        (np.array(X, np.float32), np.array(y)[:, None]),
        (frame, pd.Series(y)),
        (pd.DataFrame(X), pd.DataFrame(y)),
        (iter(X), iter(y)),
    ]:
        model = MLP(2, [3, 1], seed=0)
        fit(model, *data, loss=hinge, epochs=3)
        results.append(weights(model))
    assert results == [results[0]] * 5


@pytest.mark.parametrize("engine", ["scalar", "auto"])
@pytest.mark.parametrize(
    ("X", "y", "loss", "message"),
    [
        ([[0, 1], [math.nan, 0]], [1, 1], hinge, "X, row 1, column 0: NaN"),
        (np.ma.masked_equal(X, 0), [1, 1, 1], hinge, "X, row 0, column 0: NaN"),
        (X, [1, math.inf, 1], squared_error, "y, row 1: an infinite"),
        ([[0, 1], [1, "2"]], [1, 1], hinge, "row 1, column 1: the text '2'"),
        ([[0, 1], [None, 2]], [1, 1], hinge, "row 1, column 0: None"),
        ([[0, 1], [1]], [1, 1], hinge, "ragged: row 1 has 1"),
        ([], [], hinge, "X is empty"),
        (X, [1, 1], hinge, "3 rows but y has 2"),
        (X, [1, 1, 0], logistic, r"row 2: expected a label of -1 or \+1"),
        (X, [0, 1, 2], cross_entropy, "row 2: expected a class index from 0 to 1"),
        (X, [[0, 1]] * 3, cross_entropy, "argmax"),
        ([[1, 2, 3]], [1], hinge, "expected 2 input"),
    ],
)
def test_bad_data_is_refused_before_the_first_step(X, y, loss, message, engine):
    model = MLP(2, [2 if loss is cross_entropy else 1], seed=0)
    before = weights(model)
    with pytest.raises(ValueError, match=message):
        fit(model, X, y, loss=loss, batch_size=1, shuffle=False, engine=engine)
    assert weights(model) == before


def test_labels_are_checked_through_a_loss_of_ones_own():
    with pytest.raises(ValueError, match="y, row 1"):
        fit(MLP(2, [1]), X, [1, 2, 0], loss=pure(lambda out, y: 2 * hinge(out, 2 * y - 1)))


@both_engines
def test_another_models_optimizer_is_refused(engine):
    optimizer = SGD(MLP(2, [1]).parameters())
    with pytest.raises(ValueError, match="another model"):
        fit(MLP(2, [1]), X, [1, 1, 1], loss=hinge, optimizer=optimizer, engine=engine)


def test_divergence_is_the_same_error_on_both_engines_and_leaves_finite_parameters():
    messages = []
    for engine in "scalar", "vectorized":
        model = MLP(2, [1], seed=0)
        optimizer = SGD(model.parameters(), 100, momentum=0.5)
        with pytest.raises(DivergenceError, match=r"epoch \d+.*lower learning rate") as caught:
            fit(
                model,
                X,
                [1, 2, 3],
                loss=squared_error,
                optimizer=optimizer,
                epochs=999,
                engine=engine,
            )
        assert np.isfinite([weights(model), optimizer.state["velocity"]]).all()
        messages.append(str(caught.value).split(":")[0])
    assert messages[0] == messages[1]


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (False, False), (None, False)])
def test_the_progress_bar(capsys, progress, shown):
    fit(Constant(), X, [1, 1, 1], loss=hinge, epochs=2, progress=progress)
    assert ("2/2" in capsys.readouterr().err) is shown


@both_engines
def test_shapes_of_predictions(engine):
    assert predict(MLP(2, [1]), X, engine).shape == predict(Constant(), X, engine).shape == (3,)
    assert predict(MLP(1, [4]), [1, 2], engine).shape == (2, 4)


@pytest.mark.parametrize("make", [datasets.moons, datasets.circles, datasets.xor, datasets.spirals])
def test_toy_sets_are_seeded_and_need_a_hidden_layer(make):
    X, y = make()
    assert (make()[0] == X).all() and (make(seed=1)[0] != X).any() and y.sum() == 0
    accuracies = []
    for sizes in [1], [24, 24, 1]:
        model = MLP(2, sizes, seed=0)
        fit(model, X, y, loss=logistic, epochs=150)
        accuracies.append(np.mean(predict(model, X) * y > 0))
    assert accuracies[0] < 0.92 and accuracies[1] > 0.98


@both_engines
def test_patience_stops_early_and_keeps_the_best_weights(engine):
    model = Constant()
    options = {"optimizer": SGD([model.c], 0.25), "validation": (X, [6] * 3), "engine": engine}
    history = fit(model, X, [8] * 3, loss=squared_error, patience=2, **options)
    assert history.val_loss == [4, 0, 1, 2.25]  # c goes 4, 6, 7, 7.5
    assert (model.c.data, history.best_epoch) == (6, 1)


@both_engines
def test_divergence_carries_the_history(engine):
    model = Constant()
    options = {"optimizer": SGD([model.c], 5.5), "epochs": 999, "engine": engine}
    with pytest.raises(DivergenceError) as caught:
        fit(model, X, [1] * 3, loss=squared_error, **options)
    losses = caught.value.history.loss
    assert losses[:3] == [1, 100, 10_000] and f"epoch {len(losses)}:" in str(caught.value)
