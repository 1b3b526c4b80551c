"""What exploring gives, in the library, on the command line and over HTTP."""

from collections.abc import Collection, Mapping

from pydantic import BaseModel, Field

from kbqa.browsing import Entity
from kbqa.limits import check_range
from kbqa.reply import Item, Triple, item_of
from kbqa.store.protocol import Edge, Snapshot, Step

DEFAULT_RESULTS = 10
MAX_RESULTS = 100


class Built(BaseModel):
    entities: int
    bytes: int = Field(description="What it takes in the knowledge base.")
    notice: str | None = None


class NamedEntity(Entity):
    """The entity that a name was taken for."""

    notice: str | None = Field(description="Says so, if only part of its name was given. Else null.")


class Match(Item):
    description: str | None
    score: float = Field(description="Higher is closer. It is no probability.")


class Matches(BaseModel):
    matches: list[Match] = Field(description="The closest first.")
    notice: str | None = Field(description="What limits the search on this graph, or null.")


class Similar(BaseModel):
    entity: NamedEntity
    matches: list[Match] = Field(description="The closest first.")


class Counterpart(Match):
    triples: list[Triple] = Field(description="The example's fact, and the like fact of this entity.")


class Analogy(BaseModel):
    """`a` is to `b` as what is to `c`?"""

    a: NamedEntity
    b: NamedEntity
    c: NamedEntity
    answers: list[Counterpart] = Field(description="What stored facts join to `c` as they join `a` to `b`.")
    guesses: list[Match] = Field(
        description="Where there is no answer, what the embedding suggests. Not facts."
    )


class Chain(BaseModel):
    text: str
    triples: list[Triple] = Field(description="In order from start to end, each in its stored direction.")


class Connections(BaseModel):
    start: NamedEntity
    end: NamedEntity
    chains: list[Chain] = Field(
        description="Equally short; those through the least prominent entities first."
    )


class Description(BaseModel):
    entity: NamedEntity
    text: str
    triples: list[Triple] = Field(description="The source of every name and value in `text`.")


def check_limit(limit: int) -> None:
    check_range("limit", limit, 1, MAX_RESULTS)


def matches(graph: Snapshot, scores: Mapping[int, float]) -> list[Match]:
    """In the order of `scores`, which is by key."""
    nodes, details = graph.nodes(scores), graph.details(scores)
    descriptions = {key: each.description.text for key, each in details.items() if each.description}
    return [
        Match(**dict(item_of(nodes[key])), description=descriptions.get(key), score=round(score, 4))
        for key, score in scores.items()
    ]


def step_edge(start: int, step: Step, end: int) -> Edge:
    """The fact in its stored direction."""
    return Edge(start, step.relation, end) if step.forward else Edge(end, step.relation, start)


def cite(graph: Snapshot, edges: Collection[Edge]) -> dict[Edge, Triple]:
    nodes = graph.nodes({key for edge in edges for key in (edge.subject, edge.object)})
    relations = graph.relations({edge.relation for edge in edges})
    return {
        edge: Triple(
            subject=item_of(nodes[edge.subject]),
            relation=Item(id=relations[edge.relation].id, label=relations[edge.relation].label),
            object=item_of(nodes[edge.object]),
        )
        for edge in edges
    }
