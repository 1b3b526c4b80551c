"""Finds out whether a column holds numbers or dates, and in which spelling."""

from collections.abc import Callable, Collection

import pyarrow as pa
import pyarrow.compute as pc

from kbqa_ingest.batches import counts_of, matches
from kbqa_ingest.options import ReadOptions
from kbqa_ingest.tabular.dates import read_date
from kbqa_ingest.tabular.values import NUMBER_SPELLINGS, plain_numbers

_PLACEHOLDER = r"(?i:n/?a|#n/a|nan|null|none|unknown|tb[ad]|[-–—?.]+|#[a-z/0]+[!?])"
_MAY_BE_DATE = r".{0,16}[0-9]{4}.{0,32}"
_ONE_POINT = r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}"
_FAIR_TRIAL = 10_000
_CLEAR_SHARE = 0.9
"""A few notes among the numbers, such as "about 5", stay text without making the whole column text."""


class ColumnSurvey:
    """Counts, block by block, the cells that fit each spelling: point, comma, dmy and mdy."""

    def __init__(self, options: ReadOptions) -> None:
        self.cells = 0
        self.mostly_distinct = True
        self._values = 0
        self._number_fits = dict.fromkeys([options.decimal] if options.decimal else NUMBER_SPELLINGS, 0)
        self._date_fits = dict.fromkeys([options.date_order] if options.date_order else ("dmy", "mdy"), 0)
        self._with_point: str | None = None
        self._with_comma: str | None = None
        self._with_one_point: str | None = None
        self._two_way_date: str | None = None

    def add(self, texts: pa.Array) -> None:
        if not self.cells:
            self.mostly_distinct = 4 * len(texts.unique()) >= 3 * len(texts)
        self.cells += len(texts)
        texts = texts.filter(pc.invert(matches(texts, _PLACEHOLDER)))
        self._values += len(texts)
        self._count_numbers(texts)
        self._count_dates(texts.filter(matches(texts, _MAY_BE_DATE)))

    def _count_numbers(self, texts: pa.Array) -> None:
        for spelling in self._number_fits:
            numbers = texts.filter(matches(texts, NUMBER_SPELLINGS[spelling]))
            self._number_fits[spelling] += len(numbers)
            self._with_point = self._with_point or _first_with(numbers, ".")
            self._with_comma = self._with_comma or _first_with(numbers, ",")
            if spelling == "comma" and self._with_point and not self._with_one_point:
                self._with_one_point = _first_with(numbers.filter(matches(numbers, _ONE_POINT)), ".")

    def _count_dates(self, texts: pa.Array) -> None:
        if not self._date_fits:
            return
        for text, count in counts_of(texts).items():
            dates = {order: date for order in self._date_fits if (date := read_date(text, order))}
            for order in dates:
                self._date_fits[order] += count
            # With dots the day comes first, unless the column or the option says otherwise.
            if len(set(dates.values())) > 1 and "." not in text[:3]:
                self._two_way_date = self._two_way_date or text
        # Trying every cell of a long column of something else would be slow.
        if self._values > _FAIR_TRIAL and 2 * max(self._date_fits.values(), default=0) < self._values:
            self._date_fits = {}

    def _best(self, fits: dict[str, int]) -> list[str]:
        needed = max(1, _CLEAR_SHARE * self._values, *fits.values())
        return [spelling for spelling, count in fits.items() if count >= needed]

    @property
    def numbers(self) -> list[str]:
        return self._best(self._number_fits)

    @property
    def dates(self) -> list[str]:
        return self._best(self._date_fits)

    @property
    def kind(self) -> str:
        return "number" if self.numbers else "date" if self.dates else "text" if self.cells else "empty"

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
            if "comma" in proven and self._with_one_point:
                notice(
                    f"is read with decimal points, though another has decimal commas. If "
                    f"{self._with_one_point} has a thousands mark, store it as a number, or save as CSV."
                )
            return "point"
        chosen = _only_one(self.numbers, proven)
        if chosen == "comma" and separator is None and self._with_one_point:
            # xlsx, Parquet and JSON also hold real numbers, whose point never parts thousands.
            notice(
                f"stays text, since {self._with_one_point} may be a stored number or have a thousands mark. "
                "Store the whole column as numbers, or save it as CSV."
            )
            return None
        if chosen == "comma":
            plain = plain_numbers(pa.array([example]), chosen)[0]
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
