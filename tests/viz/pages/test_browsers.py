"""A lecturer's and a student's jobs, on a projector's screen, in Chromium and in Firefox."""

import math
import time

import numpy as np
import pytest

from tinygrad_edu import MLP, Value, datasets, softmax
from tinygrad_edu.graph.expression import build_graph
from tinygrad_edu.losses import cross_entropy, hinge, squared_error
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import predict
from tinygrad_edu.viz import record, step_through, watch

WEBDRIVER_KEYS = {
    "PageDown": "\ue00f",
    "PageUp": "\ue00e",
    "End": "\ue010",
    "Home": "\ue011",
    "Tab": "\ue004",
    "Enter": "\ue006",
}


class Chromium:
    def __init__(self, visit):
        self.visit = visit

    def open(self, html):
        self.page = self.visit(html, viewport={"width": 1280, "height": 720})

    def js(self, expression):
        return self.page.evaluate(expression)

    def press(self, key):
        self.page.keyboard.press(key)

    def click(self, selector):
        self.page.click(selector)

    def reload(self):
        self.page.reload()


class Firefox:
    def __init__(self, driver, folder):
        self.driver, self.folder = driver, folder

    def open(self, html):
        path = self.folder / f"{len([*self.folder.iterdir()])}.html"
        path.write_text(html, encoding="utf-8")
        self.driver.navigate(path.as_uri())

    def js(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def press(self, key):
        key = WEBDRIVER_KEYS.get(key, key)
        self.driver.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def reload(self):
        self.driver.refresh()


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, tmp_path):
    if request.param == "chromium":
        return Chromium(request.getfixturevalue("visit"))
    return Firefox(request.getfixturevalue("firefox"), tmp_path)


def text(tab, selector):
    return tab.js(
        f"[...document.querySelectorAll('{selector}')].map((x) => x.textContent).join('|')"
    )


def test_the_arithmetic_is_large_and_keys_and_reloading_work(tab):
    tab.open(step_through(build_graph(["x*y - z", "x=123", "y=101", "z=12420"])).html)
    for _ in range(2):
        tab.press("PageDown")
    assert "12423 - 12420 = 3" in text(tab, ".line")
    assert tab.js("parseFloat(getComputedStyle(document.querySelector('.line')).fontSize)") >= 24
    tab.reload()
    assert text(tab, "#position") == "3 / 8"
    tab.js("document.getElementById('theme').focus()")
    for _ in range(3):
        tab.press("Tab")
    assert tab.js("document.activeElement.id") == "n2"
    tab.press("Enter")
    assert text(tab, "#title") == "Compute v1"


def test_predict_first_asks_forward_too_and_gives_nothing_away(tab):
    tab.open(step_through(build_graph(["x*x + x", "x=7"])).html)
    tab.click("#predict")
    tab.press("PageDown")
    assert text(tab, ".answer") == "?" and "49" not in text(tab, "#graph, #lines")
    tab.press("End")
    tab.press("PageUp")
    assert text(tab, ".numbers") == "1 + 1 × 7 = ?|? + 1 × 7 = ?"
    tab.open(step_through(Value(0, label="x").sqrt()).html)
    assert "inf" in text(tab, "#trouble")
    tab.click("#predict")
    assert text(tab, "#trouble") == ""


def test_predict_first_holds_after_a_reload_and_in_a_dialog_and_a_pause_keeps_the_step(tab):
    model = MLP(2, [2, 1], "tanh", seed=0)
    tab.open(step_through(hinge(model([1, 2]), 1), model=model, detail="neurons").html)
    tab.click("#predict")
    tab.press("PageDown")
    tab.reload()
    assert text(tab, ".answer") == "?"
    tab.click("[aria-label='L0.n0'] > path")
    assert text(tab, "#table td:nth-child(n+3)") == "|".join("?" * 9)
    assert not any(letter.isdigit() for letter in text(tab, "#sum"))
    tab.click("#close")
    tab.click("#play")
    while text(tab, "#position").startswith("2 /"):
        time.sleep(0.1)
    tab.click("#play")
    position = text(tab, "#position")
    tab.reload()
    assert text(tab, "#position") == position


def test_each_example_has_its_own_terms_and_every_line_can_be_opened(tab):
    model = MLP(1, [1], seed=0)
    loss = sum(squared_error(model([i + 1]), 0) for i in range(10))
    tab.open(step_through(loss, model=model, detail="neurons").html)
    tab.js("document.querySelector('[aria-label=\"L0.n0#9\"]').onclick()")
    assert "input in example 8" in text(tab, "#table th") and "all 10" in text(tab, "#table th")
    own = float(text(tab, "#table td:nth-child(5)").split("|")[0])
    assert own == pytest.approx(2 * model([9]).data * 9, rel=1e-3)
    tab.click("#close")
    assert tab.js("find('Model.Layers[0].NEURONS[0].w[0]')") and "w0" in text(tab, ".found td")
    tab.open(step_through(sum(Value(i) for i in range(70))).html)
    assert tab.js("document.getElementById('n1').getBoundingClientRect().left") > 0
    tab.js("document.querySelector('.more').click()")
    assert tab.js("document.querySelectorAll('.line').length") == 70


def test_an_entry_lights_its_scalar_edges_and_a_block_opens(tab):
    model = MLP(2, [3, 2], "tanh", seed=0)
    loss = cross_entropy(model([1, -2]), 1)
    tab.open(step_through(loss, model=model, detail="layers").html)
    loss.backward()

    def lit():
        return tab.js("[...document.querySelectorAll('line.lit')].map((x) => x.dataset.edge)")

    tab.press("PageDown")
    tab.click(".matrix tr:nth-child(3) td")
    assert lit() == ["W[2,0]", "W[2,1]", "b[2]"]
    for key in "End", "PageUp", "PageUp", "PageUp":
        tab.press(key)
    tab.click(".matrix tr:nth-child(2) td:nth-child(2)")
    assert text(tab, "#formula") == "∂L/∂W = δ·xᵀ" and lit() == ["W[1,1]"]
    assert text(tab, "#entry .answer") == f"{model.layers[0].neurons[1].w[1].grad:.4g}"
    tab.click("#predict")
    assert text(tab, ".matrix:first-child td") == "|".join("?" * 6)
    tab.open(step_through(softmax([Value(1.0), Value(2.0)])[0].log()).html)
    tab.click(".node.block > path")
    assert "result[0] = " in text(tab, "#block-ops") and "0.2689" in text(tab, "#block-picture")


def test_any_weight_can_be_found_and_a_nan_is_linked(tab):
    model, x = MLP(64, [32, 10], "tanh", seed=0), np.linspace(0, 1, 64)
    loss, weight = cross_entropy(model(x), 3), model.layers[0].neurons[3].w[5]
    tab.open(step_through(loss, model=model).html)
    loss.backward()
    tab.click("#search")
    for key in [*"L0.n3.w5", "Enter"]:
        tab.press(key)
    name, *numbers = text(tab, ".found td").split("|")
    expected = weight.data, x[5], weight.data * x[5], weight.grad
    assert name == "L0.n3.w5" and [*map(float, numbers)] == pytest.approx(expected, rel=1e-3)
    tab.click("#close")
    tab.click("[aria-label='layers[1]'] > polygon")
    assert "10 × 32 and the biases" in text(tab, "#grad-key")
    weight.data = math.nan
    tab.open(step_through(cross_entropy(model(x), 3), model=model).html)
    assert "the leaf L0.n3.w5" in text(tab, "#trouble") and "layers[0]" in text(tab, ".troubled")
    tab.click("#trouble button")
    assert text(tab, ".found td").startswith("L0.n3.w5|NaN")


def test_a_large_graph_is_readable_again_after_fit_and_the_panel_starts_at_its_top(tab):
    model = MLP(3, [4, 4, 1], "tanh", seed=0)
    loss = sum(squared_error(model([i, 1, -i]), 1) for i in range(5))
    loss.label = "a long label " * 9
    tab.open(step_through(loss, model=model).html)
    tab.press("End")
    tab.js("document.getElementById('working').scrollTop = 50")
    tab.click("#zoom-fit")
    tab.press("PageUp")
    assert (
        text(tab, "#title") == "Back through L0.n0"
        and tab.js("document.getElementById('working').scrollTop") == 0
    )
    assert (
        tab.js("document.querySelector('.node.current text').getBoundingClientRect().height") > 12
    )
    tab.click("[data-phase=backward]")
    assert text(tab, "#labels") == loss.label.strip()


def test_three_runs_fit_one_screen_at_one_epoch_and_tell_the_truth(tab):
    (X, y), runs = datasets.moons(), []
    for rate, epochs in (0.1, 300), (1e3, 123), (0.01, 200):
        model = MLP(2, [8, 8, 1], seed=0)
        options = {"optimizer": SGD(model.parameters(), rate), "validation": (X[:50], y[:50])}
        runs.append(record(model, X, y, loss=hinge, epochs=epochs, **options))
    tab.open(watch(runs).html)
    losses = np.maximum(0, 1 - y * predict(model, X))
    assert text(tab, ".status").endswith(
        f"loss {losses.mean():.4g}, validation {losses[:50].mean():.4g} (ended at 200)"
    )
    assert text(tab, ".warning").startswith("|It blew up") and "validation" in text(tab, ".key")
    assert tab.js("document.documentElement.scrollHeight <= innerHeight")
    assert tab.js("[label(1.7e11), label(0.25), label(3e-7)]") == ["1.7e11", "0.25", "3e-7"]
    tab.press("Home")
    for _ in range(27):
        tab.press("PageDown")
    assert text(tab, "#position") == "epoch 120 / 300" and "ended" not in text(tab, ".status")
    assert text(tab, ".status").endswith(f"validation {runs[2].history.val_loss[119]:.4g}")
    tab.js(
        "((map, box = map.getBoundingClientRect()) => map.dispatchEvent(new MouseEvent('click', "
        "{ clientX: box.right - 25, clientY: box.y + box.height / 2 + 8 })))"
        "(document.querySelector('.network'))"
    )
    assert text(tab, ".key").startswith("L2.n0 gives -")
