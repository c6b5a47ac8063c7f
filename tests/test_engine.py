import gc
import inspect
import math
import re
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from tinygrad_edu import Value, dot, logsumexp, maximum, pick, primitive, softmax, topological_order
from tinygrad_edu.graph.rules import METHODS
from tinygrad_edu.losses import cross_entropy
from tinygrad_edu.ops import maths


def test_a_million_nodes_work_and_free_without_the_collector():
    gc.collect()
    x = Value(1.0)
    total = sum(x for _ in range(1_000_000))
    total.backward()
    assert x.grad == 1_000_000
    del total
    assert sys.getrefcount(x) < 5


def test_leaves_accumulate_and_inner_nodes_hold_the_latest_pass():
    x = Value(1.0)
    inner = x * 2
    y = inner * 3
    for expected in 6, 12, 18:
        y.backward()
        assert (x.grad, inner.grad, y.grad) == (expected, 3, 1)


def test_two_losses_that_share_a_node():
    x = Value(3.0)
    shared = x * x
    (shared * 2).backward()
    (shared * 5).backward()
    assert x.grad == 12 + 30


def test_changing_data_does_not_change_the_recorded_gradient():
    a, b = Value(2.0), Value(3.0)
    y = a * b + dot([a], [b])
    a.data = b.data = 100.0
    y.backward()
    assert (a.grad, b.grad) == (6, 4)


def test_another_process_gives_the_same_bits():
    script = (
        "from tinygrad_edu import MLP; m = MLP(3, [8, 8, 1], 'tanh', seed=1);"
        "sum(m([i, 0.1, -i])**2 for i in range(9)).backward();"
        "print([p.grad.hex() for p in m.parameters()])"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first == second


def test_subtraction_division_and_negation_are_one_node():
    a, b = Value(49), Value(2)
    assert [len(topological_order(v)) for v in (a - b, a / b, -a)] == [3, 3, 2]
    assert (a / 49).data == 1


def test_a_power_differentiates_both_sides():
    x, y = Value(2), Value(3)
    (x**y).backward()
    assert (x.grad, y.grad) == (12, pytest.approx(8 * math.log(2)))


def test_zero_times_an_infinite_slope_is_not_silently_zero():
    x = Value(0)
    (x.sqrt() ** 2).backward()
    assert math.isnan(x.grad)


@pytest.mark.parametrize(
    ("compute", "error", "message"),
    [
        (lambda: Value(-4) ** 0.5, ValueError, "(-4.0) ** 0.5"),
        (lambda: Value(-4) ** Value(0.5), ValueError, "(-4.0) ** 0.5"),
        (lambda: Value(0).log(), ValueError, "log(0.0)"),
        (lambda: Value(-1).sqrt(), ValueError, "sqrt(-1.0)"),
        (lambda: 1 / Value(0), ZeroDivisionError, "1.0 / 0.0"),
        (lambda: Value(0) ** -1, ZeroDivisionError, "0.0 ** (-1.0)"),
        (lambda: Value(1000).exp(), OverflowError, "exp(1000.0)"),
        (lambda: dot([1, 2], [1]), ValueError, "2 and 1"),
        (lambda: softmax([]), ValueError, "at least one"),
    ],
)
def test_errors_name_the_op_and_its_operands(compute, error, message):
    with pytest.raises(error, match=re.escape(message)):
        compute()


@pytest.mark.parametrize(
    "one", [1, True, np.int8(1), np.float32(1), np.float64(1), np.True_, np.array(1), Fraction(1)]
)
def test_numbers_become_python_floats(one):
    x = Value(0.1)
    results = [Value(one) * x, x * one, one * x, x**one, dot([x], [one]), dot([one], [x])]
    assert [(type(v.data), v.data) for v in results] == [(float, 0.1)] * 6


@pytest.mark.parametrize(
    ("thing", "advice"),
    [
        ("3", "float"),
        (None, "float"),
        (1j, "float"),
        ([1], "for x in"),
        (np.ones(1), "for x in"),
        (Value(1), "already"),
    ],
)
def test_other_things_are_refused_with_advice(thing, advice):
    with pytest.raises(TypeError, match=advice):
        Value(thing)


@pytest.mark.parametrize("convert", [math.exp, float, bool])
def test_conversions_that_would_mislead_are_refused(convert):
    with pytest.raises(TypeError, match=r"\.data"):
        convert(Value(1.0))


def test_a_label_in_the_place_of_inputs_is_refused():
    with pytest.raises(TypeError, match="label="):
        Value(2.0, "x")


def test_arrays_give_arrays_of_values():
    v, array = Value(2.0), np.array([1.0, 3.0])
    for product in v * array, array * v:
        assert product.dtype == object
        assert [x.data for x in product] == [2, 6]


def test_comparing_and_formatting():
    v = Value(2, label="x")
    assert v < 3 and v <= Value(2) and v >= 2 and not v > 2 and v != Value(2)
    assert v == 2 and 2.0 == v and v != 3 and not v != 2 and v == v and v != "2" and v in {v}  # noqa: SIM202, SIM300
    assert f"{v:.2f} {v}" == "2.00 Value(data=2.0, grad=0.0, label='x')"


def test_primitive():
    @primitive
    def hypot(a, b):
        h = np.hypot(a, b)
        return h, (a / h, b / h)

    x = Value(3)
    y = hypot(x, 4)
    y.backward()
    assert (type(y.data), y.data, y.op, x.grad) == (float, 5, "hypot", 0.6)


@pytest.mark.parametrize("rule", [lambda x: x, lambda x: (x, 1.0), lambda x: (x, (1, 2))])
def test_a_malformed_primitive_says_what_to_return(rule):
    with pytest.raises(TypeError, match="tuple of 1 local"):
        primitive(rule)(Value(1))


@pytest.mark.parametrize("offset", [0, 1000, -1000, 1e17])
def test_softmax_and_logsumexp_are_stable(offset):
    assert [p.data for p in softmax(x for x in [offset, offset])] == [0.5, 0.5]
    assert logsumexp(iter([offset, offset])).data == pytest.approx(offset + math.log(2))


@pytest.mark.parametrize(
    ("xs", "expected"),
    [([math.inf, 1], math.inf), ([-math.inf, -math.inf], -math.inf), ([-math.inf, 1], 1)],
)
def test_logsumexp_of_infinities(xs, expected):
    assert logsumexp(xs).data == expected
    assert math.isnan(logsumexp([*xs, math.nan]).data)


def test_an_impossible_event_adds_nothing_to_a_log_probability_or_its_gradient():
    x = Value(-2.0)
    impossible = logsumexp([x - math.inf, -math.inf])
    either = logsumexp([impossible, x])
    either.backward()
    assert (either.data, x.grad) == (-2, 1)


@pytest.mark.parametrize(
    ("xs", "shares"),
    [
        ([math.inf, 1], [1, 0]),
        ([math.inf] * 2, [0.5] * 2),
        ([-math.inf, 1], [0, 1]),
        ([-math.inf] * 2, [0.5] * 2),
    ],
)
def test_softmax_logsumexp_and_cross_entropy_agree_at_infinities(xs, shares):
    assert [p.data for p in softmax(xs)] == list(logsumexp(xs).local_grads) == shares
    assert [math.exp(-cross_entropy(xs, k).data) for k in (0, 1)] == shares


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_data_set_to_a_numpy_float(kind):
    w = [Value(1), Value(2)]
    w[0].data = kind(0.5)
    out = dot(w, np.array([3.0, 4.0])) + w[0].relu() + abs(w[0]) + w[0] ** 2
    out.backward()
    assert (type(out.data), out.data, w[0].grad) == (float, 10.75, 6)
    w[0].data = kind(0)
    with pytest.raises(ZeroDivisionError):
        1 / w[0]


def test_numpy_statistics_of_values():
    xs = [Value(1), Value(2), Value(6)]
    variance = np.var(xs)
    variance.backward()
    assert [variance.data, xs[0].grad] == pytest.approx([14 / 3, 2 * (1 - 3) / 3])
    assert np.std(xs).data == pytest.approx(math.sqrt(14 / 3))


@pytest.mark.parametrize("index", [-1, 2, 0.5, math.nan, "0"])
def test_pick_takes_only_a_whole_number_in_range(index):
    assert pick("ab", 1.0) == pick("ab", Value(1)) == pick("ab", np.True_) == "b"
    with pytest.raises(ValueError, match="index from 0 to 1"):
        pick([Value(1), Value(2)], index)


@pytest.mark.parametrize("name", METHODS.values())
def test_stepping_into_an_op_arrives_in_its_own_method(name):
    method, x, frames = getattr(Value, name), Value(0.5), []
    operands = [x] * len(inspect.signature(method).parameters)
    sys.setprofile(lambda frame, event, _: frames.append(frame.f_code))
    method(*operands)
    sys.setprofile(None)
    assert frames[0].co_name == name and "node(" in inspect.getsource(frames[0])


def test_maximum_takes_a_list_as_max_does():
    assert maximum([Value(1), 3]).data == maximum(1, Value(3)).data == 3


def test_maths_suits_each_kind_of_number():
    assert [maths(x) for x in (1.0, Value(1), np.ones(2))] == [math, Value, np]
