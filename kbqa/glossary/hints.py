"""Where a word that one correction used for a relation may be read so in another question.

One plain example shows which relation a word stands for. It shows little else, so all else is declined.
"""

from collections.abc import Iterator

from kbqa.linking.question import Question, Span
from kbqa.parsing.schema import SchemaGraph
from kbqa.query import tree as t
from kbqa.store.protocol import Step
from kbqa.values import ValueKind


def shows_direction(span: Span, step: Step, question: Question, schema: SchemaGraph) -> bool:
    """Between things of one kind, only a possessive does: "X coaches" and "X's coach" lead opposite ways."""
    if not is_directed(step, schema):
        return True
    words, (start, stop) = question.words, span
    after = [at for at in range(stop + 1, len(words)) if words[at] != "the"]
    return (words[start - 1 : start] == ["s"] and start - 2 in question.content) or (
        words[stop : stop + 1] == ["of"] and not question.content.keys().isdisjoint(after[:1])
    )


def is_directed(step: Step, schema: SchemaGraph) -> bool:
    """Whether it can be followed both ways from one thing, with different answers."""
    return schema.is_loop(step.relation) and not schema.is_mutual(step)


def overreaches(query: t.Query, step: Step, schema: SchemaGraph) -> bool:
    """Whether it only tests that there is a value, or puts dates in order.

    All owners have a value for "subscribed", and the most "seniority" is the earliest date.
    """
    nodes = [*t.descendants(query)]
    tests = sum(isinstance(each, t.Exists) and _follows(each.source, step) for each in nodes)
    if tests == sum(_follows(each, step) for each in nodes):
        return True
    is_date = ValueKind.DATE in (schema.ends[step].kind, schema.ends[step.reversed()].kind)
    return is_date and any(_follows(each, step) for node in nodes for each in _ordered_by(node))


def _follows(node: object, step: Step) -> bool:
    return isinstance(node, t.Follow) and node.path[-1].relation == step.relation


def _ordered_by(node: t.Query | t.Order) -> Iterator[t.Query | t.Order]:
    match node:
        case t.Compare(t.Comparison.EQUAL) | t.Compare(right=t.Literal() | t.Period()):
            return
        case t.Order() | t.Compare() | t.Aggregate(t.Function.LEAST | t.Function.GREATEST):
            yield from t.children(node)
