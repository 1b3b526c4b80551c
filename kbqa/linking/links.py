"""Finds what the likely spans of a question name."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import takewhile
from operator import attrgetter
from typing import Literal, NamedTuple

from kbqa import english, names
from kbqa.linking.bounds import as_stored
from kbqa.linking.near_names import is_code, near_names
from kbqa.linking.question import MAX_MENTION_WORDS, Question, Span, span_of
from kbqa.store.protocol import NameMatch, NodeKind, Snapshot

Pruning = Literal["focused", "ngram"]
"""Focused pruning tries the spans that the tagger finds likely. N-gram pruning ignores the tagger."""

_NEAR_SPANS = 3
_NEAR_MIN_LOG_CHANCE = -4.0
_MAX_CONTEXT_WORDS = 5
_WELL_KNOWN_FACTS = 10
_PLAIN_LOG_CHANCE, _HASTY_LOG_CHANCE = -6.0, -2.0
_PLAIN_WORD_NAMESAKES = 12
_GRADE, _GRADE_SIGN = re.compile(r"[A-Z]{1,3}([-−*]?)"), re.compile(r"[-−*](?!\w)")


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


def link(
    question: Question, graph: Snapshot, pruning: Pruning = "focused", is_hasty: bool = False
) -> dict[Span, list[Link]]:
    """Links for the spans that may be the subject, and for other names in the question."""
    tagged = question.likeliest
    if pruning == "ngram":
        return _named(question, graph, _ngrams(question), pruning)
    if graph.is_remote:  # one trip then serves this look and a closer one
        _named(question, graph, {*tagged, *content_spans(question)}, pruning)
    likely = (
        takewhile(lambda span: question.log_chance(span) > _PLAIN_LOG_CHANCE, tagged) if is_hasty else tagged
    )
    spans = dict.fromkeys([*likely, *content_spans(question)])
    parts = _parts_of_sure_name(question, spans, is_hasty)
    links = _named(question, graph, [span for span in spans if span not in parts], pruning)
    if parts and is_hasty and not has_whole_name(links, tagged[0]):
        add_near(question, graph, tagged[:1], links, is_hasty)
        if tagged[0] in links:
            return links
    if parts and not has_whole_name(links, tagged[0]):
        links |= _named(question, graph, parts, pruning)
    if not (is_hasty and _is_plainly_named(question, links)) and (doubtful := _doubtful(question, links)):
        add_near(question, graph, doubtful, links, is_hasty)
    if "no" in question.words:
        links = {span: found for span, found in links.items() if not _denies(question, span)}
    return {
        span: found
        for span, found in links.items()
        if len(found) <= _PLAIN_WORD_NAMESAKES or not _is_common_part(question, span, links)
    }


def links_at(question: Question, graph: Snapshot, span: Span) -> list[Link]:
    """For a span that is known to be a name. Near names are tried if none is spelled so."""
    links = _named(question, graph, [span], "ngram")
    if span not in links:
        add_near(question, graph, [span], links, is_hasty=False)
    return links.get(span, [])


def _denies(question: Question, span: Span) -> bool:
    """The "no" of "plants with no supplier" is not the value in some yes-or-no column."""
    return question.words_of(span) == ["no"] and span.stop in question.content


def _is_plainly_named(question: Question, links: dict[Span, list[Link]]) -> bool:
    """Whether the likeliest span is the one-word name of something with many facts, or two whole names."""
    if not question.likeliest:
        return False
    start, stop = span = question.likeliest[0]
    if stop - start > 1:
        return span not in links and any(
            _names_thing(links, Span(start, cut), 0)
            and _names_thing(links, Span(cut, stop), _WELL_KNOWN_FACTS)
            for cut in range(start + 1, stop)
        )
    return _names_thing(links, span, _WELL_KNOWN_FACTS)


def _names_thing(links: dict[Span, list[Link]], span: Span, facts: int) -> bool:
    return any(
        each.prominence >= facts and each.match < Match.DEMONYM and each.kind != NodeKind.VALUE
        for each in links.get(span, ())
    )


def add_near(
    question: Question, graph: Snapshot, spans: list[Span], links: dict[Span, list[Link]], is_hasty: bool
) -> None:
    mentions = [(question.words_of(span), span not in links) for span in spans]
    for span, candidates in zip(spans, near_names(mentions, graph, is_hasty), strict=True):
        exact = links.get(span, [])
        taken = {node for each in exact for node in each.nodes}
        may_be_mistyped = not question.is_common_word(span)  # "whales" is no slip for Wales
        near = [
            (found, Match.TYPO if mistyped else Match.PART, share)
            for found, mistyped, share in candidates
            if found.node not in taken and (may_be_mistyped or not mistyped)
        ]
        if near:
            links[span] = exact + grouped(span, near)


def has_whole_name(links: dict[Span, list[Link]], span: Span) -> bool:
    return span in links and links[span][0].match <= Match.ALIAS


def _parts_of_sure_name(question: Question, spans: Iterable[Span], is_hasty: bool) -> list[Span]:
    """In a large graph hundreds of things bear a first name, so it is looked up only if the whole fails."""
    tagged = question.likeliest
    unlikely = _HASTY_LOG_CHANCE if is_hasty else _PLAIN_LOG_CHANCE
    if len(tagged) < 2 or tagged[0].length < 2 or question.log_chance(tagged[1]) > unlikely:
        return []
    start, stop = first = tagged[0]
    is_capitalised = question.capitals.issuperset(range(max(start, 1), stop))
    if not (is_capitalised and question.as_typed(first).replace(" ", "").isalpha()):
        return []
    return [span for span in spans if start <= span.start and span.stop <= stop and span != first]


def _is_common_part(question: Question, span: Span, links: dict[Span, list[Link]]) -> bool:
    """Whether a crowd's name lies inside a whole or mistyped name, and is unlikely to stand by itself."""
    is_unlikely = question.log_chance(span) < _NEAR_MIN_LOG_CHANCE
    return any(
        found[0].match in (Match.NAME, Match.ALIAS, Match.TYPO)
        and (is_unlikely or question.capitals.issuperset(other.places))
        for other, found in links.items()
        if other != span and other.holds(span)
    )


def _doubtful(question: Question, links: dict[Span, list[Link]]) -> list[Span]:
    """The likeliest spans, up to the first whole name. One word may as well be a surname."""
    spans: list[Span] = []
    for span in question.likeliest[:_NEAR_SPANS]:
        is_unlikely = bool(spans) and question.log_chance(span) < _NEAR_MIN_LOG_CHANCE
        if is_unlikely or (span.length > 1 and has_whole_name(links, span)):
            break
        spans.append(span)
    return [span for span in spans if not _only_ranks(question, span)]


def _only_ranks(question: Question, span: Span) -> bool:
    """In "the longest track", no part of the name "The Longest Day" is meant."""
    words = [question.words[at] for at in span.places if at in question.content]
    return bool(words) and all(map(english.compares, words)) and question.capitals.isdisjoint(span.places)


def _ngrams(question: Question) -> list[Span]:
    size = len(question.words)
    spans = (
        Span(at, stop) for at in range(size) for stop in range(at + 1, min(at + MAX_MENTION_WORDS, size) + 1)
    )
    return [
        span
        for span in spans
        if not english.EMPTY_WORDS.issuperset(question.words_of(span)) or is_typed_as_code(question, span)
    ]


def is_typed_as_code(question: Question, span: Span) -> bool:
    """Capitals tell "IT" from "it", and the "A" of "grade A" from an article."""
    typed = question.as_typed(span)
    is_marked = len(typed) > 1 or (span.start in question.capitals and typed != "I")
    return span.length == 1 and typed.isupper() and is_marked and not question.text.isupper()


def content_spans(question: Question) -> list[Span]:
    """Each runs from one telling word to another, or from the capitalised "The" of a title."""
    content = list(question.content)
    spans = [
        span_of(first, last + 1)
        for at, first in enumerate(content)
        for last in content[at : at + _MAX_CONTEXT_WORDS]
        if last - first < _MAX_CONTEXT_WORDS
    ]
    if opening := question.capitals.difference(content):
        spans += [span_of(start - 1, stop) for start, stop in spans if start - 1 in opening]
    return spans


def _named(
    question: Question, graph: Snapshot, spans: Iterable[Span], pruning: Pruning
) -> dict[Span, list[Link]]:
    spellings, as_named = [], Match.NAME
    key_of = "".join if "".join(question.words).isalpha() else names.key_of
    for span in spans:
        words = question.words[span.start : span.stop]
        spellings.append((span, key_of(words), as_named))
        if english.may_vary(words[-1]):
            spellings += [(span, names.key_of(other), match) for other, match in _other_spellings(words)]
    named = graph.named({key for _, key, _ in spellings})
    found: dict[Span, list[tuple[NameMatch, Match, float]]] = {}
    for span, key, match in spellings:
        if not (matches := named.get(key)):
            continue
        if len(matches) > _PLAIN_WORD_NAMESAKES and pruning == "focused" and _is_plain_word(question, span):
            matches = well_known(matches)
        as_alias = Match.ALIAS if match is as_named else match
        for each in matches:
            if (match is Match.INFLECTED and is_code(each)) or _is_other_grade(question, span, each.name):
                continue
            if whole_key(each.name) == key:
                found.setdefault(span, []).append((each, as_alias if each.is_alias else match, 1.0))
            elif match is as_named and _may_be_short(question, span, each.name):
                found.setdefault(span, []).append((each, Match.SHORT, 1.0))
    return {span: grouped(span, matches) for span, matches in found.items()}


def _is_other_grade(question: Question, span: Span, name: str) -> bool:
    """A, A- and A* share a key."""
    if not (stored := _GRADE.fullmatch(name)):
        return False
    typed = _GRADE_SIGN.match(question.text, question.characters(span)[1])
    return stored[1].replace("−", "-") != (typed[0].replace("−", "-") if typed else "")


def _is_plain_word(question: Question, span: Span) -> bool:
    return (
        span.length == 1
        and question.as_typed(span).islower()
        and question.log_chance(span) < _PLAIN_LOG_CHANCE
    )


def well_known(matches: Sequence[NameMatch]) -> list[NameMatch]:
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


def _other_spellings(words: list[str]) -> list[tuple[list[str], Match]]:
    others = []
    if not words[-1].isalpha() and (stored := as_stored(words)):
        others.append((stored, Match.NAME))
    if len(words) > 2 and words[-2] in english.NUMBER_MARKS and not words[-1].isalpha():
        others.append(([*words[:-2], words[-1]], Match.NAME))
    if len(words) <= 3 and (names_alike := english.other_names(words)):
        others += [(other, Match.DEMONYM) for other in names_alike]
    for singular in english.singulars(words[-1]):
        others.append(([*words[:-1], singular], Match.INFLECTED))
    return others


def grouped(span: Span, matches: list[tuple[NameMatch, Match, float]]) -> list[Link]:
    """One link for each entity, by its closest name. Rows of one name go together, and so do values."""
    if len(matches) > 1:
        matches = sorted(matches, key=lambda each: (each[1], -each[2]))
    links: dict[object, Link] = {}
    joining: dict[object, list[NameMatch]] = {}
    seen, entity = set(), NodeKind.ENTITY
    for found, match, share in matches:
        name, _, node, kind, prominence = found
        if node in seen:
            continue
        seen.add(node)
        group: object = node
        if kind is not entity:
            group = "values" if kind is NodeKind.VALUE and match <= Match.SHORT else (kind, whole_key(name))
        if group in links:
            joining.setdefault(group, []).append(found)
        else:
            links[group] = Link(span, (node,), kind, name, match, prominence, share)
    for group, more in joining.items():
        first = links[group]
        links[group] = first._replace(
            nodes=(*first.nodes, *[each.node for each in more]),
            prominence=first.prominence + sum([each.prominence for each in more]),
        )
    return list(links.values())


@lru_cache(maxsize=4096)
def whole_key(name: str) -> str:
    return names.key_of(names.words(name))
