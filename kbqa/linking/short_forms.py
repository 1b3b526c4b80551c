"""Links words to the codes and abbreviations that a graph stores for them: "Germany" to DE."""

from collections.abc import Iterator, Set
from enum import Enum, auto
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from kbqa import names
from kbqa.linking.contractions import contractions, known_initials, paddings
from kbqa.linking.function_words import nouns_among_function_words
from kbqa.linking.initials import initials_of, is_term
from kbqa.linking.links import Match, content_spans, grouped, has_whole_name, well_known, whole_key
from kbqa.linking.numbers import Links
from kbqa.linking.question import Question, Span
from kbqa.linking.standards import Standard, codes_of, is_standard_code, standards_of
from kbqa.query.schema import Profile, Schema, label_stems
from kbqa.store.protocol import NameMatch, NodeKind, Snapshot

_PARTS_OF_PLACES = frozenset(
    {"central", "latin"}
    | {way + ending for way in ("north", "south", "east", "west") for ending in ("", "ern")}
)
"""South America is not America, nor Northern Ireland a part of Ireland."""


class _Rule(Enum):
    STANDARD = auto()
    CONTRACTION = auto()
    PADDING = auto()
    KNOWN_INITIALS = auto()
    INITIALS = auto()
    CAPITALS = auto()


class _Form(NamedTuple):
    key: str
    rule: _Rule
    standard: Standard | None = None
    words: int = 1


class _Candidate(NamedTuple):
    span: Span
    form: _Form
    found: NameMatch


def add_short_forms(
    links: Links, question: Question, graph: Snapshot, schema: Schema, labelled: Set[str]
) -> None:
    """Changes `links` in place. `labelled` holds the stems of the relations' and the types' labels."""
    candidates = [
        each for each in _candidates(links, question, graph) if _is_free(each, links, question, labelled)
    ]
    if not candidates:
        return
    steps = graph.steps({each.found.node for each in candidates})
    holders = {node: [step.relation for step in own if not step.forward] for node, own in steps.items()}
    schema.learn(graph, {key for own in holders.values() for key in own})
    kept: dict[Span, list[NameMatch]] = {}
    for each in candidates:
        if _fits(each, [schema.profiles[key] for key in holders.get(each.found.node, ())], question):
            kept.setdefault(each.span, []).append(each.found)
    for span, found in kept.items():
        if not any(other != span and other.holds(span) for other in kept):
            taken = {each.node for each in found}
            others = [each for each in links.get(span, ()) if taken.isdisjoint(each.nodes)]
            short = grouped(span, [(each, Match.SHORT, 1.0) for each in found])
            links[span] = sorted([*short, *others], key=attrgetter("match"))


def _candidates(links: Links, question: Question, graph: Snapshot) -> Iterator[_Candidate]:
    forms = {span: own for span in content_spans(question) if (own := _forms(tuple(question.words_of(span))))}
    for span in nouns_among_function_words(question):
        word = question.words[span.start]
        forms[span] = (_Form(word, _Rule.CAPITALS), *(each for each in _forms((word,)) if each.standard))
    whole = [span for span in links if has_whole_name(links, span)]
    coded = [span for span, own in forms.items() if own[0].standard]
    named = graph.named({form.key for own in forms.values() for form in own})
    for span, own in forms.items():
        for form in own:
            if form.key not in named or any(other.holds(span) for other in whole):
                continue
            if form.standard and _is_part_of_place(question, span, coded):
                continue
            for found in well_known(named[form.key]):
                if _is_spelled(form, found):
                    yield _Candidate(span, form, found)


@lru_cache(maxsize=8192)
def _forms(words: tuple[str, ...]) -> tuple[_Form, ...]:
    """Standard codes come first."""
    forms = [_Form(code, _Rule.STANDARD, standard) for standard, code in sorted(codes_of(words))]
    forms += [_Form(names.key_of(each), _Rule.CONTRACTION, words=len(each)) for each in contractions(words)]
    forms += [_Form(key, _Rule.PADDING) for key in paddings(words)]
    if known := known_initials(words):
        forms += [_Form(key, _Rule.KNOWN_INITIALS) for key in known]
    elif initials := initials_of(words):
        forms.append(_Form(initials, _Rule.INITIALS))
    return tuple(forms)


def _is_part_of_place(question: Question, span: Span, coded: list[Span]) -> bool:
    """New Mexico is not Mexico, even in a graph that has only the country."""
    is_qualified = span.start > 0 and question.words[span.start - 1] in _PARTS_OF_PLACES
    return is_qualified or any(other != span and other.holds(span) for other in coded)


def _is_spelled(form: _Form, found: NameMatch) -> bool:
    """A key has no spaces and no case: "tax I" has that of "taxi", and "Rd" that of "R&D"."""
    if whole_key(found.name) != form.key:
        return False
    if form.rule is _Rule.CONTRACTION:  # alone, "Sun" or "Eng" is more likely a name than an abbreviation
        return len(names.words(found.name)) == form.words and (form.words > 1 or found.kind is NodeKind.VALUE)
    return form.rule is _Rule.PADDING or (
        not found.is_alias and (form.rule is _Rule.STANDARD or found.name.isupper())
    )


def _is_free(candidate: _Candidate, links: Links, question: Question, labelled: Set[str]) -> bool:
    """Whether its words have no better explanation."""
    span, rule = candidate.span, candidate.form.rule
    are_labels = [question.content[at] in labelled for at in span.places if at in question.content]
    if rule is _Rule.INITIALS:
        return not (any(are_labels) or any(map(span.overlaps, links)))
    return not (are_labels and all(are_labels))


def _fits(candidate: _Candidate, holders: list[Profile], question: Question) -> bool:
    """Whether a relation that holds the code may mean this by it. Among countries, PT is not part-time."""
    span, form, found = candidate
    if form.standard:
        return any(form.standard in standards_of(each) for each in holders)
    if form.rule is _Rule.CAPITALS:
        return True
    free = [each for each in holders if not is_standard_code(form.key, each)]
    if form.rule is _Rule.INITIALS:
        return any(is_term(question, span, found.name, label_stems(each.relation.label)) for each in free)
    return bool(free) or not holders
