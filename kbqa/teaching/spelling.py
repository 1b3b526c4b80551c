"""Respells a formula as people write it, with spaces in its labels and = for ==, in Python's syntax."""

import re
from collections.abc import Iterator, Mapping, Sequence

from kbqa.errors import InputError
from kbqa.glossary.wordings import tokens_of
from kbqa.ids import spaced
from kbqa.linking.literals import Found, LiteralKind, literals_in
from kbqa.query.tree import Literal

WHERE = "\n"
"""Parts a type from its conditions."""

_QUOTED = r"""(?<!\w)(?:"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)"""
_PIECE = re.compile(rf"{_QUOTED}|\w+|[<>!=]=|<>|\S")
_SIGN = re.compile(r"[-−+*/](?=[\d.])(?<!\d[-/])")
"""Before a number. It is left to Python, which knows whether it subtracts."""
_SYMBOLS = {
    **{"=": "==", "is": "==", "<>": "!=", "≠": "!=", "is not": "!=", "≤": "<=", "≥": ">="},
    **{"×": "*", "times": "*", "÷": "/", "divided by": "/", "plus": "+", "−": "-", "minus": "-"},
    **{"is after": ">", "after": ">", "is before": "<", "before": "<", "is in": "in", "is not in": "not in"},
    **{"where": WHERE, "and": "and", "or": "or", "not": "not", "in": "in"},
}
_FUNCTIONS = {"average": "avg", "total": "sum"}
_BEFORE_VALUES = ("==", "!=", "in", "not in")
_MAX_LABEL_WORDS = 12
_MAX_LENGTH = 5000

_Key = tuple[str, ...]


class Spelling:
    def __init__(self, identifiers: Mapping[str, str], formulas: Mapping[str, str]) -> None:
        """`identifiers` are by any spelling of a label, and `formulas` by the names that they define."""
        self._identifiers = {_key([label]): identifier for label, identifier in identifiers.items()}
        self._formulas = {_key([name]): (name, text) for name, text in formulas.items()}
        self.used: set[str] = set()
        """The names of the formulas that were put in."""

    def in_python(self, text: str, within: Sequence[str]) -> str:
        """The names that it stands `within` mean only what the graph calls so."""
        written, unknown, is_value = list[str](), list[str](), False
        for typed, python in self._pieces(text, within):
            if not python or (unknown and python.startswith("_")):
                unknown.append(typed)
                continue
            written += [*_of_unknown(unknown, is_value), python]
            goes_on = is_value and (python in ("(", ",") or python[0] in "'\"")
            unknown, is_value = [], python in _BEFORE_VALUES or goes_on
        if len(python := " ".join([*written, *_of_unknown(unknown, is_value)])) > _MAX_LENGTH:
            raise InputError("It is too long, with the definitions that it names put in.")
        return python

    def _pieces(self, text: str, within: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each as it is typed, and in Python. An unknown word has nothing there."""
        pieces, at = [*_PIECE.finditer(text)], 0
        literals = {each.start: each for each in reversed(literals_in(_SIGN.sub(" ", text)))}
        while at < len(pieces):
            rest = [each[0] for each in pieces[at : at + _MAX_LABEL_WORDS]]
            found = literals.get(pieces[at].start())
            count, python = max(self._readings(rest, within), key=lambda each: each[0])
            if found and python in ("", "$", "€", "£", "¥"):
                count = sum(found.start <= each.start() < found.end for each in pieces)
                python = _of_literal(found, text)
            yield " ".join(rest[:count]), python
            at += count

    def _readings(self, pieces: Sequence[str], within: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Of the first pieces, each with how many it takes. Of two as long the first counts."""
        first = pieces[0]
        if first.isidentifier() and pieces[1:2] == ["("] and first.lower() not in _SYMBOLS:
            yield 1, _FUNCTIONS.get(first.lower(), first.lower())
        for count in range(len(pieces), 0, -1):
            if python := _SYMBOLS.get(" ".join(pieces[:count]).lower()) or self._named(
                pieces[:count], within
            ):
                yield count, python
                break
        if len(first) > 1 and first[0] in "\"'“‘":
            yield 1, repr(first[1:-1])
        yield 1, "" if re.match(r"\w", first) else first

    def _named(self, pieces: Sequence[str], within: Sequence[str]) -> str | None:
        if (
            not all(re.fullmatch(r"\w+", each) for each in pieces)
            or pieces[-1].lower() == "the"
            or "".join(pieces).isdigit()
        ):
            return None
        name, formula = self._formulas.get(key := _key(pieces), ("", ""))
        if not formula or key in map(_key, zip(within)):
            return self._identifiers.get(key)
        self.used.add(name)
        python = self.in_python(formula, [*within, name])
        return python if WHERE in python else f"({python})"


def _key(pieces: Sequence[str]) -> _Key:
    return tokens_of(spaced(" ".join(pieces))).texts


def _of_literal(found: Found, text: str) -> str:
    if found.kind <= LiteralKind.YEAR and isinstance(found.value, Literal):
        return found.value.text
    return f"v({text[found.start : found.end]!r})"


def _of_unknown(words: Sequence[str], is_value: bool) -> list[str]:
    """They are a value after = or in, and elsewhere a name that will not be found."""
    return (
        [repr(" ".join(words)) if is_value else f"_{'_'.join(' '.join(words).lower().split())}_"]
        if words
        else []
    )
