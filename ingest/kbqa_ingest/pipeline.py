"""Reads the sources of one load, one after another, into a single stream of batches."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import nullcontext

import pyarrow as pa

from kbqa.errors import InputError
from kbqa.messages import flag, message_of
from kbqa_ingest.filters import filtered
from kbqa_ingest.history import History
from kbqa_ingest.options import Choice, ReadOptions
from kbqa_ingest.rdf.fragments import Fragments
from kbqa_ingest.readers import Input, find_inputs
from kbqa_ingest.reading import OR_FORMAT, Reading
from kbqa_ingest.rejects import OnReject, Rejects
from kbqa_ingest.relational.first_rows import first_rows
from kbqa_ingest.relational.load import OpenGraph, TableLoad
from kbqa_ingest.report import ReadReport, refuse
from kbqa_ingest.tabular.cells import Cells, Sheet
from kbqa_ingest.tabular.nested import with_inner_tables
from kbqa_ingest.tabular.numbers import NumbersOrThings
from kbqa_ingest.tabular.triples import triple_batches
from kbqa_ingest.versions import Versions

Progress = Callable[[int, int, int], None]
"""Is told the bytes read, the bytes of all files and the triples read so far."""


class Pipeline:
    """`batches` raises whatever must stop the load, so the store never commits it. It also fills `report`."""

    def __init__(
        self,
        sources: Sequence[object],
        options: ReadOptions,
        choice: Choice,
        progress: Progress | None = None,
        on_reject: OnReject | None = None,
        history: History | None = None,
    ) -> None:
        if not sources:
            raise InputError("Name at least one file, folder or graph.")
        if options.forget_name_predicates and choice.intent != "replace":
            raise InputError(
                flag("forget-name-predicates")
                + " changes how the whole graph is read. Add "
                + flag("replace")
                + "."
            )
        self.report = ReadReport()
        self.statements = 0
        self.readings: list[Reading] = []
        self.options, self.intent, self.force = options, choice.intent, choice.force
        self.history = history or History()
        self._progress, self._is_dry_run = progress, choice.is_dry_run
        self._rejects = Rejects(self.report, options.rejects, on_reject)
        self._numbers = NumbersOrThings()
        self._tables = TableLoad(options, choice, self.report, self.history)
        self._fragments = Fragments(self.history, choice.intent)
        self._versions = Versions(self.history, choice.intent)
        self._inputs = find_inputs(sources, options, self.report.notices.append)
        self._problems: list[str] = []
        self._bytes_in_all = sum(each.size for each in self._inputs)
        self._bytes_read = self._bytes_before = 0

    def close(self) -> None:
        for part in (self._rejects, self._numbers, self._tables, self._fragments):
            part.close()

    def batches(self, open_graph: OpenGraph = nullcontext) -> Generator[pa.RecordBatch, None, None]:
        for batch in self._unfiltered(open_graph):
            kept = filtered(batch, self.options)
            self.report.filtered += len(batch) - len(kept)
            self.statements += len(kept)
            self._tell_progress()
            if len(kept):
                yield kept
        if self.intent == "replace" and not self.statements:
            raise InputError("No triple passes the filters, so the graph is not replaced. Widen them.")

    def outdated(self) -> Iterator[pa.RecordBatch]:
        """The stored triples that `batches`, once they are used up, have made untrue."""
        yield from self._tables.outdated

    def note_first_rows(self) -> None:
        self.report.first_rows = [first_rows(table) for table in self._tables.tables if table.parts]

    def save_rejects(self) -> None:
        self._rejects.save()

    def _tell_progress(self) -> None:
        if self._progress:
            self._progress(self._bytes_read, max(self._bytes_read, self._bytes_in_all), self.statements)

    def _unfiltered(self, open_graph: OpenGraph) -> Iterator[pa.RecordBatch]:
        if self.intent == "replace":
            self.history.forget_triples()
        for each in self._inputs:
            try:
                # After a problem the other files are read only for theirs.
                yield from (batch for batch in self._input_batches(each) if not self._problems)
            except InputError as error:
                self._problems.append(message_of(error))
        if self._fragments and not self._problems:
            with nullcontext() if self.intent == "replace" else open_graph() as graph:
                yield from self._fragments.release(graph)
        if not self._problems:
            refusals = self._fragments.refusals + self._versions.settle(open_graph)
            refuse(refusals, self.report, self._problems, self._is_dry_run)
        self._check_for_rows()
        yield from self._tables.batches(open_graph, self._problems)
        yield from self._numbers.release_both_ways() if self.intent == "remove" else self._numbers.release()
        if relations := self._numbers.numbered_relations:
            self.report.notices.append(
                f"The numbers after {', '.join(relations[:5])}{' and others' if relations[5:] else ''} are "
                "read as things, since they are also subjects. If not, use " + flag("value-predicate") + "."
            )

    def _input_batches(self, given: Input) -> Iterator[pa.RecordBatch]:
        with given.open() as source:
            reading = Reading(source, given.options, self.report, self._rejects)
            self.readings.append(reading)
            self._bytes_before, held, count = self._bytes_read, self._held, 0
            for batch in self._versions.watching(self._read(given, reading), reading):
                self._bytes_read = self._bytes_before + source.position
                count += len(batch)
                yield self._fragments.hold(batch, reading)
            self._bytes_read = self._bytes_before + source.size
        if self.intent == "replace":
            reading.refuse_if_cut_off()
        reading.refuse_if_mostly_bad()
        if not count and self._held == held:
            self._found_nothing(source.name)

    @property
    def _held(self) -> int:
        return self._numbers.held + len(self._tables.sheets)

    def _read(self, given: Input, reading: Reading) -> Iterator[pa.RecordBatch]:
        for part in given.read(reading):
            if not isinstance(part, Sheet):
                yield part
            elif part.holds_triples:
                yield from triple_batches(part, reading, self._numbers)
            else:
                for sheet in with_inner_tables(part._replace(blocks=self._watched(part, reading)), reading):
                    self._tables.add(sheet, reading)

    def _watched(self, sheet: Sheet, reading: Reading) -> Iterator[Cells]:
        """A table gives its triples only at the end, but its reading is progress too."""
        for cells in sheet.blocks:
            self._bytes_read = self._bytes_before + reading.source.position
            self._tell_progress()
            yield cells

    def _check_for_rows(self) -> None:
        """Among others a table may be empty. By itself, it is a file that was cut off or misread."""
        sheets = self._tables.sheets
        has_rows = self.statements or self._numbers.held or any(each.rows or each.declared for each in sheets)
        for sheet in sheets if not (has_rows or self.force or self._problems) else ():
            problem = sheet.reading.error("it has a header but no rows. Check the file" + OR_FORMAT)
            self._problems.append(message_of(problem))

    def _found_nothing(self, name: str) -> None:
        if self.intent == "replace":
            raise InputError(f"{name} holds no triples, so the graph is not replaced. Check the file.")
        self.report.notices.append(f"{name} holds no triples.")
