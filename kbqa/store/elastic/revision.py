"""Searches of one unchanging state of a generation. All snapshots of a version share one, and its caches."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from kbqa.cache import Cache
from kbqa.store.elastic.client import PAGE, Cluster, Json
from kbqa.store.elastic.documents import NodeDoc, ended_by, node_doc
from kbqa.store.elastic.manifest import State

_NODES_SHARE = 0.85
TERMS_A_SEARCH = PAGE // 2


class Search(NamedTuple):
    filters: list[Json]
    sort: Sequence[Json | str] = ("key",)
    """It must leave no ties."""
    size: int = PAGE
    counts: bool = False
    """Whether to count all matches."""
    has_source: bool = True
    after: list[Any] | None = None


class Hits(NamedTuple):
    search: Search
    hits: list[Json]
    total: int

    @property
    def rest(self) -> Search | None:
        """The search for the next page, if there may be one."""
        if len(self.hits) < self.search.size:
            return None
        size = min(PAGE, 4 * self.search.size)
        return self.search._replace(after=self.hits[-1]["sort"], size=size, counts=False)


class Revision:
    def __init__(self, cluster: Cluster, state: State, is_patient: bool = False) -> None:
        """A writer's searches are patient, since a failure would discard its work."""
        self.state, self._cluster, self._is_patient = state, cluster, is_patient
        capacity = cluster.settings.cache_mb * 1e6
        self.nodes: Cache[int, NodeDoc] = Cache(capacity * _NODES_SHARE)
        self.results: Cache[Hashable, Any] = Cache(capacity * (1 - _NODES_SHARE))
        self._hidden = [
            {"range": {"since": {"gt": state.revision}}},
            {"terms": {"since": state.abandoned}},
            ended_by(state.revision, state.abandoned),
        ]

    def run(self, searches: Sequence[Search]) -> list[Hits]:
        """The first page of each."""
        replies = self._cluster.search(self.state.index, list(map(self._body, searches)), self._is_patient)
        return [
            Hits(search, reply["hits"], reply["total"]["value"] if search.counts else 0)
            for search, reply in zip(searches, replies, strict=True)
        ]

    def doc_of(self, hit: Json) -> NodeDoc:
        doc = self.nodes.get(hit["_source"]["key"])
        if doc is None:
            doc = node_doc(hit["_source"])
            self.nodes.put(doc.key, doc, doc.weight())
        return doc

    def known_targets(self, doc: NodeDoc, code: int) -> list[int] | None:
        """All ends of a step, unless it is crowded and the holders of its links are not in the cache."""
        if code not in doc.crowds:
            return doc.targets(code)
        holders = self.results.get((doc.key, code))
        return None if holders is None else sorted({*doc.targets(code), *holders})

    def _body(self, search: Search) -> Json:
        body = {
            "query": {"bool": {"filter": search.filters, "must_not": self._hidden}},
            "sort": search.sort,
            "size": search.size,
            "track_total_hits": search.counts,
            "_source": search.has_source,
        }
        return {**body, "search_after": search.after} if search.after else body


def in_batches(values: Collection[Any]) -> Iterator[list[Any]]:
    ordered = sorted(values)
    return (ordered[start : start + TERMS_A_SEARCH] for start in range(0, len(ordered), TERMS_A_SEARCH))


def by_terms(field: str, values: Collection[Any]) -> list[Search]:
    return [Search([{"terms": {field: batch}}]) for batch in in_batches(values)]
