"""Rewrites the rows of the nodes that a change touches: step counts, prominence, kind, label and names."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kbqa.store.naming import USER_ALIAS, Caption, describe_id, describe_value
from kbqa.store.protocol import NodeKind
from kbqa.store.sqlite.catalog import read_notes
from kbqa.store.sqlite.schema import json_list, pack_names, pack_steps, unpack_names, unpack_steps
from kbqa.store.sqlite.update_names import NameIndexUpdate
from kbqa.store.sqlite.update_relations import RelationUpdate
from kbqa.store.sqlite.writer import Writer, columns_of, pages
from kbqa.store.staging import ID_FORM, Integers, Stage

_COUNTED_KINDS = (NodeKind.ENTITY, NodeKind.ROW)


class _Stored(NamedTuple):
    kind: int
    prominence: int
    steps: bytes
    label: str
    names: str


class NodeUpdate:
    def __init__(
        self,
        before: sqlite3.Connection,
        writer: Writer,
        stage: Stage,
        sign: int,
        relations: RelationUpdate,
        names: NameIndexUpdate,
        aliases: Mapping[str, Sequence[str]],
    ) -> None:
        self._before, self._writer, self._stage, self._sign = before, writer, stage, sign
        self._relations, self._names, self._aliases = relations, names, aliases
        self._standing = cache(relations.standing)
        self._entities = 0
        stage.run("CREATE TEMP TABLE new_hash (hash INTEGER, node UINTEGER)")

    def update(self, terms: pa.Table, edges: Iterable[pa.Table], notes: list[list[Any]]) -> None:
        """Take one page of terms, with the changed edges and notes that start at them."""
        keys, texts, forms, hashes = columns_of(terms)
        stored = self._retire(keys)
        captions = self._captions(stored, zip(*notes, strict=True))
        rows = []
        for key, text, form, steps, prominence in zip(
            keys, texts, forms, *_count_steps(terms["key"].to_numpy(), edges), strict=True
        ):
            if key in stored:
                steps, prominence = self._merge(stored[key], steps, prominence)
            if steps or key in captions:
                rows.append(self._row(key, text, form, steps, prominence, captions.get(key, [])))
        if rows:
            self._writer.insert("node", list(zip(*rows, strict=True)))
        self._update_hashes(dict(zip(keys, hashes, strict=True)), stored.keys(), {row[0] for row in rows})
        self._names.flush()

    def finish(self) -> None:
        self._stage.run("CREATE OR REPLACE TEMP TABLE new_hash AS FROM new_hash ORDER BY ALL")
        for page in pages(self._stage, "new_hash"):
            self._writer.insert("node_hash", columns_of(page))
        self._writer.execute("UPDATE state SET entities = entities + ?", [self._entities])

    def _retire(self, keys: list[int]) -> dict[int, _Stored]:
        """Take the stored rows of these nodes out of the table, the name index and the counts."""
        rows = self._before.execute(
            """SELECT node.key, kind, prominence, steps, coalesce(label, text), names
            FROM json_each(?) AS wanted CROSS JOIN node ON node.key = wanted.value""",
            [json_list(keys)],
        )
        stored = {row[0]: _Stored(*row[1:]) for row in rows}
        self._writer.delete("node", ["key"], [list(stored)])
        for key, old in stored.items():
            self._names.retired.append((key, old.kind, old.prominence, unpack_names(old.names, old.label)))
            self._tally(old.kind, old.steps, -1)
        return stored

    def _captions(
        self, stored: Iterable[int], changed: Iterable[tuple[Any, ...]]
    ) -> dict[int, list[Caption]]:
        """An entry for each node that has a note after the change."""
        old = set(read_notes(self._before, stored))
        notes = old.union(changed) if self._sign > 0 else old.difference(changed)
        captions: dict[int, list[Caption]] = defaultdict(list)
        for node, relation, form, text in notes:
            found = captions[node]
            if relation in self._relations.caption_relations:
                found.append((self._standing(relation, form), text))
        return captions

    def _merge(self, old: _Stored, steps: bytes, prominence: int) -> tuple[bytes, int]:
        counts = unpack_steps(old.steps)
        for code, count in unpack_steps(steps).items():
            counts[code] = counts.get(code, 0) + self._sign * count
        return pack_steps(counts), old.prominence + self._sign * prominence

    def _row(
        self, key: int, text: str, form: int, steps: bytes, prominence: int, captions: list[Caption]
    ) -> tuple[Any, ...]:
        if form == ID_FORM:
            captions += [(USER_ALIAS, alias) for alias in self._aliases.get(text, ())]
            is_subject = any(low_byte & 1 == 0 for low_byte in steps[::8])
            kind, label, names = describe_id(
                text, captions, bool(steps), is_subject, self._relations.ids_in_use
            )
        else:
            kind, label, names = describe_value(text)
        self._names.added.append((key, kind, prominence, names))
        self._tally(kind, steps, 1)
        return (
            key,
            int(kind),
            prominence,
            form,
            steps,
            None if label == text else label,
            text,
            pack_names(names, label),
        )

    def _tally(self, kind: int, steps: bytes, sign: int) -> None:
        if kind in _COUNTED_KINDS:
            self._entities += sign
        elif kind == NodeKind.MEDIATOR:
            for code, count in unpack_steps(steps).items():
                self._relations.mediator_facts[code] += sign * count

    def _update_hashes(self, hashes: dict[int, int], before: Iterable[int], after: set[int]) -> None:
        gone, new = list(set(before) - after), list(after.difference(before))
        self._writer.delete("node_hash", ["hash", "node"], [[hashes[key] for key in gone], gone])
        if new:
            self._stage.append("new_hash", [[hashes[key] for key in new], new])


def _count_steps(keys: Integers, edges: Iterable[pa.Table]) -> tuple[list[bytes], list[int]]:
    """For each key, the packed step counts of these sorted edges and the number of facts behind them."""
    runs, counts = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
    facts = np.zeros(len(keys), dtype=np.int64)
    for page in edges:
        node, step, target = (column.to_numpy().astype(np.uint64) for column in page.columns)
        found = _sum_runs(node << 32 | step, np.ones(len(node), np.int64))
        runs.append(found[0])
        counts.append(found[1])
        counted = (node != target) | (step & 1 == 0)  # a loop is one fact, though it has two edges here
        facts += np.bincount(keys.searchsorted(node[counted].astype(keys.dtype)), minlength=len(keys))
    run, count = _sum_runs(np.concatenate(runs), np.concatenate(counts))
    packed = np.column_stack([run.astype("<u4"), count.astype("<u4")]).tobytes()
    ends = ((run >> 32).searchsorted(keys.astype(np.uint64), side="right") * 8).tolist()
    return [packed[start:end] for start, end in zip([0, *ends], ends, strict=False)], facts.tolist()


def _sum_runs(values: Any, weights: Integers) -> tuple[Any, Integers]:
    if not len(values):
        return values, weights
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
    return values[starts], np.add.reduceat(weights, starts)
