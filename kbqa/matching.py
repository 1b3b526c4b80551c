"""Whether answers are the gold ones: by id, name or value, singly or as rows."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from itertools import islice, product
from typing import NamedTuple

from kbqa.ids import canonical_id
from kbqa.reply import Answer, Item
from kbqa.values.numbers import read_number

_Key = tuple[str, str | Decimal]
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,4})?")
_MIDNIGHT = re.compile(r"\+?(-?\d{4}-\d\d-\d\d)t00:00:00z?")
_FLOAT_ERROR = Decimal("1e-9")
_MAX_ARRANGEMENTS = 5000
_NULL, _OTHER = -1, -2


class Agreement(NamedTuple):
    f1: float
    is_hit: bool
    """Whether the first answer is a gold one."""
    is_in_order: bool = True


def of_answers(gold: Sequence[str], answers: Sequence[Item]) -> Agreement:
    """One answer may stand for two gold ones, where these are its id and its name."""
    expected = _Gold(gold)
    found = [expected.places(answer.id, answer.label) for answer in answers]
    right, recalled = sum(map(bool, found)), len(set[int]().union(*found))
    f1 = _f1(right, len(found), recalled, expected.size)
    return Agreement(f1, bool(found and found[0]), _ascends(min(each) for each in found if each))


def of_rows(gold: Sequence[Sequence[str | None]], answers: Sequence[Answer]) -> Agreement:
    """As sets of rows, with the columns in whichever order fits best."""
    if not answers or len(answers[0].cells) != len(gold[0]):
        return Agreement(0, False)
    columns = [_Gold(filter(None, column)) for column in zip(*gold, strict=True)]
    expected = [tuple(map(_Gold.place_of_own, columns, row)) for row in gold]
    given = list(zip(*(answer.cells for answer in answers), strict=True))
    codes = [[list(map(column.place, cells)) for cells in given] for column in columns]
    fitting = [[at for at, own in enumerate(each) if set(own) != {_OTHER}] for each in codes]
    arrangements = (
        each for each in islice(product(*fitting), _MAX_ARRANGEMENTS) if len({*each}) == len(each)
    )
    tables = (
        list(zip(*(codes[at][own] for at, own in enumerate(each)), strict=True)) for each in arrangements
    )
    return max((_of_coded(expected, rows) for rows in tables), default=Agreement(0, False))


class _Gold:
    """Some gold texts. Those that mean the same share a place."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._own: dict[_Key, int] = {}
        self._places: dict[_Key, set[int]] = {}
        for text in texts:
            place = self._own.setdefault(_text_key(text), len(self._own))
            for key in (_text_key(text), ("id", text), ("id", canonical_id(text))):
                self._places.setdefault(key, set()).add(place)
        self.size = len(self._own)
        self._numbers = sorted(value for _, value in self._own if isinstance(value, Decimal))

    def places(self, id: str | None, label: str) -> Collection[int]:
        kind, value = _text_key(label)
        if self._numbers and (kind, value) not in self._places and (amount := read_number(label)):
            kind, value = "number", amount.magnitude  # a gold number may leave out the unit
        if isinstance(value, Decimal) and (kind, value) not in self._places:
            at = bisect(self._numbers, value)
            value = next(
                (each for each in self._numbers[max(at - 1, 0) : at + 1] if _is_near(each, value)), value
            )
        return {*self._places.get((kind, value), ()), *self._places.get(("id", id or ""), ())}

    def place(self, cell: Item | None) -> int:
        return _NULL if cell is None else min(self.places(cell.id, cell.label), default=_OTHER)

    def place_of_own(self, text: str | None) -> int:
        return self._own[_text_key(text)] if text else _NULL


def _text_key(text: str) -> _Key:
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if _NUMBER.fullmatch(folded):
        return "number", Decimal(folded)
    # Wikidata writes a date as its first moment.
    date = _MIDNIGHT.fullmatch(folded)
    return "text", date[1] if date else folded


def _is_near(gold: Decimal, number: Decimal) -> bool:
    """A gold number with decimals may be a float, or rounded. A whole one is exact."""
    _, digits, exponent = gold.as_tuple()
    if int(exponent) >= 0:
        return False
    rounding = Decimal("0.5").scaleb(int(exponent)) if len(digits) >= 3 or int(exponent) <= -2 else 0
    return abs(gold - number) <= max(rounding, _FLOAT_ERROR * abs(gold) if gold % 1 else 0)


def _of_coded(expected: list[tuple[int, ...]], rows: list[tuple[int, ...]]) -> Agreement:
    places = {row: place for place, row in enumerate(dict.fromkeys(expected))}
    right = list(dict.fromkeys(row for row in rows if row in places))
    given = len(right) + sum(row not in places for row in rows)
    f1 = _f1(len(right), given, len(right), len(places))
    return Agreement(f1, rows[0] in places, _ascends(map(places.__getitem__, right)))


def _f1(right: int, given: int, recalled: int, expected: int) -> float:
    if not right:
        return 0.0
    precision, recall = right / given, recalled / expected
    return 2 * precision * recall / (precision + recall)


def _ascends(places: Iterable[int]) -> bool:
    listed = list(dict.fromkeys(places))
    return listed == sorted(listed)
