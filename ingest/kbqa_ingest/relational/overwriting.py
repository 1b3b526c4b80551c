"""Stops a load that would overwrite rows with other records that merely have their keys."""

from collections.abc import Iterator, Mapping

from kbqa.messages import flag
from kbqa_ingest.batches import RDFS_LABEL
from kbqa_ingest.relational.grouping import Origin
from kbqa_ingest.relational.keys import has_doubtful_key
from kbqa_ingest.relational.mapping import NO_KEY
from kbqa_ingest.relational.matching import Match
from kbqa_ingest.relational.outdated import Changes
from kbqa_ingest.relational.table import Part, Table
from kbqa_ingest.report import counted


def overwriting_refusals(match: Match, changes: Changes, folders: Mapping[str, str]) -> Iterator[str]:
    """`folders` says where each stored part was loaded from."""
    table = match.table
    if not changes.rows or match.intent not in ("load", "append"):
        return
    is_confirmed = match.intent == "append" and table.schema.mapping.key
    if refusal := _by_doubtful_key(match, changes.rows):
        yield table.problem(refusal)
    elif table.stored and table.schema.key and not (match.released or is_confirmed):
        for part in table.parts:
            if refusal := _by_other_records(match, part, changes.cells, folders):
                yield part.sheet.reading.placed(refusal)


def _by_doubtful_key(match: Match, updated: int) -> str | None:
    """No row is overwritten on a guess if --append says that rows are new, or if they are dated events."""
    table = match.table
    are_events = match.intent == "load" and not table.schema.name and table.has_dates
    if not has_doubtful_key(table) or (match.intent != "append" and not are_events):
        return None
    key = table.schema.key[0]
    return (
        ("it" if are_events else flag("append"))
        + f" would overwrite {counted(updated, 'row')} of {table} with the same {key}. "
        "If that identifies a row, use "
        + flag("key", key)
        + ". If not, load all the rows with "
        + flag("refresh")
        + ", and "
        + NO_KEY
        + "."
    )


def _by_other_records(match: Match, part: Part, cells: str, folders: Mapping[str, str]) -> str | None:
    """A sign counts if it holds for most of the rows whose keys are stored."""
    table = match.table
    # A refresh would delete the rows that a file of corrections lacks.
    update = flag("append") if match.absent else flag("refresh")
    for header in table.schema.key if match.absent else ():
        update += " " + flag("key", header)
    assert table.stored
    rows = f"SELECT id FROM {table.ids} WHERE part = {part.number}"
    matched = table.scratch.count(f"{rows} INTERSECT SELECT id FROM {table.stored.members}")
    for sign, ids in _signs(table, part, cells, folders):
        if 2 * (count := table.scratch.count(f"{rows} INTERSECT ({ids})")) > matched:
            return (
                f"it would overwrite {counted(count, 'row')} of {table} with the same "
                f"{' and '.join(table.schema.key)}, and {sign}. If it is a newer version, use "
                + update
                + ". To keep both, put a number after its name, and use "
                + flag("append")
                + "."
            )
    return None


def _signs(table: Table, part: Part, cells: str, folders: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each way in which rows may look like other records, with a query of their ids."""
    assert table.stored
    schema, origin, changed = table.schema, Origin.of(part.sheet), f"SELECT id FROM {cells}"
    if schema.name and schema.name == table.stored.schema.name and table.headers.keys() >= set(schema.name):
        yield "their names differ", _renamed(table, cells)
    elif part.sheet.reading.is_unnamed:
        yield "it has no name to show that it is the same table", changed
    # Two files may each number their rows, but do not share codes such as "AB-12" by chance.
    if not schema.name and "key" in schema.inferred and table.kind(schema.key[0]) == "number":
        most = max(1, (len(part.sheet.surveys) - len(schema.key)) // 2)
        yield "most of their cells differ", f"{changed} GROUP BY id HAVING count(*) > {most}"
    folder = folders.get(schema.parts[part.number].name, origin.folder)
    if folder != origin.folder and not part.sheet.reading.is_unnamed:
        yield f'they came from another folder, "{folder}"', changed


def _renamed(table: Table, cells: str) -> str:
    """A name that only changes its case, or gains or loses a part, is still the same."""
    assert table.stored
    return f"""
        SELECT id FROM {table.ids} JOIN {table.names} AS new USING (row)
        JOIN ({table.stored.names()}) AS old USING (id)
        WHERE id IN (SELECT id FROM {cells} WHERE relation = '{RDFS_LABEL}') GROUP BY id
        HAVING NOT bool_or(
            contains(lower(new.value), lower(old.value)) OR contains(lower(old.value), lower(new.value)))
    """
