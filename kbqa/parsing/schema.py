"""How a graph's types and relations fit together, worked out from a few facts of each relation."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from kbqa.limits import checkpoint
from kbqa.parsing.lazy_mapping import LazyMapping
from kbqa.query.execution import Executor
from kbqa.query.implied import Implied
from kbqa.query.index import GraphIndex
from kbqa.query.ontology import SUBCLASS_OF, Ontology
from kbqa.query.schema import Profile, label_stems
from kbqa.query.tree import Instances
from kbqa.store.protocol import NodeKind, Relation, Snapshot, Step
from kbqa.store.reading import in_pages
from kbqa.tables import stored_tables
from kbqa.values import ValueKind
from kbqa.vocabulary import Role, property_of, role_of

Route = tuple[Step, ...]

_LEARNED_AT_ONCE = 600
"""A graph with more relations has each learned when a question first meets it, and no implicit joins."""
_MAX_JOINS = 3
_SAMPLED = 16
_MAX_CHOICES, _MAX_CATEGORIES, _MAX_CLASSES = 4, 24, 150
_VALUES_SAMPLE = 400
"""A relation's examples miss the rarer of its values."""
_FEW_RELATIONS, _WIDER_SAMPLE = 40, 96
"""A sparse graph's things have different relations, and a table's rows the same."""
_UNPACKED_ENDS, _WARMED_TOGETHER = 512, 50


class Shape(NamedTuple):
    """What is known of the items of a set before it is read."""

    type: int | None = None
    steps: frozenset[Step] = frozenset()
    """Those that such items have."""
    kind: ValueKind | None = None
    """None where it is not known, and for what is computed."""
    are_mediators: bool = False


class _PackedShape(NamedTuple):
    """A tuple of steps takes a sixth of a set's memory, and a relation may have hundreds at each end."""

    type: int | None
    steps: tuple[Step, ...]
    kind: ValueKind | None
    are_mediators: bool = False

    def unpacked(self) -> Shape:
        return Shape(self.type, frozenset(self.steps), self.kind, self.are_mediators)


class SchemaGraph:
    """Of one version of a graph."""

    def __init__(self, executor: Executor, implied: Implied) -> None:
        graph, self._implied, self._ontology = executor.graph, implied, executor.index.ontology
        self.profiles = implied.schema
        tables = stored_tables(graph)
        # Nobody asks which table a row is in.
        hidden = self._ontology.type_relations if tables else ()
        self.relations = {key: each for key, each in implied.relations.items() if key not in hidden}
        self.relations |= implied.notes
        self._note_steps = frozenset(Step(key, True) for key in implied.notes)
        self.external_ids = implied.external_ids
        self._forms = _forms_of(self.relations, self._ontology)
        self._ends = ends = dict[Step, _PackedShape]()
        self.ends: Mapping[Step, Shape] = LazyMapping(
            ends, lambda step: ends[step].unpacked(), _UNPACKED_ENDS
        )
        self.choices: dict[int, tuple[int, ...]] = {}
        """The values of each relation that has only a few, such as yes and no."""
        self.categories: dict[int, dict[int, str]] = {}
        """The commonest texts of each other relation whose texts recur."""
        self.type_labels: dict[int, str] = {}
        self._steps_of_type: dict[int, set[Step]] = {}
        self._members: dict[int, Shape] = {}
        self._joins: dict[int, list[Step]] = {}
        self._routes: dict[int, dict[int, Route | None]] = {}
        naming = [key for id, key in graph.relation_keys.items() if role_of(id) is Role.NAME]
        self.name_step = Step(min(naming), True) if naming else None
        self.tables = [*graph.node_keys([table.type for table in tables]).values()]
        self._is_small = not self.tables and len(self.relations) <= _FEW_RELATIONS
        self.classes = self._few_classes(graph)
        """Those of a small class hierarchy."""
        self._label_types(executor, [*self.tables, *self.classes])
        if len(self.relations) <= _LEARNED_AT_ONCE or tables:
            self.learn(executor, self.relations)
            self._find_joins({link.relation for table in tables for link in table.links})
        labels = [*(each.label for each in self.profiles.relations.values()), *self.type_labels.values()]
        self.label_stems = frozenset[str]().union(*map(label_stems, labels))
        """Of the relations, and of the types that are known before any question."""

    def learn(self, executor: Executor, relations: Collection[int]) -> None:
        new = [self.relations[key] for key in relations if (key, True) not in self._ends]
        if not new:
            return
        self.profiles.learn(executor.graph, [each.key for each in new])
        facts = {each.key: self._sampled_facts(executor, each) for each in new}
        known = self._sample(executor, {key for own in facts.values() for pair in own for key in pair})
        for relation in new:
            if Step(relation.key, True) in self._note_steps:
                self._learn_note(relation.key)
                continue
            # Forwards comes last, since another thread takes that as a sign that both are there.
            for step in (Step(relation.key, False), Step(relation.key, True)):
                type, steps, _, are_mediators = known.shape(
                    [pair[step.forward] for pair in facts[relation.key]]
                )
                self._ends[step] = _PackedShape(
                    type, (*steps,), self.profiles.target(step).kind, are_mediators
                )
                if type is not None:
                    self._steps_of_type.setdefault(type, set()).add(step.reversed())
            self._learn_values(executor, relation, facts[relation.key])
        self._label_types(executor, self._steps_of_type)

    def warm_up(self, graph: Snapshot, index: GraphIndex, relations: Iterable[Relation]) -> None:
        """A few at a time, since an executor keeps every node that it has read."""
        for keys in in_pages(
            (each.key for each in relations if each.key in self.relations), _WARMED_TOGETHER
        ):
            self.learn(Executor(graph, index, checkpoint), keys)

    def shape_of(self, executor: Executor, nodes: Collection[int]) -> Shape:
        sampled = sorted(nodes)[:_SAMPLED]
        return self._sample(executor, sampled).shape(sampled)

    def members(self, executor: Executor, type: int) -> Shape:
        if type not in self._members:
            graph, steps = executor.graph, [Step(key, False) for key in self._ontology.type_relations]
            sampled = [end for step in steps for _, end in graph.pairs(step, [type], _SAMPLED)]
            if self._ontology.has_subclasses and len(sampled) < _SAMPLED:
                keys = executor.keys(Instances((type,)))
                sampled = keys[:: len(keys) // _SAMPLED + 1].tolist()
            self._label_types(executor, [type])
            self._members[type] = self.shape_of(executor, sampled)._replace(type=type)
        return self._members[type]

    def has(self, shape: Shape, step: Step) -> bool:
        return step in shape.steps or (
            shape.type is not None and step in self._steps_of_type.get(shape.type, ())
        )

    def forms(self, relation: int) -> tuple[int, ...]:
        """Those that the graph has of a Wikibase property's direct form, claim and statement value."""
        return self._forms.get(relation) or (relation,)

    def first_forms(self, relations: set[int]) -> set[int]:
        several = relations & self._forms.keys()
        return relations - several | {self._forms[key][0] for key in several}

    def relations_after(self, steps: Iterable[Step]) -> set[int]:
        """Those that the ends of these steps have, either way."""
        return {relation for step in steps for relation, _ in self._ends[step].steps}

    def reaches_mediators(self, step: Step) -> bool:
        relation = self.relations[step.relation]
        return relation.mediator_objects if step.forward else relation.mediator_subjects

    def is_loop(self, relation: int) -> bool:
        """Whether it joins things of one kind."""
        start, end = (self.ends[Step(relation, way)] for way in (False, True))
        are_alike = Step(relation, True) in end.steps or (end.type is not None and end.type == start.type)
        return are_alike and end.kind is ValueKind.THING

    def is_mutual(self, step: Step) -> bool:
        """Whether it holds both ways, though a graph may store it once."""
        profile = self.profiles.profiles.get(step.relation)
        return bool(profile and profile.is_symmetric and _has_alike_ends(profile))

    def route(self, start: int | None, end: int | None) -> Route | None:
        """The joins that a question can leave unsaid between two types, if one way is the shortest."""
        if start is None or end is None:
            return None
        if start not in self._routes:
            self._routes[start] = self._routes_from(start)
        return self._routes[start].get(end)

    def is_anonymous(self, step: Step) -> bool:
        """Whether its label says no more than the type that it points at does."""
        type, label = self.ends[Step(step.relation, True)].type, self.relations[step.relation].label
        return type is not None and label_stems(label) <= label_stems(self.type_labels[type])

    def _few_classes(self, graph: Snapshot) -> list[int]:
        steps = self._ontology.branches(Step(SUBCLASS_OF, True))[0].steps
        facts = [fact for step in steps for fact in graph.pairs(step, None, _MAX_CLASSES + 1)]
        nodes = graph.nodes({key for fact in facts for key in fact} if len(facts) <= _MAX_CLASSES else ())
        return sorted(key for key, node in nodes.items() if node.kind is NodeKind.ENTITY)

    def _learn_values(self, executor: Executor, relation: Relation, facts: list[tuple[int, int]]) -> None:
        """Plain triples make things even of yes and no. Those that have no facts count as texts."""
        step, twins = Step(relation.key, True), executor.index.boolean_twins
        end, ontology = self.ends[step], self._ontology
        own = {each.relation for each in end.steps - self._note_steps if each.forward}
        are_leaves = self._is_small and end.kind is ValueKind.THING and own <= {*ontology.type_relations}
        if not (end.kind is ValueKind.TEXT or are_leaves):
            return
        recur = len({key for _, key in facts}) < len(facts)
        if recur and self.tables and relation.facts > len(facts) and relation.key in executor.index.relations:
            facts = [*facts, *executor.graph.pairs(step, None, _VALUES_SAMPLE)]
        counts = Counter(min(key, twins.get(key, key)) for _, key in {*facts})
        if len(counts) <= min(_MAX_CHOICES, max(0 if are_leaves else 2, counts.total() // 2)):
            self.choices[relation.key] = tuple(sorted(counts))
        elif recur:
            common = sorted(counts, key=lambda key: (-counts[key], key))[:_MAX_CATEGORIES]
            self.categories[relation.key] = {key: node.label for key, node in executor.nodes(common).items()}

    def _learn_note(self, key: int) -> None:
        self._ends[Step(key, False)] = _PackedShape(None, (*self._note_steps,), ValueKind.THING)
        self._ends[Step(key, True)] = _PackedShape(None, (Step(key, False),), ValueKind.TEXT)

    def _sampled_facts(self, executor: Executor, relation: Relation) -> list[tuple[int, int]]:
        is_wider = self._is_small and relation.facts > len(relation.examples)
        if not (is_wider and relation.key in executor.index.relations):
            return [*relation.examples]
        return [*relation.examples, *executor.graph.pairs(Step(relation.key, True), None, _WIDER_SAMPLE)]

    def _routes_from(self, start: int) -> dict[int, Route | None]:
        routes: dict[int, Route | None] = {start: ()}
        level = [start]
        for _ in range(_MAX_JOINS):
            found: dict[int, Route | None] = {}
            for type in level:
                for step in self._joins.get(type, ()):
                    end, before = self.ends[step].type, routes[type]
                    if end is not None and end not in routes:
                        found[end] = None if end in found or before is None else (*before, step)
            routes |= found
            level = list(found)
        return routes

    def _find_joins(self, foreign_keys: set[str]) -> None:
        for step, end in self.ends.items():
            start = self.ends[step.reversed()]
            is_link = self.relations[step.relation].id in foreign_keys
            if (
                start.type is not None
                and end.type not in (None, start.type)
                and (is_link or self.is_anonymous(step))
            ):
                self._joins.setdefault(start.type, []).append(step)

    def _label_types(self, executor: Executor, types: Collection[int]) -> None:
        new = executor.nodes([key for key in types if key not in self.type_labels])
        self.type_labels |= {key: self.profiles.type_wording(node.label) for key, node in new.items()}

    def _sample(self, executor: Executor, nodes: Collection[int]) -> "_Sample":
        graph, types = executor.graph, dict[int, list[int]]()
        for relation in self._ontology.type_relations:
            for node, type in graph.pairs(Step(relation, True), nodes, 8 * len(nodes)):
                if type not in self._ontology.software_classes:
                    types.setdefault(node, []).append(type)
        kinds = {key: node.kind for key, node in executor.nodes(nodes).items()}
        return _Sample(types, self._implied.steps(graph, nodes), kinds, self._note_steps)


def _forms_of(relations: dict[int, Relation], ontology: Ontology) -> dict[int, tuple[int, ...]]:
    properties: dict[str, list[int]] = {}
    for key in sorted(relations, key=ontology.part_of_statement):
        if (id := property_of(relations[key].id)) and ontology.part_of_statement(key) != "qualifier":
            properties.setdefault(id, []).append(key)
    return {key: tuple(keys) for keys in properties.values() for key in keys}


def _has_alike_ends(profile: Profile) -> bool:
    subjects, objects = profile.subjects, profile.objects
    are_typed_apart = subjects.noun and objects.noun and subjects.noun != objects.noun
    return (
        objects.kind is ValueKind.THING and objects.can_answer and subjects.can_answer and not are_typed_apart
    )


class _Sample(NamedTuple):
    types: dict[int, list[int]]
    steps: dict[int, dict[Step, int]]
    kinds: dict[int, NodeKind]
    note_steps: frozenset[Step]
    """Any named thing counts as having these, since looking would cost a read for each."""

    def shape(self, nodes: Collection[int]) -> Shape:
        """Its type is one that all the typed nodes have. A dangling key leads to a node with none."""
        typed = [self.types[node] for node in {*nodes} if node in self.types]
        counts = Counter(type for own in typed for type in own)
        shared = [type for type, count in counts.items() if count == len(typed)]
        kinds = {self.kinds[node] for node in nodes}
        notes = self.note_steps if kinds & {NodeKind.ENTITY, NodeKind.ROW} else frozenset()
        return Shape(
            max(shared, default=None),
            notes.union(*[self.steps.get(node, ()) for node in {*nodes}]),
            ValueKind.TEXT if kinds == {NodeKind.VALUE} else ValueKind.THING,
            kinds == {NodeKind.MEDIATOR},
        )
