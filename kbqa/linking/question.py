"""A question's words, and how likely each run of them is to name its subject."""

from math import exp, log
from operator import itemgetter
from typing import NamedTuple

from kbqa import names
from kbqa.embedding.tokeniser import MAX_PIECES, Pieces
from kbqa.linking.english import EMPTY_WORDS
from kbqa.models.runtime import Networks

MAX_MENTION_WORDS = 24
_LIKELIEST = 8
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


class Question:
    def __init__(self, text: str, networks: Networks) -> None:
        self.text = text
        pieces = networks.tokeniser.pieces(text)
        self.pieces = Pieces(pieces.ids[:MAX_PIECES], pieces.offsets[:MAX_PIECES])
        self._characters: list[tuple[int, int]] = []
        opens, closes = (scores.tolist() for scores in networks.span_scores(self.pieces))
        self._align(opens, closes)
        self.words = [_folded(text[start:end]) for start, end in self._characters]
        self._opens: list[float] = [opens[at] for at in self._first_pieces]
        self._closes: list[float] = [closes[at] for at in self._last_pieces]
        # A question has too few spans for numpy to pay.
        spans = [
            (opening + closing, start, stop)
            for start, opening in enumerate(self._opens)
            for stop, closing in enumerate(self._closes[start : start + MAX_MENTION_WORDS], start + 1)
        ]
        spans.sort(key=itemgetter(0), reverse=True)
        self.likeliest = [Span(start, stop) for _, start, stop in spans[:_LIKELIEST]]
        top = spans[0][0] if spans else 0.0
        self._log_total = top + log(sum([exp(score - top) for score, _, _ in spans]) or 1)

    def _align(self, opens: list[float], closes: list[float]) -> None:
        """A mention may take in the punctuation beside its first and last words: the tagger chooses."""
        offsets, at = self.pieces.offsets, 1
        final = len(offsets) - 2
        firsts, lasts = [], []
        for word in names.WORD.finditer(self.text):
            start, end = word.span()
            while at <= final and offsets[at][1] <= start:
                at += 1
            last = at
            while last < final and offsets[last + 1][0] < end:
                last += 1
            if at <= final:
                self._characters.append((start, end))
                firsts.append(at)
                lasts.append(last)
        self._first_pieces = [
            max(range(before + 1, first + 1), key=opens.__getitem__) if before + 1 < first else first
            for before, first in zip([0, *lasts], firsts, strict=False)
        ]
        self._last_pieces = [
            max(range(last, after), key=closes.__getitem__) if last + 1 < after else last
            for last, after in zip(lasts, [*firsts[1:], final + 1], strict=False)
        ]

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
        words = self.words

        def is_noun(at: int) -> bool:
            return at < len(words) and words[at] not in EMPTY_WORDS and at not in mention.places

        asking = next((at for at, word in enumerate(words) if word in ("what", "which")), len(words))
        at = next((at for at in range(asking + 1, len(words)) if words[at] not in _BEFORE_NOUNS), len(words))
        # Of two nouns the second is the head, but a word after a bare "which X" is more often the verb.
        return at + (at > asking + 1 and is_noun(at + 1)) if is_noun(at) else -1

    def owned_noun(self, mention: Span) -> str:
        """The "father" of "who is X's father" or "who is the father of X"; or else ""."""
        before, after = self.words[: mention.start], self.words[mention.stop :]
        if after[:1] == ["s"]:
            return after[-1] if len(after) in (2, 3) else ""
        nouns = [word for word in before if word not in EMPTY_WORDS]
        is_of = before[-1:] == ["of"] or before[-2:] == ["of", "the"]
        return nouns[0] if is_of and len(nouns) == 1 and not after else ""

    def done_verb(self, mention: Span) -> str:
        """The "manage" of "who does X manage"; or else ""."""
        is_active = self.words[mention.start - 1] in ("do", "does", "did") and self.words[0] in (
            "who",
            "whom",
            "what",
            "which",
        )
        return self.words[-1] if is_active and mention.stop == len(self.words) - 1 else ""

    def capitalised(self) -> set[int]:
        """The places of the words whose capital marks a name: not the first, nor any if all have one."""
        upper = {at for at, (start, _) in enumerate(self._characters) if self.text[start].isupper()}
        lower = any(self.text[start].islower() for start, _ in self._characters)
        return upper - {0} if lower else set()


def _folded(word: str) -> str:
    """Folding can spell one character as several words, as it does "½"."""
    return word.lower() if word.isascii() else "".join(names.words(word)) or word
