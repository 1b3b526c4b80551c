"""JSON Lines and JSON arrays: a record, or a list of cells, for each row."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from kbqa_ingest.batches import chunks
from kbqa_ingest.json_text import parse_json, read_json
from kbqa_ingest.lines import read_lines
from kbqa_ingest.options import MAX_JSON_KEYS
from kbqa_ingest.reading import OR_FORMAT, Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import Cells, Sheet, record_lists, trimmed
from kbqa_ingest.tabular.layout import sheet_of_lists, sheet_of_records

_NUMBERS_AS_WRITTEN: dict[str, Any] = {"parse_int": str, "parse_float": str, "parse_constant": lambda _: None}

_Numbered = tuple[int, Any]


def read_json_lines(reading: Reading) -> Iterator[Sheet]:
    return _sheets(_parsed_lines(reading), reading)


def read_json_array(reading: Reading) -> Iterator[Sheet]:
    document = read_json(reading, **_NUMBERS_AS_WRITTEN)
    if not isinstance(document, dict | list):
        raise reading.error("it holds no list of records. Check the file" + OR_FORMAT)
    lists = _lists_within(document, reading) if isinstance(document, dict) else {"": document}
    for title, records in lists.items():
        yield from _sheets(enumerate(records, 1), reading, title if len(lists) > 1 else None)


def _lists_within(document: dict[str, Any], reading: Reading) -> dict[str, list[Any]]:
    """The lists in a wrapper such as {"count": 2, "results": [...]}, or else the document as one record."""
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict | list)
    }
    if lists and len(document) > len(lists):
        keys = " and ".join(f'"{key}"' for key in lists)
        reading.notice(
            f"only the lists {keys} are read." if len(lists) > 1 else f"only the list {keys} is read."
        )
    if not lists and _is_many_records(list(document.values())):
        raise reading.error(
            "it holds records or columns under their keys. Save it as a list of records "
            '(in pandas, orient="records") or, if it is one record, put [ ] around it.'
        )
    return lists or {"": [document]}


def _is_many_records(values: list[Any]) -> bool:
    """Whether a document with these values would merge several rows if it were read as one record."""
    if len(values) == 1 and isinstance(values[0], dict):
        return _is_many_records(list(values[0].values()))
    return len(values) > 1 and all(isinstance(value, dict | list) for value in values)


def _parsed_lines(reading: Reading) -> Iterator[_Numbered]:
    decoder = json.JSONDecoder(**_NUMBERS_AS_WRITTEN)
    for lines in read_lines(reading):
        for number, line in lines.numbered():
            try:
                if not line.isspace():
                    yield number, parse_json(line, decoder)
            except json.JSONDecodeError as error:
                _reject(reading, number, f"not valid JSON: {error.msg}", line)


def _reject(reading: Reading, number: int, cause: str, text: str) -> None:
    reading.lines += 1
    reading.reject(number, cause, text)


def _sheets(items: Iterator[_Numbered], reading: Reading, title: str | None = None) -> Iterator[Sheet]:
    first = next(items, None)
    if first is None:
        return
    items = chain([first], items)
    if isinstance(first[1], list):
        rows = (
            (number, [", ".join(_texts(cell)) for cell in row]) for number, row in _only(list, items, reading)
        )
        yield sheet_of_lists(rows, reading)._replace(title=title)
    else:
        blocks = _blocks(_only(dict, items, reading), reading)
        yield from (sheet._replace(title=title) for sheet in sheet_of_records(blocks, reading))


def _blocks(records: Iterator[_Numbered], reading: Reading) -> Iterator[Cells]:
    for chunk in chunks(records):
        reading.lines += len(chunk)
        yield _cells_of(chunk, reading)


def _only(kind: type, items: Iterable[_Numbered], reading: Reading) -> Iterator[_Numbered]:
    for number, item in items:
        if isinstance(item, kind):
            yield number, item
        else:
            _reject(reading, number, f"not a JSON {'array' if kind is list else 'object'}", json.dumps(item))


def _cells_of(records: Sequence[_Numbered], reading: Reading) -> Cells:
    columns = _columns_of([record for _, record in records], reading)
    return Cells(pa.record_batch(columns), np.array([number for number, _ in records]))


def _columns_of(records: Sequence[dict[str, Any]], reading: Reading) -> dict[str, pa.Array]:
    """A nested record gives columns such as "address city", and a list gives a cell several values."""
    names, columns = [], []
    for key in dict.fromkeys(chain.from_iterable(records)):
        for name, column in _flattened(key, [record.get(key) for record in records], reading):
            names.append(name)
            columns.append(column)
            if len(names) > MAX_JSON_KEYS:
                raise reading.error(f"its records have over {MAX_JSON_KEYS:,} keys. Give each the same few.")
    return dict(zip(headers.distinct(names), columns, strict=True))


def _flattened(key: str, cells: list[Any], reading: Reading) -> Iterator[tuple[str, pa.Array]]:
    if set(map(type, cells)) <= {str, type(None)}:
        yield key, trimmed(pa.array(cells, pa.string()))
        return
    found: defaultdict[str, defaultdict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    inner: defaultdict[str, defaultdict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for row, cell in enumerate(cells):
        for path, leaf in _leaves(cell, key):
            (found if isinstance(leaf, str) else inner)[path][row].append(leaf)
    for path, records in inner.items():
        yield path, record_lists(records, len(cells), partial(_columns_of, reading=reading))
    for path, texts in found.items():
        yield path, pa.array(map(texts.get, range(len(cells))), pa.list_(pa.string()))


def _texts(value: Any) -> Iterator[str]:
    for _, leaf in _leaves(value, ""):
        yield from [leaf] if isinstance(leaf, str) else _texts(leaf)


def _leaves(value: Any, header: str) -> Iterator[tuple[str, Any]]:
    """The texts, and the records that are in lists."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{header} {key}")
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from [(header, inner)] if isinstance(inner, dict) else _leaves(inner, header)
    elif value is not None and (
        text := str(value).lower() if isinstance(value, bool) else str(value).strip()
    ):
        yield header, text
