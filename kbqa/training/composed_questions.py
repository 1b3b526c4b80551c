"""Composes questions beyond one fact from a world's one-fact questions and phrases."""

from collections.abc import Callable, Iterator
from random import Random

from kbqa.training.domains import VALUE_TYPES
from kbqa.training.grammar import lists, summaries
from kbqa.training.grammar.describer import DeadEnd, Describer, Phrase
from kbqa.training.invented_graphs import Thing
from kbqa.training.scripts import Script, finished
from kbqa.training.worlds import World

_SHAPES: dict[Callable[[Describer, Thing, int], Phrase], int] = {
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
_DEPTHS = (0, 0, 0, 0, 1, 1, 1, 2)
_TRIES = 40


def composed_scripts(world: World, count: int, random: Random, plain: int = 0) -> Iterator[Script]:
    """With `plain` more one-fact questions."""
    sides = list(world.sides.values())
    starts = [list(side.ends) for side in sides]
    weights = [len(each) ** 0.5 for each in starts]
    for shape in [*random.choices(list(_SHAPES), list(_SHAPES.values()), k=count), *[lists.as_asked] * plain]:
        depth = random.choice(_DEPTHS)
        for things in random.choices(starts, weights, k=_TRIES):
            describer, thing = Describer(world, random), random.choice(things)
            try:
                if thing.type not in VALUE_TYPES or shape in (lists.one_fact, lists.as_asked, lists.chain):
                    text, lines, _ = shape(describer, thing, depth)
                    yield finished(text, lines, describer.slots, random)
                    break
            except DeadEnd:
                continue
