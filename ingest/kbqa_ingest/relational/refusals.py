"""Stops a load that could lose or double rows, until the user says what is meant."""

from collections.abc import Iterator

from kbqa.messages import either, flag
from kbqa_ingest.reading import OR_FORCE
from kbqa_ingest.relational.flags import former_flags
from kbqa_ingest.relational.matching import Match
from kbqa_ingest.relational.table import Table
from kbqa_ingest.report import counted

_MANY_ROWS = 100
"""A smaller table may well lose half of its rows."""
_FEW_REPEATS = 2


def refusals(match: Match, force: bool) -> Iterator[str]:
    table = match.table
    if match.intent == "load" and (unclear := list(_unclear(match))):
        yield from unclear
        return
    if match.intent in ("load", "refresh"):
        yield from _repeated(match)
    if match.intent == "refresh" and match.absent and not force:
        yield from _damaged(match)
    stored_rows = table.stored.schema.rows if table.stored else 0
    if match.intent == "replace" and stored_rows and not (table.rows or table.declared.columns or force):
        yield f"it has a header but no rows, and {table} has {stored_rows:,}. Check it" + OR_FORCE
    if table.staying and (change := _change(table)):
        yield (
            f"{change} of {table} would change, which needs all its rows. Load all its files with "
            + flag("refresh")
            + ", or keep it as "
            + either("`kbqa schema` shows it.", "it is.")
        )


def _unclear(match: Match) -> Iterator[str]:
    table, key = match.table, " and ".join(match.table.schema.key)
    if match.absent:
        absent = f"{counted(match.absent, 'stored row')} of {table} {'are' if match.absent > 1 else 'is'}"
        changed = "" if key and not match.absent_released else ", or changed"
        yield (
            f"{absent} absent from it{changed}. It has {counted(table.rows, 'row')}, {match.new:,} new."
            f"{_cause(match)} Use "
            + flag("refresh")
            + " to make the table match it, or "
            + flag("append")
            + " to keep the stored rows and add the new."
        )
    elif clashes := match.clashes():
        yield (
            f"the {key} of {clashes:,} of its {counted(table.rows, 'row')} is already in {table}, from "
            "another file. Use "
            + flag("refresh")
            + " if these are newer versions, or "
            + flag("append")
            + " to keep both."
        )


def _cause(match: Match) -> str:
    table = match.table
    if match.absent_released:
        return " An earlier release stored them, perhaps from another file with these columns."
    if table.stored and table.stored.schema.key != table.schema.key:
        old, new = (" and ".join(each.schema.key) or "content" for each in (table.stored, table))
        return f" They are identified by {old}, and its rows by {new}."
    return ""


def _repeated(match: Match) -> Iterator[str]:
    table = match.table
    if (repeats := match.repeats()) > max(_FEW_REPEATS, table.rows / 2):
        yield (
            f"it would be a new part of {table}, but {repeats:,} of its {table.rows:,} rows are stored from "
            "another. Use "
            + flag("append")
            + " to keep both. If it is a newer version, give it that file's name."
        )


def _damaged(match: Match) -> Iterator[str]:
    """Rows that are absent only since the file is cut off or bad are not meant to go."""
    table = match.table
    going = flag("refresh") + f" would delete {counted(match.absent, 'row')} of {table}"
    for reading in (part.sheet.reading for part in table.parts):
        if fault := reading.fault():
            yield going + ", and " + fault + ". Mend the file" + OR_FORCE
            return
    if not table.rows or match.absent > max(table.rows, _MANY_ROWS):
        yield going + f" and leave {table.rows:,}. Check that the file is whole" + OR_FORCE


def _change(table: Table) -> str | None:
    """What would make the stored rows that stay differ from the loaded ones."""
    assert table.stored
    old, new = table.stored.schema, table.schema
    kept = [(link.columns, link.table, link.references) for link in new.links]
    changes = {
        "the name": old.name != new.name,
        "the key": old.key != new.key,
        "a link": any((link.columns, link.table, link.references) not in kept for link in old.links),
    } | {f'the kind of "{header}"': True for header in former_flags(table)}
    return next((what for what, is_changed in changes.items() if is_changed), None)
