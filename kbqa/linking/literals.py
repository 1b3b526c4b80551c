"""Finds the numbers, amounts, dates and periods in a question, in any usual spelling."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from kbqa.linking.amounts import Amount, amounts_in
from kbqa.linking.number_words import ORDINALS, SMALL_NUMBER, whole_number, word_pattern
from kbqa.query.tree import Calendar, Literal, Period
from kbqa.values import ValueType, read_value
from kbqa.values.dates import ANY_MONTH, MONTH_NAMES, parse_date
from kbqa.values.short_years import BEFORE_YEAR_IN_WORDS, with_century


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
_SHORT_YEAR = r"\d\d\b(?![-/.,:]\d|%| (?!(?:and|or|to|in|by|for|with|from|that|were|was|are|is)\b)\w)"
"""Not the 20 of "on 15 Oct 20 people came"."""
_DASH_OF_RANGE = re.compile(rf"(\b\d[\d.,]*[a-z]{{1,2}}(?=-[$€£]?\d)|\b{ANY_MONTH}(?=-{ANY_MONTH}\b))-", re.I)
"""A hyphen after a letter otherwise makes a code, but not in "50k-80k" or "Jan-Mar 2024"."""
_START_OF_RANGE = re.compile(
    rf"(?P<opening>\b(?:between|from) )?\b(?P<first>{_DAY} (?:of )?{ANY_MONTH}|{ANY_MONTH}(?: {_DAY})?"
    rf"|(?(opening){_DAY}|(?!)))(?P<joint> (?:and|or|to|through|until) | ?[-–] ?)$",
    re.I,
)


def _date(found: re.Match[str]) -> Literal | None:
    date = parse_date(with_century(found[0])) or parse_date(found[0].lower())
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


def _half(found: re.Match[str]) -> Period:
    is_first = (found["place"] or found["nth"] or found["late"]).lower() in ("1", "1st", "first")
    anchor = f"{found['year'] or found['early']}-{'01' if is_first else '07'}"
    return Period(Calendar.QUARTER, length=2, anchor=anchor)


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
            rf"|\d\d?-{ANY_MONTH}-(?:\d{{4}}|\d\d)\b|(?:{BEFORE_YEAR_IN_WORDS}){_SHORT_YEAR}"
            r"|(?:\d\d?/\d\d?/|(?:(?<=on )|(?<=after )|(?<=before )|(?<=since ))\d\d?\.\d\d\.)"
            r"\d\d\b(?![/.]\d)"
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
    (
        word_pattern(
            r"(?:h(?P<place>[12])|(?P<nth>first|1st|second|2nd|last|latter) half)"
            r"(?: of| in|,)? (?P<year>\d{4})\b|(?P<early>\d{4})[- ]?h(?P<late>[12])\b"
        ),
        LiteralKind.DATE,
        _half,
    ),
    (
        re.compile(
            r"(?:(?<=\bover[- ])|(?<=\bunder[- ]))\d0['’]?s\b"
            r"|(?:(?<=\bover-)|(?<=\bunder-)|(?<=\b(?:the|any) over )|(?<=\b(?:the|any) under )"
            r"|(?<=\bmany over )|(?<=\bmany under ))\d\d?s\b",
            re.IGNORECASE,
        ),
        LiteralKind.NUMBER,
        lambda found: Literal(str(whole_number(found[0]))),
    ),
    # "In their 30s" is a range of ages, which no one literal can stand for.
    (
        word_pattern(
            r"(?:their|his|her|my|our|your|aged?)"
            r"(?:(?:,| or| and| to)? (?:(?:early|mid|late)[- ])?\d0['’]?s\b)+"
        ),
        LiteralKind.NUMBER,
        lambda _: None,
    ),
    (word_pattern(r"(?P<year>\d\d\d0|(?<!than )\d0)['’]?s\b"), LiteralKind.DATE, _decade),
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
_DAY_AND_MONTH = word_pattern(r"\d\d?[-/.]\d\d?[-/.]\d{4}\b|\d\d?/\d\d?/\d\d\b")
_DAY_OF_MONTH = word_pattern(rf"(?:{_DAY} (?:of )?{ANY_MONTH}|{ANY_MONTH} (?:the )?{_DAY})\b(?![.,]\d)")
_YEAR_WITHIN = re.compile(r"(?<= )\d{4}$|\d{4}(?=[- ][qQhH])")


def literals_in(text: str) -> list[Found]:
    """What could be read in two ways, such as 3/4/2020 or 1,5, is left out, and so is never guessed."""
    text = _DASH_OF_RANGE.sub(r"\1–", text)
    found: list[Found] = []
    taken: set[int] = set()
    for pattern, kind, read in _PERIODS:
        for match in pattern.finditer(text):
            if taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                found += [Found(*match.span(), kind, value)] if (value := read(match)) else []
    for first in [start for each in found if (start := _start_of_range(each, text))]:
        places = range(first.start, first.end)
        others = [each for each in found if not (each.kind is LiteralKind.ORDINAL and each.start in places)]
        if all(each.end <= first.start or each.start >= first.end for each in others):
            found = [*others, first]
            taken.update(places)
    found += [_of_amount(each, text) for each in amounts_in(text, taken)]
    # A table may keep the year of "Q2 2024" in a column of its own.
    for whole in [each for each in found if each.kind is LiteralKind.DATE]:
        if year := _YEAR_WITHIN.search(text, whole.start, whole.end):
            found.append(Found(*year.span(), LiteralKind.YEAR, Literal(year[0])))
    return sorted(found, key=lambda each: each.start)


def _start_of_range(last: Found, text: str) -> Found | None:
    """In "between January and March 2024", January is of 2024 too, and November would be of 2023."""
    is_date = last.kind is LiteralKind.DATE and isinstance(last.value, Literal)
    end = parse_date(with_century(text[last.start : last.end])) if is_date else None
    found = _START_OF_RANGE.search(text, max(last.start - 40, 0), last.start)
    if not (end and end.month and found):
        return None
    month = "" if re.search(ANY_MONTH, found["first"]) else f" {MONTH_NAMES[end.month - 1]}"
    start = parse_date(f"{found['first']}{month} {end.year}".lower())
    is_range = found["opening"] or found["joint"].strip().lower() not in ("and", "or")
    if start and is_range and start.month > end.month:
        start = parse_date(f"{found['first']} {end.year - 1}".lower())
    if start is None or (month and not 0 < start.day < end.day):
        return None
    return Found(*found.span("first"), LiteralKind.DATE, Literal(start.xsd()[0]))


def ambiguous_date(text: str) -> tuple[str, str, str] | None:
    """The first that may have its day or its month first: as typed, and in each reading."""
    for typed in _DAY_AND_MONTH.findall(text):
        one, other, either = (parse_date(with_century(typed), order) for order in ("dmy", "mdy", None))
        if one and other and not either:
            return typed, one.xsd()[0], other.xsd()[0]
    return None


def yearless_day(text: str) -> str:
    """The first, such as "15 April", as typed. The empty string if there is none."""
    if not (days := [*_DAY_OF_MONTH.finditer(text)]):
        return ""
    dated = [range(each.start, each.end) for each in literals_in(text) if each.kind is LiteralKind.DATE]
    return next((each[0] for each in days if not any(each.start() in own for own in dated)), "")


def read_literal(text: str) -> Literal | Period | None:
    """Of a text that is one literal and nothing else."""
    return next((each.value for each in literals_in(text) if each.end - each.start == len(text)), None)


def _of_amount(amount: Amount, text: str) -> Found:
    is_year = text[amount.start : amount.end].isdigit() and amount.magnitude in _YEARS
    kind = LiteralKind.AMOUNT if amount.unit else LiteralKind.YEAR if is_year else LiteralKind.NUMBER
    return Found(amount.start, amount.end, kind, Literal(amount.text))
