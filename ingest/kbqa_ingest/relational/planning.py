"""Decides, step by step, how the tables of a load lie in the graph. Each step reports all its problems."""

from collections.abc import Sequence
from typing import NamedTuple

from kbqa.ids import COLUMN_PREFIX, column_id
from kbqa.tables import LinkSchema, Mapping
from kbqa_ingest.options import Intent, ReadOptions
from kbqa_ingest.relational import labels, links
from kbqa_ingest.relational.columns import describe_columns
from kbqa_ingest.relational.flags import choose_flags
from kbqa_ingest.relational.inference import infer_links
from kbqa_ingest.relational.keys import check_given_key, choose_key, drop_chance_key
from kbqa_ingest.relational.letter_case import unify_case
from kbqa_ingest.relational.lists import choose_lists
from kbqa_ingest.relational.mapping import apply_mapping
from kbqa_ingest.relational.matching import Match
from kbqa_ingest.relational.names import choose_name
from kbqa_ingest.relational.published import Published
from kbqa_ingest.relational.released import ReleasedRows
from kbqa_ingest.relational.table import Table


class Plan(NamedTuple):
    """For a table that is loaded, or one that is stored and whose links or label change."""

    table: Table
    match: Match | None
    pairs: dict[str, str]
    """For the relation of each link that is written, a scratch table of subject and object."""


def identify_rows(
    tables: Sequence[Table], mapping: Mapping, options: ReadOptions, intent: Intent, problems: list[str]
) -> None:
    labels.unqualify(tables)
    apply_mapping(mapping, options, tables, problems)
    for table in (table for table in tables if table.parts):
        has_all_parts = len(table.parts) == len(table.schema.parts)
        table.is_rewritten = not (table.stored and table.stored.schema.rows) or (
            intent in ("refresh", "replace") and has_all_parts
        )
        table.schema.inferred = []
        choose_key(table)
        choose_name(table)
        check_given_key(table, problems)
        choose_lists(table, tables)
        choose_flags(table)


def find_links(tables: Sequence[Table], problems: list[str]) -> None:
    loaded = [table for table in tables if table.parts]
    for table in loaded:
        links.known_links(table, tables, problems)
    infer_links(tables)
    for table in tables:
        links.name_links(table)
    for table in (table for table in loaded if table.is_rewritten):
        drop_chance_key(table, tables)
        table.schema.junction = links.is_junction(table)


def match_rows(tables: Sequence[Table], published: Published, intent: Intent) -> dict[Table, Match]:
    matches = {table: Match(table, intent, published) for table in tables if table.parts}
    released = ReleasedRows(published)
    for match in matches.values():
        match.claim(released)
    for match in matches.values():
        match.claim_lookalikes(released)
        match.settle()
    return matches


def plans_for(
    tables: Sequence[Table], matches: dict[Table, Match], published: Published, intent: Intent
) -> list[Plan]:
    by_name = {table.schema.table: table for table in tables}
    plans = [Plan(table, matches.get(table), _resolved(table, by_name, matches)) for table in tables]
    claimed = {column.relation for table in tables for column in table.schema.columns if column.relation}
    # These hold the cells of rows in format 1, so they are free only for a table that takes such rows over.
    released = {id for id in published.relations if id.startswith(COLUMN_PREFIX) and intent != "replace"}
    for table, match, _ in (plan for plan in plans if plan.match or plan.pairs):
        own = set(map(column_id, table.headers)) if match and match.released else set()
        describe_columns(table, claimed | (released - own))
        claimed |= {column.relation for column in table.schema.columns if column.relation}
        if table.parts:
            unify_case(table, published)
    labels.qualify(tables)
    return [plan for plan in plans if plan.match or plan.pairs or _is_relabelled(plan.table)]


def _is_relabelled(table: Table) -> bool:
    return table.stored is not None and table.stored.schema.label != table.schema.label


def _resolved(table: Table, tables: dict[str, Table], matches: dict[Table, Match]) -> dict[str, str]:
    pairs = {}
    for link in [link for link in table.schema.links if link.table in tables]:
        target = tables[link.table]
        if not _may_change(link, table, matches.get(target)):
            continue
        if found := links.resolve(link, table, target):
            pairs[link.relation] = found
        elif table.parts:
            table.schema.links.remove(link)
            table.notice(
                f"{' and '.join(link.columns)} of {table} is no link, since many rows of {link.table} have "
                f"the same {' and '.join(link.references)}. Its cells are kept."
            )
    return pairs


def _may_change(link: LinkSchema, table: Table, target: Match | None) -> bool:
    """A stored table's link does if it is new, or if rows that it leads to may have come or gone."""
    if table.parts:
        return table.headers.keys() >= set(link.columns)
    assert table.stored
    if link not in table.stored.schema.links:
        return True
    return target is not None and bool(link.dangling or (target.absent and target.intent == "refresh"))
