"""Which of a mention's paths and namesakes become readings."""

from collections.abc import Container
from heapq import nsmallest

from kbqa.linking.links import Link

_PATHS_KEPT = 4
_NAMESAKES_KEPT = 8


def best_known(offer: list[tuple[Link, int]], described: Container[Link]) -> list[tuple[Link, int]]:
    """Those that the rest of the question describes come first."""
    if len(offer) == 1:
        return offer
    return nsmallest(
        _NAMESAKES_KEPT,
        offer,
        key=lambda each: (each[0] not in described, each[0].match, -each[0].prominence),
    )


def leading_places(scores: list[float], margin: float) -> list[int]:
    least = max(scores) - margin
    close = [at for at, score in enumerate(scores) if score > least]
    if len(close) <= _PATHS_KEPT:
        return close
    return sorted(close, key=scores.__getitem__, reverse=True)[:_PATHS_KEPT]
