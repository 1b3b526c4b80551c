"""Decides whether an object such as 1984, in triples written as cells, is a number or a thing."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from kbqa_ingest.batches import NULL, counts_of, matches, with_columns
from kbqa_ingest.spool import Spool
from kbqa_ingest.tabular.values import NUMBER_OR_DATE


class NumbersOrThings:
    """Holds back the triples whose object is a number or a date until every file of the load has been read.

    They are things if at least half of those of their relation also occur as subjects, as in a graph with
    numbered nodes. In a relation that mostly leads to named things, each one that is a subject is a thing.
    """

    def __init__(self) -> None:
        self._held = Spool()
        self._subjects = [pa.array([], pa.string())]
        self._links: Counter[str] = Counter()
        self.held = 0
        self.numbered_relations: list[str] = []
        """Those whose numbers were all taken for things."""

    def note_subjects(self, subjects: pa.Array) -> None:
        self._subjects.append(subjects.filter(matches(subjects, NUMBER_OR_DATE)).unique())

    def note_links(self, relations: pa.Array) -> None:
        self._links.update(counts_of(relations))

    def hold(self, batch: pa.RecordBatch) -> None:
        if len(batch):
            self._held.add(batch)
            self.held += len(batch)

    def release(self) -> Iterator[pa.RecordBatch]:
        subjects = pa.chunked_array(self._subjects).unique()
        numbers: Counter[str] = Counter()
        known: Counter[str] = Counter()
        for batch in self._held:
            numbers.update(counts_of(batch["relation"]))
            known.update(counts_of(batch["relation"].filter(pc.is_in(batch["object"], subjects))))
        self.numbered_relations = [each for each in numbers if 2 * known[each] >= numbers[each]]
        linking = [each for each in known if self._links[each] >= numbers[each]]
        for batch in self._held:
            is_thing = _is_among(batch["relation"], self.numbered_relations)
            if linking:
                is_subject = pc.is_in(batch["object"], subjects)
                is_thing = pc.or_(is_thing, pc.and_(_is_among(batch["relation"], linking), is_subject))
            yield with_columns(batch, datatype=pc.if_else(is_thing, NULL, batch["datatype"]))

    def release_both_ways(self) -> Iterator[pa.RecordBatch]:
        """For a removal, whose few lines cannot tell how the whole graph was read."""
        for batch in self._held:
            yield batch
            yield with_columns(batch, datatype=pa.nulls(len(batch), pa.string()))

    def close(self) -> None:
        self._held.close()


def _is_among(column: pa.Array, texts: list[str]) -> pa.BooleanArray:
    return pc.is_in(column, pa.array(texts, pa.string()))
