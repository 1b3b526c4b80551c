"""What the ranker sees of a reading. No feature depends on which graph or relation it is."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import log1p

import numpy as np

from kbqa import names
from kbqa.answering.paths import stems_of
from kbqa.answering.readings import Reading, Search
from kbqa.embedding.word_vectors import Floats
from kbqa.linking.english import EMPTY_WORDS, content_stems, stem
from kbqa.linking.links import Match
from kbqa.linking.question import Span
from kbqa.query.execution import execute
from kbqa.store.protocol import Details, NodeKind
from kbqa.values import ValueKind

PRIORS = 2
"""The last columns: the subject's prominence and its fact count, each against its namesakes'."""

_TIME_WORDS = frozenset({"when", "year", "date"})
_NOT_AMOUNTS = frozenset({"do", "does", "did", "is", "are", "was", "were", "can", "to", "come"})
_PREPOSITIONS = frozenset({"in", "at", "from", "by", "with", "for", "to", "of", "on", "and"})
_OTHER_QUESTIONS = frozenset(
    {"where", "wheres", "when", "how", "why", "which", "from", "by", "in", "did", "does"}
)
_NO_DETAILS = Details((), None, None)
_ONE_HOT = [[float(row == column) for column in Match] for row in Match]


class Features:
    """The features of one question's readings."""

    def __init__(self, search: Search, readings: Sequence[Reading]) -> None:
        self.search = search
        question = search.question
        words = question.words
        self.content = {at: stem(word) for at, word in enumerate(words) if word not in EMPTY_WORDS}
        self.capitalised = question.capitalised()
        self.tagged = question.likeliest[0]
        self._details = search.graph.details({reading.query.anchors[0] for reading in readings})
        self._subject_stems: dict[int, tuple[frozenset[str], frozenset[str]]] = {}
        self._wants_time = not _TIME_WORDS.isdisjoint(words)
        self._wants_amount = any(a == "how" and b not in _NOT_AMOUNTS for a, b in pairwise(words))
        self._best_gru = max(reading.gru for reading in readings)
        self._best_transformer = max(reading.transformer for reading in readings)
        self._best_joined = max(reading.joined for reading in readings)
        self._best_log_chance = search.log_chance(search.mentions[0])
        self._is_inside_name = {span: search.longer_name(span) is not None for span in search.mentions}
        self._asks_who_or_what = _OTHER_QUESTIONS.isdisjoint(words)
        self._is_bare = {span: all(at in span.places for at in self.content) for span in search.mentions}
        self._word_vectors: dict[Span, Floats] = {}
        self._focus = {span: self.content.get(question.asked_noun(span), "") for span in search.mentions}
        self._focus_found = any(map(self._has_focus, readings))
        self._typed_mentions = {reading.link.span for reading in readings if self._type_is_beside(reading)}
        self._namesakes = Counter((reading.link.span, reading.profile.name) for reading in readings)
        self._prominence: dict[Span, int] = {}
        self._facts: dict[tuple[Span, str], int] = {}
        self._closest: dict[Span, Match] = {}
        for reading in readings:
            span, group = reading.link.span, (reading.link.span, reading.profile.name)
            self._prominence[span] = max(self._prominence.get(span, 0), reading.link.prominence)
            self._closest[span] = min(self._closest.get(span, Match.TYPO), reading.link.match)
            self._facts[group] = max(self._facts.get(group, 0), reading.facts)
        self.matrix: Floats = np.array([self.row(reading) for reading in readings], np.float32)

    def row(self, reading: Reading) -> list[float]:
        span = reading.link.span
        rest = {each for at, each in self.content.items() if not span.start <= at < span.stop}
        return [
            *self._of_mention(reading),
            *self._of_networks(reading),
            *self._of_wording(reading, rest),
            *self._likeness(reading),
            *self._of_answer(reading),
            *self._of_subject(reading, rest),
            log1p(reading.link.prominence) - log1p(self._prominence[span]),
            log1p(reading.facts) - log1p(self._facts[span, reading.profile.name]),
        ]

    def has_label_word(self, reading: Reading) -> bool:
        return any(not stems.isdisjoint(self.content.values()) for stems in reading.profile.wordings)

    def has_description(self, reading: Reading) -> bool:
        return self._details.get(reading.query.anchors[0], _NO_DETAILS).description is not None

    def unexplained(self, reading: Reading) -> list[int]:
        """The places of the words that are neither the mention, nor the path's, nor said of the subject."""
        profile, span = reading.profile, reading.link.span
        said = profile.source_type.union(profile.target_type, *profile.wordings, *self._stems(reading))
        return [
            at
            for at, each in self.content.items()
            if each not in said and at not in reading.explained and not span.start <= at < span.stop
        ]

    def _of_mention(self, reading: Reading) -> list[float]:
        link, span, words = reading.link, reading.link.span, self.search.question.words
        unexplained = self.unexplained(reading)
        own = {self.content[at] for at in span.places if at in self.content}
        focused = self.search.pruning == "focused"
        cut_short = (
            focused and span.overlaps(self.tagged) and any(at in self.tagged.places for at in unexplained)
        )
        log_chance = self.search.log_chance(span)
        context = reading.context
        if self.tagged.holds(span) and not cut_short and (context.type_beside or context.neighbour_follows):
            # The tagger took "Lake Orra" or "Orra, Norland" for one name, and the graph explains it all.
            log_chance = self.search.log_chance(self.tagged)
        strangers = self.capitalised.intersection(unexplained)
        return [
            max(log_chance, -15) / 5,
            min(log_chance - self._best_log_chance, 0) / 3,
            min(span.length, 5) / 3,
            self._is_inside_name[span],
            *_ONE_HOT[link.match],
            link.match >= Match.PART > self._closest[span],
            link.share,
            link.kind == NodeKind.VALUE,
            not own,
            any(own & wording for wording in reading.profile.wordings),
            not self.capitalised.isdisjoint(span.places),
            span.start - 1 in strangers or span.stop in strangers,
            any(words[at - 1] in _PREPOSITIONS for at in strangers),
            cut_short,
            min(len(unexplained), 5) / 2,
        ]

    def _of_networks(self, reading: Reading) -> list[float]:
        known = reading.profile.known_index >= 0
        return [
            3 * reading.gru,
            3 * reading.transformer,
            5 * (reading.transformer - reading.understanding.strongest.bar),
            5 * (reading.gru - self._best_gru),
            5 * (reading.transformer - self._best_transformer),
            max(reading.joined - self._best_joined, -20) / 5,
            reading.understanding.transformer is None,
            known,
            known and reading.by_id / 4 + 2,
        ]

    def _of_wording(self, reading: Reading, rest: set[str]) -> list[float]:
        profile = reading.profile
        share, hits = max(
            (len(stems & rest) / (len(stems) or 1), len(stems & rest)) for stems in profile.wordings
        )
        return [
            share,
            min(hits, 3),
            share == 1,
            not rest,
            not rest.isdisjoint(profile.target_type),
            not rest.isdisjoint(profile.source_type),
            self._has_focus(reading),
            self._focus_found and not self._has_focus(reading),
        ]

    def _likeness(self, reading: Reading) -> list[float]:
        """How near any other word comes to the path's label, and to what it leads to."""
        span, question = reading.link.span, self.search.question
        places = [at for at in self.content if at not in span.places]
        if not places or reading.understanding.transformer is None:
            return [0, 0]
        if span not in self._word_vectors:
            words, ids = self.search.paths.networks.words, question.pieces.ids
            pieces = (question.pieces_of(Span(at, at + 1)) for at in places)
            self._word_vectors[span] = np.stack(
                [words.meaning(ids[each.start : each.stop]) for each in pieces]
            )
        likeness: list[float] = (3 * (self._word_vectors[span] @ reading.profile.topics).max(axis=0)).tolist()
        return likeness

    def _of_answer(self, reading: Reading) -> list[float]:
        path, kind = reading.query.path, reading.profile.target_kind
        is_time, is_number = kind >= ValueKind.YEAR, kind == ValueKind.NUMBER
        return [
            not path,
            not path and self._asks_who_or_what and self._is_bare[reading.link.span],
            bool(path) and self._asks_who_or_what and self._is_bare[reading.link.span],
            len(path) > 1,
            # A reversed step that is known by id stands in for a forward one.
            bool(path)
            and not path[-1].forward
            and reading.link.kind != NodeKind.VALUE
            and reading.profile.known_index < 0,
            reading.profile.gives_type,
            bool(reading.query.operations),
            reading.misses_type,
            self._wants_time and is_time,
            self._wants_time and not is_time,
            is_time and not self._wants_time,
            self._wants_amount and is_number,
            self._wants_amount and not is_number,
            is_number and not self._wants_amount,
        ]

    def _of_subject(self, reading: Reading, rest: set[str]) -> list[float]:
        types, description = self._stems(reading)
        beside = self._type_is_beside(reading)
        return [
            not rest.isdisjoint(types),
            beside,
            not beside and reading.link.span in self._typed_mentions,
            min(len(rest & description), 2),
            self._answer_has_word(reading, rest),
            reading.context.has_neighbour,
            reading.context.neighbour_follows,
        ]

    def _answer_has_word(self, reading: Reading, rest: set[str]) -> bool:
        """Tells namesakes apart: of two with a genre, "what kind of film" means the one with "drama film"."""
        group = (reading.link.span, reading.profile.name)
        if self._namesakes[group] == 1 or not reading.query.path or reading.understanding.transformer is None:
            return False
        found = execute(reading.query, self.search.graph, limit=3).found
        return any(not rest.isdisjoint(stems_of(each.node.label[:100])) for each in found)

    def _type_is_beside(self, reading: Reading) -> bool:
        """As in "the Jordan river". A plural, as in "Jordan rivers", speaks of the answers instead."""
        words, types = self.search.question.words, self._stems(reading)[0]
        return any(
            self.content.get(at) in types and not words[at].endswith("s")
            for at in self.search.question.beside(reading.link.span)
        )

    def _has_focus(self, reading: Reading) -> bool:
        focus, profile = self._focus[reading.link.span], reading.profile
        return focus in profile.target_type or any(focus in stems for stems in profile.wordings)

    def _stems(self, reading: Reading) -> tuple[frozenset[str], frozenset[str]]:
        """Of the subject's types, stated or implied by its relations; and of its description and name."""
        node = reading.query.anchors[0]
        if node not in self._subject_stems:
            details, paths = self._details.get(node, _NO_DETAILS), self.search.paths
            if details.types:
                types = stems_of(" ".join(details.types))
            else:
                types = frozenset[str]().union(*map(paths.implied_type, self.search.steps.get(node, ())))
            description = details.description.text[:300] if details.description else ""
            self._subject_stems[node] = (
                types,
                content_stems(names.words(f"{description} {reading.link.name}")),
            )
        return self._subject_stems[node]
