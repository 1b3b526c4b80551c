"""What a load tells of each table."""

from collections.abc import Sequence

from kbqa.messages import flag
from kbqa_ingest.relational.planning import Plan
from kbqa_ingest.relational.published import Published
from kbqa_ingest.relational.table import Table as LoadTable
from kbqa_ingest.report import LoadedTable, ReadReport, Table, counted


def report_table(plan: Plan, updated: int, published: Published, report: ReadReport) -> None:
    table, match, _ = plan
    for link in table.schema.links:
        if link.dangling and link.relation in plan.pairs:
            report.notices.append(
                f"In {counted(link.dangling, 'row')} of {table}, {' and '.join(link.columns)} refers to no "
                f"row of {link.table}. These keys are kept."
            )
    if match is None:
        assert table.stored
        known = {link.relation for link in table.stored.schema.links}
        for link in (link for link in table.schema.links if link.relation not in known):
            report.notices.append(f"{' and '.join(link.columns)} of {table} now links to {link.table}.")
        return
    fields = dict(table.schema)
    deleted = match.absent if match.intent == "refresh" else 0
    # A replace compares no cells, so a row whose key was stored may well have changed.
    new = table.rows if match.intent == "replace" else match.new
    counts = {"rows": table.rows, "new": new, "updated": updated, "deleted": deleted}
    report.tables.append(LoadedTable.model_validate(fields | counts))
    report_parts(table)
    if not table.stored and match.intent != "replace":
        _notice_lookalike(plan, published)
    for part in table.parts:
        if table.stored and part.number >= len(table.stored.schema.parts):
            part.sheet.reading.notice(f"it is added to {table} as a further part.")
    if match.intent == "append" and not table.schema.key and (equal := table.rows - match.new):
        table.notice(f"{equal:,} of its rows equal stored ones, and are not added again.")


def report_parts(table: LoadTable) -> None:
    for sheet in (part.sheet for part in table.parts):
        fields = dict(table.schema) | {"sheet": sheet.title, "rows": sheet.rows}
        sheet.reading.report.tables.append(Table.model_validate(fields))


def _notice_lookalike(plan: Plan, published: Published) -> None:
    """A new version under a new file name would otherwise be counted twice without a word."""
    table = plan.table
    for schema in (stored.schema for stored in published.tables):
        is_same = {column.header for column in schema.columns} == table.headers.keys()
        if is_same or schema.type.partition(";")[0] == table.schema.type.partition(";")[0]:
            table.notice(
                f'it is loaded as {table}, apart from the stored table "{schema.table}" with the same '
                f"{'columns' if is_same else 'name'}. To update that one, keep its file's name and columns."
            )
            return


def notice_vanished(tables: Sequence[LoadTable]) -> None:
    """A load changes only the tables that it reads, so one that its file no longer has would stay unseen."""
    parts = [(table, each, number) for table in tables for number, each in enumerate(table.schema.parts)]
    readings = {
        table.schema.parts[part.number].name.partition(":")[0]: part.sheet.reading
        for table in tables
        for part in table.parts
    }
    for table, stored, number in parts:
        file, _, title = stored.name.partition(":")
        reading = readings.get(file)
        is_loaded = any(part.number == number for part in table.parts)
        if title and reading and not is_loaded and not reading.options.sheets:
            reading.notice(
                f'it no longer has "{title}", whose stored rows stay in {table}. To drop them, load all your '
                "files with " + flag("replace") + "."
            )
