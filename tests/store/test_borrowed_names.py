"""Behaviour of every store: names that come through a SKOS-XL label or a redirect."""

import random
from contextlib import closing
from itertools import product

import pytest

from kbqa import KnowledgeBase
from kbqa.store import open_store
from kbqa.store.protocol import NodeKind
from kbqa.vocabulary import LABEL_LINKS, LITERAL_FORM, REDIRECT, SKOS_XL, WIKIBASE, WIKIDATA

from .graphs import LABEL, TYPE, batches, found, node, stored, text
from .test_writing import as_set, assert_like_a_fresh_load

PAGE = "http://dbpedia.org/resource/"
STATEMENT = WIKIDATA + "entity/statement/Q1-a"
PREFERRED, ALTERNATIVE, HIDDEN = LABEL_LINKS


def label(concept, link, id, form):
    return [(concept, link, id), (id, LITERAL_FORM, form), (id, TYPE, SKOS_XL + "Label")]


TRIPLES = [
    *label("_:cat", PREFERRED, "urn:x:cat_en", text("Cat", "en")),
    *label("_:cat", PREFERRED, "_:german", text("Katze", "de")),
    *label("_:cat", ALTERNATIVE, "_:other", text("Moggy", "en")),
    *label("_:cat", HIDDEN, "_:typo", text("Kat", "en")),
    ("_:typo", LABEL, text("Label 4")),
    ("_:unused", LITERAL_FORM, text("Cat")),
    ("_:unused", TYPE, SKOS_XL + "Label"),
    ("_:cat", "lifespan", text("15")),
    (PAGE + "Mumbai", "country", PAGE + "India"),
    (PAGE + "Bombay", REDIRECT, PAGE + "Mumbai"),
    (PAGE + "Bombay", LABEL, text("Bombay City", "en")),
    (PAGE + "Bombaim", REDIRECT, PAGE + "Bombay"),
    (PAGE + "Loop", REDIRECT, PAGE + "Loop"),
    (STATEMENT, WIKIDATA + "prop/statement/P19", PAGE + "India"),
    (STATEMENT, LABEL, text("Statement")),
    (STATEMENT, TYPE, WIKIBASE + "#Statement"),
    (STATEMENT, TYPE, WIKIBASE + "#BestRank"),
]


@pytest.fixture(scope="module")
def graph(graph_of):
    return graph_of(TRIPLES)


def test_labels_name_their_concept_and_nothing_else(graph):
    assert node(graph, "_:cat")[2:4] == (NodeKind.ENTITY, "Cat")
    assert [found(graph, name) for name in ("cat", "katze", "moggy", "kat")] == [["_:cat"]] * 4
    assert [graph.named([name])[name][0].is_alias for name in ("cat", "moggy")] == [False, True]
    assert found(graph, "caten") == found(graph, "label4") == []
    assert {node(graph, id).kind for id in ("urn:x:cat_en", "_:typo", "_:unused")} == {NodeKind.MEDIATOR}


def test_a_redirect_gives_its_names_to_its_target(graph):
    assert [found(graph, name) for name in ("bombay", "bombaycity", "bombaim")] == [[PAGE + "Mumbai"]] * 3
    assert node(graph, PAGE + "Mumbai").label == "Mumbai"
    assert graph.named(["bombay"])["bombay"][0].is_alias
    assert found(graph, "loop") == [PAGE + "Loop"]


def test_questions_are_offered_no_way_to_a_label_or_a_redirect(graph):
    ids = graph.node_keys(["_:cat", "_:other", PAGE + "Mumbai", PAGE + "Bombay"])
    relations = graph.relations()
    offered = {relations[step.relation].id for steps in graph.steps(ids.values()).values() for step in steps}
    assert offered == {"lifespan", "country", TYPE}
    assert graph.edges_between(ids.values(), ids.values()) == []
    assert len(graph.column(graph.relation_keys[REDIRECT]).subjects) == 3


def test_a_statement_and_its_classes_have_no_names(graph):
    assert found(graph, "statement") == found(graph, "bestrank") == []
    assert node(graph, STATEMENT).kind is NodeKind.MEDIATOR


def test_the_export_is_what_was_loaded(graph):
    assert sorted(stored(graph), key=repr) == sorted(as_set(TRIPLES), key=repr)


def test_questions_use_borrowed_names(tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.store.write(batches(TRIPLES))
        replies = map(kb.ask, ["What is the lifespan of a moggy?", "What country is Bombay in?"])
        assert [[answer.label for answer in reply.answers] for reply in replies] == [["15"], ["India"]]
        assert not kb.ask("What type is Cat?").answers


def test_the_order_of_additions_and_removals_does_not_matter(new_location, examples):
    ids, names = [*(PAGE + name for name in "ABCDEF"), "_:g", "_:h"], [text("Ash"), text("Birke", "de")]
    pool = [
        *product(ids, [REDIRECT, REDIRECT, PREFERRED, ALTERNATIVE], ids),
        *product(ids, [LABEL, LITERAL_FORM] * 3, names),
    ]
    for draw in map(random.Random, range(examples(6))):
        chosen, triples = draw.sample(pool, 18), set()
        with closing(open_store(new_location())) as store:
            for size in (12, 6, 2, 1):
                added = as_set(draw.sample(chosen, size))
                removed = as_set(draw.sample(chosen, 3)) - added
                store.write(batches(sorted(added, key=repr)), removals=batches(sorted(removed, key=repr)))
                triples = (triples | added) - removed
            assert_like_a_fresh_load(store, triples, new_location(), ["Ash", "Birke", *"ABCDEF"])
