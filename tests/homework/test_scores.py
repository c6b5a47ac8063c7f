"""The rules of grading: what earns points, what loses them, and what a person must look at."""

import ast
import functools
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.homework.mistakes import CORPUS, MISTAKES, NETWORK, SOLUTION
from tests.homework.test_files import ENGINE, EXPERIMENT, notebook, write
from tinygrad_edu.homework.checking.examiner import Reference, examine
from tinygrad_edu.homework.loading.submission import load
from tinygrad_edu.homework.rubric import ASSETS, read_rubric

SKELETON, WORKED = ((ASSETS / name).read_text() for name in ("engine.txt", "solution.txt"))
NN = NETWORK.replace("from closures import Value", "")


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    def report(files, rubric="", reference=None):
        folder = tmp_path_factory.mktemp("work")
        write(folder / "student", files if isinstance(files, dict) else {"engine.py": files})
        write(folder, {"rubric.txt": (ASSETS / "rubric.txt").read_text() + rubric})
        rubric = read_rubric(folder / "rubric.txt", bool(reference))
        if reference:
            write(folder, {"solution.py": reference})
            reference = Reference(load(folder / "solution.py")[0], rubric, 0)
        found = [examine(x, False, 0, rubric, reference) for x in load(folder / "student")]
        return max(found, key=lambda report: report.score)

    report.score = functools.cache(lambda source: report(source).score)
    return report


def lost(report):
    return report.required.keys() - report.passed


def changed(source, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


def with_bodies(source, names, body):
    tree = ast.parse(source)
    for owner in (x for x in tree.body if isinstance(x, ast.ClassDef)):
        for method in owner.body:
            if f"{owner.name}.{getattr(method, 'name', '')}" in names:
                method.body = ast.parse(body).body
    return ast.unparse(tree)


METHODS = [
    f"{owner.name}.{method.name}"
    for owner in ast.parse(SOLUTION).body
    if isinstance(owner, ast.ClassDef)
    for method in owner.body
    if (owner.name, method.name) != ("Value", "__init__")
]
BODIES = ["pass", "raise NotImplementedError", "return slef.x"]


@settings(max_examples=20)
@given(st.data())
def test_a_further_mistake_never_raises_a_score(check, data):
    style = data.draw(st.sampled_from(["closures"] * 4 + sorted(CORPUS)))
    planted = st.sampled_from([x for x in MISTAKES if x.style == style])
    source, scores = CORPUS[style], [check.score(CORPUS[style])]
    for mistake in data.draw(st.lists(planted, min_size=1, max_size=3, unique=True)):
        assume(mistake.right in source)
        scores.append(check.score(source := mistake.planted_in(source)))
    if style == "closures":
        name, body = data.draw(st.sampled_from(METHODS)), data.draw(st.sampled_from(BODIES))
        scores.append(check.score(with_bodies(source, [name], body)))
    assert scores == sorted(scores, reverse=True)


def ids_of(name):
    owner, method = name.split(".")
    if owner != "Value":
        usual = {"__init__": ["forward", "parameters"], "__call__": ["forward"]}
        parts = usual.get(method, [method])
        return {"network.zero_grad" if x == "zero_grad" else f"{owner.lower()}.{x}" for x in parts}
    if method == "backward":
        return {"backward.start", "backward.order"}
    op = method.strip("_").replace("true", "")
    return {f"number.{op[1:]}" if method.startswith("__r") else f"op.{op}"}


@settings(max_examples=20)
@given(st.sets(st.sampled_from(METHODS), min_size=1), st.sampled_from(BODIES))
def test_unwritten_code_never_earns(check, names, body):
    report = check(with_bodies(SOLUTION, names, body))
    assert not report.passed & set().union(*map(ids_of, names)), report


def test_the_skeleton_earns_nothing_and_the_solution_all(check):
    assert check(SKELETON).score == 0 and check(WORKED).verdict.startswith("PASS")
    stage_3 = [name for name in METHODS if not name.startswith("Value")]
    for body in BODIES:
        assert check(with_bodies(SOLUTION, stage_3, body)).score == 70


def classes_of(source):
    return ["class " + text for text in source.split("\nclass ")[1:]]


def packagings(engine):
    neuron, layer, mlp = classes_of(NN)
    by_module = "import engine\n" + NN.replace("Value(", "engine.Value(")
    indented = "\n".join(f"  {line}" for line in NN.strip().splitlines())
    yield {"a/b/engine.py": engine, "a/b/nn.py": by_module, "train.py": EXPERIMENT}
    yield {"core/engine.py": engine, "models/nn.py": "from core.engine import *\n" + NN}
    yield {"engine.py": engine, "old/engine.py": SKELETON, "hw.ipynb": notebook(by_module)}
    yield {
        "p/__init__.py": "from p.value import Value\nfrom p.neuron import Neuron",
        "p/value.py": engine,
        "p/neuron.py": f"import random\nfrom p import Value\n{neuron}",
        "p/layer.py": f"from p.neuron import Neuron\n{layer}",
        "p/mlp.py": f"import p.layer\nLayer = p.layer.Layer\n{mlp}",
    }
    yield {
        "hw.ipynb": notebook(
            "!pip install a \\\n    b\nk = (7\n% 4)\n" + engine,
            indented,
            "from tinygrad_edu import MLP, Value\nfrom micrograd.nn import Layer",
            "import nowhere\nclass Neuron(nowhere.Module): pass\nsum = Value(1) + Value(2)",
        )
    }


@pytest.mark.parametrize("engine", [ENGINE, ENGINE.replace("+= e.data", "= e.data")])
@pytest.mark.parametrize("number", range(5))
def test_the_score_is_the_same_however_it_is_packaged(check, engine, number):
    report = check([*packagings(engine)][number])
    assert lost(report) == (set() if engine == ENGINE else {"op.exp"}), report


RIGHT = {
    "a constant built in a loop": (
        *("self.grad = 1.0", "self.grad = ONE"),
        *("import math\n", "import math\nONE = 0.0\nfor _ in range(4):\n    ONE += 0.25\n"),
    ),
    "a setting from outside": (
        *("import math\n", "import math, os\nONE = float(os.getenv('NOWHERE', 1))\n"),
        *("self.grad = 1.0", "self.grad = ONE"),
    ),
    "arrays": (
        *("= data, inputs, op", "= np.array(data), inputs, op"),
        *("import math\n", "import math\nimport numpy as np\n"),
        *("= 0.0\n        self._b", "= np.zeros_like(self.data, float)\n        self._b"),
    ),
    "requires_grad": (
        *('op=""):', 'op="", requires_grad=False):\n        self.on = requires_grad or inputs'),
        *("Value(random.uniform(-1, 1))", "Value(random.uniform(-1, 1), requires_grad=True)"),
        *("self.b = Value(0.0)", "self.b = Value(0.0, requires_grad=True)"),
        *("self.grad += e.data", "self.grad += bool(self.on) * e.data"),
    ),
    "a free backward": ("    def backward(self):", "def backward(self):"),
    "three sizes": (
        "def __init__(self, nin, nouts):",
        "def __init__(self, nin, hidden, out):\n        nouts = [*hidden, out]",
    ),
    "one hidden layer": (
        "def __init__(self, nin, nouts):",
        "def __init__(self, nin, hidden, out):\n        nouts = [hidden, out]",
    ),
    "other names": ("Neuron", "Unit", "MLP", "Net"),
    "an abstract base": (
        *("Layer(*", "Dense(*"),
        *("class Layer:", "class Layer:\n    def __call__(self, x): ...\nclass Dense(Layer):"),
    ),
    "the activation in the layer": ("self.b).tanh()", "self.b)", "n(x) for", "n(x).tanh() for"),
}


@pytest.mark.parametrize("name", RIGHT)
def test_right_work_loses_nothing(check, name):
    report = check(changed(SOLUTION, *RIGHT[name]))
    assert report.score == 100 and report.verdict.startswith("PASS"), report


def with_op(name, value, slopes, others=""):
    names = ["self", *filter(None, [others])]
    lines = [
        f"        {x}.grad += ({slope}) * out.grad" for x, slope in zip(names, slopes, strict=True)
    ]
    head = f"\ndef {name}({', '.join(names)}):\n    x = self.data\n"
    body = f"    out = Value({value}, ({', '.join(names)},))\n    def back():\n" + "\n".join(lines)
    return f"{head}{body}\n    out._backward = back\n    return out\nValue.{name} = {name}\n"


def test_a_log_with_a_small_constant_is_right_and_one_that_is_1_percent_off_is_not(check):
    assert check(SOLUTION + with_op("log", "math.log(x + 1e-6)", ["1 / (x + 1e-6)"]), "op.log 1")
    for value, slope in ("math.log(x)", "1.01 / x"), ("math.log(x + 1e-3)", "1 / x"):
        assert lost(check(SOLUTION + with_op("log", value, [slope]), "op.log 1")) == {"op.log"}


WRONG = {
    "no tanh": ("neuron.forward", "linear", "self.b).tanh()", "self.b)"),
    "no bias": ("neuron.forward", "no bias", "Value(0.0)", "0", "[*self.w, self.b]", "self.w"),
    "the bias thrice": ("neuron.forward", "bias once", "(w * z for", "(w * z + self.b for"),
    "the last layer": ("mlp.forward", "expected 41", "nouts, strict=False)]", "nouts)][-1:]"),
    "a cut": (
        "mlp.forward",
        ": out = layer([wrap",
        "layer(out)",
        "layer([wrap(v).data for v in out])",
    ),
    "unchained, by index": (
        *("mlp.forward", "out = layer(x)", "layer(out)", "layer(x)"),
        *(
            "w * z for w, z in zip(self.w, x, strict=False)",
            "w * x[i] for i, w in enumerate(self.w)",
        ),
    ),
    "seen=set()": (
        *("backward.order", "default argument", "visit(node):", "visit(node, seen=SEEN):"),
        *("if node not in order:", "if node not in seen:\n                seen.add(node)"),
        *("import math\n", "import math\nSEEN = set()\n"),
    ),
    "a relu that zeroes": (
        *("op.relu", "overwrites", "self.grad += (self.data > 0) * r.grad"),
        "self.grad = self.grad + r.grad if self.data > 0 else 0.0",
    ),
    "x**1 at 0": ("op.pow", "ZeroDivision", "self.data ** (n - 1)", "power.data / self.data"),
    "x*y at 0": ("op.mul", "ZeroDivision", "+= other.data * p", "+= product.data / self.data * p"),
    "a list on the class": (
        *("neuron.forward", "all its own", "class Neuron:", "class Neuron:\n    w = []"),
        *("self.w = [", "self.w += ["),
    ),
    "a seed in each neuron": (
        *(
            "network.weights",
            "start alike",
            "        self.w = [",
            "        random.seed(1)\n        self.w = [",
        ),
    ),
    "a list that grows": (
        *("neuron.parameters", "each once", "return [*self.w, self.b]"),
        "self.w.append(self.b)\n        return self.w",
    ),
    "a crash": ("number.add", "AttributeError", "return self + other\n", "return self + other.x\n"),
    "a library's op": (
        *("op.tanh", "do the work", "math.tanh(self.data)", "Ours(self.data).tanh().data"),
        *("import math\n", "import math\nfrom tinygrad_edu import Value as Ours\n"),
    ),
}


@pytest.mark.parametrize("name", WRONG)
def test_wrong_work_loses_its_own_points_and_no_others(check, name):
    id, says, *pairs = WRONG[name]
    report = check(changed(SOLUTION, *pairs))
    (failure,) = report.failures
    assert lost(report) == {id} and says in str(failure), report
    if id.endswith("forward"):
        assert failure.place.partition(": ")[2] in failure.source and failure.graph


@pytest.mark.parametrize(
    "pairs",
    [
        ("self.grad = 0.0", "self.grad = 1.0"),
        ("= data, inputs, op", "= round(data, 4), inputs, op"),
        ("class Value:", "class Value:\n    __eq__ = lambda a, b: a.data == b.data"),
    ],
)
def test_a_fault_in_a_new_value_is_charged_once(check, pairs):
    report = check(changed(SOLUTION, *pairs))
    assert [x.id for x in report.failures] == ["value.new"] and lost(report) == {"op.add"}


def test_both_joining_ops_wrong_do_not_hide_the_order(check):
    source = re.sub(r"\+= (.*)(total|product)\.grad", r"+= \g<1>1", SOLUTION)
    assert lost(check(source)) == {"op.add", "op.mul", "random_graphs"}
    assert "backward.order" in lost(check(source.replace("reversed(order)", "order")))


def test_a_part_with_no_points_is_charged_to_what_uses_it(check):
    report = check(changed(SOLUTION, "self.b).tanh()", "self.b).sigmoid()"))
    assert lost(report) == {"neuron.forward"} and "uses op.sigmoid" in str(report)


def test_a_librarys_network_earns_nothing(check):
    assert check(ENGINE + "from micrograd.nn import MLP, Layer, Neuron").score == 70
    assert check(ENGINE + "import micrograd.nn as nn\nclass MLP(nn.MLP): pass").score == 70


def test_ops_of_ones_own(check):
    stand_in = SOLUTION + "Value.gelu = Value.wiggle = lambda self: self.tanh()"
    assert lost(check(stand_in, "op.gelu 1 # own op\nop.wiggle 1 # own op")) == {
        "op.gelu",
        "op.wiggle",
    }
    for slope, ids in ("other.data / out.data", []), ("x / out.data", ["op.hypot"]):
        hypot = with_op("hypot", "math.hypot(x, other.data)", ["x / out.data", slope], "other")
        report = check(SOLUTION + hypot, "op.hypot 1 # own op")
        assert [x.id for x in report.failures] == ids and bool(report.doubts) is not bool(ids)


def test_a_failing_graph_is_shrunk(check):
    source = changed(SOLUTION, "self.grad += e.data", "self.grad += (self.op != 'tanh') * e.data")
    (failure,) = check(source).failures
    assert len(failure.graph) == 3 and ".tanh()" in failure.expression


def test_overflow_is_probed_far_out(check):
    formula = "(math.exp(2 * self.data) - 1) / (math.exp(2 * self.data) + 1)"
    notes = check(changed(SOLUTION, "math.tanh(self.data)", formula)).with_status("note")
    assert "tanh(1000) overflows" in notes[-1].detail


def test_what_is_missing_or_unread_comes_first(check):
    report = check({"hw.ipynb": notebook(ENGINE, NN.replace("nin):", "nin)"))})
    text = str(report)
    assert report.score == 70 and not report and "PASS" not in text and "sigmoid" not in text
    assert text.index("SyntaxError") < text.index("Missing: Neuron(x)") < text.index("Tested")


def test_a_class_that_we_cannot_find_or_call_is_flagged_and_can_be_named(check):
    source = changed(SOLUTION, "MLP", "Net", "layer(out)", "layer(x)")
    report = check(source)
    assert not report.failures and "class MLP = NAME" in report.doubts[0]
    assert lost(check(source, "class MLP = Model, Net")) == {"mlp.forward"}
    report = check(changed(SOLUTION, "nin, nouts):", "nin, nouts, *, act):"))
    assert not report.failures and "which arguments" in report.doubts[0]
    depth = "nin, width, depth, nout):\n        nouts = [width] * depth + [nout]"
    report = check(changed(SOLUTION, "nin, nouts):", depth))
    assert not report.failures and "which arguments" in report.doubts[0]


def test_a_package_that_is_not_installed_is_named_as_that(check):
    report = check("import nowhere\n" + changed(SOLUTION, "math.exp", "nowhere.exp"))
    assert "not installed" in report.failures[0].hint and "nowhere" in report.doubts[0]


EXTRAS = """
Value.bump = lambda self: (-(self * self)).exp()
def softmax(logits):
    weights = [x.exp() for x in logits]
    return [w / sum(weights) for w in weights]
def miss(logits, target):
    return 1 - softmax(logits)[target]
"""


@pytest.mark.parametrize(
    ("id", "pairs"),
    [
        (None, ()),
        ("op.bump", ("self * self)).exp", "self * self * 2)).exp")),
        ("op.exp", ("+= e.data", "+= 2 * e.data")),
        ("function.softmax", ("w / sum(weights)", "w / sum(weights).data")),
        ("function.softmax", ("def softmax", "def sotfmax")),
        ("function.miss", ("1 - softmax", "-softmax")),
        ("neuron.forward", ("self.b).tanh()", "self.b).relu()")),
        ("mlp.forward", ("return out\n", "return [x.tanh() for x in out]\n")),
    ],
)
def test_a_reference_holds_ops_functions_and_networks_to_its_answers(check, id, pairs):
    rubric = "op.bump 1\nfunction.softmax 2\nfunction.miss 2"
    report = check(changed(SOLUTION + EXTRAS, *pairs), rubric, WORKED + EXTRAS)
    assert lost(report) == {id} - {None} and not report.doubts, report
    assert not id or id.partition(".")[2] in str(report).partition("Passed")[0]
