"""A database's tables as sheets, whichever kind of database they come from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import Cells, Declared, ForeignKey, Sheet
from kbqa_ingest.tabular.objects import ObjectColumns

FETCH_ROWS = 8192
_MAX_LISTED = 20

Block = Sequence[Sequence[Any]]
"""Some rows."""


class DatabaseTable(NamedTuple):
    name: str
    declared: Declared
    """As the database spells it."""
    blocks: Callable[[], Iterator[Block]]


def database_sheets(
    tables: Sequence[DatabaseTable], views: Sequence[str], reading: Reading
) -> Iterator[Sheet]:
    """`views` names whatever has no rows of its own. It is never run."""
    if views and not reading.options.sheets:
        reading.notice(f"views and virtual tables are left out: {_listed(views)}.")
    declared = {table.name: table.declared for table in tables}
    links = {name: _sound_foreign_keys(name, declared, reading) for name in declared}
    for table in _chosen(tables, views, reading):
        sound = _with_headers(table.declared._replace(foreign_keys=links[table.name]), declared)
        keys = {*sound.key, *(column for link in sound.foreign_keys for column in link.columns)}
        keys |= _referenced(table.name, links.values(), declared)
        cells = _cells(table, sound.columns, ObjectColumns(table.name, reading, keys), reading)
        yield Sheet(cells, False, title=table.name, declared=sound)


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_LISTED:,} more" if len(names) > _MAX_LISTED else ""
    return ", ".join(names[:_MAX_LISTED]) + more


def _chosen(
    tables: Sequence[DatabaseTable], views: Sequence[str], reading: Reading
) -> Sequence[DatabaseTable]:
    names = reading.report.sheets = [table.name for table in tables]
    if not names:
        raise reading.error("the database has no tables. Check that it is the right one.")
    for wanted in reading.options.sheets:
        if _spelling(wanted, names) is None:
            problem = "is a view, which kbqa does not run" if _spelling(wanted, views) else "is not in it"
            raise reading.error(f'the table "{wanted}" {problem}. Its tables are: {_listed(names)}.')
    chosen = {_spelling(wanted, names) for wanted in reading.options.sheets}
    return [table for table in tables if table.name in chosen or not chosen]


def _spelling(name: str, names: Iterable[str]) -> str | None:
    """SQL ignores the case of names, unless two differ by nothing else."""
    alike = [each for each in names if each.casefold() == name.casefold()]
    return name if name in alike else next(iter(alike), None)


def _sound_foreign_keys(
    table: str, declared: dict[str, Declared], reading: Reading
) -> tuple[ForeignKey, ...]:
    """SQLite accepts a foreign key to a table or column that does not exist."""
    sound = []
    for link in declared[table].foreign_keys:
        if resolved := _resolved(link, declared[table], declared):
            sound.append(resolved)
        else:
            target = f"{link.table} ({', '.join(link.references) or 'its primary key'})"
            reading.notice(
                f"the foreign key of {table} ({', '.join(link.columns)}) refers to {target}, which does not "
                "exist or does not fit. Its cells are kept."
            )
    distinct = list(dict.fromkeys(sound))
    return tuple(dict.fromkeys(_whole(link, distinct, declared[link.table].key) for link in distinct))


def _whole(link: ForeignKey, links: Sequence[ForeignKey], key: tuple[str, ...]) -> ForeignKey:
    """A composite foreign key is often declared column by column, though no one of them picks a row."""
    singles = {(column,) for column in key}
    parts = [each for each in links if each.table == link.table and each.references in singles]
    if link not in parts or sorted(each.references[0] for each in parts) != sorted(key):
        return link
    column_for = {each.references[0]: each.columns[0] for each in parts}
    return ForeignKey(tuple(column_for[column] for column in key), link.table, key)


def _resolved(link: ForeignKey, own: Declared, declared: dict[str, Declared]) -> ForeignKey | None:
    table = _spelling(link.table, declared)
    if table is None:
        return None
    wanted = link.references or declared[table].key
    columns = _spellings(link.columns, own.columns)
    references = _spellings(wanted, declared[table].columns)
    is_whole = len(link.columns) == len(columns) == len(references) == len(wanted)
    return ForeignKey(columns, table, references) if is_whole else None


def _spellings(names: Sequence[str], among: Sequence[str]) -> tuple[str, ...]:
    return tuple(found for name in names if (found := _spelling(name, among)) is not None)


def _with_headers(own: Declared, declared: dict[str, Declared]) -> Declared:
    links = (
        ForeignKey(_headers(link.columns, own), link.table, _headers(link.references, declared[link.table]))
        for link in own.foreign_keys
    )
    return Declared(_headers(own.columns, own), _headers(own.key, own), tuple(links))


def _headers(columns: Sequence[str], table: Declared) -> tuple[str, ...]:
    """A quoted name may be empty or span lines, and a header may not."""
    header_of = dict(zip(table.columns, headers.distinct(table.columns), strict=True))
    return tuple(header_of[column] for column in columns)


def _referenced(table: str, links: Iterable[Sequence[ForeignKey]], declared: dict[str, Declared]) -> set[str]:
    columns = [column for some in links for link in some if link.table == table for column in link.references]
    return set(_headers(columns, declared[table]))


def _cells(
    table: DatabaseTable, names: Sequence[str], objects: ObjectColumns, reading: Reading
) -> Iterator[Cells]:
    for rows in table.blocks():
        columns: dict[str, pa.Array] = {}
        for header, cells in zip(names, zip(*rows, strict=True), strict=True):
            for name, column in objects.convert(header, cells).items():
                is_taken = name in columns or (name != header and name in names)
                columns[f"{name} in {header}" if is_taken else name] = column
        yield Cells(pa.record_batch(columns), np.arange(len(rows)) + reading.lines + 1)
        reading.lines += len(rows)
