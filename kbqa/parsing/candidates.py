"""Runs the decoder's queries and the one-fact reading. Those that give the same rows are one candidate."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import exp

from kbqa.errors import Unanswerable
from kbqa.parsing.decoding import Decoded
from kbqa.parsing.one_fact.readings import Reading
from kbqa.query import tree as t
from kbqa.query.execution import Executor, Page, Result

_COMPARED_ROWS = Page(limit=50, triples_limit=0)
_WITH_TRIPLES = _COMPARED_ROWS._replace(triples_limit=None)
"""For the likeliest query, which is most often the one shown."""


@dataclass(slots=True)
class Candidate:
    query: t.Query
    decoded: Decoded | None = None
    """The likeliest way to it, if the decoder found one."""
    reading: Reading | None = None
    """The one-fact reading that gives its rows, if one does."""
    result: Result | None = None
    """Its first rows."""
    page: Page = _COMPARED_ROWS
    """Which rows and triples `result` holds."""
    reason: str = ""
    """Why it cannot be run."""
    chance: float = 0.0
    """The decoder's, for all the ways to it."""

    @staticmethod
    def of_reading(reading: Reading, executor: Executor) -> "Candidate":
        return Candidate(reading.query.tree(executor.index.ontology), reading=reading)

    @property
    def gives_answer(self) -> bool:
        return self.reading is not None or bool(self.result and self.result.total)

    def run(self, executor: Executor) -> "Candidate":
        try:
            self.result = executor.run(self.query, self.page)
        except Unanswerable as reason:
            self.reason = str(reason)
        return self

    def rows(self, executor: Executor, page: Page) -> Result:
        """The query is not run again if its first rows are all of them, and are what the page asks for."""
        result, is_alike = self.result, page._replace(limit=self.page.limit) == self.page
        if result and is_alike and result.total <= min(page.limit, self.page.limit):
            return result
        return executor.run(self.query, page)

    def outcome(self) -> Hashable:
        """Two queries agree on yes, no or nothing too often by luck, so those go by what they speak of."""
        result = self.result
        if self.reading and self.reading.query.is_overview:
            return self.reading.query.anchors
        if isinstance(self.query, t.Things):
            return self.query.keys
        if result is None or not result.total or isinstance(self.query, t.Condition):
            answer = result and result.rows and result.rows[0].first.label
            return answer or None, named_in(self.query)
        rows = (frozenset(cell and cell.node.term.text for cell in row.cells) for row in result.rows)
        return result.total, frozenset(rows)


def candidates_of(
    decoded: Sequence[Decoded], one_fact: Reading | None, executor: Executor
) -> list[Candidate]:
    found: dict[Hashable, Candidate] = {}
    for each in decoded:
        if each.query is not None:
            page = _COMPARED_ROWS if found else _WITH_TRIPLES
            candidate = Candidate(each.query, each, page=page).run(executor)
            found.setdefault(candidate.outcome(), candidate).chance += exp(each.log_chance)
    if one_fact:
        own = Candidate.of_reading(one_fact, executor)
        same = next((each for each in found.values() if each.query == own.query), None)
        if same is None or one_fact.query.is_overview:
            same = found.setdefault(own.run(executor).outcome(), own)
        same.reading = one_fact
    return list(found.values())


def named_in(query: t.Query) -> frozenset[Hashable]:
    """Its relations, things and literals."""
    nodes = [*t.descendants(query)]
    relations = (step.relation for node in nodes if isinstance(node, t.Follow) for step in node.path)
    return frozenset(
        [*relations, *(node for node in nodes if isinstance(node, t.Things | t.Literal | t.Period))]
    )
