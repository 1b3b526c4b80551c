"""What an update reads from the database as it was."""

import sqlite3
from collections.abc import Collection, Iterable, Sequence

from kbqa.store.coding import Note
from kbqa.store.sqlite.rows import LABEL, WANTED_NODES, find_terms, read_notes
from kbqa.store.sqlite.schema import json_list, unpack_names
from kbqa.store.update.ports import StoredNode


class SqliteStored:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def find_terms(self, hashes: Collection[int]) -> dict[tuple[str, int], int]:
        return find_terms(self._db, sorted(hashes))

    def has_facts(self, facts: Sequence[tuple[int, int, int]]) -> list[bool]:
        probe = "SELECT 1 FROM edge WHERE node = ? AND step = ? << 1 AND target = ?"
        return [bool(self._db.execute(probe, fact).fetchall()) for fact in facts]

    def has_notes(self, notes: Sequence[Note]) -> list[bool]:
        probe = "SELECT 1 FROM note WHERE node = ? AND relation = ? AND form = ? AND text = ?"
        return [bool(self._db.execute(probe, note).fetchall()) for note in notes]

    def nodes(self, keys: Collection[int]) -> list[StoredNode]:
        rows = self._db.execute(
            f"SELECT node.key, kind, prominence, steps, names, {LABEL} FROM {WANTED_NODES}", [json_list(keys)]
        )
        return [
            StoredNode(key, kind, prominence, steps, unpack_names(names, label))
            for key, kind, prominence, steps, names, label in rows
        ]

    def notes(self, nodes: Collection[int]) -> Iterable[Note]:
        return read_notes(self._db, nodes)

    def facts_of(self, relations: Collection[int]) -> Iterable[tuple[int, int, int, str, str]]:
        """Reads every edge once. An index by relation would cost each load more than this rare scan does."""
        return self._db.execute(
            """SELECT node, step >> 1, target, s.text, o.text FROM edge
            CROSS JOIN node AS s ON s.key = node CROSS JOIN node AS o ON o.key = target
            WHERE +step IN (SELECT value << 1 FROM json_each(?))""",
            [json_list(relations)],
        )
