"""Columns of dates: whether the day or the month comes first, and their cells as XSD writes them."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.messages import flag
from kbqa.ntriples import XSD, XSD_STRING
from kbqa.values.dates import XSD_CLOCK, XSD_DAY, Date, parse_clock, parse_date
from kbqa.values.reading import XSD_TOKEN
from kbqa_ingest.batches import NULL, counts_of, element, joined, map_distinct, matches
from kbqa_ingest.tabular.number_columns import Notice, only_one

MAY_BE_DATE = r".{0,28}[0-9]{4}.{0,32}|.{1,20}(?i:[ab]\.?[cd]|c\.?e)[.Ee]{0,3}"
EXCEL_SERIAL = r"[2-5][0-9]{4}(?:\.[0-9]+)?"
"""The days from 1900 to a date between 1954 and 2064."""
_XSD = rf"{XSD_DAY}(?:[T ]{XSD_CLOCK})?"
_DAY_AND_CLOCK = r"(?s)^(?P<day>.*?)(?:(?:T|,? +)(?P<clock>[0-9][0-9]?:[0-9][0-9].*))?$"
_HAS_TIME = r"[T ][0-9:.]*[1-9][0-9:.]*(?:$|[-+Z])"
_SEASON = re.compile(r"[0-9]{2}([0-9]{2})-([0-9]{2})")
_PARTLY_KNOWN = re.compile(r"[0-9]{4}-[0-9]{2}-00")

_EXCEL_EPOCH = datetime(1899, 12, 30)

_parse_date = lru_cache(maxsize=2**16)(parse_date)


def typed_dates(texts: pa.Array, order: str, as_days: bool) -> tuple[pa.Array, pa.Array]:
    """`as_days` leaves out the times of day."""
    is_xsd = matches(texts, _XSD)
    spelled = pc.utf8_slice_codeunits(texts, 0, 10) if as_days else pc.replace_substring(texts, " ", "T")
    datatypes = pc.if_else(pc.greater(pc.binary_length(spelled), 10), XSD + "dateTime", XSD + "date")
    if not is_xsd.false_count:
        return spelled, datatypes
    is_other = pc.invert(is_xsd)
    others, their_types = _respelled(texts.filter(is_other), order, as_days)
    return pc.replace_with_mask(spelled, is_other, others), pc.replace_with_mask(
        datatypes, is_other, their_types
    )


def from_numbers(texts: pa.Array, datatypes: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Reads Excel serials and the likes of 20240115, for a column that the user says to hold dates."""
    numbers = pc.if_else(matches(texts, r"[0-9]{5}(?:\.[0-9]+)?|[0-9]{8}"), texts, NULL)
    pairs = map_distinct(numbers, _xsd_of_number, pa.list_(pa.string()))
    return pc.coalesce(element(pairs, 0), texts), pc.coalesce(element(pairs, 1), datatypes)


def _xsd_of_number(text: str) -> tuple[str, str] | None:
    if text.isdecimal() and len(text) == 8:
        return _xsd_day(f"{text[:4]}-{text[4:6]}-{text[6:]}", "dmy")
    moment = _EXCEL_EPOCH + timedelta(seconds=round(float(text) * 86_400))
    return (moment.isoformat(), XSD + "dateTime") if float(text) % 1 else (str(moment.date()), XSD + "date")


def _respelled(texts: pa.Array, order: str, as_days: bool) -> tuple[pa.Array, pa.Array]:
    days, clocks = _days_and_clocks(texts)
    pairs = map_distinct(days, lambda text: _xsd_day(text, order), pa.list_(pa.string()))
    days, datatypes = element(pairs, 0), element(pairs, 1)
    if not as_days:
        is_moment = pc.and_(pc.not_equal(clocks, ""), pc.equal(datatypes, XSD + "date"))
        days = pc.if_else(is_moment, joined(days, clocks), days)
        datatypes = pc.if_else(is_moment, XSD + "dateTime", datatypes)
    unread = pc.if_else(matches(texts, EXCEL_SERIAL), XSD_TOKEN, XSD_STRING)
    return pc.coalesce(days, texts), pc.coalesce(datatypes, unread)


def _days_and_clocks(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each has far fewer different values than the two together. Both are null where a time is impossible."""
    days, clocks = pc.extract_regex(texts, _DAY_AND_CLOCK).flatten()
    clocks = map_distinct(clocks, _xsd_clock)
    return pc.if_else(clocks.is_valid(), days, NULL), clocks


def _xsd_day(text: str, order: str) -> tuple[str, str] | None:
    date = _parse_date(text, order)
    return date.xsd() if date and not _PARTLY_KNOWN.fullmatch(text) else None


@lru_cache(maxsize=2**17)
def _xsd_clock(text: str) -> str | None:
    if not (clock := parse_clock(text)):
        return None if text else ""
    moment, _ = Date(1, 1, 1, *clock).xsd()
    return moment[moment.index("T") :]


_EITHER_ORDER = flag("date-order", "dmy") + " or " + flag("date-order", "mdy")


class DateSurvey:
    """Counts the cells that fit each order, dmy and mdy."""

    def __init__(self, order: str | None) -> None:
        self.fits = dict.fromkeys([order] if order else ("dmy", "mdy"), 0)
        self.has_times = False
        """Other than midnight."""
        self.seasons: Counter[str] = Counter()
        self._two_way_date: str | None = None

    def add(self, texts: pa.Array) -> None:
        is_xsd = matches(texts, _XSD)
        for order in self.fits:
            self.fits[order] += is_xsd.true_count
        self._note_times(texts.filter(is_xsd))
        if is_xsd.false_count:
            days, clocks = _days_and_clocks(texts.filter(pc.invert(is_xsd)))
            self._note_times(clocks)
            for text, count in counts_of(days.drop_null()).items():
                self._count(text, count)

    def _note_times(self, texts: pa.Array) -> None:
        self.has_times = self.has_times or pc.match_substring_regex(texts, _HAS_TIME).true_count > 0

    def _count(self, text: str, count: int) -> None:
        if (years := _SEASON.fullmatch(text)) and (int(years[1]) + 1) % 100 == int(years[2]):
            self.seasons[text] += count
        dates = {order: date for order in self.fits if (date := _parse_date(text, order))}
        for order in dates:
            self.fits[order] += count
        # With dots the day comes first, unless the column or the option says otherwise.
        if len(set(dates.values())) > 1 and "." not in text[:3]:
            self._two_way_date = self._two_way_date or text

    def order(self, fitting: list[str], proven: Collection[str], notice: Notice) -> str | None:
        """None if it is ambiguous."""
        if self._two_way_date is None:
            return fitting[0]
        chosen = only_one(fitting, proven)
        if chosen is None:
            notice(f"stays text, since {self._two_way_date} is ambiguous. Use " + _EITHER_ORDER + ".")
        return chosen
