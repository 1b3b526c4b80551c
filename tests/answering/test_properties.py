"""What holds for any question, checked against rdflib's reading of the export."""

import pytest
import rdflib
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kbqa import KnowledgeBase
from kbqa.training import annotated
from kbqa_ingest import load

PHRASES = st.sampled_from(
    [
        *(
            "who",
            "what is the",
            "where was",
            "which",
            "tell me about",
            "in",
            "of",
            "and",
            "not",
            "'s",
            ",",
            "?",
        ),
        *("born", "married to", "population", "directed", "lakes", "city", "runs", "area", "nationality"),
        *(
            "Fairhaven",
            "Tessel",
            "Eastmark",
            "Olan Reik",
            "Zoe",
            "Thackeray",
            "Salt Roads 2",
            "1879",
            "Norway",
        ),
        "Norvane Shipping",
    ]
)


@pytest.fixture(scope="module")
def exported(town):
    return rdflib.Graph().parse(data="".join(town.export()), format="nt")


def text_of(item):
    return item.id or item.label


@settings(max_examples=80)
@given(st.lists(PHRASES, min_size=1, max_size=6).map(" ".join))
@example("Which lakes are in Eastmark?")
@example("Who is Zoë Marchetti-Lund married to?")
@example("Which people from Norway were born in Fairhaven, Westmark?")
def test_the_sparql_gives_the_answers_and_the_triples_are_stored(town, exported, question):
    reply = town.ask(question, min_confidence=0)
    assert bool(reply.answers) != bool(reply.reason)
    assert reply.total == len(reply.answers)
    is_list = bool(reply.sparql) and reply.sparql.startswith("SELECT DISTINCT")
    if is_list:
        assert {str(row[0]) for row in exported.query(reply.sparql)} == set(map(text_of, reply.answers))
    stored = {tuple("_" if isinstance(t, rdflib.BNode) else str(t) for t in triple) for triple in exported}
    for answer in reply.answers:
        is_named = is_list and f"<{answer.id}>" in reply.sparql
        assert answer.triples or not is_list or is_named or "MINUS" in reply.sparql
        assert not text_of(answer).startswith("_:")
        for triple in answer.triples:
            texts = map(text_of, (triple.subject, triple.relation, triple.object))
            assert tuple("_" if text.startswith("_:") else text for text in texts) in stored


@settings(max_examples=80)
@given(
    st.lists(PHRASES | st.text(st.characters(exclude_categories=["Cs"]), max_size=12), max_size=8).map(
        " ".join
    )
)
@example("中" * 490)
@example("a " * 245)
@example("ﷺ" * 400)
@example("[SEP] [MASK] Olan Reik")
@example("İİİİ where was Olan Reik born")
@example("한국어" * 160 + " Olan Reik")
def test_any_text_gets_a_reply(town, text):
    reply = town.ask(f"{text}?")
    assert 0 <= reply.confidence <= 1
    assert bool(reply.answers) != bool(reply.reason)


def test_quotes_braces_and_backslashes_stay_text_in_sparql(kb_of):
    kb = kb_of("a.nt", '<http://e.org/Low_Tide> <http://e.org/motto> "calm \\" } \\\\ seas" .\n')
    reply = kb.ask("What has the motto calm seas?", min_confidence=0)
    graph = rdflib.Graph().parse(data="".join(kb.export()), format="nt")
    assert [str(row[0]) for row in graph.query(reply.sparql)] == ["http://e.org/Low_Tide"]


@pytest.mark.parametrize("domain", annotated.domains(held_back=True)[::9], ids=lambda domain: domain.name)
def test_any_query_that_the_parser_offers_can_be_told(domain, tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        load(kb, *annotated.graph_files(domain))
        for entry in [*annotated.entries(domain)][::4]:
            reply = kb.ask(question := entry.wordings[0], min_confidence=0)
            for other in (reply, *(kb.ask(question, reading=each.id) for each in reply.alternatives)):
                assert bool(other.answers) != bool(other.reason)
