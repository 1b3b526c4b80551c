"""Relative IRIs that point into their own document: `<#me>` and `<>`.

By the standard no two documents share one. They are stored as written all the same, since files that are
written as one graph rely on that. A document gets nodes of its own once it contradicts what is held of them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.messages import flag
from kbqa.store.protocol import Snapshot, Term
from kbqa.vocabulary import FOREIGN, Role, language_rank, role_of
from kbqa_ingest.batches import change_where, map_distinct, split, with_columns
from kbqa_ingest.history import History
from kbqa_ingest.options import Intent
from kbqa_ingest.reading import REPLACE_OR_APPEND, Reading
from kbqa_ingest.spool import Spool

_DOCUMENTS = ("turtle", "trig", "rdfxml", "jsonld", "ndjsonld")
_ITSELF = "."
_NAME = ""
"""Stands for all the relations that give a name."""

_Values = dict[str, dict[tuple[str, str], set[str]]]
"""For each node, its texts by relation and language."""
_Verdict = Literal["same name", "other name", "other value", "unknown"]


class _Document:
    """Its triples that have a fragment."""

    def __init__(self, reading: Reading, spool: Spool) -> None:
        self.reading, self.digest = reading, reading.source.digest
        self.places: list[int] = []
        self._spool = spool

    @property
    def path(self) -> str:
        return f"{self.reading.source.folder}/{self.reading.source.stem}"

    def batches(self) -> Iterator[pa.RecordBatch]:
        return (self._spool[place] for place in self.places)

    @cached_property
    def described(self) -> set[str]:
        """Less its relations and types, which must stay shared for a question to cover all the files."""
        subjects, vocabulary = set(), set()
        for batch in self.batches():
            subjects.update(batch["subject"].filter(_is_fragment(batch["subject"])).unique().to_pylist())
            is_type = map_distinct(batch["relation"], lambda id: role_of(id) == Role.TYPE, pa.bool_())
            for ids in (batch["relation"], batch["object"].filter(is_type)):
                vocabulary.update(ids.unique().to_pylist())
        return subjects - vocabulary

    def values(self) -> Iterator[tuple[str, str, Term]]:
        for batch in self.batches():
            columns = batch.filter(batch["datatype"].is_valid()).to_pydict().values()
            for subject, relation, *object in zip(*columns, strict=True):
                if subject in self.described:
                    yield subject, relation, Term(*object)

    def own_id(self, id: str) -> str:
        """A fragment spells the same name. The document itself keeps its id when it changes."""
        return f"/{self.path}#" if id == _ITSELF else f"/{self.digest[:16]}{id}"

    def stored_as_own(self, graph: Snapshot) -> set[str]:
        ids = {self.own_id(id): id for id in self.described}
        return {ids[each] for each in graph.node_keys(ids)}

    def with_own(self, ids: Collection[str]) -> Iterator[pa.RecordBatch]:
        def own(column: pa.Array) -> pa.Array:
            return map_distinct(column, lambda id: self.own_id(id) if id in ids else id)

        for batch in self.batches():
            objects = change_where(batch["object"], batch["datatype"].is_null(), own)
            yield with_columns(batch, subject=own(batch["subject"]), object=objects)


class Fragments:
    """Holds triples back until all the documents of a load are read."""

    def __init__(self, history: History, intent: Intent) -> None:
        self._history, self._intent = history, intent
        self._spool = Spool()
        self._documents: dict[Reading, _Document] = {}
        self.refusals: list[str] = []

    def __len__(self) -> int:
        return len(self._spool)

    def close(self) -> None:
        self._spool.close()

    def hold(self, batch: pa.RecordBatch, reading: Reading) -> pa.RecordBatch:
        """Gives the triples that need not wait."""
        if reading.report.format not in _DOCUMENTS:
            return batch
        is_link = pc.and_(_is_fragment(batch["object"]), batch["datatype"].is_null())
        waits = pc.or_(pc.or_(_is_fragment(batch["subject"]), _is_fragment(batch["relation"])), is_link)
        held, others = split(batch, waits)
        if len(held):
            document = self._documents.setdefault(reading, _Document(reading, self._spool))
            document.places.append(len(self._spool))
            self._spool.add(held)
        return others

    def release(self, graph: Snapshot | None) -> Iterator[pa.RecordBatch]:
        documents, as_written = list(self._documents.values()), set()
        held = _by_node(_stored_values(documents, graph) if graph else ())
        for document in documents:
            reading, values = document.reading, _by_node(document.values() if held or documents[1:] else ())
            own = document.stored_as_own(graph) if graph else set()
            if own <= {_ITSELF}:
                own |= self._contradicting(document, values, held)
            if things := own - {_ITSELF}:
                reading.version = document.digest
                reading.notice(
                    f"its <{min(things)}> is not that of another file, so the two stay apart. To make them "
                    "one, load both with the same " + flag("base") + "."
                )
            elif not reading.is_unnamed:
                as_written.add(document.path)
            for id in values.keys() - own:
                for slot, texts in values[id].items():
                    held[id].setdefault(slot, set()).update(texts)
            yield from document.with_own(own) if own else document.batches()
        self._history.sources.as_written |= as_written

    def _contradicting(self, document: _Document, values: _Values, held: _Values) -> set[str]:
        """The nodes that must be its own. One thing that differs shows that it is another document."""
        verdicts = {id: _compared(values[id], held[id]) for id in values.keys() & held.keys()}
        others = {id for id, verdict in verdicts.items() if verdict in ("other name", "other value")}
        same = {id for id, verdict in verdicts.items() if verdict == "same name"}
        if document.path in self._history.sources.as_written:  # then it differs only from its earlier self
            renamed = {id for id in others - {_ITSELF} if verdicts[id] == "other name"}
            if len(renamed) <= len(same):
                return set()
            if self._intent in ("load", "refresh"):
                message = f"its <{min(renamed)}> has another name than when it was last loaded. "
                self.refusals.append(document.reading.placed(message + REPLACE_OR_APPEND))
        return document.described - same if others - {_ITSELF} else others


def _is_fragment(ids: pa.Array) -> pa.BooleanArray:
    return pc.or_(pc.starts_with(ids, "#"), pc.equal(ids, _ITSELF))


def _stored_values(documents: list[_Document], graph: Snapshot) -> Iterator[tuple[str, str, Term]]:
    if not (ids := graph.node_keys({id for document in documents for id in document.described})):
        return
    yield from graph.notes(ids)
    used = {relation for document in documents for id, relation, _ in document.values() if id in ids}
    if facts := [id for id in used if role_of(id).is_fact and id in graph.relation_keys]:
        yield from ((node.text, id, value) for node, id, value in graph.triples(facts) if node.text in ids)


def _by_node(triples: Iterable[tuple[str, str, Term]]) -> _Values:
    values: _Values = defaultdict(dict)
    for id, relation, (text, datatype, language) in triples:
        role = role_of(relation)
        if datatype and role in (Role.NAME, Role.FACT):
            tongue = language if language and language_rank(language) == FOREIGN else ""
            values[id].setdefault((_NAME if role == Role.NAME else relation, tongue), set()).add(text)
    return values


def _compared(one: dict[tuple[str, str], set[str]], other: dict[tuple[str, str], set[str]]) -> _Verdict:
    """Names decide where both nodes have one."""
    differs = {slot: one[slot].isdisjoint(other[slot]) for slot in one.keys() & other.keys()}
    if names := [differ for (relation, _), differ in differs.items() if relation == _NAME]:
        return "other name" if all(names) else "same name"
    return "other value" if any(differs.values()) else "unknown"
