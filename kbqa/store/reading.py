"""The orders and limits that make every store give the same results."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TypeVar

from kbqa import names
from kbqa.store.protocol import NameMatch, Node, NodeKind, Reached, Step

KINDS = tuple(NodeKind)
BLOCKS_A_READ = 64
MAX_ROUTES = 20
MAX_MEDIATORS = 200
MAX_WORDED_NAMES = 1024
"""How many of one node's names can be found by their words."""

Route = tuple[int, ...]
_Item = TypeVar("_Item")


def in_pages(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    rest = iter(items)
    while page := list(islice(rest, size)):
        yield page


def rank(node: Node) -> tuple[int, str, str, str]:
    return -node.prominence, node.term.text, node.term.datatype or "", node.term.language or ""


def first_ranked(nodes: Iterable[Node], limit: int) -> list[Node]:
    return sorted(nodes, key=rank)[:limit]


def page_of(ends: Iterable[Node], routes: Mapping[int, list[Route]], limit: int, offset: int) -> Reached:
    """One page, from all the ends of a path and the routes to each."""
    page = first_ranked(ends, offset + limit)[offset:]
    return Reached(page, len(routes), {node.key: sorted(routes[node.key])[:MAX_ROUTES] for node in page})


def are_words(words: Sequence[str]) -> bool:
    return bool(words) and all(word.rstrip("+#").isalnum() for word in words)


def holds_prefix(name: str, wanted: Sequence[str]) -> bool:
    """Whether the name has all these words, of which the last may be cut short."""
    own = names.words(name)
    return any(word.startswith(wanted[-1]) for word in own) and all(word in own for word in wanted[:-1])


def by_prominence(matches: Iterable[NameMatch]) -> list[NameMatch]:
    return sorted(matches, key=lambda match: (-match.prominence, match.name))


def onward_steps(
    code: int, mediators: Iterable[Iterable[tuple[int, int]]], steps: Mapping[int, Step]
) -> dict[Step, int]:
    """Sum the (step code, count) pairs of the mediators that `code` led to, less the way back."""
    counts: Counter[int] = Counter()
    for pairs in mediators:
        for onward, count in pairs:
            counts[onward] += count
        counts[code ^ 1] -= 1
    return {steps[onward]: count for onward, count in counts.items() if count and onward in steps}
