"""Composes questions beyond one fact from a world's one-fact questions and phrases."""

from collections.abc import Callable, Iterator
from random import Random

from kbqa.composing.moves import Move
from kbqa.training.invented_graphs import Thing
from kbqa.training.noun_phrases import DeadEnd, Describer, Phrase, joined
from kbqa.training.phrases import Predicate, plural
from kbqa.training.scripts import Line, Script, finished
from kbqa.training.worlds import VALUE_TYPES, World

_LISTING = ("what {be} {0}",) * 5 + (
    "who {be} {0}",
    "which {be} {0}",
    "{0}",
    "{0}",
    "name {0}",
    "list {0}",
    "give me {0}",
    "show me {0}",
    "tell me {0}",
    "can you tell me {0}",
    "what {be} the name of {0}",
)
_COUNTING = (
    "how many {} are there",
    "how many {}",
    "number of {}",
    "count the {}",
    "what is the number of {}",
    "what's the total number of {}",
    "give me the number of {}",
)
_ADDING = {Move.SUM: ("total", "combined", "sum of the"), Move.MEAN: ("average", "mean")}
_DEPTHS = (0, 0, 0, 0, 1, 1, 1, 2)
_TRIES = 40


def composed_scripts(world: World, count: int, random: Random, plain: int = 0) -> Iterator[Script]:
    """With `plain` more one-fact questions."""
    sides = list(world.sides.values())
    starts = [list(side.ends) for side in sides]
    weights = [len(each) ** 0.5 for each in starts]
    for shape in [*random.choices(list(_SHAPES), list(_SHAPES.values()), k=count), *[_as_asked] * plain]:
        depth = random.choice(_DEPTHS)
        for things in random.choices(starts, weights, k=_TRIES):
            describer, thing = Describer(world, random), random.choice(things)
            try:
                if thing.type not in VALUE_TYPES or shape in (_one_fact, _as_asked, _chain):
                    text, lines, _ = shape(describer, thing, depth)
                    yield finished(text, lines, describer.slots, random)
                    break
            except DeadEnd:
                continue


def _asked_about(d: Describer, thing: Thing, depth: int) -> Phrase:
    """A one-fact question whose subject is named or, at any depth, described."""
    side = d.side(thing, lambda each: each.back.asks)
    inner = d.reached(thing, side, depth)
    return Phrase(d.pick(side.back.asks).replace("{}", inner.text), inner.lines)


def _listed(d: Describer, phrase: Phrase) -> Phrase:
    return phrase._replace(text=d.pick(_LISTING).format(phrase.text, be="are" if phrase.many else "is"))


def _as_asked(d: Describer, thing: Thing, _: int) -> Phrase:
    return _asked_about(d, thing, 0)


def _one_fact(d: Describer, thing: Thing, _: int) -> Phrase:
    return _asked_about(d, thing, 0) if d.chance(0.8) else _listed(d, d.relational(thing, 0))


def _chain(d: Describer, thing: Thing, depth: int) -> Phrase:
    depth = 1 + (depth > 0)
    return _asked_about(d, thing, depth) if d.chance(0.5) else _listed(d, d.relational(thing, depth))


def _about_superlative(d: Describer, thing: Thing, depth: int) -> Phrase:
    """Often the very value that it was ranked by: "how long is the longest river"."""
    text, lines, _ = d.superlative(thing, depth > 1)
    ranked_by = lines[-1].side if lines[-1].move in (Move.HIGHEST, Move.LOWEST) else None
    side = ranked_by if ranked_by and d.chance(0.35) else d.side(thing, lambda each: each.asks)
    lines = [*lines, Line(Move.GO, side)]
    if side.nouns and d.chance(0.5):
        return _listed(d, Phrase(f"the {d.pick(side.nouns)} of {text}", lines))
    return Phrase(d.pick(side.asks).replace("{}", text), lines)


def _described(d: Describer, thing: Thing, depth: int) -> Phrase:
    return _listed(d, d.typed(thing, depth, d.chance(0.85)))


def _superlative(d: Describer, thing: Thing, depth: int) -> Phrase:
    if d.chance(0.55):
        return _listed(d, d.superlative(thing, depth))
    head = d.restricted(thing, d.kind(thing, False), depth, d.pick((0, 0, 1)))
    if d.chance(0.3):
        shape, lines = d.ranking(thing)
        said = f"is the {shape.format('' if shape.endswith('{}') else 'one')}"
    else:
        predicate, lines, _ = d.ranking_clause(thing)
        said = predicate.said(False)
    if len(head.lines) == 1 and thing.type in ("person", "human") and d.chance(0.5):
        return Phrase(f"who {said}", lines)
    return Phrase(f"{d.pick(('which', 'what'))} {head.text} {said}", [*head.lines, *lines])


def _sentence(d: Describer, thing: Thing, depth: int, opening: str = "") -> Phrase:
    """As "which towns in X lie on Y" and "which towns does X pass"."""
    many = bool(opening) or d.chance(0.75)
    if not opening and d.chance(0.25):
        head, many = Phrase("who" if thing.type in ("person", "human") else "what", []), False
    else:
        head = d.restricted(thing, d.kind(thing, many), 0, d.pick((0, 0, 1)))
        head = head._replace(text=f"{opening or d.pick(('which', 'what'))} {head.text}")
    if d.chance(0.25):
        inner, predicate = d.gapped(thing, depth)
        return Phrase(
            f"{head.text} {predicate.asked_of(inner.text, inner.many)}", joined(head.lines, inner.lines)
        )
    clause = d.clause(thing, depth)
    text, lines = f"{head.text} {clause.said(many, d.random)}", joined(head.lines, clause.lines)
    if len(lines) < 3 and d.chance(0.4):
        second = d.clause(thing, 0)
        joiner = d.pick(("but", "and")) if second.is_denied else d.pick(("and", "and", "and also"))
        return Phrase(f"{text} {joiner} {second.said(many, d.random)}", [*lines, *second.lines])
    return Phrase(text, lines)


def _about_row(d: Describer, thing: Thing, _: int) -> Phrase:
    """A one-fact question whose subject is narrowed by one of its facts: "when did X win the Y prize"."""
    asked, other = d.side(thing, lambda each: each.asks), d.side(thing, lambda each: each.back.is_many)
    name, slot = d.slot(thing.name, thing)
    value, lines, _many = d.reached(thing, other, 0)
    words = d.pick(
        [*(each.split()[-2] for each in other.predicates if each.endswith((" in {}", " at {}"))), "for"]
    )
    text = f"{d.pick(asked.asks).replace('{}', name)} {words} {value}"
    return Phrase(text, [Line(Move.AMONG, slot=slot), *lines, Line(Move.GO, asked)])


def _further_condition(d: Describer, thing: Thing, _: int) -> Phrase:
    """A one-fact question for a list, or about one of a name's rows, with one more name in it."""
    side = d.side(thing, lambda each: each.back.is_many and each.end_type not in ("number", "date"))
    name, lines, _many = d.reached(thing, side, 0)
    if d.chance(0.3):
        first = _asked_about(d, thing, 0)
        words = d.pick(
            each.split()[-2] for each in side.predicates if each.endswith((" in {}", " at {}", " from {}"))
        )
        return Phrase(f"{first.text} {words} {name}", [*first.lines, *lines])
    other = d.side(thing, lambda each: each.back.is_many and each.end_type not in ("number", "date"))
    second, more, _many = d.reached(thing, other, 0)
    head = d.kind(thing, d.chance(0.7))
    text = d.pick(("{0} {1} {2}", "the {0} {2} in {1}", "{0} {2} of {1}", "{0} {1}")).format(
        name, second, head.text
    )
    return _listed(d, Phrase(text, [*lines, *(head.lines if head.text in text else ()), *more], head.many))


def _both(d: Describer, thing: Thing, _: int) -> Phrase:
    """Two names on one relation, or one name on two."""
    side = d.side(thing, lambda each: each.predicates and each.end_type not in VALUE_TYPES)
    head, first = d.kind(thing, True), d.pick(side.ends[thing])
    name, slot = d.name(first)
    if others := [each for each in side.ends[thing] if each != first]:
        second, at = d.name(d.pick(others))
        said = Predicate.of(
            d.pick(side.predicates).format(f"{d.pick(('both ', ''))}{name} and {second}")
        ).said(True)
        return Phrase(
            f"which {head.text} {said}", [Line(Move.WITH, side, slot), *head.lines, Line(Move.WITH, side, at)]
        )
    other = d.side(thing, lambda each: each.predicates and first in each.back.ends)
    said, again = (Predicate.of(d.pick(each.predicates)).said(True) for each in (side, other))
    again = again.replace("in {}", "there").format("it")
    text = f"which {head.text} {said.format(name)} and {d.pick(('also ', ''))}{again}"
    return Phrase(text, [Line(Move.WITH, side, slot), *head.lines, Line(Move.WITH, other, slot)])


def _same_as(d: Describer, thing: Thing, _: int) -> Phrase:
    side = d.side(thing, lambda each: each.nouns and each.back.is_many and each.end_type != "number")
    name, slot = d.name(thing)
    noun, kind = d.pick([*side.nouns, *d.world.type_nouns.get(side.end_type, ())]), d.kind(thing, True).text
    same = f"the same {noun} as {name}"
    phrase = d.pick(
        (f"has {same}", f"shares a {noun} with {name}", *(p.format(same) for p in side.predicates))
    )
    opening, many = d.pick((("who else", False), ("what else", False), (f"which other {kind}", True)))
    opening = opening if d.chance(0.6) else opening.replace(" else", "").replace(" other", "")
    lines = [Line(Move.WITH, side.back, slot), Line(Move.GO, side.back), Line(Move.OTHERS)]
    return Phrase(f"{opening} {Predicate.of(phrase).said(many)}", lines)


def _count(d: Describer, thing: Thing, depth: int) -> Phrase:
    draw, depth = d.random.random(), min(depth, 1)
    if draw < 0.4:
        text, lines, _ = _sentence(d, thing, depth, "how many")
    elif draw < 0.6:
        side = d.side(thing, lambda each: each.back.is_many and each.end_type not in VALUE_TYPES)
        owner, lines, _ = d.reached(thing, side, depth)
        nouns = plural(d.pick(side.back.nouns or d.world.type_nouns.get(thing.type, ())))
        shapes = ("how many {} does {} have",) * 3 + (
            "number of {} of {}",
            "count the {} of {}",
            "how many {} has {}",
        )
        text = d.pick(shapes).format(nouns, owner)
    else:
        head = d.kind(thing, True)
        if d.chance(0.3):
            head = head._replace(text=f"{head.text} are there")
        text, lines, _ = d.restricted(thing, head, depth, d.pick((0, 1, 1, 1, 1, 2)))
        text = f"how many {text}" if " are there" in text else d.pick(_COUNTING).format(text)
    return Phrase(text, [*lines, Line(Move.COUNT)])


def _sum(d: Describer, thing: Thing, _: int) -> Phrase:
    side, move = d.side(thing, lambda each: each.end_type == "number"), d.pick(_ADDING)
    text, lines, _many = d.restricted(thing, d.kind(thing, True), 0, d.pick((0, 1, 1)))
    text = f"the {d.pick(_ADDING[move])} {d.pick(side.nouns)} of {d.pick(('the ', 'all ', ''))}{text}"
    return _listed(d, Phrase(text, [*lines, Line(move, side)]))


def _yes_or_no(d: Describer, thing: Thing, _: int) -> Phrase:
    draw = d.random.random()
    if draw < 0.15:
        head = d.restricted(thing, d.kind(thing, False), 0, d.pick((0, 1)))
        predicate, lines, _is_denied = d.clause(thing, 0, may_filter=False)
        text = d.pick(
            (f"is there a {head.text} that {predicate.said(False)}", predicate.asked_of(f"any {head.text}"))
        )
        return Phrase(text, [*head.lines, *lines, Line(Move.ANY)])
    name, slot = d.slot(thing.name, thing)
    if draw < 0.27:
        predicate, lines, _is_denied = d.comparison(thing, d.chance(0.6))
        return Phrase(predicate.asked_of(name), [Line(Move.AMONG, slot=slot), *lines, Line(Move.ANY)])
    # The rest is said of this thing or of another like it, so that about half the answers are no.
    peer = thing if d.chance(0.45) else d.pick(d.pick(d.world.sides_of[thing]).ends)
    if draw < 0.45:
        text, lines, _many = d.pick((d.relational, d.relational, d.typed))(peer, 0, False)
        return Phrase(f"is {name} {text}", [*lines, Line(Move.IS, slot=slot)])
    predicate, lines, _is_denied = d.clause(peer, d.chance(0.1), may_filter=False)
    return Phrase(predicate.asked_of(name), [*lines, Line(Move.IS, slot=slot)])


def _either(d: Describer, thing: Thing, _: int) -> Phrase:
    shape, lines = d.ranking(thing)
    side = lines[0].side
    if side is None or len(lines) > 1:
        raise DeadEnd
    other = d.pick(each for each in side.ends if each != thing)
    (first, one), (second, two) = d.slot(thing.name, thing), d.slot(other.name, other)
    said = (
        f"is {shape[:-3]}"
        if shape.endswith("{}")
        else shape.replace("{} with", "has").replace("{} that ", "")
    )
    said = said.replace("{}", "").replace("the most ", "more ").replace("est ", "er ").removesuffix("est")
    said += "er" if shape.endswith("est {}") else ""
    text = f"{d.pick(('which', 'who', 'which one'))} {said}{d.pick((',', ':', ''))} {first} or {second}"
    return Phrase(text, [Line(Move.AMONG, slot=one), Line(Move.AMONG, slot=two), *lines])


_SHAPES: dict[Callable[[Describer, Thing, int], Phrase], int] = {
    _one_fact: 14,
    _chain: 24,
    _described: 6,
    _superlative: 15,
    _about_superlative: 8,
    _sentence: 14,
    _further_condition: 5,
    _about_row: 1,
    _both: 2,
    _same_as: 2,
    _count: 9,
    _sum: 2,
    _yes_or_no: 7,
    _either: 1,
}
