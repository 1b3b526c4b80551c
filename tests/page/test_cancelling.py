"""The page says that the graph is unchanged only when the server has confirmed it."""

import pytest
from playwright.sync_api import expect

from kbqa_api.commands.serving import DEMO_GRAPH

from .loading_steps import WRITE, another_writer, as_writer, button, card, choose, enter, load_button, triples
from .proxy import proxy_before
from .steps import check_accessibility

CANCELLED = "Cancelled. The graph is unchanged."
BEFORE, AFTER = 599, 600


@pytest.fixture
def server(serve, own_kb):
    with serve(own_kb, write_token=WRITE) as client:
        yield client


@pytest.fixture
def proxy(server):
    with proxy_before(server) as proxy:
        yield proxy


@pytest.fixture
def page(visit, proxy, tmp_path):
    """Ready to replace the graph."""
    page = as_writer(visit(proxy, "/#data"))
    choose(page, tmp_path, "new.ttl", DEMO_GRAPH.read_text() + "<a:a> <a:b> <a:c> .")
    page.get_by_role("radio", name="Replace").check()
    return page


def test_a_second_enter_cancels_nothing_and_a_lost_reply_starts_no_second_load(page, proxy, server):
    expect(button(page, "Load")).to_have_class("primary")
    proxy.replies_to_lose.append("PUT")
    load_button(page).press("Enter")
    page.keyboard.press("Enter")
    expect(card(page)).to_contain_text("Loaded new.ttl")
    jobs = server.get("/v1/jobs", headers={"Authorization": f"Bearer {WRITE}"}).json()["jobs"]
    assert (len(jobs), proxy.replies_to_lose, triples(server)) == (1, [], AFTER)


def test_a_cancel_at_once_holds_or_is_too_late(page, server):
    load_button(page).click()
    button(page, "Cancel").click()
    expect(card(page).get_by_text(CANCELLED).or_(card(page).get_by_text("too late"))).to_be_visible()
    assert triples(server) == (BEFORE if CANCELLED in card(page).text_content() else AFTER)


def test_a_cancel_that_overtakes_its_load_in_a_slow_proxy_holds(page, proxy, server):
    expect(button(page, "Load")).to_have_class("primary")
    with proxy.holding("PUT"):
        load_button(page).click()
        button(page, "Cancel").click()
        expect(card(page)).to_contain_text(CANCELLED)
    assert (server.get("/v1/status").json()["job"]["status"], triples(server)) == ("cancelled", BEFORE)


def test_a_cancel_that_a_slow_proxy_holds_back_is_too_late(page, proxy, server, own_kb):
    with proxy.holding("DELETE"):
        with another_writer(own_kb):
            load_button(page).click()
            button(page, "Cancel").click()
            expect(card(page)).to_contain_text("may still finish")
        expect(card(page)).to_contain_text("too late")
    expect(card(page)).not_to_contain_text("unchanged")
    assert triples(server) == AFTER


def test_a_cancel_while_offline_is_repeated(page, proxy, server, own_kb):
    with another_writer(own_kb):
        load_button(page).click()
        expect(card(page)).to_contain_text("Waiting for its turn")
        proxy.is_offline = True
        button(page, "Cancel").click()
        expect(card(page)).to_contain_text("cannot be reached. Trying again.")
        expect(card(page)).not_to_contain_text("unchanged")
        proxy.is_offline = False
        expect(card(page)).to_contain_text(CANCELLED)
    assert triples(server) == BEFORE


def test_a_load_is_seen_after_a_reload_and_cancelled_from_another_tab(page, visit, server, own_kb):
    with another_writer(own_kb):
        other = visit(server, "/#data")
        load_button(page).click()
        expect(card(page)).to_contain_text("Waiting for its turn")
        page.reload()
        expect(button(page, "Cancel")).to_be_visible()
        button(other, "Cancel").click()
        other.get_by_role("dialog").get_by_role("button", name="Cancel").click()
        expect(card(other)).to_contain_text("The load is not cancelled")
        check_accessibility(other)
        button(other, "Cancel").click()
        enter(other, WRITE, "write token")
        for tab in (other, page):
            expect(card(tab)).to_contain_text(CANCELLED)
    assert triples(server) == BEFORE
