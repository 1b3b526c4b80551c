"""Amounts for a span of time, such as $479/mo."""

import re

from kbqa.values.numbers import read_number
from kbqa.values.value import Value

_SPELLINGS = {
    "hour": "(?:/ ?|per |an )(?:h|hr|hour)|hourly",
    "day": "(?:/ ?|per |a )day|daily",
    "night": "(?:/ ?|per |a )night|nightly",
    "week": "(?:/ ?|per |a )(?:wk|week)|weekly|pw",
    "month": "(?:/ ?|per |a )(?:mo|mth|month)|monthly|pcm",
    "year": r"(?:/ ?|per |a )(?:yr|year|annum)|yearly|annually|p\.a",
}
_PER = "|".join(_SPELLINGS.values())
# This also suits Arrow's regex engine.
RATE = rf"^(?P<amount>.*[0-9](?:[kK]|.?[$€£]| [A-Z]{{3}})?)(?P<per> ?(?i:{_PER})\.?)$"
"""Not 12 km/h, whose unit is one of its own."""
_RATE = re.compile(RATE)
_BY_SPAN = "|".join(f"(?P<{span}>{words})" for span, words in _SPELLINGS.items())
_SPOKEN = re.compile(rf"(?i)(?:\b|(?=/))(?:{_BY_SPAN})\b")


def span_of(per: str) -> str:
    """ "/mo" and "per month" are both "month"."""
    return next(span for span, words in _SPELLINGS.items() if re.match(words, per.strip(), re.IGNORECASE))


def spans_in(text: str) -> set[str]:
    """Those that a question speaks of, as in "under $900 a year"."""
    return {each.lastgroup for each in _SPOKEN.finditer(text) if each.lastgroup}


def read_rate(text: str) -> Value | None:
    """The amount alone, so it compares rightly only with others for the same span."""
    found = _RATE.fullmatch(text)
    value = read_number(found["amount"]) if found else None
    return value._replace(is_plain=False) if value and "." in text[-2:] else value
