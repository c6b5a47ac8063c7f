"""A network, a kernel method and boosting, on spirals and on real breast-cancer data."""

from functools import partial

import numpy as np
from _slides import SERIES, save, slide, timed
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from tinygrad_edu import MLP, datasets
from tinygrad_edu.baselines import AdaBoost, KernelRidge
from tinygrad_edu.losses import logistic
from tinygrad_edu.train import fit, predict

cancer, is_benign = load_breast_cancer(return_X_y=True)
problems = {
    "spirals": (*datasets.spirals(1000, noise=0.05), 4.0),
    "breast cancer": (cancer, 2 * is_benign - 1, 0.02),
}
panels = slide("Three learners, two problems", 3, 2, height=5.5, sharey=True)
for row, (problem, (X, y, gamma)) in zip(panels, problems.items(), strict=True):
    X, held_X, y, held_y = train_test_split(X, y, test_size=0.3, random_state=0, stratify=y)
    X, held_X = ((rows - X.mean(axis=0)) / X.std(axis=0) for rows in (X, held_X))
    mlp, kernel, boost = (
        MLP(X.shape[1], [24, 24, 1], seed=0),
        KernelRidge(gamma=gamma),
        AdaBoost(200),
    )
    learners = {
        "MLP": (partial(fit, mlp, loss=logistic, progress=False), partial(predict, mlp)),
        "kernel ridge": (kernel.fit, kernel.predict),
        "AdaBoost": (boost.fit, boost.predict),
    }
    results = []
    for name, (train, use) in learners.items():
        training, predicting = timed(partial(train, X, y)), timed(partial(use, held_X), 3)
        results.append([100 * np.mean(use(held_X) * held_y > 0), 1e3 * training, 1e3 * predicting])
        report = "{:.1f}% held out, {:.0f} ms to train, {:.1f} ms to predict".format(*results[-1])
        print(f"{problem}, {name}: {report}")
    titles = "held-out accuracy, %", "training, ms", "prediction, ms"
    for ax, title, column in zip(row, titles, np.transpose(results), strict=True):
        ax.bar_label(ax.barh(list(learners), column, color=SERIES[:3]), fmt="%.1f", padding=3)
        ax.set(title=f"{problem}: {title}", xlim=(0, 1.25 * column.max()), xticks=[])
        ax.spines.bottom.set_visible(False)
save(panels)
