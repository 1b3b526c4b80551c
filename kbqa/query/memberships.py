"""Who may be in a class by axioms that are not inferred: domains, ranges, restrictions and intersections."""

from functools import partial, reduce

from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.ontology import INTERSECTION, SUBCLASS_OF
from kbqa.query.paths import followed_relations
from kbqa.store.protocol import Step
from kbqa.vocabulary import OWL, RDFS

_DOMAIN, _RANGE, _ON_PROPERTY = RDFS + "domain", RDFS + "range", OWL + "onProperty"
_MAX_STEPS = 8
"""Of a class that has no members, where any one will do."""


def with_possible_members(query: t.Query, executor: Executor) -> t.Query:
    """The query itself, unless the graph has such axioms for one of its classes."""
    if executor.graph.relation_keys.keys().isdisjoint((_DOMAIN, _RANGE, _ON_PROPERTY, INTERSECTION)):
        return query
    return _Widener(query, executor).widened(query)


class _Widener:
    def __init__(self, query: t.Query, executor: Executor) -> None:
        self._executor, self._ontology = executor, executor.index.ontology
        things = {key for each in t.descendants(query) if isinstance(each, t.Things) for key in each.keys}
        relations = followed_relations(query)
        relations |= {step.relation for own in executor.graph.steps(things).values() for step in own}
        self._near = relations
        """Only these are read, since a class of a large graph is the domain of hundreds."""

    def widened(self, tree: t.Query) -> t.Query:
        if isinstance(tree, t.Instances):
            return self._possible(tree.classes, frozenset())
        return t.rebuilt(tree, self.widened)

    def _possible(self, classes: tuple[int, ...], seen: frozenset[int]) -> t.Expression:
        members = t.Instances(classes)
        kinds = {*classes, *self._ends(classes, Step(SUBCLASS_OF, False))}
        sets: list[t.Expression] = [members, *map(t.Owners, self._steps(kinds, members))]
        for kind in sorted(self._along(self._along(kinds, INTERSECTION), INTERSECTION, False) & kinds - seen):
            # One that lies within these classes by one of its parts adds no member to them.
            if kinds.isdisjoint(parts := self._along({kind}, INTERSECTION)):
                own = [self._possible((part,), seen | {kind}) for part in sorted(parts)]
                sets.append(reduce(partial(t.Combine, t.SetOperator.INTERSECTION), own))
        return reduce(partial(t.Combine, t.SetOperator.UNION), sets)

    def _steps(self, kinds: set[int], members: t.Instances) -> list[Step]:
        """Those whose owners may be of these kinds."""
        owned = self._along(kinds, _DOMAIN, False) | self._along(kinds, _ON_PROPERTY)
        steps = [
            Step(key, forward)
            for properties, forward in ((owned, True), (self._along(kinds, _RANGE, False), False))
            for node in self._executor.nodes(sorted(properties)).values()
            if (key := self._ontology.keys.get(node.term.text, 0)) in self._executor.index.relations
        ]
        near = [step for step in steps if step.relation in self._near]
        return near if near == steps or len(self._executor.keys(members)) else [*near, *steps[:_MAX_STEPS]]

    def _along(self, starts: set[int], id: str, forward: bool = True) -> set[int]:
        key = self._ontology.keys.get(id)
        return set() if key is None else self._ends(tuple(starts), Step(key, forward))

    def _ends(self, starts: tuple[int, ...], step: Step) -> set[int]:
        return set(self._executor.keys(t.Follow(t.Things(starts), (step,), to_mediators=True)).tolist())
