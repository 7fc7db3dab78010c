import os
import shutil

import pytest

from isofactor._report import render_report


@pytest.fixture(scope="module")
def browser():
    """Per module, because the driver keeps a thread and an event loop while it is open."""
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    binary = shutil.which("chromium") or shutil.which("chromium-browser")
    if binary is None:
        give_up("Chromium is not on the PATH; `apt-get install chromium` brings it.")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        give_up("Playwright is missing; `pip install 'isofactor[test]'` brings it.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=binary)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a report. Whatever the test does, the page must log nothing and request nothing."""
    context = browser.new_context(offline=True, viewport={"width": 1200, "height": 1100})
    page, path = context.new_page(), tmp_path / "report.html"
    complaints, requests = [], set()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.add(request.url))

    def open_it(data):
        path.write_text(render_report(data), encoding="utf-8")
        assert path.stat().st_size < 10_000_000
        page.goto(path.as_uri())
        page.wait_for_selector("#status", state="hidden")
        return page

    yield open_it
    context.close()
    assert complaints == []
    assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}
