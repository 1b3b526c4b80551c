"""A question's numbers and dates, as a graph spells and scales them."""

import re
import unicodedata
from decimal import Decimal

from kbqa.names import words
from kbqa.values.dates import parse_date
from kbqa.values.numbers import SCALES, read_number
from kbqa.values.units import CURRENCIES, POUNDS, conversion, unit_of_label

_SCALE_WORD = re.compile(rf"(?<![a-z])(?:{'|'.join(SCALES)})\b")
_SHORT_MILLIONS = re.compile(r"\dm$")
_CURRENCY = rf"(?:[a-z]{{0,2}}[$€£¥₹]|{'|'.join(sorted(CURRENCIES)).lower()})"
_SCALED_LABELS = {
    power: re.compile(
        rf"(?<!per )(?<![a-z0-9,])(?:{words})(?![a-z0-9])"
        rf"|[(\[] ?(?:in )?(?:{_CURRENCY} ?)?(?:{short})\.?(?: ?{_CURRENCY})? ?[)\]]"
    )
    for power, words, short in (
        (3, "thousands?|['’]000s?|000s|[x×] ?1,?000(?!,)", "k|,?000|1,?000s"),
        (6, "millions?|mio|mln", "m|mn|mil"),
        (9, "billions?|bn|bln", "b"),
    )
}
_ENDS_IN_UNIT = re.compile(
    r"(?:length|height|width|depth|distance|elevation|altitude|diameter|radius|ascent).*\(m\)"
    r"|(?:temp|melting|boiling).*\(k\)|(?:file|memory).*\(b\)"
)
"""Metres, kelvins and bytes."""
_LEAST_IN_FULL = {3: 1000, 6: 10_000, 9: 1_000_000}
"""A smaller number is always on the column's own scale."""


def on_scale_of(label: str, bound: str, typed: str, usual: Decimal = Decimal()) -> str:
    """In "Revenue (millions)", both "5 million" and "5,000,000" are 5, and so is a bare 5.

    Where a number could be on either scale, or "(m)" could be metres, the column's `usual` size decides.
    """
    power, number, may_be_metres = _power_of(label), read_number(bound), unit_of_label(label) == "m"
    if not (power and number) or (may_be_metres and conversion(number.unit, "m")):
        return bound
    magnitude, unit, is_worded = number.magnitude, number.unit, bool(_SCALE_WORD.search(typed.lower()))
    if unit == "m" and _SHORT_MILLIONS.search(typed):
        magnitude, unit, is_worded = magnitude.scaleb(6), "", True
    if not ((is_worded and not may_be_metres) or _is_in_full(abs(magnitude), power, usual)):
        return bound
    return f"{magnitude.scaleb(-power).normalize():f} {POUNDS if bound.endswith(POUNDS) else unit}".rstrip()


def _power_of(label: str) -> int:
    label = unicodedata.normalize("NFKC", label).lower().replace("_", " ")
    powers = (power for power, pattern in _SCALED_LABELS.items() if pattern.search(label))
    return 0 if _ENDS_IN_UNIT.search(label) else next(powers, 0)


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
