import math
import random
from unittest import mock

import pytest
from hypothesis import find, settings

from tinygrad_edu import MLP, Value, maximum, primitive
from tinygrad_edu.check import gradcheck, gradcheck_model, random_program
from tinygrad_edu.check.programs import OPS
from tinygrad_edu.check.strategies import mlps, programs
from tinygrad_edu.engine import node
from tinygrad_edu.losses import hinge


def wrong_tanh(x):
    t = math.tanh(x.data)
    return node(t, "tanh", (x,), (1.001 * (1 - t * t),))


def test_the_report_is_a_table():
    report = gradcheck(lambda x, y: x * y.exp(), [1.5, -0.3])
    header, x, y, verdict = str(report).splitlines()
    assert header.split() == ["input", "backprop", "numeric", "error", "tolerance"]
    assert report and (x[0], y[0], verdict) == ("x", "y", "ok")


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (Value.log, 1e-9),
        (Value.exp, 300),
        (lambda x: 1 / x, 1e-5),
        (lambda x: (1e4 * x).sin(), 0.7),
        (lambda x: x**2, 1e12),
        (lambda x: x**3, 0),
        (lambda x: x**2, 1e-200),
        (Value.relu, 1e-7),
        (lambda x: x, 2),
        (lambda x: 3, 2),
    ],
)
def test_hard_but_smooth_points_pass(f, x):
    assert gradcheck(f, [x])


@pytest.mark.parametrize(
    ("f", "x", "reason"),
    [
        (Value.relu, 0, "kink"),
        (abs, 0, "kink"),
        (lambda x: x.relu() - (-x).relu(), 0, "kink"),
        (lambda x: x * 2 if x > 1 else x * x + 1.5, 1, "branch"),
        (Value.sqrt, 0, "pole"),
        (lambda x: (x + 1e17) - 1e17, 1, "rounding"),
        (lambda x: x / x + x, 1e-20, "cancel"),
        (lambda x: (1e80 * x).cos(), 1, "kink"),
        (lambda x: x * random.random(), 1, "each call"),
        (lambda x: x * math.inf, 1, "inf"),
    ],
)
def test_undecided_is_falsy_and_says_why(f, x, reason):
    report = gradcheck(f, [x])
    assert not report and report.status == "undecided" and reason in report.reason


def square_by_closure(update):
    def square(x):
        out = Value(x.data**2, (x,), "square")
        out._backward = lambda: setattr(x, "grad", update(x.grad, 2 * x.data, out.grad))
        return out

    return lambda x: square(x).sin() * x


@pytest.mark.parametrize(
    ("f", "op", "reason"),
    [
        (lambda x: primitive(lambda x: (x**3, (2 * x**2,)))(x).exp(), "<lambda>", "0.666667 times"),
        (lambda x: primitive(lambda x: (x, (math.nan,)))(x), "<lambda>", "nan"),
        (square_by_closure(lambda held, local, up: local * up), "square", "+="),
        (square_by_closure(lambda held, local, up: held + local), "square", "upstream"),
        (lambda x: x * x.data, "", ".data"),
        (lambda x: math.exp(x.data), "", ".data"),
    ],
)
def test_wrong_names_the_fault(f, op, reason):
    report = gradcheck(f, [0.8])
    assert (report.status, report.op) == ("wrong", op) and reason in report.reason


def test_a_model_is_left_as_it_was_found():
    model = MLP(2, [3, 1], "tanh", seed=0)
    model([1, 1]).backward()
    before = [(p.data, p.grad) for p in model.parameters()]
    report = gradcheck_model(model, [[0.5, -1], [2, 0]], [1, -1], hinge)
    assert report and report.rows[2].input == "layers[0].neurons[0].b"
    assert gradcheck(lambda: wrong_tanh(model([0.5, -1])), model).op == "tanh"
    assert [(p.data, p.grad) for p in model.parameters()] == before


def test_random_programs_raise_no_false_alarm_and_cover_every_op():
    sample = [random_program(seed, max_steps=20) for seed in range(1500)]
    verdicts = [gradcheck(p, p.inputs).status for p in sample]
    assert "wrong" not in verdicts and verdicts.count("undecided") <= 0.05 * len(sample)
    assert {step.op for p in sample for step in p.steps} == set(OPS)


def test_a_failure_shrinks_to_a_few_lines_that_run(capsys):
    with mock.patch.object(Value, "tanh", wrong_tanh):
        program = find(
            programs(),
            lambda p: gradcheck(p, p.inputs).status == "wrong",
            settings=settings(max_examples=1000),
        )
    assert len(program.steps) == 1 and "x.tanh()" in repr(program)
    exec(repr(program), {})
    assert float(capsys.readouterr().out) == 1 - math.tanh(program.inputs[0]) ** 2


def test_a_random_network_prints_as_code_that_runs(capsys):
    exec(repr(find(mlps("tanh"), lambda problem: len(problem.sizes) > 2)), {})
    assert capsys.readouterr().out.endswith("ok\n")


def test_the_side_that_a_choice_did_not_take_is_no_fault():
    def f(x):
        return maximum(x * 3, x * 2) + (-1.0) ** (x - x)  # the power's slope is NaN

    assert gradcheck(f, [1.0]).status == "undecided"
