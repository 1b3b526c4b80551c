"""Numbers and dates in cells, as XSD writes them."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.ntriples import XSD, XSD_STRING
from kbqa_ingest.batches import change_where, element, map_distinct, matches
from kbqa_ingest.tabular.dates import WITH_MONTH_NAME, read_date

_WHOLE = "(?:0|[1-9][0-9]*)"  # 007 is a code, not a number
_EXPONENT = r"[eE][-+][0-9]+"
_PLAIN_TYPES = {
    XSD + "integer": rf"[-+]?{_WHOLE}",
    XSD + "decimal": rf"[-+]?{_WHOLE}?\.[0-9]+",
    XSD + "double": rf"[-+]?{_WHOLE}(?:\.[0-9]+)?{_EXPONENT}",
    XSD + "date": "[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])",
}
NUMBER_OR_DATE = rf"[-+]?\.?[0-9][-+0-9.,/: TZ]*|{_PLAIN_TYPES[XSD + 'double']}|{WITH_MONTH_NAME}"
"""In any spelling, valid or not."""

_GROUP_MARKS = {"point": "[,'’\u00a0\u202f]", "comma": "[.'’\u00a0\u202f]"}
NUMBER_SPELLINGS = {
    spelling: rf"[-+]?(?:(?:{_WHOLE}|[1-9][0-9]{{0,2}}(?:{_GROUP_MARKS[spelling]}[0-9]{{3}})+)"
    rf"(?:{mark}[0-9]+)?(?:{_EXPONENT})?|{mark}[0-9]+)"
    for spelling, mark in (("point", r"\."), ("comma", ","))
}


def plain_datatypes(texts: pa.Array) -> pa.Array:
    """The datatype of each number or date that is written as XSD writes it, and else xsd:string."""
    conditions = pc.make_struct(*(matches(texts, pattern) for pattern in _PLAIN_TYPES.values()))
    return pc.case_when(conditions, *_PLAIN_TYPES, XSD_STRING)


def typed(texts: pa.Array, spelling: str | None) -> tuple[pa.Array, pa.Array | str]:
    """The texts as XSD writes them, and their datatypes. Placeholders such as "n/a" stay text."""
    if spelling is None:
        return texts, XSD_STRING
    if spelling in NUMBER_SPELLINGS:
        marked = pc.and_not(matches(texts, NUMBER_SPELLINGS[spelling]), matches(texts, "[-+0-9]+"))
        texts = change_where(texts, marked, partial(plain_numbers, spelling=spelling))
        return texts, plain_datatypes(texts)
    pairs = map_distinct(
        texts, lambda text: read_date(text, spelling) or (text, XSD_STRING), pa.list_(pa.string())
    )
    return element(pairs, 0), element(pairs, 1)


def plain_numbers(texts: pa.Array, spelling: str) -> pa.Array:
    return pc.replace_substring(pc.replace_substring_regex(texts, _GROUP_MARKS[spelling], ""), ",", ".")
