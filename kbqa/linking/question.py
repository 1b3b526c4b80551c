"""A question's words, and how likely each run of them is to name its subject."""

from collections.abc import Container
from copy import copy
from functools import lru_cache
from itertools import repeat
from math import exp, log
from operator import sub
from typing import NamedTuple

from kbqa import names
from kbqa.embedding.tokeniser import MAX_PIECES, Pieces
from kbqa.english import EMPTY_WORDS, singulars, stem
from kbqa.linking.signs import with_signs_spelled
from kbqa.models.runtime import Networks

MAX_MENTION_WORDS = 24
_LIKELIEST = 8
_SHORTEST_SINGULAR = 4
"""Most shorter runs of letters are some piece."""
_ASKING_WHOM = frozenset({"who", "whom", "what", "which"})
_BEFORE_NOUNS = frozenset({"is", "are", "was", "were", "s", "the", "a", "an", "kind", "type", "sort", "of"})


class Span(NamedTuple):
    """A run of words."""

    start: int
    stop: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.stop and other.start < self.stop

    def gap(self, other: "Span") -> int:
        """The number of words between the two."""
        return max(self.start - other.stop, other.start - self.stop)

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.stop <= self.stop

    @property
    def length(self) -> int:
        return self.stop - self.start

    @property
    def places(self) -> range:
        return range(self.start, self.stop)


span_of = lru_cache(maxsize=4096)(Span)
"""Five times as quick as making one."""


@lru_cache(maxsize=64)
def _all_spans(words: int) -> list[Span]:
    stops = (range(start + 1, min(start + MAX_MENTION_WORDS, words) + 1) for start in range(words))
    return [Span(start, stop) for start, its_stops in enumerate(stops) for stop in its_stops]


class Question:
    def __init__(self, text: str, networks: Networks, may_guess: bool = False) -> None:
        self.text, self._tokeniser = text, networks.tokeniser
        self.pieces = with_signs_spelled(networks.tokeniser.pieces(text), text, networks.tokeniser)
        if len(self.pieces.ids) > MAX_PIECES:
            self.pieces = Pieces(self.pieces.ids[:MAX_PIECES], self.pieces.offsets[:MAX_PIECES])
        self.embedded = networks.embed(self.pieces)
        self._tag(*networks.span_scores(self.embedded, may_guess))
        self._is_guessed = may_guess
        typed = [text[start:end] for start, end in self._characters]
        self.words = list(map(str.lower if text.isascii() else _folded, typed))
        self.content = {at: stem(word) for at, word in enumerate(self.words) if word not in EMPTY_WORDS}
        """The stems of the telling words, by their places."""
        self.capitals = _capitals(typed) if not text.islower() else set()
        """The places of the words whose capital marks a name: not the first, nor any if all have one."""

    def tag_closely(self, networks: Networks) -> None:
        """With the tagger itself, if only its student has read the question."""
        if self._is_guessed:
            self._is_guessed = False
            self._tag(*networks.span_scores(self.embedded))

    def _tag(self, opens: list[float], closes: list[float]) -> None:
        self._align(opens, closes)
        self._opens = opens = [opens[at] for at in self._first_pieces]
        self._closes = closes = [closes[at] for at in self._last_pieces]
        # A question has too few spans for numpy to pay.
        scores = [
            opening + closing
            for start, opening in enumerate(opens)
            for closing in closes[start : start + MAX_MENTION_WORDS]
        ]
        order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
        self.likeliest: list[Span] = [*map(_all_spans(len(opens)).__getitem__, order[:_LIKELIEST])]
        top = max(scores, default=0.0)
        self._log_total = top + log(sum(map(exp, map(sub, scores, repeat(top)))) or 1)

    def _align(self, opens: list[float], closes: list[float]) -> None:
        """A mention may take in the punctuation beside its first and last words: the tagger chooses."""
        self._characters: list[tuple[int, int]] = []
        self._first_pieces: list[int] = []
        self._last_pieces: list[int] = []
        offsets, firsts, lasts = self.pieces.offsets, self._first_pieces, self._last_pieces
        final, at, last = len(offsets) - 2, 1, 0

        def close_word(before: int) -> None:
            if lasts:
                lasts[-1] = max(range(last, before), key=closes.__getitem__)

        for word in names.WORD.finditer(self.text):
            start, end = characters = word.span()
            while at <= final and offsets[at][1] <= start:
                at += 1
            if at > final:
                break
            if at > last + 1:
                close_word(at)
                firsts.append(max(range(last + 1, at + 1), key=opens.__getitem__))
            else:
                firsts.append(at)
            last = at
            while last < final and offsets[last + 1][0] < end:
                last += 1
            lasts.append(last)
            self._characters.append(characters)
        if last < final:
            close_word(final + 1)

    def without(self, places: Container[int]) -> "Question":
        """The same, but these words are no longer telling."""
        rest = copy(self)
        rest.content = {at: own for at, own in self.content.items() if at not in places}
        return rest

    def is_common_word(self, span: Span) -> bool:
        """Whether its one telling word is spelled rightly: the tokeniser has it whole, or its singular."""
        words = [self.words[at] for at in span.places if at in self.content]
        if len(words) != 1:
            return False
        forms = [*words, *(each for each in singulars(words[0]) if len(each) >= _SHORTEST_SINGULAR)]
        return any(len(self._tokeniser.ids(each)) == 1 for each in forms)

    def log_chance(self, span: Span) -> float:
        return self._opens[span.start] + self._closes[span.stop - 1] - self._log_total

    def pieces_of(self, span: Span) -> range:
        return range(self._first_pieces[span.start], self._last_pieces[span.stop - 1] + 1)

    def ids_of_word(self, at: int) -> tuple[int, ...]:
        return tuple(self.pieces.ids[self._first_pieces[at] : self._last_pieces[at] + 1])

    def tagged_characters(self, span: Span) -> tuple[int, int]:
        """With the punctuation that the tagger takes to be part of the name."""
        pieces = self.pieces_of(span)
        return self.pieces.offsets[pieces[0]][0], self.pieces.offsets[pieces[-1]][1]

    def as_typed(self, span: Span) -> str:
        return self.text[slice(*self.characters(span))]

    def characters(self, span: Span) -> tuple[int, int]:
        return self._characters[span.start][0], self._characters[span.stop - 1][1]

    def span_at(self, start: int, end: int) -> Span:
        """The words that overlap these characters."""
        inside = [at for at, (first, last) in enumerate(self._characters) if first < end and last > start]
        return Span(inside[0], inside[-1] + 1) if inside else Span(0, 0)

    def words_of(self, span: Span) -> list[str]:
        return self.words[span.start : span.stop]

    def beside(self, span: Span) -> tuple[int, int]:
        """Where a word may give the type of what the span names: "city of Bath", "Jordan river"."""
        return span.start - (
            2 if span.start and self.words[span.start - 1] in ("of", "called", "named") else 1
        ), span.stop

    def asked_noun(self, mention: Span) -> int:
        """The place of the noun after "what" or "which", which says what is asked for; or else -1."""
        words, at = self.words, 0
        while at < len(words) and words[at] not in ("what", "which"):
            at += 1
        at = first = at + 1
        while at < len(words) and words[at] in _BEFORE_NOUNS:
            at += 1
        if at not in self.content or mention.start <= at < mention.stop:
            return -1
        # Of two nouns the second is the head, but a word after a bare "which X" is more often the verb.
        return at + (at > first and at + 1 in self.content and at + 1 != mention.start)

    def owned_noun(self, mention: Span) -> str:
        """The "father" of "who is X's father" or "who is the father of X"; or else ""."""
        before, after = self.words[: mention.start], self.words[mention.stop :]
        if after[:1] == ["s"]:
            return after[-1] if len(after) in (2, 3) else ""
        if after or not (before[-1:] == ["of"] or before[-2:] == ["of", "the"]):
            return ""
        nouns = [word for word in before if word not in EMPTY_WORDS]
        return nouns[0] if len(nouns) == 1 else ""

    def done_verb(self, mention: Span) -> str:
        """The "manage" of "who does X manage"; or else ""."""
        is_active = self.words[mention.start - 1] in ("do", "does", "did") and self.words[0] in _ASKING_WHOM
        return self.words[-1] if is_active and mention.stop == len(self.words) - 1 else ""


def _capitals(words: list[str]) -> set[int]:
    initials = "".join([word[0] for word in words])
    if not any(map(str.islower, initials)):
        return set()
    return {at for at, initial in enumerate(initials) if at and initial.isupper()}


def _folded(word: str) -> str:
    """Folding can spell one character as several words, as it does "½"."""
    return word.lower() if word.isascii() else "".join(names.words(word)) or word
