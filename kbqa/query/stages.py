"""The sets that a query passes through, each with the facts that led to it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from kbqa.query.query import Path
from kbqa.query.scales import Scale
from kbqa.store.protocol import Edge

MAX_WALKS_SHOWN = 20
_MAX_SUPPORT = 200


class Walk(NamedTuple):
    path: Path
    nodes: tuple[int, ...]
    asides: tuple[Edge, ...] = ()
    """The facts of its mediator that conditions asked for."""

    def edges(self) -> Iterator[Edge]:
        for (relation, forward), start, end in zip(self.path, self.nodes, self.nodes[1:], strict=False):
            yield Edge(start, relation, end) if forward else Edge(end, relation, start)
        yield from self.asides


Proofs = dict[int, list[Walk]]


@dataclass
class Stage:
    proofs: Proofs
    """For each member, the walks that made it one. Each starts at a member of the stage before."""
    before: "Stage | None" = None
    moved: bool = False
    """Whether the members are the ends of their walks, and not the starts."""
    shared: Sequence[Walk] = ()
    """What all members rest on, such as the value that they were compared with."""
    scale: Scale | None = None
    returned_from: dict[int, list[int]] | None = None
    """After going back: for each member, those of the stage before that it had led to."""

    @property
    def history(self) -> list["Stage"]:
        return [*(self.before.history if self.before else ()), self]

    def last_move(self) -> "Stage":
        return next(stage for stage in self.history[::-1] if stage.moved)

    def support(self, member: int) -> list[Edge]:
        """The facts that a member rests on, from the start of the query on."""
        return list(dict.fromkeys(islice(self._edges(member, set()), _MAX_SUPPORT)))

    def _edges(
        self, member: int, seen: set[tuple[int, int]], led_from: Collection[int] = ()
    ) -> Iterator[Edge]:
        if (id(self), member) in seen:
            return
        seen.add((id(self), member))
        walks = self.proofs.get(member, [])
        if self.moved and led_from:
            walks, led_from = [walk for walk in walks if walk.nodes[0] in led_from], ()
        if self.returned_from and self.before:
            for end in self.returned_from[member][:MAX_WALKS_SHOWN]:
                yield from self.before._edges(end, seen, (member,))
        elif self.before and not self.moved:
            yield from self.before._edges(member, seen, led_from)
        for walk in (*sorted(walks)[:MAX_WALKS_SHOWN], *self.shared[:MAX_WALKS_SHOWN]):
            if self.before and self.moved:
                yield from self.before._edges(walk.nodes[0], seen)
            yield from walk.edges()


def by_start(walks: Sequence[Walk]) -> Proofs:
    proofs: Proofs = {}
    for walk in walks:
        proofs.setdefault(walk.nodes[0], []).append(walk)
    return proofs


def by_end(walks: Sequence[Walk]) -> Proofs:
    proofs: Proofs = {}
    for walk in walks:
        proofs.setdefault(walk.nodes[-1], []).append(walk)
    return proofs
