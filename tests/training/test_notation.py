"""The notation picks among things of one name."""

import pytest

from kbqa.errors import InputError
from kbqa.notation.reading import read_query
from kbqa.query import tree as t
from kbqa.query.execution import Page

NAMESAKES = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:s1 a :Stream; rdfs:label "Orra"; :length 12 .
:d1 a :District; rdfs:label "Orra"; :length 3 .
:d2 a :District; rdfs:label "Vell"; :length 5; :code "V-9" .
"""


@pytest.fixture(scope="module")
def executor(executor_of):
    return executor_of(NAMESAKES)


@pytest.mark.parametrize(
    ("thing", "lengths"), [('stream("Orra")', {"12"}), ('district("Orra")', {"3"}), ('"Orra"', {"12", "3"})]
)
def test_a_type_picks_one_of_two_namesakes(executor, thing, lengths):
    assert isinstance(read_query(thing, executor), t.Things)
    rows = executor.run(read_query(f"{thing}.length", executor), Page()).rows
    assert {row.cells[0].node.label for row in rows} == lengths


def test_a_name_of_another_type_is_refused(executor):
    with pytest.raises(InputError, match="No stream in the graph is called 'Vell'"):
        read_query('stream("Vell")', executor)


def test_a_step_from_a_code_starts_at_the_thing_that_has_it(executor):
    assert read_query('"V-9".length', executor) == read_query('"Vell".length', executor)
