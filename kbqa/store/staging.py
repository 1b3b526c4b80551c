"""Turns batches of triples into distinct, integer-coded ones in a DuckDB that spills to disk."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kbqa.errors import InputError
from kbqa.store.background import Background
from kbqa.store.coding import ID_FORM
from kbqa.store.shelf import TEXT_BYTES, Shelf

COLUMNS = ("subject", "relation", "object", "datatype", "language")
BATCH_SCHEMA = pa.schema([(name, pa.string()) for name in COLUMNS])
TEXT_WEIGHT = f"1 + {TEXT_BYTES} // 128"
"""A row counts as several where its text is long, which keeps a page to a few megabytes."""

_CHUNK_ROWS = 250_000
_CHUNK_BYTES = 32 << 20
_PAGE_ROWS = 65_536
_MEMORY_LIMIT, _LARGE_MEMORY_LIMIT = "500MB", "1100MB"
_PART_ROWS = 20_000_000
"""DuckDB spills, but a hash table of many more rows than this still outgrows its memory limit."""
_MAX_THREADS = 4  # each thread needs its own share of the memory limit

Integers = NDArray[np.int64]
RelationCoder = Callable[[str], tuple[int, bool]]
"""Gives a relation's key, and whether its triples are facts."""
FormCoder = Callable[[str, str | None], int]


class Stage:
    """A scratch database. `receive` fills the chunk tables, in which each chunk numbers its terms anew.

    A note is a triple that is no fact; its object gets no node. In any table, a long `text` is held as a
    ticket, which `append` and `table` swap on the way in and out.
    """

    def __init__(self, folder: Path) -> None:
        self._db = duckdb.connect(
            config={
                "temp_directory": str(folder / "spill"),
                "memory_limit": _MEMORY_LIMIT,
                "threads": min(_MAX_THREADS, pa.cpu_count()),
            }
        )
        self._shelf = Shelf(folder / "shelf.sqlite")
        self._places = 0
        self.run("""
            SET enable_progress_bar = false;
            CREATE TEMP TABLE chunk_term (place UINTEGER, text VARCHAR, form INTEGER);
            CREATE TEMP TABLE chunk_fact (subject UINTEGER, relation INTEGER, object UINTEGER);
            CREATE TEMP TABLE chunk_note (node UINTEGER, relation INTEGER, form INTEGER, text VARCHAR);
            CREATE TEMP TABLE mentioned (text VARCHAR);
        """)

    def close(self) -> None:
        self._db.close()
        self._shelf.close()

    def run(self, sql: str) -> None:
        self.rows(sql)

    def table(self, sql: str) -> pa.Table:
        with self._interruptible():
            return _with_texts(self._db.sql(sql).to_arrow_table(), self._shelf.get)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self._interruptible():
            return self._db.execute(sql).fetchall()

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            if str(error) != "Query interrupted":  # DuckDB's report of Ctrl-C
                raise
            self._db.interrupt()
            raise KeyboardInterrupt from None

    def count(self, table: str) -> int:
        return int(self.rows(f"SELECT count(*) FROM {table}")[0][0])

    def create_in_parts(self, table: str, query: str, size_of: str) -> None:
        """Fill a table in as many passes as the table `size_of` calls for.

        In `query`, `part(x)` is true for a different share of the values of x in each pass.
        """
        parts = self.count(size_of) // _PART_ROWS + 1
        if parts > 1:
            self.run(f"SET memory_limit = '{_LARGE_MEMORY_LIMIT}'")
        for part in range(parts):
            # Hashed twice, or the values of one part would crowd into the same slots of a hash table.
            test = f"hash(hash(x)) % {parts} = {part}" if parts > 1 else "true"
            self.run(f"CREATE OR REPLACE TEMP MACRO part(x) AS {test}")
            self.run(
                f"INSERT INTO {table} {query}" if part else f"CREATE OR REPLACE TEMP TABLE {table} AS {query}"
            )

    def pages(self, table: str, condition: str = "true", rows: int = _PAGE_ROWS) -> Iterator[pa.Table]:
        """A table in stored order, a page at a time. The rows that meet `condition` must be adjacent."""
        ((first, last),) = self.rows(f"SELECT min(rowid), max(rowid) FROM {table} WHERE {condition}")
        if first is not None:
            for start in range(first, last + 1, rows):
                end = min(last, start + rows - 1)
                yield self.table(f"FROM {table} WHERE rowid BETWEEN {start} AND {end}")

    def text_pages(self, table: str) -> Iterator[pa.Table]:
        """Like `pages`, for a table whose text column may hold whole documents."""
        for first, last in self.spans(f"SELECT rowid, {TEXT_WEIGHT} FROM {table}"):
            yield self.table(f"FROM {table} WHERE rowid BETWEEN {first} AND {last}")

    def spans(self, query: str) -> list[tuple[int, int]]:
        """Cut the positions of a query's (position, weight) rows into spans that each weigh about a page."""
        return self.rows(f"""
            SELECT min(first), max(last) FROM (
                SELECT first, last, sum(weight) OVER (ORDER BY first) // {_PAGE_ROWS} AS page FROM (
                    SELECT min(position) AS first, max(position) AS last, sum(weight)::BIGINT AS weight
                    FROM ({query}) AS weighed(position, weight) GROUP BY position >> 4))
            GROUP BY page ORDER BY page
        """)

    def sorted_pages(self, query: str, order: str) -> Iterator[pa.Table]:
        self.run(f"CREATE OR REPLACE TEMP TABLE sorted AS {query} ORDER BY {order}")
        return self.pages("sorted")

    def append(self, table: str, columns: Sequence[Any]) -> None:
        incoming = pa.table(list(columns), names=self._db.table(table).columns)
        self._db.register("incoming", _with_texts(incoming, self._shelf.put))
        self.run(f"INSERT INTO {table} FROM incoming")
        self._db.unregister("incoming")

    def receive(
        self, batches: Iterable[pa.RecordBatch], code_relation: RelationCoder, code_form: FormCoder
    ) -> None:
        code_relation = cache(code_relation)
        with Background(max_pending=1) as background:
            for chunk in _chunks(batches):
                background.submit(self._add_chunk, chunk, code_relation, code_form)

    def mention(self, ids: Sequence[str]) -> None:
        """Stage these ids as terms, whether or not a triple holds them."""
        texts = pa.array(ids, pa.string())
        self._add_terms(texts, np.full(len(ids), ID_FORM))
        self.append("mentioned", [texts])

    def _add_chunk(self, chunk: pa.Table, code_relation: RelationCoder, code_form: FormCoder) -> None:
        relation_ids, codes = _encode(chunk["relation"])
        coded = np.array([code_relation(id) for id in relation_ids.to_pylist()], dtype=np.int64)
        relations, is_fact = coded[codes, 0], coded[:, 1].astype(bool)[codes]
        forms = _forms(chunk, code_form)
        # Dumps list a subject's triples together, and comparing neighbours is cheaper than hashing.
        runs = pc.run_end_encode(chunk["subject"].combine_chunks())
        subjects, objects = self._place_terms(runs.values, chunk["object"].filter(is_fact), forms[is_fact])
        subjects = np.repeat(subjects, np.diff(runs.run_ends, prepend=0))
        self.append("chunk_fact", [subjects[is_fact], relations[is_fact], objects])
        is_note = ~is_fact
        texts = chunk["object"].filter(is_note)
        self.append("chunk_note", [subjects[is_note], relations[is_note], forms[is_note], texts])

    def _place_terms(
        self, subjects: pa.Array, objects: pa.ChunkedArray, object_forms: Integers
    ) -> tuple[Integers, Integers]:
        texts, places = _encode(pa.chunked_array([subjects, *objects.chunks]))
        forms = np.full(len(texts), ID_FORM)
        if (object_forms != ID_FORM).any():  # then one text can be several terms
            places[len(subjects) :] |= object_forms << 32
            terms, places = _encode(pa.chunked_array([places]))
            pairs = terms.to_numpy()
            texts, forms = texts.take(pairs & 0xFFFFFFFF), pairs >> 32
        places += self._places
        self._add_terms(texts, forms)
        return places[: len(subjects)], places[len(subjects) :]

    def _add_terms(self, texts: pa.Array, forms: Integers) -> None:
        self.append("chunk_term", [np.arange(self._places, self._places + len(texts)), texts, forms])
        self._places += len(texts)


def columns_of(table: pa.Table) -> list[list[Any]]:
    return [column.to_numpy().tolist() for column in table.columns]


def _with_texts(table: pa.Table, swap: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> pa.Table:
    place = table.schema.get_field_index("text")
    return table if place < 0 else table.set_column(place, "text", swap(table["text"]))


def _chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Gather batches into tables of a size that is worth a round trip and fits in memory."""
    gathered: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        gathered.append(_checked(batch))
        rows, size = rows + batch.num_rows, size + batch.nbytes
        if rows >= _CHUNK_ROWS or size >= _CHUNK_BYTES:
            yield pa.Table.from_batches(gathered)
            gathered, rows, size = [], 0, 0
    if rows:
        yield pa.Table.from_batches(gathered)


def _checked(batch: pa.RecordBatch) -> pa.RecordBatch:
    if missing := [name for name in COLUMNS if name not in batch.schema.names]:
        raise InputError(f"A batch of triples lacks the columns {missing}. Give all of {list(COLUMNS)}.")
    if any(batch[name].null_count for name in COLUMNS[:3]):
        raise InputError("A batch of triples holds a null. Give each a subject, a relation and an object.")
    return batch.select(COLUMNS).cast(BATCH_SCHEMA)


def _encode(column: pa.ChunkedArray) -> tuple[pa.Array, Integers]:
    """The distinct values, and each row's place among them."""
    chunks = pc.dictionary_encode(column, null_encoding="encode").chunks
    return chunks[-1].dictionary, np.concatenate([c.indices.to_numpy() for c in chunks], dtype=np.int64)


def _forms(chunk: pa.Table, code_form: FormCoder) -> Integers:
    is_value = pc.is_valid(chunk["datatype"])
    forms = np.full(len(chunk), ID_FORM, dtype=np.int64)
    if values := chunk.select(["datatype", "language"]).filter(is_value):
        datatypes, datatype_codes = _encode(values["datatype"])
        languages, language_codes = _encode(values["language"])
        pairs, codes = _encode(pa.chunked_array([datatype_codes << 32 | language_codes]))
        keys = [
            code_form(datatypes[pair >> 32].as_py(), languages[pair & 0xFFFFFFFF].as_py())
            for pair in pairs.to_pylist()
        ]
        forms[is_value.to_numpy()] = np.array(keys)[codes]
    return forms
