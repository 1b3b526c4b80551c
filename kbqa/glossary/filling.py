"""What the words in a slot's place may stand for."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from kbqa import english, names
from kbqa.glossary.templates import Template
from kbqa.glossary.wordings import tokens_of
from kbqa.linking.bounds import in_currency_of, on_scale_of
from kbqa.linking.links import Link, Match, links_at
from kbqa.linking.literals import Found, LiteralKind, literals_in
from kbqa.linking.question import Span
from kbqa.parsing.one_fact.readings import Search
from kbqa.query import tree as t
from kbqa.query.ontology import SUBCLASS_OF
from kbqa.query.schema import spelled_out
from kbqa.store.protocol import NodeKind, Step
from kbqa.values import ValueKind
from kbqa.values.dates import MONTH_NAMES

_SURE_NAME = -0.7
_TYPES_A_NODE = 32
_MAX_PLACES = 10_000
_BARE = {LiteralKind.NUMBER, LiteralKind.YEAR}
_TIMES = {LiteralKind.YEAR, LiteralKind.DATE}


class Filler(NamedTuple):
    tree: t.Expression
    span: Span
    link: Link | None = None
    is_alike: bool = True
    """False for a thing that can take the step, but is of another kind than the taught one."""
    is_shared: bool = False
    """Whether a thing of another kind has the name too, as a state has a river's."""

    @property
    def match(self) -> Match:
        return self.link.match if self.link else Match.NAME


class Mentions:
    """Of one question. Its places are those of `tokens`."""

    def __init__(self, search: Search) -> None:
        self.search, self.question, self.tokens = search, search.question, tokens_of(search.question.text)
        self._links: dict[range, list[Link]] = {}

    @cached_property
    def literals(self) -> dict[range, Found]:
        """A month without a year is its number."""
        months = [
            Found(*characters, LiteralKind.ORDINAL, t.Literal(str(MONTH_NAMES.index(text) + 1)))
            for text, characters in zip(*self.tokens, strict=True)
            if text in MONTH_NAMES
        ]
        found = (*months, *literals_in(self.question.text))
        return {self.tokens.covering(each.start, each.end): each for each in found}

    def span(self, places: range) -> Span:
        return self.question.span_at(*self.tokens.extent(places))

    def typed(self, places: range) -> str:
        return self.question.text[slice(*self.tokens.extent(places))]

    def links(self, places: range) -> list[Link]:
        """Those that spell a name or, if none does and the words look like one, those that come near."""
        if places not in self._links:
            found = [each for span in self._spans(places) for each in self._links_at(span)]
            exact = [each for each in found if each.match < Match.PART]
            self._links[places] = exact or (found if found and self._is_like_name(places) else [])
        return self._links[places]

    def is_capitalised(self, places: range) -> bool:
        question, span = self.question, self.span(places)
        telling = {at for at in span.places if at in question.content}
        return bool(telling) and telling <= question.capitals

    def types(self, nodes: Collection[int]) -> dict[int, set[int]]:
        ontology, types = self.search.executor.index.ontology, {node: set[int]() for node in nodes}
        for relation in ontology.type_relations:
            for node, type in self.search.graph.pairs(
                Step(relation, True), nodes, _TYPES_A_NODE * len(nodes)
            ):
                types[node] |= {type}.difference(ontology.software_classes)
        return types

    def with_wider(self, types: Collection[int]) -> set[int]:
        """And the classes just above them."""
        steps = self.search.executor.index.ontology.branches(Step(SUBCLASS_OF, True))[0].steps
        return {
            *types,
            *(
                end
                for step in steps
                for _, end in self.search.graph.pairs(step, types, _TYPES_A_NODE * len(types))
            ),
        }

    def noun_at(self, at: int, types: Collection[int]) -> int:
        """How many tokens from here on name one of these types, as the second of "Jordan river" does."""
        nouns = (
            tokens_of(spelled_out(node.label)).texts for node in self.search.executor.nodes(types).values()
        )
        return max((len(noun) for noun in nouns if self.tokens.texts[at : at + len(noun)] == noun), default=0)

    def steps(self, nodes: Collection[int]) -> set[Step]:
        return set[Step]().union(*self.search.paths.implied.steps(self.search.graph, nodes).values())

    def _spans(self, places: range) -> list[Span]:
        """A name may start with the "the" that is no token."""
        span = self.span(places)
        has_article = span.start > 0 and self.question.words[span.start - 1] == "the"
        return [span, *[Span(span.start - 1, span.stop)] * has_article] if span.length else []

    def _links_at(self, span: Span) -> list[Link]:
        """The tagger must not matter, since the wording says where the name is."""
        search = self.search
        if search.known and search.known.span.overlaps(span):
            return [search.known] * (search.known.span == span)
        return search.links.get(span) or links_at(self.question, search.graph, span)

    def _is_like_name(self, places: range) -> bool:
        question, span = self.question, self.span(places)
        is_tagged = question.log_chance(span) > _SURE_NAME
        return self.is_capitalised(places) or (
            is_tagged and not any(map(english.compares, question.words_of(span)))
        )


def fillers(template: Template, at: int, places: range, mentions: Mentions) -> list[Filler]:
    """Several are namesakes. None fits if it is empty."""
    slot, taught = template.slots[at], template.taught[at]
    is_taught = names.fold(mentions.typed(places)) == names.fold(slot.text) and taught is not None
    if slot.role == "name":
        things = _named(template, at, places, mentions)
        if is_taught and isinstance(taught, t.Things) and (meant := _as_taught(things, taught)):
            return meant
        closest = min(map(_distance, things), default=None)
        return [each for each in things if _distance(each) == closest]
    read = _text if slot.role == "text" else _literal if slot.role == "literal" else _rank
    tree = taught if is_taught else read(template, at, places, mentions)
    return [Filler(tree, mentions.span(places))] if tree else []


def _named(template: Template, at: int, places: range, mentions: Mentions) -> list[Filler]:
    """A name may have its type after it. Where all the entities of a name were taught, all are meant."""
    nouns = [
        cut
        for cut in range(1, len(places))
        if mentions.noun_at(places[cut], template.types[at]) == len(places) - cut
    ]
    spellings = [places[:cut] for cut in (len(places), *nouns)]
    things = [
        each if own == places else each._replace(is_shared=False)
        for own in spellings
        for each in _things(template, at, own, mentions)
    ]
    alike = [
        each.link
        for each in things
        if each.link and each.link.kind is NodeKind.ENTITY and _distance(each) == (Match.SHORT, False)
    ]
    if not (alike and template.slots[at].means.get("items", ())[1:]):
        return things
    link = alike[0]._replace(nodes=tuple(each.nodes[0] for each in alike))
    return [Filler(t.Things(link.nodes), link.span, link)]


def _as_taught(things: list[Filler], taught: t.Things) -> list[Filler]:
    """The namesake that was meant, with any rows and values of its name that have come since."""
    own = [each for each in things if each.link and not {*taught.keys}.isdisjoint(each.link.nodes)]
    return [
        each._replace(link=each.link._replace(match=Match.NAME), is_shared=False)
        for each in own[:1]
        if each.link
    ]


def _distance(filler: Filler) -> tuple[Match, bool]:
    return max(filler.match, Match.SHORT), not filler.is_alike


def _things(template: Template, at: int, places: range, mentions: Mentions) -> list[Filler]:
    items, taught = template.slots[at].means.get("items", [""]), template.taught[at]
    is_value, wanted, steps = not isinstance(items[0], str), template.types[at], template.steps[at]
    if not steps and isinstance(taught, t.Things):
        steps = frozenset(mentions.steps(taught.keys))
    links = {each.nodes: each for each in reversed(mentions.links(places))}.values()
    links_of_sort = [link for link in links if (link.kind is NodeKind.VALUE) == is_value]
    found = [*filter(None, (_thing(link, wanted, steps, mentions) for link in links_of_sort))]
    is_shared = sum(each.is_alike for each in found) < len(links_of_sort)
    return [each._replace(is_shared=is_shared) for each in found]


def _thing(link: Link, wanted: frozenset[int], steps: frozenset[Step], mentions: Mentions) -> Filler | None:
    """Without a wanted type it must take one of the steps. Then a big city is like a city."""
    types = mentions.types(link.nodes) if wanted else {}
    if alike := tuple(node for node, own in types.items() if not wanted.isdisjoint(own)):
        return Filler(t.Things(alike), link.span, link._replace(nodes=alike))
    if steps.isdisjoint(mentions.steps(link.nodes)):
        return None
    own = set[int]().union(*types.values())
    is_alike = not own or not mentions.with_wider(own).isdisjoint(mentions.with_wider(wanted))
    return Filler(t.Things(link.nodes), link.span, link, is_alike)


def _literal(template: Template, at: int, places: range, mentions: Mentions) -> t.Expression | None:
    """A year may stand for a date where dates are compared, and for any number elsewhere."""
    found, text = mentions.literals.get(places), template.slots[at].text
    if found is None or _is_month(text) or _is_month(mentions.typed(places)):
        return found.value if found and _is_month(text) == _is_month(mentions.typed(places)) else None
    schema = mentions.search.paths.schema
    columns = [step.reversed() for step in template.steps[at] if step.relation in schema.relations]
    schema.learn(mentions.search.graph, [step.relation for step in columns])
    is_dated = template.is_time(at) or any(schema.target(step).kind is ValueKind.DATE for step in columns)
    kinds = {found.kind, *(each.kind for each in literals_in(text)[:1])}
    if not (len(kinds) == 1 or kinds <= (_TIMES if is_dated else _BARE)):
        return None
    if not (columns and isinstance(found.value, t.Literal)):
        return found.value
    label, typed = schema.relations[columns[0].relation].label, mentions.typed(places)
    return t.Literal(on_scale_of(label, in_currency_of(label, found.value.text, typed), typed))


def _is_month(text: str) -> bool:
    return text.lower() in MONTH_NAMES


def _rank(template: Template, at: int, places: range, mentions: Mentions) -> t.Expression | None:
    found = mentions.literals.get(places)
    kinds = _BARE if template.slots[at].role == "limit" else {LiteralKind.ORDINAL}
    if not (found and found.kind in kinds and isinstance(number := found.value, t.Literal)):
        return None
    return number if number.text.isdecimal() and 0 < int(number.text) <= _MAX_PLACES else None


def _text(template: Template, at: int, places: range, mentions: Mentions) -> t.Expression | None:
    """Unless quotes or a stored name mark its ends, one word stands for one word."""
    typed, text, (start, end) = mentions.typed(places), mentions.question.text, mentions.tokens.extent(places)
    stored = [each.name for each in mentions.links(places) if each.match <= Match.ALIAS]
    if not template.is_searched_for(template.firsts[at]):
        return t.Literal(stored[0]) if stored else None
    before, after = text[:start][-1:], text[end:][:1]
    if before and after and before in "\"'“‘" and after in "\"'”’":
        return t.Literal(typed)
    is_apart = not before.strip() and after in " ?.,!"
    return t.Literal(typed) if is_apart and (len(places) == 1 or stored) else None
