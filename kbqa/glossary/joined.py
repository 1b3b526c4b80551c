"""Columns that foreign keys lead to from a measure's rows, which the parser is shown as the rows' own.

So "revenue by country in 1997" is a question to one table, and its year is that of the order date.
"""

from collections.abc import Iterator, Sequence

from kbqa.english import stem
from kbqa.glossary.words import Meaning, Sort, Word
from kbqa.linking.literals import LiteralKind, literals_in
from kbqa.linking.question import Question
from kbqa.parsing.schema import Route, SchemaGraph, Shape
from kbqa.parsing.virtual import Virtual
from kbqa.query import tree as t
from kbqa.query.schema import label_stems, spelled_out
from kbqa.store.protocol import Step
from kbqa.values import ValueKind
from kbqa.values.dates import MONTH_NAMES

_DATE = frozenset({stem("date")})
_OF_TIME = frozenset(
    {*t.Calendar, *MONTH_NAMES, "daily", "weekly", "monthly", "quarterly", "yearly", "annual"}
)


def joined_columns(measure: Word, question: Question, schema: SchemaGraph) -> list[Word]:
    if measure.meaning.sort not in (Sort.MEASURE, Sort.TOTAL):
        return []
    routes, stems = _routes(measure.virtual.start, schema), frozenset(question.content.values())
    dates = [route for route in routes if schema.ends[route[-1]].kind is ValueKind.DATE]
    texts = [route for route in routes if schema.ends[route[-1]].kind is ValueKind.TEXT]
    chosen = [
        *_named(texts, stems, schema),
        *(_dates(dates, stems, schema) if _speaks_of_time(question) else ()),
    ]
    return [_as_column(measure, route, schema) for route in chosen if route[1:]]


def _named(routes: Sequence[Route], stems: frozenset[str], schema: SchemaGraph) -> Iterator[Route]:
    """Of columns with one label the nearest is meant, unless the question names the table of another."""
    by_label: dict[frozenset[str], list[Route]] = {}
    for route in routes:
        by_label.setdefault(label_stems(schema.relations[route[-1].relation].label), []).append(route)
    for label, own in by_label.items():
        if label and label <= stems:
            meant = _nearest([route for route in own if _table_stems(route[-1], schema) <= stems] or own)
            yield from meant * (len(meant) == 1)


def _dates(routes: Sequence[Route], stems: frozenset[str], schema: SchemaGraph) -> list[Route]:
    """Those that the question names, or else the main one, as "order date" is of an order."""
    own = {
        route: label_stems(schema.relations[route[-1].relation].label)
        - _DATE
        - _table_stems(route[-1], schema)
        for route in routes
    }
    named, nearest = [route for route in routes if stems & own[route]], _nearest(routes)
    return named or [route for route in nearest if not own[route]] or nearest


def _nearest(routes: Sequence[Route]) -> list[Route]:
    return [route for route in routes if len(route) == min(map(len, routes))]


def _speaks_of_time(question: Question) -> bool:
    kinds = {each.kind for each in literals_in(question.text)}
    return bool(
        kinds & {LiteralKind.YEAR, LiteralKind.DATE} or {*map(stem, _OF_TIME)} & {*question.content.values()}
    )


def _routes(rows: Shape, schema: SchemaGraph) -> list[Route]:
    columns = sorted(step for step in [*schema.ends] if step.forward)
    joins = ((schema.route(rows.type, schema.ends[step.reversed()].type), step) for step in columns)
    return [(*join, step) for join, step in joins if join is not None and all(each.forward for each in join)]


def _table_stems(column: Step, schema: SchemaGraph) -> frozenset[str]:
    return label_stems(schema.type_labels[schema.ends[column.reversed()].type or 0])


def _as_column(measure: Word, route: Route, schema: SchemaGraph) -> Word:
    walk: t.Expression = t.This()
    for step in route:
        walk = t.Follow(walk, (step,), to_mediators=schema.ends[step].are_mediators)
    label = spelled_out(schema.relations[route[-1].relation].label)
    virtual = Virtual(label, measure.virtual.start, schema.ends[route[-1]])
    return Word("", label, Meaning(Sort.PATH, measure.meaning.owners, walk), virtual)
