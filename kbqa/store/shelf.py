"""Keeps long texts out of the stage: DuckDB runs out of memory when it sorts many whole documents."""

import hashlib
import sqlite3
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

_MAX_BYTES = 1000
_MARK = "\0"
"""Starts a ticket. A text that starts so by itself is shelved too, and cannot be mistaken for one."""

TEXT_BYTES = "if(starts_with(text, chr(0)), split_part(text, ' ', 2)::BIGINT, strlen(text))"
"""SQL for the size of the text that a staged `text` stands for."""


class Shelf:
    """Swaps long texts for short tickets, and back. Equal texts get equal tickets."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._db.executescript("""
            PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            BEGIN; CREATE TABLE shelf (ticket TEXT PRIMARY KEY, text BLOB);
        """)

    def close(self) -> None:
        self._db.close()

    def put(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        is_long = pc.greater(pc.binary_length(texts), _MAX_BYTES)
        return _replaced(texts, pc.or_(is_long, pc.starts_with(texts, _MARK)), self._put)

    def get(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        return _replaced(texts, pc.starts_with(texts, _MARK), self._get)

    def _put(self, text: str) -> str:
        data = text.encode()
        ticket = f"{_MARK}{hashlib.sha256(data).hexdigest()} {len(data)}"
        self._db.execute("INSERT OR IGNORE INTO shelf VALUES (?, ?)", [ticket, data])
        return ticket

    def _get(self, ticket: str) -> str:
        ((data,),) = self._db.execute("SELECT text FROM shelf WHERE ticket = ?", [ticket])
        return str(data, "utf-8")


def _replaced(texts: pa.ChunkedArray, mask: pa.ChunkedArray, swap: Callable[[str], str]) -> pa.ChunkedArray:
    if not pc.any(mask).as_py():
        return texts
    swapped = pa.array(map(swap, texts.filter(mask).to_pylist()), texts.type)
    return pa.chunked_array([pc.replace_with_mask(texts.combine_chunks(), mask.combine_chunks(), swapped)])
