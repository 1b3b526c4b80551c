"""Sets the decoder's queries against the best one-fact reading, and against giving no answer."""

from collections.abc import Hashable, Sequence
from math import exp, log, log1p
from typing import NamedTuple

import numpy as np

from kbqa.composing.choices import Composition
from kbqa.composing.decoding import Decoded
from kbqa.composing.drafts import Draft
from kbqa.composing.moves import COMPARING, NEGATING, RANKING, Move
from kbqa.embedding.word_vectors import Floats
from kbqa.linking import english
from kbqa.linking.links import Match
from kbqa.linking.question import Span
from kbqa.models.perceptron import Perceptron
from kbqa.query.operations import run
from kbqa.query.query import Ending, Query
from kbqa.query.stages import Stage
from kbqa.query.walking import Sampler

_FAMILIES = (
    (Move.GO,),
    (Move.WITH,),
    (Move.HAS, Move.AMONG),
    NEGATING,
    COMPARING,
    RANKING,
    (Move.BACK, Move.OTHERS),
    (Move.COUNT, Move.SUM, Move.MEAN),
    (Move.IS, Move.ANY),
)
_ORDINALS = frozenset({"second", "third", "fourth", "fifth", "tenth", "median", "percentage", "difference"})
_FLOOR = 1e-4


class Plain(NamedTuple):
    """The best one-fact reading."""

    query: Query
    confidence: float
    gate: float = 0
    """The logit that the question goes beyond it."""


class Entrant(NamedTuple):
    draft: Draft
    ignored: list[Span]
    """Words that change what is asked, and that the query makes no use of."""
    agrees: bool
    """Whether it gives the answers of the one-fact reading."""


class Contest:
    def __init__(self, composition: Composition, decoded: Sequence[Decoded], plain: Plain | None) -> None:
        self._composition = composition
        shares: dict[Hashable, float] = {}
        leaders: dict[Hashable, Draft] = {}
        self.unsupported = one_fact = 0.0
        for log_chance, draft in decoded:
            if draft.moves[-1] is Move.UNSUPPORTED:
                self.unsupported += exp(log_chance)
                continue
            # Queries that differ only in order or direction are no rivals.
            outcome = _outcome(draft.query(), draft.stage, draft.is_partial)
            shares[outcome] = shares.get(outcome, 0) + exp(log_chance)
            if draft.is_one_fact:
                one_fact += exp(log_chance)
            elif outcome in leaders or shares[outcome] < 3 * exp(log_chance):
                leaders.setdefault(outcome, draft)
        plainly = self._plain_outcome(plain.query) if plain else None
        agreeing, total = shares.get(plainly, 0), sum(shares.values()) + self.unsupported
        confidence = plain.confidence if plain else 0
        common = [
            confidence,
            _log(confidence),
            not plain,
            *_both(self.unsupported),
            *_both(one_fact),
            total,
        ]
        self.entrants, rows = [], []
        for outcome, draft in leaders.items():
            loose = self._unexplained(draft)
            self.entrants.append(Entrant(draft, self._ignored(draft, loose), outcome == plainly))
            share = shares[outcome]
            rows.append([*_both(share), share / total, outcome == plainly, *self._traits(draft, loose)])
        width = 4 + _TRAITS
        of_plain = [1, *common, *_both(agreeing), agreeing / (total + _FLOOR)]
        self.rows: Floats = np.array(
            [of_plain + [0] * (len(common) + width), *([0] * len(of_plain) + common + row for row in rows)],
            np.float32,
        )
        """The first is that of the one-fact reading, if only as a stand-in."""
        self._plain = plain

    def chances(self, chooser: Perceptron) -> list[float]:
        """For each row. What they leave is the chance that none is right."""
        odds = np.exp(
            np.minimum(chooser(with_gate(self.rows, self._plain.gate if self._plain else None)), 30)
        )
        odds[0] *= self._plain is not None
        chances: list[float] = (odds / (1 + odds.sum())).tolist()
        return chances

    def _plain_outcome(self, query: Query) -> Hashable:
        if query.ending is Ending.OVERVIEW:
            return query
        sampler = Sampler(self._composition.search.graph)
        return _outcome(query, run(query, sampler), sampler.is_partial)

    def _unexplained(self, draft: Draft) -> list[int]:
        """The places of the content words that neither the query's mentions nor its paths spell."""
        wording, mentions = self._composition.wording, self._composition.mentions
        used = {
            at for each in draft.actions if each.mention >= 0 for at in mentions[each.mention].span.places
        }
        fits = wording.likeness[[wording.rows[action.path] for action in draft.actions]]
        is_spelled = (fits[:, :, 8:].max(axis=(0, 2)) > 0).tolist()
        return [at for at, stem in enumerate(wording.stems) if stem and at not in used and not is_spelled[at]]

    def _ignored(self, draft: Draft, loose: list[int]) -> list[Span]:
        search, moves = self._composition.search, set(draft.moves)
        words = search.question.words
        used = [self._composition.mentions[each.mention].span for each in draft.actions if each.mention >= 0]
        denials = [at for at, word in enumerate(words) if word in english.NEGATIONS]
        is_denied = not moves.isdisjoint((*NEGATING, Move.ATLEAST, Move.ATMOST))
        places = [at for at in loose if words[at][0].isdigit() or words[at] in _ORDINALS]
        places += [] if is_denied else [at - (words[at] == "t") for at in denials]
        places += [
            at for at, word in enumerate(words) if word == "or" and moves.isdisjoint((Move.AMONG, *COMPARING))
        ]
        spans = [Span(at, at + 1) for at in places]
        return [span for span in spans if not any(map(span.overlaps, used))]

    def _traits(self, draft: Draft, loose: list[int]) -> list[float]:
        composition, moves = self._composition, draft.moves
        wording, search, mentions = composition.wording, composition.search, composition.mentions
        words = search.question.words
        free = [at for at in composition.free_mentions(draft) if mentions[at].links and not wording.types[at]]
        free = [at for at in free if mentions[at].span.start in loose]
        left, condition = [mentions[at] for at in free], free and composition.left_condition(draft, free)
        links = [each.link for each in draft.actions if each.link and each.move is not Move.TYPE]
        rows = [wording.rows[each.path] for each in draft.actions if each.path and each.move is not Move.TYPE]
        fits = wording.likeness[rows or [0]].max(axis=1)
        strangers = search.question.capitalised().intersection(loose)
        tagged = search.question.likeliest[0]
        return [
            *(min(sum(move in family for move in moves), 3) for family in _FAMILIES),
            draft.is_empty,
            draft.is_empty and moves[-1] is Move.STOP,
            draft.is_partial,
            not links,
            bool(condition),
            min(log1p(condition or 0), 3),
            min(len(loose), 6) / 2,
            min(len(strangers), 2),
            min(sum(wording.stems[at] in composition.label_stems for at in loose), 3),
            any(english.compares(words[at]) for at in loose)
            and set(moves).isdisjoint((*RANKING, *COMPARING)),
            min(sum(each.links[0].match < Match.PART for each in left), 2),
            max((max(search.log_chance(each.span), -15) for each in left), default=-15) / 5,
            min((max(search.log_chance(each.span), -15) for each in links), default=0) / 5,
            any(each.match >= Match.PART for each in links),
            any(each.span.start - 1 in strangers or each.span.stop in strangers for each in links),
            exp(search.log_chance(tagged)) * sum(at in loose for at in tagged.places) / tagged.length,
            *fits[:, [0, 2, 4, 5]].min(axis=0).tolist(),
            float(fits[:, 9].mean()),
        ]


_TRAITS = len(_FAMILIES) + 21


def with_gate(rows: Floats, logit: float | None) -> Floats:
    """The gate is fitted on the same contests, so its verdict joins their rows afterwards."""
    columns = np.zeros((len(rows), 2), np.float32)
    columns[0, 0] = columns[1:, 1] = 2 if logit is None else max(min(logit, 8), -8) / 4
    return np.hstack([rows, columns])


def _outcome(query: Query, stage: Stage | None, is_partial: bool) -> Hashable:
    if stage is None or is_partial:
        return query
    return query.ending, bool(stage.proofs) if query.ending is Ending.ANY else frozenset(stage.proofs)


def _log(chance: float) -> float:
    return log(chance + _FLOOR) / 4


def _both(chance: float) -> tuple[float, float]:
    return chance, _log(chance)
