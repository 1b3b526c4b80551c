"""Columns of numbers and amounts: which marks they use, and their cells with a decimal point alone."""

import re
from collections import Counter
from collections.abc import Callable, Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kbqa.messages import flag
from kbqa.values.numbers import GROUP_MARKS, digits_pattern, read_number
from kbqa_ingest.batches import NULL, change_where, matches

_BEFORE = r"[-+−]?(?:[^\s0-9.,()+−-]{1,3}[ \x{a0}]?[-−]?)?"
_AFTER = r"(?:[eE][-+][0-9]+)?(?:[ \x{a0}\x{202f}]?[^-\s0-9.,()eE][^0-9()]{0,24}[23]?| [eE][a-zA-Z]{2,4})?"
_SPELLINGS = {
    spelling: rf"{_BEFORE}{digits}(?:{_AFTER}|-(?: ?[$€£])?)|{_BEFORE}\({_BEFORE}{digits}{_AFTER}\){_AFTER}"
    rf"|-?[0-9][{mark}][0-9]+[eE][0-9]+"  # as Java prints it, whereas 12E3 may be a code
    for spelling, mark in (("point", "."), ("comma", ","))
    for digits in [digits_pattern(mark)]
}
ACCOUNTING_SIGN = r"\(|[0-9]-"
"""Finds the brackets, or the minus after the digits, that accounts write for a negative number."""
_EXAMPLES = {
    "point": re.compile(r"\.[0-9]"),
    "comma": re.compile(",[0-9]"),
    "one point": re.compile(r"^[^0-9]*[1-9][0-9]{0,2}\.[0-9]{3}(?![0-9.,])"),
    "hundreds": re.compile(r"^[^0-9.,]*[1-9][0-9]{2}[^0-9.,]*$"),
    "euros": re.compile(r"^[-+(]?(?:(?:€|EUR)\s?[0-9]+\.[0-9]{3}|[0-9]+\.[0-9]{3}\s?(?:€|EUR))\)?$"),
    "sign of points": re.compile("^[-+(]?[$£¥₹].*,"),
    "accounting": re.compile(ACCOUNTING_SIGN),
    "no accounting": re.compile(f"^(?!.*(?:{ACCOUNTING_SIGN}))"),
    "no year or rank": re.compile(r"[^-0-9()]|\b(?:[0-9]{3}|[0-9]{5,})\b"),
}
_AROUND_DIGITS = r"(?s)^(?:[^-0-9.]*(-))?[^0-9.]*([0-9]*\.?[0-9]+(?:[eE][-+][0-9]{1,2})?).*"
_PHONE_NUMBER = re.compile(r"\+?[0-9]{1,3}(?: [0-9]{3}){2,}")

Notice = Callable[[str], None]


def respelled(texts: pa.Array, spelling: str) -> pa.Array:
    """(1.234,50 €) becomes -1234.50 €."""
    marks = GROUP_MARKS + ("," if spelling == "point" else ".")
    texts = pc.replace_substring_regex(texts, f"([0-9])[{marks}]([0-9])", r"\1\2")
    for old, new in ((",", "."), ("−", "-"), ("\u00a0", " "), ("\u202f", " ")):
        texts = pc.replace_substring(texts, old, new)
    return change_where(texts, pc.match_substring_regex(texts, ACCOUNTING_SIGN).fill_null(False), _negated)


def _negated(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, r"^([^(]*?) ?\((.*)\)|^(.*[0-9])-", r"-\1\2\3")


def units_of(texts: pa.Array, spelling: str) -> list[str | None]:
    """The unit of each number in this spelling, "" for a bare one, and None for any other text."""
    units: list[str | None] = [None] * len(texts)
    places = pc.indices_nonzero(matches(texts, _SPELLINGS[spelling]))
    plain = respelled(texts.take(places), spelling)
    for place, text in zip(places.to_pylist(), plain.to_pylist(), strict=True):
        if value := read_number(text):
            units[place] = value.unit
    return units


def magnitudes(texts: pa.Array) -> dict[str, NDArray[np.float64]]:
    """Each cell's number in each spelling, whatever its unit, or NaN."""
    numbers = {}
    for spelling, pattern in _SPELLINGS.items():
        plain = respelled(pc.if_else(matches(texts, pattern), texts, NULL), spelling)
        digits = pc.replace_substring_regex(plain, _AROUND_DIGITS, r"\1\2")
        numbers[spelling] = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return numbers


_POINT, _COMMA = flag("decimal", "point"), flag("decimal", "comma")


class NumberSurvey:
    """Counts the cells that fit each spelling, point and comma."""

    def __init__(self, decimal: str | None) -> None:
        self._units: dict[str, Counter[str]] = {
            each: Counter() for each in _SPELLINGS if each == "point" or decimal != "point"
        }
        self._decimal = decimal
        self._examples: dict[str, str] = {}
        self._with_accounting_sign = 0
        self._with_commas = 0
        self._has_padded_cell = False
        self._lengths: set[int] = set()

    def add(self, texts: pa.Array, shapes: pa.DictionaryArray, counts: NDArray[np.intp]) -> None:
        fitting = set()
        for spelling, units in self._units.items():
            for place, unit in enumerate(units_of(shapes.dictionary, spelling)):
                if unit is not None:
                    units[unit] += int(counts[place])
                    fitting.add(place)
        for place in sorted(fitting):
            shape = shapes.dictionary[place].as_py()
            self._with_accounting_sign += int(counts[place]) * bool(_EXAMPLES["accounting"].search(shape))
            self._with_commas += int(counts[place]) * ("," in shape)
            self._lengths.add(len(shape) if _PHONE_NUMBER.fullmatch(shape) else 0)
            for name, pattern in _EXAMPLES.items():
                if name not in self._examples and pattern.search(shape):
                    self._examples[name] = texts[pc.index(shapes.indices, place).as_py()].as_py()
        if "one point" in self._examples and self.fits.get("comma", 0) >= self.fits.get("point", 0):
            self._has_padded_cell |= matches(texts, r"[^$£¥₹]*\.[0-9]{2}0[^0-9]*").true_count > 0

    @property
    def has_accounting_signs(self) -> bool:
        """Around years, ranks or every cell, brackets mark a remark, and 1990- is an open range."""
        return self._examples.keys() >= {"accounting", "no accounting", "no year or rank"}

    @property
    def has_marks(self) -> bool:
        return "comma" in self._examples or "one point" in self._examples

    @property
    def fits(self) -> dict[str, int]:
        if len(self._lengths) == 1 and 0 not in self._lengths:  # 612 345 678 throughout: telephones
            return {}
        remarks = 0 if self.has_accounting_signs else self._with_accounting_sign
        return {spelling: units.total() - remarks for spelling, units in self._units.items()}

    def unit(self, spelling: str) -> str | None:
        units = self._units[spelling]
        named = [unit for unit in units if unit]
        return named[0] if len(named) == 1 and units[named[0]] >= units[""] else None

    def evidence(self, fitting: list[str]) -> str | None:
        return fitting[0] if len(fitting) == 1 and fitting[0] in self._examples else None

    def spelling(
        self, fitting: list[str], proven: Collection[str], separator: str | None, notice: Notice
    ) -> str | None:
        """None if it is ambiguous."""
        if self.has_accounting_signs:
            notice(f"has numbers such as {self._examples['accounting']}, which are read as negative.")
        example = self._examples.get("comma") or self._examples.get("point")
        if example is None or fitting == ["point"]:
            return fitting[0]
        if separator == "," and fitting == ["comma"] and not self.shows_commas:
            fitting = ["point", "comma"]
        if self._decimal == "comma" and (separator or "comma" in self._examples):
            fitting = ["comma"]
        if separator and "comma" in fitting and self._examples.keys() >= {"euros", "hundreds"}:
            fitting = ["comma"]  # no price list has both 900 € and tenths of a cent
        if "point" in fitting and self._implies_points(proven, separator, notice):
            return "point"
        chosen = only_one(fitting, proven)
        if chosen == "comma" and separator is None and (stored := self._examples.get("one point")):
            # xlsx, Parquet and JSON also hold real numbers, whose point never parts thousands.
            notice(
                f"stays text, since {stored} may be a stored number or have a thousands mark. "
                "Store the whole column as numbers, or save it as CSV."
            )
            return None
        if chosen == "comma":
            plain = respelled(pa.array([example]), chosen)[0]
            notice(f"has decimal commas, so {example} is {plain}. If not, use " + _POINT + ".")
        if chosen is None:
            notice(f"stays text, since {example} is ambiguous. Use " + _POINT + " or " + _COMMA + ".")
        return chosen

    @property
    def shows_commas(self) -> bool:
        """One 13,5000 does not make a column of thousands a column of fractions."""
        return 10 * (self.fits.get("comma", 0) - self.fits.get("point", 0)) > self._with_commas

    @property
    def _may_part_thousands(self) -> bool:
        """1.659 € may be the price of a litre or of a sofa. Whoever pads 2.5 to 2.500 also pads 900."""
        return "euros" in self._examples or (self._has_padded_cell and "hundreds" in self._examples)

    def _implies_points(self, proven: Collection[str], separator: str | None, notice: Notice) -> bool:
        """A spreadsheet that is set to decimal commas saves with semicolons, unless it is told otherwise."""
        if example := self._examples.get("comma"):
            is_implied = separator == "," or "sign of points" in self._examples
            if is_implied and "comma" in proven:
                notice(
                    "is read with thousands marks, though other cells have decimal commas. If "
                    f"{example} has a decimal comma, use " + _COMMA + "."
                )
            return is_implied
        if separator == ";" or (separator and ("comma" in proven or self._may_part_thousands)):
            return False
        if "comma" in proven and (example := self._examples.get("one point")):
            notice(
                f"is read with decimal points, though another has decimal commas. If "
                f"{example} has a thousands mark, store it as a number, or save as CSV."
            )
        return True


def only_one(fitting: list[str], proven: Collection[str]) -> str | None:
    """The spelling that a column's own cells leave, or else those of its table."""
    remaining = fitting if len(fitting) == 1 else [each for each in fitting if each in proven]
    return remaining[0] if len(remaining) == 1 else None
