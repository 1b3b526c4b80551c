"""Clauses that filter or rank a thing, and hold no phrase of their own."""

from kbqa.training.domains import VALUE_TYPES
from kbqa.training.grammar.describer import Clause, DeadEnd, Describer
from kbqa.training.invented_graphs import Thing
from kbqa.training.moves import Move
from kbqa.training.phrases import Predicate, plural
from kbqa.training.scripts import Line, some_bound
from kbqa.training.worlds import Side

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


def denial(d: Describer, thing: Thing) -> Clause:
    side = d.side(thing, lambda each: each.predicates and each.end_type not in VALUE_TYPES)
    text, slot = d.name(d.pick(other for other in side.back.ends if other not in side.ends[thing]))
    return Clause(Predicate.of(d.pick(side.predicates).format(text)), [Line(Move.WITHOUT, side, slot)], True)


def having(d: Describer, thing: Thing) -> Clause:
    side = d.side(thing, lambda each: each.nouns and each.end_type not in VALUE_TYPES)
    noun = d.pick(side.nouns)
    if side.is_many and d.chance(0.5):
        move, number = d.pick(_COMPARING), d.random.randint(1, 5)
        text, slot = d.slot(d.pick((str(number), _NUMBER_WORDS[number - 1])))
        phrase = f"has {d.pick(_COMPARING[move][:2])} {text} {plural(noun)}"
        return Clause(Predicate.of(phrase), [Line(move, side, slot)])
    move, words = d.pick(((Move.HAS, f"a {noun}"), (Move.LACKS, f"no {d.pick((noun, plural(noun)))}")))
    return Clause(Predicate.of(f"has {words}"), [Line(move, side)])


def comparison(d: Describer, thing: Thing, with_thing: bool = False) -> Clause:
    side = d.side(thing, lambda each: each.ordering.above and each.ordering.below)
    move = d.pick((Move.ABOVE, Move.BELOW))
    phrase = d.pick(side.ordering.above if move is Move.ABOVE else side.ordering.below)
    if with_thing or d.chance(0.15):
        if not phrase.endswith(("than {}", "before {}", "after {}")):
            raise DeadEnd
        other = d.pick(each for each in side.ends if each != thing)
        text, slot = d.slot(other.name, other)
        return Clause(Predicate.of(phrase.format(text)), [Line(move, side, slot)])
    text, slot = _bound(d, side)
    is_time, dated = side.end_type != "number", [each for each in side.predicates if " in {}" in each]
    if d.chance(0.4):
        move = d.pick((move, move, Move.ATLEAST, Move.ATMOST))
        words = d.pick((_DATING if is_time else _COMPARING)[move])
        lines = [Line(move, side, slot)]
        if d.chance(0.2):
            upper, second = _bound(d, side)
            words, text = "between", f"{text} and {upper}"
            lines = [Line(Move.ATLEAST, side, slot), Line(Move.ATMOST, side, second)]
        if is_time and dated:
            return Clause(Predicate.of(d.pick(dated).replace("in {}", f"{words} {text}")), lines)
        return Clause(Predicate.of(f"has a {d.pick(side.nouns)} {words} {text}"), lines)
    return Clause(Predicate.of(phrase.format(text)), [Line(move, side, slot)])


def ranking(d: Describer, thing: Thing) -> tuple[str, list[Line]]:
    """A shape for the noun, such as "longest {}"."""
    if d.chance(0.4):
        side = d.side(thing, lambda each: each.ordering.highest and each.ordering.lowest)
        move = d.pick((Move.HIGHEST, Move.HIGHEST, Move.LOWEST))
        shapes = side.ordering.highest if move is Move.HIGHEST else side.ordering.lowest
        return d.pick(shapes), [Line(move, side)]
    predicate, lines, _ = ranking_clause(d, thing)
    return "{} " + d.pick((predicate.reduced(), f"that {predicate.said(False)}")), lines


def ranking_clause(d: Describer, thing: Thing) -> Clause:
    """As "has the most schools"."""
    is_high, draw = d.chance(0.65), d.random.random()
    move = Move.HIGHEST if is_high else Move.LOWEST
    if draw < 0.4:
        side = d.side(thing, lambda each: each.nouns and each.ordering.highest)
        words = ((_LEAST, _GREATEST) if side.end_type == "number" else (_EARLIEST, _LATEST))[is_high]
        return Clause(Predicate.of(f"has the {d.pick(words)} {d.pick(side.nouns)}"), [Line(move, side)])
    if draw < 0.55:
        side = d.side(thing, lambda each: each.nouns and each.end_type not in VALUE_TYPES)
        measure = d.side(d.pick(side.ends[thing]), lambda each: each.ordering.highest)
        shape = d.pick(measure.ordering.highest if is_high else measure.ordering.lowest)
        lines = [Line(Move.GO, side), Line(move, measure), Line(Move.BACK)]
        return Clause(Predicate.of(f"has the {shape.format(d.pick(side.nouns))}"), lines)
    side = d.side(thing, lambda each: each.is_many and each.end_type not in VALUE_TYPES)
    most = f"the {d.pick(_MOST if is_high else _FEWEST)}"
    lines = [Line(Move.MOST if is_high else Move.FEWEST, side)]
    kinds = d.world.type_nouns.get(d.pick(side.ends[thing]).type, ())
    if side.predicates and kinds and d.chance(0.5):
        return Clause(Predicate.of(d.pick(side.predicates).format(f"{most} {plural(d.pick(kinds))}")), lines)
    return Clause(Predicate.of(f"has {most} {plural(d.pick(side.nouns or kinds))}"), lines)


def _bound(d: Describer, side: Side) -> tuple[str, int]:
    return d.slot(some_bound(d.pick(side.back.ends), d.random))
