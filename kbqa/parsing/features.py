"""A question and its items, as the arrays that the parser reads. A change here needs a new parser."""

from enum import IntEnum
from math import log1p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbqa.english import stem
from kbqa.linking.links import Match
from kbqa.linking.question import Question, Span
from kbqa.models.parser_inputs import FLAGS, LABEL_PIECES, LABELS, SORT_FLAG, Edge, Encoded, Sort
from kbqa.parsing.items import Item
from kbqa.parsing.labels import Labels
from kbqa.parsing.schema import SchemaGraph, Shape
from kbqa.query.index import GraphIndex
from kbqa.store.protocol import NodeKind, Step
from kbqa.values import ValueKind

FOLLOWS = " | "
"""Parts a follow-up from the questions before it."""


class _Flag(IntEnum):
    """Where each group of an item's flags starts."""

    KIND = 6
    LITERAL = 11
    MATCH = 17
    CHANCE = 24
    PROMINENCE = 29
    MARK = 34


class _Mark(IntEnum):
    IDENTIFIER = _Flag.MARK
    TO_MEDIATORS = _Flag.MARK + 1
    FROM_MEDIATORS = _Flag.MARK + 2
    HIERARCHY = _Flag.MARK + 3
    UNIT = _Flag.MARK + 4
    CHOICES = _Flag.MARK + 5
    VALUE = _Flag.MARK + 6
    ONLY_TYPE = _Flag.MARK + 7
    CAPITAL = _Flag.MARK + 8
    EARLIER = _Flag.MARK + 9
    CONTINUED = _Flag.MARK + 10
    LOOP = _Flag.MARK + 11


class Features(NamedTuple):
    question: Question
    items: list[Item]
    schema: SchemaGraph
    labels: Labels
    graph: GraphIndex

    def encoded(self) -> Encoded:
        """The items come first, and then the question's pieces."""
        count, pieces = len(self.items), self.question.pieces.ids
        words = np.zeros((count + len(pieces), LABELS, LABEL_PIECES), np.uint16)
        flags = np.zeros((len(words), FLAGS), np.uint8)
        for row, item in enumerate(self.items):
            for place, text in enumerate(self._texts(item)):
                own = self.labels.of(text).pieces[:LABEL_PIECES] if text else []
                words[row, place, : len(own)] = own
            own = [SORT_FLAG + item.sort, *self._flags(item)][:FLAGS]
            flags[row, : len(own)] = own
        words[count:, 0, 0] = pieces
        flags[count:, :3] = self._piece_flags()
        return Encoded(words, flags, np.concatenate([self._among_items(), self._with_pieces()], axis=1))

    def _texts(self, item: Item) -> tuple[str, str, str]:
        """Its own words, those of what it belongs to, and those of what it leads to."""
        schema = self.schema
        if item.sort is Sort.RELATION:
            start, end = (schema.ends[Step(item.key, way)] for way in (False, True))
            examples = schema.profiles.target(Step(item.key, True)).text * (
                end.kind is not None and end.kind <= ValueKind.TEXT
            )
            return item.label, self._type_label(start), self._type_label(end) or examples
        if item.sort is Sort.CHOICE:
            return item.label, self.labels.text(item.key), ""
        return item.label, self._type_label(item.shape) if item.sort is Sort.NAME else "", ""

    def _type_label(self, shape: Shape) -> str:
        return "" if shape.type is None else self.schema.type_labels.get(shape.type, "")

    def _flags(self, item: Item) -> list[int]:
        if item.literal:
            return [_Flag.LITERAL + item.literal.kind]
        if item.sort is Sort.RELATION:
            return self._relation_flags(item.key)
        is_only = item.sort is Sort.TYPE and sum(each.sort is Sort.TYPE for each in self.items) == 1
        flags: list[int] = [*[_Mark.TO_MEDIATORS] * item.shape.are_mediators, *[_Mark.ONLY_TYPE] * is_only]
        if found := item.link:
            chance = min(int(log1p(-min(self.question.log_chance(found.span), 0)) * 1.5), 4)
            flags += [
                _Flag.MATCH + found.match,
                _Flag.CHANCE + chance,
                *[_Mark.VALUE] * (found.kind is NodeKind.VALUE),
            ]
            rivals = (each.link for each in self.items if each.link and each.span == item.span)
            flags.append(
                _Flag.PROMINENCE + min(sum(each.prominence > found.prominence for each in rivals), 4)
            )
        return flags

    def _relation_flags(self, key: int) -> list[int]:
        start, end = (self.schema.ends[Step(key, way)] for way in (False, True))
        marks = {
            _Mark.IDENTIFIER: key in self.graph.identifiers,
            _Mark.TO_MEDIATORS: end.are_mediators,
            _Mark.FROM_MEDIATORS: start.are_mediators,
            _Mark.HIERARCHY: key in self.graph.ontology.hierarchies,
            _Mark.UNIT: key in self.graph.relations and bool(self.graph.unit(key)),
            _Mark.CHOICES: key in self.schema.choices,
            _Mark.LOOP: Step(key, True) in end.steps,
        }
        return [_Flag.KIND + (end.kind or 0), *(mark for mark, holds in marks.items() if holds)]

    def _piece_flags(self) -> NDArray[np.uint8]:
        text, offsets = self.question.text, self.question.pieces.offsets
        last = text.rfind(FOLLOWS)
        rows = [
            (
                _Mark.CAPITAL * text[start:end][:1].isupper(),
                _Mark.EARLIER * (0 < end <= last),
                _Mark.CONTINUED * (start > 0 and text[start - 1].isalnum() and text[start:end].isalnum()),
            )
            for start, end in offsets
        ]
        return np.array(rows, np.uint8)

    def _among_items(self) -> NDArray[np.uint8]:
        """[items, items]. Only one direction of a pair is set: the network adds the other."""
        items, schema = self.items, self.schema
        edges = np.zeros((len(items), len(items)), np.uint8)
        relations = _StepMarks(
            {item.key: row for row, item in enumerate(items) if item.sort is Sort.RELATION}
        )
        types = {item.key: row for row, item in enumerate(items) if item.sort is Sort.TYPE}
        for row, item in enumerate(items):
            if item.sort is Sort.RELATION:
                start, end = (schema.ends[Step(item.key, way)] for way in (False, True))
                relations.mark(edges[row], start.steps, Edge.SAME_OWNER)
                relations.mark(edges[row], end.steps, Edge.LEADS_ON, Edge.SAME_END)
                if end.type in types:
                    edges[row, types[end.type]] = Edge.LEADS_TO
                if start.type in types:
                    edges[types[start.type], row] = Edge.HAS
            elif item.sort is Sort.TYPE:
                relations.mark(edges[row], item.shape.steps, Edge.HAS)
                for other, place in types.items():
                    route = schema.route(item.key, other)
                    edges[row, place] = (
                        (Edge.JOINS + min(len(route) - 1 + (not route[0].forward) * (len(route) == 1) * 2, 2))
                        if route
                        else 0
                    )
            else:
                relations.mark(edges[row], item.shape.steps, Edge.NAME_HAS, Edge.NAME_IS_END)
                if item.shape.type in types:
                    edges[row, types[item.shape.type]] = Edge.IS_A
        self._mark_overlaps(edges)
        return edges

    def _mark_overlaps(self, edges: NDArray[np.uint8]) -> None:
        spans = [(row, item.span) for row, item in enumerate(self.items) if item.span]
        for row, span in spans:
            for other, its in spans:
                if other != row and span.holds(its):
                    edges[row, other] = Edge.SAME_SPAN if span == its else Edge.HOLDS

    def _with_pieces(self) -> NDArray[np.uint8]:
        """[items, pieces]"""
        question = self.question
        edges = np.zeros((len(self.items), len(question.pieces.ids)), np.uint8)
        places: dict[str, list[range]] = {}
        for at, word in enumerate(question.words):
            places.setdefault(stem(word), []).append(question.pieces_of(Span(at, at + 1)))
        for row, item in enumerate(self.items):
            if item.sort in (Sort.TYPE, Sort.RELATION, Sort.CHOICE):
                aliases = self.labels.aliases(item.key) if item.sort is Sort.RELATION else []
                for label in (*aliases, self.labels.of(item.label)):
                    edge = Edge.SPELLS if label.stems <= places.keys() else Edge.SPELLS_PART
                    for pieces in (each for own in label.stems & places.keys() for each in places[own]):
                        for piece in pieces:
                            edges[row, piece] = max(edges.item(row, piece), edge)
            if item.span:
                pieces, is_whole = (
                    question.pieces_of(item.span),
                    not item.link or item.link.match < Match.PART,
                )
                named = Edge.SPELLS if item.sort is Sort.TYPE else Edge.NAMES if is_whole else Edge.NAMES_PART
                edges[row, pieces.start : pieces.stop] = Edge.READS if item.literal else named
        return edges


class _StepMarks:
    """Sets an item's edges to the relations that its steps follow."""

    def __init__(self, relations: dict[int, int]) -> None:
        self._rows = {Step(key, way): row for key, row in relations.items() for way in (False, True)}
        self._steps = frozenset(self._rows)

    def mark(self, edges: NDArray[np.uint8], steps: frozenset[Step], forward: int, backward: int = 0) -> None:
        cells, shared = edges.data, self._steps & steps  # far quicker than an array, one cell at a time
        for step in shared:
            if step.forward:
                cells[self._rows[step]] = forward
            elif backward and step.reversed() not in shared:
                cells[self._rows[step]] = backward
