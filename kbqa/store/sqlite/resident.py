"""A small graph's names and facts, held in memory. That spares a question about a tenth of its time."""

from collections.abc import Collection, Sequence
from typing import Any, cast

from kbqa.store.protocol import Details, Edge, NameMatch, Node, NodeKind, Reached, Snapshot, Step
from kbqa.store.reading import Route, first_ranked, page_of
from kbqa.store.sqlite.snapshot import SqliteSnapshot

_MAX_TRIPLES, _MAX_BYTES_ON_DISK = 60_000, 30_000_000
"""Such a graph takes up to about 60 MB."""
_FEW_WALKS = 200
"""The store finds a hub's first page without sorting all of its neighbours."""


def held_if_small(graph: Snapshot) -> "Resident | None":
    """A cluster's store has a cache of its own."""
    info = graph.info()
    is_small = info.triples <= _MAX_TRIPLES and info.bytes_on_disk <= _MAX_BYTES_ON_DISK
    return Resident(graph) if is_small and isinstance(graph, SqliteSnapshot) else None


class Resident:
    """Of one version of a graph."""

    def __init__(self, graph: SqliteSnapshot) -> None:
        self.names = graph.named(graph.name_keys())
        self.ends: dict[int, dict[Step, list[int]]] = {}
        for key, relation in graph.relations().items():
            forward, backward = Step(key, True), Step(key, False)
            facts = sorted(graph.pairs(forward, None, relation.facts))
            for subject, object in facts:
                self.ends.setdefault(subject, {}).setdefault(forward, []).append(object)
            for subject, object in facts:
                self.ends.setdefault(object, {}).setdefault(backward, []).append(subject)
        self.steps = {
            node: {step: len(ends) for step, ends in its.items()} for node, its in self.ends.items()
        }
        self.nodes, self.details = graph.nodes(self.ends), graph.details(self.ends)

    def over(self, graph: Snapshot) -> Snapshot:
        return cast("Snapshot", _Overlay(self, graph))


class _Overlay:
    """Leaves to the store the parts of names, the mediators, and the nodes that have no facts."""

    is_remote = False

    def __init__(self, resident: Resident, graph: Snapshot) -> None:
        self._ends, self._nodes, self._details = resident.ends, resident.nodes, resident.details
        self._steps, self._graph = resident.steps, graph
        self._names = resident.names

    def __getattr__(self, name: str) -> Any:
        return getattr(self._graph, name)

    def named(self, keys: Collection[str]) -> dict[str, list[NameMatch]]:
        return {key: self._names[key] for key in self._names.keys() & keys}

    def steps(self, nodes: Collection[int]) -> dict[int, dict[Step, int]]:
        return {node: self._steps[node] for node in nodes} if self._holds(nodes) else self._graph.steps(nodes)

    def nodes(self, keys: Collection[int]) -> dict[int, Node]:
        return {key: self._nodes[key] for key in keys} if self._holds(keys) else self._graph.nodes(keys)

    def foremost(self, keys: Collection[int], limit: int) -> list[Node]:
        return first_ranked(self.nodes(keys).values(), limit)

    def details(self, keys: Collection[int]) -> dict[int, Details]:
        if not self._holds(keys):
            return self._graph.details(keys)
        return {key: self._details[key] for key in keys if key in self._details}

    def pairs(self, step: Step, starts: Collection[int] | None, limit: int) -> list[tuple[int, int]]:
        if starts is None or not self._holds(starts):
            return self._graph.pairs(step, starts, limit)
        return [(start, end) for start in sorted({*starts}) for end in self._ends[start].get(step, ())][
            :limit
        ]

    def follow(self, starts: Collection[int], path: Sequence[Step], limit: int, offset: int = 0) -> Reached:
        walks = self.pairs(path[0], starts, _FEW_WALKS + 1)
        if len(path) > 1 or len(walks) > _FEW_WALKS:
            return self._graph.follow(starts, path, limit, offset)
        routes: dict[int, list[Route]] = {}
        for walk in walks:
            if self._nodes[walk[1]].kind is not NodeKind.MEDIATOR:
                routes.setdefault(walk[1], []).append(walk)
        return page_of(map(self._nodes.__getitem__, routes), routes, limit, offset)

    def edges_between(self, some: Collection[int], others: Collection[int]) -> list[Edge]:
        near, far = sorted((self._ends.keys() & some, self._ends.keys() & others), key=self._facts)
        return sorted(
            {
                Edge(node, relation, end) if forward else Edge(end, relation, node)
                for node in near
                for (relation, forward), ends in self._ends[node].items()
                for end in far.intersection(ends)
            }
        )

    def _facts(self, nodes: set[int]) -> int:
        return sum([self._nodes[node].prominence for node in nodes])

    def _holds(self, nodes: Collection[int]) -> bool:
        return all(map(self._ends.__contains__, nodes))
