"""The shortest chains of facts between two entities, in a bounded neighbourhood that avoids hubs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice, pairwise, product
from typing import TYPE_CHECKING

from kbqa.errors import InputError
from kbqa.exploring.naming import resolve
from kbqa.exploring.results import (
    DEFAULT_RESULTS,
    MAX_RESULTS,
    Chain,
    Connections,
    check_limit,
    cite,
    step_edge,
)
from kbqa.phrasing import clause
from kbqa.store.protocol import Edge, Node, NodeKind, Snapshot, Step
from kbqa.values import ValueKind, kind_of
from kbqa.vocabulary import Role, role_of

if TYPE_CHECKING:
    from kbqa import KnowledgeBase

MAX_LENGTH = 5
_MAX_LENGTH_THROUGH_HUBS = 3
HUB = 300
"""A node with more facts than this joins nearly anything to anything."""
_MAX_RING = 300
_MAX_FACTS_A_STEP = 2000
_MAX_PATHS = 2000


def connections(kb: KnowledgeBase, start: str, end: str, limit: int = DEFAULT_RESULTS) -> Connections:
    """How two entities, each a name or an id, are related."""
    check_limit(limit)
    one, other = resolve(kb, start), resolve(kb, end)
    if not set(one.ids).isdisjoint(other.ids):
        raise InputError(f'Both are the same entity, "{one.entity.label}". Give two different ones.')
    with kb.store.snapshot() as graph:
        chains = cited_chains(graph, shortest_chains(graph, one.keys(graph), other.keys(graph))[:limit])
    return Connections(start=one.entity, end=other.entity, chains=chains)


def cited_chains(graph: Snapshot, found: list[list[Edge]]) -> list[Chain]:
    cited = cite(graph, {edge for chain in found for edge in chain})
    chains = []
    for edges in found:
        triples = [cited[edge] for edge in edges]
        clauses = (clause(each.subject.label, each.relation.label, [each.object.label]) for each in triples)
        chains.append(Chain(text="; ".join(clauses), triples=triples))
    return chains


def shortest_chains(graph: Snapshot, some: Collection[int], others: Collection[int]) -> list[list[Edge]]:
    """Up to 100 equally short chains from `some` to `others`, those through the least prominent nodes first.

    A shared type or number is no connection. Chains through hubs are given only if there are no others.
    """
    some, others = set(some), set(others) - set(some)
    for longest, through_hubs in ((MAX_LENGTH, False), (_MAX_LENGTH_THROUGH_HUBS, True)):
        around = _Neighbourhood(graph, some | others, through_hubs)
        if around.join(some, others, longest):
            return list(islice(around.chains(some, others), MAX_RESULTS))
    return []


class _Neighbourhood:
    def __init__(self, graph: Snapshot, ends: set[int], through_hubs: bool) -> None:
        self._graph, self._through_hubs = graph, through_hubs
        self._nodes = graph.nodes(ends)
        self._edges: list[Edge] = []

    def join(self, near: set[int], far: set[int], longest: int) -> bool:
        """Grows a ring at a time around whichever end is cheaper, until facts join the outer rings."""
        for length in range(1, longest + 1):
            if bridges := self._graph.edges_between(near, far):
                self._edges += bridges
                return True
            near, far = sorted((near, far), key=lambda ring: sum(self._nodes[key].prominence for key in ring))
            if length == longest or not (near := self._next_ring(near)):
                break
        return False

    def chains(self, some: set[int], others: set[int]) -> Iterator[list[Edge]]:
        import networkx  # late: it is slow to import, and few questions need it

        network = networkx.Graph()
        relations = self._graph.relations({edge.relation for edge in self._edges})

        def spelled(edge: Edge) -> tuple[str, str, str]:
            return self._id(edge.subject), relations[edge.relation].id, self._id(edge.object)

        # In the order of their ids, so that every store gives the same chains.
        for edge in sorted(self._edges, key=spelled):
            network.add_edge(edge.subject, edge.object)
            # One fact for each relation, since a mutual one is often stored both ways.
            network[edge.subject][edge.object].setdefault("facts", {}).setdefault(edge.relation, edge)
        for name, keys in (("start", some), ("end", others)):
            network.add_edges_from((name, key) for key in sorted(keys, key=self._id))
        paths = [
            path[1:-1] for path in islice(networkx.all_shortest_paths(network, "start", "end"), _MAX_PATHS)
        ]
        for path in sorted(paths, key=lambda path: sum(self._nodes[key].prominence for key in path[1:-1])):
            yield from map(list, product(*(network[a][b]["facts"].values() for a, b in pairwise(path))))

    def _next_ring(self, ring: set[int]) -> set[int]:
        starts: dict[Step, list[int]] = defaultdict(list)
        for key, counts in self._graph.steps(ring).items():
            for step, count in counts.items():
                if count <= _MAX_FACTS_A_STEP:
                    starts[step].append(key)
        reached: dict[int, list[Edge]] = defaultdict(list)
        relations = self._graph.relations({step.relation for step in starts})
        for step, keys in starts.items():
            if role_of(relations[step.relation].id) == Role.TYPE:
                continue
            for start, end in self._graph.pairs(step, keys, len(keys) * _MAX_FACTS_A_STEP):
                reached[end].append(step_edge(start, step, end))
        fresh = filter(self._may_pass, self._graph.nodes(reached.keys() - self._nodes.keys()).values())
        kept = sorted(fresh, key=lambda node: (node.prominence, _spelling(node)))[:_MAX_RING]
        self._nodes.update((node.key, node) for node in kept)
        self._edges += [edge for node in kept for edge in reached[node.key]]
        return {node.key for node in kept}

    def _may_pass(self, node: Node) -> bool:
        if node.kind == NodeKind.VALUE and kind_of(node.label) == ValueKind.NUMBER:
            return False
        return node.prominence > 1 and (self._through_hubs or node.prominence <= HUB)

    def _id(self, key: int) -> str:
        return _spelling(self._nodes[key])


def _spelling(node: Node) -> str:
    return " ".join(part or "" for part in node.term)
