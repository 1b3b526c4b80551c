"""What a number in a question names. The index of names knows only its digits."""

from datetime import UTC, datetime
from fractions import Fraction

from kbqa.english import NUMBER_MARKS
from kbqa.linking.links import Link, Match
from kbqa.linking.literals import LiteralKind, literals_in
from kbqa.linking.question import Question, Span
from kbqa.query.calendar import bounds_of
from kbqa.query.schema import Schema
from kbqa.query.tree import Literal, Period
from kbqa.store.protocol import NodeKind, Snapshot, Step
from kbqa.values import ValueType, read_value
from kbqa.values.dates import zone_shift

Links = dict[Span, list[Link]]


def refine_numbers(links: Links, question: Question, graph: Snapshot, schema: Schema) -> None:
    """Changes `links` in place."""
    values = _stored_numbers(links, question)
    for start, end, kind, literal in literals_in(question.text) if values else ():
        whole = question.span_at(start, end)
        for link in (each for each in values if whole.holds(each.span)):
            if kind is LiteralKind.DATE and link.span != whole and _has_dates(link, graph):
                # A year names all the dates in it, but not within "March 2024".
                _put(links, link, link._replace(span=whole, nodes=_inside(link.nodes, literal, graph)))
            elif row := _row_with_key(link, question, graph, schema):
                for inner in [span for span in links if row.span.holds(span)]:
                    del links[inner]
                links[row.span] = [row]
            elif kind is LiteralKind.NUMBER and isinstance(literal, Literal):
                texts, is_negative = graph.values(link.nodes), literal.text.startswith("-")
                nodes = tuple(key for key in link.nodes if texts[key].startswith("-") == is_negative)
                _put(links, link, link._replace(nodes=nodes))


def rows_by_key(links: Links, question: Question, graph: Snapshot, schema: Schema) -> list[Link]:
    """Those with a name of their own, which "employee 108" does not find."""
    rows = (_row_with_key(each, question, graph, schema) for each in _stored_numbers(links, question))
    return [row for row in rows if row and row.span not in links]


def _stored_numbers(links: Links, question: Question) -> list[Link]:
    return [
        each
        for span, found in links.items()
        if question.words[span.start].isdigit()
        for each in found
        if each.kind is NodeKind.VALUE and each.match <= Match.SHORT
    ]


def _put(links: Links, old: Link, new: Link) -> None:
    if new != old and old in links.get(old.span, ()):
        links[old.span].remove(old)
        if new.nodes:
            links.setdefault(new.span, []).insert(0, new)
        if not links[old.span]:
            del links[old.span]


def _row_with_key(link: Link, question: Question, graph: Snapshot, schema: Schema) -> Link | None:
    """As "employee 108", also where the row has a name."""
    if not (link.span.start and schema.identifiers):
        return None
    steps = [step for step in graph.steps(link.nodes[:1]).get(link.nodes[0], ()) if not step.forward]
    schema.learn(graph, keys := [step.relation for step in steps if step.relation in schema.identifiers])
    for key in keys:
        noun = schema.profiles[key].subjects.noun.split()
        stop = link.span.start - (question.words[link.span.start - 1] in NUMBER_MARKS)
        span = Span(max(stop - len(noun), 0), link.span.stop)
        if noun and question.words[span.start : stop] == noun:
            rows = graph.follow(link.nodes, [Step(key, False)], 1)
            if rows.total == 1:
                row = rows.nodes[0]
                return Link(span, (row.key,), row.kind, row.label, Match.ALIAS, row.prominence)
    return None


def _has_dates(link: Link, graph: Snapshot) -> bool:
    """A graph that holds bare years may have the month in a column of its own."""
    return any(read_value(text).type is ValueType.DATE for text in graph.values(link.nodes[:2]).values())


def _inside(dates: tuple[int, ...], period: Literal | Period, graph: Snapshot) -> tuple[int, ...]:
    if isinstance(period, Period):
        first, after = bounds_of(period, datetime.now(UTC))
    else:
        value = read_value(period.text)
        first, after = Fraction(value.magnitude), Fraction(value.magnitude + value.precision.span)
    texts = graph.values(dates)
    return tuple(
        key for key in dates if first <= read_value(texts[key]).magnitude + zone_shift(texts[key]) < after
    )
