"""Checks XML before the RDF parser sees it. That parser accepts a cut-off file and expands any entity."""

import re
from typing import IO
from xml.parsers import expat

from kbqa.messages import flag
from kbqa_ingest.options import MAX_NESTING
from kbqa_ingest.reading import Reading

_MAX_ENTITY_LENGTH = 10_000
_ENTITY_REFERENCE = re.compile(r"&([^;&]+);")
_DECLARATION = re.compile(rb"<\?xml\s[^>]*\?>")
_BLOCK_BYTES = 2**20


def checked_xml(reading: Reading) -> IO[bytes]:
    """The document, without the declaration, whose encoding no longer holds once the text is UTF-8."""
    _Checker(reading).check(reading.source.utf8())
    stream = reading.source.utf8()
    if declaration := _DECLARATION.match(stream.peek(200)):
        stream.read(declaration.end())
    return stream


class _Checker:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._depth = 0
        self._entity_lengths: dict[str, int] = {}
        self._parser = expat.ParserCreate("utf-8")
        self._parser.StartElementHandler = self._open_element
        self._parser.EndElementHandler = self._close_element
        self._parser.EntityDeclHandler = self._declare_entity

    def check(self, stream: IO[bytes]) -> None:
        try:
            while block := stream.read(_BLOCK_BYTES):
                self._parser.Parse(block, False)
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise self._reading.error(
                f"not valid XML: {expat.ErrorString(error.code)}. "
                "It may be cut off or, if it is not UTF-8, need " + flag("encoding") + ".",
                error.lineno,
            ) from error

    def _open_element(self, *_: object) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            self._refuse(f"elements are nested more than {MAX_NESTING} deep. Convert it to N-Triples.")

    def _close_element(self, _: str) -> None:
        self._depth -= 1

    def _declare_entity(self, name: str, _: bool, value: str | None, *__: object) -> None:
        if value is None:
            self._refuse(f"the entity {name} refers to another file, which kbqa does not read. Write it out.")
            return
        inner = sum(self._entity_lengths.get(other, 0) for other in _ENTITY_REFERENCE.findall(value))
        self._entity_lengths[name] = len(value) + inner
        if self._entity_lengths[name] > _MAX_ENTITY_LENGTH:
            self._refuse(
                f"the entity {name} expands to over {_MAX_ENTITY_LENGTH:,} characters. Write it out."
            )

    def _refuse(self, problem: str) -> None:
        raise self._reading.error(problem, self._parser.CurrentLineNumber)
