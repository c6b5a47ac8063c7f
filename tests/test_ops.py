"""How to test an engine, part 1: each op against answers that do not come from its derivative.

The tests run over `OPS`, so a new op is covered as soon as it is declared.
"""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from benchmarks.gradcheck import planted
from tinygrad_edu import Value, ops
from tinygrad_edu.check import gradcheck
from tinygrad_edu.check.programs import apply, arity
from tinygrad_edu.check.strategies import numbers
from tinygrad_edu.functional import flatten, grad
from tinygrad_edu.graph.rules import rule_arguments

every_op = pytest.mark.parametrize("name", ops.OPS)
ORDINARY = [1.3, 0.6, 2.1, 0.9]  # inside every domain, and away from every kink


def operands(data, name, elements):
    """Draw operands at which the op is defined."""
    xs = data.draw(st.lists(elements, min_size=arity(name), max_size=arity(name)))
    try:
        apply(name, [*map(Value, xs)])
    except (ArithmeticError, ValueError):
        assume(False)
    return xs


def function_of(name):
    return lambda *xs: apply(name, xs)


def exact(name):
    """The rule's value in mpmath, whose numeric derivative is right to dozens of digits."""

    def function(*xs):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(ops, "maths", lambda _: mpmath)
            return ops.OPS[name].rule(*rule_arguments(ops.OPS[name], xs))[0]

    return function


@every_op
@given(data=st.data())
def test_derivative_agrees_with_finite_differences(name, data):
    report = gradcheck(function_of(name), operands(data, name, numbers()))
    assert report.status != "wrong", report


@every_op
@given(data=st.data())
def test_value_and_derivative_agree_with_mpmath(name, data):
    xs = operands(data, name, st.floats(0.01, 30) | st.floats(-30, -0.01))
    assume(name != "**" or xs[0] > 0)
    node = apply(name, [*map(Value, xs)])
    with mpmath.workdps(60):
        value = exact(name)(*map(mpmath.mpf, xs))
        slopes = [
            mpmath.diff(exact(name), xs, np.eye(len(xs), dtype=int)[i].tolist())
            for i in range(len(xs))
        ]
    assert node.data == pytest.approx(float(value), rel=1e-13, abs=1e-13)
    assert node.local_grads == pytest.approx([*map(float, slopes)], rel=1e-12, abs=1e-15)


@every_op
def test_second_derivative_agrees_with_mpmath(name):
    xs = ORDINARY[: arity(name)]
    with mpmath.workdps(60):
        expected = mpmath.diff(exact(name), xs, [2] + [0] * (len(xs) - 1))
    assert grad(grad(function_of(name), 0), 0)(*xs) == pytest.approx(float(expected), abs=1e-12)


@every_op
def test_rule_gives_the_same_on_arrays(name):
    op, xs = ops.OPS[name], ORDINARY[: arity(name)]
    on_floats = op.rule(*rule_arguments(op, xs))
    on_arrays = op.rule(*[np.array(x)[..., None, None] for x in rule_arguments(op, xs)])
    assert [*flatten(on_arrays)] == pytest.approx([*flatten(on_floats)], rel=1e-14)


@every_op
@pytest.mark.parametrize("factor", [1.001, -1.0])
def test_these_tests_can_fail(name, factor):
    xs = ORDINARY[: arity(name)]
    assert gradcheck(function_of(name), xs)
    op = apply(name, [*map(Value, xs)]).op
    with planted(op, factor):
        report = gradcheck(
            lambda *xs: (
                (0.1 * apply(name, xs)).sin() if name not in ("*", "sin") else apply(name, xs).exp()
            ),
            xs,
        )
    assert (report.status, report.op) == ("wrong", name)


@pytest.mark.parametrize(
    ("method", "definition"),
    [
        (Value.sigmoid, lambda x: 1 / (1 + mpmath.exp(-x))),
        (Value.softplus, lambda x: mpmath.log(1 + mpmath.exp(x))),
        (Value.relu, lambda x: max(x, 0)),
        (Value.leaky_relu, lambda x: max(x, x / 100)),
        (Value.tanh, lambda x: 2 / (1 + mpmath.exp(-2 * x)) - 1),
    ],
)
@given(x=st.floats(-100, 100))
def test_stable_forms_equal_the_textbook_ones(method, definition, x):
    with mpmath.workdps(400):
        expected = float(definition(mpmath.mpf(x)))
    assert method(Value(x)).data == pytest.approx(expected, rel=1e-14, abs=1e-300)


@pytest.mark.parametrize(
    ("f", "x", "value", "slope"),
    [
        (Value.relu, 0, 0, 0),
        (abs, 0, 0, 0),
        (Value.leaky_relu, 0, 0, 0.01),
        (lambda x: x.leaky_relu(0.25), -2, -0.5, 0.25),
        (Value.relu, -math.inf, 0, 0),
        (Value.sqrt, 0, 0, math.inf),
        (lambda x: x**0.5, 0, 0, math.inf),
        (lambda x: x**0, 0, 1, 0),
        (lambda x: x**1, 0, 0, 1),
        (lambda x: x**2, -3, 9, -6),
        (lambda x: x**-1, -(2.0**-600), -(2.0**600), -math.inf),
        (lambda x: 2**x, 3, 8, 8 * math.log(2)),
        (lambda x: 0**x, 2, 0, 0),
        (Value.tanh, 1000, 1, 0),
        (Value.tanh, -1000, -1, 0),
        (Value.sigmoid, 1000, 1, 0),
        (Value.sigmoid, -1000, 0, 0),
        (Value.softplus, 1000, 1000, 1),
        (Value.softplus, -1000, 0, 0),
    ],
)
def test_exact_values_at_kinks_and_extremes(f, x, value, slope):
    x = Value(x)
    y = f(x)
    y.backward()
    assert (y.data, x.grad) == (value, slope)


@every_op
def test_nan_in_gives_nan_out(name):
    assert math.isnan(apply(name, [Value(math.nan)] * arity(name)).data)
