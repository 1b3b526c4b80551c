"""The output of commands. Labels and questions are user text, so control characters are shown, not sent."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from pydantic import BaseModel

# Control characters, line separators, and the marks that reorder the text after them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(line: str = "", *, bold: bool = False, dim: bool = False) -> None:
    """Print one line of a result."""
    typer.secho(printable(line), bold=bold or None, dim=dim or None)


def say_json(result: BaseModel) -> None:
    """Print a result as one line of JSON."""
    typer.echo(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", result.model_dump_json()))


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows with the first column to the left and the others, which hold figures, to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *figures in cells:
        say("  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]))


def notify(message: str) -> None:
    """Print a notice or an error, on standard error."""
    typer.echo("\n".join(map(printable, message.split("\n"))), err=True)
