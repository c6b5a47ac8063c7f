"""`pytest` is quick and seeded. `pytest --hypothesis-profile=thorough` searches much further."""

import gc
import os
import shutil
import socket

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each core has a worker of its own
unhurried = {"deadline": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, database=None, **unhurried)
settings.register_profile("thorough", max_examples=2000, derandomize=False, **unhurried)
settings.load_profile("quick")


def program_named(*names):
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        assert not os.environ.get("CI"), f"CI must run the tests that need {names[0]}"
        pytest.skip(f"no {names[0]} on PATH")
    return program


@pytest.fixture(scope="session")
def npm():
    return program_named("npm")


@pytest.fixture(scope="module")
def firefox():
    program = program_named("firefox-esr", "firefox")
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    driver = Marionette(bin=program, port=port, headless=True, gecko_log=os.devnull)
    driver.start_session()
    width, height = driver.execute_script(
        "return [outerWidth - innerWidth, outerHeight - innerHeight]"
    )
    driver.set_window_rect(width=1280 + width, height=720 + height)
    yield driver
    driver.quit(in_app=False)
    driver.cleanup()
    driver.instance = None
    gc.collect()  # its profiles cannot clean up once Python is shutting down


@pytest.fixture(scope="session")
def browser():
    program = program_named("chromium", "chromium-browser")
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
