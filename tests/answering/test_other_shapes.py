"""Tables, Freebase files and aliases, through the whole pipeline."""

import pytest
import rdflib

from kbqa.errors import QuestionError

STAFF = """First name,Surname,Department,Hired,Salary
John,Smith,Sales,2019-03-01,41000
John,Smith,Legal,2021-07-15,67000
Mara,Quist,Sales,2021-01-11,45000
Tomas,Berg,Research,2012-10-01,72000
"""
PRIZES = "Name;Year;Prize\nEva Lund;1903;Poetry\nEva Lund;1911;Drama\nPer Holm;1903;Drama\n"
WIKIDATA = """@prefix wd: <http://www.wikidata.org/entity/> . @prefix p: <http://www.wikidata.org/prop/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
wd:P19 rdfs:label "place of birth"@en .
wd:Q1 rdfs:label "Eva Lund"@en ; wdt:P19 wd:Q2 ; p:P19 [ ps:P19 wd:Q2 ], [ ps:P19 wd:Q3 ] .
wd:Q2 rdfs:label "Tessel"@en . wd:Q3 rdfs:label "Fairhaven"@en .
"""


def labels(reply):
    return sorted(answer.label for answer in reply.answers)


def test_a_value_serves_as_a_name(kb_of):
    assert labels(kb_of("staff.csv", STAFF).ask("Who works in Sales?")) == ["John Smith", "Mara Quist"]


def test_each_answer_shows_its_own_row(kb_of):
    answers = kb_of("staff.csv", STAFF).ask("What does John Smith earn?").answers
    assert sorted(answer.label for answer in answers) == ["41000", "67000"]
    assert len({answer.triples[0].subject.id for answer in answers}) == 2
    assert {"2019-03-01", "2021-07-15"} <= {
        triple.object.label for answer in answers for triple in answer.triples
    }


def test_a_code_names_its_row(kb_of):
    kb = kb_of(
        "parts.csv", "SKU,Product,Price,Supplier\nA-100,Brake Pad,24.99,Norvane\nB-200,Oil Filter,8.99,Pike\n"
    )
    assert labels(kb.ask("What is the price of a100?")) == ["24.99"]
    assert labels(kb.ask("Who supplies B-200?")) == ["Pike"]


def test_direction_follows_the_grammar(kb_of):
    kb = kb_of("family.tsv", "Ann\tparent_of\tBen\nBen\tparent_of\tCal\nCal\tmanager\tDot\n")
    for question in ("Who is Ben's parent?", "Who is the parent of Ben?"):
        assert labels(kb.ask(question)) in ([], ["Ann"])
        assert labels(kb.ask(question, min_confidence=0)) == ["Ann"]
    assert labels(kb.ask("Who is Cal's manager?")) == ["Dot"]
    assert labels(kb.ask("Who does Dot manage?")) == ["Cal"]
    assert "Dot" not in labels(kb.ask("Who does Cal manage?"))
    assert labels(kb.ask("Who are Ann's parents?")) == labels(kb.ask("Who is Dot's manager?")) == []


def test_a_mutual_fact_is_read_both_ways(kb_of):
    kb = kb_of("map.tsv", "Norland\tborders\tEastmark\nWestmark\tborders\tNorland\n")
    reply = kb.ask("What borders Norland?")
    assert labels(reply) == ["Eastmark", "Westmark"]
    assert len(rdflib.Graph().parse(data="".join(kb.export()), format="nt").query(reply.sparql)) == 2


@pytest.mark.parametrize(
    "question", ["Who is the mayor of Sales?", "What is the weather in Legal?", "When was Mara Quist born?"]
)
def test_the_only_relation_of_its_kind_does_not_answer_everything(kb_of, question):
    assert kb_of("staff.csv", STAFF).ask(question).answers == []


def test_wikidatas_direct_claim_beats_a_deprecated_statement(kb_of):
    kb = kb_of("wikidata.ttl", WIKIDATA)
    assert labels(kb.ask("Where was Eva Lund born?")) == ["Tessel"]


def test_another_value_picks_the_row(kb_of):
    assert labels(kb_of("staff.csv", STAFF).ask("What is the salary of John Smith in Legal?")) == ["67000"]


def test_values_of_different_rows_do_not_mix(kb_of):
    kb = kb_of("prizes.csv", PRIZES)
    (answer,) = kb.ask("Who won Drama in 1903?").answers
    assert answer.label == "Per Holm"
    assert {triple.object.label for triple in answer.triples} >= {"Drama", "1903"}
    assert kb.ask("Who won Poetry in 1911?").answers == []


def test_freebase_facts_and_names_meet(kb_of):
    site = "www.freebase.com"
    kb_of("facts.txt", f"{site}/m/0a1\t{site}/book/author/works_written\t{site}/m/0b1 {site}/m/0b2\n")
    names = {"0a1": "eva o ' lund , jr .", "0b1": "low tide", "0b2": "the long quay"}
    kb = kb_of(
        "names.txt", "".join(f'<fb:m.{id}>\t<fb:type.object.name>\t"{n}"\t.\n' for id, n in names.items())
    )
    assert labels(kb.ask("What did Eva O'Lund, Jr. write?")) == ["low tide", "the long quay"]
    assert labels(kb.ask("Who wrote Low Tide?")) == ["eva o ' lund , jr ."]


def test_aliases_need_no_training(kb_of):
    kb = kb_of("facts.tsv", "Kestrel\tzq7\tMara Quist\nKestrel\tzq8\tTomas Berg\nOsprey\tzq7\tTomas Berg\n")
    assert kb.ask("Who is the reviewer of Project Falcon?").answers == []
    kb.add_alias("zq8", "reviewer")
    kb.add_alias("Kestrel", "Project Falcon")
    assert labels(kb.ask("Who is the reviewer of Project Falcon?")) == ["Tomas Berg"]


def test_a_load_shows_in_the_next_answer(kb_of):
    kb = kb_of("a.tsv", "Low Tide\tauthor\tEva Lund\n", format="triples")
    assert labels(kb.ask("Who wrote Low Tide?")) == ["Eva Lund"]
    kb_of(
        "b.tsv",
        "Low Tide\tpublisher\tQuay Books\nLow Tide\tauthor\tPer Holm\n",
        format="triples",
        replace=True,
    )
    assert labels(kb.ask("Who wrote Low Tide?")) == ["Per Holm"]


@pytest.mark.parametrize(
    ("question", "options", "message"),
    [
        (" \n", {}, "empty"),
        ("x" * 501, {}, "500"),
        ("who is \ud800", {}, "Unicode"),
        ("Who is Olan Reik?", {"limit": 0}, "limit"),
        ("Who is Olan Reik?", {"min_confidence": float("nan")}, "min_confidence"),
        ("Who is Olan Reik?", {"reading": "nope"}, "no reading"),
    ],
)
def test_bad_questions_get_a_clear_error(town, question, options, message):
    with pytest.raises(QuestionError, match=message):
        town.ask(question, **options)


def test_a_type_is_not_dropped_on_a_hub(kb_of):
    places = [("City", f"Town_{number}") for number in range(2500)] + [("Lake", "Greywater")]
    kb = kb_of(
        "map.tsv", "".join(f"{name}\tlocated_in\tNorland\n{name}\ttype\t{kind}\n" for kind, name in places)
    )
    assert labels(kb.ask("Which lakes are in Norland?")) in ([], ["Greywater"])
    assert kb.ask("What is located in Norland?", limit=1).total == len(places)


def test_a_bare_plural_type_tells_the_relation(kb_of):
    facts = ["Norland border Eastmark", "Eastmark border Norland", "Orra traverse Norland", "Orra type River"]
    facts += ["Norland type State", "Eastmark type State", "Yelva traverse Eastmark", "Yelva type River"]
    kb = kb_of("map.tsv", "".join(fact.replace(" ", "\t") + "\n" for fact in facts))
    assert labels(kb.ask("rivers in Norland")) == ["Orra"]
