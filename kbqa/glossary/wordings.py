"""A question as tokens that leave case, punctuation, plurals and "the" aside, and wordings with slots."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from kbqa import names, phrasing
from kbqa.english import AUXILIARIES, EMPTY_WORDS
from kbqa.linking.question import MAX_MENTION_WORDS

# These signs change what is asked, and "|" parts a follow-up from the question before it.
_TOKEN = re.compile(rf"{names.WORD.pattern}|[<>=≤≥≠%$€£¥*|]|!(?==)|(?<![\w-])-(?=\d)")
_MAX_SPLITS = 100
_IDLE = re.compile(
    "what|whats|which|who|is|are|was|were|do|doe|did|a|an|all|there|that|our"
    "|please|tell|show|give|list|find|return|me|us|you"
)
"""Tokens that say nothing of what is asked, once it is known whether a yes or a no is."""

Wording = tuple[str | None, ...]
"""Tokens, with None for each slot."""


class Tokens(NamedTuple):
    texts: tuple[str, ...]
    characters: tuple[tuple[int, int], ...]

    def covering(self, start: int, end: int) -> range:
        """Those that overlap these characters."""
        inside = [at for at, (first, last) in enumerate(self.characters) if first < end and last > start]
        return range(inside[0], inside[-1] + 1) if inside else range(0)

    def extent(self, places: range) -> tuple[int, int]:
        return self.characters[places[0]][0], self.characters[places[-1]][1]

    def runs_of(self, texts: tuple[str, ...]) -> Iterator[range]:
        for at in range(len(self.texts) if texts else 0):
            if self.texts[at : at + len(texts)] == texts:
                yield range(at, at + len(texts))


@lru_cache(maxsize=1024)
def tokens_of(text: str) -> Tokens:
    found = [each for each in _TOKEN.finditer(text) if each[0].lower() != "the"]
    return Tokens(tuple(_plain(each[0]) for each in found), tuple(each.span() for each in found))


def wording_of(tokens: Tokens, slots: Sequence[range]) -> Wording:
    starts, inner = {each[0] for each in slots}, {at for each in slots for at in each[1:]}
    return tuple(None if at in starts else text for at, text in enumerate(tokens.texts) if at not in inner)


def asks_whether(tokens: Tokens) -> bool:
    return tokens.texts[:1] in [(_plain(each),) for each in AUXILIARIES]


def loose_wordings(wording: Wording) -> set[Wording]:
    """Without idle words, and also with "X's birthday" as "birthday of X" and the other way round."""
    own = tuple(each for at, each in enumerate(wording) if not _is_idle(wording, at))
    if own[-2:] == ("of", None) and own.count(None) == 1 and EMPTY_WORDS.isdisjoint(own[:-2]):
        return {own, (None, "s", *own[:-2])}
    if (
        (None, "s") in pairwise(own)
        and own.count(None) == 1
        and EMPTY_WORDS.isdisjoint(own[(at := own.index(None)) + 2 :])
    ):
        return {own, (*own[:at], *own[at + 2 :], "of", None)}
    return {own}


def loose_splits(wording: Wording, tokens: Tokens) -> list[tuple[range, ...]]:
    kept = [at for at in range(len(tokens.texts)) if not _is_idle(tokens.texts, at)]
    ways = splits(wording, Tokens(tuple(tokens.texts[at] for at in kept), ()))
    return [tuple(range(kept[each[0]], kept[each[-1]] + 1) for each in way) for way in ways]


def _is_idle(texts: Wording, at: int) -> bool:
    """So is the "s" of "what's", and the "can" of "can you"."""
    if texts[at] in ("can", "could"):
        return texts[at + 1 : at + 2] == ("you",)
    return bool(_IDLE.fullmatch(texts[at - (texts[at] == "s" and at > 0)] or ""))


def splits(wording: Wording, tokens: Tokens) -> list[tuple[range, ...]]:
    """The ways in which the tokens have this wording, each with the places of the slots."""
    texts = tokens.texts

    @cache
    def rest(part: int, at: int) -> list[tuple[range, ...]]:
        if part == len(wording) or at == len(texts):
            return [()] * (part == len(wording) and at == len(texts))
        if wording[part] is not None:
            return rest(part + 1, at + 1) if wording[part] == texts[at] else []
        stops = range(min(at + MAX_MENTION_WORDS, len(texts)), at, -1)
        ways = ((range(at, stop), *after) for stop in stops for after in rest(part + 1, stop))
        return [*islice(ways, _MAX_SPLITS)]

    return rest(0, 0)


@lru_cache(maxsize=20_000)
def _plain(word: str) -> str:
    """No stemmer, which would make an employer an employee. "Movies" and "cities" end alike."""
    word = names.fold(word)
    if len(word) < 4 or not word.isalpha():
        return word
    return re.sub(r"ie$", "y", phrasing.inflected(word, False))
