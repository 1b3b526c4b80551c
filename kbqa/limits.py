"""Limits and defaults of asking, shared by every interface."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

from kbqa.errors import InputError, QuestionError

MAX_QUESTION_LENGTH = 500
MAX_CONTEXT_LENGTH = 2000
DEFAULT_LIMIT = 100
MAX_LIMIT = 1_000_000
MAX_OFFSET = 1_000_000_000
DEFAULT_MIN_CONFIDENCE = 0.7
WARMED_RELATIONS = 500
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
DEFAULT_PROCESSES, MAX_PROCESSES = min(_CORES, 4), 256
"""For a batch. Each takes as much memory as a server's worker."""
DEFAULT_TRIPLES, DEFAULT_TRIPLES_OF_GROUP, MAX_TRIPLES = 200, 20, 10_000
"""Of one answer, on one page."""
MAX_TREE_OPERATORS, MAX_TREE_DEPTH, MAX_TREE_ITEMS = 200, 20, 1000
"""Of a query tree as JSON. Its items are the ids and values that it lists."""
MAX_TREE_TEXT, MAX_TREE_ID = 500, 10_000
MAX_TAUGHT_ANSWERS, MAX_GLOSSARY_BYTES = 10_000, 10_000_000
MAX_LISTED_IN_SPARQL = 10_000
MAX_SPARQL_LENGTH = 2_000_000
"""Subqueries repeat what is around them, so the text can double with each level of a tree."""
MAX_JOINED_ROWS = 30_000_000
"""Of a join in which both sides repeat their keys. Each row takes some tens of bytes."""
TOO_LONG = "Answering took too long. Ask a narrower question or fewer, or raise the time limit."

_watcher = ContextVar[Callable[[], None]]("watcher", default=lambda: None)


class QueryTimeout(QuestionError):
    """A question took longer than its caller allowed."""


@contextmanager
def watched_by(watcher: Callable[[], None]) -> Iterator[None]:
    """Call `watcher` at each of this thread's checkpoints. It may pause the work, or stop it by raising."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def checkpoint() -> None:
    """For any loop that can take long."""
    _watcher.get()()


def check_time(deadline: float) -> None:
    checkpoint()
    if monotonic() > deadline:
        raise QueryTimeout(TOO_LONG)


def check_range(name: str, value: float, least: int, most: int, error: type[InputError] = InputError) -> None:
    if not least <= value <= most:
        raise error(f"{name} is {value}. Give a number from {least} to {most:,}.")


def check_question(question: str, name: str = "The question") -> None:
    if len(question) > MAX_QUESTION_LENGTH:
        raise QuestionError(
            f"{name} has {len(question):,} characters. Shorten it to {MAX_QUESTION_LENGTH} or fewer."
        )
    if not question.strip():
        raise QuestionError(f'{name} is empty. Ask something like "Who directed Alien?".')
    try:
        question.encode()
    except UnicodeEncodeError:
        raise QuestionError(f"{name} is not valid Unicode text. Send it as UTF-8.") from None
