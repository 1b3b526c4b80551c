"""Finds what the likely spans of a question name."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import Literal, NamedTuple

from kbqa import names
from kbqa.linking import english
from kbqa.linking.near_names import near_names
from kbqa.linking.question import MAX_MENTION_WORDS, Question, Span
from kbqa.store.protocol import NameMatch, NodeKind, Snapshot

Pruning = Literal["focused", "ngram"]
"""Focused pruning tries the spans that the tagger finds likely. N-gram pruning ignores the tagger."""

_NEAR_SPANS = 3
_NEAR_MIN_LOG_CHANCE = -4.0
_MAX_CONTEXT_WORDS = 5


class Match(IntEnum):
    NAME = 0
    ALIAS = 1
    SHORT = 2
    """The name less a bracket or a prefix, its initials, or the year of a date."""
    INFLECTED = 3
    DEMONYM = 4
    PART = 5
    TYPO = 6


class Link(NamedTuple):
    """An entity that a span may name, or all the rows or values that it names alike."""

    span: Span
    nodes: tuple[int, ...]
    kind: NodeKind
    name: str
    match: Match
    prominence: int
    share: float = 1.0
    """How much of the name the span spells."""


def link(question: Question, graph: Snapshot, pruning: Pruning = "focused") -> dict[Span, list[Link]]:
    """Links for the spans that may be the subject, and for other names in the question."""
    tagged = question.likeliest
    if pruning == "ngram":
        return _named(question, graph, _ngrams(question))
    spans = dict.fromkeys([*tagged, *_content_spans(question)])
    links = _named(question, graph, spans)
    for span in tagged[:_NEAR_SPANS]:
        if span != tagged[0] and question.log_chance(span) < _NEAR_MIN_LOG_CHANCE:
            break
        exact = links.get(span, [])
        # One word that is a whole name may as well be another's surname.
        if span.length > 1 and any(each.match <= Match.ALIAS for each in exact):
            break
        taken = {node for each in exact for node in each.nodes}
        near = [
            (found, Match.TYPO if mistyped else Match.PART, share)
            for found, mistyped, share in near_names(question.words_of(span), graph, correct=not exact)
            if found.node not in taken
        ]
        if near:
            links[span] = exact + _grouped(span, near)
    return links


def _ngrams(question: Question) -> list[Span]:
    size = len(question.words)
    spans = (
        Span(at, stop) for at in range(size) for stop in range(at + 1, min(at + MAX_MENTION_WORDS, size) + 1)
    )
    return [span for span in spans if not english.EMPTY_WORDS.issuperset(question.words_of(span))]


def _content_spans(question: Question) -> list[Span]:
    content = [at for at, word in enumerate(question.words) if word not in english.EMPTY_WORDS]
    return [
        Span(first, last + 1)
        for first in content
        for last in content
        if 0 <= last - first < _MAX_CONTEXT_WORDS
    ]


def _named(question: Question, graph: Snapshot, spans: Iterable[Span]) -> dict[Span, list[Link]]:
    spellings = [
        (span, names.key_of(words), match)
        for span in spans
        for words, match in _spellings(question.words_of(span))
    ]
    named = graph.named({key for _, key, _ in spellings})
    found: dict[Span, list[tuple[NameMatch, Match, float]]] = {}
    for span, key, match in spellings:
        for each in named.get(key, ()):
            if _whole_key(each.name) == key:
                found.setdefault(span, []).append((each, max(match, Match(each.is_alias)), 1.0))
            elif match == Match.NAME and _may_be_short(question, span, each.name):
                found.setdefault(span, []).append((each, Match.SHORT, 1.0))
    return {span: _grouped(span, matches) for span, matches in found.items()}


def _may_be_short(question: Question, span: Span, name: str) -> bool:
    """Many plain words happen to be some name's initials, so those count only where a name is expected."""
    key = names.key_of(question.words_of(span))
    if key != names.acronym(names.words(name)):
        return True
    return question.as_typed(span).isupper() or question.log_chance(span) > _NEAR_MIN_LOG_CHANCE


def _spellings(words: list[str]) -> Iterator[tuple[list[str], Match]]:
    yield words, Match.NAME
    if not words[-1].isalpha() and (stored := english.stored_spelling(words)):
        yield stored, Match.NAME
    if len(words) <= 3:
        for other in english.other_names(words):
            yield other, Match.DEMONYM
    for singular in english.singulars(words[-1]):
        yield [*words[:-1], singular], Match.INFLECTED


def _grouped(span: Span, matches: list[tuple[NameMatch, Match, float]]) -> list[Link]:
    """One link for each entity, by its closest name. Rows of one name go together, and so do values."""
    groups: dict[object, list[tuple[NameMatch, Match, float]]] = {}
    seen = set()
    for found, match, share in sorted(matches, key=lambda each: (each[1], -each[2])):
        if found.node in seen:
            continue
        seen.add(found.node)
        group: object = found.node
        if found.kind == NodeKind.VALUE and match <= Match.SHORT:
            group = found.kind
        elif found.kind != NodeKind.ENTITY:
            group = (found.kind, _whole_key(found.name))
        groups.setdefault(group, []).append((found, match, share))
    links = []
    for members in groups.values():
        first, match, share = members[0]
        nodes, prominence = (
            tuple(each[0].node for each in members),
            sum(each[0].prominence for each in members),
        )
        links.append(Link(span, nodes, first.kind, first.name, match, prominence, share))
    return links


@lru_cache(maxsize=4096)
def _whole_key(name: str) -> str:
    return names.key_of(names.words(name))
