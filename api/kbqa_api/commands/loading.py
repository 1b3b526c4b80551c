"""`kbqa load` and `kbqa remove`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import kbqa
import kbqa_ingest
from kbqa.errors import InputError
from kbqa_api.commands.options import JsonOption, KbOption
from kbqa_ingest.options import SHAPES, SYNTAX_SUFFIXES, ReadOptions


def _option(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, show_default=False)


Files = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Files or folders, or - for standard input.")
]
Strict = Annotated[bool, typer.Option("--strict", help="Refuse everything if one line is bad.")]
Format = Annotated[
    str | None,
    _option("--format", "FORMAT", f"Override the guess: {', '.join((*SYNTAX_SUFFIXES, *SHAPES))}."),
]
Encoding = Annotated[str | None, _option("--encoding", "NAME", "The encoding, if not UTF-8, such as cp1252.")]
RejectsFile = Annotated[
    Path | None, _option("--rejects", "FILE", "Where to keep rejected lines, if not in a temporary file.")
]
Base = Annotated[
    str | None, _option("--base", "IRI", "Resolve the relative IRIs of RDF documents against it.")
]
Languages = Annotated[list[str] | None, _option("--language", "TAG", "Keep values in this language only.")]
Predicates = Annotated[
    list[str] | None, _option("--predicate", "ID", "Keep only this predicate, and names. It may end in *.")
]
SkipPredicates = Annotated[
    list[str] | None, _option("--skip-predicate", "ID", "Leave this predicate out. It may end in *.")
]
NamePredicates = Annotated[
    list[str] | None, _option("--name-predicate", "ID", "A predicate that gives names.")
]
ValuePredicates = Annotated[
    list[str] | None, _option("--value-predicate", "ID", "In three columns, a predicate that gives values.")
]
Name = Annotated[list[str] | None, _option("--name", "COLUMN", "The column that names a table's rows.")]
Key = Annotated[list[str] | None, _option("--key", "COLUMN", "The column that identifies a table's rows.")]
Sheets = Annotated[list[str] | None, _option("--sheet", "NAME", "Read only this sheet of a workbook.")]
Separator = Annotated[str | None, _option("--separator", "CHARACTER", "What parts the cells of a line.")]
Decimal = Annotated[str | None, _option("--decimal", "point|comma", "The decimal mark of a table.")]
DateOrder = Annotated[str | None, _option("--date-order", "dmy|mdy", "How a table means 01/02/2024.")]


def load(
    context: typer.Context,
    files: Files,
    kb: Annotated[
        str | None, typer.Option("--kb", envvar="KBQA_KB", metavar="KB", help="The knowledge base to fill.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Swap the whole graph for these files.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show how the files would be read.")] = False,
    strict: Strict = False,
    format: Format = None,
    encoding: Encoding = None,
    rejects: RejectsFile = None,
    base: Base = None,
    languages: Languages = None,
    predicates: Predicates = None,
    skip_predicates: SkipPredicates = None,
    name_predicates: NamePredicates = None,
    value_predicates: ValuePredicates = None,
    name: Name = None,
    key: Key = None,
    sheets: Sheets = None,
    separator: Separator = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    as_json: JsonOption = False,
) -> None:
    """Load triples or tables into a knowledge base, creating it if need be."""
    from kbqa_api.commands.loading_output import progress_bar, show_load, show_preview

    options = _read_options(context)
    if dry_run:
        with progress_bar() as progress:
            preview = kbqa_ingest.preview(*files, replace=replace, progress=progress, **options)
        return show_preview(preview, as_json)
    if kb is None:
        raise InputError("Name the knowledge base with --kb, or pass --dry-run.")
    with kbqa.KnowledgeBase(kb) as knowledge, progress_bar() as progress:
        report = kbqa_ingest.load(knowledge, *files, replace=replace, progress=progress, **options)
    return show_load(report, as_json)


def remove(
    context: typer.Context,
    files: Files,
    kb: KbOption,
    strict: Strict = False,
    format: Format = None,
    encoding: Encoding = None,
    rejects: RejectsFile = None,
    base: Base = None,
    languages: Languages = None,
    predicates: Predicates = None,
    skip_predicates: SkipPredicates = None,
    name_predicates: NamePredicates = None,
    value_predicates: ValuePredicates = None,
    name: Name = None,
    key: Key = None,
    sheets: Sheets = None,
    separator: Separator = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    as_json: JsonOption = False,
) -> None:
    """Take the triples of these files out of a knowledge base."""
    from kbqa_api.commands.loading_output import progress_bar, show_removal

    with kbqa.KnowledgeBase(kb) as knowledge, progress_bar() as progress:
        report = kbqa_ingest.remove(knowledge, *files, progress=progress, **_read_options(context))
    show_removal(report, as_json)


def _read_options(context: typer.Context) -> dict[str, Any]:
    """Those of the command's parameters that are fields of `ReadOptions`, and were given."""
    return {name: value for name in ReadOptions.__dataclass_fields__ if (value := context.params[name])}
