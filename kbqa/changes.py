"""Which nodes the latest small writes have touched, so that what was built from the graph can catch up.

Additions and removals keep the keys of nodes, and never reuse one. Any other write is not logged, and so
breaks the chain of editions.
"""

from collections import Counter
from typing import NamedTuple

from pydantic import BaseModel, TypeAdapter

from kbqa.store.protocol import Store

MAX_WEIGHT = 6000
"""Of the whole log. Older writes drop out."""
_RECORD = "changes-v1"
_WEIGHT_OF_A_WRITE = 4


class Write(BaseModel):
    before: str
    after: str
    """Editions."""
    touched: dict[int, int]
    """For each node, how many of the written triples it is in."""
    renamed: list[int]

    @property
    def weight(self) -> int:
        return len(self.touched) + _WEIGHT_OF_A_WRITE


class Changes(NamedTuple):
    touched: Counter[int]
    renamed: set[int]
    weight: int


_LOG = TypeAdapter(list[Write])


def is_logged(store: Store) -> bool:
    return bool(store.records(_RECORD))


def start_log(store: Store) -> None:
    """Until something is built, writes are spared the work."""
    if not is_logged(store):
        store.save_record(_RECORD, "[]")


def log_write(store: Store, write: Write) -> None:
    """Of two writers that get here at once, one may be lost. That only breaks the chain."""
    log = [*_read(store), write]
    weight = sum(each.weight for each in log)
    while weight > MAX_WEIGHT:
        weight -= log.pop(0).weight
    store.save_record(_RECORD, _LOG.dump_json(log).decode())


def changes_between(store: Store, before: str, after: str) -> Changes | None:
    """None unless the log has every write between these editions."""
    writes = {write.before: write for write in _read(store)} if before != after else {}
    touched, renamed, weight = Counter[int](), set[int](), 0
    while before != after:
        if (write := writes.pop(before, None)) is None:
            return None
        touched.update(write.touched)
        renamed.update(write.renamed)
        before, weight = write.after, weight + write.weight
    return Changes(touched, renamed, weight)


def _read(store: Store) -> list[Write]:
    return _LOG.validate_json(store.records(_RECORD).get(_RECORD, "[]"))
