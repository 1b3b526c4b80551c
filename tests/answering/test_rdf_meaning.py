"""Questions get what RDF's own terms mean. Model-written."""

import pytest

from kbqa import KnowledgeBase
from kbqa_ingest import load

HARBOUR = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
:Alba a :Ship ; :insured "1"^^xsd:boolean ; :homePort :Karsvik ; :stops ( :Karsvik :Dunmere :Tollen ) ;
    :officers [ a rdf:Seq ; rdf:_1 :Ida_Venn ; rdf:_2 :Tom_Reik ] ;
    :departure "2024-01-01T00:30:00+02:00"^^xsd:dateTime .
:Borea a :Ship ; :insured "0"^^xsd:boolean ; :homePort :Dunmere ; :stops ( :Dunmere ) ;
    :departure "2024-03-31T22:30:00-05:00"^^xsd:dateTime .
:Delfin a :Ship ; :insured true .
:Corva :homePort :Tollen . :homePort rdfs:domain :Ship .
:Boat owl:equivalentClass [ owl:unionOf ( :Yacht :Dinghy ) ] .
:Ketch owl:equivalentClass [ owl:intersectionOf ( :Yacht [ owl:onProperty :masts ; owl:hasValue 2 ] ) ] .
:Elva a :Yacht ; :masts 2 . :Fram a :Dinghy . :Gull a :Ketch .
:locatedIn a owl:TransitiveProperty . :Karsvik a :Port ; :locatedIn :Westfold .
:Westfold a :Region ; :locatedIn :Norvania . :Norvania a :Country .
"""


@pytest.fixture(scope="module")
def harbour(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbour")
    (folder / "harbour.ttl").write_text(HARBOUR)
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "harbour.ttl")
        yield kb


def answers(kb, question):
    reply = kb.ask(question)
    return (
        "; ".join(sorted(", ".join(cell.label for cell in each.cells) for each in reply.answers))
        or reply.reason
    )


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Is Borea insured?", "no"),
        ("Is Alba insured?", "yes"),
        ("Is Delfin insured?", "yes"),
        ("Count the insured ships", "2"),
    ],
)
def test_a_truth_value_may_be_a_digit(harbour, question, expected):
    assert answers(harbour, question) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What are the stops of Alba?", "Dunmere; Karsvik; Tollen"),
        ("How many stops does Alba have?", "3"),
        ("Who are the officers of Alba?", "Ida Venn; Tom Reik"),
        ("Which ship has the most stops?", "Alba"),
    ],
)
def test_a_list_gives_all_its_members(harbour, question, expected):
    assert answers(harbour, question) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which ships have a departure on 1 January 2024?", "Alba"),
        ("Was the departure of Alba on 1 January 2024?", "yes"),
        ("Was the departure of Alba on 31 December 2023?", "no"),
        ("How many ships have a departure in March 2024?", "1"),
    ],
)
def test_a_moment_falls_on_the_day_that_is_written(harbour, question, expected):
    assert answers(harbour, question) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many boats are there?", "3"),
        ("Is Gull a yacht?", "yes"),
        ("Is Fram a yacht?", "no"),
        ("Is Fram a ketch?", "no"),
        ("Is Karsvik a ship?", "no"),
    ],
)
def test_a_class_is_inferred_from_unions_and_intersections(harbour, question, expected):
    assert answers(harbour, question) == expected


@pytest.mark.parametrize("question", ["Is Corva a ship?", "Is Elva a ketch?"])
def test_a_class_that_another_axiom_may_imply_is_not_denied(harbour, question):
    assert "may imply" in harbour.ask(question).reason
