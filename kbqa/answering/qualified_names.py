"""A name with a wider one after a comma, as in "Springfield, Illinois", names one thing."""

import re
from itertools import product

from kbqa.answering.follow_ups import Referent
from kbqa.linking.links import Link, Match
from kbqa.parsing.one_fact.readings import Search
from kbqa.parsing.schema import SchemaGraph
from kbqa.store.protocol import NodeKind

_LIST_GOES_ON = re.compile(r"\s*(?:[,&]|(?:and|or)\b)", re.IGNORECASE)


def without_qualifier(search: Search, schema: SchemaGraph) -> tuple[str, Referent] | None:
    """The question less the wider name, and what the first name then stands for."""
    question, text = search.question, search.question.text
    if "," not in text or search.known:
        return None
    named = [each for own in search.plain_links.values() for each in own if each.match <= Match.ALIAS]
    for first, second in product(sorted({each.span for each in named}), repeat=2):
        (start, end), (wider_start, wider_end) = map(question.characters, (first, second))
        if text[end:wider_start].strip() != "," or _LIST_GOES_ON.match(text, wider_end):
            continue
        if search.longer_name(first) or search.longer_name(second):
            continue
        pairs = product(*([each for each in named if each.span == span] for span in (first, second)))
        if nodes := {node for own, wider in pairs for node in _within(own, wider, search, schema)}:
            return text[:end] + text[wider_end:], Referent(start, text[start:end], tuple(sorted(nodes)))
    return None


def _within(link: Link, wider: Link, search: Search, schema: SchemaGraph) -> set[int]:
    """Two things of one type are a list, though a fact may join them."""
    if link.kind is NodeKind.VALUE or search.is_type(link) or search.is_type(wider):
        return set()
    own, its = (schema.shape_of(search.executor, each.nodes).type for each in (link, wider))
    if own == its:
        return set()
    edges, relations = search.graph.edges_between(link.nodes, wider.nodes), search.paths.implied.relations
    # A country has a capital too, but more things have a country.
    commonest = max((relations[each.relation].facts for each in edges), default=0)
    return {each.subject for each in edges if relations[each.relation].facts == commonest} & {*link.nodes}
