"""Which table each sheet belongs to: a stored one, one that it shares with other parts, or its own."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import NamedTuple
from urllib.parse import urlsplit
from zlib import crc32

from kbqa.ids import TABLE_PREFIX, table_slug
from kbqa.tables import PartSchema, TableSchema
from kbqa_ingest.relational import wording
from kbqa_ingest.relational.published import Published
from kbqa_ingest.relational.table import Block, Part, Table
from kbqa_ingest.sources import without_copy_mark
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.table import StagedSheet

_ROW = "row"
_ALIKE = 0.5
_DEFAULT_TITLES = ("", "sheet", "tabelle", "feuil", "hoja", "foglio", "blad", "planilha", "лист")


class Origin(NamedTuple):
    """Where a sheet is from. A table is known again by this, wherever its file has moved."""

    folder: str
    file: str
    """Without its suffixes. For a server, the name of the database and a hash of its host."""
    title: str | None

    @classmethod
    def of(cls, sheet: StagedSheet) -> "Origin":
        source = sheet.reading.source
        if sheet.reading.report.format == "frame":  # whichever library holds it
            return cls("", "", sheet.title)
        if sheet.reading.report.format == "database":  # a reader of the graph need not learn the host
            url = urlsplit(source.name)
            return cls("", f"{url.path[1:]}@{crc32(url.netloc.encode()):08x}", sheet.title)
        return cls(source.folder, source.stem, sheet.title)

    def names(self) -> tuple[str, str, str]:
        """As a part, from the least exact: "staff (1).csv" is usually a newer "staff.csv"."""
        title = f":{self.title}" if self.title else ""
        whole = self.file + title
        return without_copy_mark(self.file) + title, whole, f"{self.folder}/{whole}"

    @property
    def written(self) -> str:
        """What its author called the table."""
        is_default = wording.without_numbers(self.title or "") in _DEFAULT_TITLES
        return self.title if self.title and not is_default else without_copy_mark(self.file)


def grouped(
    sheets: Sequence[StagedSheet],
    published: Published,
    folders: Mapping[str, str],
    replaces: bool,
    problems: list[str],
) -> list[Table]:
    """Every table that the graph will have. `folders` says where each stored part was loaded from."""
    stored = [Table(each.schema.model_copy(deep=True), each, published.scratch) for each in published.tables]
    if replaces:  # what is not loaded again must not keep a name or an id from the new tables
        stored = [
            _emptied(each)
            for each in _grouped(sheets, stored, published, folders, [])
            if each.stored and each.parts
        ]
    return _grouped(sheets, stored, published, folders, problems)


def _emptied(table: Table) -> Table:
    """With only those of its parts that are loaded."""
    numbers = sorted(part.number for part in table.parts)
    table.schema.parts = [table.schema.parts[number] for number in numbers]
    return Table(table.schema, table.stored, table.scratch)


def _grouped(
    sheets: Sequence[StagedSheet],
    tables: list[Table],
    published: Published,
    folders: Mapping[str, str],
    problems: list[str],
) -> list[Table]:
    origins = [Origin.of(sheet) for sheet in sheets]
    known = {part.name: folders.get(part.name) for table in tables for part in table.schema.parts}
    alike: defaultdict[str, set[Origin]] = defaultdict(set)
    for origin in origins:
        alike[origin.names()[0]].add(origin)
    for sheet, origin in zip(sheets, origins, strict=True):
        name = _part_name(origin, alike[origin.names()[0]], known)
        table = _same_table(sheet, name, tables) or _table_with_other_parts(sheet, name, tables)
        if table is None:
            tables.append(table := Table(_new_schema(sheet, origin, tables), None, published.scratch))
        _add(sheet, name, table, problems)
    for table in tables:
        if not table.parts:
            table.headers = dict.fromkeys(column.header for column in table.schema.columns)
    _label_wordless(tables)
    return tables


def _label_wordless(tables: Sequence[Table]) -> None:
    """The rows of 2024.csv are called rows, unless another table or a column could be meant by that."""
    wordless = [table for table in tables if not any(map(str.isalpha, table.schema.label))]
    if len(wordless) == 1 and not wordless[0].stored:
        taken = [*(table.schema.label for table in tables), *wordless[0].headers]
        if not headers.find(taken, (_ROW, f"{_ROW}s")):
            wordless[0].schema.label = _ROW


def _part_name(origin: Origin, alike: Collection[Origin], known: Mapping[str, str | None]) -> str:
    """No more exact than is needed to tell it from those `alike` in the load, and from the stored.

    `known` has the folder of each stored part, where that is known.
    """
    short, whole, with_folder = origin.names()
    if known.get(whole) == origin.folder and with_folder not in known:
        return whole
    is_shared = any(other != origin and other.file == origin.file for other in alike)
    if is_shared or any(name.endswith(f"/{whole}") for name in known):
        return with_folder
    return whole if len(alike) > 1 or whole in known else short


def _unmarked(name: str) -> str:
    file, colon, title = name.partition(":")
    return without_copy_mark(file) + colon + title


def _columns(table: Table) -> set[str]:
    return set(table.headers or (column.header for column in table.schema.columns))


def _same_table(sheet: StagedSheet, name: str, tables: Sequence[Table]) -> Table | None:
    namesakes = [table for table in tables if any(part.name == name for part in table.schema.parts)]
    best = max(namesakes, key=lambda table: _likeness(sheet.surveys, _columns(table)), default=None)
    return best if best and _likeness(sheet.surveys, _columns(best)) >= _ALIKE else None


def _likeness(some: Collection[str], others: Collection[str]) -> float:
    """The share of the narrower table's columns that the other has. Any table may have an id and a name."""
    telling = [{headers.plain(each) or each for each in side} - {"id", "name"} for side in (some, others)]
    if not all(telling):
        return float(not set(some).isdisjoint(others))
    return len(telling[0] & telling[1]) / min(map(len, telling))


def _table_with_other_parts(sheet: StagedSheet, name: str, tables: Sequence[Table]) -> Table | None:
    if sheet.declared:
        return None
    file = _without_folder(name)
    family = wording.without_numbers(file)
    for table in (table for table in tables if not table.schema.database):
        files = [_without_folder(part.name) for part in table.schema.parts]
        if file in files and _likeness(sheet.surveys, _columns(table)) >= _ALIKE:
            return table
        if family in map(wording.without_numbers, files) and _columns(table) == set(sheet.surveys):
            return table
    return None


def _without_folder(name: str) -> str:
    file, colon, title = name.partition(":")
    return file.rpartition("/")[2] + colon + title


def _new_schema(sheet: StagedSheet, origin: Origin, tables: Sequence[Table]) -> TableSchema:
    written = origin.written
    short = written if sheet.declared else wording.without_date(written)
    taken = {table.schema.table for table in tables}
    names = (
        short,
        written,
        f"{origin.file}.{written}" if origin.file and origin.title == written else written,
    )
    name = next((each for each in names if each not in taken), None)
    label = wording.table_label(short if name == short else written, sheet.surveys)
    types = {table.schema.type for table in tables}
    return TableSchema(
        table=name or next(each for number in count(2) if (each := f"{written} {number}") not in taken),
        label=label,
        type=next(id for number in count(1) if (id := TABLE_PREFIX + table_slug(label, number)) not in types),
        database=(sheet.declared and origin.file) or None,
        name=[],
        key=[],
        columns=[],
    )


def _add(sheet: StagedSheet, name: str, table: Table, problems: list[str]) -> None:
    names = [part.name for part in table.schema.parts]
    number = names.index(name) if name in names else len(names)
    for part in table.parts:
        other = part.sheet.reading.source.name
        is_copy = _unmarked(names[part.number]) == _unmarked(name)
        if is_copy and _digest(part.sheet, table) == _digest(sheet, table):
            return sheet.reading.notice(f"it is skipped, since {other} holds the same rows.")
        if part.number == number:
            message = f"it and {other} are two versions of {table}. Load only one, or rename one."
            return problems.append(str(sheet.reading.error(message)))
    if number == len(names):
        table.schema.parts.append(PartSchema(name=name))
    return table.add_part(sheet, number)


def _digest(sheet: StagedSheet, table: Table) -> object:
    contents = ([Block(cells, Part(sheet, 0, 0), 0).content(sheet.surveys)] for cells in sheet.blocks())
    hashes = table.scratch.table_of("content VARCHAR", contents, "md5_number_lower(content) AS hash")
    return table.scratch.rows(f"SELECT sum(hash) FROM {hashes}")
