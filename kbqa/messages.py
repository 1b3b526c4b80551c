"""Messages that name an option, which each front words in its own way: as a flag, or as a field.

A `Message` is the text for a terminal. Its `parts` are for a front that has no flags. They survive `+` and
`joined`, but not an f-string.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Option:
    """A keyword argument of a load."""

    name: str
    value: str | None = None
    file: str | None = None
    table: str | None = None
    column: str | None = None
    """These three say what it would be given for."""


Parts = tuple[str | Option, ...]


class Message(str):
    parts: Parts

    def __new__(cls, text: str, parts: Iterable[str | Option] = ()) -> Self:
        message = super().__new__(cls, text)
        message.parts = tuple(parts)
        return message

    def __add__(self, other: str) -> "Message":
        return joined("", [self, other])

    def __radd__(self, other: str) -> "Message":
        return joined("", [other, self])


def parts_of(text: str) -> Parts:
    return text.parts if isinstance(text, Message) else (text,)


def message_of(error: BaseException) -> str:
    """`str(error)` would lose the parts."""
    return error.args[0] if error.args and isinstance(error.args[0], Message) else str(error)


def joined(separator: str, texts: Iterable[str]) -> Message:
    pieces = [piece for text in texts for piece in (separator, text)][1:]
    return Message("".join(pieces), [part for piece in pieces for part in parts_of(piece) if part])


def flag(name: str, value: str | None = None) -> Message:
    """`flag("date-order", "dmy")` reads as `--date-order dmy` in a terminal."""
    return Message(f"--{name} {value}" if value else f"--{name}", [Option(name.replace("-", "_"), value)])


def either(in_terminal: str, on_page: str) -> Message:
    """For advice that only someone with a shell, or a program, can follow."""
    return Message(in_terminal, parts_of(on_page))


def about(text: str, **subject: str) -> Message:
    """Says which `file` or `table` the options in the text are meant for."""
    parts = parts_of(text)
    return Message(text, [replace(part, **subject) if isinstance(part, Option) else part for part in parts])
