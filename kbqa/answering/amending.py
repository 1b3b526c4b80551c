"""Puts into the chosen query what its question means, and what only the graph's data shows to be needed."""

from dataclasses import replace

from kbqa.errors import Unanswerable
from kbqa.linking.literals import LiteralKind, literals_in
from kbqa.parsing.one_fact.readings import Reading, Search
from kbqa.query import tree as t
from kbqa.query.execution import Executor, Page
from kbqa.query.paths import followed_relations
from kbqa.query.schema import label_stems


def of_named_type(query: t.Query, reading: Reading, search: Search) -> t.Query:
    """A transitive step reaches a town's region and its country, and "which region" asks for one of them."""
    executor = search.executor
    if not (isinstance(query, t.Follow) and len(query.path) == 1):
        return query
    if all(each.repeats is None for each in executor.index.ontology.branches(query.path[0])):
        return query
    classes = {
        node
        for each in search.others(reading.link.span)
        if search.is_type(each) and each.span != reading.context.type_beside
        for node in each.nodes
    }
    typed = t.Where(query, t.Compare(t.Comparison.EQUAL, t.This(), t.Instances(tuple(sorted(classes)))))
    return typed if classes and 0 < len(executor.keys(typed)) < len(executor.keys(query)) else query


def with_years_of_quarters(query: t.Query, executor: Executor) -> t.Query:
    """The parser knows only the quarter of the year, which would add up the quarters of several years."""
    if not (isinstance(query, t.Select) and (keys := query.group_by)):
        return query
    for place, key in enumerate(keys):
        if isinstance(key, t.DatePart) and key.part is t.Part.QUARTER_OF_YEAR:
            year = replace(key, part=t.Part.YEAR)
            years = t.Select(query.source, (t.GroupKey(),), (year,), t.Exists(t.GroupKey()))
            if year in keys or executor.run(years, Page(1, 0, 0)).total < 2:
                return query
            quarter, its_year = t.GroupKey(place), t.GroupKey(len(keys))
            columns = [
                own for each in query.columns for own in ((its_year, each) if each == quarter else (each,))
            ]
            order = [
                own
                for each in query.order or (t.Order(quarter),)
                for own in ((replace(each, value=its_year), each) if each.value == quarter else (each,))
            ]
            return replace(query, columns=tuple(columns), group_by=(*keys, year), order=tuple(order))
    return query


def check_no_place_in_list(query: t.Query, search: Search) -> None:
    """A list gives its members as a set, so "the second author" cannot be found."""
    question, index = search.question, search.executor.index
    if not (holders := index.ontology.lists.holders):
        return
    followed = followed_relations(query)
    for start, end, kind, _ in literals_in(question.text):
        after = question.content.get(question.span_at(start, end).stop)
        for label in (index.relations[key].label for key in sorted(followed & holders)):
            if kind is LiteralKind.ORDINAL and after in label_stems(label):
                raise Unanswerable(f'kbqa does not read the order of the list "{label}". Ask for all of it.')
