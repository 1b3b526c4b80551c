import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa import KnowledgeBase, browsing
from kbqa.errors import InputError
from kbqa.store.protocol import Term
from kbqa_api.commands.serving import DEMO_GRAPH
from kbqa_ingest import load
from kbqa_ingest.statements import value_term, write_triples


@pytest.fixture(scope="module")
def kb(new_location):
    with KnowledgeBase(new_location()) as kb:
        load(kb, DEMO_GRAPH)
        yield kb


@pytest.mark.parametrize(
    ("text", "label", "match"),
    [
        ("david BECKHAM", "David Beckham", "name"),
        ("Ridley", "Ridley Scott", "partial"),
        ("Beckh", "David Beckham", "prefix"),
        ("RÍDLEY sc", "Ridley Scott", "prefix"),
        ("Ridly Scott", "Ridley Scott", "mistyped"),
        (" http://example.org/Leytonstone", "Leytonstone", "id"),
    ],
)
def test_search(kb, text, label, match):
    first = browsing.search_entities(kb, text).entities[0]
    assert (first.label, first.match) == (label, match)


def test_namesakes_are_told_apart_and_limited(kb):
    found = browsing.search_entities(kb, "Michael Jordan").entities
    assert len({each.description for each in found}) == 2
    assert browsing.search_entities(kb, "Michael Jordan", 1).entities == found[:1]


def test_namesakes_without_descriptions_are_told_apart_by_the_facts_in_which_they_differ(new_location):
    label = "http://www.w3.org/2000/01/rdf-schema#label"
    with KnowledgeBase(new_location()) as kb:
        for id, state in (("_:a", "Ohio"), ("_:b", "Oregon")):
            own = {label: value_term("Springfield"), "country": Term("USA"), "state": Term(state)}
            write_triples(kb, [(id, *each) for each in (*own.items(), ("mayor", Term(f"{id}1")))], "add")
        found = browsing.search_entities(kb, "springf").entities
    assert sorted(each.about for each in found) == ["state: Ohio", "state: Oregon"]


@pytest.mark.parametrize("text", ["Xqzzy", "?", '" OR *', "\ud800", "\0"], ids=ascii)
def test_a_search_that_finds_nothing(kb, text):
    assert browsing.search_entities(kb, text).entities == []


def test_bad_input(kb):
    with pytest.raises(browsing.UnknownEntity):
        browsing.entity_facts(kb, "nothing")
    with pytest.raises(InputError, match="limit"):
        browsing.entity_facts(kb, "http://example.org/Leytonstone", limit=0)
    with pytest.raises(InputError, match="200"):
        browsing.search_entities(kb, "x" * 201)


def test_statistics(kb):
    statistics = browsing.statistics(kb)
    counts = [each.facts for each in statistics.top_relations]
    assert counts == sorted(counts, reverse=True)
    assert sum(counts) == statistics.facts < statistics.triples == kb.info().triples


def pages(kb, id, limit):
    total = browsing.entity_facts(kb, id, 1).total
    found = [browsing.entity_facts(kb, id, limit, offset).triples for offset in range(0, total + 1, limit)]
    return [(t.subject.id, t.relation.id, t.object.id or t.object.label) for page in found for t in page]


OTHERS = ["Ash", "Birch", "Q1", "Q2", "Q3"]  # the last three are mediators if they have facts of their own
facts = st.sets(
    st.tuples(
        st.sampled_from(["Hub", *OTHERS]), st.sampled_from("pqr"), st.sampled_from(["Hub", "7", *OTHERS])
    )
).map(lambda drawn: sorted({("Hub", "p", "Ash"), *(fact for fact in drawn if fact[0] != fact[2])}))


def write(kb, facts):
    write_triples(kb, [(s, r, value_term(o) if o == "7" else Term(o)) for s, r, o in facts], "add")


@settings(max_examples=4)
@given(facts, st.integers(1, 4))
def test_pages_hold_each_fact_once_in_an_order_that_no_store_or_loading_changes(new_location, facts, limit):
    with (
        tempfile.TemporaryDirectory() as folder,
        KnowledgeBase(new_location()) as whole,
        KnowledgeBase(Path(folder, "b")) as in_parts,
    ):
        write(whole, facts)
        write(in_parts, facts[-1:])
        write(in_parts, facts[::-1])
        listed = pages(whole, "Hub", limit)
        assert listed == pages(in_parts, "Hub", 1000)
    assert sorted(listed) == [fact for fact in facts if "Hub" in fact]


def test_a_hub_leaves_out_nameless_ends_and_says_so(new_location, monkeypatch):
    monkeypatch.setattr(browsing, "MAX_SORTED_FACTS", 2)
    with KnowledgeBase(new_location()) as kb:
        write(kb, [(each, "p", "Hub") for each in OTHERS])
        assert pages(kb, "Hub", 1) == [("Ash", "p", "Hub"), ("Birch", "p", "Hub")]
        assert browsing.entity_facts(kb, "Hub").omitted == 3
