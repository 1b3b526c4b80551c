"""Takes in batches of triples, a chunk at a time. Each chunk gives its terms new numbers, called places."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbqa.errors import InputError
from kbqa.store.background import Background
from kbqa.store.coding import ID_FORM
from kbqa.store.sorting import Integers, SortedRows
from kbqa.store.staging import BATCH_SCHEMA, COLUMNS, Stage
from kbqa.store.update.namespace import Namespace

_CHUNK_ROWS = 250_000
_CHUNK_BYTES = 32 << 20
_NUMBER = np.dtype(np.uint32)

RelationCoder = Callable[[str], tuple[int, bool]]
"""Gives a relation's key, and whether its triples are facts."""
FormCoder = Callable[[str, str | None], int]


class Chunks:
    """Fills the stage's tables chunk_term, chunk_note and mentioned, and keeps the facts.

    A note is a triple that is no fact; its object gets no node.
    """

    namespace: Namespace
    """It shortens the terms in chunk_term. There is one from the first call of `mention` at the latest."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._facts = stage, stage.spool()
        self._chunks: list[tuple[int, int, range]] = []
        """Where each one's facts are, their number, and its places."""
        self.places = 0
        stage.run("""
            CREATE TEMP TABLE chunk_term (place UINTEGER, text VARCHAR, form INTEGER);
            CREATE TEMP TABLE chunk_note (node UINTEGER, relation INTEGER, form INTEGER, text VARCHAR);
            CREATE TEMP TABLE mentioned (text VARCHAR);
        """)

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
        self._stage.append("mentioned", [texts])

    def take_facts(self, keys: SortedRows) -> Iterator[list[Integers]]:
        """Columns of relation, subject and object. `keys` has a row of place and key for every place."""
        for position, count, places in self._chunks:
            subjects, relations, objects = self._facts.read(position, 3 * count, _NUMBER).reshape(3, count)
            own = np.concatenate([page[1] for page in keys.pages(places[0], places[-1])])
            yield [relations, own[subjects - places[0]], own[objects - places[0]]]
        self._facts.close()

    def _add_chunk(self, chunk: pa.Table, code_relation: RelationCoder, code_form: FormCoder) -> None:
        relation_ids, codes = _encode(chunk["relation"])
        coded = np.array([code_relation(id) for id in relation_ids.to_pylist()], dtype=np.int64)
        relations, is_fact = coded[codes, 0], coded[:, 1].astype(bool)[codes]
        forms, first_place = _forms(chunk, code_form), self.places
        runs, run_of_row = _runs(chunk["subject"])
        subjects, objects = self._place_terms(runs, chunk["object"].filter(is_fact), forms[is_fact])
        subjects = subjects[run_of_row]
        facts = np.concatenate([subjects[is_fact], relations[is_fact], objects]).astype(_NUMBER)
        self._chunks.append((self._facts.write(facts), len(objects), range(first_place, self.places)))
        is_note = ~is_fact
        texts = chunk["object"].filter(is_note)
        self._stage.append("chunk_note", [subjects[is_note], relations[is_note], forms[is_note], texts])

    def _place_terms(
        self, subjects: pa.ChunkedArray, objects: pa.ChunkedArray, object_forms: Integers
    ) -> tuple[Integers, Integers]:
        texts, places = _encode(pa.chunked_array(subjects.chunks + objects.chunks))
        row_forms = np.r_[np.full(len(subjects), ID_FORM), object_forms]
        forms = np.empty(len(texts), np.int64)
        forms[places] = row_forms
        if (forms[places] != row_forms).any():  # then one text is several terms
            places |= row_forms << 32
            terms, places = _encode(pa.chunked_array([places]))
            pairs = terms.to_numpy()
            texts, forms = texts.take(pairs & 0xFFFFFFFF), pairs >> 32
        places += self.places
        self._add_terms(texts, forms)
        return places[: len(subjects)], places[len(subjects) :]

    def _add_terms(self, texts: pa.Array, forms: Integers) -> None:
        if not self.places:
            self.namespace = Namespace(texts)
        places = np.arange(self.places, self.places + len(texts))
        self._stage.append("chunk_term", [places, texts, forms], f"place, {self.namespace.shortened}")
        self.places += len(texts)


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


def _runs(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, Integers]:
    """The values without those that repeat their neighbours, and each row's place among them.

    Comparing is cheaper than hashing. A dump lists a subject's triples together, and a table has the same
    subjects in the batches of all its columns.
    """
    values, places, count = [], [], 0
    for batch, equal in groupby(filter(len, column.chunks)):
        runs = pc.run_end_encode(batch)
        own = np.repeat(np.arange(count, count + len(runs.values)), np.diff(runs.run_ends, prepend=0))
        values.append(runs.values)
        places += [own for _ in equal]
        count += len(runs.values)
    return pa.chunked_array(values), np.concatenate(places)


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
