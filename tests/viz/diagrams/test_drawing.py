import math
import os
import re
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

from tinygrad_edu import MLP, Layer, Module, Neuron, Value, maximum, topological_order
from tinygrad_edu.engine import as_value
from tinygrad_edu.graph.gradients import gradients
from tinygrad_edu.losses import cross_entropy, squared_error
from tinygrad_edu.viz import draw, explain
from tinygrad_edu.viz.diagrams import render
from tinygrad_edu.viz.diagrams.detail import DETAILS, build_scene

HOSTILE = [
    "</script><b>x",
    'a|b {c} "d"',
    "&amp; & <",
    "back\\slash\\N \\",
    "é 🙂 a:b",
    "$x$ ]]> -->",
]


def texts(drawing):
    svg = ET.fromstring(drawing._repr_svg_())
    return [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]


def small_graph():
    x = Value(2, label="x")
    y = (x * 3) ** 2
    y.backward()
    return y


def test_a_drawing_shows_data_gradients_ops_and_local_derivatives():
    shown = [text.strip() for text in texts(draw(small_graph()))]
    assert {"x", "data 2", "grad 36", "v1 = x * 3", "out = v1**2", "×3", "×12"} <= set(shown)
    assert draw(small_graph()).source == draw(small_graph()).source


def test_roles_are_told_apart_without_a_model():
    source = draw(Neuron(2)([1, 2]) * 5).source
    counts = [
        source.count(f"class={role}") for role in ("input", "parameter", "constant", "output")
    ]
    assert counts == [2, 3, 1, 1]


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")],
)
def test_formats_render_with_no_graphviz_on_the_system(suffix, start, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    draw(small_graph(), tmp_path / "à b" / f"g.{suffix}")
    assert (tmp_path / "à b" / f"g.{suffix}").read_bytes().startswith(start)


def test_with_no_renderer_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    render.bundled_graphviz.cache_clear()
    draw(small_graph(), tmp_path / "g.dot")
    with pytest.raises(RuntimeError, match="apt install graphviz"):
        draw(small_graph(), tmp_path / "g.svg")


@pytest.mark.parametrize("label", HOSTILE)
def test_labels_stay_text(label):
    assert label in texts(draw(Value(1, label=label).exp()))


@pytest.mark.parametrize(
    "label", ["\x00\x1b\ud800\uffff", "a\nb", "x" * 50_000, " ", 7], ids=range(5)
)
def test_odd_labels_still_give_valid_svg(label):
    assert "data 1" in texts(draw(Value(1, label=label).exp()))


def test_a_large_graph_is_refused_with_the_way_out():
    total = sum(Value(i) for i in range(300))
    with pytest.raises(ValueError, match="max_nodes"):
        draw(total)
    assert draw(total, max_nodes=700).source.count("->") == 600


def test_long_edges_get_the_quick_layout_or_are_refused():
    x = y = Value(0.5)
    assert "splines=line" in draw(sum(x * k for k in range(60))).source
    for _ in range(400):
        y = y * x
    with pytest.raises(ValueError, match="max_nodes"):
        draw(y)


@pytest.mark.parametrize(
    ("sizes", "sign"),
    [
        ([2, 1], "L0.n0.w1 * x1"),
        ([3, 3, 2], "dot("),
        ([3, 6, 6, 1], "L1.n5 = relu"),
        ([30, 30, 2], "930 parameters"),
    ],
)
def test_the_default_is_the_finest_legible_level(sizes, sign):
    model = MLP(sizes[0], sizes[1:], seed=0)
    assert sign in draw(squared_error(model([1] * sizes[0]), [0] * sizes[-1]), model=model).source


def test_a_large_network_fits_on_a_screen_with_true_norms():
    model = MLP(784, [128, 10], seed=0)
    loss = cross_entropy(model([0.1] * 784), 3)
    loss.backward()
    drawing = draw(loss, model=model)
    assert int(re.search(r'width="(\d+)pt"', drawing._repr_svg_())[1]) < 960
    norm = math.hypot(*(p.grad for p in model.layers[0].parameters()))
    assert f"parameters {norm:.4g}" in drawing.source


class Recurrent(Module):
    def __init__(self):
        self.cell, self.start = (
            Layer(3, 2, lambda z: z * z.sigmoid(), seed=0),
            [Value(0.1), Value(0.2)],
        )

    def __call__(self, xs):
        h = self.start
        for x in xs:
            h = [z * 2 for z in self.cell([x, *h])]
        return h[0] + h[1] + 0.1 * sum(p * p for p in self.cell.neurons[0].w)


@pytest.mark.parametrize("detail", DETAILS)
def test_every_level_obeys_the_chain_rule(detail):
    model = Recurrent()
    root = model([0.5, -1])
    scene = build_scene(root, model, detail, 500, replay=True)
    received = dict.fromkeys(scene, 0.0) | {scene[-1]: 1.0}
    for box in scene:
        for source, local, _ in box.links:
            received[source] += math.nan if local is None else box.grad * local
    exact = [box for box in scene if not box.summary]
    assert [received[box] for box in exact] == pytest.approx([box.grad for box in exact])
    assert "Done" in explain(root, model=model, detail=detail)
    assert len(texts(draw(root, model=model, detail=detail))) > 10


def test_an_op_added_by_closure_is_drawn_with_its_derivative():
    x = Value(3)
    out = Value(9, (x,), "square")
    out._backward = lambda: setattr(x, "grad", x.grad + 6 * out.grad)
    assert "×6" in draw(out).source and "0 + 1 × 6 = 6" in explain(out) and x.grad == 0


def test_a_network_shows_a_line_for_each_weight():
    model = MLP(2, [3, 1], seed=0)
    source = draw(model).source
    negative = sum(w.data < 0 for layer in model.layers for n in layer.neurons for w in n.w)
    assert (source.count("arrowhead=none"), source.count("style=dashed")) == (9, negative)
    assert "+ 768 more" in texts(draw(MLP(784, [3, 1])))


def test_explain_shows_a_shared_node_collecting_and_changes_no_grad():
    x = Value(3, label="x")
    root = x * x + x
    x.grad = 99.0
    text = explain(root)
    assert "x.grad += v1.grad × ∂v1/∂x:  4 + 1 × 3 = 7  (contribution 3 of 3)" in text
    assert [node.grad for node in topological_order(root)] == [99, 0, 0]
    assert gradients(root)[x] == 7


def test_explain_says_when_the_leaves_have_moved_on():
    neuron = Neuron(2, "tanh", seed=0)
    out = neuron([1, 2]) ** 2
    assert "was changed" not in explain(out)
    neuron.w[0].data += 0.1
    assert "was changed" in explain(out)


@pytest.mark.parametrize(
    ("root", "where"),
    [
        (Value(1e308, label="a") * 10 * 0, "inf appears in the forward pass, at v1 = 1e+308 * 10"),
        (Value(0).sqrt().tanh(), "inf appears in the backward pass, at v1 = sqrt(0)"),
        (
            sum([Value(math.nan, label="bad")] * 3000),
            "nan appears in the forward pass, at the leaf bad",
        ),
    ],
)
def test_explain_points_to_the_first_inf_or_nan(root, where):
    assert where in explain(root)


def run_python(script, **variables):
    command = [sys.executable, "-c", "from tinygrad_edu import *; from tinygrad_edu.viz import *"]
    command[-1] += "\n" + script
    return subprocess.check_output(command, env=os.environ | variables)


def test_threads_can_draw_at_once_with_no_dot():
    script = """from concurrent.futures import ThreadPoolExecutor
def picture(i): return draw(sum(Value(k).exp() for k in range(9)))._repr_svg_()
print(len(set(ThreadPoolExecutor(4).map(picture, range(40)))))"""
    assert run_python(script, PATH="").strip() == b"1"


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_an_explanation_prints_on_any_console(encoding):
    output = run_python("print(explain(Value(2, label='λ') * 3))", PYTHONIOENCODING=encoding)
    assert rb"dout/d\u03bb" in output


def test_a_list_of_outputs():
    source = draw(Layer(2, 3, seed=0)([1, 2])).source
    assert source.count("class=output") == 3 and source.count("class=input") == 2


def test_neurons_stay_in_order():
    model = MLP(3, [6, 5, 1], "tanh", seed=0)
    svg = draw(model([1, 2, 3]), model=model, detail="neurons")._repr_svg_()
    heights = sorted(
        (float(y), name) for y, name in re.findall(r'y="([-\d.]+)"[^>]*>(L0.n\d) ', svg)
    )
    assert [name for _, name in heights] == [f"L0.n{i}" for i in range(6)]


@pytest.mark.parametrize("width", [2, 30])
def test_a_deep_network_fits_a_slide(width):
    model = MLP(width, [width] * 10 + [1], seed=0)
    for drawing in draw(model([1] * width), model=model), draw(model):
        across, down = map(
            int, re.search(r'width="(\d+)pt" height="(\d+)', drawing._repr_svg_()).groups()
        )
        assert across < 1200 and down < 900


def test_a_nan_that_reaches_no_variable_is_no_trouble():
    assert "first nan" not in explain(Value(-3) ** (as_value(4) / 2))


def test_the_side_that_was_not_taken_stays_in_the_graph_with_gradient_0():
    x = Value(0.0, label="x")
    (top := maximum(x.sqrt(), 1 + x)).backward()
    assert x.grad == 1 and [side.grad for side in top.inputs] == [0, 1]
    assert "sqrt" in explain(top) and "nan" not in explain(top).lower()


def test_a_networks_lines_have_the_colours_that_its_key_gives():
    neuron = Neuron(2)
    neuron.w[0].data, neuron.w[1].data = 1.0, -1.0
    source = draw(neuron).source
    key = {word: colour for colour, word in re.findall(r'"(#\w{6})">\w+: (\w+)', source)}
    lines = dict(re.findall(r'(n0_\d) -> n1_0 .*color="(#\w{6})', source))
    assert lines == {"n0_0": key["positive"], "n0_1": key["negative"]}
    red, _, blue = bytes.fromhex(key["positive"][1:])
    assert blue > red
