"""What the scripts that measure on question files share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from kbqa import KnowledgeBase
from kbqa_ingest import load

ONE_FACT = ("fact", "inverse", "name")


def graph_files(files: Iterable[Path]) -> list[Path]:
    """A set's files, less those with its questions."""
    return [file for file in files if ".jsonl" not in file.suffixes]


@contextmanager
def loaded(files: Iterable[Path]) -> Iterator[KnowledgeBase]:
    with TemporaryDirectory() as scratch, KnowledgeBase(Path(scratch, "kb")) as kb:
        load(kb, *graph_files(files))
        yield kb


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def print_header(columns: Sequence[str]) -> None:
    print_row(columns)
    print("|---" * len(columns) + "|")


def print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)
