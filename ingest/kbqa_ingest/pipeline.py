"""Reads the sources of one load, one after another, into a single stream of batches."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from kbqa.errors import InputError
from kbqa.store.protocol import WriteMode
from kbqa_ingest.detection import detect_syntax
from kbqa_ingest.filters import filtered
from kbqa_ingest.options import ReadOptions
from kbqa_ingest.rdf import documents, line_formats
from kbqa_ingest.reading import Reading
from kbqa_ingest.rejects import OnReject, Rejects
from kbqa_ingest.report import FileReport, ReadReport
from kbqa_ingest.sources import files_in, open_source
from kbqa_ingest.tabular import delimited, parquet, records, xlsx
from kbqa_ingest.tabular.numbers import NumbersOrThings
from kbqa_ingest.tabular.table import table_batches
from kbqa_ingest.tabular.triples import triple_batches

Progress = Callable[[int, int, int], None]
"""Is told the bytes read, the bytes of all files and the triples read so far."""

_RDF_READERS = {
    "ntriples": line_formats.read_ntriples,
    "nquads": line_formats.read_nquads,
    "turtle": documents.read_turtle,
    "trig": documents.read_trig,
    "rdfxml": documents.read_rdfxml,
    "jsonld": documents.read_jsonld,
    "ndjsonld": documents.read_jsonld_lines,
}
_SHEET_READERS = {
    "csv": delimited.read_delimited,
    "tsv": delimited.read_delimited,
    "jsonl": records.read_json_lines,
    "json": records.read_json_array,
    "parquet": parquet.read_parquet,
    "xlsx": xlsx.read_xlsx,
}


class Pipeline:
    """`batches` raises whatever must stop the load, so the store never commits it. It also fills `report`."""

    def __init__(
        self,
        sources: Sequence[object],
        options: ReadOptions,
        mode: WriteMode,
        progress: Progress | None,
        on_reject: OnReject | None = None,
    ) -> None:
        if not sources:
            raise InputError("Name at least one file, folder or graph.")
        if options.forget_name_predicates and mode != "replace":
            raise InputError("--forget-name-predicates changes how the whole graph is read. Add --replace.")
        self.report = ReadReport()
        self.statements = 0
        self._options = options
        self._mode = mode
        self._progress = progress
        self._rejects = Rejects(self.report, options.rejects, on_reject)
        self._numbers = NumbersOrThings()
        self._sources = [each for source in sources for each in self._expanded(source)]
        self._bytes_in_all = sum(map(_size, self._sources))
        self._bytes_read = 0

    def _expanded(self, source: object) -> Sequence[object]:
        if source == "":  # as a path this would be the current folder
            raise InputError("A file name is empty. Name a file or a folder.")
        if isinstance(source, str | os.PathLike):
            return files_in(Path(source), self.report.notices.append)
        return [source]

    def batches(self) -> Generator[pa.RecordBatch, None, None]:
        with closing(self._rejects), closing(self._numbers):
            for batch in self._unfiltered():
                kept = filtered(batch, self._options)
                self.report.filtered += len(batch) - len(kept)
                self.statements += len(kept)
                if self._progress:
                    self._progress(
                        self._bytes_read, max(self._bytes_read, self._bytes_in_all), self.statements
                    )
                if len(kept):
                    yield kept
            if self._mode == "replace" and not self.statements:
                raise InputError("No triple passes the filters, so the graph is not replaced. Widen them.")
            self._rejects.save()

    def _unfiltered(self) -> Iterator[pa.RecordBatch]:
        for source in self._sources:
            if isinstance(source, Path):
                yield from self._file_batches(source)
            else:
                yield from self._graph_batches(source)
        yield from self._numbers.release_both_ways() if self._mode == "remove" else self._numbers.release()
        if relations := self._numbers.numbered_relations:
            self.report.notices.append(
                f"The numbers after {', '.join(relations[:5])}{' and others' if relations[5:] else ''} are "
                "read as things, since they are also subjects. If not, pass --value-predicate."
            )

    def _graph_batches(self, graph: object) -> Iterator[pa.RecordBatch]:
        # Imported here, since rdflib and networkx take longer to import than a small file takes to load.
        from kbqa_ingest.graphs import graph_batches

        name = type(graph).__name__
        self.report.files.append(FileReport(file=name, format="graph"))
        count = 0
        for batch in graph_batches(graph):
            count += len(batch)
            yield batch
        if not count:
            self._found_nothing(name)

    def _file_batches(self, path: Path) -> Iterator[pa.RecordBatch]:
        with open_source(path, self._options.encoding) as source:
            reading = Reading(source, self._options, self.report, self._rejects, self._mode == "remove")
            before, held, count = self._bytes_read, self._numbers.held, 0
            for batch in self._read(reading):
                self._bytes_read = before + source.position
                count += len(batch)
                yield batch
            self._bytes_read = before + source.size
        if self._mode == "replace":
            reading.refuse_if_cut_off()
        reading.refuse_if_mostly_bad()
        if not count and self._numbers.held == held:
            self._found_nothing(source.name)

    def _read(self, reading: Reading) -> Iterator[pa.RecordBatch]:
        syntax = reading.report.format = detect_syntax(reading)
        if syntax in _RDF_READERS:
            yield from _RDF_READERS[syntax](reading)
            return
        for sheet in _SHEET_READERS[syntax](reading):
            if sheet.holds_triples:
                yield from triple_batches(sheet, reading, self._numbers)
            else:
                yield from table_batches(sheet, reading)

    def _found_nothing(self, name: str) -> None:
        if self._mode == "replace":
            raise InputError(f"{name} holds no triples, so the graph is not replaced. Check the file.")
        self.report.notices.append(f"{name} holds no triples.")


def _size(source: object) -> int:
    return source.stat().st_size if isinstance(source, Path) and source.is_file() else 0
