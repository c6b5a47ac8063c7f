"""scikit-learn's habits, and tables with named columns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from tinygrad_edu import datasets
from tinygrad_edu.baselines import AdaBoost, GradientBoosting, KernelPerceptron, KernelRidge
from tinygrad_edu.losses import logistic

ESTIMATORS = [
    AdaBoost(),
    GradientBoosting(),
    GradientBoosting(logistic, 20),
    KernelRidge(),
    KernelPerceptron(),
]
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)
OWN_WORDS = "we refuse this too, but in words that name the row or the cause"
EXEMPT = {
    "check_complex_data": OWN_WORDS,
    "check_dtype_object": OWN_WORDS,
    "check_estimators_empty_data_messages": OWN_WORDS,
    "check_classifiers_regression_target": OWN_WORDS,
    "check_classifier_not_supporting_multiclass": OWN_WORDS,
    "check_requires_y_none": OWN_WORDS,
    "check_estimators_unfitted": "a plain ValueError, as we do not depend on scikit-learn",
    "check_fit1d": "a flat X is one column",
    "check_fit2d_predict1d": "a flat X is one column",
    "check_supervised_y_2d": "a single column of y is as good as a flat one, so we do not warn",
    "check_regressors_no_decision_function": "every baseline gives its scores by that name",
}


@every_estimator
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator, expected_failed_checks=EXEMPT)
    assert sum(result["status"] == "passed" for result in results) >= 35


def test_a_pipeline_in_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), AdaBoost())
    search = GridSearchCV(pipeline, {"adaboost__rounds": [1, 30]}, cv=3, error_score="raise")
    search.fit(*load_breast_cancer(return_X_y=True))
    assert search.best_params_ == {"adaboost__rounds": 30} and search.best_score_ > 0.95


def test_a_loss_of_ones_own_is_tagged_by_what_it_does():
    classifier = GradientBoosting(lambda score, y: (1 - y * score).relu() ** 2, rounds=5)
    X, y = np.r_[0:10, 20:30], np.repeat([0, 1], 10)  # sorted, so plain folds hold one class each
    assert cross_val_score(classifier, X[:, None], y, cv=2, error_score="raise").min() == 1
    assert not is_classifier(GradientBoosting(lambda score, y: (score - y) ** 4))


@every_estimator
def test_columns_are_matched_by_name(estimator):
    X, y = datasets.moons(40)
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = clone(estimator).fit(frame, y)
    for same in frame[["b", "a"]], X, pd.DataFrame(X):
        assert (model.decision_function(same) == model.decision_function(frame)).all()
    with pytest.raises(ValueError, match="lacks 'b' and has 'c'"):
        model.predict(frame.rename(columns={"b": "c"}))
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_several_targets_are_matched_by_name():
    X, _ = datasets.moons(40)
    y = pd.DataFrame(X, columns=["u", "v"])
    assert KernelRidge(alpha=1e-3).fit(X, y).score(X, y[["v", "u"]]) > 0.99


@pytest.mark.parametrize("labels", [["0", "1"], [-1, 1]])
def test_scoring_other_labels_is_refused(labels):
    with pytest.raises(ValueError, match=r"row 0: the label .* in training, \[0"):
        AdaBoost().fit([1, 2], [0, 1]).score([1, 2], labels)
