"""Whether answers are the gold ones: by id, name or value, singly or as rows."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

from kbqa.ids import canonical_id
from kbqa.reply import Answer, Item
from kbqa.values.numbers import read_stopwatch
from kbqa.values.reading import STOPWATCH_TIME, XSD_TOKEN, read_value
from kbqa.values.units import UNITS, read_unit
from kbqa.values.value import TEXT, Value, ValueType

Normaliser = Callable[[str], str]
"""Drops from gold texts and labels what a benchmark ignores in them."""
_Key = tuple[str, str | Decimal | Fraction]
_ZERO_PADDED = re.compile(r"0[0-9]+")
_FLOAT_ERROR = Decimal("1e-9")
_MAX_ARRANGEMENTS = 5000
_NULL, _OTHER = -1, -2


class Agreement(NamedTuple):
    f1: float
    is_hit: bool
    """Whether the first answer is a gold one."""
    is_in_order: bool = True


def of_answers(
    gold: Sequence[str], answers: Sequence[Item], normalise: Normaliser | None = None
) -> Agreement:
    """One answer may stand for two gold ones, where these are its id and its name."""
    if normalise:
        gold = list(map(normalise, gold))
        answers = [answer.model_copy(update={"label": normalise(answer.label)}) for answer in answers]
    expected = _Gold(gold)
    found = list(map(expected.places, answers))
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
        self._units: dict[Decimal, dict[str, int]] = {}
        for text in texts:
            place = self._own.setdefault(_key(text), len(self._own))
            for key in (_key(text), _folded(text), ("id", text), ("id", canonical_id(text))):
                self._places.setdefault(key, set()).add(place)
            if (value := _value(text)).type is ValueType.NUMBER:
                self._units.setdefault(value.magnitude, {})[value.unit] = place
            elif duration := read_stopwatch(text):
                self._places.setdefault(_value_key(duration), set()).add(place)
        self.size = len(self._own)
        self._numbers = sorted(self._units)

    def places(self, item: Item) -> Collection[int]:
        value = _value(item.label, item.datatype)
        value = value._replace(unit=value.unit or read_unit(item.unit or "") or "")
        keys = (_folded(item.label), _value_key(value), ("id", item.id or ""))
        found = {place for key in keys for place in self._places.get(key, ())}
        return found or (self._like(value) if value.type is ValueType.NUMBER else ())

    def _like(self, number: Value) -> Collection[int]:
        """Gold may be rounded, and either side may leave out the unit, as a cell under "Height (m)" does."""
        at = bisect(self._numbers, number.magnitude)
        for gold in self._numbers[max(at - 1, 0) : at + 1]:
            if gold == number.magnitude or _is_near(gold, number.magnitude):
                units = self._units[gold].items()
                return [place for unit, place in units if unit in ("", number.unit) or not number.unit][:1]
        return ()

    def place(self, cell: Item | None) -> int:
        return _NULL if cell is None else min(self.places(cell), default=_OTHER)

    def place_of_own(self, text: str | None) -> int:
        return self._own[_key(text)] if text else _NULL


def _key(text: str) -> _Key:
    return _folded(text) if (value := _value(text)) is TEXT else _value_key(value)


def _folded(text: str) -> _Key:
    return "text", " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _value(text: str, datatype: str | None = None) -> Value:
    """Gold has no datatype, so an answer's counts only where the spelling alone would mislead."""
    value = read_value(text, datatype if datatype in (XSD_TOKEN, STOPWATCH_TIME) else None)
    is_code = value.type is ValueType.NUMBER and _ZERO_PADDED.fullmatch(text)
    return TEXT if is_code or value.type is ValueType.MISSING else value


def _value_key(value: Value) -> _Key:
    if unit := UNITS.get(value.unit):
        return unit.dimension, Fraction(value.magnitude) * unit.factor
    # With no precision, since Wikidata writes a day as its first moment.
    return value.type.name, value.magnitude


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
