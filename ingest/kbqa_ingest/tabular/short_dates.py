"""Columns of dates whose years have two digits, and what tells them from versions, scores and codes."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.values.short_years import BEFORE_YEAR_IN_DIGITS, BEFORE_YEAR_IN_WORDS, PIVOT
from kbqa_ingest.batches import matches

_BEFORE_YEAR = f"{BEFORE_YEAR_IN_WORDS}|{BEFORE_YEAR_IN_DIGITS}"
_CLOCK = ",? +[0-9][0-9]?:[0-9][0-9].*"
SHORT_DATE = f"(?:{_BEFORE_YEAR})[0-9][0-9](?:{_CLOCK})?"
_IN_DIGITS = f"(?:{BEFORE_YEAR_IN_DIGITS})[0-9][0-9](?:{_CLOCK})?"
_DATE_HEADER = re.compile(
    r"\b(?:dates?|dt|datum|day|dob|birth\w*|born|due|deadline|expir\w+|since|until|when|start|end|\w{3,}ed)\b"
    r"|\b(?:on|at)$"
)
_CODE_HEADER = re.compile(r"\b(?:version|ver|build|firmware|code|id|no|number|ref|sku|score|record|size)s?$")
_BIRTH_HEADER = re.compile(r"\b(?:dob|birth\w*|born)\b")
_BIRTH_PIVOT = 30
"""Excel's. Nobody is born in 2045."""
_ENOUGH_DAYS = 8
"""So many different codes are seldom all days of the calendar."""


def with_centuries(texts: pa.Array, pivot: int) -> pa.Array:
    """`pivot` is the first year of the 1900s, and a multiple of ten."""
    for century, tens in (("20", f"[0-{pivot // 10 - 1}]"), ("19", "[0-9]")):
        pattern = f"^({_BEFORE_YEAR})({tens}[0-9](?:{_CLOCK})?)$"
        texts = pc.replace_substring_regex(texts, pattern, rf"\1{century}\2")
    return texts


class ShortDateSurvey:
    """`header` is in plain words."""

    def __init__(self, header: str) -> None:
        self.cells = 0
        self.pivot = _BIRTH_PIVOT if _BIRTH_HEADER.search(header) else PIVOT
        self._header = header
        self._in_digits = 0
        self._firsts: set[int] = set()
        self._lasts: set[int] = set()
        self._are_padded = self._are_plainly_dates = True

    def add(self, texts: pa.Array) -> None:
        self.cells += len(texts)
        texts = texts.filter(matches(texts, _IN_DIGITS))
        self._in_digits += len(texts)
        self._are_padded &= not matches(texts, "[0-9]{2}.[0-9]{2}.[0-9]{2}").false_count
        self._are_plainly_dates &= not matches(texts, ".*[/:].*").false_count
        parts = pc.extract_regex(texts, "^(?P<first>[0-9]+).[0-9]+.(?P<last>[0-9]+)").flatten()
        for seen, part in zip((self._firsts, self._lasts), parts, strict=True):
            seen.update(map(int, part.unique().to_pylist()))

    @property
    def doubtful(self) -> int:
        """How many cells may be something else. A month's name leaves no doubt."""
        if not self._in_digits or self._may_start_with_year or _CODE_HEADER.search(self._header):
            return self._in_digits
        are_many = self._are_padded and len(self._firsts) >= _ENOUGH_DAYS
        return (
            0 if self._are_plainly_dates or are_many or _DATE_HEADER.search(self._header) else self._in_digits
        )

    @property
    def _may_start_with_year(self) -> bool:
        """As 24/11/03 beside 24/12/28, where the last part varies as days do, and the first as years."""
        first, last = (max(each) - min(each) for each in (self._firsts, self._lasts))
        return 0 not in self._lasts and max(self._lasts) <= 31 and last > max(first, 12)
