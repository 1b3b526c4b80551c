"""A table's foreign keys, and the rows that they lead to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import quote, unquote

from kbqa.ids import ROW_PREFIX, link_id
from kbqa.messages import either
from kbqa.tables import LinkMapping, LinkSchema
from kbqa_ingest.relational import full_names, wording
from kbqa_ingest.relational.counterparts import within_counterparts
from kbqa_ingest.relational.mapping import columns_of, listed
from kbqa_ingest.relational.scratch import literal
from kbqa_ingest.relational.table import Table
from kbqa_ingest.report import counted

_MAX_TARGETS = 10
"""SQLite accepts a foreign key to a column with repeats. This many rows on average are still linked."""
_MAX_OTHER_COLUMNS = 2


def new_link(columns: Sequence[str], target: Table, references: Sequence[str]) -> LinkSchema:
    return LinkSchema(
        label=wording.link_label(columns, references, target.schema.label),
        columns=list(columns),
        table=target.schema.table,
        references=list(references),
        relation="",
    )


def known_links(table: Table, tables: Sequence[Table], problems: list[str]) -> None:
    """Those that the user gives or the database declares, and those that it had."""
    schema = table.schema
    if schema.mapping.links is not None:
        given = (_mapped(each, table, tables, problems) for each in schema.mapping.links)
        schema.links = list(filter(None, given))
        return
    declared = list(_declared(table, tables))
    names = {each.schema.table for each in tables}
    taken = [link.columns for link in declared]
    kept = [
        link
        for link in schema.links
        if link.columns not in taken
        and link.table in names
        and (not table.is_rewritten or (link.inferred and table.headers.keys() >= set(link.columns)))
    ]
    schema.links = declared + kept


def _mapped(
    said: LinkMapping, table: Table, tables: Sequence[Table], problems: list[str]
) -> LinkSchema | None:
    """A link that an earlier load was given waits while its table or its columns are missing."""
    is_old = table.stored is not None and said in (table.stored.schema.mapping.links or ())
    faults: list[str] = [] if is_old else problems
    target = next((each for each in tables if each.schema.table == said.table), None)
    if target is None:
        names = listed([each.schema.table for each in tables])
        faults.append(
            table.problem(
                either("the mapping links to", "a chosen link leads to")
                + f' "{said.table}". The tables are: {names}.'
            )
        )
        return None
    wanted = said.references or target.schema.key
    columns = columns_of(said.columns, table, either("the mapping's link", "the link"), faults)
    references = columns_of(wanted, target, either("the mapping's reference", "the linked column"), faults)
    is_name = len(said.columns) == 1 and references == target.schema.name
    if not wanted or not (is_name or len(said.columns) == len(wanted)):
        faults.append(
            table.problem(f'the mapping\'s link to {target} needs as many "references" as "columns".')
        )
    elif len(columns) == len(said.columns) and len(references) == len(wanted):
        link = new_link(columns, target, references)
        link.label = said.label or link.label
        return link
    return None


def _declared(table: Table, tables: Sequence[Table]) -> Iterator[LinkSchema]:
    for key in table.declared.foreign_keys:
        sheet = table.parts[0].sheet
        name = table.schema.parts[table.parts[0].number].name.removesuffix(sheet.title or "") + key.table
        having = [each for each in tables if any(part.name == name for part in each.schema.parts)]
        target = max(having, key=lambda each: bool(each.parts), default=None)
        references = key.references or (target.schema.key if target else ())
        if target and len(references) == len(key.columns):
            yield new_link(key.columns, target, references)
        else:
            table.notice(
                f"{' and '.join(key.columns)} of {table} is no link, since {key.table} is not loaded."
            )


def name_links(table: Table) -> None:
    """Gives each its relation. A stored link keeps the one that it has."""
    stored = table.stored.schema.links if table.stored else []
    for link in table.schema.links:
        same = (
            each
            for each in stored
            if (each.columns, each.table, each.label) == (link.columns, link.table, link.label)
        )
        link.relation = link.relation or next((each.relation for each in same), "")
    taken = {link.relation for link in [*stored, *table.schema.links]}
    numbers: Counter[str] = Counter()
    for link in (link for link in table.schema.links if not link.relation):
        while not link.relation or link.relation in taken:
            numbers[link.label] += 1
            link.relation = link_id(link.label, table.slug, numbers[link.label])
        taken.add(link.relation)


def is_junction(table: Table) -> bool:
    """Whether its rows have no name, and only links identify them."""
    schema = table.schema
    linked = list(dict.fromkeys(column for link in schema.links for column in link.columns))
    if schema.name or len({tuple(link.columns) for link in schema.links}) < 2:
        return False
    if schema.key:
        return len(schema.key) > 1 and set(schema.key) <= set(linked)
    return len(table.headers) <= len(linked) + _MAX_OTHER_COLUMNS and table.is_unique(linked)


def resolve(link: LinkSchema, table: Table, target: Table) -> str | None:
    """A scratch table of subject and object. None if the referenced columns repeat too much."""
    scratch, is_full_name = table.scratch, full_names.is_by_full_name(link)
    is_key = sorted(link.references) == sorted(target.schema.key) and not is_full_name
    cells, targets = _cells(link, table, target, is_key)
    if is_full_name or (link.inferred and not is_key and link.references == target.schema.name):
        targets = _without_namesakes(link, table, target, cells, targets)
    elif not is_key:
        sizes = f"SELECT value, count(*) AS size FROM ({targets}) GROUP BY value"
        ((mean,),) = scratch.rows(f"SELECT avg(size) FROM ({cells}) JOIN ({sizes}) USING (value)")
        if mean and mean > _MAX_TARGETS:
            return None
    columns = quote(",".join(link.references), safe="")
    no_row = f"{ROW_PREFIX}{target.slug};{columns}:"
    missing = target.row_prefix if is_key else no_row
    query = f"""
        SELECT own.id AS subject, coalesce(other.id, {literal(missing)} || value) AS object,
            other.id IS NULL AS dangles, value
        FROM ({cells}) AS own LEFT JOIN ({targets}) AS other USING (value)
    """
    parts = target.schema.parts
    if is_key and any(part.keys != "shared" for part in parts):
        # A key means one row, so where it still fits those of several parts it leads to none.
        query = f"""
            SELECT subject, if(count(*) > 1, {literal(no_row)} || value, min(object)) AS object,
                count(*) > 1 OR bool_or(dangles) AS dangles
            FROM ({within_counterparts(query, table, target)}) GROUP BY subject, value
        """
    elif parts[1:] and not is_key:
        query = within_counterparts(query, table, target)
    pairs = scratch.table(f"SELECT subject, object, dangles FROM ({query})")
    link.dangling = scratch.count(f"FROM {pairs} WHERE dangles")
    return pairs


def _cells(link: LinkSchema, table: Table, target: Table, is_key: bool) -> tuple[str, str]:
    """Queries of id and value, for the rows that refer and for those that they may refer to."""
    if full_names.is_by_full_name(link):
        return full_names.link_cells(link, table, target), full_names.spellings(link.references, target.cells)
    references = target.schema.key if is_key else link.references
    columns = [link.columns[link.references.index(each)] for each in references]
    return table.cells(columns), target.cells(references)


def _without_namesakes(link: LinkSchema, table: Table, target: Table, cells: str, targets: str) -> str:
    """A name means one row, so where several have it the link leads to none of them."""
    rows = table.scratch.table(
        f"SELECT *, count(*) OVER (PARTITION BY value) > 1 AS is_shared FROM ({targets})"
    )
    shared = f"FROM ({cells}) WHERE value IN (SELECT value FROM {rows} WHERE is_shared)"
    ((count, example),) = table.scratch.rows(f"SELECT count(*), min(value) {shared}")
    if count:
        (table if table.parts else target).notice(
            f"in {counted(count, 'row')} of {table}, {' and '.join(link.columns)} is a name that several "
            f'rows of {link.table} have, such as "{unquote(example)}". It is linked to none of them. Make '
            "their names differ, or refer to them by a key."
        )
    return f"SELECT id, value FROM {rows} WHERE NOT is_shared"
