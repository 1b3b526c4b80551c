"""Which columns identify a table's rows. Rows are never merged, so a column with repeats is no key."""

from collections.abc import Iterator, Sequence

from kbqa.english import singulars
from kbqa.messages import flag
from kbqa_ingest.relational import wording
from kbqa_ingest.relational.mapping import NO_KEY
from kbqa_ingest.relational.table import Table
from kbqa_ingest.tabular import headers


def choose_key(table: Table) -> None:
    schema = table.schema
    for part in schema.parts if table.is_rewritten else ():
        part.keys = "shared" if part.keys == "none" else part.keys
    if schema.mapping.key is not None:
        schema.key = schema.mapping.key
    elif table.declared.key and _is_key(list(table.declared.key), table):
        schema.key = list(table.declared.key)
    else:
        if not _keeps_stored_key(table):
            schema.key = next(([each] for each in _candidates(table) if _is_key([each], table)), [])
        schema.inferred += ["key"] if schema.key else []


def _keeps_stored_key(table: Table) -> bool:
    """A further part in which it repeats goes without, since the ids of the stored rows spell it."""
    schema = table.schema
    if not schema.key:
        return not table.is_rewritten
    if not table.stored or not table.headers.keys() >= set(schema.key):
        return False
    stored = table.stored.schema.parts
    repeating = table.parts_with_repeats(schema.key)
    if repeating and (
        table.is_rewritten
        or any(part.keys != "none" for number, part in enumerate(stored) if number in repeating)
    ):
        return False
    for number in repeating:
        schema.parts[number].keys = "none"
    return True


def has_doubtful_key(table: Table) -> bool:
    """The `customer_id` of a few orders is unique only by chance."""
    if "key" not in table.schema.inferred:
        return False
    key = table.schema.key[0]
    return headers.plain(key) not in headers.KEYS and not is_own_identifier(key, table)


def check_given_key(table: Table, problems: list[str]) -> None:
    """Where it repeats, the name may still tell the rows apart."""
    schema = table.schema
    if not schema.mapping.key or table.is_unique(schema.key):
        return
    with_name = list(dict.fromkeys([*schema.key, *schema.name]))
    if not table.is_unique(with_name):
        problems.append(
            table.problem(
                f"several rows of {table} have the same {' and '.join(schema.key)}. Add a second "
                + flag("key")
                + " column, or "
                + NO_KEY
                + " to identify rows by their content."
            )
        )
    schema.key = with_name


def drop_chance_key(table: Table, tables: Sequence[Table]) -> None:
    """An inferred key that is one of several links is unique only by chance, as in a small junction table."""
    schema = table.schema
    is_link = any(link.columns == schema.key for link in schema.links) and len(schema.links) > 1
    is_referenced = any(link.table == schema.table for each in tables for link in each.schema.links)
    if "key" in schema.inferred and is_link and not is_referenced and not schema.name:
        schema.key = []
        schema.inferred.remove("key")


def _is_key(columns: list[str], table: Table) -> bool:
    if not table.headers.keys() >= set(columns):
        return False
    is_unique = table.is_unique(columns)
    if not is_unique and (tuple(columns) == table.declared.key or headers.plain(columns[0]) == "id"):
        table.notice(f"several rows of {table} have the same {' and '.join(columns)}, so that is no key.")
    return is_unique


def _candidates(table: Table) -> Iterator[str]:
    """Those that are called after the table or nothing, and then a first column that identifies something."""
    linked = {column for link in table.declared.foreign_keys for column in link.columns}
    columns = [each for each in table.headers if each not in linked and _is_filled(each, table)]
    if bare := headers.find(columns, headers.KEYS):
        yield bare
    yield from (header for header in columns if is_own_identifier(header, table))
    first = next(iter(table.headers), None)
    if first in columns and (headers.is_key(first) or headers.plain(first) in ("code", "ssn", "isbn")):
        yield first


def _is_filled(header: str, table: Table) -> bool:
    sheets = [part.sheet for part in table.parts]
    cells = sum(sheet.surveys[header].cells for sheet in sheets if header in sheet.surveys)
    return 10 * cells >= 9 * table.rows and not any(header in sheet.lists for sheet in sheets)


def is_own_identifier(header: str, table: Table) -> bool:
    """As "order_no" or "OrderID" is in orders, and "stuid" in students."""
    words, label = headers.plain(header).split(), headers.plain(table.schema.label).split()
    if not words or not label:
        return False
    is_apart = words[-1] in wording.ID_WORDS
    stem = "".join(words[:-1]) if is_apart else words[0].removesuffix("id")
    if not stem or not (is_apart or [stem + "id"] == words):
        return False
    is_first = header == next(iter(table.headers))
    is_label = any("".join(label[start:]) in (stem, *singulars(stem)) for start in range(len(label)))
    return is_label or (is_first and wording.abbreviates(stem, label[-1]))
