"""The options of one question."""

from math import inf
from typing import NamedTuple

from kbqa.limits import DEFAULT_LIMIT, DEFAULT_MIN_CONFIDENCE


class Request(NamedTuple):
    """As `KnowledgeBase.ask` takes them."""

    min_confidence: float = DEFAULT_MIN_CONFIDENCE
    limit: int = DEFAULT_LIMIT
    offset: int = 0
    reading: str | None = None
    context: str | None = None
    deadline: float = inf
