"""How questions spell headers that have a fixed shape. Labels are in lower case."""

import re

from kbqa.values.dates import month_named
from kbqa.values.short_years import PIVOT
from kbqa.values.units import unit_of_label

_GRID_ROW = re.compile(r".*[?:.] ?\[([^][]+)\]")
_BRACKETED = re.compile(r"([^()]*\w) ?\([^()]+\)")
_MONTH_AND_YEAR = re.compile(r"([a-z]{3,9})[- ']+(\d\d|\d{4})")


def grid_row(label: str) -> list[str]:
    """A survey's "How far do you agree? [I am paid fairly]" differs from its neighbours only at the end."""
    return [found[1]] if (found := _GRID_ROW.fullmatch(label)) else []


def other_spellings(label: str) -> list[str]:
    """Nobody says the unit of "amount (gbp)", and "mar-23" is said as March 2023."""
    if (found := _BRACKETED.fullmatch(label)) and unit_of_label(label):
        return [found[1]]
    if (found := _MONTH_AND_YEAR.fullmatch(label)) and (month := month_named(found[1])):
        century = "" if len(found[2]) == 4 else "20" if int(found[2]) < PIVOT else "19"
        return [f"{month} {century}{found[2]}", f"{found[1]} {century}{found[2]}"]
    return []
