"""A question as the decoder reads it: its words, its mentions, and how its words bear on each path.

Nothing here depends on which graph or relation it is. The decoder learns where to look, and the frozen
transformer and word vectors say how well the words there fit a path.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from kbqa.answering.readings import Search
from kbqa.composing.lexicon import Entry, Lexicon, meaning_alone
from kbqa.composing.moves import Mention
from kbqa.embedding.word_vectors import Floats
from kbqa.linking import english
from kbqa.linking.links import Match
from kbqa.linking.question import Span
from kbqa.query.query import Path
from kbqa.store.protocol import NodeKind
from kbqa.values import ValueKind, kind_of

WORD_TRAITS, MENTION_TRAITS, PATH_TRAITS, LIKENESSES = 14, 14, 17, 12

# The likenesses of a word and a path. The transformer reads the word in its place and alone, against the path
# and its reverse. Then come word vectors, and then stems, against the label, any wording, source and target.
IN_PLACE, ALONE, SPELLED = slice(0, 2), slice(2, 4), slice(8, 12)
LABEL_FIT, WORDING_FIT, SPELLS_LABEL = 4, 5, 9

_MIN_MARKED_LOG_CHANCE, _SURE_NAME = -6.0, -1.0
_MAX_READ_ALONE = 30
_NO_NOUNS = english.EMPTY_WORDS | {"different", "distinct", "unique"}


class Wording:
    def __init__(self, search: Search, mentions: Sequence[Mention], lexicon: Lexicon) -> None:
        self._search, self._mentions, self._lexicon = search, mentions, lexicon
        question, networks = search.question, search.paths.networks
        self.types = [bool(each.links) and search.is_type(each.links[0]) for each in mentions]
        self.marked = next((at for at in range(len(mentions)) if self._may_be_subject(at)), -1)
        marked = question.pieces_of(mentions[self.marked].span) if self.marked >= 0 else range(0)
        self._meaning, states = networks.read_closely(question.embedded, marked)
        pieces = [question.pieces_of(Span(at, at + 1)) for at in range(len(question.words))]
        pooling = np.zeros((len(pieces), len(states)), np.float32)
        for at, places in enumerate(pieces):
            pooling[at, places.start : places.stop] = 1
        self._states = _unit(pooling @ states)
        self._plain = _unit(pooling @ networks.words[question.pieces.ids])
        self.stems = ["" if word in english.EMPTY_WORDS else english.stem(word) for word in question.words]
        self._content = np.array([bool(each) for each in self.stems], np.float32)
        self._alone = np.zeros_like(self._plain)
        named = mentions[self.marked].span.places if self.marked >= 0 else range(0)
        for at, word in enumerate(question.words[:_MAX_READ_ALONE]):
            if self.stems[at] and word.isalpha() and not (at in named and self._is_sure_name()):
                self._alone[at] = meaning_alone(word, networks)
        self.counted = _counted_noun(question.words)
        """The place of the noun in "how many X" or "number of X", or else -1."""
        self._everyday: Floats | None = None
        self._stem_set = set(self.stems)
        self.label_fits = (self._plain * self._content[:, None]) @ lexicon.label_vectors.T
        """[words, relations]"""
        self._capitalised = question.capitalised()
        self.words = np.concatenate([self._states, self._plain, self._word_traits()], axis=1)
        self.spans = np.zeros((len(mentions) + 1, len(pieces)), np.float32)
        for at, mention in enumerate(mentions, start=1):
            self.spans[at, mention.span.start : mention.span.stop] = 1
        rows = [[0.0] * MENTION_TRAITS, *map(self._mention_traits, range(len(mentions)))]
        self.mention_traits = np.array(rows, np.float32)
        # As with mentions, row 0 stands for none.
        self.rows: dict[Path, int] = {(): 0}
        self.vectors = [np.zeros(2 * networks.words.width, np.float32)]
        self.likeness = np.zeros((1, len(pieces), LIKENESSES), np.float32)
        self.path_traits = np.zeros((1, PATH_TRAITS), np.float32)

    def learn(self, paths: Iterable[Path]) -> None:
        new = [path for path in dict.fromkeys(paths) if path not in self.rows]
        if not new:
            return
        entries = list(map(self._lexicon.entry, new))
        self.rows.update(zip(new, range(len(self.rows), len(self.rows) + len(new)), strict=True))
        self.vectors += [entry.vector for entry in entries]
        readers = np.concatenate([self._states, self._alone, self._meaning[None]])
        meant = _best_fits(readers, [block for entry in entries for block in entry.meanings], len(new))
        plain = _best_fits(self._plain, [block for entry in entries for block in entry.plain], len(new))
        spelled = [[[stem in stems for stems in entry.stems] for stem in self.stems] for entry in entries]
        in_place, alone = np.split(2 * meant[:, :-1], 2, axis=1)
        parts = [in_place, alone, 2 * plain * self._content[:, None], np.array(spelled, np.float32)]
        self.likeness = np.concatenate([self.likeness, np.concatenate(parts, axis=2)])
        traits = np.array([[self._spelled(entry), *entry.traits] for entry in entries], np.float32)
        self.path_traits = np.concatenate([self.path_traits, np.hstack([3 * meant[:, -1], traits])])

    def arrays(self) -> tuple[Floats, ...]:
        """What the decoder's steps read, besides the encoded words."""
        return np.stack(self.vectors), self.path_traits, self.likeness, self.spans, self.mention_traits

    def everyday_fits(self) -> Floats:
        """For each word read alone, its likeness to the nearest everyday relation."""
        if self._everyday is None:
            self._everyday = 2 * (self._alone @ self._search.paths.networks.everyday.T).max(axis=1)
        return self._everyday

    def relevance(self, path: Path) -> float:
        """A rough score, to thin out hundreds of paths."""
        return float(self.likeness[self.rows[path], :, : WORDING_FIT + 1].max(axis=0).sum())

    def _may_be_subject(self, at: int) -> bool:
        span, links, _ = self._mentions[at]
        return bool(links) and not self.types[at] and self._search.log_chance(span) > _MIN_MARKED_LOG_CHANCE

    def _is_sure_name(self) -> bool:
        span, links, _ = self._mentions[self.marked]
        return links[0].match < Match.PART and self._search.log_chance(span) > _SURE_NAME

    def _spelled(self, entry: Entry) -> float:
        return max(len(stems & self._stem_set) / (len(stems) or 1) for stems in entry.wordings)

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
        fits = self.label_fits.max(axis=1, initial=0).tolist()
        rows = [
            [
                *(at in places for places in (named, typed, counted, marked, self._capitalised)),
                at in question.likeliest[0].places,
                not stem,
                stem in self._lexicon.label_stems,
                2 * fits[at],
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
            not self._capitalised.isdisjoint(span.places),
            bool(self._capitalised),
            min(span.length, 5) / 3,
            search.longer_name(span) is not None,
            match in (Match.SHORT, Match.INFLECTED),
            match == Match.DEMONYM,
            match >= Match.PART,
            bool(links) and links[0].kind == NodeKind.VALUE,
            all(self.stems[place] in self._lexicon.label_stems for place in span.places),
        ]


def _counted_noun(words: list[str]) -> int:
    cue = next((at for at, word in enumerate(words) if word in ("many", "number", "count")), len(words))
    nouns = (at for at in range(cue + 1, len(words)) if words[at] not in _NO_NOUNS)
    return next(nouns, -1)


def _unit(rows: Floats) -> Floats:
    units: Floats = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-6))
    return units


def _best_fits(readers: Floats, blocks: Sequence[Floats], paths: int) -> Floats:
    """[paths, readers, blocks of a path]: each reader's best cosine with a row of each block."""
    firsts = list(accumulate(map(len, blocks[:-1]), initial=0))
    best: Floats = np.maximum.reduceat(np.concatenate(blocks) @ readers.T, firsts)
    return best.reshape(paths, -1, len(readers)).transpose(0, 2, 1)
