"""Batches for the networks. Each is a pure function of its number, so a run can resume anywhere."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from kbqa.evaluation.simplequestions import Tagged
from kbqa.models.inputs import OVERVIEW, PathText
from kbqa.query.schema import examples_text, spelled_out
from kbqa.training.domains import COMMON, VALUE_TYPES, Domain, WrittenRelation, fill, slots


class Example(NamedTuple):
    question: Tagged
    paths: tuple[str, ...]
    """The names of the right paths. There are none if no single fact answers the question."""
    offered: tuple[str, ...] = ()
    """All the relations that its subject has, where they are known."""


class Lesson(NamedTuple):
    """Questions, and the paths among which each must find its own."""

    examples: list[Example]
    paths: dict[str, PathText]
    clean: bool
    """Whether all other paths are surely wrong, so that it can also teach when to decline."""
    focused: bool = False
    """Whether each question must also be right among just its subject's relations."""


def reverse_name(name: str) -> str:
    return " ".join(step[1:] if step.startswith("^") else f"^{step}" for step in reversed(name.split(" ")))


class Corpus:
    """Real questions with their paths."""

    def __init__(self, examples: Sequence[Example], texts: Mapping[str, PathText], seed: int) -> None:
        self.examples = examples
        self.texts = {**{reverse_name(name): text.reversed() for name, text in texts.items()}, **texts}
        self._seed = seed
        self._epoch = (-1, 0)
        self._batches: list[list[Example]] = []
        self._by_source = defaultdict(list)
        for name in sorted({name for example in examples for name in example.paths}):
            self._by_source[self.texts[name].source].append(name)

    def batch(self, number: int, size: int) -> list[Example]:
        size = min(size, len(self.examples))
        epoch, place = divmod(number, len(self.examples) // size)
        if self._epoch != (epoch, size):
            self._epoch, self._batches = (epoch, size), self._deal(size, Random(f"{self._seed} {epoch}"))
        return self._batches[place]

    def _deal(self, size: int, random: Random) -> list[list[Example]]:
        """A batch runs as long as its longest question, so each holds questions of roughly one length."""
        examples = random.sample(self.examples, len(self.examples) // size * size)
        examples.sort(key=lambda example: len(example.question.text) * random.uniform(1, 1.3))
        batches = [examples[start : start + size] for start in range(0, len(examples), size)]
        random.shuffle(batches)
        return batches

    def lesson(self, number: int, size: int, random: Random) -> Lesson:
        examples = self.batch(number, size)
        names = list(dict.fromkeys(name for example in examples for name in example.paths))
        # The hardest wrong paths are the right one's reverse, and others from the same kind of subject.
        siblings = [random.choice(self._by_source[self.texts[name].source]) for name in names]
        reverses = [reverse_name(name) for name in names]
        names += random.sample(siblings, len(names) // 5) + random.sample(reverses, len(names) // 4)
        return Lesson(examples, {name: _thinned(self.texts[name], random) for name in names}, clean=False)

    def focused_lesson(self, number: int, size: int, random: Random) -> Lesson:
        """The wrong paths are those that the subjects really have, as they are when answering."""
        examples = self.batch(number, size)
        names = dict.fromkeys(name for example in examples for name in example.paths)
        rivals = Counter(name for example in examples for name in example.offered if name not in names)
        chosen = [*names, *(name for name, _ in rivals.most_common(len(names) // 2))]
        paths = {name: _thinned(self.texts[name], random) for name in chosen}
        return Lesson(examples, paths, clean=False, focused=True)


def _thinned(text: PathText, random: Random) -> PathText:
    """Graphs often say nothing of what is at a relation's ends, so one end is sometimes left out."""
    if random.random() < 0.1:
        return text._replace(source="")
    return text._replace(target="") if random.random() < 0.4 else text


def written_lesson(domain: Domain, size: int, random: Random) -> Lesson:
    """Questions on one domain, over one random way to spell its schema."""
    typed = random.random() < 0.5
    paths = {"overview": OVERVIEW}
    wordings = []
    for number, relation in enumerate(domain.relations):
        name, text = str(number), _written_text(domain, relation, typed, random)
        paths[name] = text
        wordings += [(wording, relation, name) for wording in relation.ask]
        if relation.ask_inverse:
            paths[f"^{name}"] = text.reversed()
            wordings += [(wording, relation, f"^{name}") for wording in relation.ask_inverse]
    examples = []
    for wording, relation, name in random.sample(wordings, min(size * 7 // 8, len(wordings))):
        backward = name.startswith("^")
        filler = (
            domain.some_object(relation, random) if backward else domain.some_name(relation.subject, random)
        )
        if backward and relation.object == "date" and random.random() < 0.5:
            filler = filler[:4]
        elif random.random() < 0.15 and len(short := filler.split()[-1]) > 3:
            filler = short
        examples.append(Example(fill(wording, [filler], random), (name,)))
    type = random.choice(list(domain.types))
    subject = domain.some_name(type, random)
    examples += [
        Example(fill(each, [subject], random), ("overview",)) for each in random.sample(COMMON.overview, 2)
    ]
    if typed:
        label, other = (
            random.choice(domain.types[each].labels) for each in (type, random.choice(list(domain.types)))
        )
        type_label = ((random.choice(("type", "type", "instance of")), True),)
        paths["type"] = PathText(random.choice((label, subject)), type_label, examples_text([label, other]))
        paths["^type"] = paths["type"].reversed()
        if random.random() < 0.5:
            examples.append(Example(fill(random.choice(COMMON.members), [f"{label}s"], random), ("^type",)))
        elif random.random() < 0.4:
            examples.append(Example(fill(random.choice(COMMON.kind), [subject], random), ("type",)))
    for wording in random.sample(domain.beyond + domain.off_topic, size // 8):
        fillers = [domain.some_filler(slot, random) for slot in slots(wording)]
        examples.append(Example(fill(wording, fillers, random), ()))
    return Lesson(examples, paths, clean=True)


def hard_lesson(domain: Domain, other: Domain, size: int, random: Random) -> Lesson:
    """With more on the two hardest things: the direction between like things, and absent relations."""
    lesson = written_lesson(domain, size, random)
    between_like = [
        (wording, name, relation.subject)
        for number, relation in enumerate(domain.relations)
        if relation.subject == relation.object and not relation.symmetric
        for name, wordings in ((str(number), relation.ask), (f"^{number}", relation.ask_inverse))
        for wording in wordings
    ]
    present = frozenset[str]().union(*(relation.label_stems() for relation in domain.relations))
    absent = [
        (wording, "absent", random.choice(list(domain.types)))
        for relation in other.relations
        if present.isdisjoint(relation.label_stems())
        for wording in relation.ask
    ]
    for options in (between_like, absent):
        for wording, name, type in random.sample(options, min(size // 5, len(options))):
            lesson.examples.append(Example(fill(wording, [domain.some_name(type, random)], random), (name,)))
    return lesson


def everyday_texts(domains: Sequence[Domain]) -> list[PathText]:
    """Each written relation once, by its first label and the types at its ends."""
    texts = {}
    for domain in domains:
        for relation in domain.relations:
            ends = (relation.subject, relation.object)
            source, target = (domain.types[end].labels[0] if end in domain.types else end for end in ends)
            label = spelled_out(relation.labels[0])
            texts[label] = PathText(source, ((label, True),), "" if target == "text" else target)
    return list(texts.values())


def _written_text(domain: Domain, relation: WrittenRelation, typed: bool, random: Random) -> PathText:
    def end(type: str, examples: list[str]) -> str:
        if random.random() < 0.08:
            return ""
        if type in VALUE_TYPES:
            return type
        return (
            random.choice(domain.types[type].labels)
            if typed and type in domain.types
            else examples_text(examples)
        )

    source = end(relation.subject, [domain.some_name(relation.subject, random) for _ in range(2)])
    target = end(relation.object, [domain.some_object(relation, random) for _ in range(2)])
    if relation.inverse_labels and random.random() < 0.2:
        label = (spelled_out(random.choice(relation.inverse_labels)), False)
    else:
        label = (spelled_out(random.choice(relation.labels)), not relation.symmetric or random.random() < 0.6)
    if random.random() < 0.08:
        # As if through a mediator, whose second relation repeats the first or only says "value".
        second = random.choice((label[0], label[0], "value", relation.object.replace("_", " ")))
        return PathText(source, (label, (second, label[1])), target)
    return PathText(source, (label,), target)
