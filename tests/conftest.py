"""`pytest` is quick and seeded. `pytest --hypothesis-profile=thorough` searches much further."""

import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

unhurried = {"deadline": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, database=None, **unhurried)
settings.register_profile("thorough", max_examples=2000, derandomize=False, **unhurried)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if program is None:
        assert not os.environ.get("CI"), "CI must run the page tests"
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML from disk. Any console message or network request fails the test."""
    problems, pages = [], []

    def open_page(html, **options):
        path = tmp_path / f"page{len(pages)}.html"
        path.write_text(html, encoding="utf-8")
        page = browser.new_page(**options)
        pages.append(page)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on(
            "request", lambda r: r.url.partition("#")[0] == path.as_uri() or problems.append(r.url)
        )
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []
