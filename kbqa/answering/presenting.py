"""Turns readings and their results into the parts of a reply."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import TypeAdapter

from kbqa.answering.readings import Reading, Search
from kbqa.answering.sentences import Teller
from kbqa.answering.verdicts import Rated
from kbqa.query import sparql
from kbqa.query.execution import Found, execute
from kbqa.query.query import Ending, Path, Query
from kbqa.reply import Answer, Interpretation, Item, fields_of, item_of
from kbqa.store.protocol import Details, Edge, Node, NodeKind

_ANSWERS = TypeAdapter(list[Answer])
"""One call builds them all, in half the time of their constructors."""
_MAX_ABOUT_LENGTH = 160
_ABOUT_FACTS = 3
_ROW_FACTS = 2
_OPENINGS = {
    Ending.COUNT: "how many: ",
    Ending.SUM: "the sum: ",
    Ending.MEAN: "the mean: ",
}


class Presenter:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._graph = search.graph
        self._schema = search.paths.schema
        self._nodes: dict[int, Node] = {}
        self._teller = Teller(self._nodes, self._schema, search.paths.type_steps)

    def answers(self, query: Query, limit: int, offset: int) -> tuple[list[Answer], int, str]:
        """One page of answers, their total, and the SPARQL."""
        result = execute(query, self._graph, limit, offset)
        found, total, _ = result
        if len(query.anchors) > 1 and query.path and not query.operations and query.ending is Ending.LIST:
            found = self._with_rows_shown(query, found)
        edges = [edge for each in found for edge in each.support]
        self._nodes.update({each.node.key: each.node for each in found})
        self._fetch([*query.named_nodes(), *[key for edge in edges for key in edge[::2]]])
        described = filter(None, (query.described, *[each.details for each in found]))
        notes = [each.description_relation for each in described if each.description_relation is not None]
        self._schema.learn(self._graph, {edge.relation for edge in edges}.union(notes))
        answers = _ANSWERS.validate_python([self._answer(each, query) for each in found])
        return answers, total, sparql.render(query, self._nodes, self._schema, result)

    def interpretations(self, rated: Sequence[Rated]) -> list[Interpretation]:
        self._fetch([key for each in rated for key in each.query.named_nodes()])
        abouts = self._abouts({keys[0] for each in rated if (keys := _subject_keys(each))})
        return [
            Interpretation(
                id=self.reading_id(each),
                mention=self._search.question.as_typed(each.link.span) if each.link else "",
                subject=self._subject(each),
                about=abouts[_subject_keys(each)[0]] if each.link else None,
                asks=self._asks(each),
                confidence=round(each.confidence, 4),
            )
            for each in rated
        ]

    def _abouts(self, subjects: set[int]) -> dict[int, str | None]:
        details = self._search.details(subjects)
        abouts = {key: _about(details[key]) for key in subjects}
        if len(subjects) > 1:
            captions = [(self._nodes[key].label.lower(), abouts[key]) for key in subjects]
            for key, caption in zip(subjects, captions, strict=True):
                if captions.count(caption) > 1 and self._nodes[key].kind != NodeKind.VALUE:
                    abouts[key] = "; ".join(filter(None, (abouts[key], self._telling_facts(key)))) or None
        return abouts

    def reading_id(self, rated: Rated) -> str:
        """Made from ids, so that it holds after a load and in any store."""
        query = rated.query
        self._fetch(query.named_nodes())
        parts: list[object] = [self._ids(query.anchors), self._schema.name(query.path)]
        # A one-fact reading gets its conditions only once it is chosen.
        if not isinstance(rated.source, Reading):
            parts.append(query.ending.value)
            for verb, path, nodes, bound, _, by_count in query.operations:
                parts += [verb.value, self._schema.name(path), self._ids(nodes), bound, by_count]
        return hashlib.blake2s(repr(parts).encode(), digest_size=5).hexdigest()

    def sentence(self, query: Query, answers: Sequence[Answer], total: int) -> str:
        return self._teller.sentence(query, answers, total)

    def sought(self, query: Query) -> str:
        return self._teller.sought(query)

    def subjects(self, rated: Rated) -> list[Item]:
        return list(map(self._item, _subject_keys(rated)))

    def _ids(self, keys: tuple[int, ...]) -> list[str]:
        return sorted([self._nodes[key].term.text for key in keys])

    def _asks(self, rated: Rated) -> str:
        query = rated.query
        if not isinstance(rated.source, Reading):
            if query.ending is Ending.ANY:
                return f"whether {self._teller.claim(query)}"
            return _OPENINGS.get(query.ending, "") + self.sought(query)
        conditions = [f"{self.path_words(each.path)}: {self._label(each.nodes)}" for each in query.operations]
        return ", with ".join(
            ["overview" if query.ending is Ending.OVERVIEW else self.path_words(query.path), *conditions]
        )

    def path_words(self, path: Path) -> str:
        return " / ".join(
            [label + ("" if forward else " (reversed)") for label, forward in self._schema.labels(path)]
        )

    def _with_rows_shown(self, query: Query, found: list[Found]) -> list[Found]:
        """Where rows share a name, each answer also gets a fact or two that tell its row from the others."""
        self._fetch(query.anchors[:1])
        if self._nodes[query.anchors[0]].kind != NodeKind.ROW:
            return found
        steps = {step for node in query.anchors for step in self._search.steps[node]} - {query.path[0]}
        columns = [execute(Query(query.anchors, (step,)), self._graph).found for step in sorted(steps)]
        # The columns with the most different values tell best and, among those, the ones with short values.
        telling = sorted(
            (each for each in columns if len(each) > 1),
            key=lambda each: (-len(each), len(each[0].node.label) > 30),
        )
        facts: dict[int, list[Edge]] = {}
        for edge in (edge for column in telling[:_ROW_FACTS] for each in column for edge in each.support):
            facts.setdefault(edge.subject, []).append(edge)
        return [
            each._replace(
                support=[shown for edge in each.support for shown in (edge, *facts.get(edge.subject, ()))]
            )
            for each in found
        ]

    def _label(self, keys: tuple[int, ...]) -> str:
        self._fetch(keys[:1])
        return self._nodes[keys[0]].label

    def _subject(self, rated: Rated) -> Item:
        """A question that names nothing is about its first relation."""
        if rated.link is None:
            return Item(**self._relation((rated.query.path or rated.query.operations[0].path)[0].relation))
        keys = _subject_keys(rated)
        if len(keys) > 1 and rated.link.kind == NodeKind.VALUE:
            return Item(id=None, label=self._search.question.as_typed(rated.link.span))
        return self._item(keys[0])

    def _telling_facts(self, key: int) -> str:
        """A few of a node's facts, those that fewest others share, to tell it from a namesake."""
        types = self._search.paths.type_steps
        steps = {
            step: n for step, n in self._search.steps.get(key, {}).items() if step.reversed() not in types
        }
        paths = [
            (step,) for step in sorted(steps, key=lambda step: (not step.forward, steps[step], step))[:6]
        ]
        ends = [(node, path) for path in paths for node in self._graph.follow([key], path, 1).nodes]
        ends.sort(key=lambda end: (end[0].kind == NodeKind.VALUE, end[0].prominence))
        return "; ".join(f"{self.path_words(path)}: {node.label[:40]}" for node, path in ends[:_ABOUT_FACTS])

    def _answer(self, found: Found, query: Query) -> dict[str, Any]:
        nodes, item, details = self._nodes, fields_of(found.node), found.details
        triples = [
            {
                "subject": fields_of(nodes[subject]),
                "relation": self._relation(key),
                "object": fields_of(nodes[object]),
            }
            for subject, key, object in found.support
        ]
        if details and details.description and details.description_relation is not None:
            description = {"id": None, "label": details.description.text}
            triple = {
                "subject": item,
                "relation": self._relation(details.description_relation),
                "object": description,
            }
            item, triples = (item, [*triples, triple]) if query.path else (description, [triple, *triples])
        return {**item, "triples": triples}

    def _item(self, key: int) -> Item:
        return item_of(self._nodes[key])

    def _relation(self, key: int) -> dict[str, Any]:
        relation = self._schema.profiles[key].relation
        return {"id": relation.id, "label": relation.label}

    def _fetch(self, keys: Iterable[int]) -> None:
        if missing := set(keys).difference(self._nodes):
            self._nodes.update(self._graph.nodes(missing))


def _subject_keys(rated: Rated) -> tuple[int, ...]:
    if isinstance(rated.source, Reading):
        return rated.query.anchors
    return rated.link.nodes if rated.link else ()


def _about(details: Details | None) -> str | None:
    if details is None:
        return None
    about = details.description.text if details.description else ", ".join(details.types[:3])
    return about if len(about) <= _MAX_ABOUT_LENGTH else about[: _MAX_ABOUT_LENGTH - 1] + "…"
