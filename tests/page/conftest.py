import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ..api.conftest import demo_kb, own_kb, run, serving, start  # noqa: F401 - fixtures

expect.set_options(timeout=30_000)


# Not for the whole session: while Playwright runs, no other test could start an event loop.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("the page's tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens an address in a new profile. Fails on a script error, a breach of the policy or another host."""
    faults, contexts = [], []

    def visit(client, address="", **options):
        origin = str(client.base_url).rstrip("/")
        contexts.append(browser.new_context(base_url=origin, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(f"{origin}/") or faults.append(sent.url))
        page.on("console", lambda note: "Failed to load resource" in note.text or faults.append(note.text))
        page.goto(address or "/")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
