"""Questions whose answers are things or values of the graph."""

from kbqa.training.domains import VALUE_TYPES
from kbqa.training.grammar.conditions import ranking, ranking_clause
from kbqa.training.grammar.describer import Describer, Phrase, joined
from kbqa.training.grammar.noun_phrases import (
    clause,
    gapped,
    reached,
    relational,
    restricted,
    superlative,
    typed,
)
from kbqa.training.invented_graphs import Thing
from kbqa.training.moves import Move
from kbqa.training.phrases import Predicate
from kbqa.training.scripts import Line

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


def _asked_about(d: Describer, thing: Thing, depth: int) -> Phrase:
    """A one-fact question whose subject is named or, at any depth, described."""
    side = d.side(thing, lambda each: each.back.asks)
    inner = reached(d, thing, side, depth)
    return Phrase(d.pick(side.back.asks).replace("{}", inner.text), inner.lines)


def listed(d: Describer, phrase: Phrase) -> Phrase:
    return phrase._replace(text=d.pick(_LISTING).format(phrase.text, be="are" if phrase.many else "is"))


def as_asked(d: Describer, thing: Thing, _: int) -> Phrase:
    return _asked_about(d, thing, 0)


def one_fact(d: Describer, thing: Thing, _: int) -> Phrase:
    return _asked_about(d, thing, 0) if d.chance(0.8) else listed(d, relational(d, thing, 0))


def chain(d: Describer, thing: Thing, depth: int) -> Phrase:
    depth = max(depth, 1 + (depth > 0))
    return _asked_about(d, thing, depth) if d.chance(0.5) else listed(d, relational(d, thing, depth))


def possessives(d: Describer, thing: Thing, depth: int) -> Phrase:
    """A chain of nouns alone, as "the trade of X's son's wife"."""
    side = d.side(thing, lambda each: each.back.asks) if d.chance(0.35) else None
    if side is None:
        return listed(d, relational(d, thing, depth + 1, False, by_role=True))
    inner = relational(d, d.pick(side.ends[thing]), depth, False, by_role=True)
    return Phrase(d.pick(side.back.asks).replace("{}", inner.text), [*inner.lines, Line(Move.GO, side.back)])


def about_superlative(d: Describer, thing: Thing, depth: int) -> Phrase:
    """Often the very value that it was ranked by: "how long is the longest river"."""
    text, lines, _ = superlative(d, thing, depth > 1)
    ranked_by = lines[-1].side if lines[-1].move in (Move.HIGHEST, Move.LOWEST) else None
    side = ranked_by if ranked_by and d.chance(0.35) else d.side(thing, lambda each: each.asks)
    lines = [*lines, Line(Move.GO, side)]
    if side.nouns and d.chance(0.5):
        return listed(d, Phrase(f"the {d.pick(side.nouns)} of {text}", lines))
    return Phrase(d.pick(side.asks).replace("{}", text), lines)


def of_a_kind(d: Describer, thing: Thing, depth: int) -> Phrase:
    return listed(d, typed(d, thing, depth, d.chance(0.85)))


def extreme(d: Describer, thing: Thing, depth: int) -> Phrase:
    if d.chance(0.55):
        return listed(d, superlative(d, thing, depth))
    head = restricted(d, thing, d.kind(thing, False), depth, d.pick((0, 0, 1)))
    if d.chance(0.3):
        shape, lines = ranking(d, thing)
        said = f"is the {shape.format('' if shape.endswith('{}') else 'one')}"
    else:
        predicate, lines, _ = ranking_clause(d, thing)
        said = predicate.said(False)
    if len(head.lines) == 1 and thing.type in ("person", "human") and d.chance(0.5):
        return Phrase(f"who {said}", lines)
    return Phrase(f"{d.pick(('which', 'what'))} {head.text} {said}", [*head.lines, *lines])


def sentence(d: Describer, thing: Thing, depth: int, opening: str = "") -> Phrase:
    """As "which towns in X lie on Y" and "which towns does X pass"."""
    many = bool(opening) or d.chance(0.75)
    if not opening and d.chance(0.25):
        head, many = Phrase("who" if thing.type in ("person", "human") else "what", []), False
    else:
        head = restricted(d, thing, d.kind(thing, many), 0, d.pick((0, 0, 1)))
        head = head._replace(text=f"{opening or d.pick(('which', 'what'))} {head.text}")
    if d.chance(0.25):
        inner, predicate = gapped(d, thing, depth)
        return Phrase(
            f"{head.text} {predicate.asked_of(inner.text, inner.many)}", joined(head.lines, inner.lines)
        )
    first = clause(d, thing, depth)
    text, lines = f"{head.text} {first.said(many, d.random)}", joined(head.lines, first.lines)
    if len(lines) < 3 and d.chance(0.4):
        second = clause(d, thing, 0)
        joiner = d.pick(("but", "and")) if second.is_denied else d.pick(("and", "and", "and also"))
        return Phrase(f"{text} {joiner} {second.said(many, d.random)}", [*lines, *second.lines])
    return Phrase(text, lines)


def about_row(d: Describer, thing: Thing, _: int) -> Phrase:
    """A one-fact question whose subject is narrowed by one of its facts: "when did X win the Y prize"."""
    asked, other = d.side(thing, lambda each: each.asks), d.side(thing, lambda each: each.back.is_many)
    name, slot = d.slot(thing.name, thing)
    value, lines, _many = reached(d, thing, other, 0)
    words = d.pick(
        [*(each.split()[-2] for each in other.predicates if each.endswith((" in {}", " at {}"))), "for"]
    )
    text = f"{d.pick(asked.asks).replace('{}', name)} {words} {value}"
    return Phrase(text, [Line(Move.AMONG, slot=slot), *lines, Line(Move.GO, asked)])


def further_condition(d: Describer, thing: Thing, _: int) -> Phrase:
    """A one-fact question for a list, or about one of a name's rows, with one more name in it."""
    side = d.side(thing, lambda each: each.back.is_many and each.end_type not in ("number", "date"))
    name, lines, _many = reached(d, thing, side, 0)
    if d.chance(0.3):
        first = _asked_about(d, thing, 0)
        words = d.pick(
            each.split()[-2] for each in side.predicates if each.endswith((" in {}", " at {}", " from {}"))
        )
        return Phrase(f"{first.text} {words} {name}", [*first.lines, *lines])
    other = d.side(thing, lambda each: each.back.is_many and each.end_type not in ("number", "date"))
    second, more, _many = reached(d, thing, other, 0)
    head = d.kind(thing, d.chance(0.7))
    text = d.pick(("{0} {1} {2}", "the {0} {2} in {1}", "{0} {2} of {1}", "{0} {1}")).format(
        name, second, head.text
    )
    return listed(d, Phrase(text, [*lines, *(head.lines if head.text in text else ()), *more], head.many))


def both(d: Describer, thing: Thing, _: int) -> Phrase:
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


def same_as(d: Describer, thing: Thing, _: int) -> Phrase:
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
