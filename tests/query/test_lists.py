"""A relation that leads to an RDF list or container leads to its members."""

import pytest

from kbqa.errors import InputError
from kbqa.tree_json.writing import to_json
from kbqa.vocabulary import RDF

ROUTES = """
@prefix : <http://example.org/> . @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
:Alba a :Ship ; :stops ( :Oslo :Riga :Kiel ) ; :crew [ a rdf:Seq ; rdf:_1 :Ida ; rdf:_2 :Tom ] ;
    :legs ( 4 5 ) .
:Borea a :Ship ; :stops ( :Kiel ) ; :crew :Tom ; :legs ( 2 2 3 ) .
:Corva a :Ship ; :stops () ; :crew ( :Una :Ida ) .
"""


@pytest.fixture(scope="module")
def routes(graph_of):
    return graph_of({"routes.ttl": ROUTES})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"Alba".stops', "Kiel; Oslo; Riga"),
        ('"Kiel".inv(stops)', "Alba; Borea"),
        ('ship.where(stops == "Riga")', "Alba"),
        ("ship.select(it, count(stops))", "Alba, 3; Borea, 1; Corva, 0"),
        ("owners(stops)", "Alba; Borea"),
        ("ship.select(it, crew)", "Alba, Ida; Alba, Tom; Borea, Tom; Corva, Ida; Corva, Una"),
        ('"Tom".inv(crew)', "Alba; Borea"),
        ("owners(crew)", "Alba; Borea; Corva"),
        ('sum("Alba", legs)', "9"),
        ('max("Borea", legs)', "3"),
    ],
)
def test_every_member_is_reached(routes, query, expected):
    assert routes.answers(query) == expected


def test_a_member_that_comes_twice_is_not_added_once(routes):
    assert "twice" in routes.reason('sum("Borea", legs)')


def test_a_sent_tree_may_not_step_into_the_list(routes):
    tree = to_json(routes.tree('"Alba".stops'), routes.executor)
    with pytest.raises(InputError, match="straight to the members"):
        routes.kb.query(tree | {"path": [*tree["path"], RDF + "first"]})
