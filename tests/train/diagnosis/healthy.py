"""Random set-ups with nothing wrong in them."""

import random

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine

from tinygrad_edu import MLP, datasets, losses
from tinygrad_edu.layers import Dropout, Sequential
from tinygrad_edu.optim import SGD, Adagrad, Adam
from tinygrad_edu.train import batched, fit


def standardized(X):
    return (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9)


def real(load):
    X, y = load(return_X_y=True)
    return X / 16 if load is load_digits else standardized(X), y


def set_up(seed):
    """A model, X, y, a loss and an optimizer. Some have been trained already."""
    rng = random.Random(seed)
    kind, count, out_nonlin = (
        rng.choice(["signs", "classes", "numbers"]),
        rng.randint(40, 400),
        False,
    )
    if kind == "signs":
        make = rng.choice([datasets.moons, datasets.circles, datasets.xor, datasets.spirals])
        X, y = make(count, seed=seed)
        loss, outputs = rng.choice([losses.hinge, losses.logistic, losses.squared_error]), 1
        out_nonlin = rng.choice([False, "tanh"]) if loss is losses.squared_error else False
    elif kind == "classes":
        X, y = real(rng.choice([load_iris, load_wine, load_breast_cancer, load_digits]))
        loss, outputs = losses.cross_entropy, y.max() + 1
    else:
        X, y = datasets.curve(count, seed=seed, shape=rng.choice(["sine", "bump", "step", "abs"]))
        if rng.random() < 0.3:
            X, y = map(standardized, load_diabetes(return_X_y=True))
        loss, outputs = rng.choice([losses.squared_error, losses.absolute_error]), 1
    nonlin = rng.choice(["relu", "relu", "tanh", "tanh", "leaky_relu", "softplus", "sigmoid"])
    widths = [rng.choice([8, 12, 16, 32]) for _ in range(rng.randint(1, 2 if "s" in nonlin else 3))]
    model = MLP(np.size(X[0]), [*widths, outputs], nonlin, out_nonlin, seed=seed)
    if rng.random() < 0.2:
        model = Sequential(*model.layers[:-1], Dropout(0.1, seed), model.layers[-1])
    optimizer = rng.choice(
        [
            lambda p: Adam(p, rng.choice([0.001, 0.003, 0.01, 0.02])),
            lambda p: SGD(p, rng.choice([0.02, 0.05, 0.1])),
            lambda p: SGD(p, rng.choice([0.005, 0.01, 0.03]), 0.9, weight_decay=1e-4),
            lambda p: Adagrad(p, rng.choice([0.03, 0.1])),
        ]
    )(model.parameters())
    if rng.random() < 0.3:
        fit(model, X, y, loss=loss, optimizer=optimizer, epochs=rng.choice([2, 30]))
    return model, X, y, loss, optimizer


def a_step(seed):
    """A model and a step for it, which zeroes the gradients first or last."""
    model, X, y, loss, optimizer = set_up(seed)
    rng, objective = np.random.default_rng(seed), batched(model, loss)
    model.zero_grad()

    def step():
        rows = rng.integers(len(X), size=[1, 8, 32][seed % 3])
        if seed % 2:
            model.zero_grad()
        if seed % 5:
            total = objective(X[rows], y[rows])
        else:
            total = sum(loss(model(X[i]), y[i]) for i in rows) / len(rows)
        total.backward()
        optimizer.step()
        if not seed % 2:
            optimizer.zero_grad()
        return total

    return step, model
