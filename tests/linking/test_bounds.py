from decimal import Decimal

import pytest

from kbqa.linking.bounds import on_scale_of
from kbqa.linking.literals import LiteralKind, literals_in
from kbqa.values import ValueType, read_value


def texts_in(text, *kinds):
    return [each.value.text for each in literals_in(text) if not kinds or each.kind in kinds]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("below −5, -$3 or 5e4", ["-5", "-3 USD", "50000"]),
        ("between 10-20 or over $2.5 million", ["10", "20", "2500000 USD"]),
        ("born after 400 BC or on 15 March 44 B.C.", ["400 BC", "-0043-03-15"]),
        ("over 1 m, 10 minutes or 15%, before May 1990", ["1 m", "10 min", "15 %", "1990-05", "1990"]),
        ("on 31 February 2020 or 2020-13-45", []),
    ],
)
def test_every_bound_is_a_value(text, expected):
    found = texts_in(text)
    assert found == expected
    assert all(read_value(each).type in (ValueType.NUMBER, ValueType.DATE) for each in found)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("over 1,200 or under 3.50?", ["1200", "3.5"]),
        ("more than 2.5 million, 40k or a thousand", ["2500000", "40000", "1000"]),
        ("below -5 with at least three", ["-5", "3"]),
        ("between 1990 and 2000.", ["1990", "2000"]),
        ("over 1,5 or 5m, after 3/4/2020, in the 1990s, the 2nd, A-100", []),
    ],
)
def test_numbers_in_a_question(text, expected):
    found = texts_in(text, LiteralKind.NUMBER, LiteralKind.YEAR)
    assert list(map(Decimal, found)) == list(map(Decimal, expected))


def test_dates_in_a_question():
    text = "after 3 May 1901, before March 2nd, 1950 or on 2020-01-05"
    assert texts_in(text, LiteralKind.DATE) == ["1901-05-03", "1950-03-02", "2020-01-05"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a hundred and twenty", ["120"]),
        ("two hundred and fifty-one thousand and six, or one million two hundred", ["251006", "1000200"]),
        ("between a hundred and two thousand", ["100", "2000"]),
        ("between two hundred and fifty and three hundred", ["250", "300"]),
        ("a hundred two-room flats", ["100", "2"]),
        ("two and a half, or 1 and a half million", ["2.5", "1500000"]),
        ("two dozen or half a dozen or half a million", ["24", "6", "500000"]),
        ("longer than an hour", ["1 h"]),
        ("half an hour, half a metre, half a second", ["0.5 h", "0.5 m", "0.5 s"]),
        ("over an hour and a half, or three quarters of a mile", ["1.5 h", "0.75 mi"]),
        ("under 1 hour and 30 minutes or 5 feet 10 inches", ["90 min", "70 inch"]),
        ("between 1 hour and 30 minutes", ["1 h", "30 min"]),
        ("$9 an hour, in a year, over a t-shirt, half a cake", ["9 USD"]),
        ("between 5 and 10 km", ["5 km", "10 km"]),
        ("2 to 3 million euros", ["2000000 EUR", "3000000 EUR"]),
        ("between 500 and 2 million", ["500", "2000000"]),
        ("$5m, C$50, GBP 7, 10 MPH", ["5000000 USD", "50 CAD", "7 GBP", "10 mph"]),
        ("fifty pounds or 50 lbs or 12 stone", ["50 pounds", "50 lb", "12 stone"]),
        ("the top 5 us cities", ["5"]),
    ],
)
def test_amounts_as_people_say_them(text, expected):
    assert list(map(read_value, texts_in(text))) == list(map(read_value, expected))


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Population ('000)", "2000"),
        ("Sales (£k)", "2000"),
        ("GDP, billions", "0.002"),
        ("Cases per million", "2000000"),
        ("Deaths per 100,000", "2000000"),
        ("Length (m)", "2000000"),
        ("Millionaires", "2000000"),
    ],
)
def test_only_a_labels_own_scale_applies(label, expected):
    assert on_scale_of(label, "2000000", "2 million") == expected


@pytest.mark.parametrize(
    ("label", "usual", "typed", "expected"),
    [
        *(
            (f"Sales {scale}", 12, "10 million", "10")
            for scale in ("(m)", "(US$ m.)", "(m€)", "[mn]", "(in mln)", "(£million)")
        ),
        *(
            (f"Sales {scale}", 12, "10,000", "10")
            for scale in ("(k)", "（k）", "(£,000)", "(x 1000)", "('000)")
        ),
        ("Budget ($bn)", 2, "$500 million", "500000000 USD"),
        ("Viewers (m)", 12, "10 million", "10"),
        ("Viewers (m)", 12, "10", "10"),
        ("Viewers (m)", 12, "10m", "10m"),
        ("Viewers (millions)", 12, "500,000", "0.5"),
        ("Sales (k)", 900, "2m", "2000"),
        ("Sales (k)", 2, "500", "500"),
        ("GDP (millions)", 90_000, "500,000", "500000"),
        ("Population ('000)", 3000, "5,000", "5000"),
        ("Throw (m)", 12, "10 metres", "10 m"),
        ("Climb (m)", 900, "2 thousand", "2000"),
        ("Orbit (m)", 900_000, "2 million", "2000000"),
        ("Boiling point (K)", 20, "2 thousand", "2000"),
        ("Deaths (per 1000)", 12, "2000", "2000"),
        ("Census (2000)", 12, "2000", "2000"),
    ],
)
def test_a_bound_is_put_on_the_scale_of_its_column(label, usual, typed, expected):
    (bound,) = texts_in(typed)
    assert on_scale_of(label, bound, typed, Decimal(usual)) == expected
