"""Describes a thing of a world in English, with the moves that find it."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from kbqa.composing.moves import Move
from kbqa.training.invented_graphs import Thing
from kbqa.training.phrases import Predicate, plural
from kbqa.training.scripts import Line, Slot, mark, some_bound
from kbqa.training.worlds import VALUE_TYPES, Side, World

Item = TypeVar("Item")

_GREATEST = ("highest", "largest", "greatest", "biggest", "most", "maximum", "top")
_LEAST = ("lowest", "smallest", "least", "minimum")
_LATEST, _EARLIEST = ("latest", "most recent", "last"), ("earliest", "first", "oldest")
_MOST = ("most", "most", "most", "largest number of", "greatest number of", "highest number of")
_FEWEST = ("fewest", "fewest", "least", "smallest number of", "lowest number of")
_COMPARING = {
    Move.ABOVE: ("more than", "over", "above", "greater than", "higher than", "larger than"),
    Move.BELOW: ("less than", "under", "below", "fewer than", "lower than", "smaller than"),
    Move.ATLEAST: ("at least", "no less than"),
    Move.ATMOST: ("at most", "no more than", "up to"),
}
_DATING = {
    Move.ABOVE: ("after", "later than"),
    Move.BELOW: ("before", "earlier than", "prior to"),
    Move.ATLEAST: ("since", "in or after"),
    Move.ATMOST: ("until", "no later than", "in or before"),
}
_NUMBER_WORDS = ("one", "two", "three", "four", "five")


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

    def __init__(self, world: World, random: Random) -> None:
        self.world, self.random = world, random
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
        # As in "the parent of the parent", which chance alone would hardly ever give.
        again = [each for each in fitting if any(each is other for _, other in self._used)]
        side = self.pick(again if again and self.chance(0.25) else fitting)
        self._used.add((thing, side))
        return side

    def slot(self, text: str, thing: Thing | None = None) -> tuple[str, int]:
        self.slots.append(Slot(text, thing))
        return mark(len(self.slots) - 1), len(self.slots) - 1

    def name(self, thing: Thing) -> tuple[str, int]:
        text, slot = self.slot(thing.name[:4] if thing.type == "date" else thing.name, thing)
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

    def described(self, thing: Thing, depth: int) -> Phrase:
        """Any phrase but its name. `depth` phrases may nest inside it."""
        shapes = [self.relational] * 4 + [self.typed] * 4 + [self.superlative] * 2
        return self.pick(shapes)(thing, depth)

    def reached(self, thing: Thing, side: Side, depth: int, relational: bool = False) -> Phrase:
        """The words for what stands at the side's other end, and the moves that lead from it to the thing."""
        other = self.pick(side.ends[thing])
        if depth and other.type not in VALUE_TYPES and (other.id or self.chance(0.2)):
            inner = (self.relational if relational else self.described)(other, depth - 1)
            return inner._replace(lines=[*inner.lines, Line(Move.GO, side.back)])
        text, slot = self.name(other)
        return Phrase(text, [Line(Move.WITH, side, slot)])

    def relational(self, thing: Thing, depth: int, many: bool | None = None, adjective: str = "") -> Phrase:
        """As "the founder of X" and "X's founder"."""
        side = self.side(thing, lambda each: each.back.nouns and each.end_type not in VALUE_TYPES)
        is_possessive = self.chance(0.4)
        owner, lines, _ = self.reached(thing, side, depth, is_possessive or self.chance(0.4))
        many = side.back.is_many and self.chance(0.6) if many is None else many
        noun = self.pick(side.back.nouns)
        noun = (adjective or "{}").format(plural(noun) if many else noun)
        # In "the son of X's wife" the possessive binds first, so it cannot follow an "of".
        if is_possessive and owner.startswith("\x01"):
            return Phrase(owner + self.pick(("'s ", "'s ", " 's ")) + noun, lines, many)
        return Phrase(f"{'the ' if self.chance(0.8) else ''}{noun} of {owner}", lines, many)

    def typed(self, thing: Thing, depth: int, many: bool | None = None) -> Phrase:
        """As "the towns that lie on X"."""
        many = self.chance(0.5) if many is None else many
        head = self.restricted(thing, self.kind(thing, many), depth, 1 if depth else self.pick((1, 1, 1, 2)))
        return head._replace(text=f"{self.pick(('the ', 'the ', '' if many else 'a '))}{head.text}")

    def restricted(self, thing: Thing, head: Phrase, depth: int, count: int) -> Phrase:
        """The noun with `count` conditions around it. The first may nest."""
        text, lines, many = head
        for at in range(count):
            text, more = self._modified(thing, text, many, 0 if at else depth, may_filter=at > 0 or not depth)
            lines = joined(lines, more)
        return Phrase(text, lines, many)

    def clause(self, thing: Thing, depth: int, may_filter: bool = True) -> Clause:
        if may_filter and self.chance(0.3):
            return self.pick((self.comparison, self.comparison, self.denial, self.having))(thing)
        side = self.side(thing, lambda each: each.predicates and each.end_type != "number")
        inner = self.reached(thing, side, depth)
        return Clause(Predicate.of(self.pick(side.predicates).format(inner.text)), inner.lines)

    def denial(self, thing: Thing) -> Clause:
        side = self.side(thing, lambda each: each.predicates and each.end_type not in VALUE_TYPES)
        text, slot = self.name(self.pick(other for other in side.back.ends if other not in side.ends[thing]))
        return Clause(
            Predicate.of(self.pick(side.predicates).format(text)), [Line(Move.WITHOUT, side, slot)], True
        )

    def having(self, thing: Thing) -> Clause:
        side = self.side(thing, lambda each: each.nouns and each.end_type not in VALUE_TYPES)
        noun = self.pick(side.nouns)
        if side.is_many and self.chance(0.5):
            move, number = self.pick(_COMPARING), self.random.randint(1, 5)
            text, slot = self.slot(self.pick((str(number), _NUMBER_WORDS[number - 1])))
            phrase = f"has {self.pick(_COMPARING[move][:2])} {text} {plural(noun)}"
            return Clause(Predicate.of(phrase), [Line(move, side, slot)])
        move, words = self.pick(
            ((Move.HAS, f"a {noun}"), (Move.LACKS, f"no {self.pick((noun, plural(noun)))}"))
        )
        return Clause(Predicate.of(f"has {words}"), [Line(move, side)])

    def comparison(self, thing: Thing, with_thing: bool = False) -> Clause:
        side = self.side(thing, lambda each: each.ordering.above and each.ordering.below)
        move = self.pick((Move.ABOVE, Move.BELOW))
        phrase = self.pick(side.ordering.above if move is Move.ABOVE else side.ordering.below)
        if with_thing or self.chance(0.15):
            if not phrase.endswith(("than {}", "before {}", "after {}")):
                raise DeadEnd
            other = self.pick(each for each in side.ends if each != thing)
            text, slot = self.slot(other.name, other)
            return Clause(Predicate.of(phrase.format(text)), [Line(move, side, slot)])
        text, slot = self._bound(side)
        is_time, dated = side.end_type != "number", [each for each in side.predicates if " in {}" in each]
        if self.chance(0.4):
            move = self.pick((move, move, Move.ATLEAST, Move.ATMOST))
            words = self.pick((_DATING if is_time else _COMPARING)[move])
            lines = [Line(move, side, slot)]
            if self.chance(0.2):
                upper, second = self._bound(side)
                words, text = "between", f"{text} and {upper}"
                lines = [Line(Move.ATLEAST, side, slot), Line(Move.ATMOST, side, second)]
            if is_time and dated:
                return Clause(Predicate.of(self.pick(dated).replace("in {}", f"{words} {text}")), lines)
            return Clause(Predicate.of(f"has a {self.pick(side.nouns)} {words} {text}"), lines)
        return Clause(Predicate.of(phrase.format(text)), [Line(move, side, slot)])

    def superlative(self, thing: Thing, depth: int) -> Phrase:
        """As "the longest river in X" and "the town with the most schools"."""
        shape, best = self.ranking(thing)
        if self.chance(0.2) and shape.endswith("{}") and len(best) == 1:
            phrase = self.relational(thing, depth, False, shape)
            return phrase._replace(lines=[*phrase.lines, *best])
        head = self.kind(thing, False)
        is_after = shape.endswith("{}") or self.chance(0.3)
        inner = head._replace(text=shape.format(head.text)) if is_after else head
        text, lines, _ = self.restricted(thing, inner, depth, 1 if depth else self.pick((0, 1, 1)))
        return Phrase(f"the {text if is_after else shape.format(text)}", [*lines, *best])

    def ranking(self, thing: Thing) -> tuple[str, list[Line]]:
        """A shape for the noun, such as "longest {}"."""
        if self.chance(0.4):
            side = self.side(thing, lambda each: each.ordering.highest and each.ordering.lowest)
            move = self.pick((Move.HIGHEST, Move.HIGHEST, Move.LOWEST))
            shapes = side.ordering.highest if move is Move.HIGHEST else side.ordering.lowest
            return self.pick(shapes), [Line(move, side)]
        predicate, lines, _ = self.ranking_clause(thing)
        return "{} " + self.pick((predicate.reduced(), f"that {predicate.said(False)}")), lines

    def ranking_clause(self, thing: Thing) -> Clause:
        """As "has the most schools"."""
        is_high, draw = self.chance(0.65), self.random.random()
        move = Move.HIGHEST if is_high else Move.LOWEST
        if draw < 0.4:
            side = self.side(thing, lambda each: each.nouns and each.ordering.highest)
            words = ((_LEAST, _GREATEST) if side.end_type == "number" else (_EARLIEST, _LATEST))[is_high]
            return Clause(
                Predicate.of(f"has the {self.pick(words)} {self.pick(side.nouns)}"), [Line(move, side)]
            )
        if draw < 0.55:
            side = self.side(thing, lambda each: each.nouns and each.end_type not in VALUE_TYPES)
            measure = self.side(self.pick(side.ends[thing]), lambda each: each.ordering.highest)
            shape = self.pick(measure.ordering.highest if is_high else measure.ordering.lowest)
            lines = [Line(Move.GO, side), Line(move, measure), Line(Move.BACK)]
            return Clause(Predicate.of(f"has the {shape.format(self.pick(side.nouns))}"), lines)
        side = self.side(thing, lambda each: each.is_many and each.end_type not in VALUE_TYPES)
        most = f"the {self.pick(_MOST if is_high else _FEWEST)}"
        lines = [Line(Move.MOST if is_high else Move.FEWEST, side)]
        kinds = self.world.type_nouns.get(self.pick(side.ends[thing]).type, ())
        if side.predicates and kinds and self.chance(0.5):
            return Clause(
                Predicate.of(self.pick(side.predicates).format(f"{most} {plural(self.pick(kinds))}")), lines
            )
        return Clause(Predicate.of(f"has {most} {plural(self.pick(side.nouns or kinds))}"), lines)

    def gapped(self, thing: Thing, depth: int) -> tuple[Phrase, Predicate]:
        """Another thing, and what is true of it with the thing left out, as in "X" and "lies on"."""
        side = self.side(
            thing, lambda each: _open_ended(each.back.predicates) and each.end_type not in VALUE_TYPES
        )
        predicate = self.pick(_open_ended(side.back.predicates))
        return self.reached(thing, side, depth), Predicate.of(predicate.removesuffix(" {}"))

    def _modified(
        self, thing: Thing, noun: str, many: bool, depth: int, may_filter: bool
    ) -> tuple[str, list[Line]]:
        draw = self.random.random()
        if draw < 0.15 and not depth:
            side = self.side(
                thing, lambda each: each.end_type not in ("number", "date") and each.back.is_many
            )
            name, lines, _ = self.reached(thing, side, 0)
            return f"{name} {noun}", lines
        if draw < 0.38:
            side = self.side(thing, lambda each: each.end_type != "number" and each.back.is_many)
            inner = self.reached(thing, side, depth)
            ends = {each.split()[-2] for each in _open_ended(side.predicates)} & {
                "in",
                "from",
                "at",
                "by",
                "on",
            }
            if not ends and self.chance(0.7):
                raise DeadEnd
            return f"{noun} {self.pick([*sorted(ends) * 3, 'of'])} {inner.text}", inner.lines
        if draw < 0.52:
            inner, predicate = self.gapped(thing, depth)
            said = predicate.said(inner.many).strip()
            if said.endswith((" in", " at")) and self.chance(0.5):
                return f"{noun} where {inner.text} {said[:-3]}", inner.lines
            if predicate.rest and self.chance(0.2):
                start, _, preposition = said.rpartition(" ")
                return f"{noun} {preposition} which {inner.text} {start}", inner.lines
            return f"{noun} {self.pick(('that ', 'which ', ''))}{inner.text} {said}", inner.lines
        clause = self.clause(thing, depth, may_filter)
        if self.chance(0.5) and not clause.predicate.is_past:
            return f"{noun} {'not ' * clause.is_denied}{clause.predicate.reduced()}", clause.lines
        joiner = "who" if thing.type in ("person", "human") else self.pick(("that", "that", "which"))
        return f"{noun} {joiner} {clause.said(many, self.random)}", clause.lines

    def _bound(self, side: Side) -> tuple[str, int]:
        return self.slot(some_bound(self.pick(side.back.ends), self.random))


def joined(lines: list[Line], more: list[Line]) -> list[Line]:
    """Moves that arrive from elsewhere come before the conditions on where they arrive."""
    return [*more, *lines] if more[-1].move is Move.GO else [*lines, *more]


def _open_ended(predicates: Sequence[str]) -> list[str]:
    return [each for each in predicates if each.endswith(" {}")]
