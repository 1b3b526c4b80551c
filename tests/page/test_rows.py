import pytest
from playwright.sync_api import expect

from ..answering.replies import reply_to
from ..api.test_rows import COUNT, TABLE, kb  # noqa: F401 - a fixture
from .steps import PHONE, ask, region, rows, scrolls_sideways


@pytest.fixture(scope="module")
def server(serve, kb):  # noqa: F811
    with serve(kb.location) as client:
        yield client


def test_several_columns_are_a_table(visit, server, kb):  # noqa: F811
    page, reply = visit(server, **PHONE), reply_to(kb, TABLE)
    page.route("**/v1/ask", lambda route: route.fulfill(json=reply.model_dump()))
    ask(page, "items with all their columns")
    assert rows(page, "3 answers")[0] == ["Rug", "", "$7", "2023-12-31", "-see above", "yes"]
    expect(region(page, "Answer").get_by_role("columnheader")).to_have_text(reply.columns)
    assert not scrolls_sideways(page)


def test_the_triples_can_be_paged_to_their_end(visit, server):
    page = visit(server)
    ask(page, COUNT)
    pages = page.get_by_role("navigation", name="Pages of triples")
    expect(pages).to_contain_text("1–200 of 253")
    pages.get_by_role("link", name="Next").click()
    expect(pages).to_contain_text("201–253 of 253")
    assert len(rows(page, "Supporting triples")) == 53
