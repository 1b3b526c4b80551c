"""Links every name in a question. CFO's linking looks closely only at what may be the subject."""

from collections.abc import Set
from operator import attrgetter

from kbqa import english, names
from kbqa.linking.codes import owners
from kbqa.linking.function_words import drop_false_codes
from kbqa.linking.links import (
    Match,
    add_near,
    content_spans,
    grouped,
    has_whole_name,
    link,
    well_known,
    whole_key,
)
from kbqa.linking.near_names import NAMES_A_SEARCH, is_code
from kbqa.linking.numbers import Links
from kbqa.linking.question import Question, Span
from kbqa.linking.short_forms import add_short_forms
from kbqa.query.schema import Schema
from kbqa.store.protocol import NodeKind, Snapshot

_MORE_NEAR_SPANS = 3


def link_all(
    question: Question, graph: Snapshot, schema: Schema, labelled: Set[str], tagged: Links | None
) -> Links:
    """`labelled` holds the stems of the graph's labels. `tagged` is what `link` found, if it has run."""
    links = link(question, graph, "ngram") | (link(question, graph) if tagged is None else tagged)
    drop_false_codes(links, question)
    _add_plurals(links, question, graph)
    add_short_forms(links, question, graph, schema, labelled)
    if spans := {*_unlinked_names(links, question), *_plurals_within_names(links, question, graph, schema)}:
        add_near(question, graph, sorted(spans)[:_MORE_NEAR_SPANS], links, is_hasty=True)
    _join_parts_of_plurals(links, question)
    _add_rows_of_codes(links, question, graph, schema)
    return {span: found for span, found in links.items() if found}


def _add_plurals(links: Links, question: Question, graph: Snapshot) -> None:
    """Categories and a thesaurus's terms are mostly plurals: "the cheapest laptop" is one of the Laptops."""
    keys = {
        span: {*map(names.key_of, english.plurals(question.words_of(span)))}
        for span in content_spans(question)
        if not has_whole_name(links, span)
    }
    named = graph.named(set[str]().union(*keys.values()))
    for span, own in keys.items():
        plurals = [
            (each, Match.INFLECTED, 1.0)
            for key in sorted(own)
            for each in well_known(named.get(key, ()))
            if whole_key(each.name) == key and not is_code(each)
        ]
        if taken := {each.node for each, _, _ in plurals}:
            others = [each for each in links.get(span, ()) if taken.isdisjoint(each.nodes)]
            links[span] = sorted([*grouped(span, plurals), *others], key=attrgetter("match"))


def _unlinked_names(links: Links, question: Question) -> list[Span]:
    """Runs of capitalised or rare words, such as the second surname of "did Reyk refer Rao".

    A run is left out if some of it is linked: the "City" of "Carrow City" names no other club.
    """
    runs: list[Span] = []
    for at in question.content:
        word = Span(at, at + 1)
        if at in question.capitals or not question.is_common_word(word):
            goes_on = runs and runs[-1].stop == at
            is_joined = goes_on and question.as_typed(Span(at - 1, at + 1)).replace(" ", "").isalpha()
            runs.append(Span(runs.pop().start, at + 1) if is_joined else word)
    unlinked = {*_unlinked(links, question)}
    return [run for run in runs if unlinked.issuperset(run.places)]


def _plurals_within_names(links: Links, question: Question, graph: Snapshot, schema: Schema) -> list[Span]:
    """As "kettles", where the rows are Nova Kettle and Trail Kettle. A large graph has every word so."""
    if not (schema.sole_type or schema.identifiers):
        return []
    singulars = {at: english.singulars(question.words[at]) for at in _unlinked(links, question)}
    known = graph.word_counts({word for own in singulars.values() for word in own})
    return [Span(at, at + 1) for at, own in singulars.items() if not known.keys().isdisjoint(own)]


def _join_parts_of_plurals(links: Links, question: Question) -> None:
    """A plural such as "monitors" means Monitor 24 and Monitor 27, and not one of them."""
    for span, found in links.items():
        last = span.stop - 1  # with a capital, "Williams" is a surname, and not every William
        singulars = set() if last in question.capitals else {*english.singulars(question.words[last])}
        for kind in (NodeKind.VALUE, NodeKind.ROW) if singulars else ():
            parts = [
                each
                for each in found
                if (each.kind, each.match) == (kind, Match.PART) and singulars & {*names.words(each.name)}
            ]
            nodes = tuple(node for each in parts for node in each.nodes)
            # A search that is cut short would give only some of them.
            is_whole = sum(len(each.nodes) for each in found) < NAMES_A_SEARCH
            if parts[1:]:
                joined = parts[0]._replace(nodes=nodes, prominence=sum(each.prominence for each in parts))
                links[span] = [*(each for each in links[span] if each not in parts), *[joined] * is_whole]


def _unlinked(links: Links, question: Question) -> list[int]:
    linked = {at for span in links for at in span.places}
    return [at for at in question.content if at not in linked and question.words[at].isalpha()]


def _add_rows_of_codes(links: Links, question: Question, graph: Snapshot, schema: Schema) -> None:
    """A code such as "INV-31" is a value, and also the row that has it as its key."""
    coded = [each for span, found in links.items() if _is_coded(question.as_typed(span)) for each in found]
    for row in owners(coded, graph, schema):
        is_linked = any(
            row.nodes == each.nodes for span, found in links.items() if span.holds(row.span) for each in found
        )
        if row.kind is NodeKind.ROW and not is_linked:
            links[row.span] = [row, *links[row.span]]


def _is_coded(text: str) -> bool:
    return any(map(str.isdigit, text)) and any(map(str.isalpha, text))
