"""Runs a query, and collects the stored triples behind each answer."""

from collections.abc import Collection, Iterable
from decimal import Decimal
from itertools import chain, islice
from typing import NamedTuple

from kbqa.ntriples import XSD
from kbqa.query.operations import measures, run
from kbqa.query.query import Ending, Path, Query, Verb, reverse
from kbqa.query.scales import Scale, Unanswerable
from kbqa.query.stages import Stage, Walk
from kbqa.query.walking import Walker
from kbqa.store.protocol import UNLIMITED, Details, Edge, Node, NodeKind, Snapshot, Step, Term

COMPUTED = -1
"""The key of an answer that is no node of the graph: a count, a sum, yes or no."""

_MAX_RESTED_ON = 1000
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
    scales: tuple[Scale, ...] = ()
    """How the values were read, for each operation that compared some."""


def execute(query: Query, graph: Snapshot, limit: int = UNLIMITED, offset: int = 0) -> Result:
    """Raises Unanswerable rather than give a result from a part of the facts."""
    if query.ending is Ending.OVERVIEW:
        return _overviews(query, graph, limit, offset)
    is_plain = bool(query.path) and not (query.operations or query.described or query.both_ways)
    if is_plain and query.ending is Ending.LIST:
        return _walk(query.anchors, query.path, graph, limit, offset)
    if is_plain and query.ending is Ending.COUNT:
        # The store counts a hub's facts without reading them.
        found, total, _ = _walk(query.anchors, query.path, graph, min(limit, _MAX_RESTED_ON), 0)
        return Result([_computed(str(total), "integer", (each.support for each in found))][offset:], 1)
    stage = run(query, Walker(graph))
    scales = tuple(each.scale for each in stage.history if each.scale)
    if query.ending is not Ending.LIST:
        return Result([_summary(query, stage, graph, limit)][offset:], 1, scales)
    keys: Collection[int] = stage.proofs
    if query.described:
        keys = [key for key, details in graph.details(keys).items() if details == query.described]
    page = graph.foremost(keys, offset + limit)[offset:]
    return Result([Found(node, stage.support(node.key), query.described) for node in page], len(keys), scales)


def leaving(edge: Edge, nodes: Iterable[int]) -> list[tuple[Step, int]]:
    """The edge as a step from one of `nodes`, with the node that it reaches."""
    ways = ((edge.subject, True, edge.object), (edge.object, False, edge.subject))
    return [(Step(edge.relation, forward), end) for start, forward, end in ways if start in nodes]


def _walk(anchors: tuple[int, ...], path: Path, graph: Snapshot, limit: int, offset: int) -> Result:
    reached = graph.follow(anchors, path, limit, offset)
    return Result(
        [Found(node, _edges(reached.routes[node.key], path)) for node in reached.nodes], reached.total
    )


def _edges(routes: list[tuple[int, ...]], path: Path) -> list[Edge]:
    if len(path) == 1:
        relation, forward = path[0]
        return [
            Edge(start, relation, end) if forward else Edge(end, relation, start) for start, end in routes
        ]
    return list(dict.fromkeys(edge for route in routes for edge in Walk(path, route).edges()))


def _computed(text: str, datatype: str, supports: Iterable[list[Edge]]) -> Found:
    node = Node(COMPUTED, Term(text, XSD + datatype), NodeKind.VALUE, text, 0)
    return Found(node, list(dict.fromkeys(chain.from_iterable(supports))))


def _summary(query: Query, stage: Stage, graph: Snapshot, limit: int) -> Found:
    if query.ending is Ending.ANY and not stage.proofs:
        return _computed("no", "string", [_instead(query, graph)])
    shown = graph.foremost([*islice(stage.proofs, _MAX_RESTED_ON)], limit)
    supports = (stage.support(node.key) for node in shown)
    if query.ending is Ending.ANY:
        return _computed("yes", "string", supports)
    if query.ending is Ending.COUNT:
        return _computed(str(len(stage.proofs)), "integer", supports)
    sizes, scale = measures(stage.proofs, graph)
    if not sizes or scale is not Scale.NUMBER:
        raise Unanswerable("The graph has no numbers to add up for this.")
    owners = {key: len({walk.nodes[0] for walk in stage.last_move().proofs[key]}) for key in sizes}
    total = sum((Decimal(size) * owners[key] for key, size in sizes.items()), Decimal())
    result = total if query.ending is Ending.SUM else Decimal(f"{total / sum(owners.values()):.12g}")
    return _computed(f"{result.normalize():f}", "decimal", supports)


def _instead(query: Query, graph: Snapshot) -> list[Edge]:
    """What the graph says of the thing that a "no" is about, along the paths that were asked."""
    last = query.operations[-1] if query.operations else None
    if last and last.verb is Verb.WITH and not last.path and query.path and len(query.operations) == 1:
        nodes, path = last.nodes, reverse(query.path)
    elif last and last.path and not query.path and len(query.operations) == 1:
        nodes, path = (*query.anchors, *(last.nodes if last.verb is not Verb.WITH else ())), last.path
    else:
        return []
    return [edge for each in _walk(nodes, path, graph, _OVERVIEW_STEPS, 0).found for edge in each.support]


def _overviews(query: Query, graph: Snapshot, limit: int, offset: int) -> Result:
    if not query.path:
        anchors = graph.foremost(query.anchors, UNLIMITED)
        return Result([_overview(node, graph) for node in anchors[offset : offset + limit]], len(anchors))
    found, total, _ = _walk(query.anchors, query.path, graph, limit, offset)
    if found and not offset:
        facts = [edge for node in query.anchors for edge in _main_facts(node, graph)]
        found[0] = Found(found[0].node, list(dict.fromkeys(found[0].support + facts)))
    return Result(found, total)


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
