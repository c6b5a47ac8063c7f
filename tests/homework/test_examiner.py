import json
from pathlib import Path

import micrograd.engine
import pytest

from tinygrad_edu.check import check_engine
from tinygrad_edu.cli import main
from tinygrad_edu.homework import examiner, loading

STUDENT = (Path(__file__).parents[1] / "fixtures" / "student_engine.py").read_text()
SORT = STUDENT[STUDENT.index("        done = {}") : STUDENT.index("\n\ndef wrap")]
RECURSION = """        def visit(node):
            node.push()
            for parent in node.parents:
                visit(parent)
        self.grad = 1.0
        visit(self)
"""
BREADTH_FIRST = """        self.grad, queue = 1.0, [self]
        for node in queue:
            node.push()
            queue += [parent for parent in node.parents if parent not in queue]
"""


@pytest.fixture
def check(tmp_path, capsys):
    def run(source, *options, suffix=""):
        (tmp_path / "my engine.py").write_text(source)
        status = main(["check", f"{tmp_path / 'my engine.py'}{suffix}", "--json", *options])
        assert [path.name for path in tmp_path.iterdir()] == ["my engine.py"]
        return status, json.loads(capsys.readouterr().out)

    return run


def named(report, status):
    return [result.name for result in report.results if result.status == status]


def test_our_engine_passes_strictly():
    assert {result.status for result in check_engine(strict=True).results} == {"ok"}


def test_micrograd_passes_with_notes():
    report = check_engine(micrograd.engine.Value)
    assert report and named(report, "note") == ["deep graphs", "repeated backward()"]
    assert "derivative of x.tanh()" in named(report, "not implemented")
    assert not check_engine(micrograd.engine.Value, strict=True)


def test_a_right_student_engine_passes_however_noisy(check):
    status, report = check(STUDENT + "\nprint('hello')", suffix=":Value")
    notes = [result["name"] for result in report["checks"] if result["status"] == "note"]
    assert (status, notes) == (0, ["deep graphs", "repeated backward()", "overflow"])
    assert check(STUDENT, "--strict")[0] == 1


@pytest.mark.parametrize(
    ("right", "wrong", "failing", "hint"),
    [
        ("self.grad += result", "self.grad = result", "accumulation in x + y", "+= and not ="),
        ("other.grad += self", "other.grad = self", "accumulation in x * y", "+= and not ="),
        ("grad += slope", "grad = slope", "accumulation in x.tanh()", "+= and not ="),
        ("slope * result.grad", "slope", "upstream gradient in x.tanh()", "out.grad"),
        ("other.data * result.grad", "other.data", "upstream gradient in x * y", "out.grad"),
        ("self.grad += result.grad", "self.grad += 1", "upstream gradient in x + y", "out.grad"),
        ("self.grad += other.data", "self.grad += self.data", "derivative of x * y", "swapped"),
        ("1 - t * t", "t * t - 1", "derivative of x.tanh()", "sign"),
        ("1 - t * t", "1 - t", "derivative of x.tanh()", "formula"),
        ("(n - 1)", "n", "derivative of x**2", "formula"),
        ("float(self.data > 0)", "1.0", "derivative of x.relu()", "formula"),
        ("2 * self.data", "self.data", "values of x.tanh()", "forward"),
        ("wrap(other) - self", "self - other", "reflected operator 2 - x", "swapped"),
        ("self.grad = 1.0", "pass", "derivative of x + y", "output's grad to 1"),
        ("self.grad = 0.0", "self.grad = 1.0", "derivative of x + y", "start at 0"),
        ("push = push_product", "push = lambda: None", "derivative of x * y", "attach"),
        ("reversed(done)", "done", "topological order", "reversed"),
        (SORT, RECURSION, "topological order", "exactly once"),
        (SORT, BREADTH_FIRST, "topological order", "only after"),
    ],
    ids=lambda text: text[:20],
)
def test_a_classic_mistake_gets_its_diagnosis(check, right, wrong, failing, hint):
    source = STUDENT.replace(right, wrong)
    status, report = check(source)
    first = next(result for result in report["checks"] if result["status"] == "wrong")
    assert (status, first["name"]) == (1, failing) and hint in first["hint"]
    assert first["got"] != first["expected"] and len(first["expression"].splitlines()) <= 8
    assert check(source) == (status, report)


def test_an_engine_without_numbers_as_operands_is_only_unfinished(check):
    source = STUDENT.replace("other = wrap(other)", "pass").replace(
        "other * -1", "other * Value(-1)"
    )
    assert check(source.replace("self + other * Value(-1)", "self + Value(-1) * other"))[0] == 0


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("class Value(", "SyntaxError"),
        ("\nimport nowhere", "line 2: ModuleNotFoundError"),
        ("raise SystemExit", "SystemExit"),
        ("input()", "EOFError"),
        ("x = 1", "no class Value"),
        ("class Value: pass", "no backward"),
        ("while True: pass", "still running"),
    ],
)
def test_a_file_that_does_not_load(check, monkeypatch, source, reason):
    monkeypatch.setattr(loading, "LOAD_SECONDS", 0.5)
    status, report = check(source)
    assert status == 2 and reason in report["error"]


def test_an_endless_backward_is_stopped(check, monkeypatch):
    monkeypatch.setattr(examiner, "SECONDS", 0.5)
    status, report = check(STUDENT.replace("node.push()", "while True: pass"))
    assert status == 1 and "did not finish" in str(report)
