"""Writes an update into the tables."""

from collections.abc import Iterable
from typing import Any

from kbqa.store.background import Background
from kbqa.store.reading import in_pages
from kbqa.store.sorting import Integers
from kbqa.store.sqlite.name_index import NameIndexUpdate
from kbqa.store.sqlite.rows import checksum_of, read_tables
from kbqa.store.sqlite.schema import pack_names
from kbqa.store.sqlite.writer import PAGE_BYTES, Writer
from kbqa.store.staging import Stage, columns_of
from kbqa.store.tables import Tables
from kbqa.store.update.ports import BlockChange, NodeColumns, NodePage
from kbqa.store.update.triples import Change

_TOP = 2**32 - 1
_BLOCKS_AT_ONCE = 256
_EDGE_KEY = ("node", "step", "target")
_NOTE_KEY = ("node", "relation", "form", "text")


class SqliteSink:
    def __init__(self, writer: Writer, stage: Stage, background: Background, change: Change) -> None:
        self._writer = writer
        self._tables, self._adds = change.tables, change.sign > 0
        self._old_tables = read_tables(writer.reader)
        self._names = NameIndexUpdate(writer, stage, background)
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
            self._writer.delete("node", ["key"], [[old.key for old in page.old]])
            self._names.stage_old(page)
        self._insert(page.new)
        self._names.stage_new(page)
        self._writer.delete("node_hash", ["hash", "node"], columns_of(page.dropped))
        self._new_hashes.add(*(column.to_numpy() for column in page.created.columns))

    def write_blocks(self, changes: Iterable[BlockChange]) -> None:
        for some in in_pages(changes, _BLOCKS_AT_ONCE):
            if gone := [address for address, block in some if block is None]:
                self._writer.delete("block", ["family", "start"], list(zip(*gone, strict=True)))
            if rows := [(*address, block) for address, block in some if block]:
                replacing = "ON CONFLICT (family, start) DO UPDATE SET content = excluded.content"
                weight = sum(len(block) for *_, block in rows) / PAGE_BYTES
                self._writer.insert("block", list(zip(*rows, strict=True)), replacing, weight)

    def finish_nodes(self) -> None:
        for page in self._new_hashes.pages():
            self._writer.insert_integers("node_hash", page)
        self._names.finish()

    def finish(self) -> None:
        self._write_tables(self._old_tables, self._tables)

    def _insert(self, new: NodeColumns) -> None:
        keys, texts, forms, kinds, prominences, steps, labels, names = new
        own_labels = ["" if label == text else label for label, text in zip(labels, texts, strict=True)]
        packed_names = ["" if own is None else pack_names(own) for own in names]
        self._writer.insert(
            "node", [keys, kinds, prominences.tolist(), forms, steps, own_labels, texts, packed_names]
        )

    def _write_tables(self, old: Tables, new: Tables) -> None:
        self._writer.execute(
            "UPDATE state SET entities = ?, names = ?, last_key = ?, checksum = ?",
            [new.entities, new.names, new.last_key, checksum_of(new)],
        )
        for (table, key, stored), (*_, wanted) in zip(_rows(old), _rows(new), strict=True):
            if gone := stored - wanted:
                self._writer.delete(table, key, list(zip(*gone, strict=True))[: len(key)])
            if added := wanted - stored:
                self._writer.insert(table, list(zip(*added, strict=True)))


def _rows(tables: Tables) -> list[tuple[str, list[str], set[tuple[Any, ...]]]]:
    """Each small table's name, key columns and rows."""
    return [
        ("form", ["key"], {(key, *form) for key, form in enumerate(tables.forms)}),
        ("relation", ["key"], {tuple(vars(row).values()) for row in tables.relations.values()}),
        ("unit", ["place"], set(enumerate(tables.units))),
        ("name_predicate", ["id"], {(id,) for id in tables.name_predicates}),
        (
            "alias",
            ["id", "alias"],
            {(id, each) for id, aliases in tables.aliases.items() for each in aliases},
        ),
    ]
