"""Answers "how are X and Y related" with the shortest chains of facts between the two."""

from kbqa import names
from kbqa.answering.request import Request
from kbqa.english import EMPTY_WORDS
from kbqa.linking.links import Link
from kbqa.parsing.one_fact.readings import Search
from kbqa.reply import Answer, Item, Reply, Triple

_CUES = frozenset(
    {"related", "relate", "relates", "relation", "relationship", "connected", "connection", "connections"}
    | {"connects", "linked", "link", "links", "common"}
)
_IDLE = EMPTY_WORDS | _CUES | {"between", "each", "other", "another", "together"}


def has_cue(question: str) -> bool:
    return not _CUES.isdisjoint(names.words(question))


def reply(question: str, search: Search, request: Request) -> Reply | None:
    """None unless the question holds two names and nothing else, beside its cue."""
    if not (ends := _two_names(search)):
        return None
    # Imported here, since few questions need it.
    from kbqa.exploring.connections import cited_chains, shortest_chains

    (one, sure), (other, as_sure) = ends
    found = shortest_chains(search.graph, one.nodes, other.nodes)
    if not found:
        return Reply.declined(question, f'No short chain of facts joins "{one.name}" and "{other.name}".')
    chains = cited_chains(search.graph, found[request.offset :][: request.limit])
    return Reply(
        question=question,
        text=f"{one.name} and {other.name} are connected" + (f": {chains[0].text}." if chains else "."),
        columns=["connection"],
        answers=[_answer(chain.text, chain.triples, request) for chain in chains],
        total=len(found),
        confidence=round(sure * as_sure, 4),
        reason=None,
        sparql=None,
        reading=None,
        alternatives=[],
    )


def _answer(text: str, triples: list[Triple], request: Request) -> Answer:
    cell, page = Item(id=None, label=text), triples[request.triples_offset :][: request.triples_limit]
    return Answer(id=None, label=text, triples=page, triples_total=len(triples), cells=[cell])


def _two_names(search: Search) -> list[tuple[Link, float]]:
    """For each, the best known namesake, with its share of all their facts."""
    words = search.question.words
    if not (words[0] in ("how", "what", "whats") or "between" in words):
        return []
    needed = {at for at, word in enumerate(words) if word not in _IDLE}
    spans = sorted(
        (span for span in search.links if not needed.isdisjoint(span.places)), key=lambda s: -s.length
    )
    for first in spans:
        for second in spans:
            if first.stop < second.start and needed <= {*first.places, *second.places}:
                return [_best_known(search.links[span]) for span in (first, second)]
    return []


def _best_known(links: list[Link]) -> tuple[Link, float]:
    closest = [link for link in links if link.match == min(each.match for each in links)]
    best = max(closest, key=lambda link: link.prominence)
    return best, best.share * (best.prominence + 1) / sum(link.prominence + 1 for link in closest)
