"""Guesses what a question will read next, so that it needs few round trips however many calls it makes.

A question starts from the nodes that it has named, and walks to their neighbours and through mediators. The
more trips it has made, the more of that neighbourhood the next one brings along.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from kbqa.store.elastic.documents import NodeDoc
from kbqa.store.elastic.revision import Revision

Start = tuple[int, int]
"""A node's key and a step's code."""

_BUDGETS = {1: 40, 2: 300, 3: 800} | dict.fromkeys(range(4, 12), 200)
"""Nodes to bring along, by the number of searches made so far. Later trips belong to longer work."""
_MAX_CROWD = 300
_LOOKS_PER_NODE = 5


class ReadAhead:
    def __init__(self, revision: Revision) -> None:
        self._revision = revision
        self._leads: dict[int, None] = {}
        """The likeliest comes last."""
        self.trips = 0

    def named(self, keys: Iterable[int]) -> None:
        """The likeliest first."""
        if self.trips <= max(_BUDGETS):
            self._leads = dict.fromkeys(reversed(list(keys))) | self._leads

    def favour(self, keys: Iterable[int]) -> None:
        for key in self._leads.keys() & keys:
            self._leads[key] = self._leads.pop(key)

    def next_trip(self) -> tuple[list[int], list[Start]]:
        """The nodes and the crowded steps to fetch."""
        budget = _BUDGETS.get(self.trips, 0)
        keys, crowds = set(), set()
        for wanted, size in islice(self._surroundings(), budget * _LOOKS_PER_NODE):
            if 0 < size <= budget and wanted not in keys and wanted not in crowds:
                crowds.add(wanted) if isinstance(wanted, tuple) else keys.add(wanted)
                budget -= size
            if not budget:
                break
        return list(keys), list(crowds)

    def _surroundings(self) -> Iterator[tuple[int | Start, int]]:
        """What lies around the leads, and how many nodes must be fetched for each."""
        for key in reversed(self._leads):
            if doc := self._revision.nodes.get(key):
                yield from self._around(doc, crosses=True)

    def _around(self, doc: NodeDoc, crosses: bool) -> Iterator[tuple[int | Start, int]]:
        for code, count in sorted(doc.counts().items(), key=lambda each: each[1]):
            if count > _MAX_CROWD:
                return
            known = self._revision.known_targets(doc, code)
            if known is None:
                yield (doc.key, code), count
            for key in known or doc.targets(code):
                neighbour = self._revision.nodes.get(key)
                yield key, neighbour is None
                if crosses and neighbour and neighbour.is_mediator:
                    yield from self._around(neighbour, crosses=False)
