"""Values as numbers and dates, so that they never compare as text. Each scale has a twin in SPARQL."""

import re
from collections.abc import Collection
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum

from kbqa.ntriples import XSD

_SIGNS = "$€£%"
_NUMBER = re.compile(
    rf"[-+]?[{_SIGNS}]?(?:(?:\d+|\d{{1,3}}(?:[, ]\d{{3}})+)(?:\.\d*)?|\.\d+)"
    rf"(?:[eE][-+]?\d{{1,3}})? ?[{_SIGNS}]?",
    re.ASCII,
)
_DATE = re.compile(r"([-+]?\d{1,10})(?:-(\d\d)(?:-(\d\d))?(?:[TZ +].*)?)?", re.ASCII)
_IS_DATE = re.compile(r"[-+]?\d{4,10}-\d\d")
_IS_MOMENT = re.compile(r"[1-9]\d{3}-\d\d-\d\d[T ]\d\d:\d\d:\d\d")
_DIGIT = re.compile(r"\d")
_BARE = str.maketrans("", "", _SIGNS + ", ")

Measure = float | Decimal


class Unanswerable(Exception):
    """A query has no answer that is surely right. The message is the reason."""


class Scale(Enum):
    NUMBER = "number"
    YEAR = "year"
    DAY = "day"
    MOMENT = "moment"


def scale_of(texts: Collection[str], bound: str = "") -> Scale:
    """Dates are compared with a bare year by their years."""
    written = [text for text in texts if _DIGIT.search(text)]
    has_dates = any(map(_IS_DATE.match, written))
    if bound and has_dates != bool(_IS_DATE.match(bound)):
        return Scale.YEAR
    if has_dates:
        return Scale.MOMENT if not bound and all(map(_IS_MOMENT.match, written)) else Scale.DAY
    joined = "".join(written)
    if sum(sign in joined for sign in _SIGNS) > 1:
        raise Unanswerable("The values are in different units, so they cannot be compared or added.")
    return Scale.NUMBER


def measure(text: str, scale: Scale) -> Measure | None:
    """None for a stand-in such as "unknown" or 0000-00-00. Skipping any other could give a wrong maximum."""
    if scale is Scale.NUMBER:
        if _NUMBER.fullmatch(text):
            return Decimal(text.translate(_BARE))
    elif scale is Scale.MOMENT and (moment := _moment(text)) is not None:
        return moment
    elif scale is not Scale.MOMENT and (date := _DATE.fullmatch(text)):
        year, month, day = map(int, date.groups("0"))
        return (year if scale is Scale.YEAR else year * 10_000 + month * 100 + day) or None
    if _DIGIT.search(text):
        kind = "number" if scale is Scale.NUMBER else "date"
        raise Unanswerable(
            f'The value "{text[:60]}" cannot be read as a {kind}, so the result could be wrong.'
        )
    return None


def _moment(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def measure_in_sparql(term: str, scale: Scale) -> str:
    """An expression that fails, and so drops the row, where `measure` gives None."""
    text, xsd = f"STR({term})", f"<{XSD}{{}}>".format
    if scale is Scale.NUMBER:
        return f'{xsd("double")}(REPLACE({text}, "[{_SIGNS}, ]", ""))'
    if scale is Scale.MOMENT:
        return f'{xsd("dateTime")}(REPLACE({text}, " ", "T"))'
    parts = '"^([-+]?[0-9]+)-?([0-9]{2})?-?([0-9]{2})?.*"'
    year = f'{xsd("integer")}(REPLACE({text}, {parts}, "$1"))'
    if scale is Scale.YEAR:
        return year
    month, day = (f'{xsd("integer")}(REPLACE({text}, {parts}, "0${at}"))' for at in (2, 3))
    return f"({year} * 10000 + {month} * 100 + {day})"
