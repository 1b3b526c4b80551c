"""The library's front door."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from kbqa import ntriples
from kbqa.answering.request import Request
from kbqa.errors import QuestionError
from kbqa.glossary import ATTACHMENT
from kbqa.ids import canonical_id
from kbqa.limits import (
    DEFAULT_LIMIT,
    DEFAULT_MIN_CONFIDENCE,
    DEFAULT_PROCESSES,
    MAX_PROCESSES,
    WARMED_RELATIONS,
    check_question,
    check_range,
)
from kbqa.reply import Reply
from kbqa.store import is_url, open_store
from kbqa.store.protocol import CheckReport, GraphInfo, Snapshot

if TYPE_CHECKING:
    from kbqa.answering.answerer import Answerer
    from kbqa.batches.crew import Crew
    from kbqa.teaching.listing import ListedDefinition, Listing
    from kbqa.teaching.teacher import Answers, Taught, Teacher

_YOUNG_OBJECTS = 20_000


class KnowledgeBase:
    """A graph to ask. Nothing is created on disk until triples are loaded into it."""

    def __init__(
        self, location: str | Path, model: str | Path | None = None, processes: int = DEFAULT_PROCESSES
    ) -> None:
        """`model` is a folder written by `kbqa train-model`. By default the shipped model answers.

        A large batch is shared among this many `processes`, the caller's included.
        """
        check_range("processes", processes, 1, MAX_PROCESSES)
        self.location = str(location)
        self.store = open_store(location)
        self._model_folder = None if model is None else Path(model).absolute()
        self._answerer: Answerer | None = None
        self._processes = processes
        self._whole_location = (
            self.location if is_url(self.location) else str(Path(location).expanduser().absolute())
        )
        self._crew: Crew | None = None

    def ask(
        self,
        question: str,
        *,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
        reading: str | None = None,
        context: str | None = None,
        timeout: float | None = None,
        triples_limit: int | None = None,
        triples_offset: int = 0,
    ) -> Reply:
        """Answer, or decline with a reason.

        `reading` is the id of an alternative to answer instead. `context` is that of the last reply, for a
        follow-up. After `timeout` seconds, QueryTimeout is raised. The last two options page each
        answer's triples.
        """
        check_question(question)
        request = Request.checked(
            min_confidence, limit, offset, reading, context, timeout, triples_limit, triples_offset
        )
        with self.store.snapshot() as graph:
            return self.answerer(graph).reply(question, graph, request)

    def ask_many(
        self,
        questions: Iterable[str],
        *,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
        context: str | None = None,
        timeout: float | None = None,
        triples_limit: int | None = None,
        triples_offset: int = 0,
    ) -> list[Reply]:
        """The replies that `ask` gives, in order, from one state of the graph and within one `timeout`."""
        from kbqa.batches.crew import Crew
        from kbqa.batches.orders import Order, Post

        if isinstance(questions, str):
            raise QuestionError("ask_many takes a list of questions. For one, call ask.")
        questions = list(questions)
        for number, question in enumerate(questions, 1):
            check_question(question, f"Question {number}")
        request = Request.checked(
            min_confidence, limit, offset, None, context, timeout, triples_limit, triples_offset
        )
        post = Post(location=self._whole_location, model=self._model_folder)
        crew = self._crew = self._crew or Crew(post, self._processes - 1)
        with self.store.snapshot() as graph:
            order = Order(version=graph.version, questions=questions, request=request)
            return crew.replies(order, partial(self.answerer(graph).replies, graph=graph, request=request))

    def query(
        self,
        tree: dict[str, Any],
        *,
        now: date | None = None,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
        timeout: float | None = None,
        triples_limit: int | None = None,
        triples_offset: int = 0,
    ) -> Reply:
        """Run a query tree, such as a reply's `tree`. Periods count from `now`, by default today in UTC."""
        request = Request.checked(0, limit, offset, None, None, timeout, triples_limit, triples_offset)
        with self.store.snapshot() as graph:
            return self.answerer(graph).tree_reply(tree, graph, request, now)

    def warm_up(self, relations: int = WARMED_RELATIONS) -> None:
        """Load the model, encode this many of the commonest relations, and read a small graph into memory."""
        with self.store.snapshot() as graph:
            self.answerer(graph).warm_up(graph, relations)
        # A full collection would otherwise walk all of that, and stall a question for a tenth of a second.
        gc.collect()
        gc.freeze()
        # Nearly all that a question makes is freed without the collector, if that is in no hurry.
        youngest, *older = gc.get_threshold()
        gc.set_threshold(youngest and max(youngest, _YOUNG_OBJECTS), *older)

    def answerer(self, graph: Snapshot) -> Answerer:
        """The pipeline for this snapshot's version."""
        # Imported here, since loading and exporting need no model runtime.
        from kbqa.answering.answerer import Answerer
        from kbqa.models.model import load_model

        answerer = self._answerer
        if answerer is None:
            answerer = self._answerer = Answerer(load_model(self._model_folder), graph)
        elif answerer.version != graph.version:
            answerer = self._answerer = answerer.for_version(graph)
        return answerer

    def info(self) -> GraphInfo:
        with self.store.snapshot() as graph:
            return graph.info()

    def export(self) -> Iterator[str]:
        """Every triple, as a line of N-Triples. It ends in a StoreError if any is lost or damaged."""
        with self.store.snapshot() as graph:
            for triple in graph.triples():
                yield ntriples.line(*triple) + "\n"

    def check(self) -> CheckReport:
        """Read the whole knowledge base, and say whether any of it is damaged."""
        return self.store.check()

    def drop(self) -> list[str]:
        """Delete the whole knowledge base from its cluster, for good. Gives the names of its indices."""
        return self.store.drop()

    def teach(
        self,
        question: str,
        *,
        reading: str | None = None,
        answers: Answers | None = None,
        same_as: str | None = None,
        tree: dict[str, Any] | None = None,
        decline: bool = False,
        context: str | None = None,
        timeout: float | None = None,
    ) -> Taught:
        """Correct a question, and its wording about other names, by one of the first five options.

        `answers` are names, ids or values, or rows of them. Only the query that gives them is kept.
        `same_as` is another wording, which is answered rightly.
        """
        request = Request.checked(reading=reading, context=context, timeout=timeout)
        return self.teacher().teach(question, request, answers, same_as, tree, decline)

    def define(
        self, name: str, expression: str, *, reading: str | None = None, timeout: float | None = None
    ) -> ListedDefinition:
        """Name a measure or a set, by a formula or by a question. `reading` picks one of that question's."""
        return self.teacher().define(name, expression, Request.checked(reading=reading, timeout=timeout))

    def add_alias(self, id: str, alias: str) -> None:
        """Give an entity, a type or a relation another name. ^ before a relation reads it backwards."""
        if id.startswith("^"):
            self.teacher().add_alias(alias, target=id)
        else:
            self.store.add_alias(canonical_id(id), alias)

    def add_value_alias(self, value: str, alias: str) -> None:
        self.teacher().add_alias(alias, value=value)

    def remove_alias(self, id: str, alias: str) -> None:
        if id.startswith("^"):
            self.teacher().remove_alias(alias, target=id)
        else:
            self.store.remove_alias(canonical_id(id), alias)

    def remove_value_alias(self, value: str, alias: str) -> None:
        self.teacher().remove_alias(alias, value=value)

    def glossary(self) -> Listing:
        """The corrections, definitions and aliases. Its `as_file` gives what `import_glossary` reads."""
        from kbqa.teaching.listing import listing_of

        with self.store.snapshot() as graph:
            return listing_of(graph)

    def glossary_notices(self) -> list[str]:
        """For after a write: a word on the entries that do not fit the graph, if there are any."""
        with self.store.snapshot() as graph:
            if not (graph.aliases or graph.attachment(ATTACHMENT)):
                return []
            from kbqa.teaching.listing import notices

            return notices(graph)

    def import_glossary(self, content: str | bytes, *, replace: bool = False) -> Listing:
        """Add all of a file's entries or none. `replace` also removes those that it lacks."""
        self.teacher().import_file(content, replace)
        return self.glossary()

    def forget(self, id: str) -> None:
        """Remove an entry of the glossary."""
        self.teacher().remove(id)

    def teacher(self) -> Teacher:
        from kbqa.teaching.teacher import Teacher

        return Teacher(self.store, self.answerer)

    def close(self) -> None:
        crew, self._crew = self._crew, None
        if crew:
            crew.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
