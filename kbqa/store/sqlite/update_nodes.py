"""Rewrites the rows of the nodes that a change touches: step counts, prominence, kind, label and names."""

import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kbqa.store.naming import USER_ALIAS, Caption, Names, describe_id, describe_value, is_caption
from kbqa.store.protocol import NodeKind
from kbqa.store.sqlite.catalog import LABEL, WANTED_NODES, last_node_key, read_notes
from kbqa.store.sqlite.schema import (
    has_forward_step,
    json_list,
    pack_names,
    pack_steps,
    unpack_names,
    unpack_steps,
)
from kbqa.store.sqlite.update_names import NameIndexUpdate
from kbqa.store.sqlite.update_relations import RelationUpdate
from kbqa.store.sqlite.writer import Writer
from kbqa.store.staging import ID_FORM, Integers, Stage, columns_of

Note = tuple[int, int, int, str]


class _Stored(NamedTuple):
    key: int
    kind: int
    prominence: int
    steps: bytearray
    label: str
    names: str


class NodeUpdate:
    """Works on columns, not rows, since a first load brings millions of nodes through here."""

    def __init__(
        self,
        before: sqlite3.Connection,
        writer: Writer,
        stage: Stage,
        sign: int,
        relations: RelationUpdate,
        aliases: Mapping[str, Sequence[str]],
    ) -> None:
        self._before, self._writer, self._stage, self._sign = before, writer, stage, sign
        self._relations, self._aliases = relations, aliases
        self._names = NameIndexUpdate(writer, stage)
        self._standing = cache(relations.standing)
        self._entities = 0
        self._last_key = last_node_key(before)
        stage.run("CREATE TEMP TABLE new_hash (hash INTEGER, node UINTEGER)")

    def update(self, terms: pa.Table, edges: Iterable[pa.Table], notes: Iterable[Note]) -> None:
        """Take one page of terms, with the changed edges and notes that start at them."""
        keys = terms["key"].to_numpy()
        steps, prominences = _count_steps(keys, edges)
        stored = self._retire(keys[keys <= self._last_key].tolist())
        places = keys.searchsorted([old.key for old in stored])
        for place, old in zip(places, stored, strict=True):
            steps[place] = self._merge_steps(old.steps, steps[place])
            prominences[place] = old.prominence + self._sign * prominences[place]
        captions = self._captions([old.key for old in stored], notes)
        existed = np.isin(np.arange(len(keys)), places)
        exists = (prominences > 0) | np.isin(keys, list(captions))
        self._insert(terms.filter(exists), list(compress(steps, exists)), prominences[exists], captions)
        hashes = terms.select(["hash", "key"])
        self._writer.delete("node_hash", ["hash", "node"], columns_of(hashes.filter(existed & ~exists)))
        self._stage.append("new_hash", hashes.filter(exists & ~existed).columns)

    def finish(self) -> None:
        self._writer.execute("UPDATE state SET entities = entities + ?", [self._entities])
        for page in self._stage.sorted_pages("FROM new_hash", "hash, node"):
            self._writer.insert_integers("node_hash", page.columns)
        self._names.finish()

    def _retire(self, keys: list[int]) -> list[_Stored]:
        """Take the stored rows of these nodes out of the table, the name index and the counts."""
        rows = self._before.execute(
            f"SELECT node.key, kind, prominence, steps, {LABEL}, names FROM {WANTED_NODES}",
            [json_list(keys)],
        )
        if stored := [_Stored(*row) for row in rows]:
            old_keys, kinds, prominences, steps, labels, names = zip(*stored, strict=True)
            self._writer.delete("node", ["key"], [old_keys])
            self._names.stage(old_keys, kinds, prominences, list(map(unpack_names, names, labels)), -1)
            self._tally(kinds, steps, -1)
        return stored

    def _merge_steps(self, old: bytearray, change: bytearray) -> bytearray:
        counts = unpack_steps(old)
        for code, count in unpack_steps(change).items():
            counts[code] = counts.get(code, 0) + self._sign * count
        return pack_steps(counts)

    def _captions(self, stored: Collection[int], notes: Iterable[Note]) -> dict[int, list[Caption]]:
        """An entry for each node that has a note after the change."""
        if stored:
            old = set(read_notes(self._before, stored))
            notes = old.union(notes) if self._sign > 0 else old.difference(notes)
        captions: dict[int, list[Caption]] = {}
        for node, relation, form, text in notes:
            found = captions.setdefault(node, [])
            if is_caption(standing := self._standing(relation, form), text):
                found.append((standing, text))
        return captions

    def _insert(
        self,
        terms: pa.Table,
        steps: list[bytearray],
        prominences: Integers,
        captions: dict[int, list[Caption]],
    ) -> None:
        if not steps:
            return
        keys, texts, forms = columns_of(terms.select(["key", "text", "form"]))
        described = map(self._describe, texts, forms, steps, map(captions.get, keys))
        node_kinds, labels, names = zip(*described, strict=True)
        kinds = list(map(int, node_kinds))  # sqlite3 and numpy are slow with enums
        own_labels = ["" if label == text else label for label, text in zip(labels, texts, strict=True)]
        packed_names = list(map(pack_names, names, labels))
        self._writer.insert(
            "node", [keys, kinds, prominences.tolist(), forms, steps, own_labels, texts, packed_names]
        )
        self._names.stage(keys, kinds, prominences, names, 1)
        self._tally(kinds, steps, 1)

    def _describe(
        self, text: str, form: int, steps: bytearray, captions: list[Caption] | None
    ) -> tuple[NodeKind, str, Names]:
        if form != ID_FORM:
            return describe_value(text)
        if text in self._aliases:
            captions = (captions or []) + [(USER_ALIAS, alias) for alias in self._aliases[text]]
        return describe_id(
            text, captions or (), bool(steps), has_forward_step(steps), self._relations.ids_in_use
        )

    def _tally(self, kinds: Sequence[int], steps: Sequence[bytearray], sign: int) -> None:
        self._entities += sign * (kinds.count(NodeKind.ENTITY) + kinds.count(NodeKind.ROW))
        packed = b"".join(compress(steps, map(NodeKind.MEDIATOR.__eq__, kinds)))
        codes, counts = np.frombuffer(packed, "<u4").reshape(-1, 2).T
        totals = np.bincount(codes, counts)
        for code in np.flatnonzero(totals).tolist():
            self._relations.mediator_facts[code] += sign * int(totals[code])


def _count_steps(keys: Integers, edges: Iterable[pa.Table]) -> tuple[list[bytearray], Integers]:
    """For each key, the packed step counts of these sorted edges and the number of facts behind them."""
    runs, counts = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
    loops = []
    for page in edges:
        node, step, target = (column.to_numpy() for column in page.columns)
        run, count = _sum_runs(node.astype(np.uint64) << 32 | step.astype(np.uint64), np.ones(len(node), int))
        runs.append(run)
        counts.append(count)
        loops += node[(node == target) & (step & 1 == 1)].tolist()
    run, count = _sum_runs(np.concatenate(runs), np.concatenate(counts))
    bounds = np.concatenate([[0], (run >> 32).searchsorted(keys.astype(np.uint64), side="right")])
    facts = np.diff(np.concatenate([[0], count.cumsum()])[bounds])
    np.subtract.at(facts, keys.searchsorted(loops), 1)  # a loop is one fact, though it has two edges here
    packed = bytearray(np.column_stack([run.astype("<u4"), count.astype("<u4")]).tobytes())
    return [packed[start:end] for start, end in pairwise((bounds * 8).tolist())], facts


def _sum_runs(values: Any, weights: Integers) -> tuple[Any, Integers]:
    if not len(values):
        return values, weights
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
    return values[starts], np.add.reduceat(weights, starts)
