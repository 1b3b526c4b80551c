"""The types and relations that questions can be about, from a bounded sample of the graph."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from kbqa import names
from kbqa.completing.labels import LabelIndex, label_of, noun_of
from kbqa.completing.mentions import can_be_typed
from kbqa.namesakes import has_name
from kbqa.parsing.one_fact.paths import Paths
from kbqa.phrasing import plural_noun
from kbqa.query.schema import Profile, spelled_out
from kbqa.store.protocol import Node, NodeKind, Relation, Snapshot, Step
from kbqa.suggesting.facts import is_unspeakable
from kbqa.tables import stored_tables
from kbqa.vocabulary import OWL, RDFS, Role, role_of

SEVERAL = 1.5
"""The mean number of facts at one end of a relation from which its things count as having several."""
_SAMPLED_FACTS, _MAX_TYPES = 4000, 200
_FEW_RELATIONS = 100
_MEMBERS, _MAX_COLUMNS, _ENDS = 32, 24, 64
_LEAST_SHARE = 0.3
"""Of a type's members that have a relation."""
_EXAMPLES, _TRIED_EXAMPLES, _SHORT_NAME = 3, 9, 24


class Type(NamedTuple):
    key: int
    label: str
    noun: str
    members: int


class Column(NamedTuple):
    """A relation that many of a type's members have."""

    profile: Profile
    ends: dict[Node, Collection[Step]]
    """Those of a sample of members, each with its own steps."""
    recurs: bool
    """Whether members share their ends."""
    is_single: bool
    """Whether no member has several."""


class Outline:
    """Of one version of a graph. Its relations and types are in order, the commonest first."""

    def __init__(self, graph: Snapshot, paths: Paths) -> None:
        self.schema, self._to_members = paths.schema, sorted(paths.type_steps)
        self._external_ids = paths.implied.external_ids
        relations = sorted(paths.index.relations.values(), key=lambda each: (-each.facts, each.id))
        self.relations = {each.key: each for each in relations if _is_about_things(each)}
        self.is_small = len(self.relations) <= _FEW_RELATIONS
        self.types = self._types(graph, paths)
        self.nouns = {type.label: type.noun for type in self.types.values()}
        named = ((key, name) for key, each in self.relations.items() for name in (each.label, *each.aliases))
        self.relation_labels = LabelIndex((key, spelled_out(name)) for key, name in named)
        self.type_labels = LabelIndex((key, plural_noun(type.noun)) for key, type in self.types.items())
        self._types_with: dict[int, list[int]] = {}

    def profiles(self, graph: Snapshot, relations: Collection[int]) -> list[Profile]:
        """Of those that can be asked about."""
        keys = [key for key in relations if not self._external_ids.is_unasked(key, set())]
        self.schema.learn(graph, keys)
        profiles = (self.schema.profiles[key] for key in keys)
        return [
            each
            for each in profiles
            if label_of(each) and each.objects.can_answer and not is_unspeakable(each)
        ]

    def types_with(self, graph: Snapshot, relation: int) -> list[int]:
        """Those of its subjects, the commonest first."""
        if relation not in self._types_with:
            subjects = {subject for subject, _ in self.relations[relation].examples}
            pairs = (graph.pairs(step.reversed(), subjects, 4 * len(subjects)) for step in self._to_members)
            counts = Counter(type for some in pairs for _, type in some if type in self.types)
            self._types_with[relation] = sorted(
                counts, key=lambda type: (-counts[type], self.types[type].label)
            )
        return self._types_with[relation]

    def members(self, graph: Snapshot, type: int) -> dict[int, Node]:
        """A few."""
        pairs = (graph.pairs(step, [type], _MEMBERS) for step in self._to_members)
        return graph.nodes({member for some in pairs for _, member in some})

    def columns(self, graph: Snapshot, members: Collection[int]) -> list[Column]:
        counts = Counter(key for own in graph.steps(members).values() for key, forward in own if forward)
        common = [key for key in self.relations if counts[key] >= max(_LEAST_SHARE * len(members), 1)]
        return [_column(graph, profile, members) for profile in self.profiles(graph, common[:_MAX_COLUMNS])]

    def _types(self, graph: Snapshot, paths: Paths) -> dict[int, Type]:
        keys = set(graph.node_keys([table.type for table in stored_tables(graph)]).values())
        for step in self._to_members:
            sampled = graph.pairs(step.reversed(), None, _SAMPLED_FACTS)
            keys.update(type for _, type in (*sampled, *paths.index.relations[step.relation].examples))
        nodes = graph.foremost(keys - {*paths.index.ontology.software_classes}, _MAX_TYPES)
        types = (Type(node.key, spelled_out(node.label), self._noun(node), node.prominence) for node in nodes)
        return {type.key: type for type in types if type.noun}

    def _noun(self, type: Node) -> str:
        """A graph's only table is named after its file, which may be "sheet1", or a column's header."""
        noun = noun_of(self.schema.type_wording(type.label)) if has_name(type) else ""
        if type.label != self.schema.sole_type:
            return noun
        return "row" if noun in ("", *(spelled_out(each.label) for each in self.relations.values())) else noun


def examples_among(nodes: Iterable[Node], graph: Snapshot) -> tuple[str, ...]:
    """A few short and prominent names that no other thing has."""

    def order(node: Node) -> tuple[bool, int, str]:
        return len(node.label) > _SHORT_NAME, -node.prominence, node.label

    tried = sorted(filter(is_nameable, {*nodes}), key=order)[:_TRIED_EXAMPLES]
    keys = {node: names.key_of(names.words(node.label)) for node in tried}
    named = graph.named(keys.values())
    things = {key: {each.node for each in named[key] if each.kind != NodeKind.VALUE} for key in named}
    sole = [node.label for node, key in keys.items() if key in things and things[key] <= {node.key}]
    return tuple(sole[:_EXAMPLES])


def is_nameable(node: Node) -> bool:
    return has_name(node) and len(node.label) > 1 and can_be_typed(node.label)


def _is_about_things(relation: Relation) -> bool:
    """Types and axioms are not."""
    return role_of(relation.id) is not Role.TYPE and not relation.id.startswith((RDFS, OWL))


def _column(graph: Snapshot, profile: Profile, members: Collection[int]) -> Column:
    step = Step(profile.relation.key, True)
    facts = graph.pairs(step, members, _ENDS)
    nodes = graph.nodes({end for _, end in facts})
    steps = graph.steps(nodes)
    recurs = sum(own[step.reversed()] for own in steps.values()) >= SEVERAL * len(steps)
    is_single = len({member for member, _ in facts}) == len(facts)
    return Column(profile, {node: steps[key] for key, node in nodes.items()}, recurs, is_single)
