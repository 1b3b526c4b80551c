"""Texts in several languages, aliases and descriptions."""

from dataclasses import replace

import pytest

from kbqa.query import narrowing
from kbqa.tree_json.writing import to_json

TERMS = """
@prefix : <http://example.org/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:Tea a :Term ; skos:prefLabel "Tea", "Tee"@de-AT, "Te"@del ;
    skos:scopeNote "Leaves only"@en, "Feuilles"@fr, "Hojas"@es ; skos:altLabel "Cha"@en, "Thé"@fr ;
    skos:definition "A brew"@en-GB, "Une infusion"@fr ; :review [ :words "Fine", "Bon"@fr ; :stars 4 ] .
:Mate a :Term ; skos:prefLabel "Mate" ; skos:scopeNote "Hojas"@es, "Folhas"@pt ; skos:altLabel "Cimarrón"@es ;
    skos:definition "Una infusión"@es .
"""


@pytest.fixture(scope="module")
def terms(graph_of):
    return graph_of({"terms.ttl": TERMS})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"Tea".scope_note', "Leaves only"),
        ('"Mate".scope_note', "Folhas; Hojas"),
        ("term.scope_note", "Folhas; Hojas; Leaves only"),
        ("term.select(it, scope_note)", "Mate, Folhas; Mate, Hojas; Tea, Leaves only"),
        ("term.select(it, count(scope_note))", "Mate, 2; Tea, 1"),
        ('"Tea".review.words', "Fine"),
        ('term.where(scope_note == "Hojas")', "Mate; Tea"),
        ('term.where(contains(scope_note, "feuil"))', "Tea"),
        ('"Feuilles".inv(scope_note)', "Tea"),
        ("term.synonym", "Cha"),
        ('"Tea".definition', "A brew"),
        ("term.select(it, definition)", "Mate, Una infusión; Tea, A brew"),
        ('term.where(contains(definition, "une"))', "Tea"),
    ],
)
def test_english_is_given_where_there_is_some_and_any_language_is_searched(terms, query, expected):
    assert terms.answers(query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"Tea".name.lang("de")', "Tee"),
        ('"Tea".name.lang("DE-at")', "Tee"),
        ('"Tea".name.lang("de-CH")', ""),
        ('"Mate".name.lang("de")', ""),
        ('"Tea".scope_note.lang("fr")', "Feuilles"),
        ('"Tea".review.words.lang("de")', ""),
        ('"Tea".review.lang("fr")', ""),
        ('term.definition.lang("en")', "A brew"),
        ('term.select(it, synonym.lang("es"))', "Mate, Cimarrón; Tea, null"),
        ('term.where(not has(scope_note.lang("pt")))', "Tea"),
        ('term.where(scope_note.lang("es") == "Hojas")', "Mate; Tea"),
        ('term.where(scope_note.lang("fr") == "Hojas")', ""),
        ('term.where(scope_note.lang("fr") == "Feuilles")', "Tea"),
    ],
)
def test_a_step_in_one_language_gives_no_other(terms, monkeypatch, query, expected):
    assert terms.answers(query) == expected
    for limit in ("_FEW_FACTS", "_NARROWER"):
        monkeypatch.setattr(narrowing, limit, 0)
    assert terms.answers(query) == expected


def test_a_path_across_a_mediator_takes_the_language_at_its_end(terms):
    words = terms.tree('"Tea".review.words.lang("fr")')
    path = (*words.source.path, *words.path)
    assert terms.answers(replace(words, source=words.source.source, path=path)) == "Bon"


@pytest.mark.parametrize("tag", ["", "*", "de_AT", "de\\n"])
def test_a_language_must_be_a_tag(terms, tag):
    assert "no tag" in terms.reason(f'"Tea".name.lang("{tag}")')


@pytest.mark.parametrize(
    ("query", "told"),
    [
        ('"Tea".name.lang("de")', "The name of Tea in German is Tee."),
        ('"Tea".scope_note.lang("fr")', "The scope note of Tea in French is Feuilles."),
        ('count("Tea".synonym.lang("fr"))', "Tea has 1 synonym in French."),
        ('term.where(has(scope_note.lang("pt")))', "The term with a scope note in Portuguese is Mate."),
        (
            'term.where(scope_note.lang("fr") == "Feuilles")',
            "The term whose scope note in French is Feuilles is Tea.",
        ),
        ('"Mate".name.lang("de")', "The graph has no match for the name of Mate in German."),
        ('"Mate".name.lang("x-own")', "The graph has no match for the name of Mate in the language x-own."),
    ],
)
def test_a_sent_tree_is_told_with_its_language(terms, query, told):
    reply = terms.kb.query(to_json(terms.tree(query), terms.executor))
    assert (reply.text if reply.answers else reply.reason) == told


def test_one_translation_among_many_texts_is_left_out_and_told(graph_of):
    mottos = "".join(f':t{at} a :Town ; :motto "Motto {at}" .' for at in range(300))
    graph = graph_of({"towns.ttl": f'@prefix : <http://example.org/> . {mottos} :t77 :motto "Spruch"@de .'})
    assert graph.answers("count(town.motto)") == "300"
    reply = graph.kb.query(to_json(graph.tree("count(town.motto)"), graph.executor))
    assert reply.text.endswith("This leaves out texts in other languages.")
