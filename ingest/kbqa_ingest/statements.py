"""Writes a few triples that a program holds, with no file in between."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kbqa.ntriples import XSD_STRING
from kbqa.store.protocol import Term, WriteMode, WriteReport
from kbqa_ingest.batches import LANG_STRING, batch_from
from kbqa_ingest.canonical import canonical_batch
from kbqa_ingest.logged import logged_write

if TYPE_CHECKING:
    from kbqa import KnowledgeBase


def value_term(text: str, datatype: str | None = None, language: str | None = None) -> Term:
    return Term(text, LANG_STRING, language.lower()) if language else Term(text, datatype or XSD_STRING)


def write_triples(
    kb: KnowledgeBase, triples: Sequence[tuple[str, str, Term]], mode: WriteMode
) -> WriteReport:
    """Ids may be spelled as in a file. A new blank node's label holds within this call only."""
    batch = batch_from([(subject, relation, *object) for subject, relation, object in triples])
    canonical = canonical_batch(batch, lambda: hashlib.sha256(repr(triples).encode()).hexdigest())
    return logged_write(kb.store, [canonical], mode)
