import math

import pytest

from tinygrad_edu import MLP, Value, primitive
from tinygrad_edu.check import gradcheck
from tinygrad_edu.functional import grad, jvp
from tinygrad_edu.losses import cross_entropy


def test_any_order():
    def f(x):
        return x**5

    for expected in 80, 160, 240, 240, 120, 0:
        f = grad(f)
        assert type(f(2)) is float and f(2) == expected


def test_a_constant_power_is_flat_at_zero():
    assert grad(grad(lambda x: x**0))(0) == 0


def test_several_arguments():
    def f(x, y):
        return x * x * y

    assert grad(f)(2, 3) == (12, 4)
    assert grad(grad(f))(2, 3) == ((6, 4), (4, 0))
    assert grad(grad(f, 0), 1)(2, 3) == 4
    assert grad(lambda xs: f(*xs))(x for x in [2, 3]) == [12, 4]


def test_inner_and_outer_variables_are_never_confused():
    assert grad(lambda x: x * grad(lambda y: x + y)(1.0))(1.0) == 1
    assert grad(lambda x: x * grad(lambda y: x + y)(x))(1.0) == 1
    assert grad(lambda x: grad(lambda y: x * y)(2.0))(3.0) == 1
    assert grad(lambda x: jvp(lambda y: x * y * y, x, 1.0)[1])(3.0) == 12


def test_smooth_ops_are_smooth_where_their_formulas_switch():
    assert grad(grad(Value.softplus))(0) == pytest.approx(1 / 4)
    assert grad(grad(grad(Value.sigmoid)))(0) == pytest.approx(-1 / 8)
    hessian = grad(grad(lambda z: cross_entropy(z, 1)))([0, 0])
    assert hessian == [pytest.approx([0.25, -0.25]), pytest.approx([-0.25, 0.25])]


def test_grads_are_left_alone():
    w = Value(3.0)
    assert grad(lambda x: w * x)(1.0) == 3 and w.grad == 0


def test_jvp_gives_every_output_in_one_sweep():
    assert jvp(lambda x, y: [x * y, x, 7], [2, 3], [1, 10]) == ([6, 2, 7], [23, 1, 0])
    with pytest.raises(ValueError, match="direction of 2"):
        jvp(lambda x, y: x, [2, 3], [1])


def test_primitives_nest_unless_they_leave_values():
    cube = primitive(lambda x: (x**3, (3 * x**2,)))
    erf = primitive(lambda x: (math.erf(x), (2 * math.exp(-x * x) / math.pi**0.5,)))
    assert grad(grad(cube))(2) == 12
    assert grad(erf)(0) == pytest.approx(2 / math.pi**0.5)
    with pytest.raises(TypeError, match="higher derivatives"):
        grad(grad(erf))(0)


def test_values_from_outside_get_their_gradients():
    net, w = MLP(1, [3, 1], "tanh", seed=0), Value(3.0)
    assert gradcheck(lambda: grad(lambda t: net([t]))(0.5) ** 2, net)
    assert gradcheck(lambda: jvp(lambda t: grad(net)(t), 0.5, 1.0)[1], net)
    grad(lambda x: w * w * x)(1.0).backward()
    assert w.grad == 6
    assert type(grad(lambda x: Value(3.0) * x)(1.0)) is float
