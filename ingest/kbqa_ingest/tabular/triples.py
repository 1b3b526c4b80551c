"""Triples written as three cells, where nothing but the relation and the text tells an id from a value."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph as ox

from kbqa.ids import FREEBASE_SPELLING, canonical_relation
from kbqa_ingest.batches import (
    XSD_STRING,
    batch_of,
    change_where,
    map_distinct,
    matches,
    split,
    with_columns,
)
from kbqa_ingest.canonical import canonical_batch
from kbqa_ingest.filters import gives_names
from kbqa_ingest.rdf.quads import statement_of
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.cells import Cells, Sheet, as_text, filled
from kbqa_ingest.tabular.numbers import NumbersOrThings
from kbqa_ingest.tabular.values import NUMBER_OR_DATE, plain_datatypes

_RDF_VALUE = r'".*"(?:@[a-zA-Z][-a-zA-Z0-9]*|\^\^<.+>)'
_GROUPED = rf"(?:{FREEBASE_SPELLING})(?: (?:{FREEBASE_SPELLING}))+"
"""FB2M and FB5M list all the objects of a subject and relation in one cell."""


def triple_batches(sheet: Sheet, reading: Reading, numbers: NumbersOrThings) -> Iterator[pa.RecordBatch]:
    def canonical(batch: pa.RecordBatch) -> pa.RecordBatch:
        unbracketed = {name: _without_brackets(batch[name]) for name in ("subject", "relation")}
        return canonical_batch(with_columns(batch, **unbracketed), lambda: reading.source.digest)

    for cells in sheet.blocks:
        rest = _complete(cells, reading)
        numbers.note_subjects(rest["subject"])
        tagged, rest = split(rest, matches(rest["object"], _RDF_VALUE))
        texts, rest = split(rest, _takes_text(rest["relation"], reading))
        numeric, rest = split(rest, matches(rest["object"], NUMBER_OR_DATE))
        grouped, single = split(rest, matches(rest["object"], _GROUPED))
        yield canonical(_with_rdf_values(tagged))
        yield canonical(with_columns(texts, datatype=_text_datatypes(texts, reading)))
        numbers.hold(canonical(with_columns(numeric, datatype=plain_datatypes(numeric["object"]))))
        for links in (single, _ungrouped(grouped, pc.split_pattern(grouped["object"], " "))):
            links = canonical(with_columns(links, object=_without_brackets(links["object"])))
            numbers.note_links(links["relation"])
            yield links


def _complete(cells: Cells, reading: Reading) -> pa.RecordBatch:
    """The rows that have all three cells, with one row for each object."""
    rows = batch_of(*map(as_text, cells.columns.columns))
    complete = pc.and_(
        pc.and_(rows["subject"].is_valid(), rows["relation"].is_valid()), rows["object"].is_valid()
    )
    for place in pc.indices_nonzero(pc.invert(complete)).to_pylist():
        text = "\t".join(column[place].as_py() or "" for column in rows.columns[:3])
        reading.reject(int(cells.lines[place]), "the subject, relation or object is empty", text)
    rows, objects = split(rows, complete)[0], cells.columns["object"]
    return _ungrouped(rows, objects.filter(complete)) if pa.types.is_list(objects.type) else rows


def _ungrouped(rows: pa.RecordBatch, object_lists: pa.ListArray) -> pa.RecordBatch:
    objects, places = filled(object_lists)
    return batch_of(rows["subject"].take(places), rows["relation"].take(places), objects)


def _without_brackets(ids: pa.Array) -> pa.Array:
    if not pc.starts_with(ids, "<").true_count:
        return ids
    return change_where(ids, matches(ids, "<[^<>]+>"), lambda some: pc.ascii_trim(some, "<>"))


def _relation_id(cell: str) -> str:
    return canonical_relation(cell.removeprefix("<").removesuffix(">"))


def _takes_text(relations: pa.Array, reading: Reading) -> pa.BooleanArray:
    options = reading.options
    chosen = {canonical_relation(predicate) for predicate in options.value_predicates}
    return map_distinct(
        relations,
        lambda cell: _relation_id(cell) in chosen or gives_names(_relation_id(cell), options),
        pa.bool_(),
    )


def _text_datatypes(texts: pa.RecordBatch, reading: Reading) -> pa.Array:
    """A name is text even if it looks like a number."""
    is_name = map_distinct(
        texts["relation"], lambda cell: gives_names(_relation_id(cell), reading.options), pa.bool_()
    )
    return pc.if_else(is_name, XSD_STRING, plain_datatypes(texts["object"]))


def _with_rdf_values(rows: pa.RecordBatch) -> pa.RecordBatch:
    terms = map_distinct(rows["object"], _rdf_value, pa.list_(pa.string()))
    return batch_of(rows["subject"], rows["relation"], *(pc.list_element(terms, place) for place in range(3)))


def _rdf_value(cell: str) -> tuple[str | None, ...]:
    """The text, datatype and language of a cell such as `"Rom"@de`. An invalid one stays as written."""
    try:
        [quad] = ox.parse(f"_:s <p> {cell} .", ox.RdfFormat.N_TRIPLES, lenient=True)
        return statement_of(quad)[2:]
    except SyntaxError:
        return cell, XSD_STRING, None
