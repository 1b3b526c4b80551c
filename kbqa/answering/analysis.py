"""What became of one question, before it is put into a reply."""

from collections.abc import Mapping
from typing import NamedTuple

from kbqa.parsing.candidates import Candidate
from kbqa.parsing.items import Item
from kbqa.parsing.one_fact.ranking import Ranking
from kbqa.parsing.one_fact.readings import Reading, Search
from kbqa.parsing.ranking import CandidateSet, Ranked
from kbqa.parsing.virtual import is_virtual
from kbqa.query.tree import Query

_MAX_ALTERNATIVES = 5
_MIN_ALTERNATIVE_SHARE = 0.03


class Analysis(NamedTuple):
    search: Search
    ranked: list[Ranked]
    """The best first."""
    one_fact: Ranking | None
    parsed: CandidateSet | None = None
    """None after the early exit, and for a correction."""
    taught: tuple[str, ...] = ()
    """The ids of the glossary's entries that it follows."""
    named: Mapping[Query, list[Item]] = {}
    """What fills a correction's slots, in each of its queries."""
    refusal: str = ""
    """Why it is declined whatever its confidence."""

    @property
    def confidence(self) -> float:
        return self.ranked[0][0] if self.ranked else 0

    def used(self, candidate: Candidate) -> list[Item]:
        """The names, literals, types and relations of the graph that it takes from the question."""
        if not (self.parsed and candidate.decoded):
            return self.named.get(candidate.query, [])
        return [each for each in self.parsed.used(candidate.decoded) if not is_virtual(each.key)]

    def offered(self) -> list[Ranked]:
        """The best; then readings that came close and give an answer, and the same question about a
        namesake, however obscure."""
        close = _MIN_ALTERNATIVE_SHARE * self.confidence
        others = [each for each in self.ranked[1:] if each[0] >= close and each[1].gives_answer]
        taken = {each.query for _, each in (*self.ranked[:1], *others)}
        others += [each for each in self._other_facts(close) if each[1].query not in taken]
        return [*self.ranked[:1], *sorted(others, key=lambda each: -each[0])[:_MAX_ALTERNATIVES]]

    def _other_facts(self, close: float) -> list[Ranked]:
        """Their confidence follows the first's in CFO's proportions, and all sum to one at most."""
        if not (self.one_fact and self.one_fact.readings[1:]):
            return []
        (top, best), *others = self.one_fact.readings
        own = next(chance for chance, each in self.ranked if each.reading)
        left = max(1 - sum(chance for chance, _ in self.ranked), 0)
        scale = min(own / top, left / max(1 - top, 1e-9))
        return [
            (chance * scale, Candidate.of_reading(each, self.search.executor))
            for chance, each in others
            if chance * scale >= close or (own >= close and _is_of_namesake(each, best))
        ]


def _is_of_namesake(other: Reading, best: Reading) -> bool:
    link, its = best.link, other.link
    return other.query.path == best.query.path and its.span == link.span and its.share >= link.share
