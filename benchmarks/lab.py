"""The lab in Chromium, served and exported. Needs `chromium` and `npm` on PATH."""

import shutil
import statistics
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import sync_playwright

from tinygrad_edu.lab.export import export
from tinygrad_edu.lab.server import Server

from .timing import duration, table

SIZES = {
    "250 rows, 2-8-8-1, batch 10": "",
    "700 rows, 2-12-12-12-3, batch 25, dropout *": (
        "data=spirals3&size=1000&held=30&layers=12,12,12&batch=25&dropout=0.1&activation=relu"
    ),
    "2,500 rows, eight layers of 32, batch 10 *": "size=5000&layers=" + ",".join(["32"] * 8),
}
CHANGES = [("rate", "0.01"), ("optimizer", "Adam"), ("activation", "sigmoid"), ("noise", "0.2")]
SECONDS = 4
TIME_TO_ANSWER = """async ([name, value]) => {
  const [start, control] = [performance.now(), document.querySelector(`[name=${name}]`)];
  const before = control.value;
  control.value = value;
  control.dispatchEvent(new Event("change"));
  do await new Promise(requestAnimationFrame); while (run.settings[name] !== value);
  await new Promise((drawn) => setTimeout(drawn));
  return [before, (performance.now() - start) / 1000];
}"""


class QuietHost(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


def measure(browser, url):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    start = time.perf_counter()
    page.goto(url)
    page.wait_for_selector("#train", timeout=120_000)
    loading = time.perf_counter() - start
    page.evaluate("""() => {
      const draw = drawCurves;
      window.pictures = 0;
      drawCurves = (...given) => { pictures += 1; return draw(...given); };
    }""")
    page.click("#play")
    readings = []
    for _ in range(2):
        time.sleep(SECONDS if readings else 1)
        readings.append(page.evaluate("[performance.now() / 1000, run.frame.epoch, pictures]"))
    seconds, epochs, pictures = (after - before for before, after in zip(*readings, strict=True))
    answers = []
    for name, value in CHANGES:
        for _ in range(4):  # there and back, twice
            time.sleep(0.21)
            value, delay = page.evaluate(TIME_TO_ANSWER, [name, value])
            answers.append(delay)
    page.close()
    rates = f"{epochs / seconds:,.0f}", f"{pictures / seconds:.0f}"
    return *rates, *map(duration, [statistics.median(answers), max(answers), loading])


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    export(folder)
    servers = {
        "served": Server(0),
        "exported": ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHost, directory=folder)),
    }
    browser, rows = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
    for form, server in servers.items():
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_address[1]}/"
        rows += [[size, form, *measure(browser, f"{url}#{link}")] for size, link in SIZES.items()]
    header = ["Run", "Form", "Epochs a second", "Pictures a second", "Answer", "Slowest", "Load"]
    table("The lab", header, rows)
