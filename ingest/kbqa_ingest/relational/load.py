"""The tables of one load. They are held back until all are read, since any may refer to another."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from itertools import chain

import pyarrow as pa

from kbqa.messages import flag
from kbqa.store.protocol import Snapshot
from kbqa_ingest.history import History
from kbqa_ingest.options import Choice, ReadOptions
from kbqa_ingest.reading import Reading, raise_problems
from kbqa_ingest.relational import planning, triples
from kbqa_ingest.relational.columns import describe_columns
from kbqa_ingest.relational.grouping import Origin, grouped
from kbqa_ingest.relational.mapping import read_mapping
from kbqa_ingest.relational.outdated import Changes, Outdated
from kbqa_ingest.relational.overwriting import overwriting_refusals
from kbqa_ingest.relational.planning import Plan
from kbqa_ingest.relational.possible_links import notice_possible_links
from kbqa_ingest.relational.published import Published
from kbqa_ingest.relational.refusals import refusals
from kbqa_ingest.relational.removing import removed_triples
from kbqa_ingest.relational.reporting import notice_vanished, report_parts, report_table
from kbqa_ingest.relational.scratch import Scratch
from kbqa_ingest.relational.table import Table
from kbqa_ingest.report import ReadReport, refuse
from kbqa_ingest.spool import Spool
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import Sheet
from kbqa_ingest.tabular.table import StagedSheet

_NOTES_TITLES = ("notes", "read me", "readme", "about", "info", "instructions", "cover", "contents")

OpenGraph = Callable[[], AbstractContextManager[Snapshot | None]]
"""Gives the graph as it is before the load, if there is one."""


class TableLoad:
    def __init__(self, options: ReadOptions, choice: Choice, report: ReadReport, history: History) -> None:
        self._options, self._choice, self._intent, self._report = options, choice, choice.intent, report
        self._history = history
        self._mapping = read_mapping(options.mapping)
        self._cells = Spool()
        self.sheets: list[StagedSheet] = []
        self.tables: Sequence[Table] = []
        self.outdated = Spool()
        """The stored triples that must go. It is whole once `batches` is used up."""

    def close(self) -> None:
        self._cells.close()
        self.outdated.close()

    def add(self, sheet: Sheet, reading: Reading) -> None:
        staged = StagedSheet(sheet, reading, self._cells)
        for header in [each for each, survey in staged.surveys.items() if not survey.cells]:
            if re.fullmatch(r"column \d+", header):  # from a separator at the end of each line
                del staged.surveys[header]
        if _holds_notes(staged):
            reading.report.skipped_sheets.append(sheet.title or "")
            reading.notice(
                f'the sheet "{sheet.title}" is skipped, since it holds notes. Use '
                + flag("sheet")
                + " to read it."
            )
        elif staged.surveys:
            self.sheets.append(staged)

    def batches(self, open_graph: OpenGraph, problems: list[str]) -> Iterator[pa.RecordBatch]:
        """`problems` has those met so far. They are raised with those of the tables."""
        if not self.sheets:
            return raise_problems(problems)
        with ExitStack() as stack:
            published = Published(stack.enter_context(open_graph()), stack.enter_context(closing(Scratch())))
            folders, replaces = self._history.sources.folders, self._intent == "replace"
            tables = self.tables = grouped(self.sheets, published, folders, replaces, problems)
            planning.identify_rows(tables, self._mapping, self._options, self._intent, problems)
            if self._intent == "remove":
                raise_problems(problems)
                given = [table for table in tables if table.parts]
                yield from removed_triples(given, published)
                for table in given:
                    if not table.stored:
                        describe_columns(table, ())
                    report_parts(table)
                return None
            planning.find_links(tables, problems)
            matches = planning.match_rows(tables, published, self._intent)
            for table, match in matches.items():
                self._refuse(map(table.problem, refusals(match, self._choice.force)), problems)
            raise_problems(problems)
            notice_possible_links(tables, self._choice.is_dry_run)
            if self._intent in ("load", "refresh"):
                notice_vanished(tables)
            for plan in planning.plans_for(tables, matches, published, self._intent):
                yield from filter(len, self._triples(plan, published, problems))
        return raise_problems(problems)

    def _triples(self, plan: Plan, published: Published, problems: list[str]) -> Iterator[pa.RecordBatch]:
        table, match, pairs = plan
        batches = chain(triples.row_triples(table), triples.link_triples(table, pairs))
        changes = Changes()
        if self._intent != "replace" and (match is None or match.has_stored_rows):
            outdated = Outdated(table, match, pairs, published)
            yield from outdated.noting(batches)
            changes = outdated.finish()
            for batch in chain(outdated.batches(), _old_descriptions(plan, published)):
                self.outdated.add(batch)
        else:
            yield from batches
        yield triples.description(table.schema, table.schema.as_stored())
        folders = self._history.sources.folders
        if match:
            self._refuse(overwriting_refusals(match, changes, folders), problems)
        for part in table.parts:
            if folder := Origin.of(part.sheet).folder:
                folders[table.schema.parts[part.number].name] = folder
        report_table(plan, changes.rows, published, self._report)

    def _refuse(self, reasons: Iterable[str], problems: list[str]) -> None:
        refuse(reasons, self._report, problems, self._choice.is_dry_run)


def _holds_notes(sheet: StagedSheet) -> bool:
    if sheet.declared or not sheet.title or sheet.reading.options.sheets or len(sheet.surveys) != 1:
        return False
    (header,) = sheet.surveys
    is_prose = len(header.split()) > 2 or headers.plain(sheet.title) in _NOTES_TITLES
    return is_prose and not headers.is_name_like(header)


def _old_descriptions(plan: Plan, published: Published) -> Iterator[pa.RecordBatch]:
    schema = plan.table.schema
    for text, old in published.descriptions:
        if old.type == schema.type:
            is_outdated = [text != schema.as_stored(), old.label != schema.label]
            yield triples.description(old, text).filter(is_outdated)
