"""Chooses the relations that the parser is shown, where a graph has more than it can read."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.linking.question import Question, Span
from kbqa.parsing.labels import Labels
from kbqa.parsing.schema import SchemaGraph, Shape
from kbqa.query.execution import Executor
from kbqa.query.schema import label_stems
from kbqa.store.protocol import Step

MAX_RELATIONS = 56
_FIRST_HOP, _SECOND_HOP, _OF_NAMED_TYPE = 0.5, 0.25, 0.4
_JOINS_TWO_NAMES, _ONLY_RELATION, _SPELLED_ALIAS = 0.5, 0.5, 0.9
_MAX_FIRST_HOPS = 40
_LEADING, _MAX_CROSSED, _MAX_ONWARD = 28, 8, 6
"""Among so many leading relations, so many bring the steps beyond their mediators, and so many each."""
_SAMPLED_NODES = 4


class Anchor(NamedTuple):
    """A name or a type in the question."""

    span: Span
    shape: Shape
    nodes: tuple[int, ...] = ()


class Pruner:
    """For one question. The forms of a Wikibase property are scored as one, under the first of them."""

    def __init__(self, question: Question, executor: Executor, schema: SchemaGraph, labels: Labels) -> None:
        self._question, self._executor, self._schema, self._labels = question, executor, schema, labels
        self._fits, self._stems = labels.fits(question), frozenset(question.content.values())

    def relations(self, anchors: Sequence[Anchor], wanted: Collection[int]) -> list[int]:
        chosen = dict.fromkeys(key for key in sorted(wanted) if key in self._labels.place)
        ranked = [*dict.fromkeys([*(self._schema.forms(key)[0] for key in chosen), *self._ranked(anchors)])]
        beyond = self._beyond(ranked[:_LEADING], anchors)
        crossed = [key for key, onward in beyond.items() if onward][:_MAX_CROSSED]
        for key in ranked:
            own = (*self._schema.forms(key), *beyond[key]) if key in crossed else self._least(key)
            if len(chosen.keys() | own) <= MAX_RELATIONS:
                chosen |= dict.fromkeys(own)
        return sorted(chosen)

    def _ranked(self, anchors: Sequence[Anchor]) -> list[int]:
        """The likeliest, without those that cannot be meant."""
        labels = self._labels
        owned = [self._candidates({key for key, _ in each.shape.steps}) for each in anchors]
        first = set[int]().union(*owned)
        for key in first:
            aliases = (*self._schema.relations[key].aliases, *labels.wordings(key)[1:])
            if aliases and any(own and own <= self._stems for own in map(label_stems, aliases)):
                self._fits[labels.place[key]] = max(self._fit(key), _SPELLED_ALIAS)
        scores = self._fits + np.maximum(self._first_hops(anchors, owned), self._further(anchors, first))
        ranked: list[int] = []
        for place in np.argsort(-scores, kind="stable").tolist():
            key = labels.keys[place]
            if key == self._schema.forms(key)[0] and not self._schema.external_ids.is_unasked(
                key, self._stems
            ):
                ranked.append(key)
            if len(ranked) == MAX_RELATIONS:
                break
        return ranked

    def _first_hops(self, anchors: Sequence[Anchor], owned: list[set[int]]) -> Floats:
        """One of a name's few relations is likelier than one of its hundreds."""
        places, nearness = self._labels.places, np.zeros_like(self._fits)
        for keys in sorted(filter(None, owned), key=len, reverse=True):
            nearness[places(keys)] = _FIRST_HOP + _ONLY_RELATION / len(keys)
        joining = {
            self._schema.forms(step.relation)[0]
            for one, other in combinations(anchors, 2)
            if not one.span.overlaps(other.span)
            for step in min(one.shape.steps, other.shape.steps, key=len)
            if step.reversed() in max(other.shape.steps, one.shape.steps, key=len)
        }
        nearness[places(joining)] += _JOINS_TWO_NAMES
        return nearness

    def _further(self, anchors: Sequence[Anchor], first: set[int]) -> Floats:
        """For what lies two steps away, and for the columns of a table that the question may speak of."""
        schema, labels, nearness = self._schema, self._labels, np.zeros_like(self._fits)
        leading = self._best(first, _MAX_FIRST_HOPS)
        schema.learn(self._executor, leading)
        steps = [step for step in _both_ways(leading) if any(step in each.shape.steps for each in anchors)]
        nearness[labels.places(self._candidates(schema.relations_after(steps)))] = _SECOND_HOP
        for type in schema.tables:
            columns = schema.members(self._executor, type).steps
            own = labels.places({step.relation for step in columns if step.forward})
            fit = labels.fit(self._question, schema.type_labels[type])
            nearness[own] = np.maximum(nearness[own], _OF_NAMED_TYPE * fit)
        return nearness

    def _beyond(self, keys: list[int], anchors: Sequence[Anchor]) -> dict[int, list[int]]:
        """For each, the relations that lead on from the mediators which it joins to the names."""
        schema, counts = self._schema, {key: Counter[int]() for key in keys}
        steps = _both_ways(form for key in keys for form in schema.forms(key))
        starts = {
            (node, step)
            for step in steps
            if schema.reaches_mediators(step)
            for each in anchors
            if step in each.shape.steps
            for node in each.nodes[:_SAMPLED_NODES]
        }
        for (_, step), onward in self._executor.graph.steps_beyond(starts).items():
            counts[schema.forms(step.relation)[0]].update({each.relation: n for each, n in onward.items()})
        return {key: self._onward(key, own or self._usually_beyond(key)) for key, own in counts.items()}

    def _usually_beyond(self, key: int) -> Counter[int]:
        """The qualifiers of a property that no name in the question has."""
        schema, claims = self._schema, self._schema.forms(key)[-2:-1]
        schema.learn(self._executor, claims)
        return Counter(step.relation for claim in claims for step in schema.ends[Step(claim, True)].steps)

    def _onward(self, key: int, counts: Counter[int]) -> list[int]:
        """The commonest and the best fitting."""
        types, most = self._executor.index.ontology.type_relations, max(counts.values(), default=1)
        others = self._candidates(counts.keys() - types) - {key}
        scores = {each: self._fit(each) + _FIRST_HOP * counts[each] / most for each in sorted(others)}
        return sorted(scores, key=scores.__getitem__, reverse=True)[:_MAX_ONWARD]

    def _candidates(self, relations: set[int]) -> set[int]:
        schema = self._schema
        keys = relations & schema.relations.keys()
        return schema.first_forms(keys - schema.external_ids.unasked(keys, self._stems))

    def _least(self, key: int) -> tuple[int, ...]:
        """The fewest of its forms that lead to its values."""
        is_claim = self._executor.index.ontology.part_of_statement(key) == "claim"
        return self._schema.forms(key) if is_claim else (key,)

    def _best(self, keys: set[int], count: int) -> list[int]:
        return sorted(keys, key=lambda key: (-self._fit(key), key))[:count]

    def _fit(self, key: int) -> float:
        return self._fits.item(self._labels.place[key])


def _both_ways(keys: Iterable[int]) -> list[Step]:
    return [Step(key, way) for key in keys for way in (True, False)]
