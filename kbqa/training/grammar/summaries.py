"""Questions for a count, a sum, yes or no, or one of two."""

from kbqa.training.domains import VALUE_TYPES
from kbqa.training.grammar.conditions import comparison, ranking
from kbqa.training.grammar.describer import DeadEnd, Describer, Phrase
from kbqa.training.grammar.lists import listed, sentence
from kbqa.training.grammar.noun_phrases import clause, reached, relational, restricted, typed
from kbqa.training.invented_graphs import Thing
from kbqa.training.moves import Move
from kbqa.training.phrases import plural
from kbqa.training.scripts import Line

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


def how_many(d: Describer, thing: Thing, depth: int) -> Phrase:
    draw, depth = d.random.random(), min(depth, 1)
    if draw < 0.4:
        text, lines, _ = sentence(d, thing, depth, "how many")
    elif draw < 0.6:
        side = d.side(thing, lambda each: each.back.is_many and each.end_type not in VALUE_TYPES)
        owner, lines, _ = reached(d, thing, side, depth)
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
        text, lines, _ = restricted(d, thing, head, depth, d.pick((0, 1, 1, 1, 1, 2)))
        text = f"how many {text}" if " are there" in text else d.pick(_COUNTING).format(text)
    return Phrase(text, [*lines, Line(Move.COUNT)])


def sum_or_mean(d: Describer, thing: Thing, _: int) -> Phrase:
    side, move = d.side(thing, lambda each: each.end_type == "number"), d.pick(_ADDING)
    text, lines, _many = restricted(d, thing, d.kind(thing, True), 0, d.pick((0, 1, 1)))
    text = f"the {d.pick(_ADDING[move])} {d.pick(side.nouns)} of {d.pick(('the ', 'all ', ''))}{text}"
    return listed(d, Phrase(text, [*lines, Line(move, side)]))


def yes_or_no(d: Describer, thing: Thing, _: int) -> Phrase:
    draw = d.random.random()
    if draw < 0.15:
        head = restricted(d, thing, d.kind(thing, False), 0, d.pick((0, 1)))
        predicate, lines, _is_denied = clause(d, thing, 0, may_filter=False)
        text = d.pick(
            (f"is there a {head.text} that {predicate.said(False)}", predicate.asked_of(f"any {head.text}"))
        )
        return Phrase(text, [*head.lines, *lines, Line(Move.ANY)])
    name, slot = d.slot(thing.name, thing)
    if draw < 0.27:
        predicate, lines, _is_denied = comparison(d, thing, d.chance(0.6))
        return Phrase(predicate.asked_of(name), [Line(Move.AMONG, slot=slot), *lines, Line(Move.ANY)])
    # The rest is said of this thing or of another like it, so that about half the answers are no.
    peer = thing if d.chance(0.45) else d.pick(d.pick(d.world.sides_of[thing]).ends)
    if draw < 0.45:
        text, lines, _many = d.pick((relational, relational, typed))(d, peer, 0, False)
        return Phrase(f"is {name} {text}", [*lines, Line(Move.IS, slot=slot)])
    predicate, lines, _is_denied = clause(d, peer, d.chance(0.1), may_filter=False)
    return Phrase(predicate.asked_of(name), [*lines, Line(Move.IS, slot=slot)])


def either(d: Describer, thing: Thing, _: int) -> Phrase:
    shape, lines = ranking(d, thing)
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
