import pytest

from kbqa.linking.literals import LiteralKind, ambiguous_date, literals_in, read_literal
from kbqa.query.tree import Calendar, Period


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("50-80k", ["50000", "80000"]),
        ("50k-80k", ["50000", "80000"]),
        ("$300-600k", ["300000 USD", "600000 USD"]),
        ("$300k-$600k", ["300000 USD", "600000 USD"]),
        ("$1-2m", ["1000000 USD", "2000000 USD"]),
        ("between $1 and $2M", ["1000000 USD", "2000000 USD"]),
        ("$500k to 2m", ["500000 USD", "2000000 USD"]),
        ("1-2m", ["1m", "2m"]),
        ("1-2 m", ["1 m", "2 m"]),
        ("1-2M", ["1000000", "2000000"]),
        ("2-4 beds", ["2", "4"]),
        ("2018-2020", ["2018", "2020"]),
        ("2 or 3 kg", ["2 kg", "3 kg"]),
        ("under $5 or 10 reviews", ["5 USD", "10"]),
        ("over 2.5M or 3bn", ["2500000", "3000000000"]),
        ("made by 3M in flat 2B", []),
        ("100k+ and 18+", ["100000", "18"]),
        ("over 30s and under-40s", ["30", "40"]),
        ("how many under 18s", ["18"]),
        ("faster than 30s", ["30 s"]),
        ("in their thirties, or in their late 30s or 40s", []),
        ("15 Oct 24", ["2024-10-15"]),
        ("15-Oct-24 to Nov 14, 99", ["2024-10-15", "1999-11-14"]),
        ("on 11/14/24 or after 14.11.24", ["2024-11-14", "2024-11-14"]),
        ("on 15 Oct 20 people came", ["15", "20"]),
        ("version 10.12.14, on 3/4/24", []),
    ],
)
def test_literals(text, expected):
    assert [each.value.text for each in literals_in(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("between January and March 2024", ["2024-01", "2024-03"]),
        ("from November to March 2024", ["2023-11", "2024-03"]),
        ("in November or March 2024", ["2024-11", "2024-03"]),
        ("Jan-Mar 2024", ["2024-01", "2024-03"]),
        ("between 5th January and 3 March 2024", ["2024-01-05", "2024-03-03"]),
        ("between 1 and 15 March 2024", ["2024-03-01", "2024-03-15"]),
        ("between May 2023 and March 2024", ["2023-05", "2024-03"]),
        ("with 3 and 15 March 2024", ["2024-03-15"]),
    ],
)
def test_the_start_of_a_range_takes_what_its_end_says(text, expected):
    assert [each.value.text for each in literals_in(text) if each.kind is LiteralKind.DATE] == expected


@pytest.mark.parametrize(
    ("text", "anchor"), [("first half of 2024", "2024-01"), ("H1 2024", "2024-01"), ("2024 H2", "2024-07")]
)
def test_half_a_year(text, anchor):
    assert read_literal(text) == Period(Calendar.QUARTER, length=2, anchor=anchor)


def test_a_short_decade_is_still_one():
    assert literals_in("films of the 80s")[0].value == Period(Calendar.DECADE, anchor="1980")


def test_an_ambiguous_date_with_a_short_year_is_named():
    assert ambiguous_date("after 3/4/24") == ("3/4/24", "2024-04-03", "2024-03-04")
