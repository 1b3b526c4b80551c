"""Lists the readings that the graph supports: the linked entities, and only the paths that they have."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from time import monotonic

from kbqa.answering.context import Context, contexts
from kbqa.answering.offers import Offers, offers_of
from kbqa.answering.paths import PathProfile, Paths
from kbqa.limits import QueryTimeout
from kbqa.linking.codes import owners
from kbqa.linking.links import Link, Match, Pruning, link
from kbqa.linking.question import Question, Span
from kbqa.models.runtime import Understanding
from kbqa.query.execution import execute
from kbqa.query.query import Ending, Path, Query
from kbqa.store.protocol import Snapshot, Step

_ALL = 2**31 - 1
_MAX_MENTIONS = 3
_MENTION_MARGIN = 4.0
"""A span this much less likely, in nats, than the best linked one is not worth a run of the networks."""
_PATHS_KEPT = 4
_NAMESAKES_KEPT = 8
_JOINED_MARGIN = 9.0
_COSINE_MARGIN = 0.22
"""A path that is this far behind the best by both scores is dropped."""


@dataclass(slots=True)
class Reading:
    link: Link
    context: Context
    query: Query
    profile: PathProfile
    understanding: Understanding
    facts: int
    gru: float
    transformer: float
    by_id: float
    joined: float
    explained: frozenset[int]
    """The places of the other words that picked out the subject, or that became conditions."""
    misses_type: bool = False
    """Whether the question names a type that none of the answers has."""


@dataclass
class Search:
    """One question against one snapshot."""

    question: Question
    graph: Snapshot
    paths: Paths
    pruning: Pruning = "focused"
    deadline: float = inf
    """On the clock of `time.monotonic`."""
    known: Link | None = None
    """What some words surely name, since they stand for something of the last reply."""
    links: dict[Span, list[Link]] = field(init=False)
    mentions: list[Span] = field(init=False)
    steps: Mapping[int, Mapping[Step, int]] = field(init=False)
    _answers: dict[Query, frozenset[int]] = field(init=False, default_factory=dict)
    _offered: dict[Span, tuple[dict[Link, Context], Offers]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        self.links = link(self.question, self.graph, self.pruning)
        if known := self.known:
            self.links = {span: links for span, links in self.links.items() if not span.overlaps(known.span)}
            self.links[known.span] = [known]
        self.mentions = self._choose_mentions()
        for span in self.mentions:
            self.links[span] += owners(self.links[span], self.graph, self.paths.schema)
        self.steps = self.graph.steps(
            {node for links in self.links.values() for each in links for node in each.nodes}
        )

    def check_time(self) -> None:
        if monotonic() > self.deadline:
            raise QueryTimeout("The question took too long. Ask a narrower one, or raise the time limit.")

    def log_chance(self, span: Span) -> float:
        if self.known and span == self.known.span:
            return 0.0
        return self.question.log_chance(span) if self.pruning == "focused" else 0.0

    def readings(self, may_guess: bool = False) -> list[Reading]:
        return [reading for span in self.mentions for reading in self._of_mention(span, may_guess)]

    def answers(self, query: Query) -> frozenset[int]:
        """All of them. Several steps of the ranking ask for the same ones, and the store is read once."""
        if query not in self._answers:
            self._answers[query] = frozenset(self._read_answers(query))
        return self._answers[query]

    def _read_answers(self, query: Query) -> list[int]:
        is_one_step = len(query.path) == 1 and query == Query(query.anchors, query.path)
        if is_one_step and not self.paths.schema.reaches_mediators(query.path[0]):
            # Keys alone are several times as quick to read as nodes with their triples.
            return [end for _, end in self.graph.pairs(query.path[0], query.anchors, _ALL)]
        return [each.node.key for each in execute(query, self.graph).found]

    def longer_name(self, span: Span) -> Span | None:
        """The longest whole name in the question that holds this span and more."""
        around = [
            other
            for other, links in self.links.items()
            if other != span and other.holds(span) and links[0].match <= Match.ALIAS
        ]
        return max(around, key=lambda other: other.length, default=None)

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

    def is_type(self, link: Link) -> bool:
        return not self.paths.type_steps.isdisjoint(self.steps_of(link))

    def typical_steps(self, reading: Reading) -> list[Step]:
        """Steps whose other owners are like the subject: the reading's own, and the subject's commonest."""
        profiles = self.paths.schema.profiles
        own = [step for step in self.steps_of(reading.link) if step.reversed() not in self.paths.type_steps]
        common = sorted(own, key=lambda step: (not step.forward, -profiles[step.relation].relation.facts))
        return list(dict.fromkeys([*reading.query.path[:1], *common[:1]]))

    def paths_from(self, links: list[Link]) -> Offers:
        return offers_of({each: self.steps_of(each) for each in links}, self.question, self.graph, self.paths)

    def _choose_mentions(self) -> list[Span]:
        if self.pruning == "ngram":
            # As in the memory network's pruning: every named n-gram that is not inside a longer one.
            return [span for span in self.links if not any(o != span and o.holds(span) for o in self.links)]
        spans = sorted(self.links, key=self.log_chance, reverse=True)[:_MAX_MENTIONS]
        spans = [
            span for span in spans if self.log_chance(span) > self.log_chance(spans[0]) - _MENTION_MARGIN
        ]
        # A whole name that holds the likeliest span deserves a look, however unlikely the tagger finds it.
        longer = self.longer_name(spans[0]) if spans else None
        return [*spans, longer] if longer and longer not in spans else spans

    def _offers(self, span: Span) -> tuple[dict[Link, Context], Offers]:
        if span not in self._offered:
            links = self.links[span]
            context = contexts(links, self.others(span), self.question, self.graph, self.paths.type_steps)
            # "The Jordan river" rules out the country.
            typed = [each for each, said in context.items() if said.is_typed_outright]
            self._offered[span] = context, self.paths_from(typed or links)
        return self._offered[span]

    def _of_mention(self, span: Span, may_guess: bool) -> list[Reading]:
        """All paths are scored, and only then are the weak ones and the obscurest namesakes dropped."""
        context, offers = self._offers(span)
        if not offers:
            return []
        paths = list(offers)
        profiles = list(map(self.paths.profile, paths))
        understanding = self.paths.understand(self.question, span, profiles, may_guess)
        scores = [each.tolist() for each in self.paths.score(understanding, profiles)]
        readings = []
        for at in sorted({*_leading(scores[1], _COSINE_MARGIN), *_leading(scores[3], _JOINED_MARGIN)}):
            path, (gru, transformer, by_id, joined) = paths[at], (each[at] for each in scores)
            namesakes = sorted(
                offers[path],
                key=lambda offer: (offer[0] not in context, offer[0].match, -offer[0].prominence),
            )
            for each, facts in namesakes[:_NAMESAKES_KEPT]:
                said = context.get(each) or Context(each.nodes)
                query = self._query(said.anchors, path)
                if self._has_answers(query):
                    figures = facts, gru, transformer, by_id, joined
                    readings.append(
                        Reading(each, said, query, profiles[at], understanding, *figures, said.explained)
                    )
        return readings

    def _query(self, anchors: tuple[int, ...], path: Path) -> Query:
        if not path:
            return Query(anchors, path, ending=Ending.OVERVIEW)
        is_symmetric = len(path) == 1 and self.paths.schema.profiles[path[0].relation].is_symmetric
        return Query(anchors, path, both_ways=is_symmetric and path[0].reversed() in self.steps[anchors[0]])

    def _has_answers(self, query: Query) -> bool:
        if not query.path:
            return True
        if any(self.paths.schema.reaches_mediators(step) for step in query.path):
            return execute(query, self.graph, limit=1).total > 0
        return any(query.path[0] in self.steps[node] for node in query.anchors)


def _leading(scores: list[float], margin: float) -> list[int]:
    least = max(scores) - margin
    close = [at for at, score in enumerate(scores) if score > least]
    return sorted(close, key=scores.__getitem__, reverse=True)[:_PATHS_KEPT]
