"""Whatever is done to a model, in whatever order, arrays give what the scalar engine gives.

Two twins get the same treatment. One uses `engine="auto"`, `batched` and saved files. The other
uses nothing but the scalar engine, and is never saved.
"""

import copy
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tinygrad_edu import Layer, Module, Neuron, Value, where
from tinygrad_edu.checkpoint import load, save
from tinygrad_edu.layers import Dropout, Sequential
from tinygrad_edu.losses import squared_error
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import batched, fit, predict, pure

X = np.random.default_rng(0).normal(size=(8, 2))
Y = np.sin(X.sum(axis=1))
seeds, numbers = st.integers(0, 9), st.sampled_from([-0.7, 0.3, 1.0, 1.4])


@pure
class Custom(Module):
    def __init__(self):
        self.layers = [Layer(2, 3, "tanh", seed=0), Dropout(0.3, 0), Layer(3, 1, False, seed=1)]
        self.settings, self.mask, self.is_frozen = {"gain": 1.0}, np.ones(3), False

    def parameters(self):
        return self.layers[2].parameters() if self.is_frozen else super().parameters()

    def __call__(self, x):
        hidden = self.layers[1](self.layers[0](x)) * self.mask
        return self.layers[2](hidden) * self.settings["gain"]


class Twin:
    def __init__(self, is_custom, engine):
        self.model = Custom() if is_custom else Sequential(*Custom().layers)
        self.engine = engine
        self.outside = outside = {"scale": Value(0.8), "critic": Neuron(1, "tanh", seed=2)}

        @pure
        def judged(output, target):
            miss = squared_error(output, target) * outside["scale"] ** 2
            return where(miss > 2, 2 + miss / 9, miss) + outside["critic"](output).softplus()

        self.losses = squared_error, judged
        self.objectives = [batched(self.model, loss) for loss in self.losses]

    def values(self):
        inside = [p for layer in self.model.layers for p in layer.parameters()]
        return [*inside, self.outside["scale"], *self.outside["critic"].parameters()]

    def mean_loss(self, which, rows):
        if self.engine == "auto":
            return self.objectives[which](X[rows], Y[rows])
        each = [self.losses[which](self.model(X[i].tolist()), Y[i].item()) for i in rows]
        return sum(each) / len(rows)


class AnyHistory(RuleBasedStateMachine):
    @initialize(is_custom=st.booleans())
    def start(self, is_custom):
        self.twins = Twin(is_custom, "scalar"), Twin(is_custom, "auto")

    def both(self, job):
        expected, found = map(job, self.twins)
        assert found == pytest.approx(expected, rel=1e-7, abs=1e-9)

    @rule(
        which=st.integers(0, 1),
        size=st.sampled_from([3, None]),
        patience=st.sampled_from([None, 1]),
        in_callback=st.none() | numbers,
        has_optimizer=st.booleans(),
    )
    def fit(self, which, size, patience, in_callback, has_optimizer):
        def job(twin):
            def callback(*_):
                twin.outside["scale"].data = in_callback

            history = fit(
                twin.model,
                X,
                Y,
                loss=twin.losses[which],
                optimizer=SGD(twin.model.parameters(), 0.05, 0.5) if has_optimizer else None,
                epochs=2,
                batch_size=size,
                patience=patience,
                callback=in_callback and callback,
                engine=twin.engine,
            )
            assert history.engine == {"auto": "vectorized", "scalar": "scalar"}[twin.engine]
            return history.loss

        self.both(job)

    @rule(which=st.integers(0, 1), rows=st.lists(st.integers(0, 7), min_size=1, max_size=4))
    def step_by_hand(self, which, rows):
        def job(twin):
            for value in twin.values():
                value.grad = 0.0
            loss = twin.mean_loss(which, rows)
            loss.backward()
            for value in twin.values():
                value.data -= 0.05 * value.grad
            return loss.data

        self.both(job)

    @rule()
    def predict(self):
        self.both(lambda twin: predict(twin.model, X, twin.engine))

    @rule(
        number=numbers,
        seed=seeds,
        edit=st.sampled_from(
            [
                lambda t, x, seed: setattr(t.values()[seed], "data", x),
                lambda t, x, seed: t.model.layers.__setitem__(0, Layer(2, 3, "tanh", seed=seed)),
                lambda t, x, seed: setattr(t.model.layers[0].neurons[0], "nonlin", "sigmoid"),
                lambda t, x, seed: t.model.layers[2].neurons[0].w.reverse(),
                lambda t, x, seed: setattr(t.model.layers[2].neurons[0], "b", Value(x)),
                lambda t, x, seed: setattr(t.model.layers[1], "p", seed / 20),
                lambda t, x, seed: t.model.train(x > 0.5),
                lambda t, x, seed: t.outside.update(scale=Value(x)),
                lambda t, x, seed: t.outside.update(critic=Neuron(1, "tanh", seed=seed)),
                lambda t, x, seed: getattr(t.model, "settings", {}).update(gain=x),
                lambda t, x, seed: getattr(t.model, "mask", [0] * 3).__setitem__(seed % 3, x),
                lambda t, x, seed: setattr(t.model, "is_frozen", x > 0.5),
            ]
        ),
    )
    def edit(self, edit, number, seed):
        for twin in self.twins:
            edit(twin, number, seed)

    @rule()
    def save_spoil_and_load(self):
        scalar, auto = self.twins
        with tempfile.TemporaryDirectory() as folder:
            save(auto.model, path := Path(folder, "model.json"))
            for layer in auto.model.layers:
                for p in layer.parameters():
                    p.data = 9.0
            load(path, into=auto.model)
        vars(scalar.model).pop("_progress", None)  # a loaded model has no optimizer's state

    @rule()
    def predict_from_a_copy(self):
        self.both(lambda twin: predict(copy.deepcopy(twin.model), X, twin.engine))

    @invariant()
    def every_value_agrees(self):
        self.both(lambda twin: [x for v in twin.values() for x in (v.data, v.grad)])


TestAnyHistory = AnyHistory.TestCase
TestAnyHistory.settings = settings(stateful_step_count=20)
