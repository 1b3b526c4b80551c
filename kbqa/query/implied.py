"""The steps that a node has by the graph's ontology, beside those of its own facts."""

from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np

from kbqa.cache import Cache
from kbqa.ids import relation_words
from kbqa.query.bags import Bag, Nodes
from kbqa.query.external_ids import ExternalIds
from kbqa.query.index import GraphIndex
from kbqa.query.joins import ALL
from kbqa.query.notes import askable_notes
from kbqa.query.ontology import MEMBER, SUBCLASS_OF, Branch
from kbqa.query.row_nouns import row_nouns
from kbqa.query.schema import Schema
from kbqa.query.traversal import Traversal
from kbqa.store.protocol import Relation, Snapshot, Step
from kbqa.tables import sole_type

_MAX_WALKED = 200
"""Of one class's subclasses, or of the nodes that are the same as one. They only tell which steps exist."""
_MAX_CLASSES = 10_000
_EXAMPLES = 16

Steps = dict[int, dict[Step, int]]


class Implied:
    def __init__(self, graph: Snapshot, index: GraphIndex) -> None:
        self._ontology = ontology = index.ontology
        self.relations = dict(index.relations)
        """The stored ones, and the properties that only axioms mention."""
        lists = ontology.lists
        self.relations |= {key: _with_members(self.relations[key], graph, index) for key in lists.holders}
        self._to_lists = [Step(key, False) for key in lists.links]
        self._inside_lists = {Step(key, way) for key in lists.links for way in (True, False)}
        self._wider: defaultdict[Step, list[Step]] = defaultdict(list)
        for key in ontology.implied_relations:
            self._read(Step(key, True), graph)
        for key in lists.links:  # they would give one member for all
            del self.relations[key]
        self.external_ids = ExternalIds(graph, self.relations)
        self.notes = askable_notes(graph)
        self.schema = Schema(
            self.relations | self.notes, index.identifiers, sole_type(graph), row_nouns(graph)
        )
        self.to_subclasses = [*ontology.branches(Step(SUBCLASS_OF, False))[0].steps]
        self._to_members = [Step(key, False) for key in ontology.type_relations]
        self._to_same = (
            [] if ontology.same_as is None else [Step(ontology.same_as, way) for way in (True, False)]
        )
        self._telling = {*self._wider, *self.to_subclasses, *self._to_same, *self._inside_lists}
        self._members = Cache[int, dict[Step, int]](_MAX_CLASSES)

    def steps(self, graph: Snapshot, nodes: Collection[int]) -> Steps:
        """As `Snapshot.steps`. The count of an implied step is only an estimate."""
        stored = dict(graph.steps(nodes))
        telling = self._telling
        for node in [node for node, own in stored.items() if not telling.isdisjoint(own)] if telling else ():
            stored[node] = self._of_node(graph, node, stored[node])
        return stored

    def _of_node(self, graph: Snapshot, node: int, own: dict[Step, int]) -> dict[Step, int]:
        if any(step in own for step in self._to_same):
            own = _summed(graph, _walked(graph, node, self._to_same))
        if any(step in own for step in self.to_subclasses) and not any(s in own for s in self._to_members):
            own = own | self._of_subclasses(graph, node)
        if not own.keys().isdisjoint(self._to_lists):
            own = own | self._of_lists(graph, node)
        steps = {step: count for step, count in own.items() if step not in self._inside_lists}
        for step, count in own.items():
            for wider in self._wider.get(step, ()):
                steps[wider] = max(steps.get(wider, 0), count)
        return steps

    def _of_lists(self, graph: Snapshot, node: int) -> dict[Step, int]:
        """The steps back to the things whose lists hold it."""
        steps, holders = _summed(graph, _walked(graph, node, self._to_lists)), self._ontology.lists.holders
        return {step: count for step, count in steps.items() if not step.forward and step.relation in holders}

    def _of_subclasses(self, graph: Snapshot, node: int) -> dict[Step, int]:
        """The steps to the members of a class that has none of its own."""
        if (members := self._members.get(node)) is None:
            steps = _summed(graph, _walked(graph, node, self.to_subclasses))
            members = {step: steps[step] for step in self._to_members if step in steps}
            self._members.put(node, members, 1)
        return members

    def _read(self, wider: Step, graph: Snapshot) -> None:
        """A relation without facts is offered only if the graph's own axioms, or containers, call for it."""
        is_stored = wider.relation in self.relations
        steps = self._ontology.branches(wider)[0].steps
        is_offered = is_stored or self._ontology.ids[wider.relation] == MEMBER
        narrower = [step for step, axioms in steps.items() if step != wider and (axioms or is_offered)]
        for step in narrower:
            self._wider[step].append(wider)
            self._wider[step.reversed()].append(wider.reversed())
        if narrower and not is_stored:
            self.relations[wider.relation] = self._relation(wider.relation, narrower, graph)

    def _relation(self, key: int, narrower: list[Step], graph: Snapshot) -> Relation:
        id, stored = self._ontology.ids[key], [self.relations[step.relation] for step in narrower]
        labels = [node.label for node in graph.nodes([*graph.node_keys([id]).values()]).values()]
        examples = [
            (one, other) if step.forward else (other, one)
            for step, relation in zip(narrower, stored, strict=True)
            for one, other in relation.examples
        ]
        label, facts = next((each for each in labels if each != id), relation_words(id)), len(examples)
        return Relation(key, id, label, (), None, facts, tuple(examples[:_EXAMPLES]), False, False)


def _with_members(relation: Relation, graph: Snapshot, index: GraphIndex) -> Relation:
    """Its examples end at the members of its lists."""
    subjects = np.array(sorted({subject for subject, _ in relation.examples}), np.intp)
    traversal = Traversal(graph, index)
    ends = traversal.follow(Bag(ALL, Nodes(subjects)), [Branch({Step(relation.key, True): ()})])
    facts = sorted(zip(subjects[ends.listed_owners].tolist(), ends.items.keys.tolist(), strict=True))
    examples = tuple(facts[:: len(facts) // _EXAMPLES + 1])
    has_mediators = bool(traversal.are_mediators(ends.items.keys).any())
    return relation._replace(examples=examples, facts=len(examples), mediator_objects=has_mediators)


def _walked(graph: Snapshot, node: int, steps: list[Step]) -> set[int]:
    found, level = {node}, {node}
    while level and len(found) < _MAX_WALKED:
        level = {end for step in steps for _, end in graph.pairs(step, level, _MAX_WALKED)} - found
        found |= level
    return found


def _summed(graph: Snapshot, nodes: set[int]) -> dict[Step, int]:
    counts: Counter[Step] = Counter()
    for steps in graph.steps(nodes).values():
        counts.update(steps)
    return dict(counts)
