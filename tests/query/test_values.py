"""Exact numbers, units, vague dates and values that cannot be read."""

import pytest

from kbqa.query import tree as t

VALUES = """
@prefix : <http://example.org/> . @prefix unit: <http://dbpedia.org/datatype/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:heightFt rdfs:label "spire (ft)" . :heightM rdfs:label "mast (m)" .
:Ann a :Item ; :share 0.1 ; :grains 9223372036854775807 ; :height "1250"^^unit:foot ; :milliseconds 600001 ;
    :price "$5" ; :fee "$5" ; :born "1961"^^xsd:gYear ; :died "-0043-03-15"^^xsd:date ; :score 10 ; :size 3 ;
    :heightFt 100 ; :opens "09:30:00"^^xsd:time ; :active true ;
    :seen "2020-01-01T23:00:00-05:00"^^xsd:dateTime ;
    :distance "150 km" ; :took "2 h" ; :dust 0.100000000000000001 ; :wed "1990-8-4" .
:Bob a :Item ; :share 0.6 ; :grains 9223372036854775809 ; :height "828"^^unit:metre ; :milliseconds 600000 ;
    :price "€5" ; :fee "7" ; :born "1961-08-04"^^xsd:date ; :died "0014-08-19"^^xsd:date ; :score 10.0 ;
    :size "huge" ; :heightM 100 ; :opens "14:00:00"^^xsd:time ; :active false ; :seen "2020-01-02"^^xsd:date ;
    :dust 0.1 ; :wed "1990-08-04"^^xsd:date .
:Cat a :Item ; :born "1970-05"^^xsd:gYearMonth ; :score "n/a" ; :active true ; :wed "1991-01-01"^^xsd:date .
:Dan a :Item ; :score 4 .
"""


@pytest.fixture(scope="module")
def graph(graph_of):
    return graph_of({"values.ttl": VALUES})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("sum(item, share)", "0.7"),
        ("sum(item, share) == 0.7", "yes"),
        ('"Ann".share * 3', "0.3"),
        ("sum(item, dust)", "0.200000000000000001"),
        ("sum(item, grains)", "18446744073709551616"),
        ("avg(item, grains)", "9223372036854775808"),
        ('"Bob".grains - "Ann".grains', "2"),
        ("item.top(grains)", "Bob"),
        ("item.where(grains > 9223372036854775808)", "Bob"),
        ('item.where(score == "Ann".score)', "Ann; Bob"),
        ("count(item.where(score >= 0).score)", "2"),
        ('both("Ann".score, "Bob".score)', "10"),
    ],
)
def test_numbers_are_exact(graph, query, expected):
    assert graph.answers(query) == expected


def test_a_tiny_quotient_keeps_its_digits(graph):
    (row,) = graph.executor.run(graph.tree('1 / "Ann".grains')).rows
    assert row.first.label == "0.000000000000000000108420217249"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"Ann".height < "Bob".height', "yes"),
        ("item.top(height)", "Bob"),
        ('item.where(height == v("381 m"))', "Ann"),
        ('item.where(height > v("2000 feet"))', "Bob"),
        ("sum(item, height)", "1209 m"),
        ('item.where(milliseconds > v("10 minutes"))', "Ann"),
        ("sum(item, milliseconds)", "1200001 ms"),
        ('min(union("Ann".spire_ft, "Bob".mast_m))', "30.48 m"),
        ("sum(item, fee)", "12 USD"),
        ('"Ann".distance / "Ann".took', "75 km/h"),
        ('"Ann".distance / "Ann".took > v("50 mph")', "no"),
        ('item.where(opens < v("1pm"))', "Ann"),
        ("max(item, opens)", "14:00:00"),
        ("sum(item, active)", "2"),
    ],
)
def test_known_units_are_converted(graph, query, expected):
    assert graph.answers(query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("item.where(born == 1961)", "Ann; Bob"),
        ('item.where(born > v("March 1962"))', "Cat"),
        ('"Ann".born == v("4 August 1962")', "no"),
        ("item.top(born)", "Cat"),
        ("item.bottom(born, 2)", "Ann; Bob"),
        ("item.group(decade(born)).having(has(key)).select(key, count(it))", "1960, 2; 1970, 1"),
        ('item.where(died == v("44 BC"))', "Ann"),
        ('item.where(died > v("1 BC"))', "Bob"),
        ("min(item, died)", "-0043-03-15"),
        ('"Bob".died - "Ann".died', "20976 day"),
        ('item.where(seen == v("2020-01-02"))', "Bob"),
        ('item.where(seen == v("2020-01-01"))', "Ann"),
        ('day("Ann".seen)', "2020-01-01"),
        ('min("Ann", seen)', "2020-01-01T23:00:00"),
        ('day(min("Ann", seen))', "2020-01-01"),
        ('"Bob".seen - "Ann".seen', "1 day"),
        ('"Ann".seen < "Bob".seen', "yes"),
        ('"Ann".seen == v("2020-01-01T23:00:00")', "yes"),
        ('item.where(wed == "Bob".wed)', "Ann; Bob"),
        ('item.where(wed == union("Bob", "Cat").wed)', "Ann; Bob; Cat"),
    ],
)
def test_dates(graph, query, expected):
    assert graph.answers(query) == expected


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("sum(item, price)", "different units (EUR and USD)"),
        ('"Ann".price > "Bob".price', "different units (EUR and USD)"),
        ('"Ann".price / "Bob".price', "different units (EUR and USD)"),
        ('item.where(height > v("5 kg"))', "different units (kg and m)"),
        ("item.where(height > 500)", "Give its unit"),
        ('"Bob".height - "Ann".height > 500', "Give its unit"),
        ("item.where(opens > 9)", "Write it as 9:00"),
        ('"Ann".born == v("1 January 1961")', "1961 is known only to the year"),
        ('item.where(born < v("June 1961"))', "1961 is known only to the year"),
        ('"Cat".born == v("2 May 1970")', "1970-05 is known only to the month"),
        ('"Ann".born < "Bob".born', "known only to the year"),
        ('"Ann".born == "Bob".born', "known only to the year"),
        ('"Bob".born == union("Ann", "Cat").born', "known only to the year"),
        ("item.bottom(born)", "known only to the year"),
        ('union("Ann", "Bob").sort(score, born).limit(1)', "known only to the year"),
        ("item.group(month(born))", "known only to the year"),
        ('"Bob".born - "Ann".born', "known only to the year"),
        ('"Cat".score > 5', "unknown"),
        ("has(item.where(score > 50))", "unknown"),
    ],
)
def test_what_the_values_do_not_settle_is_declined(graph, query, reason):
    assert reason in graph.reason(query)


@pytest.mark.parametrize("query", ["sum(item, size)", "item.where(size > 1)", "item.top(size)"])
def test_a_value_that_cannot_be_read_is_named(graph, query):
    assert '"huge" cannot be read' in graph.reason(query)


@pytest.mark.parametrize(
    ("query", "expected"),
    [("avg(item, score)", "8"), ("item.where(score != 10)", "Dan"), ("item.bottom(score)", "Dan")],
)
def test_an_unknown_value_is_left_out_and_reported(graph, query, expected):
    assert graph.answers(query) == expected
    assert graph.run(query).trace.unknown_values == 1


def test_only_the_values_that_a_query_needs_are_read(graph):
    assert graph.answers("item.where(share < 0.5, size > 1)") == "Ann"


def test_texts_sort_in_any_case(graph):
    words = t.Combine(t.SetOperator.UNION, t.Literal("apple"), t.Literal("Banana"))
    assert graph.rows(t.Top(words, (t.Order(t.Text(t.This())),), 2)) == ["apple", "Banana"]


def test_a_bound_with_a_unit_is_converted_or_declined(graph_of):
    rows = "name,price,fee (pence),weight (kg),pay\nAnvil,£60,20,30,$5\nBell,£40,300,20,$70\n"
    shop = graph_of({"goods.csv": rows})
    assert shop.answers('good.where(price > v("fifty pounds"))') == "Anvil"
    assert shop.answers('good.where(fee_pence > v("2 pounds"))') == "Bell"
    assert shop.answers('good.where(weight_kg < v("fifty pounds"))') == "Bell"
    assert shop.answers('good.where(weight_kg > v("4 stone"))') == "Anvil"
    for bound in ('price > v("50 lbs")', 'pay > v("50 pounds")', 'weight_kg > v("2 gallons")'):
        assert "different units" in shop.reason(f"good.where({bound})")


def test_the_spellings_of_a_truth_value_are_one(graph_of):
    rows = zip("ABCD", ("1", "true", "0", "false"), strict=True)
    facts = "".join(f':{name} a :Item ; :active "{text}"^^xsd:boolean .' for name, text in rows)
    graph = graph_of({"bits.ttl": VALUES.partition(":heightFt")[0] + facts})
    assert graph.answers('item.where(active == "true")') == "A; B"
    assert graph.answers('item.where(active == "C".active)') == "C; D"
    assert graph.answers("item.group(active).select(key, count(it))") == "false, 2; true, 2"


def test_a_bound_with_a_time_zone_is_compared_as_an_instant(graph):
    seen = graph.tree('"Ann".seen')
    assert graph.answers(t.Compare(t.Comparison.EQUAL, seen, t.Literal("2020-01-02T04:00:00Z"))) == "yes"


def test_a_whole_column_of_moments_is_read_as_written(graph, monkeypatch):
    monkeypatch.setattr("kbqa.query.values._WHOLE_COLUMN", 0)
    monkeypatch.setattr("kbqa.query.traversal.FEW_STARTS", 0)
    assert graph.answers('item.where(seen == v("2020-01-01"))') == "Ann"


def test_the_earliest_moment_is_in_utc_where_its_zone_puts_it_first(graph_of):
    facts = ':A a :Item ; :seen "2024-01-01T00:30:00+02:00" . :B a :Item ; :seen "2023-12-31T23:00:00Z" .'
    graph = graph_of({"zones.ttl": VALUES.partition(":heightFt")[0] + facts})
    assert graph.answers("min(item, seen)") == "2023-12-31T22:30:00"
    assert graph.run("min(item, seen)").trace.shows_utc
