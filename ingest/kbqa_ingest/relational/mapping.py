"""What the user says of the tables: a mapping file, --name and --key. A table's description keeps it."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from pydantic import ValidationError

from kbqa.errors import InputError
from kbqa.messages import either, flag
from kbqa.tables import LinkMapping, Mapping, TableMapping, TableSchema
from kbqa_ingest.options import ReadOptions
from kbqa_ingest.relational.table import Table
from kbqa_ingest.tabular import headers

NO_KEY = either('give the table "key": [] in a --mapping', "set its " + flag("key") + " to None")
_WRITE_ONE = either(" --dry-run writes a new one.", "")
_USES = ("name", "link", "empty")
"""Kinds that follow from a table's name and links, or from its cells, and so cannot be given."""


def read_mapping(given: object) -> Mapping:
    """From a path, or from the file's content as a dict."""
    name = f"The mapping {given}" if isinstance(given, str | Path) else "The mapping"
    try:
        content = json.loads(Path(given).read_bytes()) if isinstance(given, str | Path) else given
        return Mapping.model_validate(content or {})
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}." + _WRITE_ONE) from error
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, each['loc'])) or 'the whole'}: {each['msg']}" for each in error.errors()
        )
        raise InputError(
            f"{name} is not " + either("as --dry-run writes one", "valid") + f". {'; '.join(faults)}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}." + _WRITE_ONE) from error


def write_mapping(tables: Sequence[TableSchema], path: Path) -> None:
    mapping = Mapping(tables={table.table: _as_mapping(table) for table in tables})
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(mapping.model_dump_json(indent=2) + "\n")
    except OSError as error:
        raise InputError(f"The mapping {path} cannot be written: {error.strerror}.") from error


def _as_mapping(table: TableSchema) -> TableMapping:
    return TableMapping(
        label=table.label,
        name=table.name,
        key=table.key,
        kinds={column.header: column.kind for column in table.columns if column.kind not in _USES},
        lists=table.lists,
        links=[LinkMapping(**link.model_dump(include=set(LinkMapping.model_fields))) for link in table.links],
    )


def apply_mapping(
    mapping: Mapping, options: ReadOptions, tables: Sequence[Table], problems: list[str]
) -> None:
    """What is said now replaces, field by field, what was said in earlier loads."""
    loaded = [table for table in tables if table.parts]
    for table in loaded:
        _forget_missing_columns(table)
    for field in ("name", "key"):
        _apply_option(field, getattr(options, field), loaded, problems)
    by_name = {table.schema.table: table for table in tables}
    for name, said in mapping.tables.items():
        if name not in by_name:
            problems.append(
                either("The mapping has a table", "A correction is for a table")
                + f' "{name}". The tables are: {listed(by_name)}.'
            )
        elif by_name[name].parts:
            _apply(said, by_name[name], problems)
    for table in loaded:
        _read_kinds(table)


def _forget_missing_columns(table: Table) -> None:
    said = table.schema.mapping
    said.kinds = {header: kind for header, kind in said.kinds.items() if header in table.headers}
    if said.key and not table.headers.keys() >= set(said.key):
        said.key = None


def _apply_option(field: str, wanted: Collection[str], tables: Sequence[Table], problems: list[str]) -> None:
    """To each table that has all those columns."""
    found = {table: [find_column(each, table) for each in wanted] for table in tables if wanted}
    fitting = {table: columns for table, columns in found.items() if all(columns)}
    for table, columns in fitting.items():
        setattr(table.schema.mapping, field, columns)
    if found and not fitting:
        for table in tables:
            columns_of(wanted, table, flag(field), problems)


def _apply(said: TableMapping, table: Table, problems: list[str]) -> None:
    kept = table.schema.mapping
    kept.label = said.label or kept.label
    kept.links = kept.links if said.links is None else said.links
    for field in ("name", "key"):
        if (wanted := getattr(said, field)) is not None:
            setattr(
                kept,
                field,
                columns_of(wanted, table, either(f"the mapping's {field}", flag(field)), problems),
            )
    if said.lists is not None:
        kept.lists = {
            header: separator
            for wanted, separator in said.lists.items()
            for header in columns_of([wanted], table, either("the mapping's list", "the list"), problems)
        }
    for wanted, kind in said.kinds.items():
        for header in columns_of([wanted], table, either("the mapping's", "the chosen column"), problems):
            if kind in _USES:
                problems.append(
                    table.problem(
                        f'the mapping gives "{header}" the kind {kind}. List a name or a link under "name" '
                        'or "links", and leave the kind out.'
                    )
                )
            kept.kinds[header] = kind


def _read_kinds(table: Table) -> None:
    table.schema.label = table.schema.mapping.label or table.schema.label
    for header, kind in table.schema.mapping.kinds.items():
        for sheet in (part.sheet for part in table.parts if header in part.sheet.surveys):
            if kind not in (*_USES, "identifier", sheet.surveys[header].kind):
                sheet.read_as(header, kind)


def find_column(wanted: str, table: Table) -> str | None:
    """`first_name` also finds "First Name"."""
    return wanted if wanted in table.headers else headers.find(list(table.headers), [headers.plain(wanted)])


def columns_of(wanted: Collection[str], table: Table, what: str, problems: list[str]) -> list[str]:
    found = {each: find_column(each, table) for each in wanted}
    for each in (each for each, header in found.items() if header is None):
        problem = what + f' "{each}" is no column of {table}. Its columns are: {listed(table.headers)}.'
        problems.append(table.problem(problem) if table.parts else problem)
    return [header for header in found.values() if header]


def listed(names: Collection[str]) -> str:
    return ", ".join([name[:40] for name in names][:40])
