"""The claims B1 to B5, on random data with ties, duplicates and constant columns."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

from tinygrad_edu import datasets
from tinygrad_edu.baselines import AdaBoost, GradientBoosting, StumpSearch, error_matrix, solve_game
from tinygrad_edu.losses import absolute_error, exponential, hinge, logistic, squared_error
from tinygrad_edu.train.step import DivergenceError

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, -1]


@st.composite
def labelled(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, d, values = (
        draw(st.integers(4, 25)),
        draw(st.integers(1, 3)),
        draw(st.sampled_from([2, 5, 99])),
    )
    X = np.column_stack([rng.integers(values, size=(n, d)), np.ones(n)])
    return X, np.r_[-1.0, 1.0, rng.choice([-1.0, 1.0], n - 2)]


def staged_scores(model, X):
    steps = [alpha * h(X) for alpha, h in zip(model.alphas_, model.stumps_, strict=True)]
    return np.cumsum([np.zeros(len(X)), *steps], axis=0)


@given(labelled())
def test_the_stump_agrees_with_brute_force(data):
    X, y = data
    w = y * np.random.default_rng(0).random(len(y))
    best = max(abs(w @ np.where(column >= t, 1, -1)) for column in X.T for t in column)
    assert w @ StumpSearch(X).best(w)(X) == pytest.approx(best)


def test_a_stump_splits_neighbouring_floats():
    X = np.array([[np.nextafter(1, 0)], [1.0]])
    assert AdaBoost().fit(X, [0, 1]).predict(X).tolist() == [0, 1]


@given(labelled())
def test_b2_the_exponential_loss_with_a_line_search_is_adaboost(data):
    ada, general = AdaBoost(6).fit(*data), GradientBoosting(exponential, 6).fit(*data)
    assert general.stumps_[: len(ada.stumps_)] == ada.stumps_
    if not ada.stop_reason_:
        assert general.alphas_ == pytest.approx(ada.alphas_, rel=1e-9, abs=1e-12)


@given(labelled())
def test_b3_the_inner_product_follows_from_the_error(data):
    X, y = data
    model = AdaBoost(8).fit(X, y)
    for t, scores in enumerate(staged_scores(model, X)[:-1]):
        w = -y * np.exp(-y * scores)
        assert -w @ model.stumps_[t](X) == pytest.approx(
            np.abs(w).sum() * (1 - 2 * model.errors_[t])
        )
        assert model.weights_[t] == pytest.approx(np.abs(w) / np.abs(w).sum())


@given(labelled())
def test_b4_the_bounds_on_training_error(data):
    X, y = data
    model = AdaBoost(20).fit(X, y)
    for t, scores in enumerate(staged_scores(model, X)[1:]):
        loss, edge = np.exp(-y * scores).mean(), 0.5 - max(model.errors_[: t + 1])
        assert np.mean(y * scores <= 0) <= loss == pytest.approx(model.bounds_[t])
        assert loss <= (1 - 4 * edge**2) ** ((t + 1) / 2) + 1e-12


@given(labelled())
def test_b5_the_game_closes_on_the_linear_programs_value(data):
    errors, _ = error_matrix(*data)
    stumps, examples = errors.shape
    # Minimise v, such that the vote errs by at most v on every example.
    constraints = np.c_[errors.T, -np.ones(examples)], np.zeros(examples), [[1] * stumps + [0]], [1]
    value = linprog([0] * stumps + [1], *constraints).fun
    game = solve_game(errors, rounds=1000)
    assert (game.lower <= value + 1e-9).all() and (value <= game.upper + 1e-9).all()
    assert game.gap[-1] <= np.sqrt(np.log(examples) / 2000)  # the regret bound


def test_it_stops_cleanly_with_the_reason():
    stuck, perfect = AdaBoost().fit(*XOR), AdaBoost().fit([1, 2, 3], ["no", "no", "yes"])
    assert stuck.stumps_ == [] and "1/2" in stuck.stop_reason_ and stuck.score(*XOR) == 0.5
    assert perfect.errors_ == [0] and "error 0" in perfect.stop_reason_
    assert perfect.predict([0, 9]).tolist() == ["no", "yes"]


def test_thousands_of_rounds_stay_finite():
    model = AdaBoost(5000).fit([1, 2, 3], [1, -1, 1])
    assert len(model.alphas_) == 5000 and np.isfinite(model.weights_).all()
    assert model.score([1, 2, 3], [1, -1, 1]) == 1


def test_breast_cancer_beside_scikit_learn():
    data, folds = (
        load_breast_cancer(return_X_y=True),
        StratifiedKFold(3, shuffle=True, random_state=0),
    )
    models = AdaBoost(), AdaBoostClassifier(random_state=0)
    ours, theirs = (cross_val_score(model, *data, cv=folds).mean() for model in models)
    assert ours >= theirs - 0.02


def huber(score, target):
    return (score - target) ** 2 if abs(score - target) < 1 else 2 * abs(score - target) - 1


@pytest.mark.parametrize("loss", [squared_error, absolute_error, huber])
def test_regression_descends(loss):
    X, y = datasets.curve(60)
    model = GradientBoosting(loss, 40).fit(X, y + 5)
    assert (np.diff(model.losses_) <= 1e-12).all() and model.score(X, y + 5) > 0.8


@pytest.mark.parametrize("loss", [logistic, hinge, lambda score, y: (1 - y * score).relu() ** 2])
@pytest.mark.parametrize("step", [None, 0.2])
def test_classifiers_give_back_the_labels_they_were_given(loss, step):
    X, y = datasets.moons(80)
    predicted = GradientBoosting(loss, 40, step).fit(X, y > 0).predict(X)
    assert predicted.dtype == bool and np.mean(predicted == (y > 0)) > 0.8


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: AdaBoost().fit([1, 2, 3], [0, 1, 2]), "two labels, got 3"),
        (lambda: AdaBoost().fit([1, np.nan], [0, 1]), "row 1: NaN"),
        (lambda: AdaBoost().fit([1, 2], ["a", np.nan]), "row 1"),
        (lambda: AdaBoost(0).fit(*XOR), "rounds"),
        (lambda: AdaBoost().predict([1]), "not fitted"),
        (lambda: AdaBoost().fit(*XOR).predict([[1]]), "expecting 2"),
        (lambda: GradientBoosting(exponential, step=1e4).fit(*datasets.moons()), "smaller step"),
        (lambda: error_matrix(*datasets.moons(9000)), "cells"),
    ],
)
def test_bad_input(act, message):
    with pytest.raises((ValueError, DivergenceError), match=message):
        act()


def test_the_line_search_gets_past_the_hinge():
    data = load_breast_cancer(return_X_y=True)
    assert GradientBoosting(hinge).fit(*data).score(*data) >= 0.996


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_line_search_gets_past_a_kink_that_no_single_stump_can(unit):
    y = unit * np.array([0, 0, 0, 0, 5, 5])
    model = GradientBoosting(absolute_error).fit(range(6), y)
    assert model.predict(range(6)) == pytest.approx(y, abs=1e-6 * unit)
