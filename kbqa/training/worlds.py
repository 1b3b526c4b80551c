"""Graphs with words for their relations, from which harder questions are composed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from kbqa import names
from kbqa.english import EMPTY_WORDS
from kbqa.query.schema import spelled_out
from kbqa.store.protocol import UNLIMITED, NodeKind, Snapshot, Step
from kbqa.training.domains import VALUE_TYPES, Domain, WrittenRelation
from kbqa.training.invented_graphs import BASE, InventedGraph, Shape, Thing
from kbqa.training.lessons import reverse_name
from kbqa.training.phrases import WrittenPhrases
from kbqa.vocabulary import RDFS, Role, role_of


@dataclass(eq=False)
class Side:
    """A relation, seen from one of its ends."""

    paths: list[str]
    """Its names as `Schema.name` gives them. There are none if the stored graph lacks it."""
    ends: dict[Thing, list[Thing]]
    nouns: Sequence[str]
    """For the other end."""
    predicates: Sequence[str]
    asks: Sequence[str]
    ordering: WrittenPhrases
    back: "Side" = field(init=False, repr=False)

    @property
    def end_type(self) -> str:
        return next(iter(self.back.ends)).type

    @property
    def is_loop(self) -> bool:
        return self.end_type == self.back.end_type

    @property
    def is_many(self) -> bool:
        return sum(map(len, self.ends.values())) > 1.2 * len(self.ends)


@dataclass
class World:
    sides: dict[str, Side] = field(default_factory=dict)
    """By `type.label`, with ^ before it for the object's side."""
    type_nouns: dict[str, Sequence[str]] = field(default_factory=dict)
    sides_of: dict[Thing, list[Side]] = field(default_factory=lambda: defaultdict(list))

    def add(
        self,
        name: str,
        facts: Iterable[tuple[Thing, Thing]],
        paths: tuple[list[str], list[str]],
        phrases: WrittenPhrases,
        asks: tuple[Sequence[str], Sequence[str]],
    ) -> None:
        there = Side(paths[0], {}, phrases.nouns, phrases.subject, asks[0], phrases)
        back = Side(paths[1], {}, phrases.inverse_nouns, phrases.object, asks[1], WrittenPhrases())
        there.back, back.back = back, there
        for subject, object in facts:
            there.ends.setdefault(subject, []).append(object)
            back.ends.setdefault(object, []).append(subject)
        if there.ends:
            self.sides |= {name: there, f"^{name}": back}
        for side in (there, back):
            for thing in side.ends:
                self.sides_of[thing].append(side)


class TangledGraph(InventedGraph):
    """With what makes real graphs harder: relations that several types share, mirrored ones, and things
    that are named by plain words."""

    def __init__(self, domain: Domain, shape: Shape, random: Random) -> None:
        self.world = World()
        self._shared: dict[tuple[str, str], str] = {}
        super().__init__(domain, shape, random)
        self.world.type_nouns = {
            type: [self.type_labels[type]] * 3 + each.labels for type, each in domain.types.items()
        }
        for relation in self.left_out:
            self._describe(relation, list(self._pairs(relation)), [])
        if random.random() < 0.5:
            self._add_plain_names()

    def _store(self, id: str, relation: WrittenRelation, facts: list[tuple[Thing, Thing]]) -> list[str]:
        random, ends = self._random, (relation.subject, relation.object)
        label = random.choice(relation.labels[:1] + relation.labels)
        is_only = sum((each.subject, each.object) == ends for each in self.relations) == 1
        if is_only and relation.object in self.things.keys() - {"person", ends[0]} and random.random() < 0.4:
            label = self.type_labels[relation.object]
        if random.random() < 0.2:
            steps = super()._store(id, relation, facts)
            self._describe(relation, facts, [steps])
            return steps
        id = self._shared.setdefault((label, relation.object), id)
        self.labels.append(label)
        self._store_plainly(id, label, facts)
        stored, back = [[id]], None
        if relation.inverse_labels and all(object.id for _, object in facts) and random.random() < 0.3:
            back = [f"{id}/mirror"]
            self._store_plainly(back[0], relation.inverse_labels[0], [pair[::-1] for pair in facts])
        self._describe(relation, facts, stored + ([[f"^{id}"]] if relation.symmetric else []), back)
        return [id]

    def _store_plainly(self, id: str, label: str, facts: list[tuple[Thing, Thing]]) -> None:
        self._add(id, RDFS + "label", Thing(None, label, ""))
        for subject, object in facts:
            assert subject.id is not None
            self._add(subject.id, id, object)

    def _describe(
        self,
        relation: WrittenRelation,
        facts: list[tuple[Thing, Thing]],
        stored: list[list[str]],
        mirror: list[str] | None = None,
    ) -> None:
        there = [" ".join(steps) for steps in stored]
        back = mirror or list(map(reverse_name, there))
        phrases = self.domain.phrases[relation.name]
        if relation.symmetric:
            phrases = phrases.model_copy(update={"inverse_nouns": phrases.nouns, "object": phrases.subject})
        asks = (relation.ask, relation.ask if relation.symmetric else relation.ask_inverse)
        self.world.add(relation.name, facts, (there, back), phrases, asks)

    def _add_plain_names(self) -> None:
        random = self._random
        words = sorted({word for each in self.relations for ask in each.ask for word in names.words(ask)})
        things = [thing for thing in self.world.sides_of if thing.id]
        label = random.choice(("topic", "tag", "code", "keyword", "nickname", "short name", "title"))
        for number, word in enumerate(random.sample(words, len(words) // 6)):
            id = None if self.shape == "table" else f"{BASE}word/{number}"
            if id:
                self._add(id, RDFS + "label", Thing(None, word, ""))
            self._store_plainly(f"{BASE}tag", label, [(random.choice(things), Thing(id, word, ""))])


def real_world(graph: Snapshot, asks: Mapping[str, Sequence[str]], domains: Sequence[Domain]) -> World:
    """A stored graph, worded by its labels, by written relations of those labels, and by real questions."""
    written: dict[str, WrittenPhrases] = {}
    for domain in domains:
        for relation in domain.relations:
            if relation.object not in VALUE_TYPES:
                written |= dict.fromkeys(map(spelled_out, relation.labels[:2]), domain.phrases[relation.name])
    relations = [each for each in graph.relations().values() if role_of(each.id) is Role.FACT]
    pairs = {each.key: graph.pairs(Step(each.key, True), None, UNLIMITED) for each in relations}
    keys = {key for facts in pairs.values() for pair in facts for key in pair}
    details = graph.details(keys)
    things = {
        key: Thing(node.term.text, node.label, (details[key].types or ("",))[0] if key in details else "")
        for key, node in graph.nodes(keys).items()
        if node.kind == NodeKind.ENTITY and node.label != node.term.text
    }
    world = World(type_nouns={each.type: [each.type] for each in things.values() if each.type})
    for each in relations:
        facts = [(things[a], things[b]) for a, b in pairs[each.key] if a in things and b in things]
        phrases = _phrases_of([each.label, *each.aliases[:4]], written.get(each.label, WrittenPhrases()))
        both = ([each.id], [f"^{each.id}"])
        world.add(each.id, facts, both, phrases, (asks.get(each.id, ()), asks.get(f"^{each.id}", ())))
    return world


def _phrases_of(labels: Sequence[str], written: WrittenPhrases) -> WrittenPhrases:
    nouns, predicates = list(written.nouns), list(written.subject)
    for label in (labels[0], *labels):
        words = label.split()
        if words[0] in ("is", "was", "has"):
            predicates.append(f"{label} {{}}")
        elif words[-1] in EMPTY_WORDS:
            predicates.append(f"{label} {{}}" if words[0].endswith("s") else f"is {label} {{}}")
        elif not words[-1].endswith("ed"):
            nouns.append(label)
    return WrittenPhrases(
        nouns=nouns,
        subject=predicates or [f"has the {noun} {{}}" for noun in nouns],
        object=[*written.object, *(f"is the {noun} of {{}}" for noun in nouns[:2])],
    )
