"""A question's numbers and dates, as a graph spells and scales them."""

import re

from kbqa.names import words
from kbqa.values.dates import parse_date
from kbqa.values.numbers import SCALES, read_number
from kbqa.values.units import POUNDS

_SCALE_WORD = re.compile(rf"(?<![a-z])(?:{'|'.join(SCALES)})\b")
_SCALED_LABELS = {
    power: re.compile(
        rf"(?<!per )(?<![a-z0-9,])(?:{words})(?![a-z0-9])|[(\[] ?(?:[$€£¥] ?|usd |eur |gbp ){letter}[)\]]"
    )
    for power, words, letter in (
        (3, "thousands?|['’]000s?|000s", "k"),
        (6, "millions?|mio", "mn?"),
        (9, "billions?|bn", "b"),
    )
}


def on_scale_of(label: str, bound: str, typed: str) -> str:
    """In "Revenue (millions)", both "5 million" and "5,000,000" are 5, and so is a bare 5."""
    label, number = label.lower().replace("_", " "), read_number(bound)
    power = next((power for power, pattern in _SCALED_LABELS.items() if pattern.search(label)), 0)
    if not (power and number and (abs(number.magnitude) >= 10**power or _SCALE_WORD.search(typed.lower()))):
        return bound
    unit = POUNDS if bound.endswith(POUNDS) else number.unit
    return f"{number.magnitude.scaleb(-power).normalize():f} {unit}".rstrip()


def as_stored(typed: list[str]) -> list[str] | None:
    """The words of a date or a number as graphs spell it: "3 May 1901" is 1901-05-03, and "1,200" is 1200."""
    if len(typed) < 2:
        return None
    text = " ".join(typed)
    if all(map(str.isdecimal, typed)):
        return ["".join(typed)] if read_number(text) else None
    date = parse_date(text)
    return words(date.xsd()[0]) if date and date.day and date.year > 0 else None
