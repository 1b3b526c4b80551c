"""Each screen that reads passes axe-core, fits a phone, and speaks of nothing that only a program has."""

import re

import pytest
from playwright.sync_api import expect

from .graphs import EX
from .steps import at, check_accessibility, settled

FOR_PROGRAMS = re.compile(r"(?<!\w)--\w|curl|Authorization|KBQA_|`|\b(body|query)\.\w|/v1/")
SCREENS = {
    "films": [
        at("ask", q="What is the occupation of Michael Jordan?"),
        at("ask", q="Who composed the music for Zardoz?"),
        at("ask", q="What is Marie Curie's shoe size?"),
        at("ask", q="Why? " * 200),
        at("entity", id=f"{EX}Marie_Curie"),
        at("entity"),
        at("explore", tool="entities", q="Jordan"),
        at("explore", tool="connections", start="Emmy Noether", end="Warsaw"),
        at("explore", tool="analogy", a="Curie", b="France", c="Poland"),
        "/#glossary",
    ],
    "shop": [
        at("ask", q="Show profit by region"),
        at("ask", q="Show yearly profit by region", sort="-3"),
        at("ask", q="Who are our customers?"),
        at("ask", q="How many orders are there?", offset=290, triples=290),
    ],
}


@pytest.mark.parametrize("graph", SCREENS)
def test_each_screen(visit, request, graph):
    page = visit(request.getfixturevalue(graph))
    for address in SCREENS[graph]:
        page.goto(address)
        check_accessibility(settled(page))
        assert not FOR_PROGRAMS.search(page.locator("main").inner_text()), address


def test_the_first_screen_with_its_offers(visit, films):
    page = settled(visit(films))
    page.keyboard.type("Where was Mar")
    expect(page.get_by_role("listbox")).to_be_visible()
    page.keyboard.press("ArrowDown")
    check_accessibility(page)
