"""Describes a table's columns: their kinds, and the relations that hold their cells."""

from collections.abc import Collection

from kbqa.ids import column_id
from kbqa.tables import ColumnKind, ColumnSchema, LinkSchema
from kbqa.values.headers import read_header
from kbqa.values.units import read_by_sign
from kbqa_ingest.relational.keys import is_own_identifier
from kbqa_ingest.relational.table import Table
from kbqa_ingest.tabular import headers

_CODES = (
    "code",
    "zip",
    "zipcode",
    "postcode",
    "phone",
    "fax",
    "ssn",
    "isbn",
    "guid",
    "ean",
    "upc",
    "barcode",
)
"""The last word of a header over numbers that nobody adds up."""


def describe_columns(table: Table, claimed: Collection[str]) -> None:
    """`claimed` has the relations that other tables use."""
    stored = {column.header: column for column in table.schema.columns}
    described = {} if table.is_rewritten else dict(stored)
    for header in table.headers:
        old = stored.get(header)
        if table.parts and not (old and table.staying and not table.survey(header).cells):
            kind = _kind(header, table)
            unit = _unit(header, table) if kind in ("number", "duration") else None
            described[header] = ColumnSchema(header=header, kind=kind, unit=unit or None)
        column = described[header] = described[header].model_copy()
        if _links_of(header, table) and column.kind != "name" and table.schema.key != [header]:
            column.kind, column.unit = "link", None
        relation = (old and old.relation) or _free_relation(header, table, claimed)
        column.relation = relation if _has_values(header, table, old) else None
    table.schema.columns = list(described.values())


def _unit(header: str, table: Table) -> str:
    """That of the cells, or else of the header. One with a scale would be untrue of the cells."""
    own, stated = table.survey(header).unit, read_header(header, [each.lower() for each in table.headers])
    if own and own != read_by_sign(stated.unit):
        return own
    return stated.unit if own or not stated.power else ""


def _free_relation(header: str, table: Table, claimed: Collection[str]) -> str:
    return column_id(header, table.slug if column_id(header) in claimed else None)


def _links_of(header: str, table: Table) -> list[LinkSchema]:
    return [link for link in table.schema.links if header in link.columns]


def _kind(header: str, table: Table) -> ColumnKind:
    schema = table.schema
    if schema.name == [header]:
        return "name"
    if header in schema.mapping.kinds:
        return schema.mapping.kinds[header]
    kind = table.kind(header)
    is_code = kind == "number" and headers.plain(header).rpartition(" ")[2] in _CODES
    identifies = schema.key == [header] or headers.is_key(header) or is_own_identifier(header, table)
    return "identifier" if is_code or (identifies and kind in ("number", "text", "empty")) else kind


def _has_values(header: str, table: Table, stored: ColumnSchema | None) -> bool:
    """A link's cells need not be kept where every one can be read from the row that it leads to."""
    schema, links = table.schema, _links_of(header, table)
    if schema.name == [header]:
        return False
    if not links or schema.key == [header] or header in schema.name:
        return True
    if stored and stored.kind == "link" and (table.staying or not table.parts):
        return stored.relation is not None or _has_unlinked_cells(header, table, links)
    return any(link.dangling for link in links) or _has_unlinked_cells(header, table, links)


def _has_unlinked_cells(header: str, table: Table, links: list[LinkSchema]) -> bool:
    """A composite foreign key with an empty cell leads nowhere."""
    if any(len(link.columns) == 1 for link in links):
        return False
    filled = table.scratch.count(table.cells([header]))
    return all(table.scratch.count(table.cells(link.columns)) < filled for link in links)
