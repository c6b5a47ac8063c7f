"""micrograd programs run with only the import changed, and give its published numbers."""

import pickle
import random
import re
import subprocess
import sys
from pathlib import Path

import micrograd.engine
import micrograd.nn
import numpy as np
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
    c._op, c.grad = "times", 1.0
    assert c._op == c.op == "times"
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


def three_passes(Value):
    x = Value(1.0)
    y = (x * 2) * 3
    return ", ".join(f"{y.backward() or x.grad:g}" for _ in range(3))


def gradient_of(Value, run):
    x = Value(3.0)
    run(x, x * x)
    return x.grad


def raises(error, job):
    with pytest.raises(error):
        job()
    return True


def first_weights():
    return [p.data for p in micrograd.nn.Neuron(500).w]


def change_then_backward(x, y):
    x.data = 5.0
    y.backward()


THEIRS = micrograd.engine.Value
SAME_SEED = (
    "import random; from micrograd.nn import MLP; earlier_work = MLP(3, [{}]);"
    "random.seed(0); m = MLP(3, [8, 8, 1]);"
    "sum(m([i, 0.1, -i])**2 for i in range(9)).backward(); print([p.grad for p in m.parameters()])"
)
# What the docs say of micrograd, and how to see it.
CLAIMS = {
    "uniform in ±1": lambda: 0.9 < max(map(abs, first_weights())) <= 1,
    "a node for each product and sum": lambda: (
        {node._op for node in micrograd.nn.Neuron(2, False)([1, 2])._prev} == {"+", "*"}
    ),
    f"several; {(THEIRS(49) / 49).data}": lambda: (THEIRS(1) - THEIRS(2))._op == "+",
    "`RecursionError` near 1,000": lambda: (
        sum([THEIRS(1)] * 800).backward() is None
        and raises(RecursionError, sum([THEIRS(1)] * 1100).backward)
    ),
    three_passes(THEIRS): lambda: three_passes(Value) == "6, 12, 18",
    "too large": lambda: (
        gradient_of(THEIRS, lambda x, y: [(y * k).backward() for k in (2, 5)]) > 42
    ),
    "mixes old and new": lambda: gradient_of(THEIRS, change_then_backward) == 10,
    "differs": lambda: (
        len(
            {subprocess.check_output([sys.executable, "-c", SAME_SEED.format(k)]) for k in range(8)}
        )
        > 1
    ),
    "raise": lambda: (
        raises(TypeError, lambda: 2 ** THEIRS(1))
        and raises(AssertionError, lambda: THEIRS(2) ** THEIRS(1))
        and raises(ZeroDivisionError, (THEIRS(0) ** 0).backward)
    ),
    "a complex number": lambda: isinstance((THEIRS(-4) ** 0.5).data, complex),
    "keep their type": lambda: type((THEIRS(2) * 3).data) is int,
    "accepted": lambda: THEIRS("3") and micrograd.nn.Neuron(2)([1]) and micrograd.nn.Layer(2, 0),
    "always true": lambda: bool(THEIRS(0)),
    "false": lambda: (THEIRS(3.0) == 3) is False,
    "an array inside a Value": lambda: (THEIRS(2) * np.ones(2)).data.shape == (2,),
    "fail": lambda: (
        raises(TypeError, lambda: micrograd.nn.MLP(2, [1, 1])([1, 2]))
        and raises((AttributeError, pickle.PicklingError), lambda: pickle.dumps(THEIRS(1)))
    ),
    "a set that can be changed": lambda: type((v := THEIRS(1))._prev) is set and v._prev is v._prev,
    '`"ReLU"`': lambda: THEIRS(1).relu()._op == "ReLU",
}
PAGE = (Path(__file__).parents[1] / "docs" / "from-micrograd.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("claim", re.findall(r"^\| .* \| (.*) \|$", PAGE, re.MULTILINE)[1:])
def test_what_the_docs_say_of_micrograd(claim):
    assert CLAIMS[claim]()
