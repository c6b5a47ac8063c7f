import gc
import pickle
import weakref

import pytest

from tinygrad_edu import Layer, Module, Value, block, dot, losses, softmax
from tinygrad_edu.layers import Dropout, Embedding, Sequential
from tinygrad_edu.train import fit, pure
from tinygrad_edu.viz import draw, explain, step_through
from tinygrad_edu.viz.diagrams.detail import build_scene
from tinygrad_edu.viz.diagrams.steps import record_steps


def titles(root, model=None, detail="auto"):
    return [box.title for box in build_scene(root, model, detail, 500, True) if box.is_drawn]


@block
def attention(query, keys):
    return [p * query for p in softmax(query * key for key in keys)]


def test_a_call_is_one_box_with_the_calls_inside_it_and_ops_open_it():
    q, a, b = (Value(x, label=name) for x, name in zip([0.5, 1.0, -2.0], "qab", strict=True))
    root = dot(attention(q, (x.tanh() for x in (a, b))), [1, 2])
    assert [x for x in titles(root) if "(" in x] == [
        "v1 = tanh(a)",
        "v2 = tanh(b)",
        "attention(q, [v1, v2])",
    ]
    assert any("logsumexp" in title for title in titles(root, detail="ops"))
    steps = record_steps(build_scene(root, None, "auto", 500, True))
    root.backward()
    (line,) = (
        line for step in steps for line in step.lines if line.symbols.startswith("q.grad +=")
    )
    assert float(line.numbers.split()[-1].strip("()")) == pytest.approx(q.grad, rel=1e-3)


def test_our_own_boxes_say_what_they_are():
    model = Sequential(
        Embedding(27, 10, seed=0), Layer(30, 4, "tanh"), Dropout(0.25), Layer(4, 5, False)
    )
    loss = losses.cross_entropy(model([1, 5, 1]), 2)
    for detail in "neurons", "layers":
        source = draw(loss, model=model, detail=detail).source
        for part in "Embedding", "270 parameters", "rows 1, 5", "Dropout", "target=2":
            assert part in source
        assert "1.333" not in source and step_through(loss, model=model, detail=detail).html
    assert "class 2" in titles(losses.cross_entropy([1, 2, 3], 2), detail="ops")
    assert titles(losses.hinge(Value(0.5, label="s"), -1)) == ["s", "out = hinge(s, target=-1)"]


def test_what_a_block_leaks_or_only_borrows_stays_outside():
    x, kept = Value(0.5, label="x"), []
    shared = x.exp()

    @block
    def leaky(v):
        kept.append(v.sin())
        return (kept[0] * shared).tanh()

    root = leaky(x) + kept[0] + shared
    assert {"sin(x)", "exp(x)", "leaky(x)"} <= {t.partition("= ")[2] for t in titles(root)}
    root.backward()
    assert f"x.grad = {x.grad:.4g}" in explain(root)


@pure
@block
class Gate(Module):
    def __init__(self):
        self.layer = Layer(2, 2, "tanh", seed=0)

    def __call__(self, x):
        return sum(attention(x[0], self.layer(x)))


def test_it_vectorizes_only_as_the_plain_function_would_and_changes_no_number():
    X, y = [[0.5, 1], [-1, 2]], [1, 0]
    fast, slow = (
        fit(Gate(), X, y, loss=losses.squared_error, epochs=3, seed=0, engine=e)
        for e in ("auto", "scalar")
    )
    assert fast.engine == "vectorized" and fast.loss == pytest.approx(slow.loss)
    assert fit(Gate(), X, y, loss=block(lambda a, b: (a - b) ** 2), epochs=1).engine == "scalar"
    assert fit(Gate(), X, y, loss=block(pure(lambda a, b: a - b)), epochs=1).engine == "vectorized"
    assert any("Gate(" in title for title in titles(Gate()([Value(1.0), Value(2.0)])))


def test_a_graph_with_blocks_pickles_and_is_freed_without_the_collector():
    root = block(lambda v: softmax([v, v * 2])[0])(Value(1.0))
    assert titles(pickle.loads(pickle.dumps(root)))[-1].startswith("out = <lambda>(")
    gc.disable()
    try:
        inner, root = weakref.ref(root.inputs[0]), None
        assert inner() is None
    finally:
        gc.enable()
