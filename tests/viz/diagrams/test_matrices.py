"""The matrices on the stepper's page, against their own formulas and against PyTorch."""

import base64
import json
import math
import random
import re

import numpy as np
import pytest

from tinygrad_edu import MLP, Layer, Module, Value, losses, softmax, where
from tinygrad_edu.viz import explain, step_pictures, step_through


def equations_on(page):
    """Each is its step's title, its formula, its result, and its terms as lists of factors."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', page.html)[1])

    def array(matrix):
        numbers = np.frombuffer(base64.b64decode(data["numbers"][matrix["stored"]]["data"]))
        is_turned = matrix["axes"][0] > matrix["axes"][-1]
        return numbers.reshape(matrix["shape"], order="F" if is_turned else "C")

    return [
        (step["title"], x["formula"], array(x["parts"][0]), [[*map(array, t)] for t in x["terms"]])
        for step in data["steps"]
        if (x := step["equation"])
    ]


def assert_each_equation_holds(equations):
    for _, formula, result, terms in equations:
        if "⊙" in formula:
            assert np.allclose(result, terms[0][0] * terms[0][1])
        elif not formula.startswith("h"):
            products = [x[0] @ x[1] if x[1:] else x[0] for x in terms]
            if formula.startswith("∂L/∂b"):
                products[0] = products[0].sum(axis=1, keepdims=True)
            assert np.allclose(result, sum(products)), formula


def random_problem(seed):
    rng, name = random.Random(seed), losses.__all__[seed % 6]
    sizes = [rng.randint(1, 12) for _ in range(rng.randint(2, 4))]
    sizes[-1] = 1 if name in ("hinge", "logistic", "exponential") else sizes[-1] + 1
    nonlin = rng.choice(["relu", "tanh", "sigmoid", "softplus", "leaky_relu"])
    model, count = MLP(sizes[0], sizes[1:], nonlin, seed=seed), rng.randint(1, 7)
    X = np.random.default_rng(seed).normal(size=(count, sizes[0]))
    y = np.random.default_rng(seed).normal(size=(count, sizes[-1]))
    if "error" not in name:
        y = np.array([rng.randrange(2) if "_" in name else rng.choice([-1, 1]) for _ in X])
    loss = sum(getattr(losses, name)(model(x), t) for x, t in zip(X, y, strict=True)) / count
    return model, nonlin, name, X, y, equations_on(step_through(loss, model=model, detail="layers"))


@pytest.mark.parametrize("seed", range(18))
def test_each_equation_holds(seed):
    model, *_, equations = random_problem(seed)
    assert len(equations) == 6 * len(model.layers)
    assert_each_equation_holds(equations)


@pytest.mark.parametrize("seed", range(60))
def test_the_matrices_are_pytorchs(seed):
    torch = pytest.importorskip("torch")
    F = torch.nn.functional
    model, nonlin, name, X, y, equations = random_problem(seed)
    h, y, expected = torch.tensor(X.T, requires_grad=True), torch.tensor(y), []
    for layer in model.layers:
        W = torch.tensor([[w.data for w in n.w] for n in layer.neurons], dtype=torch.float64)
        b = torch.tensor([[n.b.data] for n in layer.neurons], dtype=torch.float64)
        z = W.requires_grad_() @ h + b.requires_grad_()
        expected[:0] = z, W, b, h
        h = z if layer is model.layers[-1] else getattr(F, nonlin)(z)
    loss = {
        "squared_error": lambda: ((h.T - y) ** 2).sum(1),
        "absolute_error": lambda: (h.T - y).abs().sum(1),
        "hinge": lambda: F.relu(1 - y * h),
        "logistic": lambda: F.softplus(-y * h),
        "exponential": lambda: (-y * h).exp(),
        "cross_entropy": lambda: F.cross_entropy(h.T, y),
    }[name]().mean()
    shown = [result for title, _, result, _ in equations if title.startswith("Back")]
    for ours, theirs in zip(shown, torch.autograd.grad(loss, expected), strict=True):
        np.testing.assert_allclose(ours, theirs.numpy(), rtol=1e-9, atol=1e-14)


class Recurrent(Module):
    def __init__(self):
        self.cell, self.read = Layer(2, 2, lambda z: z * z.sigmoid(), seed=0), Layer(2, 3, seed=1)

    def __call__(self, h):
        for _ in range(3):
            h = [a + b for a, b in zip(h, self.cell(h), strict=True)]
        return self.read(h)


def test_a_skip_a_penalty_and_an_unused_output_leave_every_equation_true():
    model = Recurrent()
    x = [Value(0.5), Value(-1.0)]
    loss = model(x)[0] + model(x)[2] + sum(p**2 for p in model.cell.parameters())
    equations = equations_on(step_through(loss, model=model, detail="layers"))
    assert_each_equation_holds(x for x in equations if x[0] != "Compute read")  # that has gaps
    loss.backward()
    _, formula, result, _ = equations[-3]
    assert formula == "∂L/∂W = Σₖ δₖ·xₖᵀ + other paths"
    assert result.tolist() == [[w.grad for w in n.w] for n in model.cell.neurons]


@pytest.mark.parametrize("is_transposed", [True, False])
def test_layers_that_share_their_weights_are_still_two_layers(is_transposed):
    first, second = (model := MLP(2, [2, 2], "tanh", seed=0)).layers
    for i, neuron in enumerate(second.neurons):
        neuron.w = [n.w[i] for n in first.neurons] if is_transposed else first.neurons[i].w
    page = step_through(sum(v * v for v in model([1, -2])), model=model, detail="layers")
    assert_each_equation_holds(equations := equations_on(page))
    assert [x[1] for x in equations].count("∂L/∂W = δ·xᵀ + other paths") == 2


def test_text_and_slides_have_the_equations_with_their_shapes(tmp_path):
    model = MLP(20, [2, 1], "tanh", seed=0)
    loss = losses.hinge(model([0.1] * 20), 1) + losses.hinge(model([0.2] * 20), -1)
    text = explain(loss, model=model, detail="layers")
    for part in "δ = upstream ⊙ σ′(z)", "∂L/∂W (2×20)", "δ₁·x₁ᵀ", "∂L/∂x = Wᵀδ", "up to ±":
        assert part in text
    paths = step_pictures(loss, tmp_path, format="svg", model=model, detail="layers")
    slides = [path.read_text(encoding="utf-8") for path in paths]
    assert len({re.search("<svg [^>]*>", slide)[0] for slide in slides}) == 1
    assert any("∂L/∂W (2×20)" in slide for slide in slides)


def test_a_nan_is_named_by_its_example_and_column_or_its_neuron():
    model, X = MLP(64, [32, 10], seed=0), np.ones((4, 64))
    X[2, 17] = math.nan

    def last_line():
        loss = sum(losses.cross_entropy(model(x), 1) for x in X)
        return explain(loss, model=model).splitlines()[-1]

    assert "input 17 of layers[0], in example 2" in last_line()
    X[2, 17], model.layers[0].neurons[5].w[17].data = 1e308, 10.0
    assert "in the neuron L0.n5, in example 2" in last_line()


@pytest.mark.parametrize(
    "mask",
    [lambda v: v + -math.inf, lambda v: where(False, v, -math.inf), lambda v: Value(-math.inf)],
)
def test_a_mask_is_not_blamed(mask):
    def last_line(other):
        return explain(softmax([mask(Value(1.0)), Value(2.0), other])[1]).splitlines()[-1]

    assert "the leaf bad" in last_line(Value(math.nan, label="bad") * 2)
    assert "appears" not in last_line(Value(3.0))
