"""Redraw the pictures in the README and the docs, from their own examples. Needs `chromium`."""

import os
import re
import shutil
import tempfile
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

from tinygrad_edu.lab.server import Server

DOCS = Path(__file__).resolve().parent
PICTURES = DOCS / "pictures"


def run_first_example(page):
    exec(re.search(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)[1], {})


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright, Server(0) as lab:
    os.chdir(folder)
    run_first_example(DOCS / "drawing.md")
    shutil.copy("graph.svg", PICTURES)

    run_first_example(DOCS.parent / "README.md")
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1080, "height": 620}, device_scale_factor=1.5)
    page.goto(Path("steps.html").resolve().as_uri())
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    page.screenshot(path=PICTURES / "stepper.png", animations="disabled")

    run_first_example(DOCS / "matrices.md")
    page.goto(f"{Path('matrices.html').resolve().as_uri()}#17")
    page.screenshot(path=PICTURES / "matrices.png", animations="disabled")

    threading.Thread(target=lab.serve_forever, daemon=True).start()
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"{lab.url}#data=spirals&optimizer=Adam&rate=0.01")
    page.wait_for_selector("#train")
    page.evaluate("inTurn(async () => { while (run.frame.epoch < 150) await train(1); })")
    page.wait_for_timeout(200)
    page.screenshot(path=PICTURES / "lab.png")
