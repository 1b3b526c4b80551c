"""Finds the types, relations and things that the notation names. Relations may share a label."""

from kbqa import names
from kbqa.errors import InputError
from kbqa.parsing.missing import MISSING, MISSING_STEP
from kbqa.phrasing import inflected
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.query.notes import askable_notes
from kbqa.query.ontology import SUBCLASS_OF
from kbqa.query.schema import spelled_out
from kbqa.store.protocol import NodeKind, Step
from kbqa.values import ValueType
from kbqa.vocabulary import Role, property_of, role_of

Sample = frozenset[int]
"""The nodes that an expression would give without its conditions."""

_MISSING = "MISSING"
_UNKNOWN = frozenset({MISSING})


def slug(label: str) -> str:
    return "_".join(names.words(spelled_out(label)))


class Resolver:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._graph, self._index = executor, executor.graph, executor.index
        self._ontology = self._index.ontology
        self._relations: dict[str, list[int]] = {}
        for key, relation in self._index.relations.items():
            self._relations.setdefault(slug(relation.label), []).append(key)
        self._notes = {slug(each.label): key for key, each in askable_notes(self._graph).items()}

    def things(self, name: str, among: Sample) -> tuple[t.Expression, Sample]:
        if name == _MISSING:
            return t.Things((MISSING,)), _UNKNOWN
        key = names.key_of(names.words(name))
        found = [
            each
            for each in self._graph.named([key]).get(key, ())
            if names.key_of(names.words(each.name)) == key
        ]
        entities = [each for each in found if each.kind is not NodeKind.VALUE]
        keys = frozenset(
            each.node for each in [each for each in found if each.node in among] or entities or found
        )
        if not keys:
            raise InputError(f"Nothing in the graph is called {name!r}.")
        return t.Things(tuple(sorted(keys))), keys

    def subjects(self, things: t.Things) -> tuple[t.Expression, Sample]:
        """No step leads forwards from a value, so one that stands in a single fact means its subject."""
        key, *others = things.keys
        is_value = not others and key != MISSING and self._graph.nodes([key])[key].kind is NodeKind.VALUE
        counts = self._graph.steps([key])[key] if is_value else {}
        if sum(counts.values()) == 1 and (keys := self._keys(t.Follow(things, tuple(counts)))):
            return t.Things(tuple(keys)), keys
        return things, frozenset(things.keys)

    def instances(self, label: str, this: Sample | None) -> tuple[t.Expression, Sample]:
        """`this` is for the message, since the label may have been meant as a relation."""
        if label == _MISSING:
            return t.Instances((MISSING,)), _UNKNOWN
        noun = label.strip("_").replace("_", " ")
        spellings = {
            names.key_of(names.words(each)) for each in (noun, inflected(noun, True), inflected(noun, False))
        }
        for match in sorted(each.node for found in self._graph.named(spellings).values() for each in found):
            if members := self._keys(t.Instances((match,))):
                return t.Instances((match,)), members
        known = f" Here, the relations are: {self._labels_of(this)}." if this else ""
        raise InputError(f"The graph has no type {label!r}.{known}")

    def owners(self, label: str) -> tuple[t.Expression, Sample]:
        if label.strip("_") not in self._relations:
            raise InputError(f"The graph has no relation {label!r}.")
        owners = t.Owners(Step(self._relations[label.strip("_")][0], True))
        return owners, self._keys(owners)

    def has_step(self, sample: Sample, label: str) -> bool:
        return label in (_MISSING, "name", *self._notes) or bool(self._options(sample, label, True))

    def step(
        self, sample: Sample, label: str, forward: bool, is_claim: bool, owner: str = ""
    ) -> tuple[Step, Sample]:
        """`owner` is the type at the far end of a backward step."""
        if label == _MISSING:
            return MISSING_STEP, _UNKNOWN
        options = self._options(sample, label, forward)
        if owner:
            members = self.instances(owner, None)[1]
            options = {step: ends for step, ends in options.items() if ends & members}
        if len(options) > 1 and all(property_of(self._ontology.ids[step.relation]) for step in options):
            options = {step: ends for step, ends in options.items() if self.are_mediators(ends) == is_claim}
        if not options and label == "name":
            return self._name_step(), frozenset()
        if not options and forward and label in self._notes:
            return Step(self._notes[label], True), frozenset()
        if len(options) != 1:
            problem = "Several relations are" if options else "No relation here is"
            raise InputError(f"{problem} called {label!r}. There are: {self._labels_of(sample)}.")
        return options.popitem()

    def are_mediators(self, sample: Sample) -> bool:
        kinds = self._graph.records(sorted(sample - _UNKNOWN))["kind"]
        return bool(len(kinds) and (kinds == NodeKind.MEDIATOR).all())

    def are_texts(self, expression: t.Expression, sample: Sample) -> bool:
        if isinstance(expression, t.Follow) and self._ontology.is_note(expression.path[0].relation):
            return True
        types = self._graph.records(sorted(sample - _UNKNOWN))["type"]
        return bool(len(types) and (types == ValueType.TEXT).all())

    def _options(self, sample: Sample, label: str, forward: bool) -> dict[Step, Sample]:
        """A relation that none of the nodes has will do if no other has its label."""
        steps = [Step(key, forward) for key in self._relations.get(label.strip("_"), ())]
        starts = t.Things(tuple(sample - _UNKNOWN))
        reached = {step: self._keys(t.Follow(starts, (step,), to_mediators=True)) for step in steps}
        if (had := {step: ends for step, ends in reached.items() if ends}) or label == "name":
            return had
        possible = {
            step: self._keys(t.Owners(step.reversed())) for step in steps if self._may_have(sample, step)
        }
        is_statement = self.are_mediators(sample)
        return {
            step: ends
            for step, ends in possible.items()
            if self.are_mediators(self._keys(t.Owners(step))) == is_statement
        }

    def _may_have(self, sample: Sample, step: Step) -> bool:
        """Unless types say otherwise."""
        own, others = self._types(sample), self._types(self._keys(t.Owners(step)))
        return sample == _UNKNOWN or not (own and others) or not own.isdisjoint(others)

    def _types(self, sample: Sample) -> Sample:
        things = t.Things(tuple(sample - _UNKNOWN))
        steps = [Step(key, True) for key in self._ontology.type_relations]
        types = frozenset[int]().union(*(self._keys(t.Follow(things, (step,))) for step in steps))
        return types | self._keys(t.Follow(t.Things(tuple(types)), (Step(SUBCLASS_OF, True),)))

    def _name_step(self) -> Step:
        return Step(
            min(key for id, key in self._graph.relation_keys.items() if role_of(id) is Role.NAME), True
        )

    def _labels_of(self, sample: Sample) -> str:
        steps = {step for own in self._graph.steps(sample - _UNKNOWN).values() for step in own}
        labels = ((slug(self._index.relations[key].label), forward) for key, forward in steps)
        return ", ".join(sorted({label if forward else f"inv({label})" for label, forward in labels}))

    def _keys(self, expression: t.Expression) -> Sample:
        return frozenset(self._executor.keys(expression).tolist())
