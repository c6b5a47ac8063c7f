"""How to test an engine, part 1: each op against answers that do not come from the engine.

To use this on your own engine, change the import, and keep the rows for the ops that you have.
"""

import math

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinygrad_edu import Value, dot, logsumexp, maximum, softmax, where
from tinygrad_edu.losses import cross_entropy

positive = st.floats(0.01, 30)
nonzero = positive | positive.map(lambda x: -x)  # kinks and poles are at 0, and tested below
exp, log = mpmath.exp, mpmath.log

# Each op, its textbook definition, and where each of its inputs may lie.
OPS = {
    "+": (lambda a, b: a + b, lambda a, b: a + b, [nonzero] * 2),
    "-": (lambda a, b: a - b, lambda a, b: a - b, [nonzero] * 2),
    "*": (lambda a, b: a * b, lambda a, b: a * b, [nonzero] * 2),
    "/": (lambda a, b: a / b, lambda a, b: a / b, [nonzero] * 2),
    "**": (lambda a, b: a**b, lambda a, b: exp(b * log(a)), [positive, nonzero]),
    "**2": (lambda x: x**2, lambda x: x * x, [nonzero]),
    "**3": (lambda x: x**3, lambda x: x * x * x, [nonzero]),
    "**-1": (lambda x: x**-1, lambda x: 1 / x, [nonzero]),
    "**0.5": (lambda x: x**0.5, mpmath.sqrt, [positive]),
    "2 + x": (lambda x: 2 + x, lambda x: 2 + x, [nonzero]),
    "2 - x": (lambda x: 2 - x, lambda x: 2 - x, [nonzero]),
    "2 * x": (lambda x: 2 * x, lambda x: 2 * x, [nonzero]),
    "2 / x": (lambda x: 2 / x, lambda x: 2 / x, [nonzero]),
    "2 ** x": (lambda x: 2**x, lambda x: exp(x * log(2)), [nonzero]),
    "neg": (lambda x: -x, lambda x: 0 - x, [nonzero]),
    "abs": (abs, lambda x: max(x, -x), [nonzero]),
    "exp": (lambda x: x.exp(), mpmath.exp, [nonzero]),
    "log": (lambda x: x.log(), log, [positive]),
    "log1p": (lambda x: x.log1p(), lambda x: log(1 + x), [st.floats(-0.99, 30)]),
    "sqrt": (lambda x: x.sqrt(), mpmath.sqrt, [positive]),
    "sin": (lambda x: x.sin(), mpmath.sin, [nonzero]),
    "cos": (lambda x: x.cos(), mpmath.cos, [nonzero]),
    "tanh": (lambda x: x.tanh(), lambda x: 2 / (1 + exp(-2 * x)) - 1, [nonzero]),
    "sigmoid": (lambda x: x.sigmoid(), lambda x: 1 / (1 + exp(-x)), [nonzero]),
    "softplus": (lambda x: x.softplus(), lambda x: log(1 + exp(x)), [nonzero]),
    "relu": (lambda x: x.relu(), lambda x: max(x, 0), [nonzero]),
    "leaky_relu": (lambda x: x.leaky_relu(), lambda x: max(x, x / 100), [nonzero]),
    "dot": (
        lambda a, b, c, d: dot([a, b], [c, d]),
        lambda a, b, c, d: a * c + b * d,
        [nonzero] * 4,
    ),
    "logsumexp": (
        lambda *xs: logsumexp(xs),
        lambda a, b, c: log(exp(a) + exp(b) + exp(c)),
        [nonzero] * 3,
    ),
    "maximum": (
        lambda a, b: maximum(a, -1, b * 1e-4),
        lambda a, b: max(a, -1, b * 1e-4),
        [positive, nonzero],
    ),
    "where": (
        lambda a, b: where(a > 0, a * b, a + b),
        lambda a, b: a * b if a > 0 else a + b,
        [nonzero] * 2,
    ),
    "softmax": (
        lambda *xs: softmax(xs)[1],
        lambda a, b, c: exp(b) / (exp(a) + exp(b) + exp(c)),
        [nonzero] * 3,
    ),
    "cross_entropy": (
        lambda *xs: cross_entropy(xs, 2),
        lambda a, b, c: -log(exp(c) / (exp(a) + exp(b) + exp(c))),
        [nonzero] * 3,
    ),
}
every_op = pytest.mark.parametrize(("op", "definition", "domains"), OPS.values(), ids=OPS)


def value_and_gradient(f, xs):
    inputs = [Value(x) for x in xs]
    output = f(*inputs)
    output.backward()
    return [output.data, *(x.grad for x in inputs)]


def exactly(definition, xs):
    """The value and the gradient, by finite differences with 60 digits."""
    orders = [[int(i == j) for j in range(len(xs))] for i in range(len(xs))]
    with mpmath.workdps(60):
        slopes = [mpmath.diff(definition, xs, order) for order in orders]
        return [float(y) for y in (definition(*map(mpmath.mpf, xs)), *slopes)]


@every_op
@given(data=st.data())
def test_value_and_gradient_agree_with_the_definition(op, definition, domains, data):
    xs = data.draw(st.tuples(*domains))
    value, *slopes = value_and_gradient(op, xs)
    right_value, *right_slopes = exactly(definition, xs)
    assert value == pytest.approx(right_value, rel=1e-13, abs=1e-13)
    assert slopes == pytest.approx(right_slopes, rel=1e-12, abs=1e-15)


@every_op
def test_inside_a_graph_an_op_multiplies_and_accumulates(op, definition, domains):
    """Alone, an op gets an upstream gradient of 1 and inputs whose grads are 0. That hides bugs."""

    def around(f):
        return lambda *xs: f(*(x * 0.5 for x in xs)) * -3 + xs[0] * f(*xs)

    xs = [1.3, 0.6, 2.1, 0.9][: len(domains)]
    assert value_and_gradient(around(op), xs) == pytest.approx(exactly(around(definition), xs))


@every_op
def test_nan_in_gives_nan_out(op, definition, domains):
    for position in range(len(domains)):
        xs = [Value(math.nan if i == position else 0.7) for i in range(len(domains))]
        assert math.isnan(op(*xs).data)


@pytest.mark.parametrize("name", ["sigmoid", "softplus", "tanh", "log1p"])
@given(x=st.floats(-100, 100) | st.floats(-1e-9, 1e-9))
def test_stable_forms_keep_every_digit(name, x):
    op, definition, _ = OPS[name]
    x = abs(x) if name == "log1p" else x
    with mpmath.workdps(400):
        expected = float(definition(mpmath.mpf(x)))
    assert op(Value(x)).data == pytest.approx(expected, rel=1e-14, abs=1e-300)


@pytest.mark.parametrize(
    ("f", "x", "value", "slope"),
    [
        (lambda x: x.relu(), 0, 0, 0),
        (lambda x: x.relu(), -math.inf, 0, 0),
        (abs, 0, 0, 0),
        (lambda x: x.relu() ** 0.4, -1, 0, 0),
        (lambda x: maximum(x, 2 * x), 0, 0, 1),
        (lambda x: maximum(x.sqrt(), x + 1), 0, 1, 1),
        (lambda x: where(x > 0, x.sqrt(), -x), 0, 0, -1),
        (lambda x: x.leaky_relu(), 0, 0, 0.01),
        (lambda x: x.leaky_relu(0.25), -2, -0.5, 0.25),
        (lambda x: x.sqrt(), 0, 0, math.inf),
        (lambda x: x**0.5, 0, 0, math.inf),
        (lambda x: x**0, 0, 1, 0),
        (lambda x: x**1, 0, 0, 1),
        (lambda x: x**2, -3, 9, -6),
        (lambda x: x**-1, -(2.0**-600), -(2.0**600), -math.inf),
        (lambda x: 2**x, 3, 8, 8 * math.log(2)),
        (lambda x: 0**x, 2, 0, 0),
        (lambda x: x.tanh(), 1000, 1, 0),
        (lambda x: x.tanh(), -1000, -1, 0),
        (lambda x: x.sigmoid(), 1000, 1, 0),
        (lambda x: x.sigmoid(), -1000, 0, 0),
        (lambda x: x.softplus(), 1000, 1000, 1),
        (lambda x: x.softplus(), -1000, 0, 0),
    ],
)
def test_exact_values_at_kinks_and_extremes(f, x, value, slope):
    assert value_and_gradient(f, [x]) == [value, slope]
