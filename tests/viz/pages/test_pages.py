"""The pages, in a real browser."""

import re

import pytest

from tinygrad_edu import MLP, Value, datasets, topological_order
from tinygrad_edu.losses import cross_entropy, hinge, squared_error
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import fit
from tinygrad_edu.viz import record, step_through, watch
from tinygrad_edu.viz.pages.frames import thinned

EVIL = "</script><img src=x onerror=alert(1)>$graph"


def diamond():
    x, y = Value(2, label="x"), Value(-3, label=EVIL)
    h = x * y
    h.label = "h"
    return h + h**2


def grads_shown(page):
    script = "nodes => nodes.map(node => [Number(node.id.slice(1)), node.dataset.grad])"
    return dict(page.eval_on_selector_all(".node:not(.constant)", script))


def test_stepping_both_ways_shows_the_same_pictures(visit):
    page = visit(step_through(diamond()).html)
    seen = []
    while page.is_enabled("#next"):
        seen.append((page.text_content("#graph"), page.text_content("main")))
        page.click("#next")
    assert len(set(seen)) == len(seen) == 9
    for expected in reversed(seen):
        page.keyboard.press("ArrowLeft")
        assert (page.text_content("#graph"), page.text_content("main")) == expected


def test_the_last_step_equals_the_engines_gradients(visit):
    model = MLP(3, [4, 4, 1], "tanh", seed=0)
    loss = sum(squared_error(model([i, 1, -i]), 1) for i in range(4))
    page = visit(step_through(loss, detail="ops").html)
    order = topological_order(loss)
    assert not any(node.grad for node in order)
    loss.backward()
    page.keyboard.press("End")
    shown = grads_shown(page)
    assert len(shown) > 150 and all(float(grad) == order[i].grad for i, grad in shown.items())
    page.keyboard.press("Home")
    assert set(grads_shown(page).values()) == {""}


def test_labels_are_text(visit):
    page = visit(step_through(diamond()).html)
    assert EVIL in page.text_content("#graph") and EVIL in page.text_content("#lines")
    assert page.locator("img").count() == 0


def test_clicking_a_node_and_predicting_first(visit):
    page = visit(step_through(diamond()).html)
    page.click("text=Backward")
    page.check("#predict")
    page.click("#n3")
    assert page.text_content("#title") == "Back through v1" and "def __pow__" in page.text_content(
        "#code"
    )
    assert "-11" not in page.text_content("#graph") + page.text_content("#lines")
    page.click("#reveal")
    assert "1 + 1 × (-12) = -11" in page.text_content("#lines")
    assert "2 of 2" in page.text_content("#n2")


def test_play_slider_pan_and_zoom(visit):
    page = visit(step_through(diamond()).html)
    page.fill("#slider", "8")
    page.click("#play")
    page.wait_for_selector("text=10 / 10")
    before = page.locator("#n0").bounding_box()
    page.click("#zoom-in")
    zoomed = page.locator("#n0").bounding_box()
    page.mouse.move(600, 100)
    page.mouse.down()
    page.mouse.move(650, 100)
    assert zoomed["width"] > 1.3 * before["width"]
    assert page.locator("#n0").bounding_box()["x"] == pytest.approx(zoomed["x"] + 50, abs=1)


def test_two_steppers_in_one_notebook_are_independent(visit):
    page = visit("<meta charset=utf-8>" + step_through(diamond())._repr_html_() * 2)
    first, second = page.frames[1:]
    second.click("#next")
    assert [frame.text_content("#position") for frame in (first, second)] == ["1 / 10", "2 / 10"]


def runs():
    return [
        record(MLP(2, [20, 1], seed=0), *datasets.moons(), loss=hinge, epochs=9, name=EVIL),
        record(MLP(2, [4, 3], seed=0), *datasets.spirals(classes=3), loss=cross_entropy, epochs=4),
        record(MLP(1, [4, 1], seed=0), *datasets.curve(), loss=squared_error, epochs=9),
    ]


@pytest.mark.parametrize("make", [lambda: step_through(diamond()), lambda: watch(runs())])
def test_a_phone_in_the_dark(visit, make):
    page = visit(make().html, viewport={"width": 360, "height": 740}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 21, 26)"


def test_a_replay_moves_every_picture(visit):
    page = visit(watch(runs()).html)
    pictures = "[...document.querySelectorAll('canvas')].map(canvas => canvas.toDataURL())"
    last = page.evaluate(pictures)
    assert page.text_content("#position") == "epoch 9 / 9" and EVIL in page.text_content("h2")
    page.keyboard.press("Home")
    assert len(last) == 7 and not set(last) & set(page.evaluate(pictures))


def test_a_replay_is_a_real_fit_and_stays_small():
    data, options = datasets.moons(30), {"loss": hinge, "epochs": 3000}
    watched, plain = MLP(2, [16, 16, 1], seed=0), MLP(2, [16, 16, 1], seed=0)
    run = record(watched, *data, **options)
    assert run.history.loss == fit(plain, *data, **options).loss
    assert [p.data for p in watched.parameters()] == [p.data for p in plain.parameters()]
    assert len(watch(run).html.encode()) < 3_000_000


def test_a_run_that_diverges_is_kept_and_its_curve_leaves_the_chart(visit):
    model = MLP(1, [4, 1], "tanh", seed=0)
    run = record(
        model,
        *datasets.curve(),
        loss=squared_error,
        optimizer=SGD(model.parameters(), 9),
        epochs=999,
    )
    assert "diverged" in run.warning and max(map(abs, run.pictures["frames"][-1]["output"])) > 100
    assert run.warning in visit(watch(run).html).text_content(".warning")


def test_thinning_keeps_every_spike():
    losses = [0.0035] * 5000
    losses[4321] = 0.057
    kept = thinned(enumerate(losses))
    assert (4321, 0.057) in kept and len(kept) <= 402


@pytest.mark.parametrize("make", [lambda: step_through(diamond()), lambda: watch(runs())])
def test_a_finger_can_hit_every_control(visit, make):
    page = visit(make().html, viewport={"width": 390, "height": 844}, has_touch=True)
    boxes = [
        x.bounding_box()
        for x in page.locator("button:visible, select:visible, #slider, label:visible").all()
    ]
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44


@pytest.mark.parametrize("make", [lambda: step_through(diamond()), lambda: watch(runs())])
def test_a_still_picture_shows_only_where_the_frame_is_stripped(visit, make):
    output = make()._repr_html_()
    assert not visit(output).is_visible("img")
    stripped = visit(re.sub("<iframe.*</iframe>", "", output, flags=re.DOTALL))
    assert stripped.locator("img").bounding_box()["width"] > 300


def test_a_replay_that_starts_hidden_is_drawn_once_it_shows(visit):
    run = record(MLP(2, [2, 1], seed=0), *datasets.moons(20), loss=hinge, epochs=2)
    page = visit(f"<div hidden>{watch(run).frame()}</div>")
    page.evaluate("document.querySelector('div').hidden = false")
    page.frames[1].wait_for_function("runs[0].output.pointLayer?.width > 100")
