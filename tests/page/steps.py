"""What a user does on the page, and the parts that they look at."""

import time
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

AXE = Path(__file__).parent / "node_modules/axe-core/axe.min.js"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def at(view, **parameters):
    return f"/#{view}?{urlencode(parameters)}"


def settled(page):
    expect(page.locator("main [aria-busy]")).to_have_count(0)
    return page


def until(page, find):
    """Gives what `find` gives, once that is something. Meanwhile Playwright handles the page's events."""
    deadline = time.monotonic() + 30
    while not (found := find()):
        assert time.monotonic() < deadline
        page.evaluate("new Promise(requestAnimationFrame)")
    return found


def hold(page, pattern):
    """Keeps the next such request from the server. Gives a function that waits for its route."""
    routes = []
    page.route(pattern, lambda route: routes.append(route), times=1)
    return lambda: until(page, lambda: routes)[0]


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def answers(page):
    return page.locator(".answers li")


def rows(page, table):
    """The cells of a table, once it is there."""
    body = page.get_by_role("table", name=table, exact=True).locator("tbody")
    return body.evaluate("body => [...body.rows].map(row => [...row.cells].map(cell => cell.textContent))")


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def check_accessibility(page):
    """Runs axe-core on the screen as it stands: light on a desktop, and dark at a phone's width."""
    if not AXE.is_file():
        pytest.skip("needs axe-core: npm install --prefix tests/page")
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE.read_text(encoding='utf-8')} }}")
    for scheme, size in (("dark", PHONE["viewport"]), ("light", page.viewport_size)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        found = page.evaluate(
            "axe.run({preload: false, resultTypes: ['violations']}).then(r => r.violations)"
        )
        assert [(rule["id"], [node["html"] for node in rule["nodes"]]) for rule in found] == [], page.url
        assert not scrolls_sideways(page), page.url
