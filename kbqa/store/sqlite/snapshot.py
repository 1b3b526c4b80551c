"""Reads from one version of the graph, inside one read transaction."""

import sqlite3
import struct
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache

from kbqa.store.catalog import Catalog
from kbqa.store.coding import Address, Note, edge_of, step_code, unpack_steps
from kbqa.store.errors import StoreDamaged
from kbqa.store.protocol import (
    Details,
    Edge,
    GraphInfo,
    NameMatch,
    Node,
    NodeKind,
    Reached,
    Step,
)
from kbqa.store.reading import KINDS, MAX_MEDIATORS, in_pages, onward_steps
from kbqa.store.snapshot import BaseSnapshot, CodedTriple, Pairs
from kbqa.store.sqlite import finding, walk
from kbqa.store.sqlite.checking import verify_indexes, verify_pages
from kbqa.store.sqlite.export import read_triples
from kbqa.store.sqlite.format1 import edge_pages
from kbqa.store.sqlite.rows import (
    LABEL,
    NODE_COLUMNS,
    NODE_ORDER,
    WANTED_NODES,
    find_ids,
    node_of,
    read_attachment,
    read_blocks,
    read_notes,
)
from kbqa.store.sqlite.schema import json_list
from kbqa.vocabulary import WIKIBASE

_MAX_NEIGHBOURS = 1000
"""How far to look for mediators among a hub's neighbours."""
_MAX_RECENT = 1000
_NODES_A_PAGE = 8192
_QUERY_COST, _STEPS_COST = 10, 8
"""Of a query, and of reading a node's steps, in look-ups of one fact."""
_STEPS = f"SELECT node.key, steps FROM {WANTED_NODES}"
_NODES = f"SELECT {NODE_COLUMNS} FROM {WANTED_NODES}"
_TARGETS = "SELECT target FROM edge WHERE node = ? AND step = ?"
_TARGETS_AMONG = f"{_TARGETS} AND target IN (SELECT value FROM json_each(?))"
_step_pairs = struct.Struct("<II").iter_unpack


class SqliteSnapshot(BaseSnapshot):
    """CROSS JOIN fixes the order of every join, so no query depends on the planner's statistics."""

    is_remote = False

    def __init__(self, db: sqlite3.Connection, catalog: Catalog, bytes_on_disk: Callable[[], int]) -> None:
        super().__init__(catalog)
        self._db = db
        self._bytes_on_disk = bytes_on_disk
        self._recent_steps: dict[int, bytes] = {}
        """A question follows the steps that it has just read, and their counts are then needed again."""
        self.has_streamed = False
        """An unfinished stream keeps its transaction open, so its connection must not be used again."""

    def info(self) -> GraphInfo:
        return self.catalog.info(self._bytes_on_disk())

    def named(self, keys: Collection[str]) -> dict[str, list[NameMatch]]:
        wanted = list(set(keys))
        rows = self._db.execute(
            """SELECT wanted.key, text, is_alias, node, kind, prominence
            FROM json_each(?) AS wanted CROSS JOIN name ON name.key = wanted.value""",
            [json_list(wanted)],
        )
        found = defaultdict(list)
        make = tuple.__new__  # twice as quick as the constructor, and there may be hundreds of namesakes
        for place, text, is_alias, node, kind, prominence in rows:
            found[wanted[place]].append(make(NameMatch, (text, is_alias == 1, node, KINDS[kind], prominence)))
        return dict(found)

    def name_keys(self) -> list[str]:
        return [key for (key,) in self._db.execute("SELECT DISTINCT key FROM name")]

    def named_with(self, word_sets: Sequence[Sequence[str]], limit: int) -> list[list[NameMatch]]:
        return finding.named_with(self._db, word_sets, limit)

    def named_by_prefix(self, word_sets: Sequence[Sequence[str]], limit: int) -> list[list[NameMatch]]:
        return finding.named_by_prefix(self._db, word_sets, limit)

    def word_counts(self, words: Collection[str]) -> dict[str, int]:
        return dict(
            self._db.execute(
                "SELECT word, names FROM json_each(?) AS wanted CROSS JOIN word ON word = wanted.value",
                [json_list(words)],
            )
        )

    def steps(self, nodes: Collection[int]) -> dict[int, dict[Step, int]]:
        steps = self.catalog.steps
        rows = self._packed_steps(nodes).items()
        found = {
            key: {steps[code]: count for code, count in _step_pairs(packed) if code in steps}
            for key, packed in rows
        }
        return self._whole(found, nodes)

    def steps_beyond(self, starts: Collection[tuple[int, Step]]) -> dict[tuple[int, Step], dict[Step, int]]:
        return {(node, step): self._steps_beyond(node, step_code(step)) for node, step in starts}

    def _steps_beyond(self, node: int, code: int) -> dict[Step, int]:
        if code not in self.catalog.steps_to_mediators:
            return {}
        rows = self._db.execute(
            f"""SELECT steps
            FROM (SELECT target FROM edge WHERE node = ? AND step = ? LIMIT {_MAX_NEIGHBOURS})
            CROSS JOIN node ON key = target AND kind = {NodeKind.MEDIATOR:d} LIMIT {MAX_MEDIATORS}""",
            (node, code),
        )
        return onward_steps(code, (_step_pairs(packed) for (packed,) in rows), self.catalog.steps)

    def follow(self, starts: Collection[int], path: Sequence[Step], limit: int, offset: int = 0) -> Reached:
        reached = walk.follow(self._db, self.catalog, starts, path, limit, offset)
        return self._whole_walk(reached, starts, path)

    def pairs(self, step: Step, starts: Collection[int] | None, limit: int) -> list[tuple[int, int]]:
        if starts is None:
            return self.catalog.columnar.first_pairs(self, step, limit)
        pairs = self._db.execute(
            """SELECT node, target FROM json_each(?) AS start
            CROSS JOIN edge ON node = start.value AND step = ? LIMIT ?""",
            (json_list(sorted(set(starts))), step_code(step), limit),
        ).fetchall()
        return self._whole_pairs(pairs, step, starts, limit)

    def edges_between(self, some: Collection[int], others: Collection[int]) -> list[Edge]:
        some, others = sorted((set(some), set(others)), key=len)
        counts = self._step_counts(some)
        codes = self.catalog.steps.keys() & {code for its in counts.values() for code in its}
        # Reading the others' steps narrows the search, which pays only if there are many steps to try.
        tries = sum(
            [min(count, len(others)) + _QUERY_COST for its in counts.values() for count in its.values()]
        )
        if tries > _STEPS_COST * len(others) + 2 * _QUERY_COST:
            codes &= {code ^ 1 for its in self._step_counts(others).values() for code in its}
        other_list, edges = json_list(others), set[Edge]()
        for node, its in counts.items():
            for code in codes.intersection(its):
                if its[code] > len(others):  # probing is then cheaper than reading every neighbour
                    targets = self._db.execute(_TARGETS_AMONG, (node, code, other_list))
                else:
                    targets = self._db.execute(_TARGETS, (node, code))
                edges.update([edge_of(node, code, target) for (target,) in targets if target in others])
        return sorted(edges)

    def _step_counts(self, nodes: Collection[int]) -> dict[int, dict[int, int]]:
        return {key: unpack_steps(packed) for key, packed in self._packed_steps(nodes).items()}

    def _packed_steps(self, nodes: Collection[int]) -> dict[int, bytes]:
        recent = self._recent_steps
        if all(map(recent.__contains__, nodes)):
            return {node: recent[node] for node in nodes}
        found = dict(self._db.execute(_STEPS, [json_list(nodes)]))
        if len(recent) + len(found) <= _MAX_RECENT:
            recent.update(found)
        return found

    def nodes(self, keys: Collection[int]) -> dict[int, Node]:
        rows = self._db.execute(_NODES, [json_list(keys)])
        return self._whole({row[0]: node_of(row, self.catalog) for row in rows}, keys)

    def foremost(self, keys: Collection[int], limit: int) -> list[Node]:
        rows = self._db.execute(
            f"{_NODES} ORDER BY {NODE_ORDER} LIMIT ?", [json_list(sorted({*keys})), limit]
        )
        return [node_of(row, self.catalog) for row in rows]

    def values(self, keys: Collection[int]) -> dict[int, str]:
        sql = f"SELECT node.key, text FROM {WANTED_NODES} WHERE kind = {NodeKind.VALUE:d}"
        found = dict(self._db.execute(sql, [json_list(sorted(keys))]))
        if len(found) < len(keys) and self.catalog.has_blocks:
            kinds = self.records([key for key in keys if key not in found])["kind"]
            if NodeKind.VALUE.value in kinds:
                raise StoreDamaged("a value is missing")
        return found

    def details(self, keys: Collection[int]) -> dict[int, Details]:
        catalog = self.catalog
        if not (keys and (catalog.type_steps or catalog.description_relations)):
            return {}
        wanted, (types, notes) = (
            [json_list(set(keys))],
            _details_sql(catalog.type_steps, catalog.description_relations),
        )
        return catalog.details(
            self._db.execute(types, wanted).fetchall() if catalog.type_steps else (),
            self._db.execute(notes, wanted).fetchall() if catalog.description_relations else (),
        )

    def node_keys(self, ids: Collection[str]) -> dict[str, int]:
        return find_ids(self._db, ids)

    def _notes_of_ids(self, ids: Collection[str]) -> list[CodedTriple]:
        id_of = {key: id for id, key in find_ids(self._db, ids).items()}
        return [
            (id_of[node], relation, form, text) for node, relation, form, text in read_notes(self._db, id_of)
        ]

    def _notes_of(self, relation: int, subjects: Collection[int] | None) -> Iterator[list[Note]]:
        if subjects is None:
            sql = f"SELECT * FROM note WHERE node >= ?1 AND node < ?1 + {_NODES_A_PAGE} AND relation = ?2"
            for first in range(0, self.catalog.tables.last_key + 1, _NODES_A_PAGE):
                yield self._db.execute(sql, [first, relation]).fetchall()
            return
        sql = "SELECT note.* FROM json_each(?) CROSS JOIN note ON node = value AND relation = ?"
        for some in in_pages(subjects, _NODES_A_PAGE):
            yield self._db.execute(sql, [json_list(some), relation]).fetchall()

    def _triples(self, relations: set[int]) -> Iterator[CodedTriple]:
        self.has_streamed = True
        return read_triples(self._db, self, relations)

    def blocks(self, addresses: Collection[Address]) -> dict[Address, bytes]:
        return read_blocks(self._db, addresses)

    def column_blocks(self, relation: int) -> Iterator[tuple[Address, bytes]]:
        """Block by block, since a query that is left unfinished would keep its transaction open."""
        sql = "SELECT family, start FROM block WHERE family = ? ORDER BY start"
        for address in self._db.execute(sql, [relation]).fetchall():
            yield from self.blocks([Address(*address)]).items()

    def edge_pages(self, relation: int) -> Iterator[Pairs]:
        self.has_streamed = True
        return edge_pages(self._db, relation, self.catalog.tables.last_key)

    def verify_pages(self) -> None:
        verify_pages(self._db, "quick_check")

    def verify_indexes(self) -> None:
        self.has_streamed = True
        verify_indexes(self._db)

    def attachment_names(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT name FROM attachment")]

    def attachment(self, name: str) -> bytes | None:
        return read_attachment(self._db, name)


@lru_cache(maxsize=16)
def _details_sql(type_steps: tuple[int, ...], describing: frozenset[int]) -> tuple[str, str]:
    types = f"""SELECT edge.node, prominence, {LABEL} FROM json_each(?) AS wanted
        CROSS JOIN edge ON edge.node = wanted.value AND step IN ({json_list(type_steps)[1:-1]})
        CROSS JOIN node ON node.key = target AND kind != {NodeKind.MEDIATOR:d}
        WHERE text NOT GLOB '{WIKIBASE}*'"""
    notes = f"""SELECT note.* FROM json_each(?) AS wanted CROSS JOIN note
        ON note.node = wanted.value AND relation IN ({json_list(describing)[1:-1]})"""
    return types, notes
