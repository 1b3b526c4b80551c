"""Finds the queries that give a question's expected answers, the one that was likeliest meant first."""

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from heapq import nlargest
from itertools import chain
from math import log
from time import monotonic
from typing import Any, NamedTuple

from kbqa.answering.analysis import Analysis
from kbqa.answering.answerer import Answerer
from kbqa.errors import Unanswerable
from kbqa.glossary.words import applied
from kbqa.linking.links import Link, Match
from kbqa.models.parser_inputs import Sort
from kbqa.parsing.candidates import named_in
from kbqa.parsing.items import Item
from kbqa.parsing.one_fact.readings import Search
from kbqa.parsing.schema import SchemaGraph
from kbqa.query import tree as t
from kbqa.query.ontology import Ontology
from kbqa.store.protocol import NodeKind, Step
from kbqa.teaching.accounting import Account, Tally
from kbqa.teaching.enumeration import Enumeration, extended, sampled_shape
from kbqa.teaching.expected import SHORTEST_ORDER, SPARE_ANSWERS, Expected
from kbqa.teaching.extensions import Extensions
from kbqa.teaching.tables import Tables, items_of

_WIDTH, _MARGIN = 16, 12.0
_MODEL_BONUS, _BONUS_A_NAT = 1.0, 0.1
"""For a query that the model is sure of, and how much less for each nat that it is less likely."""
_OF_GUESS = 0.3
"""The share of that where it does not know a word either."""
_MAX_RUN = 400
_SECONDS = 30
"""On a large graph the search ends then, with what it has."""
_AS_GOOD, _AS_GUESSED = 0.02, 0.4
_MOST_IDLE = 1.0
_MANY_ANSWERS = 3
_TABLED_SETS = 8
_ASKS_FOR_ORDER = re.compile(r"\b(ascending|descending|sorted|alphabetical)", re.I)
_MAY_ASK_FOR_ORDER = re.compile(rf"{_ASKS_FOR_ORDER.pattern}|\b(sort|ordered by|order (of|by))", re.I)
_OUT_OF_ORDER, _DOUBTFUL = 2.0, 1.0


class Solution(NamedTuple):
    score: float
    query: t.Query
    search: Search
    is_models_first: bool
    tally: Tally
    nouns: frozenset[int]
    """The places of those that must stand for relations, and that it guesses at or passes over."""
    is_doubtful: bool
    """Whether it may well give the answers by luck, and so is only to be offered."""


def solutions(analyses: Sequence[Analysis], expected: Expected, answerer: Answerer) -> list[Solution]:
    """The best, and any others that ask something else and are about as good."""
    found = [each for analysis in analyses for each in _Solver(analysis, expected, answerer).solutions()]
    found.sort(key=lambda each: -each.score)
    kinds: dict[Hashable, Solution] = {}
    for each in found:
        is_open = found[0].is_doubtful or _are_guesses(found[0], each)
        if each.score >= found[0].score - (_AS_GUESSED if is_open else _AS_GOOD):
            kinds.setdefault(_gist(each.query, each.search.executor.index.ontology), each)
    return [*kinds.values()]


def _are_guesses(best: Solution, other: Solution) -> bool:
    """Whether they differ in what an unknown word stands for. Further steps must stand for further nouns."""
    extra = len([*t.descendants(other.query)]) - len([*t.descendants(best.query)])
    if best.nouns:
        return extra <= 0 or bool(best.nouns & best.tally.left - other.tally.left)
    return bool(best.tally.guessed) and best.tally.guessed == other.tally.guessed and not extra


class _Solver:
    def __init__(self, analysis: Analysis, expected: Expected, answerer: Answerer) -> None:
        self._analysis, self._expected, self._answerer = analysis, expected, answerer
        self._search = search = analysis.search
        search.question.tag_closely(answerer.model.networks)
        self._parser, self._parse = answerer.parser(search.executor), answerer.parse(search)
        items = [*self._parse.options.items, *_all_namesakes(search, self._parser.schema)]
        self._account = Account(search.question, items, self._parser, search.executor)
        shared = _shared_values(expected, search, self._parser.schema)
        self._extensions = Extensions(search.question, items, shared, self._parser.schema, search.executor)
        self._tables = Tables(self._account, self._extensions, search.executor, expected)

    def solutions(self) -> Iterator[Solution]:
        """The slow search is spared if one of the model's accounts for every word."""
        bonuses = {
            query: max(_MODEL_BONUS + _BONUS_A_NAT * each, 0) for query, each in self._of_model().items()
        }
        found = [
            *filter(None, (self._judged(query, bonus, is_of_model=True) for query, bonus in bonuses.items()))
        ]
        yield from found
        if any(self._account.is_whole(each.query) and self._is_in_order(each.query) for each in found):
            return
        least = 0 if self._expected.is_guessable else -_MOST_IDLE
        best, stop = max([least, *(each.score for each in found)]), monotonic() + _SECONDS
        for score, query in self._enumerated(stop - _SECONDS / 3):
            if score < max(best - _AS_GUESSED, least) or monotonic() > stop:
                break
            if solution := self._judged(query):
                best = max(best, solution.score)
                yield solution

    def _judged(self, query: t.Query, bonus: float = 0, is_of_model: bool = False) -> Solution | None:
        tally, expected = self._account.of(query), self._expected
        if expected.is_guessable and self._account.passes_over_a_name(tally):
            return None
        if not is_of_model and tally.idle > _MOST_IDLE:
            return None
        query = self._by_name(query)
        is_right = expected.is_given_by(query, self._search.executor, is_of_model and not expected.are_rows)
        if not is_right:
            return None
        query = self._pruned(query)
        tally = self._account.of(query)
        is_first = any(each.query == query for _, each in self._analysis.ranked[:1])
        is_doubtful = not is_first and self._is_doubtful(query, tally)
        in_order = self._sorted(query := self._at_any_depth(query))
        if not in_order and _ASKS_FOR_ORDER.search(self._search.question.text):
            return None
        nouns = self._account.unknown_nouns(tally)
        score = (
            tally.score
            + bonus * (_OF_GUESS if nouns else 1)
            - _OUT_OF_ORDER * (not in_order)
            - _DOUBTFUL * is_doubtful
        )
        return Solution(score, in_order or query, self._search, is_first, tally, nouns, is_doubtful)

    def _pruned(self, query: t.Query) -> t.Query:
        """Without the conditions and rankings that account for no word and change no answer."""
        account, executor = self._account, self._search.executor
        for node in t.descendants(query):
            if isinstance(node, t.Where | t.Top):
                rest = _without(query, node)
                if account.spells_as_much(rest, query) and self._expected.is_given_by(rest, executor):
                    return self._pruned(rest)
        return query

    def _is_doubtful(self, query: t.Query, tally: Tally) -> bool:
        return self._account.passes_over_a_number(tally) or any(
            self._account.is_unasked(node)
            or (isinstance(node, t.Follow) and self._extensions.is_detour(node, node.source))
            for node in t.descendants(query)
        )

    def _is_in_order(self, query: t.Query) -> bool:
        """That of the answers counts only if the question asks for one."""
        expected, search = self._expected, self._search
        if len(expected.answers) < SHORTEST_ORDER or not _MAY_ASK_FOR_ORDER.search(search.question.text):
            return True
        return expected.is_in_order_of(query, search.executor)

    def _by_name(self, query: t.Query) -> t.Query:
        """A thing alone would be answered with its description."""
        graph, step = self._search.graph, self._parser.schema.name_step
        if (
            isinstance(query, t.Things)
            and step
            and any(each.description for each in graph.details(query.keys).values())
        ):
            return t.Follow(query, (step,))
        return query

    def _sorted(self, query: t.Query) -> t.Query | None:
        if self._is_in_order(query):
            return query
        with suppress(Unanswerable):
            if items := items_of(query):
                executor = self._search.executor
                return self._tables.sorted(
                    query, sampled_shape(executor.keys(items), self._parser.schema, executor)
                )
        return None

    def _at_any_depth(self, query: t.Query) -> t.Query:
        """A yes that holds one step up a hierarchy does not show that two steps would be a no."""
        executor = self._search.executor
        match query:
            case t.Compare(t.Comparison.EQUAL, t.Follow(t.Things(), (step,)) as walk) if (
                step.relation in executor.index.ontology.hierarchies
            ):
                wider = replace(query, left=replace(walk, repeats=True))
                return wider if self._expected.is_given_by(wider, executor) else query
        return query

    def _of_model(self) -> dict[t.Query, float]:
        """Its readings of one fact, and a wide beam of the parser, each with its log chance."""
        answerer, search, found = self._answerer, self._search, dict[t.Query, float]()
        ontology, ranking = search.executor.index.ontology, self._analysis.one_fact
        readings, confidence = (ranking.readings, ranking.confidence) if ranking else ([], 0)
        for chance, reading in readings:
            if not reading.query.is_overview:
                found.setdefault(reading.query.tree(ontology), log(chance * confidence + 1e-9))
        parses = [
            (answerer.parse(search, uses), uses) for uses in answerer.uses(answerer.glossary.words, search)
        ]
        beams = (answerer.decoded(*each, _WIDTH, _MARGIN) for each in [*parses, (self._parse, None)])
        for each in chain.from_iterable(beams):
            if each.query:
                query = _without_blanks(each.query)
                found[query] = max(each.log_chance, found.get(query, each.log_chance))
        return found

    def _enumerated(self, stop: float) -> Iterator[tuple[float, t.Query]]:
        """The best first."""
        account = self._account
        listing = Enumeration(
            account, self._extensions, self._parser.schema, self._search.executor, self._expected
        )
        for tally, way, source in nlargest(_MAX_RUN, listing.queries(stop), key=lambda each: each[0].score):
            yield tally.score, extended(way, source)
        if self._expected.rows:
            ranked = sorted(listing.sets, key=lambda each: -each.tally.score)
            as_many = [each for each in ranked if each.size == len(self._expected.rows)]
            types = [each for each in ranked if isinstance(each.tree, t.Instances)]
            sets = dict.fromkeys([*ranked[:_TABLED_SETS], *as_many[:_TABLED_SETS], *types])
            tables = [table for each in sets for table in self._tables.of(each.tree, each.shape, each.size)]
            yield from sorted(((account.of(each).score, each) for each in tables), key=lambda each: -each[0])


def _all_namesakes(search: Search, schema: SchemaGraph) -> Iterator[Item]:
    """For "in which states is a Springfield?", those of one type together."""
    for span, links in search.plain_links.items():
        by_type: dict[int | None, list[Link]] = {}
        for each in links if links[1:] else ():
            if each.kind is NodeKind.ENTITY and each.match <= Match.ALIAS:
                by_type.setdefault(schema.shape_of(search.executor, each.nodes).type, []).append(each)
        for first, *others in by_type.values():
            if others:
                nodes = tuple(each.nodes[0] for each in (first, *others))
                yield Item(
                    Sort.NAME, first.name, 0, nodes, schema.shape_of(search.executor, nodes), span, first
                )


def _shared_values(expected: Expected, search: Search, schema: SchemaGraph) -> Iterator[Item]:
    """The categories that the first of many answers are all in, since "premium" may mean the tier Gold."""
    if len(expected.answers) < _MANY_ANSWERS:
        return
    graph, answers = search.graph, [*expected.first_nodes(search.graph)]
    for key in (*schema.choices, *schema.categories):
        values = ({end for _, end in graph.pairs(Step(key, True), own, SPARE_ANSWERS)} for own in answers)
        for value in sorted(set[int].intersection(*values)):
            yield Item(Sort.CHOICE, "", key, (value,), schema.shape_of(search.executor, [value]))


def _without(query: Any, node: t.Where | t.Top) -> Any:
    return node.source if query is node else t.rebuilt(query, lambda child: _without(child, node))


def _without_blanks(query: t.Query) -> t.Query:
    """A table of one column has a blank row for each thing without a value, and a list has none."""
    match query:
        case t.Select(source, (t.Follow() as walk,), None, None, ()):
            return applied(walk, source)
    return query


def _gist(query: t.Query, ontology: Ontology) -> Hashable:
    """The same for two ways to write one query, also by a relation and by its inverse."""
    kinds = {
        getattr(node, field)
        for node in t.descendants(query)
        for field in ("function", "comparison", "descending", "operator")
        if hasattr(node, field)
    }
    named = (_least_alike(each, ontology) if isinstance(each, int) else each for each in named_in(query))
    return frozenset(named), frozenset(kinds - {t.Comparison.EQUAL})


def _least_alike(relation: int, ontology: Ontology) -> int:
    return min((step.relation for step in ontology.branches(Step(relation, True))[0].steps), default=relation)
