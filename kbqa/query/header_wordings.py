"""How questions spell headers that have a fixed shape. Labels are in lower case."""

import re

from kbqa.values.units import unit_of_label

_GRID_ROW = re.compile(r".*[?:.] ?\[([^][]+)\]")
_BRACKETED = re.compile(r"([^()]*\w) ?\([^()]+\)")


def grid_row(label: str) -> list[str]:
    """A survey's "How far do you agree? [I am paid fairly]" differs from its neighbours only at the end."""
    return [found[1]] if (found := _GRID_ROW.fullmatch(label)) else []


def without_unit(label: str) -> list[str]:
    """Nobody says the unit of "amount (gbp)"."""
    return [found[1]] if (found := _BRACKETED.fullmatch(label)) and unit_of_label(label) else []
