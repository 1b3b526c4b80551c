"""Texts in several languages, aliases and descriptions."""

import pytest

TERMS = """
@prefix : <http://example.org/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:Tea a :Term ; skos:prefLabel "Tea" ;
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
