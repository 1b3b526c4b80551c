"""A thing's main facts, for "who is X"."""

from kbqa.parsing.one_fact.facts import Fact
from kbqa.query.cells import Cell
from kbqa.query.evidence import Evidence
from kbqa.query.execution import Executor, Page, Result, Row
from kbqa.query.trace import Trace
from kbqa.query.tree import Follow, Things
from kbqa.store.protocol import UNLIMITED, Edge, NodeKind, Step

_STEPS = 12
_OBJECTS = 3


def overview(fact: Fact, executor: Executor, page: Page) -> Result:
    """Of the anchors themselves, or under what the path says that they are."""
    things = Things(fact.anchors)
    if not fact.path:
        nodes = executor.graph.foremost(fact.anchors, UNLIMITED)
        shown = nodes[page.offset : page.offset + page.limit]
        rows = [Row((Cell(node),), _paged(_main_facts(node.key, executor), page)) for node in shown]
        return Result(rows, len(nodes), things, Trace())
    result = executor.run(Follow(things, fact.path), Page(page.limit, page.offset))
    facts = [edge for node in fact.anchors for edge in _main_facts(node, executor)] * (not page.offset)
    rows = [
        Row(cells, _paged([*dict.fromkeys(evidence.edges + facts * (place == 0))], page))
        for place, (cells, evidence) in enumerate(result.rows)
    ]
    return result._replace(rows=rows)


def _paged(edges: list[Edge], page: Page) -> Evidence:
    return Evidence(edges[page.triples_offset :][: page.triples_limit], len(edges))


def _main_facts(node: int, executor: Executor) -> list[Edge]:
    """Its own facts come first, then those that point at it; among these, the relations with the fewest."""
    graph, relations = executor.graph, executor.index.relations
    counts = graph.steps([node]).get(node, {})
    steps = sorted(counts, key=lambda step: (not step.forward, counts[step], relations[step.relation].id))
    steps = (_telling(steps, executor) if executor.index.ontology.has_ranks else steps)[:_STEPS]
    beyond = graph.steps_beyond([(node, step) for step in steps])
    paths: list[tuple[Step, ...]] = []
    for step in steps:
        paths += [(step,), *((step, second) for second in sorted(beyond.get((node, step), ()))[:_OBJECTS])]
    results = (executor.run(Follow(Things((node,)), path), Page(_OBJECTS)) for path in paths)
    return [*dict.fromkeys(edge for result in results for row in result.rows for edge in row.evidence.edges)]


def _telling(steps: list[Step], executor: Executor) -> list[Step]:
    """On Wikidata statements repeat the direct claims, and most values are other catalogues' ids."""
    index = executor.index
    direct = [step for step in steps if not index.reaches_mediators(step)] or steps
    ends = [index.relations[step.relation].examples[0][step.forward] for step in direct]
    are_values = dict(zip(direct, executor.graph.records(ends)["kind"] == NodeKind.VALUE, strict=True))
    return sorted(direct, key=lambda step: (not step.forward, are_values[step]))
