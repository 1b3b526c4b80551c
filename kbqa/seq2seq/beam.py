"""Beam search over any decoder. It needs no torch."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

State = TypeVar("State")


class Continuation(NamedTuple, Generic[State]):
    log_chance: float
    """Of the whole sequence so far."""
    is_last: bool
    build: Callable[[], State | None]
    """Called only for those that make the beam. None strikes the continuation out."""


Expand = Callable[[Sequence[tuple[float, State]]], Iterable[Continuation[State]]]
"""Gives the likely continuations of a whole beam at once, so that a network can run it as one batch."""


def beam_search(
    start: State, expand: Expand[State], width: int, max_length: int, margin: float = 20.0, grace: float = 0.0
) -> list[tuple[float, State]]:
    """Up to `width` finished sequences, the likeliest first.

    Any that is `margin` nats behind is dropped. A finished one needs no more work, and gets `grace` on top.
    """
    beam, finished = [(0.0, start)], list[tuple[float, State]]()
    for length in range(1, max_length + 1):
        ranked, beam = sorted(expand(beam), key=lambda each: -each.log_chance), []
        for log_chance, is_last, build in ranked:
            leader = max((chance for chance, _ in (*finished[:1], *beam[:1])), default=log_chance)
            is_beaten = len(finished) >= width and log_chance < finished[width - 1][0]
            if len(beam) >= width or is_beaten or log_chance < leader - margin - grace:
                break
            may_go_on = length < max_length and log_chance >= leader - margin
            if (is_last or may_go_on) and (state := build()) is not None:
                (finished if is_last else beam).append((log_chance, state))
                finished.sort(key=lambda each: -each[0])
        if not beam:
            break
    return finished[:width]
