"""How sources are read. Every option has a default that suits most files."""

import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from kbqa.errors import InputError
from kbqa.ids import is_iri
from kbqa.messages import flag
from kbqa_ingest.formats import SHAPES, SYNTAX_OF, SYNTAX_SUFFIXES

MAX_LINE_BYTES = 8 * 2**20
MAX_NESTING = 100
MAX_JSON_KEYS = 1000
DEFAULT_GRAPH = "default"

Intent = Literal["load", "append", "refresh", "replace", "remove"]
"""What is to become of what the graph holds."""


class Choice(NamedTuple):
    intent: Intent = "load"
    force: bool = False
    """Lets a replace or a refresh delete more than seems to be meant."""
    is_dry_run: bool = False


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keyword arguments of `load`, `remove` and `preview`. docs/reference.md describes each."""

    strict: bool = False
    format: str | None = None
    encoding: str | None = None
    rejects: str | Path | None = None
    base: str | None = None
    graph: str | None = None
    languages: Collection[str] = ()
    predicates: Collection[str] = ()
    skip_predicates: Collection[str] = ()
    name_predicates: Collection[str] = ()
    forget_name_predicates: bool = False
    value_predicates: Collection[str] = ()
    name: Collection[str] = ()
    key: Collection[str] = ()
    mapping: str | Path | dict[str, Any] | None = None
    sheets: Collection[str] = ()
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        self._wrap_single_strings()
        _check_choice(flag("format"), self.format, (*SYNTAX_SUFFIXES, *SHAPES), also=SYNTAX_OF)
        _check_choice(flag("decimal"), self.decimal, ("point", "comma"))
        _check_choice(flag("date-order"), self.date_order, ("dmy", "mdy"))
        _check_encoding(self.encoding)
        if self.separator is not None and not re.fullmatch(r'[^"\r\n]', self.separator):
            raise InputError(
                flag("separator") + f" takes one character, such as ';', not {self.separator!r}."
            )
        if self.base is not None and not is_iri(self.base):
            raise InputError(
                flag("base") + f" takes an absolute IRI, such as http://example.org/, not {self.base!r}."
            )
        if self.graph not in (None, DEFAULT_GRAPH) and not is_iri(self.graph or ""):
            raise InputError(flag("graph") + f" takes a graph's IRI, or {DEFAULT_GRAPH}, not {self.graph!r}.")

    def _wrap_single_strings(self) -> None:
        """`languages="en"` means one language, not the letters e and n."""
        for field in self.__dataclass_fields__.values():
            if field.default == () and isinstance(value := getattr(self, field.name), str):
                object.__setattr__(self, field.name, (value,))


class WithOptions(NamedTuple):
    """A source with options of its own, such as its encoding. They take the place of the load's."""

    source: object
    options: dict[str, Any]


def _check_choice(
    option: str, value: str | None, choices: Collection[str], also: Collection[str] = ()
) -> None:
    if value is not None and value not in choices and value not in also:
        raise InputError(option + f" does not take {value!r}. Choose one of: {', '.join(choices)}.")


def _check_encoding(encoding: str | None) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
    except LookupError:
        raise InputError(
            flag("encoding") + f" {encoding} is unknown. Try utf-8, utf-16, cp1252 or latin-1."
        ) from None
