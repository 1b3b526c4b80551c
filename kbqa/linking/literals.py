"""Finds the numbers, amounts, dates and periods in a question, in any usual spelling."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

from kbqa.query.tree import Calendar, Literal, Period
from kbqa.values import ValueType, read_value
from kbqa.values.dates import ANY_MONTH, parse_date
from kbqa.values.numbers import SCALES, read_number
from kbqa.values.units import read_unit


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


_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NTHS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_NUMBERS = {word: at for at, word in enumerate(_ONES.split())} | {
    word: 10 * at for at, word in enumerate(_TENS.split(), 2)
}
_NUMBERS |= {"once": 1, "single": 1, "twice": 2, "dozen": 12}
_ORDINALS = {word: at for at, word in enumerate(_NTHS.split(), 1)}
_IN_WORDS = (
    rf"(?:(?:{'|'.join(_TENS.split())})[- ](?:{'|'.join(_ONES.split()[1:10])})|{'|'.join(_NUMBERS)})\b"
)
_SCALE = rf"(?:{'|'.join(SCALES)})\b"
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d{1,24})(?:\.\d{1,18})?(?:e[-+]?\d\d?\b)?|\.\d{1,18}"
_NTH = rf"(?:\d{{1,6}}(?:st|nd|rd|th)|{'|'.join(_ORDINALS)})\b"
_UNIT = "day|week|month|quarter|year|decade"
_ERA = r"(?:b\.?c\.?(?:e\.?)?|a\.?d\.?|c\.?e\.?)(?!\w)"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\b\.?)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEARS = range(1000, 2100)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.,/:])(?<![a-z]-)(?:{text})", re.ASCII | re.IGNORECASE)


def _whole(text: str) -> int:
    """In digits or in words, as a count or as a place."""
    if digits := re.match(r"\d+", text):
        return int(digits[0])
    return sum(_NUMBERS.get(word) or _ORDINALS.get(word, 0) for word in re.split("[- ]", text.lower()))


def _date(found: re.Match[str]) -> Literal | None:
    date = parse_date(found[0]) or parse_date(found[0].lower())
    if date is None:
        return None
    return Literal(date.xsd()[0] if date.month else found[0])  # a year alone would be read as a number


def _time(found: re.Match[str]) -> Literal | None:
    text = found[0] if ":" in found[0] else re.sub(r"\d+", r"\g<0>:00", found[0])
    return Literal(text) if read_value(text).type is not ValueType.TEXT else None


def _quarter(found: re.Match[str]) -> Period | None:
    place, year = _whole(found["place"] or found["nth"] or found["late"]), found["year"] or found["early"]
    return Period(Calendar.QUARTER, anchor=f"{year}-{3 * place:02}") if 1 <= place <= 4 else None


def _decade(found: re.Match[str]) -> Period:
    year = int(found["year"])
    year += 0 if year >= 100 else 1900 if year >= 30 else 2000
    return Period(Calendar.DECADE, length=10 if year % 100 == 0 and year < 2000 else 1, anchor=str(year))


def _century(found: re.Match[str]) -> Period:
    return Period(Calendar.DECADE, length=10, anchor=f"{100 * (_whole(found['nth']) - 1):04}")


def _relative(found: re.Match[str]) -> Period:
    """ "The last 3 months" run up to now, where "last month" is over."""
    word, unit, count = found["word"].lower(), Calendar(found["unit"].lower()), _whole(found["count"] or "0")
    if word in ("next", "coming"):
        return Period(unit, 1, max(count, 1))
    if count:
        return Period(unit, -count, count + 1)
    return Period(unit, 0 if word in ("this", "current") else -1)


def _ago(found: re.Match[str]) -> Period:
    return Period(Calendar(found["unit"].lower()), -max(_whole(found["count"]), 1))


def _named_day(found: re.Match[str]) -> Period:
    return Period(Calendar.DAY, {"yesterday": -1, "tomorrow": 1}.get(found[0].lower(), 0))


_Reader = Callable[[re.Match[str]], Literal | Period | None]
# The earlier pattern wins where two overlap.
_PERIODS: tuple[tuple[re.Pattern[str], LiteralKind, _Reader], ...] = (
    (
        _pattern(
            rf"(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}})(?:[T ]{_CLOCK})?"
            r"|\d{4}-\d\d(?![-\d])"
            rf"|(?:{_DAY} (?:of )?{ANY_MONTH}|{ANY_MONTH}(?: {_DAY})?),? (?:\d{{1,4}} ?{_ERA}|\d{{4}}\b)"
            rf"|\d{{1,4}} ?{_ERA}"
        ),
        LiteralKind.DATE,
        _date,
    ),
    (
        _pattern(
            rf"(?:q(?P<place>\d)|(?P<nth>{_NTH}) quarter)(?: of| in|,)? (?P<year>\d{{4}})\b"
            r"|(?P<early>\d{4})[- ]?q(?P<late>\d)\b"
        ),
        LiteralKind.DATE,
        _quarter,
    ),
    (_pattern(r"(?P<year>(?:\d\d)?\d0)['’]?s\b"), LiteralKind.DATE, _decade),
    (_pattern(rf"(?P<nth>{_NTH})[- ]century\b"), LiteralKind.DATE, _century),
    (
        _pattern(
            r"(?P<word>last|past|previous|this|current|next|coming) "
            rf"(?:(?P<count>\d{{1,4}}|{_IN_WORDS}) )?(?P<unit>{_UNIT})s?\b"
        ),
        LiteralKind.DATE,
        _relative,
    ),
    (_pattern(rf"(?P<count>\d{{1,4}}|a|{_IN_WORDS}) (?P<unit>{_UNIT})s? ago\b"), LiteralKind.DATE, _ago),
    (_pattern(r"(?:today|yesterday|tomorrow|now|currently|still)\b"), LiteralKind.DATE, _named_day),
    (_pattern(rf"{_CLOCK}|\d\d? ?[ap]m\b"), LiteralKind.TIME, _time),
    (_pattern(_NTH), LiteralKind.ORDINAL, lambda found: Literal(str(_whole(found[0])))),
)
_AMOUNT = _pattern(
    rf"(?P<sign>(?<!\w)[-−]|minus |negative )?(?P<currency>[$€£¥₹])?"
    rf"(?:(?P<digits>{_DIGITS})|(?P<words>{_IN_WORDS}|half a(?= {_SCALE})|a(?= {_SCALE})))"
    rf"(?P<scales>(?: ?{_SCALE})*)(?![.,/:]?\d)"
)
_YEAR_WITHIN = re.compile(r"(?<= )\d{4}$|\d{4}(?=[- ][qQ])")
_WORDS_AFTER = re.compile(r"[ -]?((?:%|°?[^\W\d][\w/²³]*|[$€£])(?: [^\W\d]+){0,2})")


def literals_in(text: str) -> list[Found]:
    """What could be read in two ways, such as 3/4/2020 or 1,5, is left out, and so is never guessed."""
    found: list[Found] = []
    taken: set[int] = set()
    for pattern, kind, read in _PERIODS:
        for match in pattern.finditer(text):
            if taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                found += [Found(*match.span(), kind, value)] if (value := read(match)) else []
    found += [each for each in _amounts(text) if taken.isdisjoint(range(each.start, each.end))]
    # A table may keep the year of "Q2 2024" in a column of its own.
    for whole in [each for each in found if each.kind is LiteralKind.DATE]:
        if year := _YEAR_WITHIN.search(text, whole.start, whole.end):
            found.append(Found(*year.span(), LiteralKind.YEAR, Literal(year[0])))
    return sorted(found, key=lambda each: each.start)


def read_literal(text: str) -> Literal | Period | None:
    """Of a text that is one literal and nothing else."""
    return next((each.value for each in literals_in(text) if each.end - each.start == len(text)), None)


def _amounts(text: str) -> Iterator[Found]:
    for match in _AMOUNT.finditer(text):
        words = (match["words"] or "").lower()
        digits = match["digits"] or {"a": "1", "half a": "0.5"}.get(words) or str(_whole(words))
        if (number := read_number(digits)) is None:
            continue
        magnitude = number.magnitude.scaleb(sum(SCALES[each] for each in match["scales"].lower().split()))
        magnitude = magnitude.copy_negate() if match["sign"] else magnitude
        unit, end = (
            (read_unit(sign), match.end()) if (sign := match["currency"]) else _unit_at(text, match.end())
        )
        if unit:
            yield Found(match.start(), end, LiteralKind.AMOUNT, Literal(f"{_spelled(magnitude)} {unit}"))
        elif not text[end : end + 1].isalpha():
            is_year = match[0].isdigit() and magnitude in _YEARS
            kind = LiteralKind.YEAR if is_year else LiteralKind.NUMBER
            yield Found(match.start(), end, kind, Literal(_spelled(magnitude)))


def _unit_at(text: str, start: int) -> tuple[str | None, int]:
    """The unit of the most words that follows, and where it ends."""
    after = _WORDS_AFTER.match(text, start)
    words = after[1].split() if after else []
    for size in range(len(words), 0, -1):
        spelled = " ".join(words[:size])
        if after and spelled != "in" and (unit := read_unit(spelled)):
            return unit, after.start(1) + len(spelled)
    return None, start


def _spelled(magnitude: Decimal) -> str:
    return f"{magnitude:f}"
