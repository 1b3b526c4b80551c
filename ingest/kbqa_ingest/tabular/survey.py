"""Finds out what kind of value a column holds, and in which spelling."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbqa.messages import either
from kbqa.values.dates import read_time
from kbqa.values.numbers import STOPWATCH, read_duration
from kbqa.values.rates import RATE
from kbqa.values.reading import BOOLEAN, PLACEHOLDER
from kbqa.values.units import UNITS, counts_hours
from kbqa_ingest.batches import counts_of, matches
from kbqa_ingest.options import ReadOptions
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.date_columns import EXCEL_SERIAL, MAY_BE_DATE, DateSurvey
from kbqa_ingest.tabular.number_columns import Notice, NumberSurvey
from kbqa_ingest.tabular.rate_columns import spans_of, split_rates
from kbqa_ingest.tabular.shapes import shapes_of
from kbqa_ingest.tabular.short_dates import SHORT_DATE, ShortDateSurvey, with_centuries
from kbqa_ingest.tabular.values import Spelling

_FAIR_TRIAL = 10_000
_CLEAR_SHARE = 0.9
"""A few notes among the numbers, such as "about 5", stay text without making the whole column text."""
_MAX_NUMBERS_PER_DATE = 9
"""Years and Excel serials count as dates, but one date does not make dates of a column of codes."""
_SHAPES = {
    "placeholder": rf"{PLACEHOLDER}|-?(?i:inf(?:inity)?)|0111-01-01.*",  # the last is the shape of 0000-00-00
    "boolean": BOOLEAN,
    "year": "[0-9]{4}",
    "stopwatch": STOPWATCH,
    "two parts": "[0-9]+:[0-9]+",
    "full clock": "[0-9]{2}:[0-9]{2}:[0-9]{2}",
    "plus": "[+±]+",
}
_READERS = {
    "time": ("[0-9][0-9]?:[0-9][0-9].{0,24}", read_time),
    "duration": (r"-?PT?[0-9][0-9.YMWDTHS]+|(?:[0-9.]+ ?[a-z]{1,7},? ?){2,5}", read_duration),
}
"""For the kinds that a shape alone does not settle."""
_DATE_HEADER = re.compile(r"\b(?:date|dob|birthday|born|hired|joined|deadline|timestamp)\b|ed (?:on|at)$")
_DURATION_HEADER = re.compile(r"\b(?:duration|length|runtime|elapsed|lap|(?:run|running) time|hours|spent)\b")
_MINUTES_HEADER = re.compile(
    r"^(?!.*\b(?:h+|hrs?|hours?)\b).*\b(?:mm? ss?|min(?:ute)?s? sec\w*|lap time|(?:track|song) length)\b"
)


class ColumnSurvey:
    """Counts, block by block, the cells that fit each kind.

    `declared` is for a table that a program wrote, and `kind` is what the user says that the column holds.
    """

    def __init__(
        self, options: ReadOptions, header: str = "", declared: bool = False, kind: str | None = None
    ) -> None:
        self.cells = 0
        self.mostly_distinct = True
        self._header = headers.plain(header)
        self._declared = declared
        self._given_kind = kind
        self._decimal = options.decimal
        self._values = 0
        self._is_text = False
        self._counts: Counter[str] = Counter()
        self._numbers = NumberSurvey(None if declared else options.decimal)
        self._dates = DateSurvey(options.date_order)
        self._short_dates = ShortDateSurvey(self._header)
        self._spans: Counter[str] = Counter()

    def add(self, texts: pa.Array) -> None:
        if not self.cells:
            self.mostly_distinct = 4 * len(texts.unique()) >= 3 * len(texts)
        self.cells += len(texts)
        # Trying every cell of a long column of something else would be slow.
        if self._values < _FAIR_TRIAL < len(texts):
            self._count(texts[:_FAIR_TRIAL])
            texts = texts[_FAIR_TRIAL:]
        if len(texts) and not self._is_text:
            self._count(texts)

    def _count(self, texts: pa.Array) -> None:
        shapes = shapes_of(texts)
        counts = np.bincount(shapes.indices.to_numpy())
        self._values += len(texts)
        self._count_numbers(texts, shapes)
        for name, pattern in _SHAPES.items():
            self._counts[name] += int(counts[np.array(matches(shapes.dictionary, pattern))].sum())

        def cells_like(pattern: str, unless: str = "") -> pa.Array:
            found = pc.and_not(matches(shapes.dictionary, pattern), matches(shapes.dictionary, unless))
            return texts.filter(found.take(shapes.indices)) if found.true_count else texts[:0]

        self._dates.add(cells_like(MAY_BE_DATE, unless=r"[-+]?[0-9]*[.,]?[0-9]+"))
        if len(short := cells_like(SHORT_DATE)):
            self._short_dates.add(short)
            self._dates.add(with_centuries(short, self._short_dates.pivot))
        self._counts["serial"] += matches(cells_like(r"[0-9]{5}(?:\.[0-9]+)?"), EXCEL_SERIAL).true_count
        for name, (pattern, read) in _READERS.items():
            self._counts[name] += sum(
                count for text, count in counts_of(cells_like(pattern)).items() if read(text)
            )
        most = max(
            *self._fits().values(), self._short_dates.cells, self._spans.total(), self._dates.seasons.total()
        )
        self._is_text = self._filled >= _FAIR_TRIAL and 2 * most < self._filled and not self._given_kind

    def _count_numbers(self, texts: pa.Array, shapes: pa.DictionaryArray) -> None:
        if matches(shapes.dictionary, RATE).true_count:
            texts, endings = split_rates(texts)
            self._spans += spans_of(endings)
            shapes = shapes_of(texts)
        self._numbers.add(texts, shapes, np.bincount(shapes.indices.to_numpy()))

    @property
    def _holds_rates(self) -> bool:
        """$25/hr compares neither with $900/mo nor with a column of bare salaries."""
        return len(self._spans) == 1 and 2 * self._spans.total() >= self._filled

    @property
    def has_plus_signs(self) -> bool:
        return self._counts["plus"] > 0

    @property
    def _filled(self) -> int:
        return self._values - self._counts["placeholder"]

    def _fits(self) -> dict[str, int]:
        """In order of preference."""
        counts, dates = self._counts, max(0, max(self._dates.fits.values()) - self._short_dates.doubtful)
        stray_rates = 0 if self._holds_rates else self._spans.total()
        # 45:10 may be in hours or in minutes, unless it stands beside 1:02:30 or its header tells.
        is_told = counts["stopwatch"] > counts["two parts"] or _MINUTES_HEADER.search(self._header)
        stopwatch = counts["stopwatch"] if is_told else 0
        are_durations = stopwatch > counts["time"] or (stopwatch and self._times_are_durations)
        return {
            "number": max(self._numbers.fits.values(), default=0) - stray_rates,
            "date": dates + min(counts["year"] + counts["serial"], _MAX_NUMBERS_PER_DATE * dates),
            "time": 0 if are_durations else counts["time"],
            "duration": stopwatch + counts["duration"],
            "boolean": counts["boolean"],
        }

    @property
    def _times_are_durations(self) -> bool:
        """Among 5:22 and the like, 1:02:30 shows that the others leave out hours, and not seconds."""
        is_clock = self._counts["full clock"] or counts_hours(self._header)
        lacks_hours = 2 * self._counts["two parts"] >= self._filled and not is_clock
        return lacks_hours or any(each.search(self._header) for each in (_DURATION_HEADER, _MINUTES_HEADER))

    def _is_clear(self, count: int) -> bool:
        return not self._is_text and count >= max(1, _CLEAR_SHARE * self._filled)

    @property
    def _written_as(self) -> str:
        if self._given_kind == "duration" and self._is_clear(self._fits()["number"]):
            return "number"
        if self._given_kind:
            return self._given_kind
        clear = (kind for kind, count in self._fits().items() if self._is_clear(count))
        return "text" if self._holds_seasons else next(clear, "text")

    @property
    def _holds_seasons(self) -> bool:
        """2003-04 beside 2004-05 is no April."""
        return len(self._dates.seasons) > 1 and 2 * self._dates.seasons.total() > self._filled

    @property
    def kind(self) -> str:
        if not self.cells:
            return "empty"
        unit = UNITS.get(self.unit or "")
        return self._given_kind or ("duration" if unit and unit.dimension == "time" else self._written_as)

    @property
    def unit(self) -> str | None:
        """The one that the cells themselves have in common."""
        return self._numbers.unit(self._fitting()[0]) if self._written_as == "number" else None

    def _fitting(self) -> list[str]:
        """The spellings that fit the most cells."""
        fits = (self._numbers.fits or {"point": 0}) if self._written_as == "number" else self._dates.fits
        return [spelling for spelling, count in fits.items() if count == max(fits.values())]

    @property
    def evidence(self) -> str | None:
        """The spelling that this column proves its table to use."""
        if self._written_as == "number":
            return self._numbers.evidence(self._fitting())
        return self._fitting()[0] if self._written_as == "date" and len(self._fitting()) == 1 else None

    def spelling(self, proven: Collection[str], separator: str | None, notice: Notice) -> Spelling | None:
        """How to read it, given what the other columns prove. None is for plain text."""
        kind = self._written_as
        if kind == "text" or not self.cells:
            return Spelling("text") if self._could_be_misread(proven, separator, notice) else None
        self._notice_serials(notice)
        if kind == "number":
            fitting = ["point"] if self._declared and "point" in self._fitting() else self._fitting()
            style = self._numbers.spelling(fitting, proven, separator, notice)
            signs = self._numbers.has_accounting_signs
            spelling = Spelling(self.kind, style or "", accounting_signs=signs, rates=self._holds_rates)
        elif kind == "date":
            style = self._dates.order(self._fitting(), proven, notice)
            as_days = not self._dates.has_times
            spelling = Spelling(kind, style or "", as_days, numbers_are_dates=self._given_kind == "date")
            if style and self._short_dates.cells:
                spelling = spelling._replace(pivot=(pivot := self._short_dates.pivot))
                notice(f"has years of two digits, which are read as {1900 + pivot} to {1999 + pivot}.")
        else:
            return Spelling(kind)
        return spelling if style else Spelling("text")

    def _could_be_misread(self, proven: Collection[str], separator: str | None, notice: Notice) -> bool:
        """Whether a cell of text, taken by itself, would pass for a value that it is not."""
        if not self._given_kind:
            self._notice_doubts(notice)
        if self._given_kind == "text" or self._holds_seasons:
            return True
        is_likely = "comma" in proven or separator == ";" or self._numbers.shows_commas
        return self._numbers.has_marks and (self._decimal == "comma" or (is_likely and not self._decimal))

    def _notice_doubts(self, notice: Notice) -> None:
        if self._short_dates.doubtful and self._is_clear(max(self._dates.fits.values())):
            notice(
                "stays text, since its cells may be codes, or dates that start or end with a year of two "
                "digits. If they are dates, save them with all four."
            )
        if len(self._spans) > 1 and self._is_clear(max(self._numbers.fits.values(), default=0)):
            spans = " and per ".join(sorted(self._spans))
            notice(f"stays text, since it has amounts per {spans}. Give them all for one span of time.")

    def _notice_serials(self, notice: Notice) -> None:
        serials = self._counts["serial"]
        is_called_date = _DATE_HEADER.search(self._header) and self._is_clear(serials)
        if serials and not self._given_kind and (self._written_as == "date" or is_called_date):
            notice(
                f"has numbers of five digits ({serials:,} of its cells), which may be Excel serials and are "
                'not read as dates. If they are, give the column the kind "date" '
                + either("in a --mapping file.", "in the preview.")
            )
