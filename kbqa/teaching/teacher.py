"""Every change to a knowledge base's glossary. The slow work is done first, and merged under the lock."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from pydantic import BaseModel, Field

from kbqa.answering.answerer import Answerer
from kbqa.answering.request import Request
from kbqa.errors import InputError, Unanswerable
from kbqa.glossary.entries import Correction, Definition, Document, stored_document
from kbqa.limits import check_question
from kbqa.reply import Reply
from kbqa.store.protocol import Snapshot, Store
from kbqa.teaching import aliasing, defining, importing, proposals
from kbqa.teaching.correcting import Corrector, Undecided, with_corrections
from kbqa.teaching.expected import Expected
from kbqa.teaching.files import read_file
from kbqa.teaching.listing import ListedCorrection, ListedDefinition, Lister
from kbqa.teaching.proposals import Proposal, SeveralReadings

Answers = Sequence[str] | Sequence[Sequence[str | None]]


class Taught(BaseModel):
    correction: ListedCorrection
    reply: Reply = Field(description="The one that the question now gets.")
    replaced: list[ListedCorrection] = Field(description="The earlier ones whose place it has taken.")


class UnknownEntry(InputError):
    """The glossary has no entry with this id."""


class Teacher:
    def __init__(self, store: Store, answerer: Callable[[Snapshot], Answerer]) -> None:
        self._store, self._answerer = store, answerer

    def teach(
        self,
        question: str,
        request: Request,
        answers: Answers | None,
        same_as: str | None,
        tree: object,
        decline: bool,
    ) -> Taught:
        check_question(question)
        if sum(each is not None for each in (request.reading, answers, same_as, tree)) + decline != 1:
            raise InputError(
                "Give one of: a reading, the answers, another wording, a tree, or that it is to be declined."
            )
        asking = request._replace(reading=None)
        with self._store.snapshot() as graph, _as_input_errors():
            answerer = self._answerer(graph)
            corrector = Corrector(question, answerer, graph, asking)
            if request.reading is not None:
                correction = proposals.proposed(
                    self._store, question, request.reading
                ) or corrector.by_reading(request.reading)
            elif answers is not None:
                correction = self._by_answers(question, corrector, Expected.of(answers), graph)
            elif same_as is not None:
                check_question(same_as, "The other wording")
                correction = corrector.by_wording(same_as)
            else:
                correction = corrector.declining() if decline else corrector.by_tree(tree)
            draft = with_corrections(answerer.glossary.document, [correction], answerer, graph)
            reply = answerer.with_glossary(draft).reply(question, graph, asking)
            if correction.key not in reply.taught:
                raise InputError(
                    reply.reason
                    or "This follow-up would still be read in another way. Teach it as a whole question."
                )
            kept = {*map(id, draft.corrections)}
            replaced = [each for each in answerer.glossary.document.corrections if id(each) not in kept]
            listed, *earlier = map(Lister(graph).correction, [correction, *replaced])
        self.add(Document(corrections=[correction]))
        return Taught(correction=listed, reply=reply, replaced=earlier)

    def define(self, name: str, expression: str, request: Request) -> ListedDefinition:
        defining.check_name(name)
        check_question(expression, "The expression")
        with self._store.snapshot() as graph, _as_input_errors():
            definition = self._definition(name.strip(), expression.strip(), request, graph)
            listed = Lister(graph).definition(definition)
        self.add(Document(definitions=[definition]))
        return listed

    def add_alias(self, name: str, target: str | None = None, value: str | None = None) -> None:
        alias = aliasing.checked(name, target, value)
        with self._store.snapshot() as graph:
            if problem := Lister(graph).alias(alias).problem:
                raise InputError(problem)
        self.change(lambda glossary, _: glossary.model_copy(update={"aliases": [*glossary.aliases, alias]}))

    def remove_alias(self, name: str, target: str | None = None, value: str | None = None) -> None:
        self.remove(aliasing.checked(name, target, value).key)

    def import_file(self, content: str | bytes, replace: bool) -> None:
        file = read_file(content)
        with self._store.snapshot() as graph:
            answerer = self._answerer(graph)
            known = [] if replace else answerer.glossary.document.definitions
            new = importing.entries_of(file, known, answerer, graph)
        self.add(new, replace)

    def remove(self, id: str) -> None:
        self.change(lambda glossary, _: _without(glossary, id))

    def add(self, new: Document, replace: bool = False) -> None:
        self.change(lambda glossary, graph: self._merged(Document() if replace else glossary, new, graph))

    def change(self, changed: Callable[[Document, Snapshot], Document]) -> None:
        """`changed` gets the latest glossary, with all its aliases."""
        self._store.amend(
            lambda graph: aliasing.amendment(
                changed(aliasing.whole(stored_document(graph), graph), graph), graph
            )
        )

    def _merged(self, glossary: Document, new: Document, graph: Snapshot) -> Document:
        answerer, definitions = self._answerer(graph), glossary.definitions
        if new.definitions:
            executor = answerer.executor(answerer.view(graph))
            definitions = defining.with_definitions(
                definitions, new.definitions, answerer.parser(executor).schema, executor
            )
        corrections = with_corrections(glossary, new.corrections, answerer, graph).corrections
        return Document(
            corrections=corrections, definitions=definitions, aliases=[*glossary.aliases, *new.aliases]
        )

    def _by_answers(
        self, question: str, corrector: Corrector, expected: Expected, graph: Snapshot
    ) -> Correction:
        try:
            return corrector.by_answers(expected)
        except Undecided as error:
            ids = proposals.propose(self._store, question, error.corrections)
            raise SeveralReadings([*map(Proposal, ids, map(Lister(graph).asks, error.corrections))]) from None

    def _definition(self, name: str, text: str, request: Request, graph: Snapshot) -> Definition:
        """What is no formula is asked as a question."""
        answerer = self._answerer(graph)
        executor = answerer.executor(answerer.view(graph))
        schema, fault = answerer.parser(executor).schema, None
        if request.reading is None:
            try:
                return defining.by_formula(
                    name, text, answerer.glossary.document.definitions, schema, executor
                )
            except InputError as error:
                if defining.looks_like_formula(text):
                    raise
                fault = error
        reply = answerer.reply(text, graph, request._replace(limit=1))
        tree = reply.tree or (
            reply.reading and Corrector(text, answerer, graph, request).by_reading(reply.reading.id).tree
        )
        if not tree:
            reason = reply.reason or "It has no query."
            raise InputError(f"As a formula: {fault} As a question: {reason}" if fault else reason)
        return defining.by_tree(name, tree, schema, executor)


def _without(glossary: Document, id: str) -> Document:
    names = [each.name for each in glossary.definitions if each.key == id]
    for other in glossary.definitions:
        if id in (Definition(name=name).key for name in other.uses) and names:
            raise InputError(
                f'"{other.name}" is defined by "{names[0]}". Remove that first, or define it again.'
            )
    rest = Document(
        corrections=[each for each in glossary.corrections if each.key != id],
        definitions=[each for each in glossary.definitions if each.key != id],
        aliases=[each for each in glossary.aliases if each.key != id],
    )
    if dict(rest) == dict(glossary):
        raise UnknownEntry("The glossary has no such entry. It may have been removed or replaced already.")
    return rest


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except Unanswerable as reason:
        raise InputError(str(reason)) from None
