"""The search for the query that gives some answers."""

import pytest

from kbqa.errors import InputError
from kbqa.teaching.proposals import SeveralReadings

from .shop import labels


@pytest.mark.parametrize(
    ("taught", "answers", "asked", "query"),
    [
        ("zorp of Ida Voss", ["4 March 1961"], "zorp of Mia Lund", "SELECT zq7 FROM employees WHERE id = 5"),
        ("how big is Omar Reyes's crew", ["3"], "how big is Ida Voss's crew", "SELECT 2"),
        ("wage bill under Omar Reyes", ["18,540"], "wage bill under Ida Voss", "SELECT 8370 + 7640"),
        ("priciest thing in Drinks", ["Fudge"], "priciest thing in Sweets", "SELECT 'Miso'"),
        (
            "staff over 8000",
            ["Ida Voss", "Omar Reyes"],
            "staff over 6.5k",
            "SELECT name FROM employees WHERE salary > 6500",
        ),
    ],
)
def test_the_search_finds_paths_counts_totals_extremes_and_conditions(
    shop, sql, taught, answers, asked, query
):
    shop.teach(taught, answers=answers)
    assert labels(shop.ask(asked)) == sorted(str(value) for (value,) in sql(query))


def test_rows_and_their_order_are_found(shop, sql):
    rows = [[name, str(bonus)] for name, bonus in sql("SELECT name, bonus FROM employees ORDER BY salary")]
    reply = shop.teach("the roster with extras, sorted by wage", answers=rows).reply
    assert [[cell.label for cell in each.cells] for each in reply.answers] == rows


def test_a_no_against_the_models_reading_holds_for_its_question_alone(kb_of):
    kb = kb_of("Ann | mentor | Bo\nCy | mentor | Di")
    assert labels(kb.ask("Is Bo the mentor of Ann?", min_confidence=0)) == ["yes"]
    assert labels(kb.teach("Is Bo the mentor of Ann?", answers=["no"]).reply) == ["no"]
    assert not kb.ask("Is Di the mentor of Cy?").taught


def test_answers_that_nothing_or_several_things_give_are_refused(kb_of):
    kb = kb_of("Alpha | zq1 | Ann\nAlpha | zq2 | Ann\nBeta | zq1 | Bo\nBeta | zq2 | Cy")
    with pytest.raises(InputError, match=r"No reading .* gives exactly these"):
        kb.teach("glorp of Alpha", answers=["Ann", "Nobody"])
    with pytest.raises(SeveralReadings, match="--reading") as refusal:
        kb.teach("glorp of Alpha", answers=["Ann"])
    assert not kb.glossary().entries
    (second,) = (each.id for each in refusal.value.proposals if "zq2" in each.asks)
    with pytest.raises(InputError, match="no reading with that id"):
        kb.teach("glorp of Beta", reading=second)
    kb.teach("glorp of Alpha", reading=second)
    assert labels(kb.ask("glorp of Beta")) == ["Cy"]
