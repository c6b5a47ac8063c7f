"""scikit-learn's habits, shared by every baseline. Names that end in _ are set by `fit`."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..support.columns import Names, check_paired, column_names, trained_names
from ..support.tables import (
    Array,
    as_labels,
    as_table,
    check_labels,
    check_lengths,
    flattened,
    ignoring_flags,
)


@dataclass(eq=False)
class Estimator:
    """A subclass writes `learn` and `scores`. A classifier learns from labels of -1 and +1."""

    takes_several_targets = False

    if TYPE_CHECKING:
        classes_: Array = field(init=False)
        n_features_in_: int = field(init=False)
        feature_names_in_: Array = field(init=False)
        target_names_: Names = field(init=False)

    def learn(self, X: Array, y: Array) -> None:
        raise NotImplementedError

    def scores(self, X: Array) -> Array:
        raise NotImplementedError

    def classifies(self, y: Any = None) -> bool:
        return True

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their targets y. Returns the estimator."""
        fresh = type(self)(**self.get_params())  # so that a fit that fails changes nothing here
        if names := column_names(X):
            fresh.feature_names_in_ = np.array(names, dtype=object)
        fresh.target_names_ = column_names(y)
        check_paired(X, y)
        X, y = as_matrix(X), as_labels(y)
        check_lengths(X, y)
        if self.classifies(y):
            fresh.classes_, y = as_signs(y)
        with ignoring_flags():
            fresh.learn(X, as_table(y, "y").astype(float))
        fresh.n_features_in_ = X.shape[1]
        unlearnt = {name: item for name, item in vars(self).items() if not name.endswith("_")}
        self.__dict__ = unlearnt | vars(fresh)
        return self

    def decision_function(self, X: Any) -> Array:
        """Real-valued scores. For a classifier, those above 0 mean `classes_[1]`."""
        if not hasattr(self, "n_features_in_"):
            raise ValueError(f"this {type(self).__name__} is not fitted yet; call fit(X, y) first")
        X = as_matrix(X, trained_names(self))
        if X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        with ignoring_flags():
            return self.scores(X)

    def predict(self, X: Any) -> Array:
        """A label, or a number, for each row."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int)] if hasattr(self, "classes_") else scores

    def score(self, X: Any, y: Any) -> float:
        """Accuracy for a classifier, R² for a regressor."""
        check_paired(X, y)
        predicted = self.predict(X)
        y = as_labels(y, self.target_names_ if predicted.ndim > 1 else None)
        check_lengths(predicted, y)
        if y.shape != predicted.shape:
            raise ValueError(f"y has shape {y.shape}, expected {predicted.shape}")
        if hasattr(self, "classes_"):
            check_labels(y, self.check_known)
            return float(np.mean(predicted == y))
        y = as_table(y, "y")
        missed, spread = (np.sum((y - guess) ** 2, axis=0) for guess in (predicted, y.mean(axis=0)))
        share = missed / np.where(spread > 0, spread, 1)
        return float(np.mean(np.where(spread > 0, 1 - share, missed == 0)))

    def check_known(self, label: Any) -> None:
        if label not in (classes := self.classes_.tolist()):
            raise ValueError(f"the label {label!r} is not one of those in training, {classes}")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, in pipelines and cross-validation."""
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

        target = TargetTags(required=True, multi_output=self.takes_several_targets)
        if hasattr(self, "classes_") if hasattr(self, "n_features_in_") else self.classifies():
            return Tags("classifier", target, classifier_tags=ClassifierTags(multi_class=False))
        return Tags("regressor", target, regressor_tags=RegressorTags())


def as_matrix(X: Any, names: Names = None) -> Array:
    table = as_table(X, "X", names)
    return table.reshape(len(table), -1).astype(float, copy=False)


def as_signs(y: Array) -> tuple[Array, Array]:
    """The two labels in order, and y with them as -1 and +1."""
    classes = np.unique(y)
    if len(classes) != 2 or flattened(y).ndim != 1:
        raise ValueError(
            f"y: expected one column with exactly two labels, got {len(classes)} class(es)"
        )
    return classes, np.where(y == classes[1], 1.0, -1.0)
