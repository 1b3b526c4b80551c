"""What a query may point at: the names and literals in a question, and the schema around them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from kbqa import names
from kbqa.english import speaks_of_names
from kbqa.linking.all_names import link_all
from kbqa.linking.codes import is_idle_key
from kbqa.linking.links import Link, Match
from kbqa.linking.literals import Found, LiteralKind, literals_in
from kbqa.linking.numbers import rows_by_key
from kbqa.linking.question import Question, Span
from kbqa.models.parser_inputs import Sort
from kbqa.parsing.labels import Labels
from kbqa.parsing.pruning import MAX_RELATIONS, Anchor, Pruner
from kbqa.parsing.schema import SchemaGraph, Shape
from kbqa.query.booleans import in_words
from kbqa.query.execution import Executor
from kbqa.query.ontology import SUBCLASS_OF
from kbqa.query.tree import Literal
from kbqa.store.protocol import NodeKind, Step
from kbqa.values import ValueKind, ValueType, read_value
from kbqa.values.dates import month_named

MAX_TYPES, MAX_NAMES, MAX_CHOICES, MAX_LITERALS = 14, 12, 8, 8
_NAMESAKES, _LOOKED_AT = 3, 16
"""Of one span. A word may have thousands, and a class is among the most prominent."""
_NEAR_CLASS, _NEAR_VALUE = 0.25, 0.5
"""The fit at which a class or a value is offered though not named, as Physics is for "physicists"."""


class Item(NamedTuple):
    sort: Sort
    label: str
    key: int = 0
    """Of a type or a relation, or of a choice's relation."""
    nodes: tuple[int, ...] = ()
    shape: Shape = Shape()
    """Of its nodes, or of a type's members."""
    span: Span | None = None
    link: Link | None = None
    literal: Found | None = None


class Gatherer:
    """For one question."""

    def __init__(self, question: Question, executor: Executor, schema: SchemaGraph, labels: Labels) -> None:
        self._question, self._executor, self._schema, self._labels = question, executor, schema, labels

    def items(
        self, links: dict[Span, list[Link]] | None = None, wanted: frozenset[int] = frozenset()
    ) -> list[Item]:
        """Training names the relations that are `wanted` whatever their fit."""
        literals = self._literals()
        linked = self._links(links, {each.span for each in literals})
        are_classes = self._classes_among(linked)
        classes = {each.nodes[0]: each for each in reversed(linked) if each in are_classes}
        mentions = self._names([each for each in linked if each not in are_classes])
        relations = self._relations(mentions, classes, wanted)
        loops = set(filter(self._schema.is_loop, relations))
        mentions = [each._replace(shape=_both_ways(each.shape, loops)) for each in mentions]
        items = [Item(Sort.RELATION, self._labels.text(key), key) for key in relations]
        return [
            *self._types(classes, mentions, relations),
            *items,
            *mentions,
            *self._choices(relations, mentions),
            *literals,
            *self._months(relations, [*mentions, *literals]),
        ]

    def _literals(self) -> list[Item]:
        question = self._question
        found = ((each, question.span_at(each.start, each.end)) for each in literals_in(question.text))
        items = [
            Item(Sort.LITERAL, question.as_typed(span), span=span, literal=each)
            for each, span in found
            if span.length
        ]
        return items[:MAX_LITERALS]

    def _months(self, relations: list[int], others: list[Item]) -> list[Item]:
        """Those without a year, where the graph has dates and no name of its own for them."""
        question, taken = self._question, {at for each in others if each.span for at in each.span.places}
        places = [
            at for at, word in enumerate(question.words) if month_named(word) and at not in taken and at > 0
        ]
        places = [
            at
            for at in places
            if at in question.content or at in question.capitals or question.words[at - 1] == "in"
        ]
        if not (
            places and any(self._schema.ends[Step(key, True)].kind is ValueKind.DATE for key in relations)
        ):
            return []
        return [
            Item(
                Sort.LITERAL,
                question.as_typed(span),
                span=span,
                literal=Found(
                    *question.characters(span), LiteralKind.DATE, Literal(month_named(question.words[at]))
                ),
            )
            for at in places
            for span in [Span(at, at + 1)]
        ]

    def _links(self, tagged: dict[Span, list[Link]] | None, literals: set[Span | None]) -> list[Link]:
        """The surest first. A stored number is compared as a literal, and needs no link."""
        question, graph = self._question, self._executor.graph
        links = link_all(question, graph, self._schema.profiles, self._schema.label_stems, tagged)
        found = [
            each
            for span, own in links.items()
            for each in own
            if each.kind is not NodeKind.VALUE
            or read_value(each.name).type is ValueType.TEXT
            or not any(other and other.holds(span) for other in literals)
        ]
        found += rows_by_key(links, question, graph, self._schema.profiles)
        found.sort(key=lambda each: (-self._sureness(each), -each.prominence))
        seen = defaultdict[Span, Iterator[int]](count)
        return [each for each in found if next(seen[each.span]) < _LOOKED_AT]

    def _sureness(self, found: Link) -> float:
        is_capitalised = found.span.start in self._question.capitals
        inexact = 0 if found.match <= Match.ALIAS else 1 if found.match < Match.PART else 3 - found.share
        return (
            min(found.span.length, 4) + is_capitalised + self._question.log_chance(found.span) / 8 - inexact
        )

    def _classes_among(self, links: list[Link]) -> set[Link]:
        named = [each for each in links if each.kind is NodeKind.ENTITY and each.match < Match.PART]
        if not named:
            return set()
        ontology = self._executor.index.ontology
        steps = self._executor.graph.steps({each.nodes[0] for each in named})
        to_members = {Step(key, False) for key in ontology.type_relations}
        downward = to_members.union(ontology.branches(Step(SUBCLASS_OF, False))[0].steps)
        return {each for each in named if not downward.isdisjoint(steps[each.nodes[0]])}

    def _names(self, links: list[Link]) -> list[Item]:
        """Rows of one name go together only within one table."""
        items: list[Item] = []
        for each in links:
            if len(items) >= MAX_NAMES:
                break
            if sum(item.span == each.span for item in items) < _NAMESAKES:
                for nodes in self._by_type(each):
                    shape = self._schema.shape_of(self._executor, nodes)
                    items.append(Item(Sort.NAME, each.name, 0, nodes, shape, each.span, each))
        return items[:MAX_NAMES]

    def _by_type(self, found: Link) -> Iterator[tuple[int, ...]]:
        if found.kind is not NodeKind.ROW or len(found.nodes) == 1:
            yield found.nodes
            return
        tables: dict[int | None, list[int]] = {}
        graph, relations = self._executor.graph, self._executor.index.ontology.type_relations
        types = dict(
            pair for key in relations for pair in graph.pairs(Step(key, True), found.nodes, len(found.nodes))
        )
        for node in found.nodes:
            tables.setdefault(types.get(node), []).append(node)
        yield from map(tuple, tables.values())

    def _relations(self, mentions: list[Item], classes: dict[int, Link], wanted: frozenset[int]) -> list[int]:
        schema, executor, keys = self._schema, self._executor, self._labels.keys
        if len(keys) > MAX_RELATIONS:
            anchors = [Anchor(each.link.span, each.shape, each.nodes) for each in mentions if each.link]
            anchors += [Anchor(each.span, schema.members(executor, key)) for key, each in classes.items()]
            rest = self._question.without(self._words_of_names(mentions))
            keys = Pruner(rest, executor, schema, self._labels).relations(anchors, wanted)
        schema.learn(executor, keys)
        return [key for key in keys if key in wanted or not self._is_idle(key, mentions)]

    def _is_idle(self, relation: int, mentions: list[Item]) -> bool:
        """Neither a first name nor a key says who, so such a column is offered only where it is spoken of."""
        profile, question = self._schema.profiles.profiles[relation], self._question
        if not self._schema.tables or any(Step(relation, False) in each.shape.steps for each in mentions):
            return False
        if profile.echoes_name and profile.relation.examples:
            return not speaks_of_names(self._labels.of(self._labels.text(relation)).stems, question.words)
        return is_idle_key(profile, question) and not any(word[0].isdigit() for word in question.words)

    def _words_of_names(self, mentions: list[Item]) -> set[int]:
        """They say nothing of the relation: "of Sweden" asks for no "Swedish gravestone"."""
        whole = [each.link.span for each in mentions if each.link and each.link.match <= Match.ALIAS]
        capitals, likeliest = self._question.capitals, self._question.likeliest[0]
        return {at for span in whole for at in span.places if at in capitals or span == likeliest}

    def _types(self, classes: dict[int, Link], mentions: list[Item], relations: list[int]) -> list[Item]:
        schema, executor = self._schema, self._executor
        shapes = [
            *(each.shape for each in mentions),
            *(schema.ends[Step(key, way)] for key in relations for way in (False, True)),
        ]
        types = dict.fromkeys(
            [*classes, *(shape.type for shape in shapes if shape.type is not None), *schema.tables[:200]]
        )
        fits = {key: self._labels.fit(self._question, schema.type_labels[key]) for key in schema.classes}
        types |= dict.fromkeys(key for key in schema.classes if fits[key] > _NEAR_CLASS)
        members = {key: schema.members(executor, key) for key in types}
        if len(types) > MAX_TYPES:
            fits = {
                key: (key in classes) + self._labels.fit(self._question, schema.type_labels[key])
                for key in types
            }
            types = dict.fromkeys(sorted(types, key=lambda key: -fits[key])[:MAX_TYPES])
        return [
            Item(Sort.TYPE, label, key, (key,), members[key], found and found.span, found)
            for key in types
            for found in [classes.get(key)]
            for label in [_as_named(schema.type_labels[key], found)]
        ]

    def _near_values(self, relations: list[int], mentions: list[Item]) -> dict[int, int]:
        """With their relations. Only the words that are no name's or label's count."""
        question, labels = self._question, self._labels
        spelled = frozenset[str]().union(*(labels.of(labels.text(key)).stems for key in relations))
        taken = {at for each in mentions if each.span for at in each.span.places}
        taken |= {at for at, stem in question.content.items() if stem in spelled}
        if question.content.keys() <= taken:
            return {}
        rest, texts = question.without(taken), self._schema.categories
        return {
            node: key
            for key in relations
            for node, text in texts.get(key, {}).items()
            if labels.fit(rest, text) > _NEAR_VALUE
        }

    def _choices(self, relations: list[int], mentions: list[Item]) -> list[Item]:
        schema, labels, named = self._schema, self._labels, {node for each in mentions for node in each.nodes}
        of_relation = {
            key: labels.fit(self._question, labels.text(key)) for key in schema.choices.keys() & relations
        }
        # Flags share their yes and no, which go with the flag that fits best.
        by_fit = sorted(of_relation, key=lambda key: (of_relation[key], key))
        options = {node: key for key in by_fit for node in schema.choices[key] if node not in named}
        options |= self._near_values(relations, mentions)
        of_relation |= {
            key: labels.fit(self._question, labels.text(key))
            for key in {*options.values()} - of_relation.keys()
        }
        nodes = self._executor.nodes(options)
        texts = {key: in_words(node.label, node.term.datatype) for key, node in nodes.items()}

        def fit(node: int) -> float:
            return of_relation[options[node]] + labels.fit(self._question, texts[node])

        chosen = sorted(options, key=lambda node: -fit(node))[:MAX_CHOICES]
        return [
            Item(
                Sort.CHOICE,
                texts[node],
                options[node],
                (node,),
                schema.shape_of(self._executor, [node]),
            )
            for node in chosen
        ]


def _as_named(label: str, found: Link | None) -> str:
    """A type that the question calls by an alias is shown by it, or it would not seem to be meant."""
    is_alias = found and names.name_keys(found.name).isdisjoint(names.name_keys(label))
    return found.name if found and is_alias else label


def _both_ways(shape: Shape, loops: set[int]) -> Shape:
    """Between things of one kind the words must tell the direction, not the facts that happen to exist."""
    return shape._replace(
        steps=shape.steps | {step.reversed() for step in shape.steps if step.relation in loops}
    )
