"""A query and its answers in plain English. The names come from the graph, never from the question."""

import re
from collections.abc import Mapping, Sequence

from kbqa import phrasing
from kbqa.query.query import COMPARISONS, Ending, Operation, Path, Query, Verb, reverse
from kbqa.query.schema import Schema, spelled_out
from kbqa.reply import Answer
from kbqa.store.protocol import Node, Step
from kbqa.values import ValueKind

_MAX_LISTED = 5
_ANYTHING = "anything"
_AMOUNTS = dict(zip(COMPARISONS, ("more than", "less than", "at least", "at most"), strict=True))
_TIMES = dict(zip(COMPARISONS, ("after", "before", "no earlier than", "no later than"), strict=True))
_BY_COUNT = {Verb.HIGHEST: "the most", Verb.LOWEST: "the fewest", Verb.ABOVE: "more", Verb.BELOW: "fewer"}
_EXTREMES = (Verb.HIGHEST, Verb.LOWEST)
_SUMMARIES = {Ending.COUNT: "to count", Ending.SUM: "for the sum of", Ending.MEAN: "for the mean of"}


class Teller:
    def __init__(self, nodes: Mapping[int, Node], schema: Schema, type_steps: frozenset[Step]) -> None:
        """`nodes` holds at least the named nodes of the queries to tell."""
        self._nodes, self._schema, self._type_steps = nodes, schema, type_steps

    def sentence(self, query: Query, answers: Sequence[Answer], total: int) -> str:
        labels = _shortened([answer.label for answer in answers], total)
        if not answers:
            return f"Asked for {self.sought(query)}, the graph gives {total:,}, and none on this page."
        if query.ending is Ending.ANY:
            opening = "Yes:" if labels[0] == "yes" else "No: the graph does not say that"
            return phrasing.full_stop(f"{opening} {self.claim(query)}")
        if query.ending is Ending.OVERVIEW:
            name = self.name(query.anchors)
            told = f"The graph has {len(answers[0].triples)} main facts on {name}"
            return phrasing.full_stop(told if labels == [name] else f"{name}: {phrasing.listed(labels)}")
        if query.ending is Ending.LIST and (fact := self._as_fact(query, labels)):
            return phrasing.full_stop(_capitalised(fact))
        asked = _SUMMARIES.get(query.ending, "for")
        return phrasing.full_stop(
            f"Asked {asked} {self.sought(query)}, the graph gives {phrasing.listed(labels)}"
        )

    def sought(self, query: Query) -> str:
        """The set that the query reaches, as a noun phrase."""
        head, conditions = self.name(query.anchors) or _ANYTHING, list[str]()
        operations = [*([Operation(Verb.GO, query.path)] if query.path else []), *query.operations]
        while operations:
            operation, *operations = operations
            verbs = [each.verb for each in operations]
            if operation.verb is not Verb.GO:
                is_type = operation.verb is Verb.WITH and self._gives_members(reverse(operation.path))
                if is_type and operation.nodes and head == _ANYTHING:
                    head = f"any {self.name(operation.nodes).lower()}"
                else:
                    conditions.append(self._condition(operation))
                if operation.verb in _EXTREMES:
                    head = _definite(head)
            elif Verb.BACK in verbs and Verb.GO not in verbs[: (back := verbs.index(Verb.BACK))]:
                thing = _narrowed(phrasing.SOMETHING, list(map(self._condition, operations[:back])))
                conditions.append(self._having(operation.path, thing))
                operations = operations[back + 1 :]
            else:
                plural = query.ending in _SUMMARIES and Verb.GO not in verbs
                head, conditions = self._reached(operation.path, _narrowed(head, conditions), plural)
        return _narrowed(head, conditions)

    def name(self, keys: Sequence[int]) -> str:
        labels = sorted({self._nodes[key].label for key in keys})
        # A year stands for all the dates in it.
        if len(labels) > 1 and all(label[:4] == labels[0][:4] and label[:4].isdigit() for label in labels):
            return labels[0][:4]
        return phrasing.listed(_shortened(labels, len(labels)), "or")

    def claim(self, query: Query) -> str:
        """What a yes would say."""
        last = query.operations[-1] if query.operations else None
        if last is None or last.verb is not Verb.WITH or last.path:
            sought, name = self.sought(query), self.name(query.anchors)
            if name and sought.startswith((f"{name} whose ", f"{name} that ", f"{name} with ")):
                return f"{name} is {phrasing.SOMETHING}{sought.removeprefix(name)}"
            return f"there is {_indefinite(sought)}"
        subject, rest = self.name(last.nodes), query._replace(operations=query.operations[:-1])
        if rest.path and not rest.operations and not self._gives_members(rest.path):
            return self._fact(subject, reverse(rest.path), [self.name(rest.anchors)])
        return self._as_fact(rest, [subject]) or f"{subject} is {_indefinite(self.sought(rest))}"

    def _as_fact(self, query: Query, ends: list[str]) -> str | None:
        """One step, or a chain of nouns, reads as a plain statement. With conditions it would not."""
        if any(operation.verb is not Verb.GO for operation in query.operations):
            return None
        start = self.name(query.anchors)
        paths = [path for path in (query.path, *(each.path for each in query.operations)) if path]
        if not start or not paths or self._gives_members(paths[-1]):
            return None
        for label, forward in map(self._label, paths[:-1]):
            if not (forward and phrasing.is_noun(label)):
                return None
            start = phrasing.noun_phrase(label, start)
        return self._fact(start, paths[-1], ends)

    def _fact(self, start: str, path: Path, ends: list[str]) -> str:
        label, forward = self._label(path)
        return (
            phrasing.clause(start, label, ends)
            if forward
            else phrasing.clause_about_object(ends, label, start)
        )

    def _reached(self, path: Path, start: str, plural: bool) -> tuple[str, list[str]]:
        label, forward = self._label(path)
        if self._gives_members(path):
            return f"any {start.lower()}", []
        if forward:
            return phrasing.noun_phrase(label, start, plural), []
        return _ANYTHING, [phrasing.relative_clause(label, True, _indefinite(start))]

    def _having(self, path: Path, end: str, is_denied: bool = False) -> str:
        return phrasing.relative_clause(*self._label(path), end, is_denied)

    def _condition(self, operation: Operation) -> str:
        verb, path = operation.verb, operation.path
        name, is_denied = self.name(operation.nodes), verb is Verb.WITHOUT
        if not path:
            return f"{'other than' if is_denied else 'that is'} {name}"
        if verb in (Verb.WITH, Verb.WITHOUT, Verb.THROUGH):
            return self._having(path, name or phrasing.SOMETHING, is_denied)
        if operation.by_count:
            amount = f"{_AMOUNTS[verb]} {operation.bound}" if operation.bound else _BY_COUNT[verb]
            other = f" than {name}" if name else ""
            return f'with {amount} "{self._label(path)[0]}" facts{other}'
        is_time = self._schema.target(path[-1]).kind >= ValueKind.YEAR
        if verb in COMPARISONS:
            bound = operation.bound or f"that of {name}"
            return self._having(path, f"{(_TIMES if is_time else _AMOUNTS)[verb]} {bound}")
        words = ("latest", "earliest") if is_time else ("highest", "lowest")
        return self._having(path, f"the {words[verb is Verb.LOWEST]}")

    def _label(self, path: Path) -> tuple[str, bool]:
        """Across a mediator: the step that leaves it, unless that only says "value"."""
        labels = [(spelled_out(label), forward) for label, forward in self._schema.labels(path)]
        telling = [each for each in labels if each[0] != "value"] or labels
        return next((each for each in telling[::-1] if each[1]), telling[0])

    def _gives_members(self, path: Path) -> bool:
        return len(path) == 1 and path[0] in self._type_steps


def _narrowed(phrase: str, conditions: list[str]) -> str:
    for place, condition in enumerate(conditions):
        joint = " and " if condition.startswith(("whose ", "that ")) else ", "
        phrase += (joint if place else " ") + condition
    return phrase


def _definite(phrase: str) -> str:
    return "the one" if phrase == _ANYTHING else re.sub("^any ", "the ", phrase)


def _indefinite(phrase: str) -> str:
    if phrase.startswith("any "):
        return phrasing.with_article(phrase.removeprefix("any "))
    return re.sub(rf"^{_ANYTHING}\b", phrasing.SOMETHING, phrase)


def _shortened(labels: list[str], total: int) -> list[str]:
    shown = labels[:_MAX_LISTED]
    return [*shown, f"{total - len(shown):,} more"] if total > len(shown) else shown


def _capitalised(text: str) -> str:
    """A name keeps its spelling."""
    return "T" + text[1:] if text.startswith("the ") else text
