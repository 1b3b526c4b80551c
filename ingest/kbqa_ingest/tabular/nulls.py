"""Empties the cells in which a database or a spreadsheet says that there is no value."""

from collections import Counter
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.values.reading import ALSO_A_WORD, EXCEL_ERROR
from kbqa_ingest.batches import NULL, counts_of, matches
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.cells import Cells
from kbqa_ingest.tabular.shapes import holds_any

_NULL = rf"NULL|null|\\N|{EXCEL_ERROR}"
"""Not "Null", which is a surname, nor "NA", which is a country."""
_SIGNS = (b"NULL", b"null", b"\\N", b"#")
_NOT_APPLICABLE = r"(?i:n/a|n\.a\.|<na>)"
_DASHES = "[-–—−]+"
_AMONG_VALUES = f"{_NOT_APPLICABLE}|{_DASHES}|{ALSO_A_WORD}|NaT"
"""Not "unknown", "?" or "TBD", which say that there is a value."""
_MAX_MARKER_BYTES = 9


def says_none(texts: pa.Array, is_text: bool, has_plus_signs: bool) -> pa.BooleanArray:
    """Among words, "None" and "NA" may be categories, and so is "-" beside "+"."""
    among_words = _NOT_APPLICABLE if has_plus_signs else f"{_NOT_APPLICABLE}|{_DASHES}"
    short = texts.filter(pc.less_equal(pc.binary_length(texts), _MAX_MARKER_BYTES)).unique()
    return pc.is_in(texts, short.filter(matches(short, among_words if is_text else _AMONG_VALUES)))


def without_nulls(blocks: Iterable[Cells], reading: Reading) -> Iterator[Cells]:
    found: Counter[str] = Counter()
    places: dict[str, None] = {}
    for columns, lines in blocks:
        for place, (header, column) in enumerate(zip(columns.schema.names, columns.columns, strict=True)):
            if (is_null := _null_mask(column)) and is_null.true_count:
                found.update(counts_of(column.filter(is_null)))
                places[f'"{header}"'] = None
                columns = columns.set_column(place, header, pc.if_else(is_null, NULL, column))
        yield Cells(columns, lines)
    if found:
        counts = ", ".join(f"{count:,} {text}" for text, count in found.most_common())
        reading.notice(f"cells that stand for no value are read as empty: {counts}, in {', '.join(places)}.")


def _null_mask(column: pa.Array) -> pa.BooleanArray | None:
    if pa.types.is_list(column.type):
        return None
    return matches(column, _NULL) if holds_any(column, _SIGNS) else None
