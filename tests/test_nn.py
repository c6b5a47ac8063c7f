import copy
import pickle
import random
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from tinygrad_edu import MLP, Layer, Module, Neuron, Value, topological_order
from tinygrad_edu.graph.names import parameter_names, role
from tinygrad_edu.optim import SGD


def test_a_neuron_is_three_nodes():
    out = Neuron(5, "tanh")([1] * 5)
    assert [node.op for node in topological_order(out) if node.inputs] == ["dot", "+", "tanh"]


@pytest.mark.parametrize(
    ("nonlin", "expected"), [(True, 0), (False, -2), ("leaky_relu", -0.02), (lambda z: z * z, 4)]
)
def test_ways_to_give_an_activation(nonlin, expected):
    neuron = Neuron(1, nonlin)
    neuron.w[0].data, neuron.b.data = 1.0, 0.0
    assert neuron(-2).data == expected


def test_every_form_of_input_gives_the_same():
    model = MLP(1, (1, 3, 1), "tanh", seed=0)
    forms = [0.5, [0.5], (0.5,), np.array([0.5]), np.float64(0.5), Value(0.5), iter([0.5])]
    assert len({model(x).data for x in forms}) == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: MLP(3, [2])([1, 2]), "expected 3 input.*got 2"),
        (lambda: MLP(2, [0, 1]), "at least 1, got 0"),
        (lambda: MLP(2, [1])(np.ones((2, 2))), "train.predict"),
        (lambda: MLP(2, []), "layer sizes"),
        (lambda: MLP(2, 3), "layer sizes"),
        (lambda: MLP(2, [1], nonlin="rleu"), "'relu'.*got 'rleu'"),
        (lambda: Neuron(2, init="he"), "got 'he'"),
        (lambda: Layer(10**6, 10**6), "at most 10,000,000"),
    ],
)
def test_bad_shapes_and_names(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_copies_are_independent(clone):
    model = MLP(2, [3, 1], Value.tanh, "sigmoid", seed=0)
    model.kept = model([0, 1])
    twin = clone(model)
    out = twin([1, 2])
    out.backward()
    assert out.data == model([1, 2]).data
    assert not any(p.grad for p in model.parameters()) and all(p.grad for p in twin.parameters())
    assert {role(p) for p in twin.parameters()} == {"parameter"}


def test_parameters_are_found_everywhere_and_once():
    class Picky(Module):
        def __init__(self):
            self.trained, self.fixed = Value(1), Value(2)

        def parameters(self):
            return [self.trained]

    class Mine(Module):
        def __init__(self):
            self.neuron = Neuron(1)
            self.neuron.owner = self
            self.table = {"again": self.neuron, "row": (Value(3),)}
            self.grid = np.array([[Value(4)]])
            self.picky = Picky()
            self.result = self.neuron(1.0)

    names = ["neuron.w[0]", "neuron.b", "table['row'][0]", "grid[0]", "picky.trained"]
    assert list(parameter_names(Mine()).values()) == names


def test_a_seed_repeats_and_leaves_the_global_generator_alone():
    state = random.getstate()
    a, b = ([p.data for p in MLP(2, [3, 1], seed=5).parameters()] for _ in range(2))
    assert a == b and len(set(a)) == len(a) and random.getstate() == state


def test_scaled_weights_keep_the_signal_through_depth():
    x = np.random.default_rng(0).normal(size=64)
    outputs = MLP(64, [64] * 6, seed=0)(x)
    assert 0.3 < np.std([z.data for z in outputs]) < 3


def test_bad_starts_on_purpose():
    assert {p.data for p in MLP(2, [3, 1], init=0).parameters()} == {0}
    assert 9 < max(abs(p.data) for p in Neuron(500, init=10, seed=0).parameters()) <= 10
    assert [p.data for p in Layer(4, 1, init=lambda nin: 1 / nin).parameters()] == [0.25] * 4 + [0]


@pytest.mark.parametrize(
    ("nonlin", "variance"),
    [
        ("relu", 2),
        ("leaky_relu", 2),
        ("softplus", 2),
        ("sigmoid", 4),
        ("tanh", 1),
        (False, 1),
        (abs, 1),
    ],
)
def test_scaled_weights_have_the_variance_that_suits_the_activation(nonlin, variance):
    weights = [w.data for w in Neuron(5000, nonlin, seed=0).w]
    assert 5000 * np.var(weights) == pytest.approx(variance, rel=0.05)


@pytest.mark.parametrize(
    ("hide", "path"),
    [
        (lambda w: {w}, r"held\[0\] is in a set"),
        (lambda w: SimpleNamespace(w=[w]), r"held.w\[0\] is in"),
        (lambda w: lambda z: w * z, "held.w is in"),
        (lambda w: lambda z, w=w: w * z, r"held.__defaults__\[0\] is in"),
    ],
)
def test_a_weight_that_parameters_does_not_reach_is_refused_by_name(hide, path):
    (model := Module()).held = hide(weight := Value(1.0))
    with pytest.raises(ValueError, match=path):
        model.parameters()
    model.weight = weight
    model.last = hide(weight * 2)
    assert model.parameters() == [weight]


def test_slots_are_attributes_and_an_optimizer_or_a_data_set_is_no_trouble():
    @dataclass(slots=True)
    class Slotted(Module):
        w: Value

    (model := Module()).part = Slotted(w := Value(1.0))
    model.optimizer = SGD([w, Value(2.0)])
    model.rows = [SimpleNamespace(x=row) for row in np.ones((20_000, 2))]
    assert model.parameters() == [w] and parameter_names(model)[w] == "part.w"
    with pytest.raises(ValueError, match=r"Shared\.w is a Value on the class"):
        type("Shared", (Module,), {"w": w})().parameters()


def frames_in(job):
    names = []
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        job()
    finally:
        sys.setprofile(None)
    return names[1:]


def test_a_debugger_enters_few_frames():
    model, neuron, x = MLP(2, [2, 1]), Neuron(2), Value(3.0)
    assert len(frames_in(lambda: model.parameters())) <= 20
    assert len(frames_in(lambda: neuron([1.0, 2.0]))) <= 16  # as in micrograd
    assert len(frames_in(lambda: x**2)) <= 6
    assert frames_in(lambda: x.tanh()) == ["tanh", "tanh", "node", "__init__"]
