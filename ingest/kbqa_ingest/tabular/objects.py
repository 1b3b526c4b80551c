"""Python objects as cells: what a database driver returns, and what pandas holds as `object`."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from kbqa.messages import flag
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import record_lists, trimmed

_BINARY = (bytes, bytearray, memoryview)
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_MAX_JSON_PATHS = 100


def text_of(value: object) -> str | None:
    """One value as a program writes it. None stands for no value, and so does NaN."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, Decimal):
        return None if value.is_nan() else f"{value:f}"
    if isinstance(value, timedelta):
        seconds = Decimal(value // timedelta(microseconds=1)) / 10**6
        return f"{'-' if seconds < 0 else ''}PT{abs(seconds):f}S"
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return value.date().isoformat()
    return value.isoformat() if isinstance(value, date | time) else str(value)


class ObjectColumns:
    """Converts the blocks of one table. Binary data is kept only in `keys`, as hexadecimal."""

    def __init__(self, table: str, reading: Reading, keys: Collection[str] = ()) -> None:
        self._table = table
        self._reading = reading
        self._keys = keys
        self._paths: defaultdict[str, set[str]] = defaultdict(set)

    def convert(self, header: str, cells: Sequence[Any]) -> dict[str, pa.Array]:
        """A column of JSON objects gives a column for each of their keys."""
        types = set(map(type, cells)) - {type(None)}
        if any(issubclass(each, (dict, *_LISTS)) for each in types):
            return self._nested(header, cells)
        if types <= {str}:
            return {header: self._array(header, cells)}
        return {header: self._array(header, [self._text(header, cell) for cell in cells])}

    def _array(self, header: str, texts: Sequence[str | None]) -> pa.Array:
        try:
            return trimmed(pa.array(texts, pa.string()))
        except UnicodeEncodeError:
            return trimmed(pa.array([self._text(header, text) for text in texts], pa.string()))

    def _text(self, header: str, value: object) -> str | None:
        if type(value) is int:
            return str(value)
        if isinstance(value, str):
            return self._unicode(header, value)
        if not isinstance(value, _BINARY):
            return text_of(value)
        if header in self._keys:
            return value.hex()
        self._notice(header, "holds binary data, which is left out.")
        return None

    def _unicode(self, header: str, text: str) -> str:
        """Bytes that are not UTF-8 arrive as lone surrogates. Escapes keep them, and keep keys apart."""
        try:
            text.encode()
        except UnicodeEncodeError:
            encoding = self._reading.options.encoding
            if not encoding:
                self._notice(
                    header, r"has bytes that are not UTF-8, kept as in \xe9. Use " + flag("encoding") + "."
                )
            return _bytes_of(text).decode(encoding or "utf-8", "backslashreplace")
        return text

    def _nested(self, header: str, cells: Sequence[Any]) -> dict[str, pa.Array]:
        found: defaultdict[str, defaultdict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        inner: defaultdict[str, defaultdict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for row, cell in enumerate(cells):
            for path, value in _leaves(cell, header):
                if isinstance(value, dict):
                    inner[" ".join(self._unicode(header, path).split())][row].append(value)
                elif text := (self._text(header, value) or "").strip():
                    found[" ".join(self._unicode(header, path).split())][row].append(text)
        self._paths[header].update(found, inner)
        self._paths[header].update(
            f"{path} {key}"
            for path, rows in inner.items()
            for each in rows.values()
            for record in each
            for key in record
        )
        if len(self._paths[header]) > _MAX_JSON_PATHS:
            self._notice(header, "has too many JSON keys for a column each, so cells are kept as JSON.")
            return {header: self._array(header, [_as_json(cell) for cell in cells])}
        rows = range(len(cells))
        columns = {
            path: pa.array(map(texts.get, rows), pa.list_(pa.string())) for path, texts in found.items()
        }
        for path, records in inner.items():
            columns[headers.distinct([*columns, path])[-1]] = record_lists(records, len(cells), self._fields)
        return columns or {header: pa.nulls(len(cells), pa.string())}

    def _fields(self, records: list[dict[Any, Any]]) -> dict[str, pa.Array]:
        inner = ObjectColumns(self._table, self._reading)
        found = [
            each
            for key in dict.fromkeys(chain.from_iterable(records))
            for each in inner.convert(
                self._unicode("", str(key)), [record.get(key) for record in records]
            ).items()
        ]
        return dict(
            zip(headers.distinct([name for name, _ in found]), (column for _, column in found), strict=True)
        )

    def _notice(self, header: str, message: str) -> None:
        self._reading.notice(f'the column "{header}" of "{self._table}" ' + message)


def _bytes_of(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # half of a UTF-16 pair, as JSON may hold
        return text.encode(errors="backslashreplace")


def _leaves(value: object, path: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path} {key}")
    elif isinstance(value, _LISTS):
        for inner in value:  # a record in a list stays whole
            yield from [(path, inner)] if isinstance(inner, dict) else _leaves(inner, path)
    else:
        yield path, value


def _as_json(cell: object) -> str | None:
    return None if cell is None else json.dumps(cell, ensure_ascii=False, default=text_of)
