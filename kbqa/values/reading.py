"""Reads a stored text by its datatype and its spelling. A change here changes the stored format."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial

from kbqa.ntriples import XSD
from kbqa.values.dates import parse_date, read_date, read_time
from kbqa.values.numbers import read_duration, read_number, read_stopwatch
from kbqa.values.rates import read_rate
from kbqa.values.units import unit_of_datatype
from kbqa.values.value import MISSING, TEXT, Value, ValueType
from kbqa.vocabulary import RDF

XSD_TOKEN = XSD + "token"
"""The datatype of a text that must never be read as a number or a date, such as an ambiguous 01/02/2024."""
STOPWATCH_TIME = "urn:kbqa:stopwatchTime"
"""The datatype of a duration such as 1:02:30 or 58:12, which by itself could be a time of day."""
RATE_AMOUNT = "urn:kbqa:rate"
"""The datatype of an amount such as $479/mo, in a column whose rates are all for the same span of time."""

# These also suit Arrow's regex engine.
EXCEL_ERROR = r"#(?:N/A|(?:DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|CONNECT|UNKNOWN)!|NAME\?)"
ALSO_A_WORD = "(?i:na|nan|null|none)"
PLACEHOLDER = rf"{ALSO_A_WORD}|{EXCEL_ERROR}|\\N|(?i:#?n/a|n\.a\.|<na>|unknown|tb[ad])|NaT|[-–—−?.…]+"
"""What stands in for a value."""
BOOLEAN = "(?i:true|false|yes|no)"
_PLACEHOLDER = re.compile(PLACEHOLDER)
_DIGIT = re.compile("[0-9]")
_MAX_LENGTH = 420
_MAX_PLACEHOLDER_LENGTH = 16
_NEVER_VALUES = {
    XSD + name for name in ("token", "anyURI", "hexBinary", "base64Binary", "gMonth", "gDay", "gMonthDay")
}
_BOOLEANS = {
    text: Value(ValueType.BOOLEAN, Decimal(truth))
    for truth, texts in enumerate((("false", "no"), ("true", "yes")))
    for text in texts
}
_ODD_YEAR = re.compile(r"([-+]?)([0-9]{1,11})(-.*|Z|\+.*|)")

_Reader = Callable[[str], Value | None]


def read_value(text: str, datatype: str | None = None) -> Value:
    """Most files give no datatype, or a loose one, so the spelling counts for more."""
    if len(text) > _MAX_LENGTH or datatype in _NEVER_VALUES:
        return TEXT
    text = text.strip()
    if _DIGIT.search(text):
        for reader in _readers(datatype):
            if value := reader(text):
                return value
    if len(text) > _MAX_PLACEHOLDER_LENGTH:
        return TEXT
    return MISSING if not text or _PLACEHOLDER.fullmatch(text) else _BOOLEANS.get(text.lower(), TEXT)


@lru_cache(maxsize=1024)
def _readers(datatype: str | None) -> tuple[_Reader, ...]:
    by_spelling = (read_number, read_date, read_time, read_duration)
    if datatype is None or datatype.startswith(RDF):
        return by_spelling
    if datatype == STOPWATCH_TIME:
        return (read_stopwatch,)
    if datatype == RATE_AMOUNT:
        return (read_rate,)
    if not datatype.startswith(XSD):
        return partial(_read_amount, unit_of_datatype(datatype)), *by_spelling[1:]
    name = datatype.removeprefix(XSD)
    if name in ("date", "dateTime", "dateTimeStamp", "gYear", "gYearMonth"):
        return read_date, _read_odd_year
    if name.lower().endswith("duration"):
        return read_duration, read_stopwatch, read_number
    return (_read_bit,) if name == "boolean" else by_spelling


def _read_amount(unit: str, text: str) -> Value | None:
    value = read_number(text)
    return value and value._replace(unit=value.unit or unit)


def _read_odd_year(text: str) -> Value | None:
    """A date whose year lacks its leading zeros, as in DBpedia, or has over four digits."""
    if not (found := _ODD_YEAR.fullmatch(text)):
        return None
    sign, year, rest = found.groups()
    if len(year) < 3 and rest.count("-") > 1 and not sign:  # 14-03-79 may start with its day
        return None
    date = parse_date(f"{sign or '+'}{year:0>4}{rest}")
    return date.value() if date else None


def _read_bit(text: str) -> Value | None:
    return _BOOLEANS.get({"0": "false", "1": "true"}.get(text, ""))
