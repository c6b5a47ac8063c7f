"""No weight silently goes missing, and no column is silently taken for another."""

import contextlib
import itertools
import json
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tinygrad_edu import MLP, Module, Neuron, Value, datasets
from tinygrad_edu.check import gradcheck_model
from tinygrad_edu.checkpoint import load, save
from tinygrad_edu.losses import hinge, squared_error
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import batched, fit, predict
from tinygrad_edu.viz import plot_boundary

both_engines = pytest.mark.parametrize("engine", ["scalar", "vectorized"])
LINE = [0.0, 1.0, 2.0], [1.0, 3.0, 5.0]


def weights(model):
    return [p.data for p in model.parameters()]


class Helper:
    def __init__(self, owner):
        self.b, self.owner = Value(0.0), owner

    def parameters(self):
        return [self.b, *self.owner.parameters()]


class Line(Module):
    def __init__(self):
        self.w, self.helper = Value(3.0) * 0.1, Helper(self)

    def __call__(self, x):
        self.last = self.w * x + self.helper.b
        return self.last


def shrunk():
    neuron = Neuron(1, False, seed=0)
    neuron.w = [w * 0.1 for w in neuron.w]
    return neuron


@both_engines
@pytest.mark.parametrize("make", [shrunk, Line])
def test_computed_weights_and_a_helpers_weights_are_checked_and_trained(make, engine):
    model = make()
    assert len(gradcheck_model(model, *LINE, squared_error).rows) == 2
    optimizer = SGD(model.parameters(), 0.2)
    fit(model, *LINE, loss=squared_error, optimizer=optimizer, epochs=200, engine=engine)
    assert weights(model) == pytest.approx([2, 1])


def test_micrograds_loop_trains_computed_weights():
    neuron = shrunk()
    for _ in range(200):
        neuron.zero_grad()
        sum((neuron(x) - y) ** 2 for x, y in zip(*LINE, strict=True)).backward()
        for p in neuron.parameters():
            p.data -= 0.05 * p.grad
    assert weights(neuron) == pytest.approx([2, 1], abs=1e-6)


class Stale(Module):
    def __init__(self):
        self.w = Value(1.0)
        self.doubled = self.w * 2

    def __call__(self, x):
        return self.doubled * x


def test_a_weight_that_would_not_follow_its_source_is_refused():
    with pytest.raises(ValueError, match=r"doubled was computed .* inside __call__"):
        fit(Stale(), *LINE, loss=squared_error)
    tied = Neuron(1, False)
    tied.b = tied.w[0] * 2
    with pytest.raises(ValueError, match="b was computed"):
        fit(tied, *LINE, loss=squared_error)
    with pytest.raises(ValueError, match="beforehand"):
        batched(Stale(), squared_error)(*LINE)


class Frozen(Module):
    def __init__(self, start=0):
        row = [Value(start + k) for k in range(30)]
        self.frozen, self.row = set(row), row


def test_weights_that_are_also_in_a_set_or_a_helper_come_back_in_order(tmp_path):
    save(Frozen(100), tmp_path / "m.json")
    assert [p.data for p in load(tmp_path / "m.json", Frozen()).row] == [*range(100, 130)]
    (line := Line()).helper.b.data = 7.0
    save(line, tmp_path / "m.json")
    assert weights(load(tmp_path / "m.json", Line())) == weights(line)
    del (only_a_set := Frozen()).row
    with pytest.raises(ValueError, match=r"frozen\[\d+\] is in a set"):
        save(only_a_set, tmp_path / "m.json")


def version_1(path, parameters):
    document = {"format": "tinygrad_edu model", "version": 1, "kind": "Module"}
    path.write_text(json.dumps(document | {"parameters": parameters}))
    return path


def test_version_1_files_without_the_weights_that_it_missed_still_open(tmp_path):
    (line := Line()).extra = Value(0.0)
    with pytest.warns(UserWarning, match="no number for 2 of"):
        load(version_1(tmp_path / "m.json", {"extra": 4.0}), line)
    assert weights(line) == [3.0 * 0.1, 0, 4]


def test_version_1_files_with_a_parameters_method_of_ones_own_still_open(tmp_path):
    class Lister(Module):
        def __init__(self):
            self.helper = Helper(Module())

        def parameters(self):
            return self.helper.parameters()

    (line := Line()).lister = Lister()
    with pytest.warns(UserWarning, match="no number for 2 of"):
        load(version_1(tmp_path / "m.json", {"parameters()[0]": 4.0}), line)
    assert weights(line) == [3.0 * 0.1, 0, 4]


def test_version_1_files_in_the_order_of_a_set_are_not_loaded_permuted(tmp_path):
    path = version_1(tmp_path / "m.json", {f"frozen[{k}]": k for k in range(30)})
    with pytest.raises(ValueError, match="which weight is which"):
        load(path, Frozen())
    del (only_a_set := Frozen(50)).row
    assert sorted(p.data for p in load(path, only_a_set).frozen) == [*range(30)]


@both_engines
def test_columns_are_matched_by_name(engine, tmp_path):
    X, y = datasets.moons(20)
    frame, model = pd.DataFrame(X, columns=["a", "b"]), MLP(2, [3, 1], seed=0)
    swapped, options = frame[["b", "a"]], {"loss": hinge, "epochs": 1, "engine": engine}
    history = fit(model, frame, y, validation=(swapped, y), **options)
    expected = predict(model, X, engine)
    assert history.val_loss == [pytest.approx(np.maximum(0, 1 - y * expected).mean())]
    save(model, tmp_path / "m.json")
    for trained in model, load(tmp_path / "m.json"):
        assert (predict(trained, swapped, engine) == expected).all()
        assert trained(swapped.iloc[3]).data == pytest.approx(expected[3])
        assert batched(trained, hinge)(swapped, y).data == pytest.approx(history.val_loss[0])
        with pytest.raises(ValueError, match="lacks 'b' and has 'c'"):
            fit(trained, frame.rename(columns={"b": "c"}), y, **options)
    straight, turned = (
        plot_boundary(model, table, y).axes[0].images[0] for table in (frame, swapped)
    )
    assert np.allclose(straight.get_array(), turned.get_array().swapaxes(0, 1))


@pytest.mark.parametrize("x", [pd.DataFrame([[5.0, 6.0]]), {0: 5.0, 1: 6.0}])
def test_names_are_not_read_as_inputs(x):
    with pytest.raises((ValueError, TypeError), match=r"one example|in order"):
        MLP(2, [1])(x)


class HeadOnly(Module):
    def __init__(self, seed):
        self.body, self.head = MLP(2, [3, 2], seed=seed), Neuron(2, False, seed=seed)

    def parameters(self):
        return self.head.parameters()

    def __call__(self, x):
        return self.head(self.body(x))


def test_a_frozen_body_is_saved_with_its_head(tmp_path):
    save(HeadOnly(0), tmp_path / "m.json")
    assert load(tmp_path / "m.json", HeadOnly(1))([1, 2]).data == HeadOnly(0)([1, 2]).data


def test_a_model_that_cannot_be_named_or_has_no_weights_leaves_the_file(tmp_path):
    class Key:
        def __repr__(self):
            return "key"

    (path := tmp_path / "m.json").write_text("good")
    (twins := Module()).table = {Key(): Value(1.0), Key(): Value(2.0)}
    for model, message in (
        (twins, r"2 weights have the path table\[key\]"),
        (Module(), "no weights"),
    ):
        with pytest.raises(ValueError, match=message):
            save(model, path)
    assert path.read_text() == "good"


def test_version_1_files_of_a_class_that_is_no_module_open(tmp_path):
    class Plain:
        def __init__(self):
            self.b, self.w = Value(0.0), [Value(0.0)]

        def parameters(self):
            return [*self.w, self.b]

    path = version_1(tmp_path / "m.json", {"parameters()[0]": 4.0, "parameters()[1]": 5.0})
    assert weights(load(path, Plain())) == [4, 5]


def test_ctrl_c_at_any_line_of_parameters_does_no_harm():
    model, countdown = Line(), 0

    def tracer(frame, event, _):
        nonlocal countdown
        countdown -= event == "line"
        if countdown == 0:
            raise KeyboardInterrupt
        return tracer

    for lines in itertools.count(1):
        countdown = lines
        with contextlib.suppress(KeyboardInterrupt):
            sys.settrace(tracer)
            model.parameters()
            sys.settrace(None)
        assert len(model.parameters()) == 2
        if countdown > 0:
            break


@pytest.mark.parametrize("hide", [lambda x: SimpleNamespace(body=x), lambda x: lambda: x])
def test_a_body_in_a_plain_object_or_a_closure_is_saved(tmp_path, hide):
    saved, fresh = HeadOnly(0), HeadOnly(1)
    bodies = MLP(2, [1], seed=0), MLP(2, [1], seed=1)
    saved.held, fresh.held = map(hide, bodies)
    save(saved, tmp_path / "m.json")
    load(tmp_path / "m.json", fresh)
    assert weights(bodies[1]) == weights(bodies[0])
