"""Composes questions beyond one fact from a world's one-fact questions and phrases."""

from collections.abc import Callable, Iterator
from random import Random

from kbqa.training.domains import VALUE_TYPES
from kbqa.training.grammar import lists, summaries
from kbqa.training.grammar.describer import DeadEnd, Describer, Phrase
from kbqa.training.invented_graphs import Thing
from kbqa.training.scripts import Script, finished
from kbqa.training.worlds import World

_Shape = Callable[[Describer, Thing, int], Phrase]
_SHAPES: dict[_Shape, int] = {
    lists.one_fact: 14,
    lists.chain: 24,
    lists.of_a_kind: 6,
    lists.extreme: 15,
    lists.about_superlative: 8,
    lists.sentence: 14,
    lists.further_condition: 5,
    lists.about_row: 1,
    lists.both: 2,
    lists.same_as: 2,
    summaries.how_many: 9,
    summaries.sum_or_mean: 2,
    summaries.yes_or_no: 7,
    summaries.either: 1,
}
_LOOP_SHAPES: dict[_Shape, int] = {
    lists.one_fact: 12,
    lists.possessives: 32,
    lists.chain: 12,
    lists.of_a_kind: 6,
    lists.sentence: 20,
    summaries.how_many: 5,
    summaries.yes_or_no: 13,
}
_LOOP_DEPTHS, _LOOPS = (0, 0, 1, 1, 1, 2), 0.75
_DEPTHS = (0, 0, 0, 0, 1, 1, 1, 2)
_OF_VALUES = (lists.one_fact, lists.as_asked, lists.chain, lists.possessives)
_TRIES = 40


def composed_scripts(world: World, count: int, random: Random, plain: int = 0) -> Iterator[Script]:
    """With `plain` more one-fact questions."""
    shapes = [*random.choices(list(_SHAPES), list(_SHAPES.values()), k=count), *[lists.as_asked] * plain]
    return _scripts(world, shapes, _DEPTHS, 0, random)


def loop_scripts(world: World, count: int, random: Random) -> Iterator[Script]:
    """On relations between things of one type, where the words alone tell the direction and the order."""
    if any(side.is_loop for side in world.sides.values()):
        shapes = random.choices(list(_LOOP_SHAPES), list(_LOOP_SHAPES.values()), k=count)
        yield from _scripts(world, shapes, _LOOP_DEPTHS, _LOOPS, random)


def _scripts(
    world: World, shapes: list[_Shape], depths: tuple[int, ...], loops: float, random: Random
) -> Iterator[Script]:
    sides = [
        side
        for side in world.sides.values()
        if not loops or any(each.is_loop for each in world.sides_of[next(iter(side.back.ends))])
    ]
    starts = [list(side.ends) for side in sides]
    weights = [
        len(each) ** 0.5 * (1 + 3 * loops * side.is_loop) for each, side in zip(starts, sides, strict=True)
    ]
    for shape in shapes:
        depth = random.choice(depths)
        for things in random.choices(starts, weights, k=_TRIES) if starts else ():
            describer, thing = Describer(world, random, loops), random.choice(things)
            try:
                if thing.type not in VALUE_TYPES or shape in _OF_VALUES:
                    text, lines, _ = shape(describer, thing, depth)
                    yield finished(text, lines, describer.slots, random)
                    break
            except DeadEnd:
                continue
