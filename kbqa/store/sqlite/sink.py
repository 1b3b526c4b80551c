"""Writes an update into the tables."""

import sqlite3
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbqa.store.sorting import Integers, SortedRows
from kbqa.store.sqlite.name_index import NameIndexUpdate
from kbqa.store.sqlite.rows import read_tables
from kbqa.store.sqlite.schema import LISTED_FACTS, json_list, pack_names
from kbqa.store.sqlite.writer import Writer
from kbqa.store.staging import Stage, columns_of
from kbqa.store.tables import Tables
from kbqa.store.update.ports import NodeColumns, NodePage
from kbqa.store.update.triples import Change

_TOP = 2**32 - 1
_LISTS_AT_ONCE = 64
_EDGE_KEY = ("node", "step", "target")
_NOTE_KEY = ("node", "relation", "form", "text")


class SqliteSink:
    def __init__(self, before: sqlite3.Connection, writer: Writer, stage: Stage, change: Change) -> None:
        self._before, self._writer, self._stage = before, writer, stage
        self._tables, self._adds = change.tables, change.sign > 0
        self._names = NameIndexUpdate(writer, stage)
        self._new_hashes = stage.sorted_rows(_TOP, _TOP)

    def write_notes(self, columns: list[list[Any]]) -> None:
        if self._adds:
            self._writer.insert("note", columns)
        else:
            self._writer.delete("note", _NOTE_KEY, columns)

    def write_edges(self, page: list[Integers]) -> None:
        if self._adds:
            self._writer.insert_integers("edge", page)
        else:
            self._writer.delete("edge", _EDGE_KEY, [column.tolist() for column in page])

    def write_nodes(self, page: NodePage) -> None:
        if page.old:
            keys, kinds, prominences, _, names = zip(*page.old, strict=True)
            self._writer.delete("node", ["key"], [keys])
            self._names.stage(keys, kinds, prominences, names, -1)
        self._insert(page.new)
        self._writer.delete("node_hash", ["hash", "node"], columns_of(page.dropped))
        self._new_hashes.add(*(column.to_numpy() for column in page.created.columns))

    def finish(self, facts: SortedRows) -> None:
        for page in self._new_hashes.pages():
            self._writer.insert_integers("node_hash", page)
        self._names.finish()
        old, new = read_tables(self._before), self._tables
        self._write_tables(old, new)
        self._list_subjects(old, new, facts)

    def _insert(self, new: NodeColumns) -> None:
        keys, texts, forms, kinds, prominences, steps, labels, names = new
        own_labels = ["" if label == text else label for label, text in zip(labels, texts, strict=True)]
        packed_names = list(map(pack_names, names, labels))
        self._writer.insert(
            "node", [keys, kinds, prominences.tolist(), forms, steps, own_labels, texts, packed_names]
        )
        self._names.stage(keys, kinds, prominences, names, 1)

    def _write_tables(self, old: Tables, new: Tables) -> None:
        self._writer.execute("UPDATE state SET entities = ?, names = ?", [new.entities, new.names])
        for (table, key, stored), (*_, wanted) in zip(_rows(old), _rows(new), strict=True):
            if gone := stored - wanted:
                self._writer.delete(table, key, list(zip(*gone, strict=True))[: len(key)])
            if added := wanted - stored:
                self._writer.insert(table, list(zip(*added, strict=True)))

    def _list_subjects(self, old: Tables, new: Tables, facts: SortedRows) -> None:
        """A list may keep nodes that have lost the relation, since readers look each one up."""
        small = {key for key, row in new.relations.items() if row.triples <= LISTED_FACTS}
        self._writer.delete("subject", ["relation"], [sorted(old.relations.keys() - small)])
        # A relation that was once too large has no list, and the new facts alone do not make one.
        unlisted = old.relations.keys() - {
            key for (key,) in self._before.execute("SELECT relation FROM subject")
        }
        for lists in _subjects(facts, sorted(small - unlisted), self._stage) if self._adds else ():
            stored = "SELECT * FROM subject WHERE relation IN (SELECT value FROM json_each(?))"
            for key, nodes in self._before.execute(stored, [json_list(lists)]):
                lists[key] = np.union1d(lists[key], np.frombuffer(nodes, "<u4")).astype("<u4")
            columns: list[list[Any]] = [list(lists), [bytearray(nodes) for nodes in lists.values()]]
            self._writer.insert(
                "subject", columns, "ON CONFLICT (relation) DO UPDATE SET nodes = excluded.nodes"
            )


def _subjects(facts: SortedRows, relations: list[int], stage: Stage) -> Iterator[dict[int, NDArray[Any]]]:
    """For a few of these relations at a time, since all their lists may outgrow the memory."""
    last_node, last_relation, _ = facts.highest
    is_wanted = np.isin(np.arange(last_relation + 1), relations)
    pairs = stage.sorted_rows(last_relation, last_node)
    for subjects, keys, _ in facts.pages():
        wanted = is_wanted[keys]
        pairs.add(keys[wanted], subjects[wanted])
    for at in range(0, len(relations), _LISTS_AT_ONCE):
        some = relations[at : at + _LISTS_AT_ONCE]
        if pages := list(pairs.pages(some[0], some[-1])):
            keys, subjects = map(np.concatenate, zip(*pages, strict=True))
            lists = np.split(subjects.astype("<u4"), keys.searchsorted(some))[1:]
            yield {key: nodes for key, nodes in zip(some, lists, strict=True) if len(nodes)}


def _rows(tables: Tables) -> list[tuple[str, list[str], set[tuple[Any, ...]]]]:
    """Each small table's name, key columns and rows."""
    return [
        ("form", ["key"], {(key, *form) for key, form in enumerate(tables.forms)}),
        ("relation", ["key"], {tuple(vars(row).values()) for row in tables.relations.values()}),
        ("name_predicate", ["id"], {(id,) for id in tables.name_predicates}),
        (
            "alias",
            ["id", "alias"],
            {(id, each) for id, aliases in tables.aliases.items() for each in aliases},
        ),
    ]
