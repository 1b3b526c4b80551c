"""The library's front door."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Sequence
from math import inf
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Self

from kbqa import ntriples
from kbqa.answering.request import Request
from kbqa.errors import QuestionError
from kbqa.ids import canonical_id
from kbqa.limits import (
    DEFAULT_LIMIT,
    DEFAULT_MIN_CONFIDENCE,
    MAX_LIMIT,
    MAX_OFFSET,
    MAX_QUESTION_LENGTH,
    WARMED_RELATIONS,
    check_range,
)
from kbqa.reply import Reply
from kbqa.store import open_store
from kbqa.store.protocol import GraphInfo, Snapshot

if TYPE_CHECKING:
    from kbqa.answering.answerer import Answerer


class KnowledgeBase:
    """A graph to ask. Nothing is created on disk until triples are loaded into it."""

    def __init__(self, location: str | Path, model: str | Path | None = None) -> None:
        """`model` is a folder written by `kbqa train-model`. By default the shipped model answers."""
        self.location = str(location)
        self.store = open_store(location)
        self._model_folder = None if model is None else Path(model)
        self._answerer: Answerer | None = None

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
    ) -> Reply:
        """Answer, or decline with a reason.

        `reading` is the id of an alternative to answer instead. `context` is that of the last reply, for a
        follow-up. After `timeout` seconds, QueryTimeout is raised.
        """
        _check(question, min_confidence, limit, offset)
        deadline = inf if timeout is None else monotonic() + timeout
        request = Request(min_confidence, limit, offset, reading, context, deadline)
        with self.store.snapshot() as graph:
            return self.answerer(graph).reply(question, graph, request)

    def ask_many(
        self,
        questions: Sequence[str],
        *,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        limit: int = DEFAULT_LIMIT,
    ) -> list[Reply]:
        """The replies that `ask` gives, in order, all from one state of the graph."""
        for question in questions:
            _check(question, min_confidence, limit, 0)
        with self.store.snapshot() as graph:
            answerer, request = self.answerer(graph), Request(min_confidence, limit)
            return [answerer.reply(question, graph, request) for question in questions]

    def warm_up(self, relations: int = WARMED_RELATIONS) -> None:
        """Load the model and encode this many of the commonest relations, as questions otherwise would."""
        with self.store.snapshot() as graph:
            self.answerer(graph).warm_up(graph, relations)
        # A full collection would otherwise walk all of that, and stall a question for a tenth of a second.
        gc.collect()
        gc.freeze()

    def answerer(self, graph: Snapshot) -> Answerer:
        """The pipeline for this snapshot's version."""
        # Imported here, since loading and exporting need no model runtime.
        from kbqa.answering.answerer import Answerer
        from kbqa.models.model import load_model

        answerer = self._answerer
        if answerer is None or answerer.version != graph.version:
            model = answerer.model if answerer else load_model(self._model_folder)
            if answerer:
                gc.unfreeze()  # or the old one would never be freed
            answerer = self._answerer = Answerer(model, graph)
        return answerer

    def info(self) -> GraphInfo:
        with self.store.snapshot() as graph:
            return graph.info()

    def export(self) -> Iterator[str]:
        """Every triple, as a line of N-Triples."""
        with self.store.snapshot() as graph:
            for triple in graph.triples():
                yield ntriples.line(*triple) + "\n"

    def add_alias(self, id: str, alias: str) -> None:
        """Give an entity or a relation another name. It applies from the next question on."""
        self.store.add_alias(canonical_id(id), alias)

    def remove_alias(self, id: str, alias: str) -> None:
        self.store.remove_alias(canonical_id(id), alias)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _check(question: str, min_confidence: float, limit: int, offset: int) -> None:
    if len(question) > MAX_QUESTION_LENGTH:
        raise QuestionError(
            f"The question has {len(question):,} characters. Shorten it to {MAX_QUESTION_LENGTH} or fewer."
        )
    if not question.strip():
        raise QuestionError('The question is empty. Ask something like "Who directed Alien?".')
    try:
        question.encode()
    except UnicodeEncodeError:
        raise QuestionError("The question is not valid Unicode text. Send it as UTF-8.") from None
    check_range("min_confidence", min_confidence, 0, 1, QuestionError)
    check_range("limit", limit, 1, MAX_LIMIT, QuestionError)
    check_range("offset", offset, 0, MAX_OFFSET, QuestionError)
