import pytest

from kbqa import KnowledgeBase
from kbqa_ingest import load


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flats")
    (folder / "flats.csv").write_text("name,rent\nAsh Court,$400/mo\nElm Court,$900/mo\nOak Court,$1200/mo\n")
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
