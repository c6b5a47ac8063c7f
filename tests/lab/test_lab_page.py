"""The lab in a browser, both served and exported."""

import math
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from playwright.sync_api import expect

from tinygrad_edu import MLP
from tinygrad_edu.cli import main
from tinygrad_edu.lab.export import FOR_PYODIDE
from tinygrad_edu.lab.lessons import LESSONS
from tinygrad_edu.lab.settings import Settings

expect.set_options(timeout=30_000)
OVERFLOWING = """[document.documentElement, ...document.querySelectorAll("main .card")]
    .filter((x) => x.scrollWidth > x.clientWidth
        || (x.scrollHeight > x.clientHeight + 1 && (innerWidth > 700 || x.matches(".card"))
            && x.id !== "settings"))  // which scrolls
    .map((x) => x.id || x.tagName)"""
both_forms = pytest.mark.parametrize("form", ["served", "exported"])


class PlainHost(SimpleHTTPRequestHandler):
    """As old hosts are, it knows no type for .mjs or .wasm."""

    def guess_type(self, path):
        return {"html": "text/html", "js": "text/javascript"}.get(path.split(".")[-1], "text/plain")

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def site(npm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "my course" / "lab"
    assert main(["lab", "--export", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def exported(site):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(PlainHost, directory=site.parents[1])
    ) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{host.server_port}/my%20course/lab/"
        host.shutdown()


@pytest.fixture
def open_lab(browser):
    """An error in a script, or a request to anywhere else, fails the test."""
    problems, contexts = [], []

    def open_page(url, link="", width=1280, height=720, ready="main:not([hidden])"):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}))
        contexts[-1].on("request", lambda r: r.url.startswith(url) or problems.append(r.url))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.goto(f"{url}#{link}")
        page.wait_for_selector(ready, timeout=90_000)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


def settle(page):
    page.evaluate(
        "inTurn(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))))"
    )


def epoch(page):
    return int(page.text_content("#epoch").replace(",", ""))


def wait_for_epochs(page, count):
    settle(page)
    page.wait_for_function("(goal) => run.frame.epoch >= goal", arg=epoch(page) + count)


def click_point(page, x, y):
    place = page.evaluate(f"({{ x: plane.x({x}), y: plane.y({y}) }})")
    page.click("#output", position=place)


@both_forms
def test_train_change_step_copy_and_reload(open_lab, form, request, losses_of):
    page = open_lab(request.getfixturevalue(form), "dropout=0.1&speed=60")
    page.click("#features [value=xy]")
    page.click("#play")
    for name, value in ("rate", "0.01"), ("optimizer", "Adam"):
        wait_for_epochs(page, 20)
        page.select_option(f"[name={name}]", value)
    wait_for_epochs(page, 20)
    page.click("#play")
    page.select_option("#neuron", label="L1.n2")
    page.select_option("#input", label="b")
    page.fill("#weight", "0.25")
    page.click("#step")
    page.click("#copy-script")
    expect(page.locator("#script")).to_be_visible()
    script, shown = page.input_value("#script-text"), page.locator(".loss").all_text_contents()
    assert script.count("fit(") == 4 and "layers[1].neurons[2].b.data = 0.25" in script
    assert ("ran in a browser" in script) == (form == "exported")
    assert [f"{loss:.4g}" for loss in losses_of(script)] == shown and float(shown[0]) < 0.3
    page.keyboard.press("Escape")

    x, y, _ = page.evaluate("run.scenery.points[0][0]")
    click_point(page, x, y)
    expect(page.locator("#point")).to_contain_text(f"x = {x:.4g}, y = {y:.4g}")
    stepper = page.frame_locator("#point-steps")
    expect(stepper.locator("#title")).to_have_text("Start at the output")
    stepper.locator("#next").click()
    expect(stepper.locator("#code")).to_contain_text("def logistic")  # the loss is one block
    page.keyboard.press("Escape")
    expect(page.locator("#stepper")).to_be_hidden()

    expect(page).to_have_url(page.evaluate("link()"))
    page.reload()
    expect(page.locator("[name=optimizer]")).to_have_value("Adam", timeout=90_000)
    expect(page.locator("#features [aria-pressed=true]")).to_have_text(["x", "y", "x·y"])
    assert page.input_value("[name=rate]") == "0.01" and epoch(page) == 0


@both_forms
def test_differentiate_follows_typing_and_dragging(open_lab, form, request):
    page = open_lab(request.getfixturevalue(form), "expression=x*x&at=x=1.5")
    expect(page.locator(".backprop")).to_have_text(["3"])
    page.fill("#expression", "x*x + sin(y")
    expect(page.locator("#slip")).to_contain_text("never closed")
    page.keyboard.type(")")
    page.locator("[aria-label='Drag y']").press("ArrowLeft")
    expect(page.locator(".backprop")).to_have_text(["3", f"{math.cos(1.95):.7g}"])
    expect(page.locator(".verdict")).to_have_text(["✓", "✓"])
    expect(page.locator("#graph")).to_contain_text("data 1.95")
    expect(page.frame_locator("#steps").locator(".answer")).to_have_text(["1.5", "1.95"])
    expect(page).to_have_url(page.evaluate("link()"))
    page.reload()
    expect(page.locator("[aria-label=y]")).to_have_value("1.95", timeout=90_000)


@both_forms
def test_firefox_trains_and_steps(firefox, form, request):
    from marionette_driver import Wait

    def wait(expression):
        script = f"return {expression}"
        Wait(firefox, timeout=90).until(lambda _: firefox.execute_script(script, sandbox=None))

    firefox.navigate(request.getfixturevalue(form))
    wait("!document.getElementById('train').hidden")
    firefox.find_element("id", "play").click()
    wait("document.querySelector('.loss')?.textContent < 0.05")
    firefox.find_element("id", "worst").click()
    wait("document.getElementById('point-steps').contentDocument.querySelector('.node.current')")


def test_the_export_names_a_missing_file_and_leaves_the_homework_out(open_lab, site, exported):
    names = zipfile.ZipFile(site / "lab-runtime" / "tinygrad_edu.zip").namelist()
    assert "tinygrad_edu/engine.py" in names and not any("homework" in name for name in names)
    page = open_lab((site / "index.html").as_uri(), ready="#outage:not(:empty)")
    assert "lab --preview" in page.text_content("#outage")
    wasm = site / "lab-runtime" / "pyodide.asm.wasm"
    hidden = wasm.rename(wasm.with_suffix(".hidden"))
    try:
        page = open_lab(exported, ready="#outage:not(:empty)")
    finally:
        hidden.rename(wasm)
    assert "pyodide.asm.wasm did not load: the host answered 404" in page.text_content("#outage")


RUN_PYTEST = """async ([archives, args]) => {
    const address = (name) => new URL(`lab-runtime/${name}`, location).href;
    const { loadPyodide } = await import(address("pyodide.js"));
    const core = await import(address("pyodide.asm.js"));
    const lines = [], stdout = (line) => lines.push(line);
    const python = await loadPyodide(
        { indexURL: address(""), createPyodideModule: core.default, stdout, stderr: stdout });
    const extractDir = python.runPython("import site; site.getsitepackages()[0]");
    for (const name of archives) {
        const archive = await (await fetch(address(name))).arrayBuffer();
        python.unpackArchive(archive, "zip", { extractDir });
    }
    python.runPython(`import os; os.chdir("${extractDir}")`);
    return [python.pyimport("pytest").main(python.toPy(args)).valueOf(), lines.join("\\n")];
}"""


def test_the_same_answer_tests_pass_under_pyodide(browser, site, exported):
    """WebAssembly has no floating-point flags, and rounds in its own way."""
    runtime, root = site / "lab-runtime", Path(__file__).parents[2]
    wheels = ["--only-binary", ":all:", *FOR_PYODIDE, "pytest", "hypothesis"]
    subprocess.run([sys.executable, "-m", "pip", "download", "-qd", runtime, *wheels], check=True)
    with zipfile.ZipFile(runtime / "tests.zip", "w") as archive:
        for pattern in "tinygrad_edu/**/*.py", "tests/conftest.py", "tests/vectorize/*.py":
            for path in root.glob(pattern):
                archive.write(path, path.relative_to(root))
    archives = ["numpy.zip", "graphviz.zip", "tests.zip", *(x.name for x in runtime.glob("*.whl"))]
    args = ["tests/vectorize/test_same_answer.py", "-q", "--capture=sys", "--import-mode=importlib"]
    with browser.new_page() as page:
        page.route("**/*.wasm", lambda r: r.fulfill(path=runtime / "pyodide.asm.wasm"))
        page.goto(f"{exported}lab-runtime/NOTICE.txt")
        page.evaluate("history.replaceState(null, '', '..')")
        status, report = page.evaluate(RUN_PYTEST, [archives, [*args, "-p", "no:faulthandler"]])
    assert status == 0, report


@pytest.mark.parametrize(
    "link", ["data=spirals3&activation=relu&scale=10", "optimizer=Adam&rate=3"]
)
def test_extreme_numbers_train_in_the_export_too(open_lab, exported, link):
    page = open_lab(exported, link)
    page.click("#play")
    wait_for_epochs(page, 100)
    assert page.is_hidden("#outage") and "diverged" not in page.text_content("main")


def test_two_tabs_keep_their_own_runs(open_lab, served):
    first, second = open_lab(served), open_lab(served)
    first.click("#step")
    expect(first.locator("#epoch")).to_have_text("1")
    second.select_option("[name=data]", "sine")
    second.click("#play")
    wait_for_epochs(second, 10)
    first.click("#step")
    expect(first.locator("#epoch")).to_have_text("2")
    expect(first.locator("#marks")).to_contain_text("Accuracy")


def test_a_server_that_has_gone_is_named_and_can_come_back(open_lab, serving):
    with serving() as (_, url):
        page = open_lab(url, "data=xor")
        page.click("#play")
        wait_for_epochs(page, 5)
    expect(page.locator("#outage")).to_contain_text("Start it again")
    expect(page.locator("#play")).to_have_text("Play")
    with serving(urlsplit(url).port):
        page.click("#step")
        expect(page.locator("#status")).to_contain_text("started over")
        page.click("#step")
        expect(page.locator("#epoch")).to_have_text("1")
    assert page.is_hidden("#outage") and page.input_value("[name=data]") == "xor"


def test_divergence_and_refusals_leave_the_page_working(open_lab, served):
    page = open_lab(served, "layers=4000")
    expect(page.locator("#status")).to_contain_text("This link was refused: a layer's width")
    assert page.url.endswith("#layers=4000")
    page.goto(f"{served}#data=sine&size=100&layers=8&loss=squared_error&rate=1&batch=0")
    expect(page.locator("[name=rate]")).to_have_value("1")
    page.click("#play")
    expect(page.locator("#status")).to_contain_text("It diverged in epoch 130")
    page.locator("#widths input").fill("33")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("from 1 to 32")
    expect(page.locator("#widths input")).to_have_value("8")
    page.select_option("[name=rate]", "0.1")
    page.click("#reset")
    page.click("#play")
    wait_for_epochs(page, 200)
    assert page.text_content("#status") == "" and float(page.text_content(".loss")) < 0.2


def test_a_dropped_table_trains_and_its_text_stays_text(open_lab, served):
    markup = "<img src=x onerror=oops()>"
    page = open_lab(served, f"note={quote(markup)}")
    assert page.text_content("#note") == markup
    text = f"\ufeff{markup};b;kind\n" + "".join(
        f"{i},5;{i % 4};{[markup, 'b'][i > 9]}\n" for i in range(20)
    )
    drop = """(text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "table.csv"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, text)
    expect(page.locator("#table-status")).to_contain_text("20 rows, with 2 classes")
    page.click("#use-table")
    expect(page.locator("#key")).to_contain_text(markup)
    page.reload()
    page.click("#play")
    expect(page.locator("#marks")).to_contain_text("Accuracy 100%")
    page.click("#worst")
    expect(page.locator("#point")).to_contain_text(markup)
    assert page.locator("img").count() == 0


def test_a_pasted_table_opens_with_its_columns_to_choose(open_lab, served):
    page = open_lab(served)
    paste = """(text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }"""
    page.evaluate(paste, "a\tb\tc\n5\t1\t0.5\n3\t2\t1.5\n4\t7\t2.5\n")
    expect(page.locator("#table-status")).to_have_text("3 rows, with numbers from 0.5 to 2.5.")
    page.get_by_label("Up, y").select_option(label="(none)")
    page.get_by_label("Predict").select_option(label="b")
    expect(page.locator("#table-status")).to_have_text("3 rows, with numbers from 1 to 7.")
    page.click("#use-table")
    expect(page.locator("[name=loss]")).to_have_value("squared_error")

    page.evaluate(paste, "a\tb\n2.267\t1\n949\t0\n")
    expect(page.locator("#table-status")).to_contain_text("two ways")
    expect(page.locator("#use-table")).to_be_disabled()
    page.get_by_role("button", name="It is 2267").click()
    expect(page.locator("#preview td").first).to_have_text("2267")
    page.keyboard.press("Escape")
    page.click("#edit-table")  # it shows the table in use, and not the one that was given up
    expect(page.locator("#table-status")).to_have_text("3 rows, with numbers from 1 to 7.")
    page.keyboard.press("Escape")

    page.click("[data-view=differentiate]")
    expect(page.locator(".backprop")).to_have_count(3)
    expect(page).to_have_url(page.evaluate("link()"))
    page.reload()
    page.click("[data-view=train]")
    expect(page.locator("[name=data]")).to_have_value("table")
    page.click("#edit-table")
    expect(page.locator("#table-status")).to_have_text("3 rows, with numbers from 1 to 7.")
    page.keyboard.press("Escape")
    page.select_option("[name=data]", "moons")
    expect(page.locator("[name=loss]")).to_have_value("logistic")


def test_a_lesson_guides_stops_restarts_and_goes_with_its_settings(open_lab, served):
    page = open_lab(served)
    page.select_option("#lesson", label="Momentum")
    expect(page.locator("#note")).to_have_text("Momentum, 1 of 2.")
    assert page.evaluate("[...document.querySelectorAll('.lit')].map(x => x.id)") == [
        "play",
        "losses",
    ]
    page.fill("[name=stop]", "7")
    page.click("#play")
    expect(page.locator("#epoch")).to_have_text("7")
    expect(page.locator("#play")).to_have_text("Play")
    page.click("#step-next")
    expect(page.locator("#action")).to_contain_text("plateau")
    page.click("#step-next")
    page.select_option("[name=optimizer].lit", "momentum")
    page.click("#restart")
    expect(page.locator("[name=optimizer]")).to_have_value("SGD")
    expect(page.locator("#note")).to_have_text("Momentum, 1 of 2.")
    page.select_option("[name=activation]", "relu")
    expect(page.locator("#guide")).to_be_hidden()


def test_state_is_not_lost_or_overwritten(open_lab, served):
    page = open_lab(served, "data=sine&speed=60")
    page.click("#play")
    page.fill("#weight", "0.5")
    page.keyboard.press("Enter")
    page.keyboard.type("1")
    wait_for_epochs(page, 10)
    assert page.input_value("#weight") == "0.51"
    page.click("#features [value=x]")
    settle(page)
    assert epoch(page) >= 10 and "at least one input" in page.text_content("#status")
    page.select_option("[name=data]", "points")
    page.click("#clear")
    settle(page)
    click_point(page, 1, 1)
    settle(page)
    assert len(page.evaluate("run.scenery.points[0]")) == 1
    page.click("#theme")
    page.goto(f"{served}#expression=x*y%2B&at=x=3 y=4")
    page.reload()
    expect(page.locator("#slip")).to_contain_text("syntax")
    page.fill("#expression", "x*y + e**0")
    expect(page.locator("#value")).to_have_text("Its value is 13")
    assert page.evaluate("isDark()")


def test_the_export_says_that_it_cannot_run_in_a_sandboxed_frame(browser, site, exported):
    (site / "course.html").write_text('<iframe sandbox="allow-scripts" src="index.html"></iframe>')
    assert "Mozilla Public License" in (site / "lab-runtime/licences/Pyodide.txt").read_text(
        "utf-8"
    )
    with browser.new_page() as page:
        page.goto(f"{exported}course.html")
        expect(page.frame_locator("iframe").locator("#outage")).to_contain_text("sandboxed")


def test_points_are_placed_erased_and_stepped_through_by_mouse_and_by_keyboard(open_lab, served):
    page = open_lab(served, "data=points&points=-1,0,-1 1,0,1")
    settle(page)
    click_point(page, 1, 1)
    page.select_option("#tool", "erase")
    click_point(page, -1, 0)
    page.select_option("#tool", "1")
    page.locator("#output").press("Enter")
    settle(page)
    points = {tuple(round(x, 1) for x in point) for point in page.evaluate("run.scenery.points[0]")}
    assert points == {(0, 0, 1), (1, 0, 1), (1, 1, 0)}
    page.select_option("#tool", "step")
    page.locator("#output").press("Enter")
    expect(page.locator("#point")).to_have_text("Training point: x = 0, y = 0, class = 1")


def test_no_click_is_lost_while_a_reply_is_on_its_way(open_lab, served):
    page = open_lab(served, "data=points&points=-1,0,-1 1,0,1")
    settle(page)
    page.evaluate("""() => {
        const plainFetch = fetch;
        window.fetch = async (...request) => {
            const response = await plainFetch(...request);
            await new Promise((later) => setTimeout(later, 200));
            return response;
        };
    }""")
    for i in range(12):
        click_point(page, i / 5 - 1.1, 1)
    for _ in range(3):
        page.click("#more")
    settle(page)
    assert len(page.evaluate("run.scenery.points[0]")) == 2 + 12
    assert page.locator("#widths input").count() == len(Settings().layers) + 3


def test_a_click_on_an_edge_inspects_that_weight(open_lab, served):
    page = open_lab(served, "layers=3")
    settle(page)
    (x0, y0), (x1, y1) = page.evaluate("layout.edges.at(-1).ends")
    page.click("#network", position={"x": (x0 + x1) / 2, "y": (y0 + y1) / 2})
    weight = MLP(2, [3, 1], "tanh", seed=0).layers[1].neurons[0].w[2]
    expect(page.locator("#weight")).to_have_value(f"{weight.data:.4g}")


@pytest.mark.parametrize("width, height", [(1366, 625), (1920, 1080), (390, 844)])
def test_nothing_overflows_its_card(open_lab, served, width, height):
    crowded = "layers=32,32,32,32,32,32,32,32&rival=adaboost&data=points&rate=1000&loss=exponential"
    for link in *LESSONS.values(), LESSONS["Momentum"] + "&" + crowded:
        page = open_lab(served, link, width, height)
        page.click("#step")
        settle(page)
        assert page.evaluate(OVERFLOWING) == []
        for part in ("[name=rate]", "#curves") if width > 700 else ():
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        page.close()


def test_typing_replaces_a_weight_that_arrives_after_its_box_has_the_keyboard(open_lab, served):
    page = open_lab(served)
    page.evaluate("""() => {
      Object.assign(byId("input"), { value: "1" }).dispatchEvent(new Event("change"));
      byId("weight").focus();
    }""")
    expect(page.locator("#weight")).not_to_have_value("")
    page.keyboard.type("0.25")
    assert page.input_value("#weight") == "0.25"
