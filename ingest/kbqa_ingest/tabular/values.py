"""Gives the cells of a column a datatype where the whole column clearly has one."""

from collections.abc import Callable, Collection
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from kbqa_ingest.batches import XSD, XSD_STRING, change_where, map_distinct, matches
from kbqa_ingest.options import ReadOptions
from kbqa_ingest.tabular.dates import read_date

_WHOLE = "(?:0|[1-9][0-9]*)"  # 007 is a code, not a number
_EXPONENT = r"[eE][-+][0-9]+"
_PLAIN_TYPES = {
    XSD + "integer": rf"[-+]?{_WHOLE}",
    XSD + "decimal": rf"[-+]?{_WHOLE}?\.[0-9]+",
    XSD + "double": rf"[-+]?{_WHOLE}(?:\.[0-9]+)?{_EXPONENT}",
    XSD + "date": "[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])",
}
PLAIN_VALUE = "|".join(_PLAIN_TYPES.values())
"""A number or a date that is written as XSD writes it."""

_GROUP_MARKS = {"point": "[,'’\u00a0\u202f]", "comma": "[.'’\u00a0\u202f]"}
_NUMBERS = {
    spelling: rf"[-+]?(?:(?:{_WHOLE}|[1-9][0-9]{{0,2}}(?:{_GROUP_MARKS[spelling]}[0-9]{{3}})+)"
    rf"(?:{mark}[0-9]+)?(?:{_EXPONENT})?|{mark}[0-9]+)"
    for spelling, mark in (("point", r"\."), ("comma", ","))
}
_DATE_ORDERS = ("dmy", "mdy")
_PLACEHOLDER = r"(?i:n/?a|#n/a|nan|null|none|unknown|tb[ad]|[-–—?.]+|#[a-z/0]+[!?])"


def plain_datatypes(texts: pa.Array) -> pa.Array:
    """The datatype of each `PLAIN_VALUE`, and xsd:string for other texts."""
    conditions = pc.make_struct(*(matches(texts, pattern) for pattern in _PLAIN_TYPES.values()))
    return pc.case_when(conditions, *_PLAIN_TYPES, XSD_STRING)


def typed(texts: pa.Array, spelling: str | None) -> tuple[pa.Array, pa.Array | str]:
    """The texts as XSD writes them, and their datatypes. Placeholders such as "n/a" stay text."""
    if spelling is None:
        return texts, XSD_STRING
    if spelling in _NUMBERS:
        marked = pc.and_not(matches(texts, _NUMBERS[spelling]), matches(texts, "[-+0-9]+"))
        texts = change_where(texts, marked, partial(_plain_numbers, spelling=spelling))
        return texts, plain_datatypes(texts)
    pairs = map_distinct(
        texts, lambda text: read_date(text, spelling) or (text, XSD_STRING), pa.list_(pa.string())
    )
    return pc.list_element(pairs, 0), pc.list_element(pairs, 1)


def _plain_numbers(texts: pa.Array, spelling: str) -> pa.Array:
    return pc.replace_substring(pc.replace_substring_regex(texts, _GROUP_MARKS[spelling], ""), ",", ".")


class ColumnSurvey:
    """Narrows down, block by block, the spellings of numbers and dates that fit every cell of a column."""

    def __init__(self, options: ReadOptions) -> None:
        self.numbers = [options.decimal] if options.decimal else list(_NUMBERS)
        self.dates = [options.date_order] if options.date_order else list(_DATE_ORDERS)
        self.cells = 0
        self.mostly_distinct = True
        self._has_values = False
        self._with_point: str | None = None
        self._with_comma: str | None = None
        self._two_way_date: str | None = None

    def add(self, texts: pa.Array) -> None:
        if not self.cells:
            self.mostly_distinct = 4 * len(texts.unique()) >= 3 * len(texts)
        self.cells += len(texts)
        if self.numbers or self.dates:
            texts = texts.filter(pc.invert(matches(texts, _PLACEHOLDER)))
            self._has_values |= len(texts) > 0
            self._narrow_numbers(texts)
            self._narrow_dates(texts)

    def _narrow_numbers(self, texts: pa.Array) -> None:
        self.numbers = [each for each in self.numbers if not matches(texts, _NUMBERS[each]).false_count]
        if self.numbers:
            self._with_point = self._with_point or _first_with(texts, ".")
            self._with_comma = self._with_comma or _first_with(texts, ",")

    def _narrow_dates(self, texts: pa.Array) -> None:
        if not self.dates:
            return
        for text in texts.unique().to_pylist():
            dates = {order: date for order in self.dates if (date := read_date(text, order))}
            self.dates = list(dates)
            if not dates:
                return
            if len(set(dates.values())) > 1:
                self._two_way_date = self._two_way_date or text

    @property
    def kind(self) -> str:
        if not self._has_values:
            return "text" if self.cells else "empty"
        return "number" if self.numbers else "date" if self.dates else "text"

    @property
    def evidence(self) -> str | None:
        """The spelling that this column proves its table to use."""
        if self.kind == "number":
            shown = {"point": self._with_point, "comma": self._with_comma}
            return self.numbers[0] if len(self.numbers) == 1 and shown[self.numbers[0]] else None
        return self.dates[0] if self.kind == "date" and len(self.dates) == 1 else None

    def spelling(
        self, proven: Collection[str], separator: str | None, notice: Callable[[str], None]
    ) -> str | None:
        """The spelling to read it by, given what the other columns prove. None keeps it as text."""
        if self.kind == "number":
            return self._number_spelling(proven, separator, notice)
        if self.kind != "date":
            return None
        if self._two_way_date is None:
            return self.dates[0]
        chosen = _only_one(self.dates, proven)
        if chosen is None:
            notice(f"stays text, since {self._two_way_date} is ambiguous. Pass --date-order dmy or mdy.")
        return chosen

    def _number_spelling(
        self, proven: Collection[str], separator: str | None, notice: Callable[[str], None]
    ) -> str | None:
        example = self._with_comma or self._with_point
        if example is None or self.numbers == ["point"]:
            return self.numbers[0]
        # 1.234 is in doubt only in text from a spreadsheet that is set to decimal commas.
        may_use_commas = separator == ";" or (separator is not None and "comma" in proven)
        if "point" in self.numbers and not self._with_comma and not may_use_commas:
            return "point"
        chosen = _only_one(self.numbers, proven)
        if chosen == "comma":
            plain = _plain_numbers(pa.array([example]), chosen)[0]
            notice(f"has decimal commas, so {example} is {plain}. If not, pass --decimal point.")
        if chosen is None:
            notice(f"stays text, since {example} is ambiguous. Pass --decimal point or comma.")
        return chosen


def _only_one(fitting: list[str], proven: Collection[str]) -> str | None:
    remaining = fitting if len(fitting) == 1 else [each for each in fitting if each in proven]
    return remaining[0] if len(remaining) == 1 else None


def _first_with(texts: pa.Array, mark: str) -> str | None:
    found = texts.filter(pc.match_substring(texts, mark))
    return str(found[0]) if len(found) else None
