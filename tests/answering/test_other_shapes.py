"""Tables, Freebase files and aliases, through the whole pipeline."""

import pytest

from kbqa.errors import QuestionError

STAFF = """First name,Surname,Department,Hired,Salary
John,Smith,Sales,2019-03-01,41000
John,Smith,Legal,2021-07-15,67000
Mara,Quist,Sales,2021-01-11,45000
Tomas,Berg,Research,2012-10-01,72000
"""
PRIZES = "Name;Year;Prize\nEva Lund;1903;Poetry\nEva Lund;1911;Drama\nPer Holm;1903;Drama\n"


def labels(reply):
    return sorted(answer.label for answer in reply.answers)


def test_a_value_serves_as_a_name(kb_of):
    assert labels(kb_of("staff.csv", STAFF).ask("Who works in Sales?")) == ["John Smith", "Mara Quist"]


def test_each_answer_shows_its_own_row(kb_of):
    answers = kb_of("staff.csv", STAFF).ask("What does John Smith earn?").answers
    assert sorted(answer.label for answer in answers) == ["41000", "67000"]
    assert len({answer.triples[0].subject.id for answer in answers}) == 2


def test_another_value_picks_the_row(kb_of):
    assert labels(kb_of("staff.csv", STAFF).ask("What is the salary of John Smith in Legal?")) == ["67000"]


def test_values_of_different_rows_do_not_mix(kb_of):
    kb = kb_of("prizes.csv", PRIZES)
    (answer,) = kb.ask("Who won Drama in 1903?").answers
    assert answer.label == "Per Holm"
    assert {triple.object.label for triple in answer.triples} == {"Drama", "1903"}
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
