"""Our boosting and kernel ridge beside scikit-learn's, fitting the same data."""

from functools import partial

from sklearn import ensemble, kernel_ridge
from sklearn.datasets import make_classification

from tinygrad_edu.baselines import AdaBoost, KernelRidge

from .timing import duration, race, table


def main():
    boosting = "`AdaBoost`, 50 rounds", AdaBoost(50), ensemble.AdaBoostClassifier(n_estimators=50)
    settings = {"kernel": "rbf", "gamma": 0.05}
    ridge = "`KernelRidge`, RBF", KernelRidge(**settings), kernel_ridge.KernelRidge(**settings)
    rows = []
    for (name, ours, theirs), n in (boosting, 500), (boosting, 50_000), (ridge, 500), (ridge, 4000):
        X, y = make_classification(n, n_features=20, flip_y=0.1, random_state=0)
        for action, arguments in ("fit", (X, y)), ("predict", (X,)):
            jobs = {model: partial(getattr(model, action), *arguments) for model in (ours, theirs)}
            mine, peer = race(jobs, 3 if n > 1000 else 9, collect=False).values()
            rows.append(
                [name, f"{n:,}", action, duration(mine), duration(peer), f"{peer / mine:.1f}×"]
            )
    table("Baselines, 20 columns", ["Model", "Rows", "Work", "ours", "scikit-learn", "Ratio"], rows)


if __name__ == "__main__":
    main()
