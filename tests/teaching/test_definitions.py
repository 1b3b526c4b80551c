"""Defined words and aliases combine with everything else. SQLite gives the right answers."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbqa.errors import InputError
from kbqa.evaluation.spider import same_rows

from .shop import labels

LINES = """FROM order_lines JOIN orders o ON o.id = order_id JOIN customers c ON c.id = customer_id
    JOIN products p ON p.id = product_id"""
REVENUE, LATE = "sum(unit_price * quantity)", "shipped_date > required_date"
IN_1997 = "order_date LIKE '1997%'"
MANAGER = "urn:kbqa:link:employee:manager"


@pytest.fixture
def defined(shop):
    shop.define("revenue", "unit price * quantity")
    shop.define("profit", "revenue - cost * quantity")
    shop.define("margin", "sum(profit) / sum(revenue)")
    shop.define("late orders", "orders where shipped date > required date")
    shop.define("big spenders", "customers where sum(revenue) > 2,000")
    return shop


def rows(reply):
    return [[cell and cell.label for cell in each.cells] for each in reply.answers]


QUESTIONS = {
    "what is our revenue": f"SELECT {REVENUE} {LINES}",
    "revenue by country in 1997": f"SELECT country, {REVENUE} {LINES} WHERE {IN_1997} GROUP BY 1",
    "revenue shipped in 1997": f"SELECT {REVENUE} {LINES} WHERE shipped_date LIKE '1997%'",
    "revenue of Chai": f"SELECT {REVENUE} {LINES} WHERE p.name = 'Chai'",
    "top 5 products by revenue": f"SELECT p.name {LINES} GROUP BY 1 ORDER BY {REVENUE} DESC LIMIT 5",
    "products with revenue over 2000": f"SELECT p.name {LINES} GROUP BY 1 HAVING {REVENUE} > 2000",
    "profit by category": f"SELECT category, sum((unit_price - cost) * quantity) {LINES} GROUP BY 1",
    "margin by category": f"SELECT category, 1 - sum(cost * quantity) / {REVENUE} {LINES} GROUP BY 1",
    "how many late orders": f"SELECT count(*) FROM orders WHERE {LATE}",
    "how many late orders per customer": f"""SELECT name, sum({LATE}) FROM orders JOIN customers c
        ON c.id = customer_id GROUP BY 1""",
    "average revenue per customer": f"SELECT avg(own) FROM (SELECT {REVENUE} AS own {LINES} GROUP BY c.id)",
    "revenue of late orders": f"SELECT {REVENUE} {LINES} WHERE {LATE}",
    "is order 7 late": f"SELECT iif({LATE}, 'yes', 'no') FROM orders WHERE id = 7",
    "is order 2 late": f"SELECT iif({LATE}, 'yes', 'no') FROM orders WHERE id = 2",
    "list the big spenders": f"SELECT c.name {LINES} GROUP BY 1 HAVING {REVENUE} > 2000",
}


def test_defined_words_combine_with_everything(defined, sql):
    for question, query in QUESTIONS.items():
        reply = defined.ask(question, min_confidence=0)
        assert same_rows(sql(query), rows(reply)), (question, reply.text)
        assert reply.taught and reply.sparql and rows(defined.query(reply.tree)) == rows(reply)
    (answer,) = defined.ask("revenue of order 7", min_confidence=0).answers
    assert {"unit_price", "quantity"} <= {each.relation.label.replace(" ", "_") for each in answer.triples}


def test_a_total_counts_each_of_its_rows_once_and_a_scaled_column_is_not_added_up(defined, sql):
    defined.define("landed", "sum(revenue) + sum(freight)")
    defined.define("list price", "unit price * 1.2")
    landed = f"SELECT {REVENUE} + (SELECT sum(freight) FROM orders) {LINES}"
    assert same_rows(sql(landed), rows(defined.ask("landed")))
    prices = sql(f"SELECT unit_price * 1.2 {LINES} WHERE p.name = 'Chai'")
    assert same_rows(prices, rows(defined.ask("What is the list price of Chai?", min_confidence=0)))


def test_a_sets_adjective_works_alone_where_its_noun_is_a_value(kb_of):
    pets = "Hazel,dog,40 Milo,dog,34 Otis,dog,12 Pip,dog,9 Coco,cat,5 Daisy,cat,4 Ziggy,cat,7 Rex,rabbit,2"
    kb = kb_of("\n".join(["name,species,weight", *pets.split()]), "pets.csv")
    kb.define("big dogs", "pets where species = dog and weight > 30")
    asked = {"is Hazel big?": ["yes"], "is Otis big?": ["no"], "which dogs are big": ["Hazel", "Milo"]}
    assert {question: labels(kb.ask(question)) for question in asked} == asked
    for question in ("is Ziggy big?", "which cats are big", "is Hazel's owner big?", "how big is Hazel"):
        assert not kb.ask(question).taught, question


def test_rows_without_a_value_are_counted_or_taken_as_zero(kb_of):
    kb = kb_of("Name,fee,discount\nAsh,10,1\nBirch,20,\nCedar,30,n/a\nDamson,40,2", "visits.csv")
    kb.define("net fee", "fee - discount")
    assert "is 47. This leaves out 2 rows" in kb.ask("total net fee").text
    kb.define("net fee", "fee - coalesce(discount, 0)")
    assert kb.ask("total net fee").text.endswith("fee minus discount (0 if empty) of the visits is 97.")


def test_a_set_names_a_type_that_no_question_has_met(kb_of, monkeypatch):
    monkeypatch.setattr("kbqa.parsing.schema._LEARNED_AT_ONCE", 0)
    people = "@prefix : <http://example.org/> . :Ada a :Person ; :height 195 . :Bo a :Person ; :height 170 ."
    kb = kb_of(people, "people.ttl")
    assert "more than 190" in kb.define("giants", "Person where height > 190").text


def test_other_questions_are_read_as_before(shop):
    questions = [
        "average unit price",
        "who was hired late in 1997",
        "how big is Cedar Deli",
        "orders of the last 3 days",
    ]
    before = [shop.ask(each) for each in questions]
    shop.define("price", "cost * 2")
    shop.define("days", "shipped date - order date")
    shop.define("late orders", "shipped date > required date")
    shop.define("big customers", "customers where count(orders) > 5")
    assert [shop.ask(each) for each in questions] == before


@pytest.mark.parametrize(
    ("expression", "condition"),
    [
        (
            "orders where freight >= 100.5 and order date < 1998",
            "freight >= 100.5 AND order_date < '1998-01-01'",
        ),
        ("Orders WHERE ShippedDate is after Required_Date", LATE),
        ("order date >= 1 March 1998 or freight-5 < 40", "order_date >= '1998-03-01' OR freight - 5 < 40"),
        ("orders where country = UK", "customer_id IN (1, 2, 8)"),
        (
            "orders where customer.city in (Oslo, “Lyon”) and not freight > 150",
            "customer_id IN (5, 6) AND freight <= 150",
        ),
        (
            "orders where unit price * quantity > 400",
            f"(SELECT {REVENUE} FROM order_lines WHERE order_id = o.id) > 400",
        ),
        ("orders where employee <> Ida Voss", "employee_id != 1"),
        ("orders where shipped date - order date > 14", LATE),
        (
            "orders where count(order lines) = 3",
            "(SELECT count(*) FROM order_lines WHERE order_id = o.id) = 3",
        ),
    ],
)
def test_a_formula_may_be_written_as_people_do(shop, sql, expression, condition):
    tree = shop.define("odd orders", expression).tree
    assert labels(shop.query(tree)) == sorted(
        f"order {id}" for (id,) in sql(f"SELECT id FROM orders o WHERE {condition}")
    )


PIECES = [*"().,*-=>'1$[]", "salary", "orders", "where", "freight", "sum", "count", "in", "not", "UK", "has"]
FORMULAS = st.recursive(
    st.sampled_from(["salary", "bonus", "2", "0.5"]),
    lambda part: st.builds("({} {} {})".format, part, st.sampled_from("+-*"), part),
    max_leaves=5,
)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(FORMULAS, st.booleans())
def test_any_arithmetic_gives_what_sql_does(shop, sql, formula, is_tight):
    formula = f"salary + bonus - {formula}"
    shop.define("zorp", formula.replace(" ", "") if is_tight else formula)
    assert same_rows(sql(f"SELECT sum({formula}) FROM employees"), rows(shop.ask("zorp")))


def test_a_question_or_a_taught_reading_defines_too(shop, sql):
    tree = {"op": "Things", "items": ["urn:kbqa:row:customer:3", "urn:kbqa:row:customer:4"]}
    shop.teach("the usual suspects", tree=tree)
    shop.define("regulars", "the usual suspects")
    shop.define("headcount", "how many employees are there")
    assert labels(shop.ask("how many regulars are there", min_confidence=0)) == ["2"]
    assert labels(shop.ask("headcount")) == ["7"]


@pytest.mark.parametrize(
    ("name", "expression", "message"),
    [
        ("zorp", "unit prize * 2", 'nothing called "unit prize". The nearest: unit price'),
        ("zorp", "category * 2", "cannot be read as a number"),
        ("zorp", "salary * (", "no formula"),
        ("zorp", "id * 2", "could be of"),
        ("zorp", "sum(salary) + bonus", "mixes totals"),
        ("zorp", "orders where freight * 2", "comes a condition"),
        ("zorp", "orders where freight * quantity > 2", "in a sum or a count"),
        ("zorp", "salary / 0", "no value"),
        ("zorp", "widgets where freight > 2", "no type"),
        ("zorp", "2 + 2", "names no column"),
        (
            "zorp",
            "__import__('os').getcwd() + salary",
            "has no",
        ),
        ("zorp", "salary % 2", "no such expression"),
        ("zorp", "blah blah", "As a formula: .* As a question: "),
        ("the", "salary * 2", "telling word"),
    ],
)
def test_a_fault_is_named(shop, name, expression, message):
    with pytest.raises(InputError, match=message):
        shop.define(name, expression)
    assert not shop.glossary().entries


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=7))
def test_no_formula_ends_in_another_error(shop, pieces):
    try:
        assert shop.define("zorp", " ".join([*pieces, "* 1"])).problem is None
    except InputError as error:
        assert str(error)


def test_a_definition_follows_the_one_that_it_names(defined, sql):
    defined.define("Revenue", "unit price * quantity * 2")
    assert same_rows(
        sql(f"SELECT sum((2 * unit_price - cost) * quantity) {LINES}"), rows(defined.ask("profit"))
    )
    (revenue,) = (each for each in defined.glossary().definitions if each.name == "Revenue")
    with pytest.raises(InputError, match='is defined by "Revenue"'):
        defined.forget(revenue.id)


def test_aliases_name_values_types_and_relations_backwards(shop):
    shop.add_value_alias("uk", "Blighty")
    shop.add_alias("urn:kbqa:table:customer", "patron")
    shop.add_alias(f"^{MANAGER}", "direct reports")
    expected = {
        "customers in Blighty": ["Alder Foods", "Birch Market", "Hazel Pantry"],
        "how many patrons are in Germany": ["2"],
        "direct reports of Omar Reyes": ["Mia Lund", "Ravi Nair", "Tom Okafor"],
        "Who are Lena Brandt's direct reports?": ["Sofia Marin"],
        "how many direct reports does Ida Voss have": ["2"],
        "who has the most direct reports": ["Omar Reyes"],
    }
    assert {each: labels(shop.ask(each, min_confidence=0)) for each in expected} == expected
    shop.remove_value_alias("UK", "Blighty")
    shop.remove_alias(f"^{MANAGER}", "direct reports")
    assert [each.text for each in shop.glossary().entries] == ["patron → customer"]
    with pytest.raises(InputError, match='no value "Narnia"'):
        shop.add_value_alias("Narnia", "Wardrobe")
