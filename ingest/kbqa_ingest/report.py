"""What a load, a removal and a dry run report."""

from pydantic import BaseModel


class RejectedLine(BaseModel):
    file: str
    line: int
    cause: str
    text: str


class Column(BaseModel):
    header: str
    kind: str
    """name, text, number, date or empty."""


class Table(BaseModel):
    sheet: str | None
    rows: int
    name: list[str]
    """The columns that name a row."""
    key: list[str]
    """The columns that identify a row. Empty if its whole content does."""
    columns: list[Column]


class FileReport(BaseModel):
    file: str
    format: str = ""
    rejected: int = 0
    tables: list[Table] = []


class ReadReport(BaseModel):
    files: list[FileReport] = []
    rejected: int = 0
    """Lines that were left out."""
    first_rejected: list[RejectedLine] = []
    rejects_file: str | None = None
    """Holds all of them."""
    filtered: int = 0
    """Triples left out by the language and predicate options."""
    notices: list[str] = []


class LoadReport(ReadReport):
    triples: int
    """Distinct triples read from the sources."""
    added: int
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
