"""The search for the query that gives some answers."""

import pytest

from kbqa.errors import InputError
from kbqa.teaching.proposals import SeveralReadings

from .shop import labels, teach_notation

LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


@pytest.mark.parametrize(
    ("taught", "answers", "asked", "query"),
    [
        ("zorp of Ida Voss", ["4 March 1961"], "zorp of Mia Lund", "SELECT zq7 FROM employees WHERE id = 5"),
        ("number of employees under Omar Reyes", ["3"], "number of employees under Ida Voss", "SELECT 2"),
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


@pytest.mark.parametrize(
    ("wording", "answer"),
    [("how many tardy orders does {} have", "1"), ("when was the debut of {}", "1997-05-01")],
)
def test_answers_that_may_fit_by_luck_hold_for_their_question_alone(shop, wording, answer):
    """Cedar Deli has one order, so all its orders give what the late ones or the first would."""
    assert labels(shop.teach(wording.format("Cedar Deli"), answers=[answer]).reply) == [answer]
    assert not shop.ask(wording.format("Birch Market")).taught


def test_the_reading_of_a_small_count_holds_for_other_names_once_it_is_confirmed(shop):
    reply = shop.teach("how big is Omar Reyes's crew", answers=["3"]).reply
    shop.teach("how big is Omar Reyes's crew", reading=reply.reading.id)
    assert labels(shop.ask("how big is Ida Voss's crew")) == ["2"]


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


def test_an_unnamed_category_that_the_answers_share_is_found(shop, sql):
    answers = [name for (name,) in sql("SELECT name FROM customers WHERE country = 'UK'")]
    assert "UK" in shop.teach("Which customers are zorpish?", answers=answers).correction.text


def test_each_side_of_an_or_keeps_its_number(shop, sql):
    query, wording = (
        "SELECT name FROM employees WHERE salary > ? OR bonus > ?",
        "salary over {} or bonus over {}: zorp",
    )
    shop.teach(wording.format(9000, 340), answers=[name for (name,) in sql(query, 9000, 340)])
    assert labels(shop.ask(wording.format(8000, 300))) == sorted(name for (name,) in sql(query, 8000, 300))


def test_an_order_by_two_columns_is_found_and_no_order_is_refused(shop, sql):
    question = "zorp of the customers with their countries, sorted"
    rows = [[*row] for row in sql("SELECT name, country FROM customers ORDER BY country, name DESC")]
    reply = shop.teach(question, answers=rows).reply
    assert [sorted(cell.label for cell in each.cells) for each in reply.answers] == [*map(sorted, rows)]
    with pytest.raises(InputError, match="any order that it asks for"):
        shop.teach(question, answers=[rows[at] for at in (5, 0, 7, 2, 6, 1, 4, 3)])


def test_an_extreme_that_no_word_asks_for_is_only_offered(kb_of):
    kb = kb_of(
        "Ann | team | Red\nBo | team | Red\nCy | team | Red\nAnn | age | 61\nBo | age | 32\nCy | age | 40"
    )
    with pytest.raises(SeveralReadings) as refusal:
        kb.teach("Which Red member zorps?", answers=["Ann"])
    assert "age" in refusal.value.proposals[0].asks and not kb.glossary().entries


def test_a_question_is_taught_by_another_wording(shop):
    shop.teach("country of Alder Foods", answers=["UK"])
    shop.teach("Where does Cedar Deli zorp?", same_as="country of Cedar Deli")
    assert labels(shop.ask("Where does Fir Traders zorp?")) == ["Norway"]
    shop.teach("Sing!", decline=True)
    with pytest.raises(InputError, match="other wording has no query"):
        shop.teach("Where does Cedar Deli zorp?", same_as="Sing!")


def test_one_name_tells_which_namesake_is_meant_by_another(kb_of):
    facts = (("a", "Avon", "Ohio", 11), ("b", "Troy", "Ohio", 22), ("c", "Troy", "Iowa", 33))
    kb = kb_of(
        "\n".join(
            f'<urn:{id}> <{LABEL}> "{name}"; <urn:state> "{state}"; <urn:size> {size} .'
            for id, name, state, size in facts
        ),
        "facts.ttl",
    )
    teach_notation(kb, "zorp of Avon, Ohio", '"Avon".where(it.state == "Ohio").size')
    assert labels(kb.ask("zorp of Troy, Iowa")) == ["33"]


def test_a_preposition_is_not_learned_as_a_relation(shop):
    assert not shop.teach("Who is over Mia Lund?", answers=["Omar Reyes"]).correction.words


def test_a_chain_of_unknown_nouns_is_a_path_from_the_name(kb_of):
    kb = kb_of(
        "Ann | zq1 | Bo\nBo | zq2 | Cy\nCy | home | Oslo\nDi | zq1 | Ed\nEd | zq2 | Flo\nFlo | home | Rome"
    )
    taught = kb.teach("Ann's zorp's glorp's home", answers=["Oslo"])
    assert "Owners" not in str(taught.correction.tree)
    assert labels(kb.ask("Di's zorp's glorp's home")) == ["Rome"]
