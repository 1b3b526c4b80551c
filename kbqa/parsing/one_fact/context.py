"""What the rest of a question says of its subject, as in "Springfield, Illinois" and "the Jordan river"."""

from collections.abc import Container
from typing import NamedTuple

from kbqa.linking.links import Link, Match
from kbqa.linking.question import Question, Span
from kbqa.store.protocol import Edge, NodeKind, Snapshot, Step


class Context(NamedTuple):
    anchors: tuple[int, ...]
    """Those of the link's nodes that fit best."""
    explained: frozenset[int] = frozenset()
    """The places of the words that describe the subject."""
    has_neighbour: bool = False
    """Whether another name in the question is joined to it by a fact."""
    neighbour_follows: bool = False
    type_beside: Span | None = None
    is_typed_outright: bool = False
    """Whether that type is surely the subject's. In "the capital city of Georgia" it need not be."""


def contexts(
    links: list[Link], others: list[Link], question: Question, graph: Snapshot, type_steps: frozenset[Step]
) -> dict[Link, Context]:
    """For those of one span's links that a fact joins to one of the `others`."""
    named: dict[int, list[Link]] = {}
    for other in others:
        for node in other.nodes:
            named.setdefault(node, []).append(other)
    subjects = {node for link in links if link.kind != NodeKind.VALUE for node in link.nodes}
    if not named or not subjects:
        return {}
    joined: dict[int, set[tuple[Link, bool]]] = {}
    for edge in graph.edges_between(subjects, named):
        for step, subject in leaving(edge, named):
            for other in named[edge.subject if step.forward else edge.object]:
                joined.setdefault(subject, set()).add((other, step in type_steps))
    found = {}
    for link in links:
        best = max((joined.get(node, set()) for node in link.nodes), key=len)
        if best:
            anchors = tuple(node for node in link.nodes if joined.get(node) == best)
            found[link] = _context(link, anchors, best, question, has_namesakes=len(links) > 1)
    return found


def leaving(edge: Edge, nodes: Container[int]) -> list[tuple[Step, int]]:
    """The edge as a step from one of `nodes`, with the node that it reaches."""
    ways = ((edge.subject, True, edge.object), (edge.object, False, edge.subject))
    return [(Step(edge.relation, forward), end) for start, forward, end in ways if start in nodes]


def _context(
    link: Link,
    anchors: tuple[int, ...],
    joined: set[tuple[Link, bool]],
    question: Question,
    has_namesakes: bool,
) -> Context:
    span = link.span
    types = [other for other, is_type in joined if is_type]
    neighbours = [other.span for other, is_type in joined if not is_type]
    # A distant name that tells no namesakes apart is more likely a condition on the answers.
    tells_apart = has_namesakes or link.kind == NodeKind.ROW
    describing = [each for each in neighbours if tells_apart or span.gap(each) <= 1]
    # A plural, as in "Jordan rivers", speaks of the answers.
    singular = [other.span for other in types if other.match != Match.INFLECTED]
    beside = [each for each in singular if any(at in each.places for at in question.beside(span))]
    return Context(
        anchors=anchors,
        explained=frozenset(
            at for each in (*describing, *(other.span for other in types)) for at in each.places
        ),
        has_neighbour=bool(neighbours),
        neighbour_follows=any(0 <= each.start - span.stop <= 1 for each in neighbours),
        type_beside=min(beside, default=None),
        is_typed_outright=any(
            each.start in (0, span.stop) or each.stop == span.start or question.words[each.start - 1] == "the"
            for each in beside
        ),
    )
