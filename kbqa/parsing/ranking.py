"""Weighs the candidates against each other and against giving no answer. A change needs a new ranker."""

from collections import Counter
from collections.abc import Sequence
from math import exp, log, log1p
from typing import NamedTuple

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.linking.links import Match
from kbqa.linking.question import Span
from kbqa.models.parser_inputs import Keyword, Sort
from kbqa.models.perceptron import Perceptron
from kbqa.parsing.candidates import Candidate, named_in
from kbqa.parsing.decoding import Decoded
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.items import Item
from kbqa.parsing.labels import Labels
from kbqa.parsing.namesakes import with_prior
from kbqa.parsing.one_fact.ranking import Ranking
from kbqa.parsing.parser import Parse
from kbqa.query import tree as t

_FLOOR = 1e-4
_DECODED_FEATURES = 25

Ranked = tuple[float, Candidate]
"""With the chance that it is right."""


class CandidateSet(NamedTuple):
    parse: Parse
    labels: Labels
    decoded: Sequence[Decoded]
    candidates: Sequence[Candidate]
    one_fact: Ranking | None

    def ranked(self, ranker: Perceptron) -> list[Ranked]:
        """The best first."""
        chances = chances_of(self.rows(), ranker) if self.candidates else []
        if not self._is_known:  # there the ranker goes by CFO's order, which has the prior
            chances = with_prior(chances, self.candidates, self.parse.options.items)
        return sorted(zip(chances, self.candidates, strict=True), key=lambda each: -each[0])

    def rows(self) -> Floats:
        common = self._of_question()
        return np.array([[*common, *self._row(each)] for each in self.candidates], np.float32)

    def declining(self, keyword: Keyword) -> list[Decoded]:
        return [each for each in self.decoded if each.query is None and each.actions[-1] == keyword]

    def chance_of(self, keyword: Keyword) -> float:
        """That the decoder declines so."""
        return sum(exp(each.log_chance) for each in self.declining(keyword))

    def used(self, decoded: Decoded) -> list[Item]:
        items = self.parse.options.items
        return [items[token] for token in decoded.tokens if token < len(items)]

    def unexplained(self, decoded: Decoded | None) -> list[int]:
        """The places of the telling words that the query, or else every item, leaves unmatched."""
        question, edges = self.parse.question, self.parse.encoded.edges
        count, tokens = len(edges), range(len(edges)) if decoded is None else decoded.tokens
        is_explained = np.array(edges[[token for token in tokens if token < count], count:].any(0))
        if typed := [token - count for token in tokens if token >= count]:
            is_explained[min(typed) : max(typed) + 1] = True
        return [at for at in question.content if not is_explained[question.pieces_of(Span(at, at + 1)).start]]

    def attention(self, decoded: Decoded, word: int) -> float:
        pieces, first = self.parse.question.pieces_of(Span(word, word + 1)), len(self.parse.options.items)
        return float(decoded.attention[first + pieces.start : first + pieces.stop].sum())

    @property
    def _is_known(self) -> bool:
        return bool(self.one_fact and self.one_fact.best.profile.known_index >= 0)

    def _of_question(self) -> list[float]:
        missing, beyond = map(self.chance_of, (Keyword.MISSING, Keyword.BEYOND))
        question, empty = (
            self.parse.question,
            sum(each.chance for each in self.candidates if not each.gives_answer),
        )
        return [
            *_both(missing),
            *_both(beyond),
            *_both(empty),
            *_both(max(each.chance for each in self.candidates)),
            *_both(self.one_fact.confidence if self.one_fact else 0),
            self._is_known,
            FOLLOWS in question.text,
            min(len(question.words), 30) / 10,
            log1p(len(self.labels.keys)) / 3,
            len(self.parse.options.schema.tables) == 1,
        ]

    def _row(self, candidate: Candidate) -> list[float]:
        query, result = candidate.query, candidate.result
        first = result.rows[0].cells[0] if result and result.rows else None
        whole = sum(each.chance for each in self.candidates)
        return [
            *_both(candidate.chance),
            *_both(candidate.chance / (whole + 1e-12)),
            result is None,
            result is not None and not result.total,
            min(log1p(result.total if result else 0), 4) / 2,
            bool(result and result.trace.has_ties),
            bool(first and first.node.label in ("0", "no")),
            bool(first and first.node.label.startswith("-")),
            bool(first and t.Things((first.node.key,)) in named_in(query)),
            *(isinstance(query, kind) for kind in (t.Condition, t.Aggregate, t.Select, t.Arithmetic, t.Top)),
            *(self._fit(candidate.decoded) if candidate.decoded else [0.0] * _DECODED_FEATURES),
            *self._of_one_fact(candidate),
        ]

    def _of_one_fact(self, candidate: Candidate) -> list[float]:
        """What CFO makes of it. A longer query may share its last relation with the one-fact reading."""
        ranking = self.one_fact
        if ranking is None:
            return [0.0] * 8
        best, is_it = ranking.best, candidate.reading is not None
        odds = log((ranking.confidence + _FLOOR) / (1 - ranking.confidence + _FLOOR)) / 4
        own = (
            1,
            ranking.confidence,
            ranking.readings[0][0],
            odds,
            ranking.support.misses_type,
            odds * (best.profile.known_index >= 0),
        )
        named = named_in(candidate.query)
        return [
            *(is_it * each for each in own),
            is_it and best.query.qualified is not None,
            not is_it and any(step.relation in named for step in best.query.path),
        ]

    def _fit(self, decoded: Decoded) -> list[float]:
        """How well it accounts for the question, and how well the question accounts for it."""
        question, used = self.parse.question, self.used(decoded)
        left, unknown = self.unexplained(decoded), set(self.unexplained(None))
        fits = [self.labels.fit(question, each.label) for each in used if each.sort is Sort.RELATION]
        type_fits = [self.labels.fit(question, each.label) for each in used if each.sort is Sort.TYPE]
        surplus = self._surplus(decoded)
        links = [each.link for each in used if each.link]
        skipped = [each for each in self.parse.options.items if each.span and {*each.span.places} & {*left}]
        attended = [self.attention(decoded, at) for at in left]
        return [
            1,
            decoded.log_chance / 4,
            decoded.weakest / 2,
            *_both(decoded.most_missing),
            len(decoded.actions) / 10,
            len(left) / max(len(question.content), 1),
            min(len(unknown.intersection(left)), 4) / 2,
            min(len(set(left) - unknown), 4) / 2,
            not question.capitals.isdisjoint(left),
            any(each.literal for each in skipped),
            any(each.link and each.link.match <= Match.ALIAS and each.sort is Sort.NAME for each in skipped),
            any(each.match is Match.PART for each in links),
            any(each.match is Match.TYPO for each in links),
            any(each.sort is Sort.CHOICE for each in used),
            min(fits, default=1),
            sum(each < 0.5 for each in fits) / 2,
            min(attended, default=0.5) * 2,
            min(max(attended, default=0), 2),
            not (links or any(each.literal for each in used)),
            self._has_namesake(used),
            min(type_fits, default=1),
            any(each.sort is Sort.TYPE and each.span is None for each in used),
            min(max(surplus, default=0), 2),
            max(min(surplus, default=0), -2),
        ]

    def _surplus(self, decoded: Decoded) -> list[float]:
        """How much more often the question spells each relation than the query uses it, if it does at all."""
        items, stems = self.parse.options.items, [*self.parse.question.content.values()]
        uses = Counter(at for at in decoded.tokens if at < len(items) and items[at].sort is Sort.RELATION)
        spelled = {at: min(map(stems.count, self.labels.of(items[at].label).stems)) for at in uses}
        return [count - uses[at] for at, count in spelled.items() if count]

    def _has_namesake(self, used: list[Item]) -> bool:
        spans = {each.span for each in used if each.sort is Sort.NAME}
        return any(each.span in spans and each not in used for each in self.parse.options.items)


def chances_of(rows: Floats, ranker: Perceptron) -> list[float]:
    """What they leave is the chance that no candidate is right."""
    odds = np.exp(ranker(rows).clip(max=30))
    chances: list[float] = (odds / (1 + odds.sum())).tolist()
    return chances


def _both(chance: float) -> tuple[float, float]:
    return chance, log(chance + _FLOOR) / 4
