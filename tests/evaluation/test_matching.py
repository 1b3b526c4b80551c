import json

import pytest

from kbqa.errors import InputError
from kbqa.evaluation.questions import GoldQuestion, read_questions
from kbqa.evaluation.scoring import evaluate, matches
from kbqa.reply import Answer, Item, Reply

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
