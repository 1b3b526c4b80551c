"""What kind of thing a stored value is."""

import re
from enum import IntEnum

_YEAR = re.compile(r"1\d{3}|20\d\d")
_DATE = re.compile(r"-?\d{4}-\d\d(-\d\d)?([TZ +].*)?|\d\d?[./-]\d\d?[./-](\d\d){1,2}")
_NUMBER = re.compile(r"[-+]?[$€£]?\d[\d,. ]*([eE][-+]?\d+)? ?[%$€£]?")


class ValueKind(IntEnum):
    THING = 0
    TEXT = 1
    NUMBER = 2
    YEAR = 3
    DATE = 4


def kind_of(text: str) -> ValueKind:
    """Judged by its spelling, since most files give no datatype."""
    if _YEAR.fullmatch(text):
        return ValueKind.YEAR
    if _DATE.fullmatch(text):
        return ValueKind.DATE
    return ValueKind.NUMBER if _NUMBER.fullmatch(text) else ValueKind.TEXT
