"""Finds the words of a question that its query takes a name, a value, a number or a date from."""

from collections.abc import Iterator, Sequence

from kbqa import names
from kbqa.glossary.entries import Role, Slot
from kbqa.glossary.filling import Mentions
from kbqa.glossary.templates import ranked_by
from kbqa.glossary.wordings import tokens_of
from kbqa.linking.links import Link, Match, link
from kbqa.linking.literals import LiteralKind
from kbqa.query import tree as t
from kbqa.store.protocol import NodeKind
from kbqa.tree_json.writing import to_json
from kbqa.values import ValueType, read_value

_MAX_SLOTS = 8

_Nodes = Sequence[t.Query | t.Order]
_Placed = tuple[range, Slot]


def slots_in(nodes: _Nodes, mentions: Mentions, least: Match = Match.TYPO) -> list[Slot]:
    """In the question's order. Words that the nodes use in two ways stay as they are."""
    distinct, links = [*dict.fromkeys(nodes)], _links(mentions, least)
    placed = [
        each for node in distinct if isinstance(node, t.Things) for each in _of_things(node, links, mentions)
    ]
    placed += [
        each
        for node in distinct
        if isinstance(node, t.Literal | t.Period)
        for each in _of_literal(node, mentions)
    ]
    placed += _of_rankings(nodes, mentions)
    clashing = [
        (slot.role, slot.means)
        for places, slot in placed
        if sum(not {*places}.isdisjoint(other) for other, _ in placed) > 1
    ]
    kept = sorted(
        (each for each in placed if (each[1].role, each[1].means) not in clashing),
        key=lambda each: each[0][0],
    )
    return [slot for _, slot in kept] if len(kept) <= _MAX_SLOTS else []


def _links(mentions: Mentions, least: Match) -> list[Link]:
    """The closest and then the longest first."""
    search = mentions.search
    found = [search.links, search.plain_links, link(search.question, search.graph, "ngram")]
    links = [each for own in found for some in own.values() for each in some if each.match <= least]
    return sorted(links, key=lambda each: (each.match >= Match.PART, -each.share, -each.span.length))


def _of_things(things: t.Things, links: Sequence[Link], mentions: Mentions) -> Iterator[_Placed]:
    """Some of the rows of a name were picked by more than the name, which another name could not repeat."""
    types, executor = mentions.types(things.keys), mentions.search.executor
    shared, taken = set[int].intersection(*types.values()), set[int]()
    for each in (each for each in (*links, *_together(links, things)) if {*things.keys} <= {*each.nodes}):
        others = mentions.types({*each.nodes} - {*things.keys}).values()
        if any(each.kind is NodeKind.VALUE or not shared or shared & own for own in others):
            continue
        places = mentions.tokens.covering(*mentions.question.characters(each.span))
        is_repeat = not taken or each.match < Match.PART
        if places and is_repeat and taken.isdisjoint(places) and (means := to_json(things, executor)):
            places = range(places[0], places.stop + mentions.noun_at(places.stop, shared))
            taken.update(places)
            ids = sorted(node.term.text for node in executor.nodes(shared).values())
            yield places, Slot(text=mentions.typed(places), role="name", means=means, types=ids)


def _together(links: Sequence[Link], things: t.Things) -> Iterator[Link]:
    """All the entities of one name, for a query that asks of several."""
    entities = [
        each
        for each in links
        if each.kind is NodeKind.ENTITY and each.match <= Match.ALIAS and things.keys[1:]
    ]
    for first in {each.span: each for each in entities}.values():
        yield first._replace(nodes=tuple({each.nodes[0] for each in entities if each.span == first.span}))


def _of_literal(node: t.Literal | t.Period, mentions: Mentions) -> Iterator[_Placed]:
    runs = [places for places, found in mentions.literals.items() if _is_same(found.value, node)]
    if runs or isinstance(node, t.Period):
        return (_placed(places, "literal", node, mentions) for places in runs)
    spelled = mentions.tokens.runs_of(tokens_of(node.text).texts)
    runs = [places for places in spelled if names.fold(mentions.typed(places)) == names.fold(node.text)]
    return (_placed(places, "text", node, mentions) for places in runs)


def _is_same(found: t.Literal | t.Period, node: t.Literal | t.Period) -> bool:
    if isinstance(found, t.Literal) and isinstance(node, t.Literal):
        value = read_value(found.text)
        return found == node or (value.type is ValueType.NUMBER and value == read_value(node.text))
    return found == node


def _of_rankings(nodes: _Nodes, mentions: Mentions) -> Iterator[_Placed]:
    for places, found in mentions.literals.items():
        role: Role = "place" if found.kind is LiteralKind.ORDINAL else "limit"
        if sum(found.value == t.Literal(str(ranked_by(node, role))) for node in nodes) == 1:
            yield _placed(places, role, found.value, mentions)


def _placed(places: range, role: Role, node: t.Literal | t.Period, mentions: Mentions) -> _Placed:
    return places, Slot(
        text=mentions.typed(places), role=role, means=to_json(node, mentions.search.executor) or {}
    )
