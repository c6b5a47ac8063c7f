"""Redraw the README's pictures from its own first example. Needs `chromium` on PATH."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent
readme = (DOCS.parent / "README.md").read_text(encoding="utf-8")

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    os.chdir(folder)
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], {})
    shutil.copy("graph.svg", DOCS / "pictures")
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1080, "height": 620}, device_scale_factor=1.5)
    page.goto(Path("steps.html").resolve().as_uri())
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    page.screenshot(path=DOCS / "pictures" / "stepper.png", animations="disabled")
