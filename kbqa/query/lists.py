"""RDF's lists and containers. A relation that leads to one leads to each of its members."""

import re
from collections import Counter
from collections.abc import Mapping

from kbqa.query.deadline import batches
from kbqa.store.protocol import UNLIMITED, Relation, Snapshot, Step
from kbqa.vocabulary import RDF, Role, role_of

_PLACE = re.compile(rf"{re.escape(RDF)}_[1-9][0-9]*")


class Lists:
    """Of one edition. `relations` are those that have facts."""

    def __init__(self, graph: Snapshot, relations: Mapping[int, Relation]) -> None:
        keys = {relation.id: key for key, relation in relations.items()}
        self.first, self.rest = (
            [keys[RDF + name]] if RDF + name in keys else [] for name in ("first", "rest")
        )
        self.places = sorted(key for id, key in keys.items() if _PLACE.fullmatch(id))
        """`rdf:_1`, `rdf:_2` and so on, which give a container's members."""
        self.links = frozenset([*self.first, *self.rest, *self.places])
        """The relations that lists and containers are made of."""
        self.heads = self._read_heads(graph) if self.links else frozenset()
        """The nodes that stand for a whole list or container."""
        counts = Counter[int]()
        for batch in batches(self.heads):
            for steps in graph.steps(batch).values():
                counts.update({key: count for (key, forward), count in steps.items() if not forward})
        self.holders = frozenset(
            key for key in counts.keys() - self.links if role_of(relations[key].id) is not Role.TYPE
        )
        """The relations that lead to some."""
        self.mixed = frozenset(key for key in self.holders if counts[key] < relations[key].facts)
        """Those that lead to other things too."""

    def _read_heads(self, graph: Snapshot) -> frozenset[int]:
        def starts(steps: list[Step]) -> set[int]:
            return {start for step in steps for start, _ in graph.pairs(step, None, UNLIMITED)}

        holding = starts([Step(key, True) for key in self.first + self.places])
        tails = starts([Step(key, False) for key in self.rest])
        return frozenset(holding - tails).union(graph.node_keys([RDF + "nil"]).values())
