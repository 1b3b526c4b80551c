"""Dates as people and spreadsheets write them."""

import re
from datetime import date

from kbqa.ntriples import XSD, XSD_STRING

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_NAMED_MONTH = r"(?P<month>[A-Za-z]{3,9})\.?"
_NTH_DAY = rf"{_DAY}(?:st|nd|rd|th)?"
_TIME = (
    r"(?:[T ](?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?P<second>:[0-5]\d(?:\.\d+)?)?"
    r"(?: ?(?P<half>[AaPp])[Mm]|(?P<zone>Z|[-+]\d\d:\d\d))?)?"
)
_IN_ANY_ORDER = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_NTH_DAY}[ -]{_NAMED_MONTH}[ -]{_YEAR}",
    rf"{_NAMED_MONTH} {_NTH_DAY},? {_YEAR}",
)
_SPELLINGS = {
    order: [re.compile(pattern + _TIME, re.ASCII) for pattern in (*_IN_ANY_ORDER, own)]
    for order, own in (
        ("dmy", rf"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}"),
        ("mdy", rf"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}"),
    )
}
_ANY_MONTH = "(?i:" + "|".join(_MONTHS) + r")\.?"
WITH_MONTH_NAME = rf"(?:\d\d?\w{{0,2}}[ -]{_ANY_MONTH}[ -]|{_ANY_MONTH} \d\d?\w{{0,2}},? )\d{{4}}"
_YEAR_ALONE = re.compile("[0-9]{4}")
_UNKNOWN_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-00")


def read_date(text: str, order: str) -> tuple[str, str] | None:
    """The date in ISO form and its datatype, or None. `order` is dmy or mdy, and settles 01/02/2024."""
    if _UNKNOWN_DAY.fullmatch(text):  # as databases write a date that is partly known
        return text, XSD_STRING
    for spelling in _SPELLINGS[order]:
        if found := spelling.fullmatch(text):
            return _iso(found)
    return (text, XSD + "gYear") if _YEAR_ALONE.fullmatch(text) else None


def _iso(found: re.Match[str]) -> tuple[str, str] | None:
    month = found["month"]
    try:
        day = date(int(found["year"]), _MONTHS.get(month.lower()) or int(month), int(found["day"]))
    except ValueError:
        return None
    if not found["hour"]:
        return day.isoformat(), XSD + "date"
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] in "Pp" else 0)
    clock = f"{hour:02}:{found['minute']}{found['second'] or ':00'}{found['zone'] or ''}"
    return f"{day}T{clock}", XSD + "dateTime"
