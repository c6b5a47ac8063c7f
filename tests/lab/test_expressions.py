import math

import pytest


def test_gradients_and_differences_are_the_calculus(ask):
    answer = ask("differentiate", expression="h = θ₁*x; sin(h) + x²", at="x=0.3 unused=1")
    assert answer["variables"] == [["θ₁", 1.0], ["x", 0.3]] and "θ₁" in answer["graph"]
    assert float(answer["value"]) == pytest.approx(math.sin(0.3) + 0.09)
    slopes = 0.3 * math.cos(0.3), math.cos(0.3) + 0.6
    for (backprop, numeric, status, _), slope in zip(answer["checks"], slopes, strict=True):
        assert [float(backprop), float(numeric)] == pytest.approx([slope] * 2) and status == "ok"


def test_a_kink_is_undecided_and_a_bad_input_can_be_dragged_away(ask):
    assert ask("differentiate", expression="relu(x)", at="x=0")["checks"][0][2] == "undecided"
    answer = ask("differentiate", expression="log(x)", at="x=-1")
    assert "log" in answer["mistake"] and answer["variables"] == [["x", -1]]
    assert ask("differentiate", expression="1 + 2")["checks"] == []


@pytest.mark.parametrize(
    "expression, cause",
    [
        ("", "empty"),
        ("2x", "write a product as 2*x"),
        ("x^2", "x**2"),
        ("open(x)", "unknown function open"),
        ("x.__class__", "cannot use"),
        ("9**9**9**9", "**"),
        ("x\0", "null"),
        ("+".join(f"x{i}" for i in range(31)), "the limit is 30"),
    ],
)
def test_a_mistake_gets_one_line(ask, expression, cause):
    answer = ask("differentiate", expression=expression)
    line = answer.get("error") or answer["mistake"]
    assert cause in line and "\n" not in line


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        ("2(x+1)", "as in 2 * (x + 1)"),
        ("(x+1)(x-1)", "as in (x + 1) * (x - 1)"),
        ("w(x+1)", "write w*(...)"),
        ("tanh", "tanh is a function"),
        ("f(x)=x**2", "only the right-hand side: x**2"),
    ],
)
def test_the_usual_slips_are_named(ask, expression, says):
    answer = ask("differentiate", expression=expression)
    assert says in (answer.get("error") or answer["mistake"])


def test_e_is_a_constant_unless_it_is_given_a_value(ask):
    assert ask("differentiate", expression="1/(1+e**-x)", at="x=1")["value"] == "0.7310586"
    assert ask("differentiate", expression="e*x", at="e=2 x=3")["value"] == "6"
