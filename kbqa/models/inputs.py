"""What the networks read: word pieces, each with a role. Training and answering both build them here."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kbqa.embedding.tokeniser import Pieces, Tokeniser
from kbqa.embedding.word_vectors import Floats

COSINE_SCALE = 20.0
"""Turns the cosine of a question and a path into a logit."""

_MAX_END_PIECES = 8
_MAX_LABEL_PIECES = 24


class Role(IntEnum):
    PLAIN = 0
    MENTION = 1
    FORWARD = 2
    BACKWARD = 3
    SOURCE = 4
    TARGET = 5


class Marked(NamedTuple):
    ids: list[int]
    roles: list[int]


class PathText(NamedTuple):
    """A path in words: what it starts from, each relation's label and direction, and what it ends at."""

    source: str
    labels: tuple[tuple[str, bool], ...]
    target: str

    def reversed(self) -> "PathText":
        labels = tuple((label, not forward) for label, forward in self.labels[::-1])
        return PathText(self.target, labels, self.source)


OVERVIEW = PathText("", (("overview, who or what it is", True),), "description")
"""Stands for the reading of "who is X" and "tell me about X"."""
WORD_ALONE = "what is the {} of {}"
"""A question that shows what one word asks for by itself."""


@lru_cache(maxsize=32)
def neighbours(pieces: int) -> Floats:
    """A matrix that picks three rows for each piece: the one before, its own and the one after."""
    return np.stack([np.eye(pieces, k=shift, dtype=np.float32) for shift in (-1, 0, 1)], 1).reshape(
        -1, pieces
    )


def mark_mention(pieces: Pieces, mention: range) -> Marked:
    roles = [Role.PLAIN.value] * len(pieces.ids)
    roles[mention.start : mention.stop] = [Role.MENTION.value] * len(mention)
    return Marked(pieces.ids, roles)


def mask_mention(pieces: Pieces, mention: range, tokeniser: Tokeniser) -> Marked:
    ids = [*pieces.ids[: mention.start], tokeniser.mask, *pieces.ids[mention.stop :]]
    return Marked(ids, [Role.MENTION if at == mention.start else Role.PLAIN for at in range(len(ids))])


def mark_path(text: PathText, tokeniser: Tokeniser) -> Marked:
    parts = [([tokeniser.start], Role.PLAIN), (tokeniser.ids(text.source)[:_MAX_END_PIECES], Role.SOURCE)]
    for label, forward in text.labels:
        ids = tokeniser.ids(f": {label}" if forward else f"< {label}")[:_MAX_LABEL_PIECES]
        parts.append((ids, Role.FORWARD if forward else Role.BACKWARD))
    parts += [
        (tokeniser.ids(f": {text.target}")[:_MAX_END_PIECES], Role.TARGET),
        ([tokeniser.end], Role.PLAIN),
    ]
    return Marked([id for ids, _ in parts for id in ids], [role for ids, role in parts for _ in ids])
