"""Makes a definition from a formula, or from the query of a question."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kbqa.english import content_words
from kbqa.errors import InputError, Unanswerable
from kbqa.glossary.entries import Definition
from kbqa.glossary.templates import read_tree
from kbqa.glossary.words import Sort, meaning_of
from kbqa.parsing.schema import SchemaGraph
from kbqa.query import tree as t
from kbqa.query.execution import Executor, Page
from kbqa.store.protocol import Step
from kbqa.teaching.enumeration import sampled_shape
from kbqa.teaching.formulas import Formulas
from kbqa.tree_json.writing import Json, to_json

_SYMBOLS = re.compile(r"[*+=<>×÷≤≥≠]|\s[-/]\s|\w\(")
_MAX_NAME_LENGTH = 80


def check_name(name: str) -> None:
    if not content_words(name) or not name.isprintable() or len(name) > _MAX_NAME_LENGTH:
        raise InputError(
            f'A definition\'s name needs a telling word, as "revenue" is, '
            f"and at most {_MAX_NAME_LENGTH} printable characters."
        )


def looks_like_formula(text: str) -> bool:
    return _SYMBOLS.search(text) is not None


def by_formula(
    name: str, text: str, others: Sequence[Definition], schema: SchemaGraph, executor: Executor
) -> Definition:
    formulas = Formulas(
        schema, executor, {each.name: each.expression for each in others if each.expression}, text
    )
    definition = _definition(name, text, formulas.read(name, text), executor)
    return definition.model_copy(update={"uses": sorted(formulas.spelling.used)})


def with_definitions(
    earlier: Sequence[Definition], new: Sequence[Definition], schema: SchemaGraph, executor: Executor
) -> list[Definition]:
    """The formulas that name a new one are read again. A stale one blocks only a changed meaning."""
    keys, before = {each.key for each in new}, {each.key: each.expression for each in earlier}
    changed = {each.key for each in new if before.get(each.key, each.expression) != each.expression}
    definitions = [*(each for each in earlier if each.key not in keys), *new]
    for at, each in enumerate(definitions):
        used = {Definition(name=name).key for name in each.uses}
        if each.expression and used & keys:
            try:
                definitions[at] = by_formula(each.name, each.expression, definitions, schema, executor)
            except InputError as error:
                if used & changed or not is_stale(each, executor):
                    raise InputError(
                        f'"{each.name}" is defined by it, and could no longer be read. {error} '
                        f'Remove "{each.name}" first, or define it again.'
                    ) from None
    return definitions


def is_stale(definition: Definition, executor: Executor) -> bool:
    """Whether it has a tree that does not fit this graph."""
    try:
        read_tree(definition.tree, executor)
    except InputError:
        return definition.tree is not None
    return False


def by_tree(name: str, written: Json, schema: SchemaGraph, executor: Executor) -> Definition:
    """A list of things gives a set. A total, or a value for each thing of a type, gives a measure."""
    query = read_tree(written, executor)
    if (tree := _as_measure(query) or _as_set(query, schema, executor)) is None:
        raise InputError("That question asks for neither a set of things nor a figure for a type of thing.")
    return _definition(name, None, tree, executor)


def _definition(name: str, text: str | None, tree: t.Query, executor: Executor) -> Definition:
    """Running it shows whether its columns can be added, multiplied or compared."""
    sort, owners, body = meaning_of(tree)
    tried = t.Where(owners, t.Exists(body)) if sort in (Sort.MEASURE, Sort.PATH) else tree
    try:
        rows = executor.run(tried, Page(1, triples_limit=0)).rows
    except Unanswerable as reason:
        raise InputError(str(reason)) from None
    if sort is not Sort.SET and not (rows and rows[0].cells[0]):
        raise InputError("It gives no value for any row. Check that its columns hold numbers.")
    return Definition(name=name, expression=text, tree=to_json(tree, executor))


def _owners(things: t.Expression) -> t.Instances | t.Owners | None:
    source = things.source if isinstance(things, t.Where) else things
    return source if isinstance(source, t.Instances | t.Owners) else None


def _of_members(things: t.Expression) -> t.Expression:
    return replace(things, source=t.This()) if isinstance(things, t.Where) else t.This()


def _as_measure(query: t.Query) -> t.Query | None:
    totals = [*_totals(query)]
    if totals and len(owners := {_owners(each.source) for each in totals}) == 1 and (owner := owners.pop()):
        return t.Select(owner, (_over_members(query),), ())
    match query:
        case t.Select(
            t.Instances() | t.Owners() as owner, (value,) | (t.This(), value), None, None, (), None
        ):
            return t.Select(owner, (value,))
    return None


def _totals(query: t.Query) -> list[t.Aggregate]:
    if isinstance(query, t.Arithmetic):
        return [*_totals(query.left), *_totals(query.right)]
    return [query] if isinstance(query, t.Aggregate) else []


def _over_members(query: t.Query) -> t.Expression:
    if isinstance(query, t.Aggregate):
        return replace(query, source=_of_members(query.source))
    assert isinstance(query, t.Expression)
    return t.rebuilt(query, _over_members) if isinstance(query, t.Arithmetic) else query


def _as_set(query: t.Query, schema: SchemaGraph, executor: Executor) -> t.Query | None:
    match query:
        case t.Where(t.Instances() | t.Owners()):
            return query
        case t.Select(source, (t.This(), *_), None, None, order, limit, offset):
            return _as_set(t.Top(source, order, limit, offset) if limit else source, schema, executor)
        case t.Follow() | t.Where() | t.Top() | t.Combine() | t.Things() | t.Instances():
            shape = sampled_shape(executor.keys(query), schema, executor)
            steps = sorted(
                step for step in shape.steps if step.forward and step.relation in executor.index.relations
            )
            if steps:
                owners = (
                    t.Owners(_commonest(steps, executor))
                    if shape.type is None
                    else t.Instances((shape.type,))
                )
                return t.Where(owners, t.Compare(t.Comparison.EQUAL, t.This(), query))
    return None


def _commonest(steps: Sequence[Step], executor: Executor) -> Step:
    return max(steps, key=lambda step: executor.index.relations[step.relation].facts)
