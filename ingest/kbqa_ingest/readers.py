"""Finds the sources of a load, and the reader for each."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from kbqa.errors import InputError
from kbqa.extras import require_extra
from kbqa.messages import flag
from kbqa_ingest.databases.sqlite import read_sqlite
from kbqa_ingest.databases.urls import DatabaseUrl, is_database_url
from kbqa_ingest.detection import detect_syntax
from kbqa_ingest.formats import SHAPES, SYNTAX_OF
from kbqa_ingest.frames import is_frame, named_frames, read_frame
from kbqa_ingest.options import ReadOptions, WithOptions
from kbqa_ingest.property_graphs.graphml import read_graphml
from kbqa_ingest.property_graphs.neo4j import Neo4jFiles
from kbqa_ingest.property_graphs.neo4j_headers import find_header
from kbqa_ingest.rdf import documents, line_formats
from kbqa_ingest.reading import Reading
from kbqa_ingest.sources import STANDARD_INPUT, Source, data_suffix, files_in, open_source
from kbqa_ingest.tabular import delimited, parquet, records, xlsx
from kbqa_ingest.tabular.cells import Sheet

Reader = Callable[[Reading], Iterator[pa.RecordBatch | Sheet]]
"""Gives triples and tables. A sheet's blocks must be used up before the next item is asked for."""

_SQLITE_URL = re.compile(r"\Asqlite(?:\+\w+)?:///(?=.)")
_READERS: dict[str, Reader] = {
    "ntriples": line_formats.read_ntriples,
    "nquads": line_formats.read_nquads,
    "turtle": documents.read_turtle,
    "trig": documents.read_trig,
    "rdfxml": documents.read_rdfxml,
    "jsonld": documents.read_jsonld,
    "ndjsonld": documents.read_jsonld_lines,
    "csv": delimited.read_delimited,
    "tsv": delimited.read_delimited,
    "jsonl": records.read_json_lines,
    "json": records.read_json_array,
    "parquet": parquet.read_parquet,
    "xlsx": xlsx.read_xlsx,
    "graphml": read_graphml,
    "sqlite": read_sqlite,
}


class Input(NamedTuple):
    """One source that is not yet open."""

    open: Callable[[], AbstractContextManager[Source]]
    read: Reader
    size: int = 0
    """Its bytes on disk, where they are known."""
    options: ReadOptions = ReadOptions()


def find_inputs(
    sources: Sequence[object], options: ReadOptions, notice: Callable[[str], None]
) -> list[Input]:
    given = [each if isinstance(each, WithOptions) else WithOptions(each, {}) for each in sources]
    expanded = [
        (each, replace(options, **own)) for source, own in given for each in _expanded(source, notice)
    ]
    if options.graph and not all(map(_is_endpoint, sources)):
        raise InputError(
            flag("graph") + " chooses a graph of a SPARQL endpoint. Load other sources without it."
        )
    if len(expanded) > 1:
        expanded.sort(key=lambda each: isinstance(each[0], Path) and _holds_edges(each[0], each[1]))
    read_file = partial(_read_file, Neo4jFiles())
    return [
        (_file(each, own, read_file) if isinstance(each, Path) else each)._replace(options=own)
        for each, own in expanded
    ]


def _expanded(source: object, notice: Callable[[str], None]) -> Sequence[Path | Input]:
    if isinstance(source, str):
        if not source:  # as a path this would be the current folder
            raise InputError("A file name is empty. Name a file or a folder.")
        source = _SQLITE_URL.sub("", source)
        if is_database_url(source):
            return [_server(DatabaseUrl(source))]
        if _is_endpoint(source):
            return [_endpoint(source)]
    if isinstance(source, str | os.PathLike):
        return files_in(Path(source), notice)
    if isinstance(source, dict):
        return [
            _no_file(name, partial(read_frame, name, each)) for name, each in named_frames(source).items()
        ]
    read = partial(read_frame, None, source) if is_frame(source) else partial(_read_graph, source)
    return [_no_file(type(source).__name__, read)]


def _holds_edges(path: Path, options: ReadOptions) -> bool:
    """A pipe can be read only once, so it keeps its place. Reading a bad file will say what is wrong."""
    if str(path) != STANDARD_INPUT and path.is_file():
        with suppress(InputError), open_source(path, options.encoding) as source:
            header = find_header(source)
            return header is not None and header.is_of_edges
    return False


def _file(path: Path, options: ReadOptions, read: Reader) -> Input:
    size = path.stat().st_size if path.is_file() else 0
    return Input(partial(open_source, path, options.encoding), read, size)


def _server(url: DatabaseUrl) -> Input:
    require_extra("sql", "Loading from a database URL")
    from kbqa_ingest.databases.server import read_server

    return _no_file(url.name, partial(read_server, url))


def _is_endpoint(source: object) -> bool:
    """A web address that ends like a data file is taken for one."""
    is_web = isinstance(source, str) and source.lower().startswith(("http://", "https://"))
    return is_web and data_suffix(str(source).partition("?")[0]) not in SYNTAX_OF


def _endpoint(url: str) -> Input:
    from kbqa_ingest.endpoints.client import EndpointUrl
    from kbqa_ingest.endpoints.copying import EndpointSource

    source = EndpointSource(EndpointUrl(url))
    return Input(lambda: nullcontext(source), source.batches, source.size)


def _no_file(name: str, read: Reader) -> Input:
    return Input(lambda: nullcontext(Source.without_bytes(name)), read)


def _read_file(neo4j: Neo4jFiles, reading: Reading) -> Iterator[pa.RecordBatch | Sheet]:
    syntax = reading.report.format = detect_syntax(reading)
    may_be_graph = syntax in ("csv", "tsv") and reading.options.format not in SHAPES
    if may_be_graph and (header := find_header(reading.source)):
        return neo4j.read(header, reading)
    return _READERS[syntax](reading)


def _read_graph(graph: object, reading: Reading) -> Iterator[pa.RecordBatch]:
    # Imported here, since rdflib and networkx take longer to import than a small file takes to load.
    from kbqa_ingest.graphs import graph_batches

    reading.report.format, reading.is_unnamed = "graph", True
    return graph_batches(graph, reading)
