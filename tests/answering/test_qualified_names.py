import pytest

from kbqa.answering.answerer import Answerer
from kbqa.answering.qualified_names import without_qualifier
from kbqa.models.model import load_model

PLACES = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:ash1 a :Town ; rdfs:label "Ashby" ; :state :Norvania ; :population 300 .
:ash2 a :Town ; rdfs:label "Ashby" ; :state :Sudmark ; :population 900 .
:Korr a :Town ; :state :Norvania ; :population 5000 .
:Norvania a :State ; :capital :Korr ; :borders :Sudmark ; :population 70000 .
:Sudmark a :State ; :borders :Norvania ; :population 20000 .
:Ida_Venn a :Person ; :birthPlace :ash1 . :Per_Holm a :Person ; :birthPlace :ash2 .
:Eva_Lund a :Person ; :birthPlace :ash2 .
"""


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Tell me about Korr, Norvania", ["Town"]),
        ("Who was born in Ashby, Norvania?", ["Ida Venn"]),
        ("How many people were born in Ashby, Sudmark?", ["2"]),
        ("Is the population of Ashby, Sudmark over 500?", ["yes"]),
        ("Is the population of Ashby, Norvania over 500?", ["no"]),
    ],
)
def test_the_wider_name_says_which_is_meant(kb_of, question, expected):
    assert [each.label for each in kb_of("places.ttl", PLACES).ask(question).answers] == expected


@pytest.mark.parametrize("names", ["Norvania, Sudmark", "Norvania, Korr", "Korr, Norvania and Sudmark"])
def test_a_list_of_names_loses_none(kb_of, names):
    with kb_of("places.ttl", PLACES).store.snapshot() as graph:
        answerer = Answerer(load_model(), graph)
        search = answerer.search(f"What are the populations of {names}?", graph)
        assert without_qualifier(search, answerer.parser(search.executor).schema) is None
