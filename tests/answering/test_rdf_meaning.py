"""Questions get what RDF's own terms mean. Model-written."""

import pytest

from kbqa import KnowledgeBase
from kbqa.answering.amending import with_years_of_quarters
from kbqa.answering.verification import check_borne_out
from kbqa.errors import Unanswerable
from kbqa.notation.reading import read_query
from kbqa.query.execution import Executor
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


PEOPLE = (
    "id,name,age,city\n1,John Smith,30,Oslo\n2,John Smith,50,Bergen\n3,Ann Lee,41,Oslo\n4,Bo Dahl,22,Oslo\n"
)


def test_namesakes_answer_a_yes_or_no_only_where_they_agree(kb_of):
    kb = kb_of("people.csv", PEOPLE)
    assert answers(kb, "Is John Smith older than 20?") == "yes"
    assert answers(kb, "Is John Smith older than 60?") == "no"
    for question in ("Is John Smith older than 40?", "Does John Smith live in Oslo?"):
        assert '2 rows are called "John Smith"' in kb.ask(question).reason


def test_rows_without_a_key_may_be_records_of_one_person(kb_of):
    prizes = "name,year\nMarie Curie,1903\nMarie Curie,1911\nNiels Bohr,1922\nPierre Curie,1903\n"
    assert answers(kb_of("prizes.csv", prizes), "Is the year of Marie Curie 1911?") == "yes"


def test_nothing_is_said_of_all_where_there_are_none(kb_of):
    with kb_of("people.csv", PEOPLE).store.snapshot() as graph:
        executor = Executor(graph)
        some, none = (
            read_query(f'not has(owners(age).where(age > {age}, city != "Bergen"))', executor)
            for age in (45, 60)
        )
        check_borne_out(some, executor.run(some), executor)
        with pytest.raises(Unanswerable, match="none of those"):
            check_borne_out(none, executor.run(none), executor)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which region is Karsvik in?", "Westfold"),
        ("Where is Karsvik located?", "Norvania; Westfold"),
    ],
)
def test_a_transitive_relation_keeps_the_type_that_is_asked_for(harbour, question, expected):
    reply = harbour.ask(question, min_confidence=0)
    assert "; ".join(sorted(each.label for each in reply.answers)) == expected


def test_a_place_in_a_list_is_not_guessed(harbour):
    assert not harbour.ask("Who is the second officer of Alba?").answers


SALES = "order id,date,amount\n1,1949-02-01,5\n2,2024-02-01,7\n3,2024-03-01,1\n4,2024-07-01,2\n"


def test_the_quarters_of_different_years_stay_apart(kb_of):
    with kb_of("orders.csv", SALES).store.snapshot() as graph:
        executor = Executor(graph)

        def totals(orders):
            query = read_query(f"{orders}.group(quarter(date)).select(key, sum(it, amount))", executor)
            rows = executor.run(with_years_of_quarters(query, executor)).rows
            return [" ".join(cell.node.label for cell in row.cells) for row in rows]

        assert totals("order") == ["1949 1 5", "2024 1 8", "2024 3 2"]
        assert totals("order.where(date == 2024)") == ["1 8", "3 2"]


def test_dates_in_a_question(kb_of):
    kb = kb_of("orders.csv", SALES)
    assert answers(kb, "How many orders are pre-1950?") == "1"
    assert answers(kb, "How many post-1950 orders are there?") == "3"
    assert "2024-06-01 or 2024-01-06" in kb.ask("orders after 1/6/2024").reason


def test_the_moment_that_won_a_ranking_is_told_with_its_zone(harbour):
    assert "2024-01-01T00:30:00+02:00" in harbour.ask("Which ship has the earliest departure?").text
