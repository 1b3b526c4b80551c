"""What a user does to load data."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from playwright.sync_api import expect

from kbqa import KnowledgeBase

from .steps import region

READ, WRITE = "read-secret", "write-secret"


def enter(page, token, reason):
    expect(page.get_by_role("dialog")).to_contain_text(reason)
    page.keyboard.type(f"{token}\n")


def as_writer(page):
    page.evaluate("token => sessionStorage.setItem('kbqa-write-token', token)", WRITE)
    page.on("dialog", lambda confirmation: confirmation.accept())
    return page


def card(page):
    return region(page, "Load data")


def button(page, name):
    return card(page).get_by_role("button", name=name, exact=isinstance(name, str))


def choose(page, folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    page.get_by_label("Choose files").set_input_files(folder / name)


def previewed(page, is_refused=False):
    expect(card(page)).to_contain_text("cannot be loaded" if is_refused else "Nothing is stored until")


def load_button(page):
    """Once the server has the files, with or without their preview."""
    expect(card(page)).to_contain_text(re.compile("for a preview|Nothing is stored until"))
    return button(page, re.compile("^Load( without a preview)?$"))


def triples(server):
    return server.get("/v1/stats").json()["triples"]


@contextmanager
def another_writer(location):
    """Holds the writer's lock, so that a job waits for as long as the test needs."""
    holding, done = Event(), Event()

    def no_batches():
        holding.set()
        done.wait()
        raise InterruptedError
        yield

    with KnowledgeBase(location) as kb, ThreadPoolExecutor() as threads:
        threads.submit(kb.store.write, no_batches())
        try:
            assert holding.wait(30)
            yield
        finally:
            done.set()
