"""Reads the facts along paths, within an allowance."""

from collections.abc import Collection, Mapping

from kbqa.limits import LARGE_RELATION, MAX_FACTS_OF_LARGE, MAX_FACTS_READ
from kbqa.query.query import Path
from kbqa.query.scales import Unanswerable
from kbqa.query.stages import Walk
from kbqa.store.protocol import NodeKind, Relation, Snapshot, Step

_FEW_STARTS = 64
_SAMPLE, _PART = 600, 150
"""A set is read whole up to the first size. Of a larger one, the second tells as much."""


class Walker:
    """Gives every walk, or raises Unanswerable: a count or a maximum of some of them would be wrong."""

    def __init__(self, graph: Snapshot) -> None:
        self.graph = graph
        self._left, self._left_of_large = MAX_FACTS_READ, MAX_FACTS_OF_LARGE
        self._relations: dict[int, Relation] = {}

    def walks(self, starts: Collection[int] | None, path: Path, both_ways: bool = False) -> list[Walk]:
        """As the store's `follow` walks. With `starts` None, from everywhere."""
        if starts is not None and not starts:
            return []
        routes: list[tuple[int, ...]] = list(self._pairs(path[0], starts))
        if len(path) > 1:
            onward: dict[int, list[int]] = {}
            for mediator, end in self._pairs(path[1], self._mediators({route[1] for route in routes})):
                onward.setdefault(mediator, []).append(end)
            turns_back = path[1] == path[0].reversed()
            routes = [
                (start, mediator, end)
                for start, mediator in routes
                for end in onward.get(mediator, ())
                if not (turns_back and end == start)
            ]
            self._spend(len(routes))
        relation = self._relation(path[-1])
        if relation.mediator_objects if path[-1].forward else relation.mediator_subjects:
            mediators = self._mediators({route[-1] for route in routes})
            routes = [route for route in routes if route[-1] not in mediators]
        make = tuple.__new__  # twice as quick as the constructor
        walks = [make(Walk, (path, route, ())) for route in routes]
        return walks + self.walks(starts, (path[0].reversed(),)) if both_ways else walks

    def count(self, starts: Collection[int], step: Step) -> int:
        return sum(steps.get(step, 0) for steps in self.graph.steps(starts).values())

    def _pairs(self, step: Step, starts: Collection[int] | None) -> list[tuple[int, int]]:
        facts = self._relation(step).facts
        is_large = facts > LARGE_RELATION
        left = min(self._left, self._left_of_large) if is_large else self._left
        if facts > left and self._foreseen(step, starts) > left:
            raise _cut_short()
        pairs = self.graph.pairs(step, starts, left + 1)
        self._left_of_large -= is_large * len(pairs)
        self._spend(len(pairs))
        return pairs

    def _foreseen(self, step: Step, starts: Collection[int] | None) -> int:
        """Counts are stored, so a hub is refused before any of its facts is read."""
        if starts is None:
            return self._relation(step).facts
        return self.count(starts, step) if len(starts) <= _FEW_STARTS else len(starts)

    def _spend(self, facts: int) -> None:
        self._left -= facts
        if min(self._left, self._left_of_large) < 0:
            raise _cut_short()

    def _relation(self, step: Step) -> Relation:
        if step.relation not in self._relations:
            self._relations |= self.graph.relations([step.relation])
        return self._relations[step.relation]

    def _mediators(self, nodes: Collection[int]) -> set[int]:
        return {key for key, node in self.graph.nodes(nodes).items() if node.kind == NodeKind.MEDIATOR}


class Sampler(Walker):
    """Gives some of the walks, quickly: enough to see what kind of thing a query leads to."""

    def __init__(self, graph: Snapshot, steps: Mapping[int, Mapping[Step, int]] | None = None) -> None:
        """`steps` are those of any nodes that the caller has read already."""
        super().__init__(graph)
        self.is_partial = False
        """Set once a walk has been left out. The caller may clear it."""
        self._steps = steps or {}
        self._read: dict[tuple[Step, frozenset[int] | None], list[tuple[int, int]]] = {}

    def count(self, starts: Collection[int], step: Step) -> int:
        if all(start in self._steps for start in starts):
            return sum(self._steps[start].get(step, 0) for start in starts)
        return super().count(starts, step)

    def _pairs(self, step: Step, starts: Collection[int] | None) -> list[tuple[int, int]]:
        relation = self._relation(step)
        if starts is None and relation.facts > _SAMPLE:
            self.is_partial = True
            return [pair if step.forward else (pair[1], pair[0]) for pair in relation.examples]
        key = step, None if starts is None else frozenset(starts)
        if (pairs := self._read.get(key)) is None:
            pairs = self._read[key] = self.graph.pairs(step, starts, _SAMPLE + 1)
        if len(pairs) <= _SAMPLE:
            return pairs
        self.is_partial = True
        return pairs[:_PART]

    def _spend(self, facts: int) -> None:
        pass


def _cut_short() -> Unanswerable:
    return Unanswerable(
        "The query was cut short: it needs more facts than one question may read, and a result from some "
        "of them could be wrong. Add a condition that narrows it."
    )
