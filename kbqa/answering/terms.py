"""What a graph calls the things, types and relations of a query."""

from collections.abc import Sequence

from kbqa import phrasing
from kbqa.ids import relation_words
from kbqa.query import tree as t
from kbqa.query.booleans import in_words
from kbqa.query.execution import Executor
from kbqa.query.languages import language_names
from kbqa.query.ontology import IS_A, SUBCLASS_OF
from kbqa.query.schema import End, Schema, spelled_out
from kbqa.query.tree import Comparison, Condition, Expression, Function, Path
from kbqa.store.protocol import NodeKind, Step
from kbqa.values import ValueKind

MAX_LISTED = 5
THING = "thing"


class Terms:
    def __init__(self, executor: Executor, schema: Schema) -> None:
        self._executor, self._schema = executor, schema

    def name(self, keys: Sequence[int], joint: str = "or") -> str:
        nodes = self._executor.nodes(keys[: 20 * MAX_LISTED]).values()
        things = [node for node in nodes if node.kind is not NodeKind.VALUE]
        labels = sorted({in_words(node.label, node.term.datatype) for node in things or nodes})
        if len(labels) == 1:
            return labels[0]
        if labels and not things and (period := self._period(labels, len(keys))):
            return period
        return phrasing.listed(shortened(labels, len(labels)), joint)

    def label(self, path: Path) -> tuple[str, bool]:
        """Across a mediator: the step that leaves it, unless that only says "value"."""
        if len(path) == 1:
            return spelled_out(self._relation_label(path[0].relation)), path[0].forward
        labels = [(spelled_out(self._relation_label(key)), forward) for key, forward in path]
        telling = [each for each in labels if each[0] != "value"] or labels
        return next((each for each in telling[::-1] if each[1]), telling[0])

    def noun(self, expression: Expression | None) -> str:
        """What each of its items is, or the empty string."""
        match expression:
            case t.Instances(classes):
                return phrasing.inflected(self._schema.noun(self.name(classes)), False)
            case t.Follow(_, path):
                return self._noun_at(path)
            case t.Owners(step):
                return self._noun_at((step.reversed(),))
            case t.Where(source, condition):
                return self.noun(type_in(condition) or source)
            case t.Top(source) | t.Text(source) | t.Combine(_, source):
                return self.noun(source)
        return ""

    def is_dated(self, expression: Expression) -> bool:
        match expression:
            case t.Aggregate(Function.LEAST | Function.GREATEST, source, value):
                return self.is_dated(value or source)
            case t.Where(source) | t.Top(source):
                return self.is_dated(source)
            case t.Follow(_, path):
                return self._end(path[-1]).kind >= ValueKind.YEAR
        return isinstance(expression, t.DatePart)

    def is_statement_of(self, source: Expression, path: Path) -> bool:
        """Whether the path only leads from mediators to the value that they are named after."""
        while isinstance(source, t.Where | t.Top):
            source = source.source
        is_crossing = isinstance(source, t.Follow) and source.to_mediators
        return is_crossing and isinstance(source, t.Follow) and self.label(source.path) == self.label(path)

    def _noun_at(self, path: Path) -> str:
        label, forward = self.label(path)
        if forward and (noun := phrasing.head_noun(label)):
            return noun
        end = self._end(path[-1])
        return label if forward and end.kind is not ValueKind.THING else phrasing.inflected(end.noun, False)

    def _period(self, labels: list[str], count: int) -> str:
        """A question's year or month stands for all the dates in it."""
        year = labels[0][:4]
        if not (year.isdigit() and all(label.startswith(year) for label in labels)):
            return ""
        named = self._executor.graph.named([year]).get(year, ())
        if count >= len({each.node for each in named if each.kind is NodeKind.VALUE}):
            return year
        first, last = (phrasing.month(label) for label in (labels[0], labels[-1]))
        return first if first == last else f"{first} to {last}"

    def _end(self, step: Step) -> End:
        if step.relation not in self._schema.relations:
            return End("", ValueKind.TEXT)
        self._schema.learn(self._executor.graph, [step.relation])
        return self._schema.target(step)

    def _relation_label(self, key: int) -> str:
        ontology = self._executor.index.ontology
        if key in self._schema.relations:
            return self._schema.relations[key].label
        if key in (IS_A, SUBCLASS_OF):
            return "type" if key == IS_A else "kind of"
        return "name" if ontology.gives_names(key) else relation_words(ontology.ids[key])


def type_in(condition: Condition) -> t.Instances | None:
    """The type that it requires of the item, which then gives the noun."""
    for part in t.conjuncts(condition):
        match part:
            case t.Compare(Comparison.EQUAL, t.This(), t.Instances() as members):
                return members
    return None


def in_language(walk: t.Follow) -> list[str]:
    """The clause "in German", if it asks for a language."""
    tag = walk.language
    return [f"in {language_names().get(tag.lower(), f'the language {tag}')}"] if tag else []


def shortened(labels: list[str], total: int) -> list[str]:
    shown = labels[:MAX_LISTED]
    return [*shown, f"{total - len(shown):,} more"] if total > len(shown) else shown
