"""micrograd programs run with only the import changed, and give its published numbers."""

import random

import micrograd.nn
import pytest

from benchmarks.scalar import ENGINES, published_expression, published_moons
from tinygrad_edu.engine import Value, topological_order
from tinygrad_edu.nn import MLP


def test_the_readme_expression():
    g, a, b = published_expression(Value)
    assert f"{g.data:.4f} {a.grad:.4f} {b.grad:.4f}" == "24.7041 138.8338 645.5773"


def test_the_moons_demo():
    first, *_, last = published_moons(*ENGINES["ours"], steps=100)
    assert first[0] == pytest.approx(0.8958441028683222, abs=1e-9)
    assert last == (pytest.approx(0.010978370135492717, abs=1e-9), 1.0)


def test_uniform_weights_are_micrograds_in_its_order():
    random.seed(3)
    theirs = micrograd.nn.MLP(3, [4, 2])
    random.seed(3)
    ours = MLP(3, [4, 2], init="uniform")
    assert [p.data for p in ours.parameters()] == [p.data for p in theirs.parameters()]
    assert ours.layers[1].neurons[1].w[2].data == theirs.layers[1].neurons[1].w[2].data


def test_its_attributes_and_a_backward_pass_by_hand():
    a, b = Value(2.0, (), "", "a"), Value(5.0)
    c = a * b
    c.colour = "red"
    assert (c._prev, c._op, a._op, a.label, c.colour) == ({a, b}, "*", "", "a", "red")
    c.grad = 1.0
    for node in reversed(topological_order(c)):
        node._backward()
    assert (a.grad, b.grad) == (5, 2)


def test_an_op_added_by_closure():
    x = Value(3.0)
    out = Value(9.0, (x,), "square")
    with pytest.raises(RuntimeError, match="'square' has inputs but no derivative"):
        (out * 0).backward()

    def backward():
        x.grad += 2 * x.data * out.grad

    out._backward = backward
    (out * 10).backward()
    assert x.grad == 60
