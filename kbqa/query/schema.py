"""What a graph's relations mean, worked out from their names and from a few of their facts."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from statistics import median_low
from typing import NamedTuple

from kbqa import names, phrasing
from kbqa.abbreviations import unabbreviated
from kbqa.english import AUXILIARIES, content_stems, is_mutual, stem
from kbqa.ids import FREEBASE, readable_name, relation_words
from kbqa.models.inputs import PathText
from kbqa.query.booleans import in_words
from kbqa.query.header_wordings import grid_row, without_unit
from kbqa.query.standard_labels import standard_wordings
from kbqa.query.tree import Path
from kbqa.store.protocol import Details, Node, NodeKind, Relation, Snapshot, Step
from kbqa.values import ValueKind, kind_of, read_value
from kbqa.values.units import unit_of_label

_MAX_WORDINGS = 8
_DIGIT = re.compile(r"\d")
_KINDS_OF_NAME = ("first", "last", "given", "family", "birth", "middle", "full", "short", "common")


class End(NamedTuple):
    """What stands at one end of a relation."""

    text: str
    """A type, a kind of value, or two examples."""
    kind: ValueKind
    type: str = ""
    """The type of most of them, if there is one."""
    can_answer: bool = True
    """False where only mediators stand."""
    sample: str = ""
    """The names of some of them."""
    noun: str = ""
    """What a sentence calls one of them: a type that all have."""
    unit: str = ""
    usual: Decimal = Decimal()
    """The median size of some of them, if they are numbers."""


class Profile(NamedTuple):
    relation: Relation
    wordings: tuple[str, ...]
    """Its label first, then its other names."""
    subjects: End
    objects: End
    echoes_name: bool
    """Whether its objects only repeat the subject's name, or a part of it, as a surname column does."""
    is_symmetric: bool
    is_identifier: bool = False
    """Whether its objects look like numbers, and are a table's keys."""


class Schema:
    """Profiles of one snapshot version's relations, each made when it is first needed."""

    def __init__(
        self,
        relations: Mapping[int, Relation] = {},
        identifiers: Collection[int | None] = (),
        sole_type: str = "",
        nouns: Mapping[str, str] = {},
    ) -> None:
        """`sole_type` is that of a graph's only table. It is a file's name, which may say little."""
        self.profiles: dict[int, Profile] = {}
        self.to_mediators: set[Step] = set()
        self.directed: dict[str, tuple[int, ...]] = {}
        """By the stem of their verb, the relations whose direction no type tells: both ends are alike."""
        self.relations, self.identifiers, self.sole_type = relations, identifiers, sole_type
        self._nouns = nouns

    def noun(self, type: str) -> str:
        """What one member is called, given the label of its type."""
        return self._nouns.get(type) or spelled_out(type)

    def type_wording(self, type: str) -> str:
        """The noun as the networks read it."""
        return unabbreviated(self.noun(type))

    def learn(self, graph: Snapshot, relations: Collection[int]) -> None:
        if all(map(self.profiles.__contains__, relations)):
            return
        new = [key for key in relations if key not in self.profiles]
        found = graph.relations([key for key in new if key not in self.relations])
        found |= {key: self.relations[key] for key in new if key in self.relations}
        keys = {key for relation in found.values() for pair in relation.examples for key in pair}
        nodes, details = graph.nodes(keys), graph.details(keys)
        for key, relation in found.items():
            ends = ((True, relation.mediator_objects), (False, relation.mediator_subjects))
            self.to_mediators.update(Step(key, forward) for forward, has_some in ends if has_some)
            profile = self._profile(relation, nodes, details)
            if verb := _directed_verb(profile):
                self.directed[verb] = (*self.directed.get(verb, ()), key)
            self.profiles[key] = profile

    def _profile(
        self, relation: Relation, nodes: Mapping[int, Node], details: Mapping[int, Details]
    ) -> Profile:
        subjects, objects = (
            _describe_end([nodes[pair[side]] for pair in relation.examples], details, self) for side in (0, 1)
        )
        if not relation.examples:  # an alias or a description
            subjects, objects = End("", ValueKind.THING), End("", ValueKind.TEXT)
        if type := freebase_type(relation.id):
            subjects = subjects._replace(text=type, type=type, noun=type)
        if objects.kind in (ValueKind.NUMBER, ValueKind.YEAR):
            values = [read_value(nodes[key].label, nodes[key].term.datatype) for _, key in relation.examples]
            unit = next((each.unit for each in values if each.unit), unit_of_label(relation.label))
            sizes = [abs(each.magnitude) for each in values if each.magnitude]
            objects = objects._replace(unit=unit, usual=median_low(sizes or [Decimal()]))
        return Profile(
            relation,
            _wordings(relation),
            subjects,
            objects,
            all(_echoes(nodes[subject], nodes[object]) for subject, object in relation.examples),
            is_mutual(spelled_out(relation.label)),
            relation.key in self.identifiers and objects.kind in (ValueKind.NUMBER, ValueKind.YEAR),
        )

    def source(self, step: Step) -> End:
        profile = self.profiles[step.relation]
        return profile.subjects if step.forward else profile.objects

    def target(self, step: Step) -> End:
        profile = self.profiles[step.relation]
        return profile.objects if step.forward else profile.subjects

    def reaches_mediators(self, step: Step) -> bool:
        return step in self.to_mediators

    def texts(self, path: Path) -> list[PathText]:
        """The path by its labels, and again for each other name of one of its relations."""
        labels = [(self.profiles[step.relation].wordings[0], step.forward) for step in path]
        variants = [labels]
        for at, step in enumerate(path):
            others = self.profiles[step.relation].wordings[1:]
            variants += [[*labels[:at], (wording, step.forward), *labels[at + 1 :]] for wording in others]
        source, target = self.source(path[0]).text, self.target(path[-1]).text
        return [PathText(source, tuple(variant), target) for variant in variants]

    def labels(self, path: Path) -> tuple[tuple[str, bool], ...]:
        """Each step's label and direction, less a step that repeats the one before."""
        labels = [(self.profiles[relation].relation.label, forward) for relation, forward in path]
        return tuple(dict.fromkeys(labels))

    def name(self, path: Path) -> str:
        """The path by its ids."""
        return " ".join([step_name(self.profiles[key].relation, forward) for key, forward in path])


def step_name(relation: Relation, forward: bool) -> str:
    return relation.id if forward else f"^{relation.id}"


def freebase_type(relation_id: str) -> str:
    """A Freebase relation's id spells the type of its subjects. Other ids give the empty string."""
    if not relation_id.startswith(FREEBASE):
        return ""
    parts = relation_id.removeprefix(FREEBASE).partition("..")[0].split(".")[-3:-1]
    return " ".join(dict.fromkeys("_".join(parts).split("_")))


def text_of_id(relation_id: str) -> PathText:
    """A relation in words, without any help from a graph."""
    return PathText(freebase_type(relation_id), ((relation_words(relation_id), True),), "")


def examples_text(labels: Iterable[str]) -> str:
    return ", ".join(" ".join(label.split()[:3]) for label in list(dict.fromkeys(labels))[:2])


@lru_cache(maxsize=4096)
def spelled_out(label: str) -> str:
    """Labels are often column headers, such as `unitPrice` or `unit_price`."""
    return label.lower() if " " in label else relation_words(label)


@lru_cache(maxsize=65_536)
def label_stems(label: str) -> frozenset[str]:
    return content_stems(names.words(unabbreviated(spelled_out(label))))


def label_wordings(relation: Relation) -> tuple[str, ...]:
    """Its label as the networks read it comes first. A question may also spell it as it is stored."""
    stored = spelled_out(relation.label)
    wordings = [*standard_wordings(relation), *grid_row(stored), unabbreviated(stored), stored]
    return tuple(dict.fromkeys([*wordings, *without_unit(unabbreviated(stored))]))


def _wordings(relation: Relation) -> tuple[str, ...]:
    from_id = [relation_words(relation.id)] if readable_name(relation.id) else []
    labels = [*label_wordings(relation), *map(spelled_out, (*relation.aliases[:_MAX_WORDINGS], *from_id))]
    # A "supplier name" column is asked about as the supplier.
    shorter = [labels[0].removesuffix(" name")] if not labels[0].startswith(_KINDS_OF_NAME) else []
    description = [relation.description] if relation.description else []
    return tuple(dict.fromkeys([*labels, *shorter, *description]))


def _directed_verb(profile: Profile) -> str:
    label, ends = profile.wordings[0], (profile.subjects, profile.objects)
    are_alike = ends[0].noun == ends[1].noun and all(end.kind is ValueKind.THING for end in ends)
    if not are_alike or profile.is_symmetric or phrasing.is_noun(label):
        return ""
    return next((stem(word) for word in names.words(label) if word not in AUXILIARIES), "")


def _describe_end(nodes: Sequence[Node], details: Mapping[int, Details], schema: Schema) -> End:
    named = [node for node in nodes if node.kind != NodeKind.MEDIATOR and node.label != _opaque_id(node)]
    if not named:
        return End("", ValueKind.THING, can_answer=any(node.kind != NodeKind.MEDIATOR for node in nodes))
    kinds = Counter(map(_kind, named))
    kind = kinds.most_common(1)[0][0]
    if kind == ValueKind.YEAR and kinds[ValueKind.NUMBER]:
        kind = ValueKind.NUMBER
    if kind >= ValueKind.NUMBER:
        return End(kind.name.lower(), kind)
    types = Counter(type for node in named if node.key in details for type in details[node.key].types)
    common = [
        type for type, count in types.most_common() if 2 * count > len(named) and type.lower() not in _ANY
    ]
    labels = list(dict.fromkeys(node.label for node in named))
    sample = " ".join(label[:40] for label in labels)
    noun = schema.noun(common[0]) if common and types[common[0]] >= len(named) else ""
    if common and common[0] != schema.sole_type:
        wording = schema.type_wording(common[0])
        return End(wording, kind, wording, sample=sample, noun=noun)
    # Names often hold their type: Oxford University, Hotel Miramar.
    counts = Counter(word for label in labels for word in set(names.words(label)) if word.isalpha())
    shared = sorted(word for word, count in counts.items() if count >= max(3, len(labels) / 4))
    return End(examples_text(labels), kind, " ".join(shared), sample=sample, noun=noun)


_ANY = frozenset({"thing", "topic", "resource", "item", "named individual", "agent", "entity"})
"""Types that nearly everything has, and that therefore describe nothing."""


def _opaque_id(node: Node) -> str | None:
    opaque = node.kind == NodeKind.ENTITY and readable_name(node.term.text) is None
    return node.term.text if opaque else None


def _kind(node: Node) -> ValueKind:
    """Some graphs make entities of their years."""
    if node.kind != NodeKind.VALUE and not _DIGIT.search(node.label):
        return ValueKind.THING
    kind = kind_of(in_words(node.label, node.term.datatype))
    return kind if node.kind == NodeKind.VALUE or kind >= ValueKind.YEAR else ValueKind.THING


def _echoes(subject: Node, object: Node) -> bool:
    is_text = object.kind == NodeKind.VALUE and kind_of(object.label) == ValueKind.TEXT
    return subject.key == object.key or (is_text and f" {object.label} " in f" {subject.label} ")
