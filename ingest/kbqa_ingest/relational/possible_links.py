"""Tells of columns that may be foreign keys, where neither their names nor their values prove it."""

from collections import defaultdict
from collections.abc import Sequence

from kbqa.messages import Message, Option, either, joined
from kbqa_ingest.relational.evidence import Column
from kbqa_ingest.relational.inference import may_link, rows_of, unlinked_columns
from kbqa_ingest.relational.overlap import Overlap, Samples, all_values
from kbqa_ingest.relational.table import Table

_MAX_TARGET_ROWS = 100_000
"""A notice is not worth a further pass over a larger table."""
_ENOUGH_VALUES = 10
_SHOWN = 3


def notice_possible_links(tables: Sequence[Table], is_preview: bool) -> None:
    """A mapping's links are final, except in a preview, where they are chosen one by one."""
    sources = [
        column
        for table in tables
        if table.parts and table.is_rewritten and (is_preview or table.schema.mapping.links is None)
        for column in unlinked_columns(table)
        if column.identifies and not (column.is_key or column.is_name or column.is_own)
    ]
    if sources:
        for source, targets in _targets(sources, tables).items():
            source.table.notice(_advice(source, targets[:_SHOWN]))


def _targets(sources: Sequence[Column], tables: Sequence[Table]) -> dict[Column, list[Table]]:
    """The smallest first, since it is the least likely to have the values by chance."""
    samples, found = Samples(sources, sources[0].table.scratch), defaultdict(list)
    for target in sorted(tables, key=rows_of):
        if len(target.schema.key) == 1 and rows_of(target) <= _MAX_TARGET_ROWS:
            for source, overlap in samples.overlaps(all_values(target, target.schema.key)).items():
                if source.table is not target and may_link(source.table, target) and _fits(overlap, target):
                    found[source].append(target)
    return found


def _fits(overlap: Overlap, target: Table) -> bool:
    """The codes 1 to 3 are among the keys of any long table."""
    is_spread = overlap.found >= min(_ENOUGH_VALUES, rows_of(target) / 10)
    return overlap.is_nearly_whole and overlap.found > 1 and is_spread


def _advice(source: Column, targets: Sequence[Table]) -> str:
    names = [each.schema.table for each in targets]
    buttons = [Message("", [Option("link", name, column=source.header)]) for name in names]
    return (
        f"{source.header} of {source.table} is no link, though its values are keys of "
        f"{' and of '.join(names)}. If it refers to those rows, "
        + either(
            'add it to the table\'s "links" in a --mapping.',
            "choose " + joined(" or ", buttons) + " in the preview.",
        )
    )
