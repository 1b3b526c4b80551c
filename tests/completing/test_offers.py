"""Names and questions that go on from a text, on both stores."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa import KnowledgeBase, names
from kbqa.completing import complete
from kbqa.errors import InputError
from kbqa_api.commands.serving import DEMO_GRAPH
from kbqa_api.lookup import find_id
from kbqa_ingest import load


def offered(kb, text, kind="question", limit=20):
    return [each.text for each in complete(kb, text, limit).completions if each.kind == kind]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Lun", "Zoë Lund"),
        ("tell me about zoe l", "tell me about Zoë Lund"),
        ("EAMON", "Éamon Idris"),
        ("anything in cela", "anything in celadon"),
        ("how old are the pot", "how old are the potters"),
        ("Ida's date o", "Ida's date of birth"),
        ("Petra", "Petra <b>{}</b> Holm"),
    ],
)
def test_a_name_is_completed(potters, text, name):
    assert offered(potters, text, "name")[0] == name


def test_the_longest_run_of_words_names_one_thing(potters):
    assert offered(potters, "Olan ", "name") == offered(potters, "Olan R", "name") == ["Olan Reik"]
    assert offered(potters, "Blue H", "name") == ["Blue Heron"]


def test_only_what_fits_the_question_is_offered_for_its_name(potters):
    texts = [each.text for each in complete(potters, "Which studios are in Po").completions]
    assert texts == ["Which studios are in Portugal?"]


def test_namesakes_are_one_offer_that_tells_them_apart(potters):
    (offer,) = (each for each in complete(potters, "Reik").completions if each.kind == "name")
    assert re.fullmatch(r"potter; \w+: Northlight \| potter; \w+: Tin Lantern", offer.about)


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("What is the salary of Zo", "What is the salary of Zoë Lund?"),
        ("when was mara", "When was Mara Quill born?"),
        ("Which potters have the glaze sh", "Which potters have the glaze shino?"),
        ("which studios are in Por", "Which studios are in Portugal?"),
        ("How many pot", "How many potters are there?"),
        ("Which potter has the high", "Which potter has the highest salary?"),
        ("What is the total sal", "What is the total salary of potters by studio?"),
        ("Which potters have a salary over 45,000", "Which potters have a salary over 45,000?"),
        ("How many potters were born after 1980", "How many potters were born after 1980?"),
        ("What is the salary of Petra", "What is the salary of Petra <b>{}</b> Holm?"),
    ],
)
def test_a_question_goes_on_from_the_very_words(potters, text, question):
    questions, start = offered(potters, text), " ".join(names.words(text)[:3])
    assert question in questions
    assert all(" ".join(names.words(each)).startswith(start) for each in questions)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Quill salary", {"mara", "quill", "salary"}),
        ("mean salary per glaze", {"average", "salary", "glaze"}),
    ],
)
def test_a_terse_text_gets_questions_that_hold_its_words(potters, text, words):
    questions = offered(potters, text)
    assert questions and all(words <= set(names.words(each)) for each in questions)


@pytest.mark.parametrize(
    "text",
    [
        "What is the country of Ida V",
        "What is the shoe size of Ida",
        "Which potters have a salary over 99000",
        "Which potters are not in ",
    ],
)
def test_no_question_is_offered_that_the_graph_cannot_answer(potters, text):
    assert offered(potters, text) == []


def test_most_offers_are_answered_and_none_comes_twice(potters):
    lists = [offered(potters, text, limit=6) for text in ("", "Wh", "How many ", "Ida", "What is the av")]
    assert all(len(set(each)) == len(each) >= 3 for each in lists)
    replies = potters.ask_many({question for each in lists for question in each})
    assert sum(bool(each.answers) for each in replies) >= 0.8 * len(replies)


def test_the_first_offers_ask_different_things(potters):
    replies = potters.ask_many(offered(potters, "", limit=6), min_confidence=0)
    assert len({each.sparql for each in replies}) == 6


PIECES = [
    "What ",
    "is ",
    "the ",
    "salary ",
    "of ",
    "Ida",
    "Zo",
    "½",
    "9",
    ",",
    ".",
    '"',
    "*",
    "{}",
    "%",
    "\0",
    " ",
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=20), st.integers(1, 8))
def test_any_text_gets_distinct_offers_within_the_limit(potters, text, limit):
    texts = [each.text for each in complete(potters, text, limit).completions]
    assert len(set(texts)) == len(texts) <= limit


def test_limits(potters):
    assert offered(potters, "word " * 98 + "Lun", "name") == ["word " * 98 + "Zoë Lund"]
    for text, limit, told in (
        ("x" * 501, 1, "Shorten it to 500"),
        ("x", 21, "1 to 20"),
        ("\ud800", 1, "Unicode"),
    ):
        with pytest.raises(InputError, match=told):
            complete(potters, text, limit)


def test_a_graph_is_asked_in_both_directions(tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        load(kb, DEMO_GRAPH)
        assert offered(kb, "Where was Beckh")[0] == "Where was David Beckham born?"
        assert offered(kb, "Who was born in Leyt") == ["Who was born in Leytonstone?"]


def test_a_wide_table_is_asked_by_any_column_and_one_wording_may_serve_two(tmp_path):
    header = f"name,{','.join(f'answer {letter}' for letter in 'abcdefghij')},born,born city,born country"
    rows = [
        "Ida Venn,1971-04-02,Oslo,Norway",
        "Olan Reik,1982-11-30,Oslo,Norway",
        "Mara Quill,1988-09-21,Nice,France",
    ]
    lines = [row.replace(",", f",{'red,' * 10}", 1) for row in rows]
    (tmp_path / "people.csv").write_text("\n".join([header, *lines]))
    with KnowledgeBase(tmp_path / "kb") as kb:
        load(kb, tmp_path / "people.csv")
        assert offered(kb, "When was Ida") == ["When was Ida Venn born?"]
        assert offered(kb, "Which people were born in Nor") == ["Which people were born in Norway?"]
        assert offered(kb, "Which people were born in Os") == ["Which people were born in Oslo?"]


def test_offers_follow_the_graph_and_its_glossary(own_potters, tmp_path):
    assert offered(own_potters, "yearl", "name") == offered(own_potters, "Ida Venn wage") == []
    own_potters.define("yearly cost", "salary * 12")
    own_potters.add_alias(find_id(own_potters, "salary"), "wage")
    assert offered(own_potters, "yearl", "name") == ["yearly cost"]
    assert "salary" in offered(own_potters, "Ida Venn wage")[0]
    own_potters.teach("What is the salary of Ida Venn?", decline=True)
    assert "What is the salary of Zoë Lund?" not in offered(own_potters, "What is the salary of Zo")
    (tmp_path / "sheet1.csv").write_text("name,weight\nRed\x1b[2J Jar,3\nRed Jug,4\nBowl,5\n")
    load(own_potters, tmp_path / "sheet1.csv", replace=True, force=True)
    assert offered(own_potters, "Ida", "name") == []
    assert offered(own_potters, "Red", "name") == ["Red Jug"]
    assert offered(own_potters, "How many")[0] == "How many rows are there?"
