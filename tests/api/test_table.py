"""Sorted pages of rows, the CSV, and what helps to show them."""

import random
from decimal import Decimal

import pytest
from fastapi.testclient import TestClient

from kbqa import KnowledgeBase
from kbqa.reply import Answer, Item, Reply
from kbqa.sorting import sorted_places, table_of
from kbqa.tabulating import to_csv
from kbqa_api.server import tabulating
from kbqa_api.server.app import create_app
from kbqa_api.server.settings import Settings

from ..answering.replies import reply_to
from .test_rows import TABLE, kb  # noqa: F401 - a fixture


@pytest.fixture(scope="module")
def client(kb):  # noqa: F811
    return TestClient(create_app(kb, Settings(max_answers=10)), "http://localhost")


@pytest.fixture(scope="module")
def all_items(kb):  # noqa: F811
    return reply_to(kb, "item.select(it, price, added)")


def reply_of(labels):
    cells = [None if label is None else Item(id=None, label=label) for label in labels]
    answers = [Answer(id=None, label="", cells=[cell], triples=[]) for cell in cells]
    return Reply.declined("", "").model_copy(update={"columns": ["x"], "answers": answers})


@pytest.mark.parametrize(
    "rising",
    [
        ["-10", "-9.5", "2", "10", "1,200", "1e4", "9007199254740992", "9007199254740993"],
        ["$9", "$12.50", "$1,000"],
        ["900 g", "1 kg", "3 lb"],
        ["-0044-03-15", "0800-12-25", "2023-12", "2024-03-05", "2024-03-05T09:00:00Z", "1 April 2024"],
        ["alpha", "Émile", "Room 9", "room 10", "Zoë"],
    ],
)
def test_cells_sort_by_value_and_missing_ones_come_last(rising):
    labels = [*rising, None]
    random.Random(0).shuffle(labels)
    for descending in (False, True):
        places = sorted_places(reply_of(labels).answers, 0, descending)
        assert [labels[at] for at in places] == [*sorted(rising, key=rising.index, reverse=descending), None]


@pytest.mark.parametrize(
    ("labels", "kind", "values"),
    [
        (["2 kg", "500 g", None, "n/a"], "number", [2, 0.5, None, None]),
        (["2024-01", "2024-07-01"], "date", [2024, 2024.5]),
        (["$5", "€5"], "text", [None, None]),
        (["007", "12"], "text", [None, None]),
    ],
)
def test_only_cells_that_read_alike_give_numbers_for_a_chart(labels, kind, values):
    table = table_of(reply_of(labels), range(len(labels)))
    assert (table.columns[0].kind, [row.values[0] for row in table.rows]) == (kind, values)


def test_pages_are_cut_from_all_the_sorted_rows(client, all_items, monkeypatch):
    monkeypatch.setattr(tabulating, "MAX_PAGE", 100)
    asked = {"tree": all_items.tree, "sort": 1, "descending": True, "limit": 100}
    pages = [client.post("/v1/table", json={**asked, "offset": at}).json() for at in (0, 100, 200, 300)]
    rows = [row for page in pages for row in page["rows"]]
    prices = sorted((Decimal(each.cells[1].label[1:]) for each in all_items.answers), reverse=True)
    assert [row["values"][1] for row in rows] == prices
    assert {page["total"] for page in pages} == {253}
    assert [row["cells"][0]["id"] for row in rows] == [all_items.answers[row["place"]].id for row in rows]
    assert client.post("/v1/table/csv", json={"tree": all_items.tree}).text == to_csv(all_items)


def test_the_csv_keeps_formulas_as_text(client, kb):  # noqa: F811
    response = client.post("/v1/table/csv", json={"tree": reply_to(kb, TABLE).tree})
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    assert "Lamp,-3,$12.50,2024-03-05,'=1+1,yes" in response.text


def test_what_cannot_be_tabulated_is_refused(client, all_items, problem, monkeypatch):
    tree = all_items.tree
    assert "either a question or a tree" in problem(client.post("/v1/table", json={}), 422)
    assert "no column 3" in problem(client.post("/v1/table", json={"tree": tree, "sort": 3}), 422)
    assert "no rows" in problem(client.post("/v1/table/csv", json={"question": "Where was she born?"}), 422)
    monkeypatch.setattr(tabulating, "MAX_ROWS", 200)
    assert "There are 253 rows" in client.post("/v1/table/csv", json={"tree": tree}).json()["detail"]
    assert len(client.post("/v1/table", json={"tree": tree, "offset": 250}).json()["rows"]) == 3


def test_namesakes_are_told_apart_and_unknown_ids_left_out(demo_kb):
    ids = [f"http://example.org/{name}" for name in ("Michael_Jordan", "Michael_I_Jordan", "nobody")]
    with KnowledgeBase(demo_kb) as demo:
        about = (
            TestClient(create_app(demo), "http://localhost").post("/v1/namesakes", json={"ids": ids}).json()
        )
    assert about["about"] == {
        ids[0]: "American basketball player",
        ids[1]: "American machine-learning researcher",
    }
