"""A query and its answers in one plain sentence."""

from collections.abc import Iterator, Sequence

from kbqa import phrasing
from kbqa.answering.clauses import Scope, narrowed
from kbqa.answering.terms import MAX_LISTED, in_language, shortened
from kbqa.answering.verbaliser import Verbaliser, bare
from kbqa.query import tree as t
from kbqa.query.booleans import in_words
from kbqa.query.execution import Result
from kbqa.query.trace import Trace
from kbqa.query.tree import Comparison, Condition, Expression, Function, Query
from kbqa.reply import Answer, Item

_OWN_WORDS = ("the ", "there ", "what ", "when ", "each ", "those ")
"""A sentence that starts with a name keeps its spelling."""
_SPELLED_UNITS = frozenset({"day", "week", "month", "year", "byte"})


def sentence(query: Query, answers: Sequence[Answer], result: Result, words: Verbaliser) -> str:
    if isinstance(query, Condition):
        told = (
            _verdict(query, answers[0].label == "yes", words)
            if answers
            else "The answer is on the first page"
        )
    elif not answers:
        told = (
            f"There are {result.total:,} answers for {words.phrase(query).rstrip(',')}, and none on this page"
        )
    else:
        told = _statement(query, answers, result, words)
    told = phrasing.full_stop(told[0].upper() + told[1:] if told.startswith(_OWN_WORDS) else told)
    return " ".join([told, *_caveats(query, result.trace)])


def _caveats(query: Query, trace: Trace) -> Iterator[str]:
    if unknown := trace.unknown_values:
        yield f"This leaves out {unknown:,} {'value that is' if unknown == 1 else 'values that are'} unknown."
    if rows := max(trace.incomplete.values(), default=0):
        yield f"This leaves out {rows:,} {'row' if rows == 1 else 'rows'} for which the formula has no value."
    for label, unit in trace.assumed_units.items():
        yield f'This takes "{label}" to be in {unit}{"s" * (unit in _SPELLED_UNITS)}.'
    if trace.shows_utc:
        yield "Times are in UTC."
    if trace.has_left_out_foreign and not isinstance(query, Condition):
        yield "This leaves out texts in other languages."


def claim(condition: Condition, words: Verbaliser) -> str:
    """What a yes would say."""
    match condition:
        case t.Compare(
            Comparison.EQUAL, t.Follow(t.Things() as start, path, None, language=None), t.Things() as end
        ):
            return _fact(words.phrase(start), path, [words.phrase(end)], words)
        case t.Compare():
            return f"{words.phrase(condition.left, False)} {words.clauses.test(condition, Scope())}"
        case t.Exists(t.Where(source, t.Compare(Comparison.EQUAL, t.This(), t.Things() as thing))):
            return f"{words.phrase(thing)} is among {words.phrase(source)}"
        case t.Exists(t.Where(t.Things() as thing, inner)):
            return f"{words.phrase(thing)} is {narrowed('one', words.clauses.of(inner, False, Scope()))}"
        case t.Exists(source):
            phrase = words.phrase(source, False)
            return f"there is {phrasing.with_article(bare(phrase)) if phrase != bare(phrase) else phrase}"
        case t.Not(denied):
            return f"it is not so that {claim(denied, words)}"
        case t.And(parts) | t.Or(parts):
            joint = "and" if isinstance(condition, t.And) else "or"
            return phrasing.listed([claim(each, words) for each in parts], joint)
    return f"it holds {words.clauses.of(condition, False, Scope())[0]}"


def _verdict(condition: Condition, holds: bool, words: Verbaliser) -> str:
    """A missing fact may be true all the same. Two values that were compared settle the matter."""
    if holds:
        return f"Yes: {claim(condition, words)}"
    if isinstance(condition, t.Compare) and condition.comparison not in (
        Comparison.EQUAL,
        Comparison.UNEQUAL,
    ):
        return f"No: {words.phrase(condition.left, False)} {words.clauses.test(condition, Scope(), True)}"
    if isinstance(condition, t.Not):
        return f"No: {claim(condition.condition, words)}"
    return f"No: the graph does not say that {claim(condition, words)}"


def _statement(query: Expression, answers: Sequence[Answer], result: Result, words: Verbaliser) -> str:
    total = result.total
    if isinstance(query, t.Aggregate) and query.function is Function.COUNT:
        return _count(query.source, int(answers[0].label), words)
    if isinstance(query, t.Select) and len(query.columns) > 1:
        return _of_table(query, answers, total, words) + (
            _remark(query, result) if result.trace.has_ties else ""
        )
    labels = shortened([_shown(each.cells[0]) for each in answers[:MAX_LISTED]], total)
    if fact := _as_fact(query, labels, words):
        return fact
    remark = _remark(query, result)
    return (
        f"{words.phrase(query, total > 1)} {'is' if total == 1 else 'are'} {phrasing.listed(labels)}{remark}"
    )


def _of_table(query: t.Select, answers: Sequence[Answer], total: int, words: Verbaliser) -> str:
    rows = [list(map(_shown, each.cells)) for each in answers[:MAX_LISTED]]
    phrase = words.phrase(query, total > 1)
    if isinstance(query.columns[0], t.This | t.GroupKey):
        told = [f"{first} ({', '.join(others)})" for first, *others in rows]
        return f"{phrase.rstrip(',')}: {phrasing.listed(shortened(told, total))}"
    if total == 1:
        return f"{phrase} are {phrasing.listed(rows[0])}"
    return f"{phrase.rstrip(',')}: {'; '.join(shortened([', '.join(row) for row in rows], total))}"


def _remark(query: Expression, result: Result) -> str:
    """The value that won, and whether several share a place."""
    is_first = isinstance(query, t.Top | t.Select) and query.limit == 1 and result.winning
    winning = _with_unit(result.winning[0].node.label, result.winning[0].unit) if is_first else ""
    if result.trace.has_ties:
        return f" (tied at {winning})" if winning else " (with ties)"
    return f" ({winning})" if winning else ""


def _count(source: Expression, count: int, words: Verbaliser) -> str:
    number, plural = f"{count:,}" if count else "no", count != 1
    noun = words.noun(source, plural)
    if isinstance(source, t.Follow) and isinstance(source.source, t.Things) and not source.through:
        label, forward = words.terms.label(source.path)
        if forward and phrasing.is_noun(label):
            return narrowed(f"{words.phrase(source.source)} has {number} {noun}", in_language(source))
    head, clauses = words.described(source, plural)
    if count and head == f"the {noun}" and len(clauses) == 1 and _is_deed(source, clauses[0], words):
        return f"{number} {noun} {clauses[0].removeprefix('that ')}"
    phrase = words.phrase(source, plural)
    counted = bare(phrase) if phrase.startswith("the ") else f"{noun} among {phrase}"
    return f"there {'are' if plural else 'is'} {number} {counted.rstrip(',')}"


def _is_deed(source: Expression, clause: str, words: Verbaliser) -> bool:
    """Whether the clause's subject is the counted noun, as in "that work in Sales"."""
    match source:
        case t.Follow(_, path):
            return clause.startswith("that ") and not words.terms.label(path)[1]
        case t.Where(t.Instances() | t.Owners(), t.Compare(_, t.Follow(t.This(), path))):
            return clause.startswith("that ") and words.terms.label(path)[1]
        case t.Where(t.Follow() as walk):
            return _is_deed(walk, clause, words)
    return False


def _as_fact(query: Expression, ends: list[str], words: Verbaliser) -> str | None:
    """One step, or a chain of nouns, reads as a plain statement. With conditions it would not."""
    if not isinstance(query, t.Follow) or query.through or query.repeats or query.language:
        return None
    if isinstance(query.source, t.Things):
        return _fact(words.terms.name(query.source.keys), query.path, ends, words)
    start: Expression = query.source
    while isinstance(start, t.Follow) and not start.through:
        label, forward = words.terms.label(start.path)
        if not (forward and phrasing.is_noun(label)):
            return None
        start = start.source
    if not isinstance(start, t.Things) or words.terms.is_statement_of(query.source, query.path):
        return None
    return _fact(words.phrase(query.source, False), query.path, ends, words)


def _fact(start: str, path: t.Path, ends: list[str], words: Verbaliser) -> str:
    label, forward = words.terms.label(path)
    return (
        phrasing.clause(start, label, ends) if forward else phrasing.clause_about_object(ends, label, start)
    )


def _shown(cell: Item | None) -> str:
    return "none" if cell is None else _with_unit(in_words(cell.label, cell.datatype), cell.unit)


def _with_unit(number: str, unit: str | None) -> str:
    if not unit:
        return number
    return Item(
        id=None, label=number, unit=unit + "s" * (unit in _SPELLED_UNITS and number != "1")
    ).with_unit()
