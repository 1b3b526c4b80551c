"""Turtle, TriG, RDF/XML and JSON-LD. Their parsers cannot resume, so any error refuses a document."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph as ox

from kbqa.messages import flag
from kbqa.ntriples import XSD_STRING
from kbqa_ingest.batches import (
    LANG_STRING,
    Statement,
    batch_from,
    change_where,
    chunks,
    map_distinct,
    with_columns,
)
from kbqa_ingest.canonical import canonical_batch
from kbqa_ingest.json_text import parse_json, read_json
from kbqa_ingest.lines import read_lines
from kbqa_ingest.rdf.quads import GRAPHS_DROPPED, cause_of, statement_of
from kbqa_ingest.rdf.xml_check import checked_xml
from kbqa_ingest.reading import NOT_UTF8, OR_FORMAT, Reading

# The parser needs a base. This one is taken off again, so a relative IRI is the same id in every format.
_STAND_IN_SITE = "http://kbqa.invalid"
_STAND_IN_BASE = f"{_STAND_IN_SITE}/base/"
_LANGUAGE_TAG = re.compile("[a-z]+(?:-[a-z0-9]+)*(?:--ltr|--rtl)?")
_MEND = "Mend it" + OR_FORMAT
_SCHEMA_ORG = re.compile(r"https?://schema\.org(?:/|/docs/jsonldcontext\.json(?:ld)?)?")


def read_turtle(reading: Reading) -> Iterator[pa.RecordBatch]:
    mend = (
        "Mend it or, if each line is one statement, use " + flag("format", "ntriples") + " to skip bad lines."
    )
    return _read(reading, reading.source.utf8(), ox.RdfFormat.TURTLE, mend)


def read_trig(reading: Reading) -> Iterator[pa.RecordBatch]:
    return _read(reading, reading.source.utf8(), ox.RdfFormat.TRIG)


def read_rdfxml(reading: Reading) -> Iterator[pa.RecordBatch]:
    return _read(reading, checked_xml(reading), ox.RdfFormat.RDF_XML)


def read_jsonld(reading: Reading) -> Iterator[pa.RecordBatch]:
    document = read_json(reading, object_hook=partial(_with_local_context, reading))
    return _read(reading, json.dumps(document).encode(), ox.RdfFormat.JSON_LD)


def read_jsonld_lines(reading: Reading) -> Iterator[pa.RecordBatch]:
    return _batches(reading, _statements_by_line(reading), ox.RdfFormat.JSON_LD, _MEND)


def _statements_by_line(reading: Reading) -> Iterator[Statement]:
    decoder = json.JSONDecoder(object_hook=partial(_with_local_context, reading))
    for number, line in chain.from_iterable(lines.numbered() for lines in read_lines(reading)):
        if line.isspace():
            continue
        reading.lines += 1
        try:
            document = json.dumps(parse_json(line, decoder)).encode()
            statements = list(_statements(reading, document, ox.RdfFormat.JSON_LD))
        except ValueError as error:
            reading.reject(number, f"not valid JSON: {getattr(error, 'msg', error)}", line)
        except SyntaxError as error:
            reading.reject(number, f"not valid JSON-LD: {cause_of(error)}", line)
        else:
            if not statements:
                reading.reject(number, "it gives no triple", line)
            yield from (_within_line(statement, number) for statement in statements)


def _within_line(statement: Statement, line: int) -> Statement:
    """Each line is a document, so `_:b0` on two lines is two nodes."""

    def own(id: str) -> str:
        return f"{id} {line}" if id.startswith("_:") else id

    subject, relation, object, datatype, language = statement
    return own(subject), relation, object if datatype else own(object), datatype, language


def _with_local_context(reading: Reading, node: dict[str, Any]) -> dict[str, Any]:
    """schema.org's context is taken as its vocabulary. Any other context would have to be fetched."""

    def local(context: Any) -> Any:
        if not isinstance(context, str):
            return context
        if _SCHEMA_ORG.fullmatch(context):
            return {"@vocab": "http://schema.org/", "id": "@id", "type": "@type"}
        raise reading.error(f"kbqa does not fetch the context {context}. Paste its content into @context.")

    if "@import" in node:
        return {**local(str(node.pop("@import"))), **node}
    if "@context" in node:
        given = node["@context"]
        node["@context"] = [local(each) for each in given] if isinstance(given, list) else local(given)
    return node


def _read(
    reading: Reading, content: IO[bytes] | bytes, syntax: ox.RdfFormat, mend: str = _MEND
) -> Iterator[pa.RecordBatch]:
    return _batches(reading, _statements(reading, content, syntax), syntax, mend)


def _statements(reading: Reading, content: IO[bytes] | bytes, syntax: ox.RdfFormat) -> Iterator[Statement]:
    quads = ox.parse(content, syntax, base_iri=reading.options.base or _STAND_IN_BASE, lenient=True)
    if syntax.supports_datasets:
        for quad in quads:
            yield statement_of(quad)
            if not isinstance(quad.graph_name, ox.DefaultGraph):
                reading.notice(GRAPHS_DROPPED)
                break
    yield from map(statement_of, quads)


def _batches(
    reading: Reading, statements: Iterator[Statement], syntax: ox.RdfFormat, mend: str
) -> Iterator[pa.RecordBatch]:
    # The parser labels anonymous nodes at random. Numbering them in order makes a second load change nothing.
    blank_numbers: defaultdict[str, int] = defaultdict(count().__next__)
    try:
        for chunk in chunks(statements):
            batch = _with_valid_languages(_with_stable_ids(batch_from(chunk), blank_numbers))
            yield canonical_batch(batch, reading.scope)
    except SyntaxError as error:
        cause = cause_of(error)
        problem = NOT_UTF8 + "." if "utf-8" in cause.lower() else f"not valid {syntax.name}: {cause}. " + mend
        raise reading.error(problem, error.lineno) from error
    except MemoryError as error:
        raise reading.error(f"one term is too long, or a quote is never closed ({error}).") from error


def _with_valid_languages(batch: pa.RecordBatch) -> pa.RecordBatch:
    """The lenient parser takes any text for a tag, and an export with such a tag could not be read."""
    languages = map_distinct(batch["language"], _valid_language)
    untagged = pc.and_(languages.is_null(), pc.equal(batch["datatype"], LANG_STRING))
    return with_columns(
        batch, language=languages, datatype=pc.if_else(untagged, XSD_STRING, batch["datatype"])
    )


def _valid_language(tag: str) -> str | None:
    mended = tag.strip().replace("_", "-").lower()
    if mended and not _LANGUAGE_TAG.fullmatch(mended):
        raise SyntaxError(f'"{tag}" is no language tag')
    return mended or None


def _with_stable_ids(batch: pa.RecordBatch, blank_numbers: defaultdict[str, int]) -> pa.RecordBatch:
    def stable_id(id: str) -> str:
        if id.startswith("_:"):
            return f"_:{blank_numbers[id]}"
        return id.removeprefix(_STAND_IN_BASE).removeprefix(_STAND_IN_SITE) or "."

    def stable(ids: pa.Array) -> pa.Array:
        unstable = pc.or_(pc.starts_with(ids, "_:"), pc.starts_with(ids, _STAND_IN_SITE)).fill_null(False)
        return change_where(ids, unstable, lambda some: map_distinct(some, stable_id))

    return with_columns(
        batch,
        subject=stable(batch["subject"]),
        relation=stable(batch["relation"]),
        object=change_where(batch["object"], batch["datatype"].is_null(), stable),
        datatype=stable(batch["datatype"]),
    )
