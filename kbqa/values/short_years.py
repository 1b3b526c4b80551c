"""Dates whose year has two digits. By itself 10-12-14 may be anything, so `read_value` reads none."""

import re

from kbqa.values.dates import ANY_MONTH

PIVOT = 50
"""As in Oracle: 49 is 2049, and 50 is 1950."""

# These also suit Arrow's regex engine.
BEFORE_YEAR_IN_WORDS = rf"[0-9][0-9]?[- ]{ANY_MONTH}\.?(?:,? |-)|{ANY_MONTH}\.? [0-9][0-9]?,? "
BEFORE_YEAR_IN_DIGITS = "|".join(rf"[0-9][0-9]?{mark}[0-9][0-9]?{mark}" for mark in ("/", r"\.", "-"))
_SHORT = re.compile(rf"({BEFORE_YEAR_IN_WORDS}|{BEFORE_YEAR_IN_DIGITS})([0-9][0-9])")


def with_century(text: str) -> str:
    """Any other text is left as it is."""
    found = _SHORT.fullmatch(text)
    return f"{found[1]}{20 if int(found[2]) < PIVOT else 19}{found[2]}" if found else text
