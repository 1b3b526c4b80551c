"""Chains, conditions, counts, extremes and yes or no, with the shipped model and default settings."""

import pytest
import rdflib

from kbqa import KnowledgeBase
from kbqa.limits import QueryTimeout
from kbqa_ingest import load

PRODUCTS = """Product,Category,Price,Stock,Added
Desk Lamp,Lighting,$9.50,120,2021-03-01
Floor Lamp,Lighting,$80,9,2019-11-20
Oak Table,Furniture,"$1,200",4,2020-06-15
Pine Shelf,Furniture,$80,30,2022-01-05
Wool Rug,Textiles,$240,30,2018-02-11
"""
CAST = """@prefix : <http://example.org/> .
:Low_Tide :performance [ :actor :Eva_Lund ; :character :Captain_Roe ],
    [ :actor :Per_Holm ; :character :Mr_Finch ] .
:Salt_Roads :performance [ :actor :Eva_Lund ; :character :Mrs_Abel ],
    [ :actor :Ida_Venn ; :character :Captain_Roe ] .
"""
PRIZES = "Name,Year,Prize\nEva Lund,1903,Poetry\nEva Lund,1911,Opera\nPer Holm,1903,Opera\n"
FILMS = """@prefix : <http://example.org/> .
:Low_Tide a :Film ; :director :Eva_Lund .
:Salt_Roads a :Film ; :director :Per_Holm .
:Eva_Lund a :Person ; :place_of_birth :Bergen ; :nationality :Italy .
:Per_Holm a :Person ; :place_of_birth :Turin ; :nationality :Norway .
:Bergen a :City ; :country :Norway .
:Turin a :City ; :country :Italy .
:Norway a :Country .
:Italy a :Country .
"""


def labels(reply):
    return sorted(answer.label for answer in reply.answers)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Where was the director of Salt Roads 2 born?", ["Fairhaven"]),
        ("What is the nationality of Norvane Shipping's chief executive?", ["Italy"]),
        ("What is the population of the birthplace of the director of Salt Roads 2?", ["88000"]),
        ("Who else was born in the same city as Olan Reik?", ["Jonas Kerrigan Thackeray"]),
        ("Which cities are not in Eastmark?", ["Fairhaven"]),
        ("Who wasn't born in Tessel?", ["Ida O'Venn", "Jonas Kerrigan Thackeray", "Olan Reik"]),
        ("How many people were born in Tessel?", ["1"]),
        ("How many lakes are there?", ["2"]),
        ("How many people live in Eastmark?", ["910000"]),
        ("What is the total population of the cities in Eastmark?", ["111000"]),
        ("Which is the largest lake?", ["Tessel"]),
        ("Which company has the most employees?", ["Norvane Shipping"]),
        ("Who was born before 1900?", ["Jonas Kerrigan Thackeray"]),
        ("Which cities have a population over 20,000?", ["Fairhaven", "Tessel"]),
        ("Was Olan Reik born in Tessel?", ["no"]),
    ],
)
def test_on_a_graph(town, question, expected):
    assert labels(town.ask(question)) == expected


def test_the_best_reading_of_a_claim_takes_the_namesake_that_it_holds_for(town):
    """With two Fairhavens it is just under the threshold."""
    assert labels(town.ask("Was Olan Reik born in Fairhaven?", min_confidence=0.5)) == ["yes"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which product is the most expensive?", ["Oak Table"]),
        ("What is the cheapest Furniture product?", ["Pine Shelf"]),
        ("Which products cost less than $100?", ["Desk Lamp", "Floor Lamp", "Pine Shelf"]),
        ("Which products were added after 2020?", ["Desk Lamp", "Pine Shelf"]),
        ("Which category has the most products?", ["Furniture", "Lighting"]),
        ("What is the average price of Furniture products?", ["640"]),
        ("What is the total stock?", ["193"]),
    ],
)
def test_on_a_table_values_compare_by_type_and_ties_all_come_back(kb_of, question, expected):
    assert labels(kb_of("products.csv", PRODUCTS).ask(question)) == expected


@pytest.mark.parametrize("header", ["Revenue (millions)", "revenue_in_millions", "Revenue ($m)"])
def test_a_bound_is_read_on_the_scale_that_a_header_names(kb_of, header):
    kb = kb_of("companies.csv", f"Company,{header}\nAlder,0.2\nBirch,3\nCedar,8\nDamson,12\n", format="table")
    for bound, count in (("5 million", "2"), ("5,000,000", "2"), ("5", "2"), ("0.5 million", "3")):
        assert labels(kb.ask(f"How many companies have a revenue over {bound}?")) == [count]


def test_a_unit_that_no_header_states_is_assumed_aloud_or_declined(kb_of):
    kb = kb_of("people.csv", "Name,Height\nAda,172\nBo,181\n", format="table")
    assert kb.ask("Is Ada taller than 180 cm?").text.endswith('This takes "Height" to be in cm.')
    assert '"Height" states no unit' in kb.ask("Is Ada taller than 2 m?").reason


def test_a_dollar_is_the_one_that_the_header_names(kb_of):
    kb = kb_of("items.csv", "Name,Price (CAD)\nAnvil,$10\nBell,$200\nCog,70\n", format="table")
    assert labels(kb.ask("How many items have a price over $50?")) == ["2"]
    assert kb.ask("How many items have a price over US$50?").answers == []


def test_a_stored_no_is_no_yes_and_units_are_converted(kb_of):
    kb = kb_of(
        "plants.csv",
        "Plant,Height (cm),In stock\nTulip,40,no\nOak,900,yes\nFern,60,yes\nRose,150,no\n",
        format="table",
    )
    assert labels(kb.ask("Is the tulip in stock?")) == ["no"]
    assert labels(kb.ask("How many plants are in stock?")) == ["2"]
    assert labels(kb.ask("How many plants are there?")) == ["4"]
    assert labels(kb.ask("Which plants are taller than 100 cm?")) == ["Oak", "Rose"]
    assert labels(kb.ask("Which plants are taller than 1 m?")) == ["Oak", "Rose"]
    assert kb.ask("Which plants are taller than 1 kg?").answers == []


@pytest.mark.parametrize(
    "question", ["Is Tessel a company?", "Was Olan Reik born in Italy?", "Is Olan Reik happy?"]
)
def test_some_fact_about_the_subject_is_no_yes(town, question):
    assert labels(town.ask(question)) != ["yes"]


def test_a_column_is_counted_by_its_values_and_a_table_by_its_rows(kb_of):
    kb = kb_of("products.csv", PRODUCTS)
    assert labels(kb.ask("How many categories are there?")) == ["3"]
    assert labels(kb.ask("How many products are there?")) == ["5"]


def test_a_chain_carries_its_whole_path_and_a_count_what_it_rests_on(town):
    (answer,) = town.ask("Where was the director of Salt Roads 2 born?").answers
    assert [(t.subject.label, t.object.label) for t in answer.triples] == [
        ("Salt Roads 2", "Olan Reik"),
        ("Olan Reik", "Fairhaven"),
    ]
    (count,) = town.ask("How many lakes are there?").answers
    assert (count.id, {triple.subject.label for triple in count.triples}) == (None, {"Tessel", "Greywater"})


def test_conditions_hold_on_one_mediator(kb_of):
    kb = kb_of("cast.ttl", CAST)
    reply = kb.ask("Which character did Eva Lund play in Salt Roads?")
    assert labels(reply) == ["Mrs Abel"]
    exported = rdflib.Graph().parse(data="".join(kb.export()), format="nt")
    assert [str(row[0]) for row in exported.query(reply.sparql)] == ["http://example.org/Mrs_Abel"]
    assert labels(kb.ask("Which actor played Captain Roe in Low Tide?")) == ["Eva Lund"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which is the second largest lake?", ["Greywater"]),
        ("Which cities are in Eastmark or Westmark?", ["Fairhaven", "Fairhaven", "Tessel"]),
        ("Who was born in the 1960s?", ["Zoë Marchetti-Lund"]),
    ],
)
def test_ranks_alternatives_and_decades(town, question, expected):
    assert labels(town.ask(question)) == expected


def test_groups_come_as_rows_and_a_month_needs_no_year(kb_of):
    kb = kb_of("products.csv", PRODUCTS)
    rows = {tuple(cell.label for cell in each.cells) for each in kb.ask("total stock by category").answers}
    assert rows == {("Lighting", "129"), ("Furniture", "34"), ("Textiles", "30")}
    assert labels(kb.ask("products added in June")) == ["Oak Table"]
    assert labels(kb.ask("Which products were added in March?", min_confidence=0)) == ["Desk Lamp"]


def test_a_month_is_a_bound(town):
    assert labels(town.ask("Who was born before May 1900?")) == ["Jonas Kerrigan Thackeray"]


def test_a_value_that_cannot_be_read_is_never_skipped(kb_of):
    kb = kb_of("products.csv", PRODUCTS + "Gold Vase,Textiles,about 5k,1,2020-01-01\n")
    assert '"about 5k"' in kb.ask("Which product has the highest price?").reason


def test_yes_or_no_starts_at_the_named_thing_and_not_at_a_hub(kb_of):
    rows = "".join(f"Town_{n}\tlocated_in\tNorland\n" for n in range(900))
    kb = kb_of("map.tsv", rows + "Tessel\tlocated_in\tNorland\nFairhaven\tlocated_in\tWestmark\n")
    assert labels(kb.ask("Is Tessel located in Norland?")) == ["yes"]
    assert labels(kb.ask("Is Fairhaven located in Norland?")) == ["no"]


@pytest.mark.parametrize(("year", "expected"), [(1903, "no"), (1911, "yes")])
def test_yes_or_no_holds_all_its_conditions_on_one_row(kb_of, year, expected):
    kb = kb_of("prizes.csv", PRIZES, format="table")
    assert labels(kb.ask(f"Did Eva Lund win Opera in {year}?")) == [expected]


def test_a_chain_that_spells_every_word_beats_one_that_stops_short(kb_of):
    kb = kb_of("films.ttl", FILMS)
    assert labels(kb.ask("In which country was the director of Low Tide born?")) == ["Norway"]


def test_a_composed_reading_can_be_chosen_by_its_id(town):
    question = "Which is the largest lake?"
    declined = town.ask(question, min_confidence=1)
    assert labels(town.ask(question, reading=declined.alternatives[0].id)) == ["Tessel"]


def test_a_question_stops_at_its_time_limit(town):
    with pytest.raises(QueryTimeout):
        town.ask("Which is the largest lake?", timeout=1e-9)


def test_two_things_are_related_by_their_shortest_chain(town):
    first = town.ask("How are Olan Reik and Ida O'Venn related?").answers[0]
    assert {triple.subject.label for triple in first.triples} == {"Salt Roads 2"}


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Who directed Salt Roads 2?", "The director of Salt Roads 2 is Olan Reik."),
        (
            "Was Olan Reik born in Tessel?",
            "No: the graph does not say that the birth place of Olan Reik is Tessel.",
        ),
        (
            "Where was the director of Salt Roads 2 born?",
            "The birth place of the director of Salt Roads 2 is Fairhaven.",
        ),
    ],
)
def test_a_reply_is_also_a_sentence(town, question, text):
    assert town.ask(question).text == text


def test_both_stores_answer_alike(new_location, town, tmp_path):
    (tmp_path / "town.nt").write_text("".join(town.export()), encoding="utf-8")
    with KnowledgeBase(new_location()) as kb:
        load(kb, tmp_path / "town.nt")
        for question in (
            "Which is the largest lake?",
            "How many cities are in Eastmark?",
            "Who was born before 1950?",
        ):
            assert kb.ask(question).answers == town.ask(question).answers != []


@pytest.mark.parametrize("question", ["Which plants have no supplier?", "plants with no supplier"])
def test_a_denial_brings_in_no_yes_or_no_column(kb_of, question):
    rows = ["Aloe,herb,no,", "Birch,tree,yes,", "Cedar,tree,yes,Tove Nursery", "Dahlia,herb,no,Ansa Seeds"]
    kb = kb_of("plants.csv", "\n".join(["name,habit,hardy,supplier", *rows]))
    assert sorted(each.label for each in kb.ask(question).answers) == ["Aloe", "Birch"]
