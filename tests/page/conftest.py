import os
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from kbqa import KnowledgeBase
from kbqa_api.server.app import create_app
from kbqa_api.server.settings import Settings

from ..api.conftest import demo_kb, own_kb, run, serving, start  # noqa: F401 - fixtures
from . import graphs
from .steps import until

expect.set_options(timeout=30_000)

BROWSER = os.environ.get("PAGE_BROWSER", "chromium")
PROGRAMS = {
    # The whole browser takes a second to draw its own interface for each new profile. The shell has none.
    "chromium": ("chromium-headless-shell", "chromium", "chromium-browser"),
    "firefox": ("firefox", "firefox-esr"),
}
OPTIONS = {
    "chromium": {"args": ["--disable-gpu"]},
    # The channel has Playwright drive a stock Firefox, whose list of downloads would take the focus.
    "firefox": {"channel": "moz-firefox", "firefox_user_prefs": {"browser.download.alwaysOpenPanel": False}},
}


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture
def downloaded(downloads):
    """Presses a button, and gives the file that it saves. Playwright hears of no download in Firefox."""

    def downloaded(page, name):
        before = set(downloads.iterdir())
        page.get_by_role("button", name=name).click()

        def content():
            new = set(downloads.iterdir()) - before
            is_whole = len(new) == 1 and not {file.suffix for file in new} & {".part", ".crdownload"}
            return is_whole and new.pop().read_bytes()

        return until(page, content)

    return downloaded


# Not for the whole session: while Playwright runs, no other test could start an event loop.
@pytest.fixture(scope="package")
def browser(downloads):
    program = next(filter(None, map(shutil.which, PROGRAMS[BROWSER])), None)
    if not program:
        pytest.skip(f"the page's tests need {BROWSER} on PATH")
    with sync_playwright() as playwright:
        yield playwright[BROWSER].launch(
            executable_path=program, downloads_path=downloads, **OPTIONS[BROWSER]
        )


@pytest.fixture(scope="session")
def serve():
    """Serves a knowledge base, which need not exist, with these `Settings`. Gives a client.

    The server runs in a thread, so that the model is loaded once for all of them.
    """

    @contextmanager
    def serve(location, **settings):
        with (
            KnowledgeBase(location, processes=1) as kb,
            socket.create_server(("127.0.0.1", 0)) as listener,
            ThreadPoolExecutor() as threads,
        ):
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            app = create_app(kb, Settings(warm_relations=1, **settings))
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=5))
            running = threads.submit(server.run, [listener])
            try:
                with httpx2.Client(base_url=url, timeout=60, trust_env=False) as client:
                    yield client
            finally:
                server.should_exit = True
                running.result()

    return serve


@pytest.fixture(scope="package")
def films(serve, demo_kb, tmp_path_factory):  # noqa: F811
    """A server of the demo graph and some odd facts, for tests that change nothing."""
    with serve(graphs.films(demo_kb, tmp_path_factory.mktemp("films"))) as client:
        yield client


@pytest.fixture(scope="package")
def shop_kb(tmp_path_factory):
    return graphs.shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="package")
def shop(serve, shop_kb):
    """A server of linked tables, for tests that change nothing."""
    with serve(shop_kb) as client:
        yield client


@pytest.fixture
def visit(browser):
    """Opens an address in a new profile. Fails on a script error, a breach of the policy or another host."""
    faults, contexts = [], []

    def visit(client, address="", **options):
        origin = str(client.base_url).rstrip("/")
        contexts.append(browser.new_context(base_url=origin, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(f"{origin}/") or faults.append(sent.url))
        page.on("console", lambda note: "Failed to load resource" in note.text or faults.append(note.text))
        page.goto(address or "/")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
