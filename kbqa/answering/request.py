"""The options of one question."""

from math import inf
from time import monotonic
from typing import NamedTuple

from kbqa.errors import QuestionError
from kbqa.limits import DEFAULT_LIMIT, DEFAULT_MIN_CONFIDENCE, MAX_LIMIT, MAX_OFFSET, check_range


class Request(NamedTuple):
    """As `KnowledgeBase.ask` takes them."""

    min_confidence: float = DEFAULT_MIN_CONFIDENCE
    limit: int = DEFAULT_LIMIT
    offset: int = 0
    reading: str | None = None
    context: str | None = None
    deadline: float = inf

    @staticmethod
    def checked(
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
        reading: str | None = None,
        context: str | None = None,
        timeout: float | None = None,
    ) -> "Request":
        check_range("min_confidence", min_confidence, 0, 1, QuestionError)
        check_range("limit", limit, 1, MAX_LIMIT, QuestionError)
        check_range("offset", offset, 0, MAX_OFFSET, QuestionError)
        deadline = inf if timeout is None else monotonic() + timeout
        return Request(min_confidence, limit, offset, reading, context, deadline)
