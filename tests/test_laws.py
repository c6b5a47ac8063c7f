"""How to test an engine, part 2: laws that hold for every program, tried on random ones."""

import math

import micrograd.engine
import pytest
from hypothesis import assume, given

from tinygrad_edu import Value, topological_order
from tinygrad_edu.check import gradcheck
from tinygrad_edu.check.programs import apply
from tinygrad_edu.check.strategies import LOSSES, mlps, numbers, programs
from tinygrad_edu.functional import grad, jvp
from tinygrad_edu.homework.checking.trials import is_fair
from tinygrad_edu.nn import ACTIVATIONS


def gradient(f, xs, engine=Value):
    inputs = [engine(x) for x in xs]
    f(*inputs).backward()
    return [x.grad for x in inputs]


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-9)


@given(programs())
def test_backprop_agrees_with_finite_differences(program):
    report = gradcheck(program, program.inputs)
    assert report.status != "wrong", report


@given(programs().filter(is_fair), numbers(), numbers())
def test_the_gradient_is_linear(f, a, b):
    def g(*xs):
        return math.prod(xs)

    parts = zip(gradient(f, f.inputs), gradient(g, f.inputs), strict=True)
    combined = gradient(lambda *xs: a * f(*xs) + b * g(*xs), f.inputs)
    assert combined == close([a * df + b * dg for df, dg in parts])


@given(programs().filter(is_fair))
def test_the_chain_rule(f):
    value, slopes = f(*map(Value, f.inputs)).data, gradient(f, f.inputs)
    assert gradient(lambda *xs: f(*xs).sin(), f.inputs) == close(
        [math.cos(value) * s for s in slopes]
    )


@given(programs(max_steps=8).filter(is_fair))
def test_sharing_a_node_equals_copying_it(program):
    def as_tree(*inputs):
        def build(position):
            if position < len(inputs):
                return inputs[position]
            op, arguments = program.steps[position - len(inputs)]
            return apply(op, [build(a) if isinstance(a, int) else a for a in arguments])

        return build(len(inputs) + len(program.steps) - 1)

    assert gradient(as_tree, program.inputs) == close(gradient(program, program.inputs))


@given(programs())
def test_the_order_has_each_node_once_and_after_its_inputs(program):
    root = program(*map(Value, program.inputs))
    order = topological_order(root)
    position = {node: i for i, node in enumerate(order)}
    assert len(position) == len(order) and order[-1] is root
    assert all(position[x] < position[node] for node in order for x in node.inputs)


@given(programs().filter(is_fair))
def test_forward_mode_equals_reverse_mode(program):
    direction = [0.5, -2.0, 1.5][: len(program.inputs)]
    slopes = gradient(program, program.inputs)
    _, tangent = jvp(program, program.inputs, direction)
    assert tangent == close(sum(s * d for s, d in zip(slopes, direction, strict=True)))
    assert grad(program, 0)(*program.inputs) == close(slopes[0])


@given(programs(ops=["+", "-", "*", "/", "neg", "relu", "**2", "**3", "**-1"]))
def test_micrograd_gives_the_same_numbers(program):
    assume(is_fair(program))
    theirs = gradient(program, program.inputs, micrograd.engine.Value)
    assert gradient(program, program.inputs) == close(theirs)
    ours, theirs = (program(*map(V, program.inputs)) for V in (Value, micrograd.engine.Value))
    assert ours.data == close(theirs.data)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("nonlin", ACTIVATIONS)
def test_network_gradients(nonlin, loss):
    verdicts = []

    @given(mlps(nonlin, loss, max_examples=2))
    def check(problem):
        report = problem.gradcheck()
        assert report.status != "wrong", report
        verdicts.append(bool(report))

    check()
    assert sum(verdicts) > len(verdicts) / 2  # "undecided" every time would prove nothing
