"""The state of one question while it is composed, and the words for a name or a type."""

from collections.abc import Callable, Iterable
from random import Random
from typing import NamedTuple, TypeVar

from kbqa.training.invented_graphs import Thing
from kbqa.training.moves import Move
from kbqa.training.phrases import Predicate, plural
from kbqa.training.scripts import Line, Slot, mark
from kbqa.training.worlds import Side, World

Item = TypeVar("Item")


class DeadEnd(Exception):
    """The thing lacks the facts or the words for this shape of question. Another is tried."""


class Phrase(NamedTuple):
    text: str
    lines: list[Line]
    many: bool = False


class Clause(NamedTuple):
    """Something that is true of a thing."""

    predicate: Predicate
    lines: list[Line]
    is_denied: bool = False

    def said(self, many: bool, random: Random) -> str:
        if self.is_denied:
            return self.predicate.denied(many, random.choice((" not", " not", "n't", " never")))
        return self.predicate.said(many)


class Describer:
    """The slots fill as it goes, so one describer serves one question."""

    def __init__(self, world: World, random: Random, loops: float = 0) -> None:
        """`loops` is the chance of keeping to relations between things of one type, where there are any."""
        self.world, self.random, self._loops = world, random, loops
        self.slots: list[Slot] = []
        self._used: set[tuple[Thing, Side]] = set()

    def pick(self, options: Iterable[Item]) -> Item:
        if not (listed := list(options)):
            raise DeadEnd
        return self.random.choice(listed)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def side(self, thing: Thing, fits: Callable[[Side], object]) -> Side:
        """One that this question has not yet used of the thing."""
        sides = self.world.sides_of[thing]
        fitting = [each for each in sides if (thing, each) not in self._used and fits(each)]
        if self._loops and self.chance(self._loops):
            fitting = [each for each in fitting if each.is_loop] or fitting
        # As in "the parent of the parent", which chance alone would hardly ever give.
        again = [each for each in fitting if any(each is other for _, other in self._used)]
        side = self.pick(again if again and self.chance(0.25) else fitting)
        self._used.add((thing, side))
        return side

    def slot(self, text: str, thing: Thing | None = None) -> tuple[str, int]:
        self.slots.append(Slot(text, thing))
        return mark(len(self.slots) - 1), len(self.slots) - 1

    def name(self, thing: Thing) -> tuple[str, int]:
        text, slot = self.slot(thing.short_name, thing)
        if thing.id and (nouns := self.world.type_nouns.get(thing.type)) and self.chance(0.1):
            text = self.pick(
                ("the {0} {1}", "the {1} {0}", "the {1} {0}", "the {0} of {1}", "a {0} named {1}")
            ).format(nouns[0], text)
        return f"the {text}" if self.chance(0.04) else text, slot

    def kind(self, thing: Thing, many: bool) -> Phrase:
        """The noun for its type or, for a value, for its column."""
        nouns = self.world.type_nouns.get(thing.type)
        column = None if nouns and thing.id else self.pick(self.world.sides_of[thing])
        noun = self.pick(column.back.nouns if column else nouns or ())
        text, slot = self.slot(plural(noun) if many else noun)
        return Phrase(text, [Line(Move.TYPE, slot=slot, type=thing.type, column=column)], many)


def joined(lines: list[Line], more: list[Line]) -> list[Line]:
    """Moves that arrive from elsewhere come before the conditions on where they arrive."""
    return [*more, *lines] if more[-1].move is Move.GO else [*lines, *more]
