"""A training question with the moves that answer it, before either meets a stored graph."""

import re
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from kbqa.training.invented_graphs import Thing
from kbqa.training.moves import Move
from kbqa.training.worlds import Side

_MARK = re.compile("\x01(\\d+)\x02")


class Slot(NamedTuple):
    """Words that a move points at: a thing's name, a type's noun or a number."""

    text: str
    thing: Thing | None = None


class Line(NamedTuple):
    move: Move
    side: Side | None = None
    slot: int = -1
    type: str = ""
    column: Side | None = None
    """Where values stand in for a type, the side that they all have."""


class Script(NamedTuple):
    question: str
    lines: list[Line]
    slots: list[tuple[range, Thing | None]]
    """The characters of each slot."""


def mark(number: int) -> str:
    """Stands for a slot in a text."""
    return f"\x01{number}\x02"


def some_bound(value: Thing, random: Random) -> str:
    """Near a stored value, but mostly not one: people compare with round numbers."""
    text = value.name
    if value.type in ("date", "year"):
        return (
            text
            if random.random() < 0.2
            else str(round(int(text[:4]) + random.randint(-9, 9), random.choice((0, -1))))
        )
    if value.type != "number" or not text.isdigit():
        return text
    rounded = round(int(text), random.choice((1, 2)) - len(text))
    return random.choice((text, str(rounded), str(rounded), f"{rounded:,}"))


def finished(text: str, lines: Sequence[Line], slots: Sequence[Slot], random: Random) -> Script:
    """With the slots filled, as people type: in any case, and with or without a question mark."""
    parts = _MARK.split(" ".join(text.split()))
    question, places = parts[0], [range(0)] * len(slots)
    for number, after in zip(map(int, parts[1::2]), parts[2::2], strict=True):
        places[number] = range(len(question), len(question) + len(slots[number].text))
        question += slots[number].text + after
    lower = question.lower()
    question = (
        lower
        if random.random() < 0.45 and len(lower) == len(question)
        else question[0].upper() + question[1:]
    )
    things = [slot.thing for slot in slots]
    return Script(
        question + random.choice(("", "?")), _in_order(lines), list(zip(places, things, strict=True))
    )


def _in_order(lines: Sequence[Line]) -> list[Line]:
    """One order for moves that commute, so that the parser need not spread its belief over several."""
    moves = [line.move for line in lines]
    if moves == [Move.AMONG, Move.WITH, Move.ANY]:
        return [lines[1], Line(Move.IS, slot=lines[0].slot)]
    if moves == [Move.WITH, Move.IS] and lines[0].side and lines[0].slot < lines[1].slot:
        return [Line(Move.WITH, lines[0].side.back, lines[1].slot), Line(Move.IS, slot=lines[0].slot)]
    if moves[:2] == [Move.AMONG, Move.GO] and lines[1].side:
        return _in_order([Line(Move.WITH, lines[1].side.back, lines[0].slot), *lines[2:]])
    count = next((at for at, move in enumerate(moves) if move not in (Move.WITH, Move.TYPE)), len(moves))
    named = sorted((line for line in lines[:count] if line.move is Move.WITH), key=lambda line: line.slot)
    types = [line for line in lines[:count] if line.move is Move.TYPE]
    ending = [] if moves[-1] >= Move.STOP else [Line(Move.STOP)]
    return [*named[:1], *types, *named[1:], *lines[count:], *ending]
