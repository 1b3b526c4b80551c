"""Fills the written questions and queries of `wordings/phrases` with the things of a world."""

import re
from collections.abc import Iterator
from random import Random

from kbqa.training.domains import COMMON, VALUE_TYPES, Domain, slots
from kbqa.training.invented_graphs import Thing
from kbqa.training.moves import COMPARING, Move
from kbqa.training.phrases import plural
from kbqa.training.scripts import Line, Script, Slot, finished, mark, some_bound
from kbqa.training.worlds import World

_TRIES = 12
_NUMBERS = re.compile(r"(?: [1-9])*$")
_WITHOUT_SLOT = {Move.WITH: Move.HAS, Move.WITHOUT: Move.LACKS}


def written_scripts(world: World, domain: Domain, count: int, random: Random) -> Iterator[Script]:
    off_topic = [(text, "unsupported") for text in domain.off_topic[:2]]
    restricted = f"{random.choice(domain.relations[0].ask)} {random.choice(COMMON.restrictions)}"
    listed = [
        *domain.questions,
        *off_topic,
        (restricted.format(f"{{{domain.relations[0].subject}}}"), "unsupported"),
    ]
    for wording, query in random.sample(listed, min(count, len(listed))):
        lines = _lines(query, world)
        options = [_fillers(slot, world) for slot in slots(wording)]
        if lines is None or not all(options):
            continue
        for _ in range(_TRIES):
            things = list(map(random.choice, options))
            if _has_answers(lines, things):
                break
        yield _script(wording, lines, things, world, random)


def _lines(query: str, world: World) -> list[Line] | None:
    """None if the world lacks a relation, as a table lacks those of other types."""
    lines = []
    for action in query.split(";"):
        verb, _, rest = action.strip().partition(" ")
        name = rest if rest in world.sides else _NUMBERS.sub("", f" {rest}").strip()
        numbers = [int(each) - 1 for each in rest.removeprefix(name).split()]
        move = Move[verb.upper()]
        if move is Move.TYPE:
            lines.append(Line(move, type=name))
        elif name and name not in world.sides:
            return None
        else:
            move = move if numbers else _WITHOUT_SLOT.get(move, move)
            lines += [Line(move, world.sides.get(name), number) for number in numbers or [-1]]
    return lines


def _fillers(slot: str, world: World) -> list[Thing]:
    if slot in world.sides:
        return list(world.sides[slot].back.ends)
    return [thing for thing in world.sides_of if thing.type == slot]


def _has_answers(lines: list[Line], things: list[Thing]) -> bool:
    """Going by its conditions and steps alone."""
    members: set[Thing] | None = None
    for move, side, slot, *_ in lines:
        if side and move is Move.WITH:
            having = set(side.back.ends.get(things[slot], ()))
            members = having if members is None else members & having
        elif side and move is Move.GO and members is not None:
            members = {end for member in members for end in side.ends.get(member, ())}
    return members != set()


def _script(wording: str, lines: list[Line], things: list[Thing], world: World, random: Random) -> Script:
    filled = [Slot(thing.short_name, thing) for thing in things]
    for line in lines:
        if line.move in COMPARING and things[line.slot].type in VALUE_TYPES:
            filled[line.slot] = Slot(some_bound(things[line.slot], random))
    for number, slot in enumerate(slots(wording)):
        wording = wording.replace(f"{{{slot}}}", mark(number), 1)
    for at, line in enumerate(lines):
        nouns = [form for noun in world.type_nouns.get(line.type, ()) for form in (plural(noun), noun)]
        if nouns and (found := re.search(rf"\b(?:{'|'.join(map(re.escape, nouns))})\b", wording)):
            wording = wording[: found.start()] + mark(len(filled)) + wording[found.end() :]
            lines[at] = line._replace(slot=len(filled))
            filled.append(Slot(found[0]))
    return finished(wording, lines, filled, random)
