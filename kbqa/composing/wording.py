"""A question as the decoder reads it: its words and its mentions."""

from collections.abc import Sequence

import numpy as np

from kbqa.answering.readings import Search
from kbqa.composing.lexicon import Lexicon, everyday_fit, meaning_alone
from kbqa.composing.moves import Action, Mention
from kbqa.embedding.word_vectors import Floats
from kbqa.linking import english
from kbqa.linking.links import Match
from kbqa.linking.question import Span
from kbqa.models.runtime import Networks
from kbqa.store.protocol import NodeKind
from kbqa.values import ValueKind, kind_of

WORD_TRAITS, MENTION_TRAITS = 14, 14

_MIN_MARKED_LOG_CHANCE, _SURE_NAME = -6.0, -1.0
_MAX_READ_ALONE = 30
_NO_NOUNS = english.EMPTY_WORDS | {"different", "distinct", "unique"}


class Wording:
    def __init__(self, search: Search, mentions: Sequence[Mention], lexicon: Lexicon) -> None:
        self._search, self._mentions, self._label_stems = search, mentions, lexicon.label_stems
        question = search.question
        self.stems = [question.content.get(at, "") for at in range(len(question.words))]
        self.content = list(question.content)
        """The places of the words that have a stem."""
        self.counted = _counted_noun(question.words)
        """The place of the noun in "how many X" or "number of X", or else -1."""
        self.types = [bool(each.links) and search.is_type(each.links[0]) for each in mentions]
        self.marked = next((at for at in range(len(mentions)) if self._may_be_subject(at)), -1)
        self._sure_name = self._sure_places()
        self.meaning, self.in_place, plain = self._read()
        self.alone = self._read_alone()
        self.plain = plain.take(self.content, axis=0)
        """The word vectors of the content words."""
        self._label_fits = self.plain.dot(lexicon.label_vectors)
        self.words = np.concatenate([self.in_place, plain, self._word_traits()], axis=1)
        # Row 0 stands for no mention.
        self.spans = _masks([range(0), *(each.span.places for each in mentions)], len(plain))
        rows = [[0.0] * MENTION_TRAITS, *map(self._mention_traits, range(len(mentions)))]
        self.mention_traits = np.array(rows, np.float32)

    def name(self) -> range:
        """The places of the words that surely name a thing. A lower-case one may name a relation too."""
        places = self._sure_name
        is_name = not self._search.question.capitals.isdisjoint(places) or not self._spells_labels(places)
        return places if is_name else range(0)

    def names_apart(self, actions: Sequence[Action]) -> dict[int, Span]:
        """The capitalised names and stored numbers that these actions leave, by their mentions.

        One beside a used name may only say which namesake is meant, and does not count.
        """
        question, used = self._search.question, [each.link.span for each in actions if each.link]
        return {
            at: span
            for at, (span, links, _) in enumerate(self._mentions)
            if span.start in question.capitals or question.words[span.start].isdigit()
            if links and links[0].match <= Match.ALIAS and not self.types[at]
            if all(span.gap(other) > 0 for other in used)
        }

    def relation_fits(self) -> Floats:
        """How well each relation's label fits some word. A name would pick relations by chance."""
        name = self.name()
        rows = [row for row, at in enumerate(self.content) if at not in name]
        fits: Floats = self._label_fits.take(rows, axis=0).max(axis=0, initial=0)
        return fits

    def everyday_fit(self, at: int) -> float:
        """A content word's likeness, when read alone, to the nearest everyday relation."""
        return 2 * everyday_fit(*self._word(at)) if self._is_read_alone(at) else 0

    def _read(self) -> tuple[Floats, Floats, Floats]:
        """The transformer's meaning of the question and of each word in its place, and the word vectors."""
        question = self._search.question
        marked = question.pieces_of(self._mentions[self.marked].span) if self.marked >= 0 else range(0)
        meaning, states = self._search.paths.networks.read_closely(question.embedded, marked)
        pieces = [question.pieces_of(Span(at, at + 1)) for at in range(len(question.words))]
        sums = _masks(pieces, len(states)) @ np.array([states, question.embedded.vectors[0]])
        in_place, plain = sums / (np.sqrt(np.vecdot(sums, sums))[..., None] + np.float32(1e-6))
        return meaning, in_place, plain

    def _read_alone(self) -> Floats:
        alone = np.zeros(self.in_place.shape, np.float32)
        for at in filter(self._is_read_alone, self.content):
            alone[at] = meaning_alone(*self._word(at))
        return alone

    def _word(self, at: int) -> tuple[str, bool, Networks]:
        question = self._search.question
        return question.words[at], at in question.capitals, self._search.paths.networks

    def _is_read_alone(self, at: int) -> bool:
        return (
            at < _MAX_READ_ALONE and self._search.question.words[at].isalpha() and at not in self._sure_name
        )

    def _spells_labels(self, places: range) -> bool:
        return self._label_stems.issuperset(self.stems[places.start : places.stop])

    def _may_be_subject(self, at: int) -> bool:
        span, links, _ = self._mentions[at]
        return bool(links) and not self.types[at] and self._search.log_chance(span) > _MIN_MARKED_LOG_CHANCE

    def _sure_places(self) -> range:
        if self.marked < 0:
            return range(0)
        span, links, _ = self._mentions[self.marked]
        is_sure = links[0].match < Match.PART and self._search.log_chance(span) > _SURE_NAME
        return span.places if is_sure else range(0)

    def _word_traits(self) -> Floats:
        named, typed, counted, marked = set[int](), set[int](), set[int](), set[int]()
        for at, (span, links, _) in enumerate(self._mentions):
            if not links:
                counted.update(span.places)
            elif self.types[at]:
                typed.update(span.places)
            elif links[0].match < Match.PART or at == self.marked:
                named.update(span.places)
            if at == self.marked:
                marked.update(span.places)
        question = self._search.question
        capitals, tagged = question.capitals, question.likeliest[0].places
        fits = dict(zip(self.content, self._label_fits.max(axis=1, initial=0).tolist(), strict=True))
        rows = [
            [
                *(at in named, at in typed, at in counted, at in marked, at in capitals, at in tagged),
                not stem,
                stem in self._label_stems,
                2 * fits.get(at, 0),
                word[0].isdigit(),
                word in english.NEGATIONS,
                english.compares(word),
                word == "s",
                len(word) > 3 and word.endswith("s"),
            ]
            for at, (word, stem) in enumerate(zip(question.words, self.stems, strict=True))
        ]
        return np.array(rows, np.float32)

    def _mention_traits(self, at: int) -> list[float]:
        search, (span, links, bound) = self._search, self._mentions[at]
        match = links[0].match if links else Match.NAME
        return [
            max(search.log_chance(span), -15) / 5,
            at == self.marked,
            self.types[at],
            bool(bound),
            kind_of(bound or links[0].name) >= ValueKind.YEAR,
            not search.question.capitals.isdisjoint(span.places),
            bool(search.question.capitals),
            min(span.length, 5) / 3,
            search.longer_name(span) is not None,
            match in (Match.SHORT, Match.INFLECTED),
            match == Match.DEMONYM,
            match >= Match.PART,
            bool(links) and links[0].kind == NodeKind.VALUE,
            self._spells_labels(span.places),
        ]


def _counted_noun(words: list[str]) -> int:
    cue = next((at for at, word in enumerate(words) if word in ("many", "number", "count")), len(words))
    nouns = (at for at in range(cue + 1, len(words)) if words[at] not in _NO_NOUNS)
    return next(nouns, -1)


def _masks(runs: list[range], length: int) -> Floats:
    """A row for each run, with ones at its places."""
    masks = np.zeros((len(runs), length), np.float32)
    masks.put([row * length + at for row, run in enumerate(runs) for at in run], 1)
    return masks
