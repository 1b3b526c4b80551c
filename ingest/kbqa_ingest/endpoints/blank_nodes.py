"""The triples that hold a blank node.

A blank node's label is promised for one reply only. So these triples are asked for at once, and are taken
from several pages only if the server is seen to keep its labels.
"""

import hashlib
from collections.abc import Iterator

import pyarrow as pa

from kbqa_ingest.batches import batch_from
from kbqa_ingest.canonical import canonical_batch
from kbqa_ingest.endpoints.client import Endpoint, Row
from kbqa_ingest.endpoints.paging import Incomplete, Selection, count, pages
from kbqa_ingest.endpoints.terms import statement_of
from kbqa_ingest.reading import Reading

PAGE = 500_000
HAS_BLANK = "(isBlank(?s) || isBlank(?o))"


def blank_batches(
    endpoint: Endpoint, selection: Selection, total: int, reading: Reading
) -> Iterator[pa.RecordBatch]:
    """Their scope is a hash of them all, as in a file, so that loading them twice adds nothing."""
    batches, firsts, digest = list[pa.RecordBatch](), dict[str, tuple[int, Row]](), 0
    offset = 0
    for rows in _pages(endpoint, selection, total):
        statements = [statement_of(row) for row in rows]
        digest += sum(int.from_bytes(hashlib.sha256(repr(each).encode()).digest()) for each in statements)
        for place, row in enumerate(rows, offset):
            firsts.update({label: (place, row) for label in _labels(row) if label not in firsts})
        batches.append(batch_from(statements))
        offset += len(rows)
    if len(batches) > 1 and not _keeps_labels(endpoint, selection, firsts, len(batches[0])):
        raise endpoint.error(_unjoinable(total, "it names the nodes anew in each"))
    scope = hashlib.sha256(f"{endpoint.url.name} {digest}".encode()).hexdigest()
    reading.version = scope if total else None
    return (canonical_batch(batch, lambda: scope) for batch in batches)


def _pages(endpoint: Endpoint, selection: Selection, total: int) -> Iterator[list[Row]]:
    try:
        yield from pages(endpoint, selection, total, PAGE)
    except Incomplete as fault:
        raise endpoint.error(_unjoinable(total, str(fault))) from None


def _unjoinable(total: int, cause: str) -> str:
    return (
        f"its {total:,} triples with blank nodes came in pages that cannot be joined: {cause}. "
        "Raise its limit of rows, or load a dump."
    )


def _labels(row: Row) -> list[str]:
    return [row[name]["value"] for name in "so" if row[name]["type"] == "bnode"]


def _keeps_labels(
    endpoint: Endpoint, selection: Selection, firsts: dict[str, tuple[int, Row]], first_page: int
) -> bool:
    """There are as many labels as nodes, and the first page's last label is the same on its own."""
    place, row = max((each for each in firsts.values() if each[0] < first_page), key=lambda each: each[0])
    ends = (f"{{ {selection.pattern} FILTER(isBlank({end})) BIND({end} AS ?b) }}" for end in ("?s", "?o"))
    nodes = count(endpoint, Selection("?b", " UNION ".join(ends)))
    return nodes == len(firsts) and endpoint.select(selection.query, 1, place)[0] == [row]
