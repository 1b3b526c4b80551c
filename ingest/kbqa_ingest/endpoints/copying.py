"""Reads an endpoint predicate by predicate, so that offsets stay small and unwanted ones are never sent."""

import io
from collections.abc import Iterator

import pyarrow as pa

from kbqa.ids import canonical_relation, is_iri
from kbqa.ntriples import XSD_STRING, term_text
from kbqa.store.protocol import Term
from kbqa.vocabulary import DESCRIBES_TABLE, RDF
from kbqa_ingest.batches import batch_from
from kbqa_ingest.canonical import canonical_batch
from kbqa_ingest.endpoints.blank_nodes import HAS_BLANK, blank_batches
from kbqa_ingest.endpoints.client import Endpoint, EndpointUrl
from kbqa_ingest.endpoints.paging import Incomplete, Selection, all_pages, count
from kbqa_ingest.endpoints.terms import statement_of
from kbqa_ingest.filters import is_wanted
from kbqa_ingest.options import DEFAULT_GRAPH
from kbqa_ingest.reading import Reading
from kbqa_ingest.report import counted
from kbqa_ingest.sources import Source

NOMINAL_BYTES = 1_000_000
"""Progress is told in bytes, and an endpoint's are not known beforehand."""


class EndpointSource(Source):
    def __init__(self, url: EndpointUrl) -> None:
        super().__init__(url.name, io.BytesIO(), None)
        self.size, self._endpoint = NOMINAL_BYTES, Endpoint(url)
        self._read = self._total = 0

    @property
    def position(self) -> int:
        return self.size * min(self._read, self._total) // max(self._total, 1)

    def batches(self, reading: Reading) -> Iterator[pa.RecordBatch]:
        reading.report.format = "sparql"
        try:
            for batch in self._batches(reading):
                self._read += len(batch)
                yield batch
        except Incomplete as fault:
            raise reading.error(
                f"{fault}. It limits how far a result can be paged, or is being changed. "
                "Try again, or load a dump."
            ) from None

    def _batches(self, reading: Reading) -> Iterator[pa.RecordBatch]:
        endpoint, graph = self._endpoint, reading.options.graph
        relations, is_all = self._relations(reading)
        plain = {id: Selection("?s ?o", f"{_of(id, graph)} FILTER(!{HAS_BLANK})") for id in relations}
        listed = f"VALUES ?p {{ {' '.join(f'<{id}>' for id in relations)} }}"
        only = "" if is_all or not all(map(is_iri, relations)) else listed
        blank = Selection("?s ?p ?o", f"{only} {_triples('?p', graph)} FILTER{HAS_BLANK}")
        counts = {each: count(endpoint, each) for each in (*plain.values(), blank)}
        self._total = sum(counts.values())
        # These come first, since they are the likeliest to be refused.
        yield from blank_batches(endpoint, blank, counts[blank], reading)
        for id, selection in plain.items():
            for rows in all_pages(endpoint, selection, counts[selection]):
                yield canonical_batch(batch_from([statement_of(row, id) for row in rows]), str)

    def _relations(self, reading: Reading) -> tuple[list[str], bool]:
        """Those that pass the filters, and whether all do."""
        selection = Selection("?p", _triples("?p", reading.options.graph))
        pages = all_pages(self._endpoint, selection, count(self._endpoint, selection))
        ids = {row["p"]["value"] for rows in pages for row in rows}
        if not ids and reading.options.graph:
            raise reading.error(f"it has no triples in the graph {reading.options.graph}. Check --graph.")
        wanted = {id for id in ids if is_wanted(canonical_relation(id), reading.options)}
        wanted |= ids & {RDF + "type"} if DESCRIBES_TABLE in ids else set()  # a table's rows keep their type
        if skipped := len(ids) - len(wanted):
            reading.notice(
                f"the filters leave out {counted(skipped, 'predicate')}, which it was not asked for."
            )
        return sorted(wanted), not skipped


def _triples(predicate: str, graph: str | None) -> str:
    triple = f"?s {predicate} ?o ."
    if graph is None:
        return f"{{ {triple} }} UNION {{ GRAPH ?g {{ {triple} }} }}"
    return triple if graph == DEFAULT_GRAPH else f"GRAPH <{graph}> {{ {triple} }}"


def _of(relation: str, graph: str | None) -> str:
    """A store may hold a predicate that cannot be written as an IRI."""
    if is_iri(relation):
        return _triples(f"<{relation}>", graph)
    return f"{_triples('?p', graph)} FILTER(STR(?p) = {term_text(Term(relation, XSD_STRING))})"
