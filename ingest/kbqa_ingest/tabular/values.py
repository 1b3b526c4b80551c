"""Gives cells their stored text and datatype, in bulk. `kbqa.values` says what those mean."""

from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.ntriples import XSD, XSD_STRING
from kbqa.values.dates import ANY_MONTH, XSD_CLOCK
from kbqa.values.numbers import STOPWATCH
from kbqa.values.reading import ALSO_A_WORD, RATE_AMOUNT, STOPWATCH_TIME, XSD_TOKEN
from kbqa_ingest.batches import change_where, joined, matches
from kbqa_ingest.tabular.date_columns import from_numbers, typed_dates
from kbqa_ingest.tabular.number_columns import ACCOUNTING_SIGN, respelled, units_of
from kbqa_ingest.tabular.rate_columns import split_rates
from kbqa_ingest.tabular.shapes import shapes_of
from kbqa_ingest.tabular.short_dates import with_centuries

_WHOLE = "(?:0|[1-9][0-9]*)"  # 007 is a code, not a number
_NUMBER_TYPES = {
    XSD + "integer": rf"[-+]?{_WHOLE}",
    XSD + "decimal": rf"[-+]?{_WHOLE}?\.[0-9]+",
    XSD + "double": rf"[-+]?{_WHOLE}(?:[eE][-+]|\.[0-9]+[eE][-+]?)[0-9]+",
}
_PLAIN_TYPES = _NUMBER_TYPES | {XSD + "date": "[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])"}
_WITH_MONTH_NAME = rf"(?:\d\d?\w{{0,2}}[ -]{ANY_MONTH}\.?[ -]|{ANY_MONTH}\.? \d\d?\w{{0,2}},? )\d{{4}}"
NUMBER_OR_DATE = rf"[-+]?\.?[0-9][-+0-9.,/: TZ]*|{_PLAIN_TYPES[XSD + 'double']}|{_WITH_MONTH_NAME}"
"""In any spelling, valid or not."""
_MAX_WORD_BYTES = 4


class Spelling(NamedTuple):
    """How to read a column. The kind "text" keeps even what looks like a number or a date from being one."""

    kind: str
    style: str = ""
    """Point or comma for numbers, and dmy or mdy for dates."""
    as_days: bool = False
    numbers_are_dates: bool = False
    accounting_signs: bool = False
    rates: bool = False
    pivot: int = 0
    """Where years have two digits, the first that is in the 1900s."""


def plain_datatypes(texts: pa.Array) -> pa.Array:
    """The datatype of each number or date that is written as XSD writes it, and else xsd:string."""
    return _datatypes(texts, _PLAIN_TYPES)


def _datatypes(texts: pa.Array, patterns: dict[str, str]) -> pa.Array:
    conditions = pc.make_struct(*(matches(texts, pattern) for pattern in patterns.values()))
    return pc.case_when(conditions, *patterns, XSD_STRING)


def typed(texts: pa.Array, spelling: Spelling | None) -> tuple[pa.Array, pa.Array | str]:
    """The texts to store, and their datatypes. What does not fit, such as "n/a", stays as it is."""
    if spelling is None:
        return texts, _text_datatypes(texts)
    if spelling.kind == "text":
        return texts, _datatypes(texts, {XSD_TOKEN: f"(?s:.*[0-9].*)|{ALSO_A_WORD}"})
    if spelling.kind == "date":
        return _typed_dates(texts, spelling)
    if spelling.kind == "boolean":
        texts = pc.if_else(matches(texts, r"(?i:true)|1(?:\.0)?"), "true", texts)
        texts = pc.if_else(matches(texts, r"(?i:false)|0(?:\.0)?"), "false", texts)
        return texts, _datatypes(texts, {XSD + "boolean": "true|false"})
    if spelling.kind == "time":
        return texts, _datatypes(texts, {XSD + "time": XSD_CLOCK})
    if not spelling.style:
        return texts, _datatypes(
            texts, {XSD + "duration": "-?PT?[0-9][0-9.YMDTHS]+", STOPWATCH_TIME: STOPWATCH}
        )
    return _typed_rates(texts, spelling) if spelling.rates else _typed_numbers(texts, spelling)


def _typed_dates(texts: pa.Array, spelling: Spelling) -> tuple[pa.Array, pa.Array]:
    in_full = with_centuries(texts, spelling.pivot) if spelling.pivot else texts
    dates, datatypes = typed_dates(in_full, spelling.style, spelling.as_days)
    if spelling.pivot:  # what is no date gains no century
        dates = pc.if_else(pc.equal(datatypes, XSD_STRING), texts, dates)
    return from_numbers(dates, datatypes) if spelling.numbers_are_dates else (dates, datatypes)


def _typed_rates(texts: pa.Array, spelling: Spelling) -> tuple[pa.Array, pa.Array]:
    amounts, endings = split_rates(texts)
    amounts, datatypes = _typed_numbers(amounts, spelling)
    return joined(amounts, endings.fill_null("")), pc.if_else(endings.is_valid(), RATE_AMOUNT, datatypes)


def _text_datatypes(texts: pa.Array) -> pa.Array | str:
    """Among words, NA is Namibia and Null a surname, and neither says that a value is missing."""
    short = texts.filter(pc.less_equal(pc.binary_length(texts), _MAX_WORD_BYTES))
    return (
        _datatypes(texts, {XSD_TOKEN: ALSO_A_WORD})
        if matches(short.unique(), ALSO_A_WORD).true_count
        else XSD_STRING
    )


def _typed_numbers(texts: pa.Array, spelling: Spelling) -> tuple[pa.Array, pa.Array]:
    encoded = shapes_of(texts)
    shapes, respell = encoded.dictionary, partial(respelled, spelling=spelling.style)
    fits = pa.array([unit is not None for unit in units_of(shapes, spelling.style)], pa.bool_())
    if not spelling.accounting_signs:
        fits = pc.and_not(fits, pc.match_substring_regex(shapes, ACCOUNTING_SIGN))
    new_shapes = change_where(shapes, fits, respell)
    changes = pc.not_equal(shapes, new_shapes).take(encoded.indices)
    datatypes = _datatypes(new_shapes, _NUMBER_TYPES)
    return change_where(texts, changes, respell), datatypes.take(encoded.indices)
