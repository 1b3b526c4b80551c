"""What each operation makes of a set."""

import operator
from collections.abc import Iterable, Sequence
from itertools import takewhile

from kbqa.query.query import COMPARISONS, Operation, Query, Verb, reverse
from kbqa.query.scales import Measure, Scale, Unanswerable, measure, scale_of
from kbqa.query.stages import Stage, Walk, by_end, by_start
from kbqa.query.walking import Walker
from kbqa.store.protocol import Snapshot

_HOLDS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}


def run(query: Query, walker: Walker) -> Stage:
    stage, operations = None, query.operations
    if query.anchors:
        first = Operation(Verb.WITH, reverse(query.path), query.anchors, both_ways=query.both_ways)
        operations = _narrowest_first((first, *operations), walker)
    for operation in operations:
        stage = apply(operation, stage, walker)
    assert stage is not None
    return stage


def apply(operation: Operation, stage: Stage | None, walker: Walker) -> Stage:
    """Before the first operation `stage` is None, which stands for everything."""
    verb = operation.verb
    if verb is Verb.GO:
        return Stage(by_end(_outward(operation, stage, walker)), stage, moved=True)
    if verb is Verb.WITH:
        return _with(operation, stage, walker)
    if verb is Verb.WITHOUT:
        stage = stage or _with(operation._replace(nodes=()), None, walker)
        having = _with(operation, stage, walker).proofs
        return Stage({member: [] for member in stage.proofs if member not in having}, stage)
    if operation.by_count:
        return _by_count(operation, stage, walker)
    if verb not in (Verb.BACK, Verb.THROUGH):
        return _by_value(operation, stage, walker)
    assert stage is not None
    return _back(stage) if verb is Verb.BACK else _through(operation, stage, walker)


def measures(nodes: Iterable[int], graph: Snapshot, bound: str = "") -> tuple[dict[int, Measure], Scale]:
    texts = graph.values(set(nodes))
    scale = scale_of(texts.values(), bound)
    return {key: size for key, text in texts.items() if (size := measure(text, scale)) is not None}, scale


def _narrowest_first(operations: tuple[Operation, ...], walker: Walker) -> tuple[Operation, ...]:
    """Conditions hold in any order, and starting at a hub would use up the allowance."""
    conditions = list(takewhile(lambda each: each.verb is Verb.WITH and each.nodes, operations))
    if len(conditions) < 2 or any(each.verb is Verb.THROUGH for each in operations):
        return operations
    named = next((each for each in conditions if not each.path), None)
    first = named or min(conditions, key=lambda each: walker.count(each.nodes, each.path[-1].reversed()))
    at = operations.index(first)
    return (first, *operations[:at], *operations[at + 1 :])


def _outward(operation: Operation, stage: Stage | None, walker: Walker) -> list[Walk]:
    return walker.walks(stage.proofs if stage else None, operation.path, operation.both_ways)


def _with(operation: Operation, stage: Stage | None, walker: Walker) -> Stage:
    path, nodes, both_ways = operation.path, operation.nodes, operation.both_ways
    if not path:
        return Stage({node: [] for node in nodes if stage is None or node in stage.proofs}, stage)
    if not nodes:
        return Stage(by_start(_outward(operation, stage, walker)), stage)
    if stage is None:
        return Stage(by_end(walker.walks(nodes, reverse(path), both_ways)), moved=True)
    # Read from whichever end has fewer facts.
    if walker.count(nodes, path[-1].reversed()) <= 4 * len(stage.proofs):
        arriving = walker.walks(nodes, reverse(path), both_ways)
        walks = [Walk(reverse(way), route[::-1]) for way, route, _ in arriving if route[-1] in stage.proofs]
    else:
        wanted = set(nodes)
        walks = [walk for walk in _outward(operation, stage, walker) if walk.nodes[-1] in wanted]
    return Stage(by_start(walks), stage)


def _through(operation: Operation, stage: Stage, walker: Walker) -> Stage:
    """Takes the place of the stage that crossed the mediators, less the crossings that fail."""
    mediators = {walk.nodes[1] for walks in stage.proofs.values() for walk in walks}
    wanted = set(operation.nodes)
    fitting = by_start([each for each in walker.walks(mediators, operation.path) if each.nodes[-1] in wanted])
    crossings = [
        walk._replace(asides=(*walk.asides, *fitting[walk.nodes[1]][0].edges()))
        for walks in stage.proofs.values()
        for walk in walks
        if walk.nodes[1] in fitting
    ]
    return Stage(by_end(crossings), stage.before, moved=True)


def _back(stage: Stage) -> Stage:
    move = stage.last_move()
    led_to: dict[int, list[int]] = {}
    for member in stage.proofs:
        for walk in move.proofs[member]:
            led_to.setdefault(walk.nodes[0], []).append(member)
    return Stage({member: [] for member in led_to}, stage, returned_from=led_to)


def _by_count(operation: Operation, stage: Stage | None, walker: Walker) -> Stage:
    proofs = by_start(_outward(operation, stage, walker))
    shared = walker.walks(operation.nodes, operation.path, operation.both_ways)
    counts = {member: _ends(proofs.get(member, ())) for member in (stage.proofs if stage else proofs)}
    if operation.verb in COMPARISONS:
        holds = _HOLDS[COMPARISONS[operation.verb]]
        bound = float(operation.bound) if operation.bound else _ends(shared)
        kept = [member for member, count in counts.items() if holds(count, bound)]
    else:
        # Nothing has the most of what none has.
        best = (
            max([1, *counts.values()]) if operation.verb is Verb.HIGHEST else min(counts.values(), default=0)
        )
        kept = [member for member, count in counts.items() if count == best]
    return Stage({member: proofs.get(member, []) for member in kept}, stage, False, shared)


def _ends(walks: Iterable[Walk]) -> int:
    return len({walk.nodes[-1] for walk in walks})


def _by_value(operation: Operation, stage: Stage | None, walker: Walker) -> Stage:
    walks = _outward(operation, stage, walker)
    shared: Sequence[Walk] = walker.walks(operation.nodes, operation.path)
    sizes, scale = measures([walk.nodes[-1] for walk in (*walks, *shared)], walker.graph, operation.bound)
    if operation.verb in COMPARISONS:
        holds = _HOLDS[COMPARISONS[operation.verb]]
        stated = [measure(operation.bound, scale), *(sizes.get(walk.nodes[-1]) for walk in shared)]
        bounds = [bound for bound in stated if bound is not None]
        if not bounds:
            raise Unanswerable("The graph has no value for the thing to compare with.")
        # Of several values to compare with, the easiest decides.
        bound = (min if operation.verb in (Verb.ABOVE, Verb.AT_LEAST) else max)(bounds)
        kept = {key for key, size in sizes.items() if holds(size, bound)}
    else:
        best = (max if operation.verb is Verb.HIGHEST else min)(sizes.values(), default=None)
        kept = {key for key, size in sizes.items() if size == best}
    return Stage(by_start([walk for walk in walks if walk.nodes[-1] in kept]), stage, False, shared, scale)
