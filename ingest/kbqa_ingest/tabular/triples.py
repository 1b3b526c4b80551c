"""Triples written as three cells, where nothing but the relation and the text tells an id from a value."""

from collections.abc import Callable, Iterator
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph as ox

from kbqa.ids import FREEBASE_SPELLING, canonical_relation
from kbqa.ntriples import XSD_STRING
from kbqa_ingest.batches import batch_of, change_where, element, map_distinct, matches, split, with_columns
from kbqa_ingest.canonical import canonical_batch
from kbqa_ingest.filters import gives_names
from kbqa_ingest.options import ReadOptions
from kbqa_ingest.rdf.quads import statement_of
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.cells import Cells, Sheet, as_text, filled
from kbqa_ingest.tabular.numbers import NumbersOrThings
from kbqa_ingest.tabular.values import NUMBER_OR_DATE, plain_datatypes

_RDF_VALUE = r'".*"(?:@[a-zA-Z][-a-zA-Z0-9]*|\^\^<.+>)'
_GROUPED = rf"(?:{FREEBASE_SPELLING})(?: (?:{FREEBASE_SPELLING}))+"
"""FB2M and FB5M list all the objects of a subject and relation in one cell."""


def triple_batches(sheet: Sheet, reading: Reading, numbers: NumbersOrThings) -> Iterator[pa.RecordBatch]:
    is_name = cache(lambda relation: gives_names(canonical_relation(relation), reading.options))
    for cells in sheet.blocks:
        rows = _complete(cells, reading)
        rows = with_columns(rows, **{name: _without_brackets(rows[name]) for name in ("subject", "relation")})
        numbers.note_subjects(rows["subject"])
        values, numeric, links = _by_kind_of_object(rows, is_name, reading.options)
        numbers.hold(canonical_batch(numeric, reading.scope))
        for batch in values:
            yield canonical_batch(batch, reading.scope)
        for batch in links:
            batch = canonical_batch(
                with_columns(batch, object=_without_brackets(batch["object"])), reading.scope
            )
            numbers.note_links(batch["relation"])
            yield batch


def _by_kind_of_object(
    rest: pa.RecordBatch, is_name: Callable[[str], bool], options: ReadOptions
) -> tuple[list[pa.RecordBatch], pa.RecordBatch, list[pa.RecordBatch]]:
    """The rows with values, those with numbers that may be things, and those with ids."""
    chosen = {canonical_relation(predicate) for predicate in options.value_predicates}
    tagged, rest = split(rest, matches(rest["object"], _RDF_VALUE))
    names, rest = split(rest, map_distinct(rest["relation"], is_name, pa.bool_()))
    plain, rest = split(
        rest, map_distinct(rest["relation"], lambda id: canonical_relation(id) in chosen, pa.bool_())
    )
    numeric, rest = split(rest, matches(rest["object"], NUMBER_OR_DATE))
    grouped, single = split(rest, matches(rest["object"], _GROUPED))
    values = [
        _with_rdf_values(tagged),
        batch_of(names["subject"], names["relation"], names["object"], XSD_STRING),
        _with_datatypes(plain),
    ]
    links = [single, _ungrouped(grouped, pc.ascii_split_whitespace(grouped["object"]))]
    return values, _with_datatypes(numeric), links


def _with_datatypes(rows: pa.RecordBatch) -> pa.RecordBatch:
    return with_columns(rows, datatype=plain_datatypes(rows["object"]))


def _complete(cells: Cells, reading: Reading) -> pa.RecordBatch:
    """The rows that have all three cells, with one row for each object."""
    rows = batch_of(*map(as_text, cells.columns.columns))
    complete = pc.and_(
        pc.and_(rows["subject"].is_valid(), rows["relation"].is_valid()), rows["object"].is_valid()
    )
    for place in pc.indices_nonzero(pc.invert(complete)).to_pylist():
        row = [column[place].as_py() or "" for column in rows.columns[:3]]
        reading.reject_row(int(cells.lines[place]), "the subject, relation or object is empty", row)
    rows, objects = split(rows, complete)[0], cells.columns["object"]
    return _ungrouped(rows, objects.filter(complete)) if pa.types.is_list(objects.type) else rows


def _ungrouped(rows: pa.RecordBatch, object_lists: pa.ListArray) -> pa.RecordBatch:
    objects, places = filled(object_lists)
    return batch_of(rows["subject"].take(places), rows["relation"].take(places), objects)


def _without_brackets(ids: pa.Array) -> pa.Array:
    if not pc.starts_with(ids, "<").true_count:
        return ids
    return change_where(ids, matches(ids, "<[^<>]+>"), lambda some: pc.ascii_trim(some, "<>"))


def _with_rdf_values(rows: pa.RecordBatch) -> pa.RecordBatch:
    terms = map_distinct(rows["object"], _rdf_value, pa.list_(pa.string()))
    return batch_of(rows["subject"], rows["relation"], *(element(terms, place) for place in range(3)))


def _rdf_value(cell: str) -> tuple[str | None, ...]:
    """The text, datatype and language of a cell such as `"Rom"@de`. An invalid one stays as written."""
    try:
        [quad] = ox.parse(f"_:s <p> {cell} .", ox.RdfFormat.N_TRIPLES, lenient=True)
        return statement_of(quad)[2:]
    except SyntaxError:
        return cell, XSD_STRING, None
