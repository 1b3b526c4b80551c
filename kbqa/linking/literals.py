"""Finds the numbers, amounts, dates and periods in a question, in any usual spelling."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from kbqa.linking.amounts import Amount, amounts_in
from kbqa.linking.number_words import ORDINALS, SMALL_NUMBER, whole_number, word_pattern
from kbqa.query.tree import Calendar, Literal, Period
from kbqa.values import ValueType, read_value
from kbqa.values.dates import ANY_MONTH, parse_date


class LiteralKind(IntEnum):
    NUMBER = 0
    YEAR = 1
    """A number that may be one."""
    AMOUNT = 2
    ORDINAL = 3
    DATE = 4
    TIME = 5


class Found(NamedTuple):
    start: int
    end: int
    """Places among the characters."""
    kind: LiteralKind
    value: Literal | Period


_NTH = rf"(?:\d{{1,6}}(?:st|nd|rd|th)|{'|'.join(ORDINALS)})\b"
_UNIT = "day|week|month|quarter|year|decade"
_ERA = r"(?:b\.?c\.?(?:e\.?)?|a\.?d\.?|c\.?e\.?)(?!\w)"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\b\.?)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_OF_TIME = r"(?:(?<=half a )|(?<=than a )|(?<=under a )|(?<=over a ))second"
_YEARS = range(1000, 2100)


def _date(found: re.Match[str]) -> Literal | None:
    date = parse_date(found[0]) or parse_date(found[0].lower())
    if date is None:
        return None
    return Literal(date.xsd()[0] if date.month else found[0])  # a year alone would be read as a number


def _time(found: re.Match[str]) -> Literal | None:
    text = found[0] if ":" in found[0] else re.sub(r"\d+", r"\g<0>:00", found[0])
    return Literal(text) if read_value(text).type is not ValueType.TEXT else None


def _quarter(found: re.Match[str]) -> Period | None:
    place, year = (
        whole_number(found["place"] or found["nth"] or found["late"]),
        found["year"] or found["early"],
    )
    return Period(Calendar.QUARTER, anchor=f"{year}-{3 * place:02}") if 1 <= place <= 4 else None


def _decade(found: re.Match[str]) -> Period:
    year = int(found["year"])
    year += 0 if year >= 100 else 1900 if year >= 30 else 2000
    return Period(Calendar.DECADE, length=10 if year % 100 == 0 and year < 2000 else 1, anchor=str(year))


def _century(found: re.Match[str]) -> Period:
    return Period(Calendar.DECADE, length=10, anchor=f"{100 * (whole_number(found['nth']) - 1):04}")


def _relative(found: re.Match[str]) -> Period:
    """ "The last 3 months" run up to now, where "last month" is over."""
    word, unit, count = (
        found["word"].lower(),
        Calendar(found["unit"].lower()),
        whole_number(found["count"] or "0"),
    )
    if word in ("next", "coming"):
        return Period(unit, 1, max(count, 1))
    if count:
        return Period(unit, -count, count + 1)
    return Period(unit, 0 if word in ("this", "current") else -1)


def _ago(found: re.Match[str]) -> Period:
    return Period(Calendar(found["unit"].lower()), -max(whole_number(found["count"]), 1))


def _named_day(found: re.Match[str]) -> Period:
    return Period(Calendar.DAY, {"yesterday": -1, "tomorrow": 1}.get(found[0].lower(), 0))


_Reader = Callable[[re.Match[str]], Literal | Period | None]
# The earlier pattern wins where two overlap.
_PERIODS: tuple[tuple[re.Pattern[str], LiteralKind, _Reader], ...] = (
    (
        word_pattern(
            rf"(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}})(?:[T ]{_CLOCK})?"
            r"|\d{4}-\d\d(?![-\d])"
            rf"|(?:{_DAY} (?:of )?{ANY_MONTH}|{ANY_MONTH}(?: {_DAY})?),? (?:\d{{1,4}} ?{_ERA}|\d{{4}}\b)"
            rf"|\d{{1,4}} ?{_ERA}"
        ),
        LiteralKind.DATE,
        _date,
    ),
    (
        word_pattern(
            rf"(?:q(?P<place>\d)|(?P<nth>{_NTH}) quarter)(?: of| in|,)? (?P<year>\d{{4}})\b"
            r"|(?P<early>\d{4})[- ]?q(?P<late>\d)\b"
        ),
        LiteralKind.DATE,
        _quarter,
    ),
    (word_pattern(r"(?P<year>(?:\d\d)?\d0)['’]?s\b"), LiteralKind.DATE, _decade),
    (word_pattern(rf"(?P<nth>{_NTH})[- ]century\b"), LiteralKind.DATE, _century),
    (
        word_pattern(
            r"(?P<word>last|past|previous|this|current|next|coming) "
            rf"(?:(?P<count>\d{{1,4}}|{SMALL_NUMBER}) )?(?P<unit>{_UNIT})s?\b"
        ),
        LiteralKind.DATE,
        _relative,
    ),
    (
        word_pattern(rf"(?P<count>\d{{1,4}}|a|{SMALL_NUMBER}) (?P<unit>{_UNIT})s? ago\b"),
        LiteralKind.DATE,
        _ago,
    ),
    (word_pattern(r"(?:today|yesterday|tomorrow|now|currently|still)\b"), LiteralKind.DATE, _named_day),
    (word_pattern(rf"{_CLOCK}|\d\d? ?[ap]m\b"), LiteralKind.TIME, _time),
    (
        word_pattern(rf"(?!{_OF_TIME}){_NTH}"),
        LiteralKind.ORDINAL,
        lambda found: Literal(str(whole_number(found[0]))),
    ),
)
_DAY_AND_MONTH = word_pattern(r"\d\d?[-/.]\d\d?[-/.]\d{4}\b")
_YEAR_WITHIN = re.compile(r"(?<= )\d{4}$|\d{4}(?=[- ][qQ])")


def literals_in(text: str) -> list[Found]:
    """What could be read in two ways, such as 3/4/2020 or 1,5, is left out, and so is never guessed."""
    found: list[Found] = []
    taken: set[int] = set()
    for pattern, kind, read in _PERIODS:
        for match in pattern.finditer(text):
            if taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                found += [Found(*match.span(), kind, value)] if (value := read(match)) else []
    found += [_of_amount(each, text) for each in amounts_in(text, taken)]
    # A table may keep the year of "Q2 2024" in a column of its own.
    for whole in [each for each in found if each.kind is LiteralKind.DATE]:
        if year := _YEAR_WITHIN.search(text, whole.start, whole.end):
            found.append(Found(*year.span(), LiteralKind.YEAR, Literal(year[0])))
    return sorted(found, key=lambda each: each.start)


def ambiguous_date(text: str) -> tuple[str, str, str] | None:
    """The first that may have its day or its month first: as typed, and in each reading."""
    for typed in _DAY_AND_MONTH.findall(text):
        one, other = parse_date(typed, "dmy"), parse_date(typed, "mdy")
        if one and other and not parse_date(typed):
            return typed, one.xsd()[0], other.xsd()[0]
    return None


def read_literal(text: str) -> Literal | Period | None:
    """Of a text that is one literal and nothing else."""
    return next((each.value for each in literals_in(text) if each.end - each.start == len(text)), None)


def _of_amount(amount: Amount, text: str) -> Found:
    is_year = text[amount.start : amount.end].isdigit() and amount.magnitude in _YEARS
    kind = LiteralKind.AMOUNT if amount.unit else LiteralKind.YEAR if is_year else LiteralKind.NUMBER
    return Found(amount.start, amount.end, kind, Literal(f"{amount.magnitude:f} {amount.unit}".rstrip()))
