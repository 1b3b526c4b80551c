"""One sheet's rows. They wait on disk while its columns are surveyed, since the last can change a kind."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple, cast

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.tables import ColumnKind
from kbqa_ingest.batches import map_distinct
from kbqa_ingest.reading import Reading
from kbqa_ingest.spool import Spool
from kbqa_ingest.tabular.cells import Sheet, as_text, filled
from kbqa_ingest.tabular.cleaning import data_rows
from kbqa_ingest.tabular.lists import pieces
from kbqa_ingest.tabular.nulls import says_none
from kbqa_ingest.tabular.survey import ColumnSurvey
from kbqa_ingest.tabular.values import Spelling, typed


class Values(NamedTuple):
    texts: pa.Array
    datatypes: pa.Array | str
    rows: pa.Array
    """The row of the block that each is in."""


class StagedSheet:
    def __init__(self, sheet: Sheet, reading: Reading, spool: Spool) -> None:
        self.title, self.declared, self.reading = sheet.title, sheet.declared, reading
        self.rows = 0
        self.surveys = {header: self._survey(header) for header in (sheet.declared or [()])[0]}
        self.lists: set[str] = set()
        """The columns in which a cell may hold several values."""
        self.separators: dict[str, str] = {}
        """For each column whose text cells are lists, what parts their values."""
        self.replacements: dict[str, dict[str, str]] = {}
        """For some columns, the texts that are stored as others."""
        self._separator, self._spool = sheet.separator, spool
        self._spellings: dict[str, Spelling | None] = {}
        first = len(spool)
        for block, _ in data_rows(sheet, reading):
            self._add(block)
        self._places = range(first, len(spool))

    def _survey(self, header: str, kind: str | None = None) -> ColumnSurvey:
        return ColumnSurvey(self.reading.options, header, self.declared is not None, kind)

    def _add(self, block: pa.RecordBatch) -> None:
        if len(block):
            self._spool.add(block)
            self.rows += len(block)
        for header, column in zip(block.schema.names, block.columns, strict=True):
            if header not in self.surveys:
                self.surveys[header] = self._survey(header)
            self.surveys[header].add(filled(column)[0])
            if pa.types.is_list(column.type):
                self.lists.add(header)

    def blocks(self) -> Iterator[pa.RecordBatch]:
        """Their cells are as written. A block of JSON records can lack a column."""
        return map(self._spool.__getitem__, self._places)

    def read_as(self, header: str, kind: str) -> None:
        """For a column whose kind the user has corrected."""
        survey = self.surveys[header] = self._survey(header, kind)
        self._spellings.pop(header, None)
        for block in self.blocks():
            survey.add(filled(column_of(block, header))[0])

    def kind(self, header: str) -> ColumnKind:
        return cast(ColumnKind, (self._spelling(header) or self.surveys[header]).kind)

    def values(self, block: pa.RecordBatch, header: str) -> Values:
        """A cell such as "N/A" gives none, or its row would count among those that have a value."""
        texts, datatypes, rows = values = self._spelled(block, header)
        survey = self.surveys.get(header)
        if not (survey and len(texts)):
            return values
        kept = pc.invert(says_none(texts, survey.kind == "text", survey.has_plus_signs))
        if not kept.false_count:
            return values
        datatypes = datatypes if isinstance(datatypes, str) else datatypes.filter(kept)
        return Values(texts.filter(kept), datatypes, rows.filter(kept))

    def _spelled(self, block: pa.RecordBatch, header: str) -> Values:
        column = column_of(block, header)
        if separator := self.separators.get(header):
            column = map_distinct(column, partial(pieces, separator=separator), pa.list_(pa.string()))
        texts, rows = filled(column)
        if replacements := self.replacements.get(header):
            texts = map_distinct(texts, lambda text: replacements.get(text, text))
        return Values(*typed(texts, self._spelling(header) if len(texts) else None), rows)

    def texts(self, block: pa.RecordBatch, header: str) -> pa.Array:
        """One text a row, as `values` spells it. An empty cell is null."""
        column = column_of(block, header)
        if header in self.lists or header in self.separators:
            return as_text(column)
        texts = self._spelled(block, header).texts
        return pc.replace_with_mask(column, column.is_valid(), texts) if column.null_count else texts

    @cached_property
    def _proven(self) -> set[str]:
        return {evidence for survey in self.surveys.values() if (evidence := survey.evidence)}

    def _spelling(self, header: str) -> Spelling | None:
        def notice(message: str) -> None:
            where = f' of "{self.title}"' if self.title else ""
            self.reading.notice(f'the column "{header}"{where} ' + message)

        if header not in self._spellings:
            self._spellings[header] = self.surveys[header].spelling(self._proven, self._separator, notice)
        return self._spellings[header]


def column_of(block: pa.RecordBatch, header: str) -> pa.Array:
    is_there = block.schema.get_field_index(header) >= 0
    return block[header] if is_there else pa.nulls(len(block), pa.string())
