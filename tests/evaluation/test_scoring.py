import pytest

from kbqa.errors import QuestionError
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.scoring import evaluate, matches
from kbqa.reply import Answer, Reply

MID = "http://rdf.freebase.com/ns/m.0abc"


@pytest.mark.parametrize(
    ("gold", "id", "label"),
    [
        *(
            (spelling, MID, "Oslo")
            for spelling in (MID, "/m/0abc", "m.0abc", "fb:m.0abc", "www.freebase.com/m/0abc")
        ),
        ("OSLO", MID, "Oslo"),
        ("port_ansa", "port_ansa", "port ansa"),
        ("Dvor\u030ca\u0301k", None, "Dvořák"),
        ("158000.0", None, "158000"),
        ("1.5E3", None, "+1500"),
        ("1879-03-14", None, "1879-03-14T00:00:00Z"),
        ("nan", None, "NaN"),
    ],
)
def test_matches(gold, id, label):
    assert matches(gold, id, label)


@pytest.mark.parametrize(
    ("gold", "id", "label"),
    [
        ("/m/0abd", MID, "Oslo"),
        ("Oslo Fjord", MID, "Oslo"),
        ("15", None, "1.5"),
        ("5", None, "-5"),
        ("12345678901234567890", None, "12345678901234567891"),
        ("1879", None, "1879-03-14"),
        ("C", None, "C++"),
    ],
)
def test_does_not_match(gold, id, label):
    assert not matches(gold, id, label)


def echo(question):
    """Answers with the words of the question, and declines a question mark."""
    answers = [Answer(id=None, label=word, triples=[]) for word in question.strip("?").split()]
    return Reply(
        text="",
        question=question,
        answers=answers,
        total=len(answers),
        confidence=1,
        reason=None if answers else "Unknown.",
        sparql=None,
        reading=None,
        alternatives=[],
    )


def gold(question, answers, kind=None):
    return GoldQuestion(question=question, answers=answers.split(), kind=kind)


def test_figures_overall_and_by_kind():
    report = evaluate(
        echo,
        [
            gold("a b", "b a", "fact"),
            gold("a", "a b c", "fact"),
            gold("x a", "a", "inverse"),
            gold("?", "a", "inverse"),
            gold("?", "", "unanswerable"),
            gold("a", "", "unanswerable"),
        ],
    )
    assert dict(report.overall) == pytest.approx(
        {
            "answerable": 4,
            "hits_at_1": 2 / 4,
            "exact": 1 / 4,
            "f1": (1 + 1 / 2 + 2 / 3 + 0) / 4,
            "coverage": 3 / 4,
            "precision": 2 / 3,
            "unanswerable": 2,
            "unanswerable_declined": 1 / 2,
        }
    )
    assert {kind: scores.hits_at_1 for kind, scores in report.by_kind.items()} == {
        "fact": 1,
        "inverse": 0,
        "unanswerable": None,
    }
    assert [failure.cause for failure in report.failures] == ["inexact", "wrong", "declined", "not declined"]
    assert (report.failures[1].expected, report.failures[1].got) == (["a"], ["x", "a"])


def test_repeats_do_not_spoil_an_exact_set():
    assert evaluate(echo, [gold("a a b", "a b b")]).overall.exact == 1


def test_a_question_that_cannot_be_asked_still_counts():
    def refuse(question):
        raise QuestionError("Too long.")

    report = evaluate(refuse, [gold("a", "a")])
    assert (report.overall.answerable, report.overall.hits_at_1, report.overall.precision) == (1, 0, None)
    assert report.failures[0].reason == "Too long."
