"""Paging and Back keep the user's place and focus."""

import pytest
from playwright.sync_api import expect

from .graphs import EX
from .steps import at, region, rows, settled

HUB = at("entity", id=f"{EX}Cleopatra")


def top_of(control):
    return round(control.bounding_box()["y"])


@pytest.mark.parametrize(
    ("graph", "address", "card"),
    [("films", HUB, "Facts"), ("shop", at("ask", q="List the orders in full"), "Rows")],
)
def test_paging_and_going_back(visit, request, graph, address, card):
    page = settled(visit(request.getfixturevalue(graph), address, viewport={"width": 1000, "height": 500}))
    pages = region(page, card).get_by_role("navigation")
    next_page = pages.get_by_role("button", name="Next")
    next_page.evaluate("button => (button.focus(), button.scrollIntoView())")
    start = top_of(next_page)
    assert page.evaluate("scrollY") > 200
    for shown in ("51–100", "101–"):
        page.keyboard.press("Enter")
        expect(pages).to_contain_text(shown)
        expect(next_page).to_be_focused()
        assert top_of(next_page) == start

    link = region(page, card).get_by_role("row").nth(18).get_by_role("link").last
    link.focus()
    place, name = top_of(link), link.text_content()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    page.go_back()
    expect(link).to_be_focused()
    assert (top_of(link), link.text_content()) == (place, name)
    page.go_back()
    expect(pages).to_contain_text("51–100")
    expect(next_page).to_be_focused()
    assert top_of(next_page) == start


def test_a_hubs_facts_are_filtered_by_relation(visit, films):
    page = visit(films, f"{HUB}&offset=50")
    relation = page.get_by_role("combobox", name="Relation")
    expect(relation.get_by_role("option")).to_have_text(["All", "cast member (120)", "director (1)"])
    relation.select_option(label="director (1)")
    expect(page.get_by_label("Pages of facts")).to_have_count(0)
    assert rows(page, "Facts") == [["Cleopatra", "director", "Mankiewicz"]]
    page.go_back()
    expect(page.get_by_label("Pages of facts")).to_contain_text("51–100 of 121")
    expect(relation).to_have_value("")
