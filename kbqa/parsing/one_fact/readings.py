"""Lists the readings that the graph supports: the linked entities, and only the paths that they have."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from math import inf

from kbqa.limits import check_time
from kbqa.linking.codes import owners
from kbqa.linking.links import Link, Match, Pruning, link
from kbqa.linking.numbers import refine_numbers
from kbqa.linking.question import Question, Span
from kbqa.linking.types import drop_longer_names, drop_sole_type
from kbqa.models.runtime import Understanding
from kbqa.parsing.one_fact.context import Context, contexts
from kbqa.parsing.one_fact.facts import Fact
from kbqa.parsing.one_fact.offers import Offers, offers_of
from kbqa.parsing.one_fact.paths import PathProfile, Paths
from kbqa.parsing.one_fact.pruning import best_known, leading_places
from kbqa.parsing.one_fact.qualifiers import NamedStatement, named_statement, without_idle_qualifiers
from kbqa.query.execution import Executor, Page, Result
from kbqa.query.tree import Path
from kbqa.store.protocol import UNLIMITED, Details, NodeKind, Snapshot, Step

_MAX_MENTIONS = 3
_MENTION_MARGIN = 4.0
"""A span this much less likely, in nats, than the best linked one is not worth a run of the networks."""
_JOINED_MARGIN = 9.0
_COSINE_MARGIN = 0.22
"""A path that is this far behind the best by both scores is dropped."""
_GUESS_MARGIN = 0.2
"""In haste, so is one that is this far behind by the student, unless the question has a word of its label."""


@dataclass(slots=True)
class Reading:
    link: Link
    context: Context
    query: Fact
    profile: PathProfile
    understanding: Understanding
    facts: int
    gru: float
    transformer: float
    by_id: float
    joined: float
    explained: frozenset[int]
    """The places of the other words that picked out the subject."""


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
    is_hasty: bool = False
    """A first look: the student reads the question, and unlikely names and paths are passed over."""
    is_harder: bool = False
    """Plainly beyond one fact. Its readings only inform the ranker, so the student will do."""
    links: dict[Span, list[Link]] = field(init=False)
    plain_links: dict[Span, list[Link]] = field(init=False)
    """As the parser takes them: before numbers, codes and types are sorted out."""
    executor: Executor = field(init=False)
    mentions: list[Span] = field(init=False)
    steps: Mapping[int, Mapping[Step, int]] = field(init=False)
    _answers: dict[Fact, frozenset[int]] = field(init=False, default_factory=dict)
    _offered: dict[Span, tuple[dict[Link, Context], Offers]] = field(init=False, default_factory=dict)
    _others: dict[Span, list[Link]] = field(init=False, default_factory=dict)
    _summed_steps: dict[tuple[int, ...], dict[Step, int]] = field(init=False, default_factory=dict)
    _details: dict[int, Details | None] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        self.executor = Executor(self.graph, self.paths.index, partial(check_time, self.deadline))
        self.links = link(self.question, self.graph, self.pruning, self.is_hasty)
        self.check_time()
        if known := self.known:
            self.links = {span: links for span, links in self.links.items() if not span.overlaps(known.span)}
            self.links[known.span] = [known]
        self.plain_links = {span: [*links] for span, links in self.links.items()}
        refine_numbers(self.links, self.question, self.graph, self.paths.schema)
        if self.paths.schema.sole_type:
            drop_sole_type(self.links, self.question, self.paths.schema.sole_type)
        self.mentions = self._choose_mentions()
        for span in self.mentions:
            self.links[span] += owners(self.links[span], self.graph, self.paths.schema)
        implied, nodes = (
            self.paths.implied,
            {node for own in self.links.values() for each in own for node in each.nodes},
        )
        self.steps = implied.external_ids.without_unasked(
            implied.steps(self.graph, nodes), self.question.content.values()
        )
        drop_longer_names(self.links, self.question, self.is_type)
        self.check_time()

    def check_time(self) -> None:
        self.executor.check()

    def run(self, query: Fact, limit: int = UNLIMITED) -> Result:
        return self.executor.run(query.tree(self.paths.index.ontology), Page(limit))

    def log_chance(self, span: Span) -> float:
        if self.known and span == self.known.span:
            return 0.0
        return self.question.log_chance(span) if self.pruning == "focused" else 0.0

    def readings(self) -> list[Reading]:
        return [reading for span in self.mentions for reading in self._of_mention(span)]

    def answers(self, query: Fact) -> frozenset[int]:
        """All of them. Several steps of the ranking ask for the same ones, and the store is read once."""
        answers = self._answers.get(query)
        if answers is None:
            answers = self._answers[query] = frozenset(self._read_answers(query))
        return answers

    def _read_answers(self, query: Fact) -> list[int]:
        anchors, path, both_ways, _, qualified = query
        ontology = self.paths.index.ontology
        is_stored = len(path) == 1 and ontology.is_as_stored(path[0])
        if is_stored and not (qualified or both_ways or self._may_be_other(path[0])):
            return [end for _, end in self.graph.pairs(path[0], anchors, UNLIMITED)]
        keys: list[int] = self.executor.keys(query.tree(ontology)).tolist()
        return keys

    def _may_be_other(self, step: Step) -> bool:
        """Whether the step's facts are not just its answers."""
        has_subclasses = step in self.paths.type_steps and self.paths.index.ontology.has_subclasses
        return has_subclasses or self.paths.schema.reaches_mediators(step)

    def details(self, nodes: Collection[int]) -> Mapping[int, Details | None]:
        """Of these nodes, and of those asked about before."""
        if missing := [node for node in nodes if node not in self._details]:
            self._details.update(dict.fromkeys(missing) | self.graph.details(missing))
        return self._details

    def longer_name(self, span: Span) -> Span | None:
        """The longest whole name in the question that holds this span and more."""
        longest = span
        for other, links in self.links.items():
            holds = other.start <= span.start and span.stop <= other.stop
            if holds and other.length > longest.length and links[0].match <= Match.ALIAS:
                longest = other
        return None if longest is span else longest

    def others(self, span: Span) -> list[Link]:
        """What the rest of the question names outright."""
        if span not in self._others:
            self._others[span] = [
                each
                for (start, stop), links in self.links.items()
                if stop <= span.start or span.stop <= start
                for each in links
                if each.match < Match.PART
            ]
        return self._others[span]

    def steps_of(self, link: Link) -> Mapping[Step, int]:
        if len(link.nodes) == 1:
            return self.steps.get(link.nodes[0], {})
        counts = self._summed_steps.get(link.nodes)
        if counts is None:
            first, *others = link.nodes
            counts = self._summed_steps[link.nodes] = dict(self.steps.get(first, ()))
            for node in others:
                for step, count in self.steps.get(node, {}).items():
                    counts[step] = counts.get(step, 0) + count
        return counts

    def is_type(self, link: Link) -> bool:
        return not self.paths.type_steps.isdisjoint(self.steps_of(link))

    def typical_steps(self, reading: Reading) -> tuple[Step, ...]:
        """Steps whose other owners are like the subject: the reading's own, and the subject's commonest."""
        own = reading.query.path[:1]
        commonest = self.paths.commonest(self.steps_of(reading.link))
        return own if commonest is None or commonest in own else (*own, commonest)

    def contexts(self, span: Span) -> dict[Link, Context]:
        links, others = self.links[span], self.others(span)
        if others:
            # Only a step that both have, from their two ends, can join them. Most often there is none.
            arriving = {
                (relation, not forward) for each in others for relation, forward in self.steps_of(each)
            }
            if not all(map(arriving.isdisjoint, map(self.steps_of, links))):
                return contexts(links, others, self.question, self.graph, self.paths.type_steps)
        return {}

    def named_statement(self, span: Span) -> NamedStatement | None:
        things = {node for each in self.links[span] if each.kind is NodeKind.ENTITY for node in each.nodes}
        return named_statement(things, self.others(span), self.graph, self.paths.index.ontology)

    def paths_from(self, links: list[Link]) -> Offers:
        steps = {each: self.steps_of(each) for each in links}
        self.check_time()
        return offers_of(steps, self.question, self.graph, self.paths)

    def _choose_mentions(self) -> list[Span]:
        if self.pruning == "ngram":
            # As in the memory network's pruning: every named n-gram that is not inside a longer one.
            return [span for span in self.links if not any(o != span and o.holds(span) for o in self.links)]
        chances = {span: self.log_chance(span) for span in self.links}
        spans = sorted(chances, key=chances.__getitem__, reverse=True)[:_MAX_MENTIONS]
        spans = [span for span in spans if chances[span] > chances[spans[0]] - _MENTION_MARGIN]
        # A whole name that holds the likeliest span deserves a look, however unlikely the tagger finds it.
        longer = self.longer_name(spans[0]) if spans else None
        return [*spans, longer] if longer and longer not in spans else spans

    def _offers(self, span: Span) -> tuple[dict[Link, Context], Offers]:
        if span not in self._offered:
            links = self.links[span]
            context = self.contexts(span)
            # "The Jordan river" rules out the country.
            typed = [each for each, said in context.items() if said.is_typed_outright]
            offers = self.paths_from(typed or links)
            if self.paths.index.ontology.has_ranks:
                offers = without_idle_qualifiers(
                    offers, self.named_statement(span), self.question, self.paths
                )
            self._offered[span] = context, offers
        return self._offered[span]

    def _of_mention(self, span: Span) -> list[Reading]:
        """All paths are scored, and only then are the weak ones and the obscurest namesakes dropped."""
        context, offers = self._offers(span)
        self.check_time()
        if not offers:
            return []
        menu, by_student = self.paths.menu(tuple(offers)), self.is_hasty or self.is_harder
        understanding = self.paths.understand(self.question, span, menu, by_student)
        gru, transformer, by_id, joined = self.paths.score(understanding, menu)
        leading = leading_places(joined, _JOINED_MARGIN)
        if by_student:
            least, stems = max(transformer) - _GUESS_MARGIN, self.question.content.values()
            leading = [
                at
                for at in leading
                if transformer[at] > least or not menu.profiles[at].label_stems.isdisjoint(stems)
            ]
        elif understanding.gru:
            leading += leading_places(transformer, _COSINE_MARGIN)
        readings = []
        for at in sorted(set(leading)):
            path, profile = menu.paths[at], menu.profiles[at]
            for each, facts in best_known(offers[path], context):
                said = context.get(each) or Context(each.nodes)
                if query := self._query(said.anchors, path):
                    figures = facts, gru[at], transformer[at], by_id[at], joined[at]
                    readings.append(
                        Reading(each, said, query, profile, understanding, *figures, said.explained)
                    )
        return _once_each_way(readings) if by_student else readings

    def _query(self, anchors: tuple[int, ...], path: Path) -> Fact | None:
        """None unless it has answers."""
        if not path:
            return Fact(anchors, path, is_overview=True)
        step, schema = path[0], self.paths.schema
        is_symmetric = len(path) == 1 and schema.profiles[step.relation].is_symmetric
        query = Fact(anchors, path, both_ways=is_symmetric and step.reversed() in self.steps[anchors[0]])
        if len(path) > 1 or schema.reaches_mediators(step):
            return query if self.run(query, 1).total else None
        return (
            query if step in self.steps[anchors[0]] or any(step in self.steps[n] for n in anchors) else None
        )


def _once_each_way(readings: list[Reading]) -> list[Reading]:
    """A relation that is read both ways gives the same answers as its reverse, so the better fit will do."""
    best: dict[object, Reading] = {}
    for each in readings:
        anchors, path, both_ways, *_ = each.query
        key = (anchors, path[0].relation) if both_ways else each.query
        if key not in best or each.transformer > best[key].transformer:
            best[key] = each
    return list(best.values())
