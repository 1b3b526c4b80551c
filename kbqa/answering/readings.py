"""Lists the readings that the graph supports: the linked entities, and only the paths that they have."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kbqa.answering.paths import PathProfile, Paths
from kbqa.linking.links import Link, Match, Pruning, link
from kbqa.linking.question import Question, Span
from kbqa.models.runtime import Understanding
from kbqa.query.execution import execute, leaving
from kbqa.query.query import Ending, Path, Query
from kbqa.store.protocol import NodeKind, Snapshot, Step

_MAX_MENTIONS = 3
_MENTION_MARGIN = 4.0
"""A span this much less likely, in nats, than the best linked one is not worth a run of the networks."""
_PATHS_KEPT = 4
_NAMESAKES_KEPT = 8


@dataclass(slots=True)
class Reading:
    link: Link
    query: Query
    profile: PathProfile
    understanding: Understanding
    facts: int
    gru: float
    transformer: float
    by_id: float
    joined: float
    explained: frozenset[int] = frozenset()
    """The places of the other words that picked out the subject, or that became conditions."""
    has_context: bool = False
    """Whether another name in the question is a neighbour of the subject."""
    misses_type: bool = False
    """Whether the question names a type that none of the answers has."""


@dataclass
class Search:
    """One question against one snapshot."""

    question: Question
    graph: Snapshot
    paths: Paths
    pruning: Pruning = "focused"
    links: dict[Span, list[Link]] = field(init=False)
    mentions: list[Span] = field(init=False)
    steps: Mapping[int, Mapping[Step, int]] = field(init=False)

    def __post_init__(self) -> None:
        self.links = link(self.question, self.graph, self.pruning)
        self.mentions = self._choose_mentions()
        self.steps = self.graph.steps(
            {node for links in self.links.values() for each in links for node in each.nodes}
        )

    def log_chance(self, span: Span) -> float:
        return self.question.log_chance(span) if self.pruning == "focused" else 0.0

    def readings(self) -> list[Reading]:
        if not self.mentions:
            return []
        pieces = [self.question.pieces_of(span) for span in self.mentions]
        understood = self.paths.networks.understand(self.question.pieces, pieces)
        readings = []
        for span, understanding in zip(self.mentions, understood, strict=True):
            readings += self._of_mention(span, understanding)
        return readings

    def is_plural(self, link: Link) -> bool:
        return link.match == Match.INFLECTED and self.question.words[link.span.stop - 1].endswith(
            ("s", "men")
        )

    def others(self, span: Span) -> list[Link]:
        """What the rest of the question names outright."""
        return [
            each
            for other, links in self.links.items()
            if not other.overlaps(span)
            for each in links
            if each.match < Match.PART
        ]

    def steps_of(self, link: Link) -> Mapping[Step, int]:
        if len(link.nodes) == 1:
            return self.steps.get(link.nodes[0], {})
        counts: dict[Step, int] = {}
        for node in link.nodes:
            for step, count in self.steps.get(node, {}).items():
                counts[step] = counts.get(step, 0) + count
        return counts

    def paths_from(self, span: Span) -> dict[Path, list[tuple[Link, int]]]:
        """Every path from the span's links, with the links that have it and their fact counts."""
        schema = self.paths.schema
        offers: dict[Path, list[tuple[Link, int]]] = {}
        for each in self.links[span]:
            for step, count in self.steps_of(each).items():
                offers.setdefault((step,), []).append((each, count))
        schema.learn(self.graph, {path[0].relation for path in offers})
        crossings = [
            (each, path[0])
            for path in offers
            if schema.reaches_mediators(path[0])
            for each, _ in offers[path]
        ]
        if crossings:
            beyond = self.graph.steps_beyond(
                [(node, step) for each, step in crossings for node in each.nodes]
            )
            for each, step in crossings:
                onward = {
                    second: n for node in each.nodes for second, n in beyond.get((node, step), {}).items()
                }
                for second, count in onward.items():
                    offers.setdefault((step, second), []).append((each, count))
            schema.learn(self.graph, {path[-1].relation for path in offers})
            offers = {path: links for path, links in offers.items() if schema.target(path[-1]).can_answer}
        if things := [(each, 1) for each in self.links[span] if each.kind != NodeKind.VALUE]:
            offers[()] = things
        return offers

    def _choose_mentions(self) -> list[Span]:
        if self.pruning == "ngram":
            # As in the memory network's pruning: every named n-gram that is not inside a longer one.
            return [
                span
                for span in self.links
                if not any(o != span and o.start <= span.start and span.stop <= o.stop for o in self.links)
            ]
        spans = sorted(self.links, key=self.log_chance, reverse=True)[:_MAX_MENTIONS]
        return [span for span in spans if self.log_chance(span) > self.log_chance(spans[0]) - _MENTION_MARGIN]

    def _of_mention(self, span: Span, understanding: Understanding) -> list[Reading]:
        """All paths are scored, and only then are the weak ones and the obscurest namesakes dropped."""
        offers = self.paths_from(span)
        if not offers:
            return []
        paths = list(offers)
        profiles = [self.paths.profile(path) for path in paths]
        scores = self.paths.score(understanding, profiles)
        joined = scores.joined
        kept = {
            *np.argsort(-joined)[:_PATHS_KEPT].tolist(),
            *np.argsort(-scores.transformer)[:_PATHS_KEPT].tolist(),
        }
        context = self._context(span)
        readings = []
        for at in sorted(kept):
            path, figures = paths[at], (each.item(at) for each in (*scores, joined))
            gru, transformer, by_id, together = figures
            namesakes = sorted(
                offers[path],
                key=lambda offer: (offer[0] not in context, offer[0].match, -offer[0].prominence),
            )
            for each, facts in namesakes[:_NAMESAKES_KEPT]:
                anchors, explained, neighbour = context.get(each, (each.nodes, frozenset(), False))
                query = Query(anchors, path, ending=Ending.LIST if path else Ending.OVERVIEW)
                if self._has_answers(query):
                    reading = Reading(
                        each, query, profiles[at], understanding, facts, gru, transformer, by_id, together
                    )
                    reading.explained, reading.has_context = explained, neighbour
                    readings.append(reading)
        return readings

    def _has_answers(self, query: Query) -> bool:
        if not query.path:
            return True
        if any(self.paths.schema.reaches_mediators(step) for step in query.path):
            return execute(query, self.graph, limit=1).total > 0
        return any(query.path[0] in self.steps[node] for node in query.anchors)

    def _context(self, span: Span) -> dict[Link, tuple[tuple[int, ...], frozenset[int], bool]]:
        """The links that another name in the question is next to in the graph, as in "Springfield, Illinois".

        Each comes with the nodes that are so joined, the places of those names, and whether one is no type.
        """
        spans_of: dict[int, set[Span]] = {}
        for other in self.others(span):
            for node in other.nodes:
                spans_of.setdefault(node, set()).add(other.span)
        subjects = {node for each in self.links[span] if each.kind != NodeKind.VALUE for node in each.nodes}
        if not spans_of or not subjects:
            return {}
        places: dict[int, set[int]] = {}
        neighbours = set()
        for edge in self.graph.edges_between(subjects, spans_of):
            for step, subject in leaving(edge, spans_of):
                other_node = edge.subject if step.forward else edge.object
                places.setdefault(subject, set()).update(
                    at for each in spans_of[other_node] for at in each.places
                )
                if step not in self.paths.type_steps:
                    neighbours.add(subject)
        context = {}
        for each in self.links[span]:
            if best := max((frozenset(places.get(node, ())) for node in each.nodes), key=len):
                anchors = tuple(node for node in each.nodes if best == frozenset(places.get(node, ())))
                context[each] = (anchors, best, not neighbours.isdisjoint(anchors))
        return context
