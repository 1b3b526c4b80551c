import json
import random
from datetime import date, timedelta

import pytest

from kbqa.errors import InputError
from kbqa.evaluation.questions import GoldQuestion, read_questions
from kbqa.evaluation.scoring import evaluate, matches
from kbqa.evaluation.web_tables import without_notes
from kbqa.matching import of_answers
from kbqa.reply import Answer, Item, Reply
from kbqa.values.reading import STOPWATCH_TIME, XSD_TOKEN

GOLD = [["Oslo", "3.33", None], ["Rome", "5", "x"]]


def scored(given, **gold):
    table = [[label and Item(id=None, label=label) for label in row] for row in given]
    answers = [
        Answer(id=None, label=cells[0].label if cells[0] else "", cells=cells, triples=[]) for cells in table
    ]
    reply = Reply.declined("q", "").model_copy(update={"answers": answers})
    scores = evaluate(lambda _: reply, [GoldQuestion(question="q", **gold)]).overall
    return scores.exact, scores.f1


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (GOLD, (1, 1)),
        ([["x", "5.0", "Rome"], [None, "3.33333333333", "oslo"]], (1, 1)),
        ([["Oslo", "3.33", None], ["Rome", "6", "x"]], (0, 0.5)),
        ([["Oslo", "5", None], ["Rome", "3.33", "x"]], (0, 0)),
        ([["Oslo", "3.33", "x"], ["Rome", "5", "x"]], (0, 0.5)),
        ([["Oslo"], ["Rome"]], (0, 0)),
    ],
)
def test_rows_are_sets_with_their_columns_in_any_order(rows, expected):
    assert scored(rows, rows=GOLD) == expected


def test_the_sequence_counts_only_where_the_file_says_so():
    assert scored(GOLD[::-1], rows=GOLD, ordered=True) == (0, 1)
    assert scored(GOLD, rows=GOLD, ordered=True) == (1, 1)
    assert scored([["b"], ["a"]], answers=["a", "b"], ordered=True) == (0, 1)
    assert scored([["b"], ["a"]], answers=["a", "b"]) == (1, 1)


@pytest.mark.parametrize(
    ("gold", "label", "expected"),
    [
        ("6461.8317757009345", "6461.8317757", True),
        ("156.47999999999996", "156.48", True),
        ("33.3", "33.3333333333", True),
        ("5.65", "5.656", False),
        ("5", "5.4", False),
        ("0.1", "0.14", False),
        ("12345678901.0", "12345678902", False),
    ],
)
def test_a_gold_number_may_be_rounded(gold, label, expected):
    assert matches(gold, None, label) is expected


@pytest.mark.parametrize("rows", [[["a", "b"], ["c"]], ["a"], "a", [[]]])
def test_rows_that_are_no_table_are_refused_with_their_line(tmp_path, rows):
    (tmp_path / "q.jsonl").write_text(json.dumps({"question": "q", "answers": [], "rows": rows}))
    with pytest.raises(InputError, match='line 1: "rows"'):
        read_questions(tmp_path / "q.jsonl")


@pytest.mark.parametrize(
    ("label", "is_hit"), [("£6365", True), ("6365 m", True), ("£6366", False), ("A6365", False)]
)
def test_a_gold_number_may_leave_out_the_unit(label, is_hit):
    assert matches("6365", None, label) == is_hit


@pytest.mark.parametrize(
    ("gold", "answer", "is_hit"),
    [
        ("38.6m", {"label": "38.6"}, True),
        ("38.6m", {"label": "38.6 m"}, True),
        ("38.6m", {"label": "38.6", "unit": "ft"}, False),
        ("1.5 km", {"label": "1500", "unit": "m"}, True),
        ("$5", {"label": "€5"}, False),
        ("2 million", {"label": "2"}, False),
        ("0:38", {"label": "38", "unit": "s"}, True),
        ("0:38", {"label": "00:38", "datatype": STOPWATCH_TIME}, True),
        ("0:38", {"label": "38"}, False),
        ("0:38", {"label": "38 min"}, False),
        ("9:00 PM", {"label": "21:00:00"}, True),
        ("March 2008", {"label": "2008-03-01"}, False),
        ("01/02/2024", {"label": "2024-01-02"}, False),
        ("01/02/2024", {"label": "2024-02-01"}, False),
        ("1.000", {"label": "1000"}, False),
        ("1", {"label": "1.000", "datatype": XSD_TOKEN}, False),
        ("1.000", {"label": "1.000", "datatype": XSD_TOKEN}, True),
        ("007", {"label": "7"}, False),
        ("7", {"label": "007"}, False),
        ("007", {"label": "007"}, True),
        ("n/a", {"label": "unknown"}, False),
    ],
)
def test_values_agree_only_where_nothing_is_guessed(gold, answer, is_hit):
    assert of_answers([gold], [Item(id=None, **answer)]).is_hit == is_hit


def test_any_spelling_of_a_value_is_that_value_and_not_the_next():
    chance = random.Random(0)
    for _ in range(100):
        day, number = date(1900, 1, 1) + timedelta(chance.randrange(50_000)), chance.randrange(10**7)
        for gold in (f"{day:%B} {day.day}, {day.year}", f"{day:%d %b %Y}"):
            assert matches(gold, None, str(day)) and not matches(gold, None, str(day + timedelta(1)))
        for gold in (f"{number:,}", f"${number:,}.00", f"{number} kg"):
            assert matches(gold, None, str(number)) and not matches(gold, None, str(number + 1))


@pytest.mark.parametrize(
    ("gold", "label", "is_hit"),
    [
        ("Blue Moon", '"Blue Moon" (live)[2]', True),
        ("Ines Roca", "Inés Roca†", True),
        ("7,500[8]", "€ 7500", True),
        ("1-3", "1–3", True),
        ("A", "A+", False),
        ("(a)", "(b)", False),
    ],
)
def test_notes_are_ignored_only_for_web_tables(gold, label, is_hit):
    assert of_answers([gold], [Item(id=None, label=label)], without_notes).is_hit == is_hit
    assert not matches(gold, None, label)
