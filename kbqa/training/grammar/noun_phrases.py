"""Phrases that describe a thing, and may nest."""

from collections.abc import Sequence

from kbqa.training.domains import VALUE_TYPES
from kbqa.training.grammar.conditions import comparison, denial, having, ranking
from kbqa.training.grammar.describer import Clause, DeadEnd, Describer, Phrase, joined
from kbqa.training.invented_graphs import Thing
from kbqa.training.moves import Move
from kbqa.training.phrases import Predicate, plural
from kbqa.training.scripts import Line
from kbqa.training.worlds import Side

_PREPOSITIONS = frozenset({"in", "from", "at", "by", "on"})


def _described(d: Describer, thing: Thing, depth: int) -> Phrase:
    """Any phrase but its name. `depth` phrases may nest inside it."""
    shapes = [relational] * 4 + [typed] * 4 + [superlative] * 2
    return d.pick(shapes)(d, thing, depth)


def reached(d: Describer, thing: Thing, side: Side, depth: int, by_role: bool = False) -> Phrase:
    """The words for what stands at the side's other end, and the moves that lead from it to the thing.

    With `by_role`, a phrase that stands for that end is a relational one.
    """
    other = d.pick(side.ends[thing])
    if depth and other.type not in VALUE_TYPES and (other.id or d.chance(0.2)):
        inner = (relational if by_role else _described)(d, other, depth - 1)
        return inner._replace(lines=[*inner.lines, Line(Move.GO, side.back)])
    text, slot = d.name(other)
    return Phrase(text, [Line(Move.WITH, side, slot)])


def relational(
    d: Describer,
    thing: Thing,
    depth: int,
    many: bool | None = None,
    adjective: str = "",
    by_role: bool = False,
) -> Phrase:
    """As "the founder of X" and "X's founder". With `by_role`, all that it nests are such."""
    side = d.side(thing, lambda each: each.back.nouns and each.end_type not in VALUE_TYPES)
    is_possessive = d.chance(0.7 if by_role else 0.4)
    if by_role and depth:
        owner, lines, _ = relational(d, d.pick(side.ends[thing]), depth - 1, False, by_role=True)
        lines = [*lines, Line(Move.GO, side.back)]
    else:
        owner, lines, _ = reached(d, thing, side, depth, is_possessive or d.chance(0.4))
    many = side.back.is_many and d.chance(0.6) if many is None else many
    noun = d.pick(side.back.nouns)
    noun = (adjective or "{}").format(plural(noun) if many else noun)
    # In "the son of X's wife" the possessive binds first, so it cannot follow an "of".
    if is_possessive and owner.startswith("\x01"):
        return Phrase(owner + d.pick(("'s ", "'s ", " 's ")) + noun, lines, many)
    return Phrase(f"{'the ' if d.chance(0.8) else ''}{noun} of {owner}", lines, many)


def typed(d: Describer, thing: Thing, depth: int, many: bool | None = None) -> Phrase:
    """As "the towns that lie on X"."""
    many = d.chance(0.5) if many is None else many
    head = restricted(d, thing, d.kind(thing, many), depth, 1 if depth else d.pick((1, 1, 1, 2)))
    return head._replace(text=f"{d.pick(('the ', 'the ', '' if many else 'a '))}{head.text}")


def restricted(d: Describer, thing: Thing, head: Phrase, depth: int, count: int) -> Phrase:
    """The noun with `count` conditions around it. The first may nest."""
    text, lines, many = head
    for at in range(count):
        text, more = _modified(d, thing, text, many, 0 if at else depth, may_filter=at > 0 or not depth)
        lines = joined(lines, more)
    return Phrase(text, lines, many)


def clause(d: Describer, thing: Thing, depth: int, may_filter: bool = True) -> Clause:
    if may_filter and d.chance(0.3):
        return d.pick((comparison, comparison, denial, having))(d, thing)
    side = d.side(thing, lambda each: each.predicates and each.end_type != "number")
    inner = reached(d, thing, side, depth)
    return Clause(Predicate.of(d.pick(side.predicates).format(inner.text)), inner.lines)


def superlative(d: Describer, thing: Thing, depth: int) -> Phrase:
    """As "the longest river in X" and "the town with the most schools"."""
    shape, best = ranking(d, thing)
    if d.chance(0.2) and shape.endswith("{}") and len(best) == 1:
        phrase = relational(d, thing, depth, False, shape)
        return phrase._replace(lines=[*phrase.lines, *best])
    head = d.kind(thing, False)
    is_after = shape.endswith("{}") or d.chance(0.3)
    inner = head._replace(text=shape.format(head.text)) if is_after else head
    text, lines, _ = restricted(d, thing, inner, depth, 1 if depth else d.pick((0, 1, 1)))
    return Phrase(f"the {text if is_after else shape.format(text)}", [*lines, *best])


def gapped(d: Describer, thing: Thing, depth: int) -> tuple[Phrase, Predicate]:
    """Another thing, and what is true of it with the thing left out, as in "X" and "lies on"."""
    side = d.side(thing, lambda each: _open_ended(each.back.predicates) and each.end_type not in VALUE_TYPES)
    predicate = d.pick(_open_ended(side.back.predicates))
    return reached(d, thing, side, depth), Predicate.of(predicate.removesuffix(" {}"))


def _modified(
    d: Describer, thing: Thing, noun: str, many: bool, depth: int, may_filter: bool
) -> tuple[str, list[Line]]:
    draw = d.random.random()
    if draw < 0.15 and not depth:
        side = d.side(thing, lambda each: each.end_type not in ("number", "date") and each.back.is_many)
        name, lines, _ = reached(d, thing, side, 0)
        return f"{name} {noun}", lines
    if draw < 0.38:
        side = d.side(thing, lambda each: each.end_type != "number" and each.back.is_many)
        inner = reached(d, thing, side, depth)
        ends = {each.split()[-2] for each in _open_ended(side.predicates)} & _PREPOSITIONS
        if not ends and d.chance(0.7):
            raise DeadEnd
        return f"{noun} {d.pick([*sorted(ends) * 3, 'of'])} {inner.text}", inner.lines
    if draw < 0.52:
        inner, predicate = gapped(d, thing, depth)
        said = predicate.said(inner.many).strip()
        if said.endswith((" in", " at")) and d.chance(0.5):
            return f"{noun} where {inner.text} {said[:-3]}", inner.lines
        if predicate.rest and d.chance(0.2):
            start, _, preposition = said.rpartition(" ")
            return f"{noun} {preposition} which {inner.text} {start}", inner.lines
        return f"{noun} {d.pick(('that ', 'which ', ''))}{inner.text} {said}", inner.lines
    truth = clause(d, thing, depth, may_filter)
    if d.chance(0.5) and not truth.predicate.is_past:
        return f"{noun} {'not ' * truth.is_denied}{truth.predicate.reduced()}", truth.lines
    joiner = "who" if thing.type in ("person", "human") else d.pick(("that", "that", "which"))
    return f"{noun} {joiner} {truth.said(many, d.random)}", truth.lines


def _open_ended(predicates: Sequence[str]) -> list[str]:
    return [each for each in predicates if each.endswith(" {}")]
