"""`ids.canonical_id` for whole columns, and blank nodes that belong to their file."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from kbqa import ids
from kbqa_ingest.batches import change_where, joined, map_distinct, matches, with_columns

_PART = r"(?:[A-Za-z0-9._~!$&'()*+,;=:@/?\x{a0}-\x{d7ff}-]|%[0-9A-Fa-f]{2})*"
# Hosts are told apart from www.freebase.com by their letters, since Arrow's regex engine cannot look ahead.
_HOST = r"(?:[a-vx-z0-9]|w[a-vx-z0-9]|www\.(?:[a-eg-z0-9]|f[a-qs-z0-9]))[a-z0-9.-]*"
PLAIN_IRI = rf"https?://{_HOST}(?:/{_PART})?(?:#{_PART})?"
"""Matches most IRIs that are canonical as they stand, and nothing else."""

_SCOPE_LENGTH = 16
_SCOPED_BLANK = rf"_:kbqa[0-9a-f]{{{_SCOPE_LENGTH}}}_\w+"


def canonical_batch(batch: pa.RecordBatch, scope: Callable[[], str]) -> pa.RecordBatch:
    """`scope` gives a hash of the source. It is called only if there are blank nodes."""
    if not len(batch):
        return batch
    return with_columns(
        batch,
        subject=_canonical_ids(batch["subject"], scope),
        relation=map_distinct(batch["relation"], ids.canonical_relation),
        object=change_where(
            batch["object"], batch["datatype"].is_null(), lambda objects: _canonical_ids(objects, scope)
        ),
        datatype=map_distinct(batch["datatype"], ids.canonical_id),
    )


def _canonical_ids(column: pa.Array, scope: Callable[[], str]) -> pa.Array:
    is_freebase = matches(column, ids.FREEBASE_SPELLING)
    column = change_where(column, is_freebase, _freebase_iris)
    if is_freebase.true_count == len(column):
        return column
    may_change = pc.and_not(
        matches(column, rf"(?s:[^:]*://|{ids.BARE_PREFIX})(?s:.*)"), matches(column, PLAIN_IRI)
    )
    column = change_where(column, may_change, lambda some: map_distinct(some, ids.canonical_id))
    return change_where(column, pc.starts_with(column, "_:"), lambda blanks: _scoped(blanks, scope))


def _freebase_iris(spellings: pa.Array) -> pa.Array:
    paths = pc.replace_substring_regex(spellings, ids.FREEBASE_SITE, "", max_replacements=1)
    return joined(ids.FREEBASE, pc.replace_substring(paths, "/", "."))


def _scoped(blanks: pa.Array, scope: Callable[[], str]) -> pa.Array:
    """Labels that kbqa exported stay, so that exported lines can be loaded back or removed."""

    def add_scope(unscoped: pa.Array) -> pa.Array:
        labels = pc.utf8_slice_codeunits(unscoped, 2)
        is_odd = pc.invert(matches(labels, "[A-Za-z0-9]+"))
        labels = change_where(
            labels, is_odd, lambda odd: map_distinct(odd, lambda text: "_" + text.encode().hex())
        )
        return joined(f"_:kbqa{scope()[:_SCOPE_LENGTH]}_", labels)

    return change_where(blanks, pc.invert(matches(blanks, _SCOPED_BLANK)), add_scope)
