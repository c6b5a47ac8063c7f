"""The lab's numbers, against `fit`, the scalar engine and plain NumPy."""

import base64
import itertools
import json
from types import SimpleNamespace
from urllib.parse import parse_qsl

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinygrad_edu import MLP, datasets
from tinygrad_edu.baselines import AdaBoost, KernelRidge
from tinygrad_edu.lab import messages, reply, run
from tinygrad_edu.lab.lessons import LESSONS
from tinygrad_edu.lab.problem import LabData
from tinygrad_edu.lab.settings import CHOICES, FEATURES, TOYS, Settings
from tinygrad_edu.losses import logistic

TABLE = "a\tb\tc\n" + "".join(f"{i * 70}\t{i * i % 11}\t{i % 3}\n" for i in range(18))


def one(*texts):
    return st.sampled_from(texts)


LIVE = {
    "optimizer": one(*CHOICES["optimizer"]),
    "rate": one("0", "0.01", "0.3", "1000"),
    "batch": one("0", "1", "7", "500"),
    "decay": one("0", "0.1"),
}
SETTINGS = st.fixed_dictionaries(
    {
        "data": one(*CHOICES["data"]),
        "table": st.just(TABLE),
        "target": one("classes", "numbers"),
        "size": one("4", "30"),
        "held": one("0", "50", "90"),
        "seed": one("0", "7"),
        "features": st.sets(one(*FEATURES), min_size=1).map(",".join),
        "layers": one("", "1", "3,1", "17,2"),
        "activation": one(*CHOICES["activation"]),
        "scale": one("0", "1", "100"),
        "dropout": one("0", "0.4"),
        "loss": one(*CHOICES["loss"]),
        "rival": one(*CHOICES["rival"]),
        **LIVE,
    }
)
MOVES = st.one_of(
    st.integers(1, 25),
    st.fixed_dictionaries({}, optional=LIVE),
    one("0", "-2.5"),
    st.integers(1, 5),
)


def train_to(ask, epoch):
    frame = ask("inspect")["frame"]
    while frame["epoch"] < epoch and not frame["hasDiverged"]:
        frame = ask("train", epochs=epoch - frame["epoch"]).get("frame", frame)
    return frame


def losses(frame):
    return [curve[-1][1] for curve in frame["curves"]]


@given(SETTINGS, st.lists(MOVES, min_size=2, max_size=8))
def test_the_script_reaches_the_same_loss_whatever_was_done(ask, losses_of, settings, moves):
    """A number is so many ticks of the clock, which may end in the middle of an epoch."""
    ask("start")
    answer = ask("change", settings=settings)
    settings, frame = answer["settings"], answer["frame"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "time", SimpleNamespace(perf_counter=itertools.count().__next__))
        for move in moves:
            if isinstance(move, int):
                patch.setattr(messages, "SLICE", move + 0.5)
                frame = ask("train", epochs=99).get("frame", frame)
            elif isinstance(move, dict):
                answer = ask("change", settings=(settings := settings | move))
                frame = answer["frame"]
                assert "scenery" not in answer
            else:
                frame = ask("edit", weight=1, data=move)["frame"]
    if "inf" not in frame["losses"]:
        assert losses_of(ask("script")["script"]) == pytest.approx(losses(frame), rel=1e-9)
        assert "Backpropagation" in ask("step_point")["html"]


def test_the_scalar_engine_takes_the_same_steps(ask, losses_of):
    ask("start", settings={"size": "40", "layers": "3,2", "dropout": "0.3", "optimizer": "Adam"})
    frame = train_to(ask, 6)
    script = ask("script")["script"].replace("epochs=", 'engine="scalar", epochs=')
    assert "scalar" in script and losses_of(script) == pytest.approx(losses(frame), rel=1e-10)
    assert len(script.splitlines()) < 30


def training_rows(size=40):
    X, y = datasets.moons(size, 0.1)
    held_out, train = np.split(np.random.default_rng(0).permutation(size), 2)
    return X[train], y[train], X[held_out], y[held_out]


def test_gradients_and_dead_units_are_the_scalar_engines(ask):
    ask("start", settings={"size": "40", "layers": "3,2", "activation": "relu", "dropout": "0.5"})
    model, (X, y, *_) = MLP(2, [3, 2, 1], seed=0), training_rows()
    model.layers[0].neurons[1].b.data = -50.0
    ask("edit", weight=5, data="-50")
    batches = []
    for rows in slice(10), slice(10, 20):
        model.zero_grad()
        (sum(logistic(model(x), t) for x, t in zip(X[rows], y[rows], strict=True)) / 10).backward()
        batches.append([[w.grad for n in layer.neurons for w in n.w] for layer in model.layers])
    frame = ask("inspect", weight=1)["frame"]
    by_layer = [np.abs([batch[i] for batch in batches]) for i in range(3)]
    assert frame["layerGradients"] == pytest.approx([sizes.mean() for sizes in by_layer], 1e-12)
    assert frame["weight"]["grad"] == f"{(batches[0][0][1] + batches[1][0][1]) / 2:.4g}"
    edges = np.concatenate([sizes.mean(axis=0) for sizes in by_layer])
    drawn = np.frombuffer(base64.b64decode(frame["gradients"]), np.uint8)
    assert drawn[edges.argmax()] == 254 and (drawn[edges == 0] == 127).all() and 0 in edges
    first = [model.layers[0](x) for x in X]
    outputs = first, [model.layers[1](h) for h in first]
    dead = [[not any(h.data for h in unit) for unit in zip(*x, strict=True)] for x in outputs]
    assert frame["dead"] == dead and dead[0][1]


@pytest.mark.parametrize("name, is_dead", [("tanh", True), ("leaky_relu", False)])
def test_a_saturated_unit_is_dead_and_a_leaky_one_is_not(ask, name, is_dead):
    ask("start", settings={"layers": "2", "activation": name})
    assert ask("edit", weight=2, data="-50")["frame"]["dead"] == [[is_dead, False]]


def test_the_other_methods_are_the_baselines_on_the_same_rows(ask):
    X, y, held_X, held_y = training_rows(200)
    for settings, model in [
        ({"rival": "adaboost", "rounds": "1"}, AdaBoost(1)),
        ({"rival": "adaboost", "rounds": "7"}, AdaBoost(7)),
        ({"rival": "kernel", "gamma": "0.1"}, KernelRidge(gamma=0.1, alpha=0.1)),
    ]:
        rival = ask("start", settings={"size": "200", **settings})["rival"]
        model.fit(X, y)
        right = [(model.predict(a) * b > 0).sum() for a, b in [(X, y), (held_X, held_y)]]
        assert rival["marks"] == "Accuracy {}%, held out {}%".format(*right)
    assert (
        "two classes"
        in ask("start", settings={"data": "sine", "rival": "adaboost"})["rival"]["text"]
    )


def test_a_clicked_point_is_stepped_through_at_the_present_weights(ask):
    points = ask("start", settings={"size": "40", "layers": "2", "features": "x,xy"})["scenery"][
        "points"
    ]
    train_to(ask, 3)
    namespace = {"print": lambda *_: None}
    exec(ask("script")["script"], namespace)
    x, y, side = points[1][4]
    answer = ask("step_point", place=[x, y])
    expected = logistic(namespace["model"]([x, x * y]), 2 * side - 1).data
    assert answer["title"].startswith("Held-out") and f"data {expected:.4g}" in answer["html"]
    worst = namespace["losses"][namespace["train"]].max()
    assert f"data {worst:.4g}" in ask("step_point")["html"]


def test_a_regression_is_scored_in_the_tables_own_units(ask):
    table = "size\tprice\n" + "".join(f"{i}\t{1e6 + 5000 * i}\n" for i in range(20))
    settings = {"data": "table", "table": table, "target": "numbers", "held": "0", "scale": "0"}
    frame = ask("start", settings=settings)["frame"]
    assert frame["marks"] == f"RMS error {5000 * np.arange(20).std():.3g}"
    assert set(frame["output"]) == {1_047_500} and losses(frame) == [pytest.approx(1)]


def test_a_long_run_keeps_a_short_curve(ask):
    ask("start", settings={"size": "4", "layers": ""})
    curve = train_to(ask, 3000)["curves"][0]
    assert len(curve) <= 500 and (curve[0][0], curve[-1][0]) == (0, 3000)


def test_each_lesson_shows_what_it_says(ask):
    def after(title, epochs, **changes):
        ask("start", settings=dict(parse_qsl(LESSONS[title], keep_blank_values=True)) | changes)
        return train_to(ask, epochs)

    def loss(*arguments, **changes):
        return losses(after(*arguments, **changes))[0]

    xor = "XOR needs a hidden layer"
    assert (
        loss(xor, 100) > 0.68
        and max(loss(xor, 100, layers="4"), loss(xor, 100, features="xy")) < 0.1
    )
    stuck = after("Vanishing gradients", 100)
    assert stuck["layerGradients"] == sorted(stuck["layerGradients"]) and losses(stuck)[0] > 0.69
    assert loss("Vanishing gradients", 100, activation="relu") < 0.1
    dead = np.sum(after("Dead ReLUs", 10)["dead"])
    ask("change", settings=dict(parse_qsl(LESSONS["Dead ReLUs"])) | {"rate": "0.01"})
    assert ask("inspect")["frame"]["epoch"] == 10
    assert np.sum(train_to(ask, 50)["dead"]) >= dead > 12
    assert np.sum(after("Dead ReLUs", 50, rate="0.01")["dead"]) < 3
    middle = np.mean(after("Too high a rate", 200, rate="0.1")["output"])
    heights = [np.mean(after("Too high a rate", epoch)["output"]) - middle for epoch in range(4)]
    assert all(-1.3 < b / a < -1 for a, b in itertools.pairwise(heights))
    assert abs(heights[0]) > 0.1 and abs(heights[-1]) < 0.65  # on the chart, and plain to see
    assert loss("Too high a rate", 12, rate="0.1") < 0.1
    assert loss("Momentum", 600) > 0.6 and loss("Momentum", 600, optimizer="momentum") < 0.1
    training, held_out = after("Overfitting", 1000)["curves"]
    assert training[-1][1] < 0.01 and held_out[-1][1] > 3 * min(x for _, x in held_out)
    assert losses(after("Overfitting", 1000, decay="0.01"))[1] < 0.5


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"layers": "1," * 8 + "1"}, "the limit is 8 hidden layers, got 9"),
        ({"layers": "33"}, "width must be a whole number from 1 to 32, got '33'"),
        ({"layers": "9" * 5000}, "width must be"),
        ({"size": "5001"}, "size must be a whole number from 4 to 5,000"),
        ({"rate": "nan"}, "rate must be a number from 0 to 1,000"),
        ({"rate": 0.1}, "rate: expected text"),
        ({"raet": "1"}, "got 'raet'"),
        ({"loss": "__import__"}, "loss: expected one of logistic"),
        ({"data": "sine", "loss": "hinge"}, "for this data: expected one of squared_error"),
        ({"features": ""}, "at least one input"),
        ({"steps": "raet | Press Play."}, "step 1: expected one of play"),
        ({"data": "points", "points": "0,0,1 9,1,-1"}, "from -1.5 to 1.5"),
        ({"data": "points", "points": "0,0,1 " * 5001}, "the limit is 5,000"),
        ({"data": "table"}, "no table yet"),
        ({"data": "table", "table": "a\tb\n" + "1\t2\n" * 5001}, "over 5,000 rows"),
        ({"note": "x" * 401}, "the limit is 400 characters"),
    ],
)
def test_bad_settings_are_named_and_the_run_is_kept(ask, settings, cause):
    ask("start")
    train_to(ask, 2)
    assert cause in ask("start", settings=settings)["error"]
    assert ask("inspect")["frame"]["epoch"] == 2


@pytest.mark.parametrize(
    "message",
    [
        "",
        "[]",
        b"\xff",
        "[" * 100_000,
        {"do": "eval"},
        {"do": "train", "epochs": "many"},
        {"do": "inspect", "weight": 10**9},
        {"do": "edit", "data": "inf"},
        {"do": "step_point", "place": ["a", None]},
        {"do": "step_point", "place": [1, 2, 3]},
        {"do": "read_table", "text": "1,2\n3,4", "chosen": [0, []]},
    ],
    ids=lambda message: str(message)[:30],
)
def test_a_malformed_message_gets_an_error(ask, message):
    ask("start")
    text = json.dumps({"tab": "a tab", **message}) if isinstance(message, dict) else message
    assert list(json.loads(reply(text))) == ["error"]


def test_settings_come_back_as_they_can_be_sent(ask):
    for name in TOYS:
        settings = ask("start", settings={"data": name, "rate": "1e-7", "size": "9"})["settings"]
        assert ask("start", settings=settings)["settings"] == settings


def test_only_the_least_recently_used_tab_is_dropped(ask, monkeypatch):
    monkeypatch.setattr(messages, "MOST_TABS", 2)
    for action, tab in ("start", "a"), ("start", "b"), ("inspect", "a"), ("start", "c"):
        ask(action, tab)
    assert "frame" in ask("inspect", "a") and ask("inspect", "b") == {"isLost": True}


def test_two_classes_on_a_line_are_shown_by_name_where_the_output_changes_sign(ask):
    table = "age\tkind\n" + "".join(f"{i}\t{'old' if i > 9 else 'young'}\n" for i in range(20))
    answer = ask("start", settings={"data": "table", "table": table, "held": "0", "rate": "0.3"})
    assert (answer["scenery"]["kind"], answer["scenery"]["classes"]) == (
        "classes",
        ["old", "young"],
    )
    sides = [byte // 25 for byte in base64.b64decode(train_to(ask, 200)["output"])]
    assert sides[:75] == [1] * 75 and sides[-75:] == [0] * 75
    assert ask("step_point", place=[9, 1])["title"].endswith("9, kind\xa0=\xa0young")


def test_adaboosts_points_have_the_weights_of_the_round_that_is_shown(ask):
    X, y, *_ = training_rows(40)
    sizes = ask("start", settings={"size": "40", "rival": "adaboost", "rounds": "2"})["rival"][
        "sizes"
    ]
    error = (AdaBoost(1).fit(X, y).predict(X) != y).mean()
    # After round 1, its mistakes hold half of the weight between them.
    right = [(0.5 / (1 - error)) ** 0.5, (0.5 / error) ** 0.5]
    assert sorted(set(sizes)) == pytest.approx(right, abs=0.005)


def test_a_table_is_standardized_by_its_training_rows_alone():
    data = LabData(Settings(data="table", table=TABLE, target="numbers", held=50))
    for numbers in data.X[data.train], data.y[data.train]:
        assert np.allclose([numbers.mean(axis=0), numbers.std(axis=0) - 1], 0)
    assert not np.allclose(data.X.mean(axis=0), 0)
