"""What a load, a removal and a dry run report."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import BaseModel, Field, SkipValidation

from kbqa.errors import InputError
from kbqa.tables import TableSchema

WOULD_BE_REFUSED = "The load would be refused. "
"""Starts such a notice of a dry run."""
Worded = Annotated[str, SkipValidation]
"""May be a `Message`, which validation would turn into a plain text."""


class RejectedLine(BaseModel):
    file: str
    line: int
    cause: Worded
    text: str


class Table(TableSchema):
    """One file's or sheet's share of a table."""

    sheet: str | None


class LoadedTable(TableSchema):
    """`rows` counts those that were read."""

    new: int
    updated: int
    """Stored rows that lose a cell or a link, or get another in its place."""
    deleted: int


class FileReport(BaseModel):
    file: str
    format: str = ""
    rejected: int = 0
    tables: list[Table] = []
    sheets: list[str] = Field(default=[], exclude=True)
    """All those of a workbook, or the tables of a database, whether or not they are read."""
    skipped_sheets: list[str] = Field(default=[], exclude=True)
    """Those that are left out unless they are asked for."""


class FirstRows(BaseModel):
    table: str
    files: list[str]
    headers: list[str]
    rows: list[list[str]]
    """Numbers and dates are spelled as they would be stored."""


class ReadReport(BaseModel):
    files: list[FileReport] = []
    tables: list[LoadedTable] = []
    rejected: int = 0
    """Lines that were left out."""
    first_rejected: list[RejectedLine] = []
    rejects_file: str | None = None
    """Holds all of them."""
    filtered: int = 0
    """Triples left out by the language and predicate options."""
    notices: list[Worded] = []
    first_rows: list[FirstRows] = Field(default=[], exclude=True)
    """Only of a dry run."""


class LoadReport(ReadReport):
    triples: int
    """Distinct triples read from the sources."""
    added: int
    removed: int
    """Triples of the rows that were updated or deleted."""
    total: int
    """Triples in the graph afterwards."""
    seconds: float


class RemoveReport(ReadReport):
    removed: int
    total: int


class Preview(ReadReport):
    statements: int
    """Triples read, repeats included."""
    sample: list[str]
    """The first of them, as N-Triples."""


class Refused(InputError):
    """A dry run has failed. `report` has what it had read by then."""

    def __init__(self, message: str, report: ReadReport) -> None:
        super().__init__(message)
        self.report = report


def refuse(reasons: Iterable[str], report: ReadReport, problems: list[str], is_dry_run: bool) -> None:
    """A dry run goes on, to show how the sources are read."""
    if is_dry_run:
        report.notices += [WOULD_BE_REFUSED + reason for reason in reasons]
    else:
        problems += reasons


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
