"""Runs a query, and collects the stored triples behind each answer."""

from collections.abc import Iterable
from typing import NamedTuple

from kbqa.query.query import Condition, Ending, Path, Query
from kbqa.store.protocol import Details, Edge, Node, Snapshot, Step

_ALL = 2**31
_OVERVIEW_STEPS = 12
_OVERVIEW_OBJECTS = 3


class Found(NamedTuple):
    node: Node
    support: list[Edge]
    details: Details | None = None
    """Set where its description is part of the answer."""


class Result(NamedTuple):
    found: list[Found]
    total: int


def execute(query: Query, graph: Snapshot, limit: int = _ALL, offset: int = 0) -> Result:
    if query.ending is Ending.OVERVIEW and query.path:
        found, total = _walk(query.anchors, query.path, graph, limit, offset)
        if found and not offset:
            facts = [edge for node in query.anchors for edge in _main_facts(node, graph)]
            found[0] = Found(found[0].node, list(dict.fromkeys(found[0].support + facts)))
        return Result(found, total)
    if query.ending is Ending.OVERVIEW:
        anchors = sorted(graph.nodes(query.anchors).values(), key=_order)
        return Result([_overview(node, graph) for node in anchors[offset : offset + limit]], len(anchors))
    if not (query.conditions or query.described or query.both_ways):
        return _walk(query.anchors, query.path, graph, limit, offset)
    found = _walk(query.anchors, query.path, graph, _ALL, 0).found
    if query.both_ways:
        back = _walk(query.anchors, (query.path[0].reversed(),), graph, _ALL, 0).found
        found = sorted(
            {each.node.key: each for each in back + found}.values(), key=lambda each: _order(each.node)
        )
    for condition in query.conditions:
        found = _meeting(condition, found, graph)
    if query.described:
        details = graph.details([each.node.key for each in found])
        found = [
            each._replace(details=query.described)
            for each in found
            if details.get(each.node.key) == query.described
        ]
    return Result(found[offset : offset + limit], len(found))


def leaving(edge: Edge, nodes: Iterable[int]) -> list[tuple[Step, int]]:
    """The edge as a step from one of `nodes`, with the node that it reaches."""
    ways = ((edge.subject, True, edge.object), (edge.object, False, edge.subject))
    return [(Step(edge.relation, forward), end) for start, forward, end in ways if start in nodes]


def _order(node: Node) -> tuple[int, str]:
    return -node.prominence, node.term.text


def _walk(anchors: tuple[int, ...], path: Path, graph: Snapshot, limit: int, offset: int) -> Result:
    reached = graph.follow(anchors, path, limit, offset)
    return Result(
        [Found(node, _edges(reached.routes[node.key], path)) for node in reached.nodes], reached.total
    )


def _edges(routes: list[tuple[int, ...]], path: Path) -> list[Edge]:
    edges = (
        Edge(route[at], relation, route[at + 1]) if forward else Edge(route[at + 1], relation, route[at])
        for route in routes
        for at, (relation, forward) in enumerate(path)
    )
    return list(dict.fromkeys(edges))


def _meeting(condition: Condition, found: list[Found], graph: Snapshot) -> list[Found]:
    anchors = set(condition.anchors)
    proofs = {
        end: edge
        for edge in graph.edges_between(anchors, [each.node.key for each in found])
        for step, end in leaving(edge, anchors)
        if step == condition.step
    }
    return [Found(node, [*support, proofs[node.key]]) for node, support, _ in found if node.key in proofs]


def _overview(node: Node, graph: Snapshot) -> Found:
    details = graph.details([node.key]).get(node.key)
    return Found(node, _main_facts(node.key, graph), details if details and details.description else None)


def _main_facts(node: int, graph: Snapshot) -> list[Edge]:
    """Its own facts come first, then those that point at it; among these, the relations with the fewest."""
    counts = graph.steps([node]).get(node, {})
    relations = graph.relations({step.relation for step in counts})
    steps = sorted(counts, key=lambda step: (not step.forward, counts[step], relations[step.relation].id))
    steps = steps[:_OVERVIEW_STEPS]
    beyond = graph.steps_beyond([(node, step) for step in steps])
    support = []
    for step in steps:
        onward = sorted(beyond.get((node, step), ()))[:_OVERVIEW_OBJECTS]
        for path in [(step,), *((step, second) for second in onward)]:
            reached = _walk((node,), path, graph, _OVERVIEW_OBJECTS, 0).found
            support += [edge for each in reached for edge in each.support]
    return list(dict.fromkeys(support))
