"""Keeps the readings that a search for answers could not choose between, so that one can be picked by id."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from kbqa.errors import InputError
from kbqa.glossary.entries import Correction, digest
from kbqa.messages import either
from kbqa.store.protocol import Store

_RECORD = "teaching-proposals"
_KEPT = 50


class Proposal(NamedTuple):
    id: str
    asks: str


class SeveralReadings(InputError):
    def __init__(self, proposals: Sequence[Proposal]) -> None:
        self.proposals, head = proposals, "The answers do not settle the reading. "
        lines = "".join(f"\n  {each.asks}  --reading {each.id}" for each in proposals)
        super().__init__(
            head + either(f"Teach the one that is meant:{lines}", "Choose the one that is meant.")
        )


def propose(store: Store, question: str, corrections: Sequence[Correction]) -> list[str]:
    """Gives their ids. Any process can then find them."""
    new = {digest(each.question, each.tree): [question, each.model_dump()] for each in corrections}
    store.save_record(_RECORD, json.dumps(dict([*(_stored(store) | new).items()][-_KEPT:])))
    return [*new]


def proposed(store: Store, question: str, id: str) -> Correction | None:
    asked, correction = _stored(store).get(id, (None, None))
    return Correction.model_validate(correction) if asked == question else None


def _stored(store: Store) -> dict[str, list[object]]:
    stored: dict[str, list[object]] = json.loads(store.records(_RECORD).get(_RECORD, "{}"))
    return stored
