"""Dates and times of day, as XSD, databases and people write them."""

import re
from calendar import isleap
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from kbqa.ntriples import XSD
from kbqa.values.numbers import EXACT
from kbqa.values.value import MISSING, Precision, Value, ValueType

MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = {each: at for at, name in enumerate(MONTH_NAMES, 1) for each in (name, name[:3], name[:4])}
_DAYS_IN = (0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_CALENDAR_CYCLE = 400

# These also suit Arrow's regex engine.
ANY_MONTH = f"(?i:{'|'.join(_MONTHS)})"
ANY_WEEKDAY = "(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?)"
BEFORE_CHRIST = r"(?i:b\.?c\.?(?:e\.?)?)"
XSD_DAY = (
    r"[0-9]{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])"
    r"|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
)
"""Any day but the 29th of February, which depends on the year."""
XSD_CLOCK = (
    r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,12})?(?:Z|[-+](?:0[0-9]|1[0-4]):[0-5][0-9])?"
)

_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_LONG_YEAR = r"(?P<year>[-+]\d{4,11}|\d{4})"
_NAMED_MONTH = rf"(?P<month>{ANY_MONTH})\.?"
_WEEKDAY = rf"(?:{ANY_WEEKDAY}\.?,? )?"
_NTH_DAY = rf"{_DAY}(?i:st|nd|rd|th)?"
_ERA = rf"(?P<era>{BEFORE_CHRIST}|(?i:a\.?d\.?|c\.?e\.?))"
_ERA_YEAR = rf"(?P<year>\d{{4}}|\d{{1,4}}(?= ?(?i:[abc])))(?: ?{_ERA})?"
_ZONE = r"(?: ?(?P<zone>Z|UTC|GMT|[-+](?:0\d|1[0-4])(?::?[0-5]\d)?))?"
_DAY_ZONE = r"Z|[-+](?:0\d|1[0-4]):[0-5]\d"
_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?P<fraction>\.\d{1,12})?)?"
    rf"(?: ?(?P<half>[AaPp])\.?[Mm]\.?)?{_ZONE}"
)
_TIME = rf"(?:(?:T|,? ){_CLOCK}|{_DAY_ZONE})?"
_IN_ANY_ORDER = (
    rf"{_LONG_YEAR}-{_MONTH}-{_DAY}{_TIME}",
    rf"{_YEAR}[/.]{_MONTH}[/.]{_DAY}{_TIME}",
    rf"{_WEEKDAY}{_NTH_DAY}(?:\.? |-| of ){_NAMED_MONTH}(?:,? |-){_ERA_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_NAMED_MONTH} {_NTH_DAY},? {_ERA_YEAR}{_TIME}",
    rf"{_NAMED_MONTH}(?:,? |-){_ERA_YEAR}",
    rf"{_LONG_YEAR}(?:-(?P<month>\d\d))?(?:{_DAY_ZONE})?",
    _ERA_YEAR,
    r"A\.?D\.? (?P<year>\d{1,4})",
)
_ORDERED = {
    "dmy": rf"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}{_TIME}",
    "mdy": rf"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}{_TIME}",
}
_SPELLINGS = [re.compile(pattern, re.ASCII) for pattern in _IN_ANY_ORDER]
_ORDERED_SPELLINGS = {order: re.compile(pattern, re.ASCII) for order, pattern in _ORDERED.items()}
_TIME_OF_DAY = re.compile(_CLOCK, re.ASCII)
_ENDS_IN_OFFSET = re.compile(r":.*[-+][\d:]+\s*$")
_PLAIN = re.compile(r"-?\d{4,8}(?:-\d\d(?:-\d\d(?:[T ](?!24)\d\d:\d\d:\d\d(?:\.\d+)?)?)?)?Z?", re.ASCII)


class Date(NamedTuple):
    """A month or a day that is not known is 0."""

    year: int
    month: int = 0
    day: int = 0
    seconds: Decimal | None = None
    """From midnight."""
    offset: int | None = None
    """Of its time zone, in minutes."""

    @property
    def precision(self) -> Precision:
        if self.seconds is not None:
            return Precision.MOMENT
        return Precision.DAY if self.day else Precision.MONTH if self.month else Precision.YEAR

    def value(self, is_plain: bool = False) -> Value:
        year, month, day, seconds, offset = self
        clock = Decimal()
        if seconds is not None:
            shift = year - year % _CALENDAR_CYCLE - 2000  # datetime has only the years 1 to 9999
            utc = datetime(year - shift, month, day) + timedelta(seconds=int(seconds) - 60 * (offset or 0))
            year, month, day = utc.year + shift, utc.month, utc.day
            clock = utc.hour * 10_000 + utc.minute * 100 + utc.second + seconds % 1
        magnitude = EXACT.add((year * 10_000 + month * 100 + day) * Precision.DAY.span, clock)
        return Value(ValueType.DATE, magnitude, "", self.precision, is_plain)

    def xsd(self) -> tuple[str, str]:
        """Its text and datatype, as XSD writes them."""
        year, month, day, seconds, offset = self
        text = "-" * (year < 0) + f"{abs(year):04}" + "".join(f"-{part:02}" for part in (month, day) if part)
        if seconds is None:
            return text, XSD + ("date" if day else "gYearMonth" if month else "gYear")
        zone = "" if offset is None else "Z"
        if offset:
            zone = f"{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}"
        return f"{text}T{clock_text(seconds)}{zone}", XSD + "dateTime"


def date_of(value: Value) -> Date:
    """The reverse of `Date.value`."""
    days, clock = divmod(int(value.magnitude.to_integral_value("ROUND_FLOOR")), Precision.DAY.span)
    fraction = EXACT.subtract(value.magnitude, days * Precision.DAY.span + clock)
    seconds = clock // 10_000 * 3600 + clock // 100 % 100 * 60 + clock % 100 + fraction.normalize()
    is_moment = value.precision is Precision.MOMENT
    return Date(days // 10_000, days // 100 % 100, days % 100, seconds if is_moment else None)


def clock_text(seconds: Decimal) -> str:
    whole, _, fraction = f"{seconds:f}".partition(".")
    minutes, second = divmod(int(whole), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}" + (f".{fraction}" if fraction else "")


def month_named(word: str) -> str:
    """In full, for "feb" too. The empty string for any other word."""
    return MONTH_NAMES[_MONTHS[word] - 1] if word in _MONTHS else ""


def parse_date(text: str, order: str | None = None) -> Date | None:
    """`order` is dmy or mdy. Without one, 14/03/1879 is a date, and 01/02/2024 is not."""
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(text):
            return _date(found.groupdict())
    matches = (_ORDERED_SPELLINGS[each].fullmatch(text) for each in ([order] if order else _ORDERED))
    dates = {date for found in matches if found and (date := _date(found.groupdict())) and date.day}
    return dates.pop() if len(dates) == 1 else None


def read_date(text: str) -> Value | None:
    if text.startswith("0000-00"):  # MySQL's way to say that there is none
        return MISSING
    date = parse_date(text)
    return date.value(_PLAIN.fullmatch(text) is not None) if date else None


def zone_shift(text: str) -> int:
    """What turns the magnitude of a moment, which is in UTC, into that of its day and time as written."""
    date = parse_date(text.strip()) if _ENDS_IN_OFFSET.search(text) else None
    if not (date and date.offset):
        return 0
    return int(date._replace(offset=None).value().magnitude - date.value().magnitude)


def read_time(text: str) -> Value | None:
    if not (clock := parse_clock(text)):
        return None
    (seconds, offset), day = clock, 24 * 3600
    return Value(ValueType.TIME, (seconds - 60 * (offset or 0) + day) % day)


def parse_clock(text: str) -> tuple[Decimal, int | None] | None:
    """The seconds from midnight, and the time zone's offset in minutes."""
    found = _TIME_OF_DAY.fullmatch(text)
    seconds = _seconds(found.groupdict()) if found else None
    return (seconds, _offset(found["zone"])) if found and seconds is not None else None


def _date(parts: dict[str, str | None]) -> Date | None:
    year, named = int(parts["year"] or 0), parts.get("month") or "0"
    month, day = _MONTHS.get(named.lower()) or int(named), int(parts.get("day") or 0)
    if parts.get("era") and not year:
        return None
    if (parts.get("era") or "").lower().startswith("b"):
        year = 1 - year
    if month > 12 or day > _DAYS_IN[month] + (month == 2 and isleap(year)):
        return None
    if not (day and parts.get("hour")):
        return Date(year, month, day)
    seconds = _seconds(parts)
    return None if seconds is None else Date(year, month, day, seconds, _offset(parts["zone"]))


def _seconds(parts: dict[str, str | None]) -> Decimal | None:
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if (parts["half"] and hour > 12) or (hour == 24 and minute + second + Decimal(parts["fraction"] or 0)):
        return None
    if half := parts["half"]:
        hour = hour % 12 + (12 if half in "Pp" else 0)
    return hour * 3600 + minute * 60 + second + Decimal(parts["fraction"] or 0)


def _offset(zone: str | None) -> int | None:
    if not zone:
        return None
    digits = zone[1:].replace(":", "").ljust(4, "0")
    return (int(digits[:2]) * 60 + int(digits[2:])) * (-1 if zone[0] == "-" else 1) if digits.isdigit() else 0
