"""On Wikidata, a time or a second name in the question chooses among the subject's statements."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from kbqa.linking.links import Link, Match
from kbqa.linking.literals import LiteralKind, literals_in
from kbqa.linking.question import Question, Span
from kbqa.parsing.one_fact.context import leaving
from kbqa.parsing.one_fact.facts import Fact, statement_path
from kbqa.parsing.one_fact.offers import Offers
from kbqa.parsing.one_fact.paths import Paths
from kbqa.query import tree as t
from kbqa.query.ontology import Ontology
from kbqa.store.protocol import NodeKind, Snapshot, Step
from kbqa.values import ValueKind
from kbqa.vocabulary import WIKIDATA

_QUALIFIER = WIKIDATA + "prop/qualifier/"
_START, _END, _POINT = (_QUALIFIER + property for property in ("P580", "P582", "P585"))
_TIMES = (LiteralKind.YEAR, LiteralKind.DATE)
_MAX_STATEMENTS = 2000


class NamedStatement(NamedTuple):
    claim: Step
    condition: t.Condition
    """That its value is what is named."""
    span: Span


def named_statement(
    subjects: Collection[int], others: Sequence[Link], graph: Snapshot, ontology: Ontology
) -> NamedStatement | None:
    """As the office in "when did X become Prime Minister of Sweden"."""
    named = [each for each in others if each.kind is NodeKind.ENTITY and each.match <= Match.ALIAS]
    for other in sorted(named, key=lambda each: -each.span.length):
        edges = graph.edges_between(subjects, other.nodes)
        steps = {step for edge in edges for step, _ in leaving(edge, subjects) if step.forward}
        steps = {step for step in steps if step.relation not in ontology.type_relations}
        paths = [path for step in steps if (path := statement_path((step,), ontology))]
        if len(paths) == 1:
            value = t.Follow(t.This(), paths[0][1:])
            return NamedStatement(
                paths[0][0], t.Compare(t.Comparison.EQUAL, value, t.Things(other.nodes)), other.span
            )
    return None


def without_idle_qualifiers(
    offers: Offers, named: NamedStatement | None, question: Question, paths: Paths
) -> Offers:
    """A qualifier answers only for a named statement, by its own name, or as the date of a link."""
    schema, ids, said = paths.schema, paths.index.ontology.ids, set(question.content.values())
    direct = {schema.labels(path)[0]: schema.target(path[0]).kind for path in offers if len(path) == 1}

    def may_answer(claim: Step, qualifier: Step) -> bool:
        if named:
            return claim == named.claim
        is_link = direct.get(schema.labels((claim,))[0], ValueKind.THING) is ValueKind.THING
        is_date = schema.target(qualifier).kind >= ValueKind.YEAR
        return (is_link and is_date) or not said.isdisjoint(paths.label_stems(qualifier))

    return {
        path: offer
        for path, offer in offers.items()
        if len(path) < 2 or not ids[path[1].relation].startswith(_QUALIFIER) or may_answer(*path)
    }


def at_time(
    query: Fact, question: Question, used: Collection[int], graph: Snapshot, ontology: Ontology
) -> tuple[Fact, Span] | None:
    """With the one time that the question gives and the query does not use, if its statements are dated."""
    path = statement_path(query.path, ontology) if query.path and ontology.has_ranks else None
    times = [each for each in literals_in(question.text) if each.kind in _TIMES] if path else []
    if path is None or len(times) != 1:
        return None
    start, end, _, time = times[0]
    span, is_now = question.span_at(start, end), isinstance(time, t.Period) and time.anchor is None
    if span.start in used or (span.start - 1 in question.content and not is_now):  # "before 1970"
        return None
    statements = {end for _, end in graph.pairs(path[0], query.anchors, _MAX_STATEMENTS)}
    dating = {ontology.keys.get(id) for id in (_START, _END, *([] if is_now else [_POINT]))}
    if not any(step.relation in dating for steps in graph.steps(statements).values() for step in steps):
        return None
    return query._replace(qualified=t.all_of(query.qualified, t.During(time))), span
