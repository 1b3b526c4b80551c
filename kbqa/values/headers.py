"""What a column's header says of its numbers: their unit and their scale."""

import re
import unicodedata
from collections.abc import Container
from typing import NamedTuple

from kbqa.values.units import CURRENCIES, read_unit, unit_of_label

SCALE_NAMES = {3: "thousand", 6: "million", 9: "billion"}

_CURRENCY = rf"(?:[a-z]{{0,2}}[$€£¥₹]|{'|'.join(sorted(CURRENCIES)).lower()})"
_SCALED_LABELS = {
    power: re.compile(
        rf"(?<!per )(?<![a-z0-9,])(?:{words})(?![a-z0-9])"
        rf"|[(\[] ?(?:in )?(?:{_CURRENCY} ?)?(?:{short})\.?(?: ?{_CURRENCY})? ?[)\]]"
    )
    for power, words, short in (
        (3, "thousands?|['’]000s?|000s|[x×] ?1,?000(?!,)", "k|,?000|1,?000s"),
        (6, "millions?|mio|mln", "m|mn|mil"),
        (9, "billions?|bn|bln", "b"),
    )
}
_ENDS_IN_UNIT = re.compile(
    r"(?:length|height|width|depth|distance|elevation|altitude|diameter|radius|ascent).*\(m\)"
    r"|(?:temp|melting|boiling).*\(k\)|(?:file|memory).*\(b\)"
)
"""Metres, kelvins and bytes."""
_NAMED_CURRENCY = re.compile(rf"(?<![a-z]){_CURRENCY}(?=(?:k|mn?|bn?|million|billion)?(?![a-z]))")
_COUNTERPARTS = {"min": "max", "(b)": "(a)", "(m)": "(f)"}
"""Beside the second, the first is a minimum, an item of a list or a sex."""


class Header(NamedTuple):
    unit: str = ""
    power: int = 0
    """Of ten: 6 under "Revenue ($m)"."""


def read_header(label: str, others: Container[str] = ()) -> Header:
    """`others` are the labels beside it, in lower case."""
    text = _plain(label)
    for ending, counterpart in _COUNTERPARTS.items():
        if text.endswith(ending) and label.lower().removesuffix(ending) + counterpart in others:
            return Header()
    unit, power = unit_of_label(label), power_of_label(label)
    if unit == "m" and text.endswith("(m)"):  # metres, unless a bound shows that it is millions
        return Header(unit)
    if power and not unit and (currency := _NAMED_CURRENCY.search(text)):
        unit = read_unit(currency[0].upper()) or ""
    return Header(unit, power)


def power_of_label(label: str) -> int:
    label = _plain(label)
    powers = (power for power, pattern in _SCALED_LABELS.items() if pattern.search(label))
    return 0 if _ENDS_IN_UNIT.search(label) else next(powers, 0)


def unit_within(label: str) -> str:
    """One that is not at the end, as in "Minutes played". It says too little to be shown beside a sum."""
    words = re.findall(r"[a-z]+", _plain(label).partition(" per ")[0])
    return next((unit for word in words if word[3:].endswith("s") and (unit := read_unit(word))), "")


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).lower().replace("_", " ")
