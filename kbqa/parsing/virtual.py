"""Relations that the graph lacks, shown to the parser for one question as if it had them."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple

from kbqa.linking.question import Question, Span
from kbqa.models.parser_inputs import LABEL_PIECES, Encoded, Sort
from kbqa.parsing.items import Item
from kbqa.parsing.labels import Labels
from kbqa.parsing.lazy_mapping import LazyMapping
from kbqa.parsing.schema import SchemaGraph, Shape
from kbqa.query.schema import End, Profile, label_stems
from kbqa.store.protocol import Relation, Step
from kbqa.values import ValueKind

_FIRST_KEY = -(2**30)
"""Below those of the properties that only axioms mention."""


class Virtual(NamedTuple):
    label: str
    start: Shape
    end: Shape
    is_yes_or_no: bool = False


def virtual_key(number: int) -> int:
    return _FIRST_KEY - 3 * number


def answer_key(relation: int, is_yes: bool) -> int:
    """Of the node that stands for its yes or its no."""
    return relation - 1 - is_yes


def is_virtual(key: int) -> bool:
    return key <= _FIRST_KEY


class Additions(NamedTuple):
    relations: Mapping[int, Virtual]
    spans: Sequence[Span]
    """The words that speak of them, and so name nothing else."""
    types: Mapping[Span, int] = {}
    """Words that stand for a type of the graph."""
    nouns: Mapping[Span, str] = {}
    """What the parser is to read in the place of some words, and of the label that they spell."""
    hidden: frozenset[int] = frozenset()
    """Relations of the graph."""

    def schema(self, plain: SchemaGraph) -> SchemaGraph:
        """A copy, which is not to learn any more."""
        schema, ends = copy(plain), dict[Step, Shape]()
        schema.profiles, profiles = copy(plain.profiles), dict(plain.profiles.profiles)
        schema.relations, schema.choices = dict(plain.relations), dict(plain.choices)
        for key, virtual in self.relations.items():
            forward = Step(key, True)
            ends[forward] = virtual.end._replace(steps=virtual.end.steps | {forward.reversed()})
            ends[forward.reversed()] = virtual.start._replace(steps=virtual.start.steps | {forward})
            profiles[key] = _profile(key, virtual)
            schema.relations[key] = profiles[key].relation
            if virtual.is_yes_or_no:
                schema.choices[key] = answer_key(key, True), answer_key(key, False)
        steps = dict.fromkeys([*plain.ends, *ends])
        schema.ends = LazyMapping(
            steps, lambda step: self._widened(ends.get(step) or plain.ends[step]), len(steps)
        )
        schema.profiles.profiles = profiles
        return schema

    def items(self, plain: Sequence[Item]) -> list[Item]:
        """In the order of their sorts, as the parser has always seen them."""
        items = [each._replace(shape=self._widened(each.shape)) for each in plain if not self._hides(each)]
        spans = {key: span for span, key in self.types.items()}
        items = [
            each._replace(span=spans[each.key]) if each.sort is Sort.TYPE and each.key in spans else each
            for each in items
        ]
        for key, virtual in self.relations.items():
            items.append(Item(Sort.RELATION, virtual.label, key))
            shape = Shape(None, frozenset({Step(key, False)}), ValueKind.TEXT)
            for is_yes in (True, False) * virtual.is_yes_or_no:
                items.append(
                    Item(Sort.CHOICE, "yes" if is_yes else "no", key, (answer_key(key, is_yes),), shape)
                )
        return sorted(items, key=lambda each: each.sort)

    def respell(self, encoded: Encoded, items: Sequence[Item], question: Question, labels: Labels) -> None:
        """Changes `encoded` in place. The question keeps its length, so every span still holds."""
        for span, noun in self.nouns.items():
            own, places = labels.of(noun).pieces[:LABEL_PIECES], question.pieces_of(span)
            padded = [*labels.of("the").pieces * len(places), *own][-len(places) :]
            encoded.words[len(items) + places.start : len(items) + places.stop, 0, 0] = padded
            for row, item in enumerate(items):
                if is_virtual(item.key) and label_stems(item.label) == label_stems(question.as_typed(span)):
                    encoded.words[row, 0] = [*own, *[0] * (LABEL_PIECES - len(own))]

    def _hides(self, item: Item) -> bool:
        if item.sort is Sort.RELATION:
            return item.key in self.hidden or any(
                label_stems(item.label) == label_stems(each.label) for each in self.relations.values()
            )
        is_inside = item.span is not None and any(span.holds(item.span) for span in self.spans)
        is_guess = bool(
            item.span and item.link and item.link.share < 1 and any(map(item.span.overlaps, self.spans))
        )
        return item.sort is not Sort.TYPE and (is_inside or is_guess)

    def _widened(self, shape: Shape) -> Shape:
        steps = {
            Step(key, forward)
            for key, virtual in self.relations.items()
            for forward, own in ((True, virtual.start), (False, virtual.end))
            if _are_alike(shape, own)
        }
        return shape._replace(steps=shape.steps | steps) if steps else shape


def _are_alike(shape: Shape, own: Shape) -> bool:
    if own.type is not None and shape.type is not None:
        return own.type == shape.type
    return (own.kind is ValueKind.THING) == (shape.kind is ValueKind.THING) and not own.steps.isdisjoint(
        shape.steps
    )


def _profile(key: int, virtual: Virtual) -> Profile:
    relation = Relation(key, virtual.label, virtual.label, (), None, 0, (), False, False)
    objects = End("yes, no" * virtual.is_yes_or_no, virtual.end.kind or ValueKind.TEXT)
    return Profile(relation, (virtual.label,), End("", ValueKind.THING), objects, False, False)
