"""A question as the decoder reads it: its words, its mentions, and how its words bear on each path.

Nothing here depends on which graph or relation it is. The decoder learns where to look, and the frozen
transformer and word vectors say how well the words there fit a path.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from kbqa.answering.readings import Search
from kbqa.composing.lexicon import CODE_SCALE, Blocks, Codes, Entry, Lexicon, everyday_fit, meaning_alone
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
IN_PLACE, ALONE, PLAIN, SPELLED = slice(0, 2), slice(2, 4), slice(4, 8), slice(8, 12)
LABEL_FIT, WORDING_FIT, SPELLS_LABEL = 4, 5, 9
REVERSE_FIT = 1
"""Among a path's traits: how well the whole question fits its reverse."""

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
        meaning, states = networks.read_closely(question.embedded, marked)
        pooling = np.zeros((len(question.words), len(states)), np.float32)
        for at in range(len(pooling)):
            places = question.pieces_of(Span(at, at + 1))
            pooling[at, places.start : places.stop] = 1
        states, plain = _unit(pooling @ np.array([states, networks.words[question.pieces.ids]]))
        self.stems = ["" if word in english.EMPTY_WORDS else english.stem(word) for word in question.words]
        self._content = [at for at, stem in enumerate(self.stems) if stem]
        alone = np.zeros_like(plain)
        self.sure_name = self._sure_name()
        """The places of the marked mention, if it is surely a name."""
        self._read_alone = [
            at
            for at in self._content
            if at < _MAX_READ_ALONE and question.words[at].isalpha() and at not in self.sure_name
        ]
        for at in self._read_alone:
            alone[at] = meaning_alone(question.words[at], networks)
        self.counted = _counted_noun(question.words)
        """The place of the noun in "how many X" or "number of X", or else -1."""
        self._stem_set = set(self.stems)
        content = plain.take(self._content, axis=0)
        self._label_fits = content @ lexicon.label_vectors
        self._readers = np.concatenate([2 * states, 2 * alone, 3 * meaning[None]]) / CODE_SCALE
        self._plain_readers = content * (2 / CODE_SCALE)
        self._capitalised = question.capitalised()
        self.words = np.concatenate([states, plain, self._word_traits()], axis=1)
        self.spans = np.zeros((len(mentions) + 1, len(plain)), np.float32)
        for at, mention in enumerate(mentions, start=1):
            self.spans[at, mention.span.start : mention.span.stop] = 1
        rows = [[0.0] * MENTION_TRAITS, *map(self._mention_traits, range(len(mentions)))]
        self.mention_traits = np.array(rows, np.float32)
        # As with mentions, row 0 stands for none.
        self.rows: dict[Path, int] = {(): 0}
        self.vectors = [np.zeros(2 * networks.words.width, np.int8)]
        self.likeness = np.zeros((1, len(plain), LIKENESSES), np.float32)
        self.path_traits = np.zeros((1, PATH_TRAITS), np.float32)

    def rows_of(self, paths: Sequence[Path]) -> list[int]:
        """Their places in `paths()`. New ones are read now, all at once."""
        rows = self.rows
        if new := [path for path in dict.fromkeys(paths) if path not in rows]:
            rows.update(zip(new, range(len(rows), len(rows) + len(new)), strict=True))
            self._add(list(map(self._lexicon.entry, new)))
        return [rows[path] for path in paths]

    def paths(self) -> tuple[Codes, Floats, Floats]:
        """What the decoder reads of the paths so far."""
        return np.array(self.vectors), self.path_traits, self.likeness

    @cached_property
    def relation_fits(self) -> Floats:
        """How well each relation's label fits some word. A name would pick relations by chance."""
        rows = [row for row, at in enumerate(self._content) if at not in self.sure_name]
        fits: Floats = self._label_fits[rows].max(axis=0, initial=0)
        return fits

    def everyday_fit(self, at: int) -> float:
        """The word's likeness, when read alone, to the nearest everyday relation."""
        word, networks = self._search.question.words[at], self._search.paths.networks
        return 2 * everyday_fit(word, networks) if at in self._read_alone else 0

    def relevance(self, paths: Sequence[Path]) -> Floats:
        """A rough score, to thin out hundreds of paths."""
        rows = self.rows_of(paths)
        scores: Floats = self.likeness[rows, :, : WORDING_FIT + 1].max(axis=1).sum(axis=1)
        return scores

    def _add(self, entries: list[Entry]) -> None:
        words = len(self.stems)
        likeness = np.zeros((len(entries), words, LIKENESSES), np.float32)
        traits = np.zeros((len(entries), PATH_TRAITS), np.float32)
        meant = _best_fits(self._readers, [each.meanings for each in entries])
        likeness[..., IN_PLACE], likeness[..., ALONE] = meant[:, :words], meant[:, words:-1]
        likeness[:, self._content, PLAIN] = _best_fits(self._plain_readers, [each.plain for each in entries])
        traits[:, :2], traits[:, 3:] = meant[:, -1], [each.traits for each in entries]
        for row, entry in enumerate(entries):
            for column, stems in enumerate(entry.stems, SPELLED.start):
                if not self._stem_set.isdisjoint(stems):
                    likeness[row, :, column] = [stem in stems for stem in self.stems]
                    traits[row, 2] = self._spelled(entry)
        self.vectors += [each.vector for each in entries]
        self.likeness = np.concatenate([self.likeness, likeness])
        self.path_traits = np.concatenate([self.path_traits, traits])

    def _may_be_subject(self, at: int) -> bool:
        span, links, _ = self._mentions[at]
        return bool(links) and not self.types[at] and self._search.log_chance(span) > _MIN_MARKED_LOG_CHANCE

    def _sure_name(self) -> range:
        if self.marked < 0:
            return range(0)
        span, links, _ = self._mentions[self.marked]
        is_sure = links[0].match < Match.PART and self._search.log_chance(span) > _SURE_NAME
        return span.places if is_sure else range(0)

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
        fits = dict(zip(self._content, self._label_fits.max(axis=1, initial=0).tolist(), strict=True))
        rows = [
            [
                *(at in places for places in (named, typed, counted, marked, self._capitalised)),
                at in question.likeliest[0].places,
                not stem,
                stem in self._lexicon.label_stems,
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
    units: Floats = rows / (np.sqrt(np.vecdot(rows, rows))[..., None] + np.float32(1e-6))
    return units


def _best_fits(readers: Floats, of_paths: list[Blocks]) -> Floats:
    """[paths, readers, blocks of a path]: each reader's best product with a row of each block."""
    sizes = [size for blocks in of_paths for size in blocks.sizes]
    rows = np.concatenate([blocks.codes for blocks in of_paths]).astype(np.float32)
    best: Floats = np.maximum.reduceat(rows @ readers.T, list(accumulate(sizes[:-1], initial=0)))
    return best.reshape(len(of_paths), len(of_paths[0].sizes), len(readers)).transpose(0, 2, 1)
