"""A question's numbers and dates, as a graph spells and scales them."""

import re
from decimal import Decimal

from kbqa.names import words
from kbqa.values.dates import parse_date
from kbqa.values.headers import power_of_label, read_header
from kbqa.values.numbers import SCALES, read_number
from kbqa.values.units import names_country, read_by_sign, unit_of_label

_SCALE_WORD = re.compile(rf"(?<![a-z])(?:{'|'.join(SCALES)})\b")
_SHORT_MILLIONS = re.compile(r"\dm$")
_LEAST_IN_FULL = {3: 1000, 6: 10_000, 9: 1_000_000}
"""A smaller number is always on the column's own scale."""


def on_scale_of(label: str, bound: str, typed: str, usual: Decimal = Decimal()) -> str:
    """In "Revenue (millions)", both "5 million" and "5,000,000" are 5, and so is a bare 5.

    Where a number could be on either scale, or "(m)" could be metres, the column's `usual` size decides.
    An amount with a unit stays in full, since the executor converts it.
    """
    power, number, may_be_metres = power_of_label(label), read_number(bound), unit_of_label(label) == "m"
    if not (power and number):
        return bound
    magnitude, is_worded = number.magnitude, bool(_SCALE_WORD.search(typed.lower()))
    if number.unit == "m" and not may_be_metres and _SHORT_MILLIONS.search(typed):
        magnitude, is_worded = magnitude.scaleb(6), True
    elif number.unit:
        return bound
    if not ((is_worded and not may_be_metres) or _is_in_full(abs(magnitude), power, usual)):
        return bound
    return f"{magnitude.scaleb(-power).normalize():f}"


def in_currency_of(label: str, bound: str, typed: str) -> str:
    """Under "Price (CAD)", $5 is 5 CAD, and US$5 is not."""
    (number, _, unit), currency = bound.partition(" "), read_header(label).unit
    return f"{number} {currency}" if unit == read_by_sign(currency) and not names_country(typed) else bound


def _is_in_full(size: Decimal, power: int, usual: Decimal) -> bool:
    """Whether it comes nearer to the usual size, by ratio, once it is scaled."""
    if not usual:
        return bool(size >= 10**power)
    return size >= _LEAST_IN_FULL[power] and size * size > (usual * usual).scaleb(power)


def as_stored(typed: list[str]) -> list[str] | None:
    """The words of a date or a number as graphs spell it: "3 May 1901" is 1901-05-03, and "1,200" is 1200."""
    if len(typed) < 2:
        return None
    text = " ".join(typed)
    if all(map(str.isdecimal, typed)):
        return ["".join(typed)] if read_number(text) else None
    date = parse_date(text)
    return words(date.xsd()[0]) if date and date.day and date.year > 0 else None
