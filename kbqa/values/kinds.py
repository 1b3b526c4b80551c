"""The coarse kinds of thing that the models tell apart."""

from enum import IntEnum
from functools import lru_cache

from kbqa.values.dates import parse_date
from kbqa.values.rates import read_rate
from kbqa.values.reading import XSD_TOKEN, read_value
from kbqa.values.value import ValueType

_YEARS = range(1000, 2100)
_MAX_RATE_LENGTH = 40


class ValueKind(IntEnum):
    THING = 0
    TEXT = 1
    NUMBER = 2
    YEAR = 3
    DATE = 4


@lru_cache(maxsize=4096)
def kind_of(text: str, datatype: str | None = None) -> ValueKind:
    if datatype == XSD_TOKEN:
        return ValueKind.TEXT
    if len(text) == 4 and text.isdecimal() and int(text) in _YEARS:
        return ValueKind.YEAR
    type = read_value(text, datatype).type
    if type in (ValueType.NUMBER, ValueType.TIME) or (len(text) <= _MAX_RATE_LENGTH and read_rate(text)):
        return ValueKind.NUMBER
    is_date = type is ValueType.DATE or text.startswith("0000-00") or parse_date(text, "dmy")
    return ValueKind.DATE if is_date else ValueKind.TEXT
