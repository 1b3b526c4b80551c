import pytest

from kbqa import KnowledgeBase
from kbqa_ingest import load

FLATS = """\
name,rent,discount,listed,heating
Ash Court,$400/mo,0,2024-04-15,Gas boiler
Elm Court,$900/mo,50,2024-04-20,Oil boiler
Oak Court,$1200/mo,20,2024-05-02,Stove
Yew Court,$1300/mo,0,2024-02-02,Gas boiler

Last updated 3 June 2024 by the office
"""


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flats")
    (folder / "flats.csv").write_text(FLATS)
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "flats.csv")
        yield kb


def test_a_bound_for_the_stored_span_is_answered(kb):
    reply = kb.ask("Which flats have a rent under $500 per month?", min_confidence=0)
    assert [each.label for each in reply.answers] == ["Ash Court"]


@pytest.mark.parametrize("span", [" per year", " a year", "/yr", " weekly"])
def test_a_bound_for_another_span_is_declined(kb, span):
    reply = kb.ask(f"Which flats have a rent under $5000{span}?", min_confidence=0)
    assert reply.reason == '"rent" is given per month. Ask for it per month.'


def given(kb, question):
    return [each.label for each in kb.ask(question, min_confidence=0).answers]


def test_a_zero_is_not_taken_for_having_one(kb):
    assert given(kb, "How many flats have a discount?") in ([], ["2"])
    assert given(kb, "How many flats have no discount?") in ([], ["2"])


def test_a_day_without_a_year_is_not_taken_for_its_month(kb):
    assert given(kb, "How many flats were listed in April?") == ["2"]
    assert given(kb, "How many flats were listed in Feb?") == ["1"]
    assert given(kb, "How many flats were listed on April 15?") != ["2"]


def test_a_plural_means_every_value_that_holds_its_singular(kb):
    assert given(kb, "How many flats have boilers for heating?") == ["3"]


def test_a_closing_stamp_is_no_row(kb):
    assert given(kb, "How many flats are there?") == ["4"]
