import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa.linking.literals import literals_in, read_literal
from kbqa.query.tree import Calendar, Literal, Period
from kbqa.values import ValueType, read_value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2", "-2"),
        ("5e4", "50000"),
        ("2.5 million", "2500000"),
        ("two hundred thousand", "200000"),
        ("twenty-one", "21"),
        ("$1,200.50", "1200.50 USD"),
        ("10 minutes", "10 min"),
        ("15%", "15 %"),
        ("sixth", "6"),
        ("23rd", "23"),
        ("3 May 1901", "1901-05-03"),
        ("March 2024", "2024-03"),
        ("14/03/1879", "1879-03-14"),
        ("400 BC", "400 BC"),
    ],
)
def test_usual_spellings(text, expected):
    assert read_literal(text) == Literal(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Q2 2024", Period(Calendar.QUARTER, anchor="2024-06")),
        ("second quarter of 2024", Period(Calendar.QUARTER, anchor="2024-06")),
        ("1990s", Period(Calendar.DECADE, anchor="1990")),
        ("19th century", Period(Calendar.DECADE, length=10, anchor="1800")),
        ("last month", Period(Calendar.MONTH, -1)),
        ("last 30 days", Period(Calendar.DAY, -30, 31)),
        ("two years ago", Period(Calendar.YEAR, -2)),
    ],
)
def test_periods(text, expected):
    assert read_literal(text) == expected


@pytest.mark.parametrize("text", ["after 3/4/2020", "over 1,5", "the A-100", "a B52"])
def test_codes_and_what_is_ambiguous_are_left_out(text):
    assert literals_in(text) == []


WORDS = [
    "-",
    "$",
    "1",
    "0",
    "2024",
    ".",
    ",",
    "/",
    ":",
    " ",
    "th",
    "k",
    "e",
    "May",
    "BC",
    "q",
    "s",
    "%",
    "a",
    "m",
]


@given(st.lists(st.sampled_from(WORDS), max_size=10).map("".join) | st.text(max_size=20))
def test_every_literal_is_a_value(text):
    for found in literals_in(text):
        assert isinstance(found.value, Period) or read_value(found.value.text).type is not ValueType.TEXT
