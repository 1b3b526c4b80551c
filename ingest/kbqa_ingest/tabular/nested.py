"""Lists within rows that are tables of their own: an order's items, or scores of which some are equal.

As columns of the outer table, they would lose which quantity goes with which product, and equal values.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbqa_ingest.batches import matches
from kbqa_ingest.reading import Reading
from kbqa_ingest.relational.grouping import Origin
from kbqa_ingest.relational.wording import table_label, without_date
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import Cells, CellSpool, Declared, ForeignKey, Sheet, filled, holds_records
from kbqa_ingest.tabular.nulls import without_nulls
from kbqa_ingest.tabular.table import column_of

_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_REF = "ref"
_REF_DIGITS = 12


def with_inner_tables(sheet: Sheet, reading: Reading) -> Iterator[Sheet]:
    """The sheet, and then one for each such list. Each must be read before the next is asked for."""
    with closing(_Outer(sheet, reading)) as outer:
        yield sheet._replace(blocks=outer.blocks())
        for header in outer.inner_headers:
            yield from with_inner_tables(outer.inner_sheet(header), reading)


class _Outer:
    """From the first list on its rows wait on disk, since the last of them may repeat a number or a key."""

    def __init__(self, sheet: Sheet, reading: Reading) -> None:
        self._sheet, self._reading = sheet, reading
        self._label = table_label(without_date(sheet.title or reading.source.stem), ())
        self._held, self._inner = CellSpool(), CellSpool()
        self._key: tuple[str, ...] = ()
        self._numbers: set[str] = set()
        self._copies: Counter[str] = Counter()
        self.inner_headers: dict[str, None] = {}

    def close(self) -> None:
        self._held.close()
        self._inner.close()

    def blocks(self) -> Iterator[Cells]:
        has_lists = False
        for block in self._sheet.blocks:
            has_lists = has_lists or any(map(pa.types.is_list, block.columns.schema.types))
            if has_lists:
                self._hold(block)
            else:
                yield block
        if not self.inner_headers:
            yield from self._held
            return
        own_key = self._own_key()
        self._key = own_key or (headers.distinct([*self._headers(), _REF])[-1],)
        for columns, lines in self._held:
            if not own_key:
                columns = columns.append_column(self._key[0], self._refs(columns))
            self._inner.add(Cells(columns, lines))
            yield Cells(
                columns.drop_columns(
                    [each for each in columns.schema.names if self._is_inner(columns, each)]
                ),
                lines,
            )

    def _hold(self, block: Cells) -> None:
        self._held.add(block)
        for header, column in zip(block.columns.schema.names, block.columns.columns, strict=True):
            if holds_records(column):
                self.inner_headers[header] = None
            elif header not in self._numbers and _repeats_numbers(header, column):
                self.inner_headers[header] = None
                self._numbers.add(header)
            if header in self.inner_headers:
                merged = self._reading.merged_headers.setdefault(self._sheet.title, set())
                merged.update(_paths(header, column.type))

    def _is_inner(self, columns: pa.RecordBatch, header: str) -> bool:
        return header in self._numbers or holds_records(columns[header])

    def _headers(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(each.columns.schema.names for each in self._held)))

    def _own_key(self) -> tuple[str, ...]:
        """The columns that tell the outer rows apart, if any do."""
        names = self._headers()
        first = names[0] if headers.is_key(names[0]) else None
        singles = (headers.find(names, headers.KEYS), first, headers.find(names, headers.NAMES))
        declared = self._sheet.declared.key if self._sheet.declared else ()
        return declared or next(((each,) for each in singles if each and self._identifies(each)), ())

    def _identifies(self, header: str) -> bool:
        columns = [column_of(block.columns, header) for block in self._held]
        if not all(pa.types.is_string(column.type) for column in columns):
            return False
        cells = pa.chunked_array(columns)
        return bool(pc.count_distinct(cells).as_py() == len(cells))

    def _refs(self, columns: pa.RecordBatch) -> pa.Array:
        """From a row's content and not its place, so that it is the same in the next version of the file."""
        name = Origin("", self._reading.source.stem, None).written
        part = name if name != without_date(name) else ""  # two parts of a table may have equal rows
        refs = []
        for row in columns.to_pylist():
            content = json.dumps([part, _without_gaps(row)], sort_keys=True)
            ref = "r" + hashlib.sha256(content.encode()).hexdigest()[:_REF_DIGITS]
            self._copies[ref] += 1
            refs.append(ref if self._copies[ref] == 1 else f"{ref}x{self._copies[ref]}")
        return pa.array(refs, pa.string())

    def inner_sheet(self, header: str) -> Sheet:
        outer = self._sheet
        # Were the rows called scores too, "the total score" would count them.
        name = f"{table_label(header, ())} entries" if header in self._numbers else header
        title = f"{outer.title} {name}" if outer.title else name
        taken = {name for block in self._inner for name in self._items(block, header).columns.schema.names}
        foreign = tuple(self._foreign_header(each, taken) for each in self._key)
        if self._label not in taken and not self._key[1:] and headers.find(self._key, headers.NAMES):
            foreign = (self._label,)  # "student name" would name the inner rows too
        blocks = self._inner_blocks(header, foreign)
        if outer.declared and outer.title:
            declared = Declared(foreign, (), (ForeignKey(foreign, outer.title, self._key),))
            return Sheet(blocks, False, title, declared=declared)
        return Sheet(without_nulls(blocks, self._reading), False, title)

    def _foreign_header(self, key: str, taken: Iterable[str]) -> str:
        is_bare = headers.find([key], (*headers.KEYS, *headers.NAMES)) or key.startswith(_REF)
        header = f"{self._label} {key}" if is_bare else key
        return f"outer {header}" if header in taken and not self._inner_rows_repeat(key, header) else header

    def _inner_rows_repeat(self, key: str, header: str) -> bool:
        """Whether the inner records already hold the outer key under this header."""
        for block in self._inner:
            for each in self.inner_headers:
                columns, rows = self._items(block, each)
                if header in columns.schema.names and not columns[header].equals(
                    block.columns[key].take(rows)
                ):
                    return False
        return True

    def _inner_blocks(self, header: str, foreign: tuple[str, ...]) -> Iterator[Cells]:
        done = 0
        for block in self._inner:
            columns, rows = self._items(block, header)
            if len(rows):
                keys = (block.columns[key].take(rows) for key in self._key)
                named = dict(zip(columns.schema.names, columns.columns, strict=True))
                named.update(zip(foreign, keys, strict=True))
                yield Cells(pa.record_batch(named), np.arange(len(rows)) + done + 1)
                done += len(rows)

    def _items(self, block: Cells, header: str) -> Cells:
        """A row for each item, with the place of its outer row for a line."""
        column = column_of(block.columns, header)
        if header not in block.columns.schema.names or not self._is_inner(block.columns, header):
            return Cells(pa.record_batch({}), np.array([], np.int64))
        items, rows = filled(column)
        if holds_records(column):
            return Cells(pa.RecordBatch.from_struct_array(items), rows.to_numpy())
        return Cells(pa.record_batch({table_label(header, ()): items}), rows.to_numpy())


def _paths(header: str, type: pa.DataType) -> Iterator[str]:
    if pa.types.is_list(type) and pa.types.is_struct(type.value_type):
        for field in type.value_type:
            yield from _paths(f"{header} {field.name}", field.type)
    else:
        yield header


def _repeats_numbers(header: str, column: pa.Array) -> bool:
    if not pa.types.is_list(column.type) or headers.is_key(header.removesuffix("s")):
        return False
    texts, rows = filled(column)
    if len(texts) == len(column) - column.null_count or matches(texts, _NUMBER).false_count:
        return False
    return len(np.unique(rows.to_numpy() * len(texts) + texts.dictionary_encode().indices.to_numpy())) < len(
        texts
    )


def _without_gaps(value: object) -> object:
    """Which empty cells a row has, and whether a value is in a list of one, depend on the other rows."""
    if isinstance(value, dict):
        return {key: _without_gaps(inner) for key, inner in value.items() if inner}
    if isinstance(value, list):
        return list(map(_without_gaps, value)) if value[1:] else _without_gaps(value[0])
    return value
