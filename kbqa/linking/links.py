"""Finds what the likely spans of a question name."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import takewhile
from operator import attrgetter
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
_PLAIN_LOG_CHANCE = -6.0
_PLAIN_WORD_NAMESAKES = 12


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
        return _named(question, graph, _ngrams(question), pruning)
    spans = dict.fromkeys([*tagged, *_content_spans(question)])
    parts = _parts_of_sure_name(question, spans)
    links = _named(question, graph, (span for span in spans if span not in parts), pruning)
    if parts and all(each.match > Match.ALIAS for each in links.get(tagged[0], ())):
        links |= _named(question, graph, parts, pruning)
    doubtful = list(takewhile(lambda span: _may_be_near(question, span, links), tagged[:_NEAR_SPANS]))
    mentions = [(question.words_of(span), not links.get(span)) for span in doubtful]
    for span, candidates in zip(doubtful, near_names(mentions, graph), strict=True):
        exact = links.get(span, [])
        taken = {node for each in exact for node in each.nodes}
        near = [
            (found, Match.TYPO if mistyped else Match.PART, share)
            for found, mistyped, share in candidates
            if found.node not in taken
        ]
        if near:
            links[span] = exact + _grouped(span, near)
    return {span: found for span, found in links.items() if not _is_common_part(question, span, links)}


def _parts_of_sure_name(question: Question, spans: Iterable[Span]) -> list[Span]:
    """In a large graph hundreds of things bear a first name, so it is looked up only if the whole fails."""
    first, *others = question.likeliest or [Span(0, 0)]
    if first.length < 2 or (others and question.log_chance(others[0]) > _PLAIN_LOG_CHANCE):
        return []
    capitalised = question.capitalised() | {0}
    is_typed_as_name = (
        capitalised.issuperset(first.places) and question.as_typed(first).replace(" ", "").isalpha()
    )
    return [span for span in spans if is_typed_as_name and span != first and first.holds(span)]


def _is_common_part(question: Question, span: Span, links: dict[Span, list[Link]]) -> bool:
    """Whether it names a crowd, is unlikely to be the subject, and lies inside a whole or mistyped name."""
    if len(links[span]) <= _PLAIN_WORD_NAMESAKES or question.log_chance(span) > _NEAR_MIN_LOG_CHANCE:
        return False
    longer = (found[0].match for other, found in links.items() if other != span and other.holds(span))
    return any(match in (Match.NAME, Match.ALIAS, Match.TYPO) for match in longer)


def _may_be_near(question: Question, span: Span, links: dict[Span, list[Link]]) -> bool:
    if span != question.likeliest[0] and question.log_chance(span) < _NEAR_MIN_LOG_CHANCE:
        return False
    # One word that is a whole name may as well be another's surname.
    return span.length == 1 or all(each.match > Match.ALIAS for each in links.get(span, ()))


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


def _named(
    question: Question, graph: Snapshot, spans: Iterable[Span], pruning: Pruning
) -> dict[Span, list[Link]]:
    spellings = [
        (span, names.key_of(words), match)
        for span in spans
        for words, match in _spellings(question.words_of(span))
    ]
    named = graph.named({key for _, key, _ in spellings})
    found: dict[Span, list[tuple[NameMatch, Match, float]]] = {}
    for span, key, match in spellings:
        matches = named.get(key, ())
        if len(matches) > _PLAIN_WORD_NAMESAKES and pruning == "focused" and _is_plain_word(question, span):
            matches = _well_known(matches)
        for each in matches:
            if _whole_key(each.name) == key:
                closest = Match.ALIAS if each.is_alias and match == Match.NAME else match
                found.setdefault(span, []).append((each, closest, 1.0))
            elif match == Match.NAME and _may_be_short(question, span, each.name):
                found.setdefault(span, []).append((each, Match.SHORT, 1.0))
    return {span: _grouped(span, matches) for span, matches in found.items()}


def _is_plain_word(question: Question, span: Span) -> bool:
    return (
        span.length == 1
        and question.as_typed(span).islower()
        and question.log_chance(span) < _PLAIN_LOG_CHANCE
    )


def _well_known(matches: Sequence[NameMatch]) -> list[NameMatch]:
    """In a large graph hundreds of things are called "home" or "love", and the word means none of them."""
    entities = [each for each in matches if each.kind == NodeKind.ENTITY]
    others = [each for each in matches if each.kind != NodeKind.ENTITY]
    return sorted(entities, key=attrgetter("prominence"), reverse=True)[:_PLAIN_WORD_NAMESAKES] + others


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
    links: dict[object, Link] = {}
    joining: dict[object, list[NameMatch]] = {}
    seen = set()
    for found, match, share in sorted(matches, key=lambda each: (each[1], -each[2])):
        name, _, node, kind, prominence = found
        if node in seen:
            continue
        seen.add(node)
        group: object = node
        if kind != NodeKind.ENTITY:
            group = kind.name if kind == NodeKind.VALUE and match <= Match.SHORT else (kind, _whole_key(name))
            joining.setdefault(group, []).append(found)
        if group not in links:
            links[group] = Link(span, (node,), kind, name, match, prominence, share)
    for group, members in joining.items():
        links[group] = links[group]._replace(
            nodes=tuple(each.node for each in members), prominence=sum(each.prominence for each in members)
        )
    return list(links.values())


@lru_cache(maxsize=4096)
def _whole_key(name: str) -> str:
    return names.key_of(names.words(name))
