"""On the corpus: no false alarm, and every mistake named, alone and in pairs."""

import re
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import micrograd.engine
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.homework.mistakes import CORPUS, MISTAKES, SOLUTION
from tinygrad_edu.check import check_engine, gradcheck, load_engine
from tinygrad_edu.homework.checking import examiner, random_graphs
from tinygrad_edu.homework.ids import NETWORK_CHECKS
from tinygrad_edu.viz import draw, explain, step_through


@pytest.fixture
def load(tmp_path):
    def engine(source):
        (tmp_path / "engine.py").write_text(source)
        return load_engine(tmp_path / "engine.py")

    return engine


def ids(report, status):
    return [result.id for result in report.with_status(status)]


def test_our_engine_passes_every_check():
    assert ids(check_engine(strict=True), "ok") == examiner.IDS


def test_micrograd_passes_with_notes():
    report = check_engine(micrograd.engine.Value)
    assert report and ids(report, "note") == ["robust.depth", "robust.repeat"]
    assert "op.tanh" in ids(report, "not implemented")
    assert not check_engine(micrograd.engine.Value, strict=True)


@pytest.mark.parametrize("style", CORPUS)
@pytest.mark.parametrize("seed", [0, 1])
def test_a_right_engine_raises_no_alarm(load, style, seed):
    report = check_engine(load(CORPUS[style]), seed=seed)
    assert report and not ids(report, "skipped"), report
    assert {"op.add", "op.mul", "backward.order", "random_graphs"} <= set(ids(report, "ok"))


def test_names_of_ones_own_are_found_and_stated(load):
    assumed = ".val is your data and ._grad is your grad and .backprop() is your backward()"
    assert assumed in str(check_engine(load(CORPUS["stored"])))


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda m: f"{m.style} {m.id} {m.says}")
def test_a_mistake_is_named_once_and_costs_only_its_own_points(load, mistake):
    report = check_engine(load(mistake.planted_in(CORPUS[mistake.style])))
    assert ids(report, "wrong") == [mistake.id] and mistake.says in str(report.failures[0]), report
    assert set(examiner.IDS) <= {result.id for result in report.results}
    if mistake.style == "closures":
        lost = report.required.keys() - report.passed
        assert lost == ({mistake.id} & report.required.keys() or lost) and len(lost) <= 1, report


def hides(first, second):
    """Whether there is no way to see the second mistake until the first is mended."""
    is_in_the_same_lines = second.right not in first.planted_in(CORPUS[first.style])
    if first.says in ("inside a Value", "NameError") and second.id.endswith(".forward"):
        return first.id != "layer.forward" or second.id == "mlp.forward"  # it cannot be run at all
    pair = first.id, second.id
    return is_in_the_same_lines or first.id == second.id or pair in HIDDEN.get(first.style, ())


HIDDEN = {
    "closures": [("op.div", "number.div")],  # 2 / x is built on a division that is wrong itself
    "classes": [("backward.order", "op.mul")],  # no upstream gradient but 1 ever reaches an op
}
PAIRS = [
    (a, b)
    for a, b in combinations(MISTAKES, 2)
    if a.style == b.style and not hides(a, b) and not hides(b, a)
]


@given(st.sampled_from(PAIRS))
def test_two_mistakes_are_both_named(load, monkeypatch, pair):
    a, b = pair
    monkeypatch.setattr(random_graphs, "COUNT", 10)
    monkeypatch.setattr(examiner, "check_robustness", lambda *_: [])
    source = b.planted_in(a.planted_in(CORPUS[a.style]))
    if not {a.id, b.id} & NETWORK_CHECKS.keys():
        source = source.partition("class Neuron")[0]
    report = check_engine(load(source))
    found = {result.id: str(result) for result in report.failures}
    assert found.keys() == {a.id, b.id} and a.says in found[a.id] and b.says in found[b.id], report


def test_the_unchained_layers_are_counted(load):
    report = check_engine(load(SOLUTION.replace("layer(out)", "layer(x)")))
    assert "only 4 of its 41 parameters" in report.failures[0].detail


def test_a_relu_on_the_output_is_only_a_note(load):
    report = check_engine(load(SOLUTION.replace("self.b).tanh()", "self.b).relu()")))
    assert report and "network.output" in ids(report, "note")


def test_a_network_that_cuts_its_graph_is_wrong(load):
    source = SOLUTION.replace("out = layer(out)", "out = [Value(z.data) for z in layer(out)]")
    assert ids(check_engine(load(source)), "wrong") == ["mlp.forward"]


def test_a_rule_that_is_wrong_only_for_some_numbers(load):
    source = SOLUTION.replace("(self.data > 0) *", "(0 < self.data < 6) *")
    (failure,) = check_engine(load(source)).failures
    assert failure.id == "op.relu" and "def relu" in failure.source


def test_an_exception_comes_with_its_line(load):
    (failure,) = check_engine(load(SOLUTION.replace("math.tanh", "math.tahn"))).failures
    line = 1 + SOLUTION[: SOLUTION.index("math.tanh")].count("\n")
    assert failure.place.startswith(f"engine.py, line {line}: t = Value(math.tahn")


def test_an_endless_loop_is_stopped_and_the_ops_are_still_checked(load):
    report = check_engine(load(SOLUTION.replace("node._backward()", "while True: pass")))
    assert ids(report, "wrong") == ["backward.start"] and "did not finish" in str(report)
    assert "op.tanh" in ids(report, "ok")


def test_threads_leave_the_streams_as_they_were(load, capsys):
    engine = load(SOLUTION.replace("order = []", "order = []; print('noise')"))
    before = sys.stdout
    assert all(ThreadPoolExecutor(3).map(check_engine, [engine] * 3))
    assert sys.stdout is before and capsys.readouterr().out == ""


@pytest.mark.parametrize("style", [*CORPUS, "micrograd"])
def test_any_engines_graph_is_drawn(load, style):
    engine = micrograd.engine.Value if style == "micrograd" else load(CORPUS[style])
    x = engine(3.0)
    out = x * engine(5.0) + x
    (getattr(out, "backprop", None) or out.backward)()
    source = draw(out).source
    assert "data 18" in source and "grad 6" in source and source.count("->") == 4
    assert draw([out, x * x]).source.count("class=output") == 2
    for job in explain, step_through, lambda _: gradcheck(lambda x: x * x, [x]):
        with pytest.raises(TypeError, match="check_engine"):
            job(out)


def test_the_page_draws_the_failure_beside_the_students_code(load, visit):
    source = SOLUTION.replace("self.grad += (1 - t", "self.grad = (1 - t").replace(
        '"tanh")', '"<img>")'
    )
    report = check_engine(load(source))
    frame = visit(f"<meta charset=utf-8>{report._repr_html_()}").frames[1]
    assert frame.text_content("mark").strip() == "self.grad = (1 - t.data**2) * t.grad"
    assert '"<img>"' in frame.text_content(".panels") and frame.locator("img").count() == 0
    marked = frame.locator(".node", has_text="first wrong").text_content().split()
    got, expected = report.failures[0].got, report.failures[0].expected
    assert marked[-5:-2] == ["grad", f"{got:.6g}", f"{expected:.6g}"]


def test_an_endless_loop_is_ended_through_a_bare_except(load):
    loop = "while True:\n@    try:\n@        abs(1)\n@    except:\n@        pass"
    indent = re.search(r"( +)node\._backward\(\)", SOLUTION)[1]
    engine = load(SOLUTION.replace("node._backward()", loop.replace("@", indent)))
    assert "did not finish" in str(check_engine(engine))
    assert not any("tinygrad_edu" in str(sys.monitoring.get_tool(tool)) for tool in range(6))


def test_annotations_are_never_evaluated(tmp_path):
    source = re.sub(r"(def \w+\(self)\b", r"\1: NotImported", SOLUTION)
    (tmp_path / "engine.py").write_text(source)
    assert source != SOLUTION and check_engine(runpy.run_path(tmp_path / "engine.py")["Value"])


@pytest.mark.parametrize(
    ("name", "fields"), [("Neuron", ["nin"]), ("Layer", ["nin", "nout"]), ("MLP", ["nin", "nouts"])]
)
def test_a_network_may_be_a_dataclass(load, name, fields):
    usual = f"class {name}:\n    def __init__(self, {', '.join(fields)}):\n"
    lines = ["@dataclass", f"class {name}:", *(f"    {x}: object" for x in fields)]
    lines += ["    def __post_init__(self):", *(f"        {x} = self.{x}" for x in fields), ""]
    source = "from dataclasses import dataclass\n" + SOLUTION.replace(usual, "\n".join(lines))
    assert usual in SOLUTION
    assert ids(check_engine(load(source)), "ok") == ids(check_engine(load(SOLUTION)), "ok")


def test_an_init_of_the_students_own_counts_beside_an_empty_post_init(load):
    hook = "class Layer:\n    def __post_init__(self):\n        pass\n\n"
    source = SOLUTION.replace("class Layer:\n", hook)
    assert source != SOLUTION
    assert ids(check_engine(load(source)), "ok") == ids(check_engine(load(SOLUTION)), "ok")
