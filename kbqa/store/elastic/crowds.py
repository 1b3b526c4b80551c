"""Decides which ends of a new fact hold its link."""

import numpy as np

from kbqa.store.elastic.documents import KEY_BITS
from kbqa.store.elastic.reader import Reader
from kbqa.store.sorting import Integers, SortedRows
from kbqa.store.staging import Stage

MAX_LISTED = 32
"""A step with more facts than this is crowded."""
_BEYOND_ALL = 2**64 - 1


class Crowds:
    """Where a step is crowded, the less crowded end alone holds the link. So no document is huge."""

    def __init__(self, stage: Stage, edges: SortedRows, before: Reader, last_key: int) -> None:
        stage.run("CREATE TEMP TABLE counted (node UINTEGER, step INTEGER, facts BIGINT)")
        stage.run(f"CREATE TEMP TABLE stored_key AS SELECT key FROM term WHERE key <= {last_key}")
        for page in stage.pages("stored_key"):
            docs = before.docs(page["key"].to_pylist()).values()
            if rows := [(doc.key, *count) for doc in docs for count in doc.counts().items()]:
                stage.append("counted", list(map(list, zip(*rows, strict=True))))
        for nodes, steps, _ in edges.pages():
            stage.append("counted", [nodes, steps, np.ones_like(nodes)])
        crowds = f"""SELECT node::UBIGINT << {KEY_BITS} | step::UBIGINT AS start, sum(facts)::BIGINT AS size
            FROM counted WHERE part(node) GROUP BY node, step HAVING size > {MAX_LISTED}"""
        stage.create_in_parts("crowd", crowds, size_of="counted")
        stage.run("DROP TABLE counted")
        table = stage.table(f"FROM crowd UNION ALL SELECT {_BEYOND_ALL}::UBIGINT, 0 ORDER BY start")
        self._starts, self._sizes = table["start"].to_numpy(), table["size"].to_numpy()

    def held(self, nodes: Integers, steps: Integers, targets: Integers) -> Integers:
        """The places of those edges whose links belong in the document of their node."""
        here, there = self._size(nodes, steps), self._size(targets, steps ^ 1)
        return np.flatnonzero((here == 0) | (here + (steps & 1) <= there))  # in a tie, the subject holds it

    def _size(self, nodes: Integers, steps: Integers) -> Integers:
        """Zero where the step is not crowded."""
        starts = nodes.astype(np.uint64) << KEY_BITS | steps.astype(np.uint64)
        places = self._starts.searchsorted(starts)
        return np.where(self._starts[places] == starts, self._sizes[places], 0)
