"""Turns candidates and their results into the parts of a reply."""

import hashlib
from collections.abc import Iterable, Sequence

from kbqa.answering import amending, verification
from kbqa.answering.analysis import Analysis
from kbqa.answering.answers import Answers, Told
from kbqa.answering.overviews import overview
from kbqa.linking.links import Link, Match
from kbqa.linking.question import Span
from kbqa.models.parser_inputs import Sort
from kbqa.namesakes import abouts
from kbqa.parsing.candidates import Candidate, named_in
from kbqa.parsing.items import Item as ParserItem
from kbqa.parsing.one_fact.facts import Fact
from kbqa.parsing.ranking import Ranked
from kbqa.query import tree as t
from kbqa.query.evidence import Evidence
from kbqa.query.execution import Page, Result
from kbqa.query.schema import Schema
from kbqa.query.tree import Path
from kbqa.reply import Interpretation, Item, item_of
from kbqa.store.protocol import Edge, Node, NodeKind
from kbqa.tree_json.writing import to_json

_MAX_SUBJECTS = 200
_ROW_FACTS = 2
_MAX_ROWS_TOLD_APART = 50


class Presenter:
    def __init__(self, analysis: Analysis) -> None:
        self._search = search = analysis.search
        self._analysis, self._one_fact, self.question = analysis, analysis.one_fact, search.question
        self._graph, self._schema = search.graph, search.paths.schema
        self._nodes: dict[int, Node] = {}
        self._answers = Answers(search.executor, self._schema)

    def told(self, candidate: Candidate, page: Page) -> Told:
        executor, fact = self._search.executor, _as_fact(candidate, self._schema)
        tree = fact.tree(executor.index.ontology) if fact else candidate.query
        if fact and fact.is_overview:
            return self._answers.of_overview(tree, overview(fact, executor, page))
        if candidate.reading:
            tree = amending.of_named_type(tree, candidate.reading, self._search)
        if candidate.decoded:
            tree = amending.with_years_of_quarters(tree, executor)
        amending.check_no_place_in_list(tree, self._search)
        verification.check_span_of_rates(tree, self.question, executor)
        result = candidate.rows(executor, page) if tree == candidate.query else executor.run(tree, page)
        verification.check_borne_out(tree, result, executor)
        if candidate.decoded:
            verification.check_day_is_used(tree, self.question)
            verification.check_zero_is_not_none(tree, result, executor, self._schema)
        if fact and len(fact.anchors) > 1 and not fact.qualified:
            result = self._with_rows_shown(fact, result)
        return self._answers.of(tree, result)

    def interpretations(self, ranked: Sequence[Ranked]) -> list[Interpretation]:
        subjects = [self._subject_link(each) for _, each in ranked]
        keys = {link.nodes[0] for link in subjects if link}
        self._fetch(keys)
        nodes, details = [self._nodes[key] for key in keys], self._search.details(keys)
        about = abouts(self._graph, nodes, self._schema.sole_type, details)
        return [
            Interpretation(
                id=self.reading_id(each),
                mention=self.question.as_typed(link.span) if link else "",
                subject=self._subject(each, link),
                about=about[link.nodes[0]] if link else None,
                asks=self._asks(each),
                confidence=round(confidence, 4),
            )
            for (confidence, each), link in zip(ranked, subjects, strict=True)
        ]

    def reading_id(self, candidate: Candidate) -> str:
        """Made from ids, so that it holds after a load and in any store."""
        if fact := _as_fact(candidate, self._schema):
            self._fetch(fact.anchors)
            parts: object = [
                sorted([self._nodes[key].term.text for key in fact.anchors]),
                self._schema.name(fact.path),
            ]
        else:
            parts = to_json(candidate.query, self._search.executor)
        return hashlib.blake2s(repr(parts).encode(), digest_size=5).hexdigest()

    def sought(self, query: t.Query) -> str:
        return self._answers.sought(query)

    def spans(self, candidate: Candidate) -> list[Span]:
        """Of the names, types and literals that it uses, its subject's first."""
        used = self._used(candidate)
        link, others = (
            self._subject_link(candidate),
            [each.span for each in used],
        )
        return [*dict.fromkeys(filter(None, [link and link.span, *others]))]

    def subjects(self, candidate: Candidate) -> list[Item]:
        return self._items(self._subject_link(candidate))

    def likeliest_subject(self) -> tuple[list[Span], list[Item]]:
        """Of a question that is declined. A name that is spelled only in part may be another's."""
        link = self._one_fact and self._subject_link(Candidate(t.This(), reading=self._one_fact.best))
        if link is None or link.match > Match.SHORT or not link.span.holds(self.question.likeliest[0]):
            return self.question.likeliest[:1], []
        return [link.span], self._items(link)

    def _used(self, candidate: Candidate) -> list[ParserItem]:
        """The type of a graph's only table is a file's name, and no subject."""
        used = self._analysis.used(candidate)
        return [each for each in used if not (each.sort is Sort.TYPE and self._schema.sole_type)]

    def _items(self, link: Link | None) -> list[Item]:
        """None if they are too many for a follow-up's context."""
        keys = link.nodes if link and len(link.nodes) <= _MAX_SUBJECTS else ()
        self._fetch(keys)
        return list(map(self._item, keys))

    def _subject_link(self, candidate: Candidate) -> Link | None:
        """A type is the subject only if nothing else is named."""
        if candidate.reading and (_as_fact(candidate, self._schema) or not candidate.decoded):
            return candidate.reading.link._replace(nodes=candidate.reading.query.anchors)
        used = sorted(self._used(candidate), key=lambda each: each.sort is not Sort.NAME)
        return next((each.link._replace(nodes=each.nodes) for each in used if each.link), None)

    def _asks(self, candidate: Candidate) -> str:
        fact = _as_fact(candidate, self._schema)
        if fact is None or fact.qualified:
            return self.sought(candidate.query)
        return "overview" if fact.is_overview else self.path_words(fact.path)

    def path_words(self, path: Path) -> str:
        return " / ".join(
            [label + ("" if forward else " (reversed)") for label, forward in self._schema.labels(path)]
        )

    def _with_rows_shown(self, query: Fact, result: Result) -> Result:
        """Where rows share a name, each answer also gets a fact or two that tell its row from the others."""
        self._fetch(query.anchors[:1])
        if self._nodes[query.anchors[0]].kind != NodeKind.ROW or len(query.anchors) > _MAX_ROWS_TOLD_APART:
            return result
        steps = {step for node in query.anchors for step in self._search.steps[node] if step.forward}
        columns = [
            self._search.run(Fact(query.anchors, (step,))).rows for step in sorted(steps - {query.path[0]})
        ]
        # The columns with the most different values tell best and, among those, the ones with short values.
        telling = sorted(
            (each for each in columns if len(each) > 1),
            key=lambda each: (-len(each), len(each[0].first.label) > 30),
        )
        facts: dict[int, list[Edge]] = {}
        for edge in (
            edge for column in telling[:_ROW_FACTS] for row in column for edge in row.evidence.edges
        ):
            facts.setdefault(edge.subject, []).append(edge)
        rows = []
        for row in result.rows:
            edges, total = row.evidence
            shown = [each for edge in edges for each in (edge, *facts.get(edge.subject, ()))]
            rows.append(row._replace(evidence=Evidence(shown, len(shown))) if len(edges) == total else row)
        return result._replace(rows=rows)

    def _subject(self, candidate: Candidate, link: Link | None) -> Item:
        """A question that names nothing is about its first type or relation."""
        if link and len(link.nodes) > 1 and link.kind == NodeKind.VALUE:
            return Item(id=None, label=self.question.as_typed(link.span))
        if link:
            return self._item(link.nodes[0])
        first = next(iter(self._used(candidate)), None)
        if first and first.sort is Sort.RELATION:
            return Item(**self._answers.relation(first.key))
        if first and first.nodes:
            self._fetch(first.nodes[:1])
            return self._item(first.nodes[0])
        return Item(id=None, label=self.sought(candidate.query))

    def _item(self, key: int) -> Item:
        return item_of(self._nodes[key])

    def _fetch(self, keys: Iterable[int]) -> None:
        if missing := set(keys).difference(self._nodes):
            self._nodes.update(self._search.executor.nodes(missing))


def _as_fact(candidate: Candidate, schema: Schema) -> Fact | None:
    """Of two queries with the same rows the plainer is shown, unless the other accounts for more."""
    query, reading = candidate.query, candidate.reading
    if reading is None:
        match query:
            case t.Things(keys):
                return Fact(keys, (), is_overview=True)
            case t.Follow(t.Things((key,)), path, None, both_ways, False, False, None) if (
                path[0].relation in schema.profiles
            ):
                return Fact((key,), path, both_ways)
        return None
    fact = reading.query
    if fact.is_overview or candidate.decoded is None:
        return fact
    is_plain = not any(isinstance(each, t.Top | t.Aggregate | t.Select) for each in t.descendants(query))
    return fact if is_plain and len(named_in(query)) <= len(fact.path) + 1 else None
