"""Makes entries of what a glossary's file says. Those that do not fit the graph are kept, and reported."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from kbqa.answering.answerer import Answerer
from kbqa.answering.request import Request
from kbqa.errors import InputError, Unanswerable
from kbqa.glossary.entries import Correction, Definition, Document
from kbqa.glossary.templates import Template, slot_places
from kbqa.limits import check_question
from kbqa.store.protocol import Snapshot
from kbqa.teaching import aliasing, defining
from kbqa.teaching.correcting import Corrector
from kbqa.teaching.expected import Expected
from kbqa.teaching.files import GlossaryFile, WrittenCorrection, WrittenDefinition

_Written = TypeVar("_Written")
_Entry = TypeVar("_Entry")


def entries_of(
    file: GlossaryFile, known: Sequence[Definition], answerer: Answerer, graph: Snapshot
) -> Document:
    """A file's formulas may name each other and the `known` ones. Its corrections may use all its words."""
    aliases = [
        *_each("aliases", file.aliases, lambda each: aliasing.checked(each.name, each.target, each.value))
    ]
    known = [*known, *file.definitions]
    definitions = [
        *_each("definitions", file.definitions, lambda each: _definition(each, known, answerer, graph))
    ]
    stored = answerer.glossary.document
    words = Document(definitions=[*stored.definitions, *definitions], aliases=[*stored.aliases, *aliases])
    knowing = answerer.with_glossary(words)
    corrections = [*_each("corrections", file.corrections, lambda each: _correction(each, knowing, graph))]
    return Document(corrections=corrections, definitions=definitions, aliases=aliases)


def _each(kind: str, written: Sequence[_Written], make: Callable[[_Written], _Entry]) -> Iterator[_Entry]:
    for number, each in enumerate(written, 1):
        try:
            yield make(each)
        except (InputError, Unanswerable) as error:
            raise InputError(f"In {kind}, entry {number}: {error} Nothing was imported.") from None


def _definition(
    written: WrittenDefinition, known: Sequence[Definition], answerer: Answerer, graph: Snapshot
) -> Definition:
    defining.check_name(written.name)
    if not written.expression:
        return Definition(name=written.name, tree=written.tree)
    executor = answerer.executor(answerer.view(graph))
    try:
        return defining.by_formula(
            written.name, written.expression, known, answerer.parser(executor).schema, executor
        )
    except InputError:
        for stored in answerer.glossary.document.definitions:
            if (stored.name, stored.expression) == (written.name, written.expression):
                return stored
        if defining.is_stale(written, executor):  # it was exported, and is no typing error
            return Definition(**written.model_dump())
        raise


def _correction(written: WrittenCorrection, answerer: Answerer, graph: Snapshot) -> Correction:
    """Its slots are found again if they are left out, or if an edit has outdated them."""
    check_question(written.question)
    given = Correction(**{**written.model_dump(), "slots": written.slots or []})
    if written.slots is not None and not written.answers:
        with suppress(InputError):
            slot_places(given)
            return Template(given, answerer.executor(graph)).correction
    try:
        return _made_again(written, answerer, graph).model_copy(update={"trained": written.trained})
    except InputError:
        if written.answers:
            raise
        slot_places(given)
        return given


def _made_again(written: WrittenCorrection, answerer: Answerer, graph: Snapshot) -> Correction:
    corrector = Corrector(written.question, answerer, graph, Request())
    if written.answers:
        return corrector.by_answers(Expected(written.answers))
    return corrector.declining() if written.decline else corrector.by_tree(written.tree)
