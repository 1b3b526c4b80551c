"""Follows steps through the links of the documents."""

from collections.abc import Collection, Sequence
from itertools import islice

from kbqa.errors import QuestionError
from kbqa.store.catalog import Catalog
from kbqa.store.coding import step_code
from kbqa.store.elastic.client import PAGE, Json
from kbqa.store.elastic.documents import NodeDoc, any_of, linking_to
from kbqa.store.elastic.reader import Reader
from kbqa.store.elastic.revision import Search, in_batches
from kbqa.store.protocol import Node, NodeKind, Reached, Step
from kbqa.store.reading import KINDS, MAX_MEDIATORS, MAX_ROUTES, Route, onward_steps, page_of, rank

_FEW_ENDS = 300
"""Up to this many ends are all fetched, and sorted here."""
_MAX_OFFSET = 10 * PAGE
"""The way to a page takes a round trip for each PAGE ends before it."""
_IS_MEDIATOR: Json = {"term": {"kind": int(NodeKind.MEDIATOR)}}
_BY_RANK: Sequence[Json | str] = ({"prominence": "desc"}, "head", "key")


def node_of(doc: NodeDoc, catalog: Catalog) -> Node:
    return Node(doc.key, catalog.term(doc.text, doc.form), KINDS[doc.kind], doc.label, doc.prominence)


class Walker:
    def __init__(self, reader: Reader, catalog: Catalog) -> None:
        self._reader, self._catalog = reader, catalog
        self._results = reader.revision.results

    def follow(self, starts: Collection[int], path: Sequence[Step], limit: int, offset: int) -> Reached:
        docs, codes = list(self._reader.docs(sorted(starts)).values()), list(map(step_code, path))
        facts = sum(doc.crowds.get(codes[0]) or len(doc.targets(codes[0])) for doc in docs)
        if len(codes) == 1 and facts > max(_FEW_ENDS, offset + limit if offset == 0 else 0):
            return self._ranked_page(docs, codes[0], limit, offset)
        ends, routes = self._walk(docs, codes)
        return page_of((node_of(doc, self._catalog) for doc in ends), routes, limit, offset)

    def beyond(self, starts: Collection[tuple[int, Step]]) -> dict[tuple[int, Step], dict[Step, int]]:
        crossing = [
            (key, code)
            for key, step in starts
            if (code := step_code(step)) in self._catalog.steps_to_mediators
        ]
        docs = self._reader.docs(key for key, _ in crossing)
        mediators = self._mediators([(docs[key], code) for key, code in crossing if key in docs])
        return {
            (key, step): onward_steps(
                code := step_code(step),
                (doc.counts().items() for doc in mediators.get((key, code), ())),
                self._catalog.steps,
            )
            for key, step in starts
        }

    def _mediators(self, starts: list[tuple[NodeDoc, int]]) -> dict[tuple[int, int], list[NodeDoc]]:
        """The first mediators, by key, at the end of each start."""
        few = [(doc, code) for doc, code in starts if doc.crowds.get(code, 0) <= _FEW_ENDS]
        hubs = [(doc, code) for doc, code in starts if doc.crowds.get(code, 0) > _FEW_ENDS]
        searches = [Search([_ends_of([doc], code), _IS_MEDIATOR], size=MAX_MEDIATORS) for doc, code in hubs]
        found = self._reader.ends(few)
        for (doc, code), page in zip(hubs, self._reader.run(searches), strict=True):
            found[doc.key, code] = list(map(self._reader.revision.doc_of, page.hits))
        return {
            start: [doc for doc in ends if doc.is_mediator][:MAX_MEDIATORS] for start, ends in found.items()
        }

    def _walk(self, docs: list[NodeDoc], codes: list[int]) -> tuple[list[NodeDoc], dict[int, list[Route]]]:
        routes: dict[int, list[Route]] = {doc.key: [(doc.key,)] for doc in docs}
        for place, code in enumerate(codes):
            turns_back, is_last = place > 0 and code == codes[place - 1] ^ 1, place == len(codes) - 1
            reached, longer = {}, dict[int, list[Route]]()
            for (key, _), ends in self._reader.ends((doc, code) for doc in docs).items():
                for end in ends:
                    ways = [
                        (*route, end.key)
                        for route in routes[key]
                        if not (turns_back and route[-2] == end.key)
                    ]
                    if ways and end.is_mediator != is_last:
                        reached[end.key] = end
                        longer.setdefault(end.key, []).extend(ways)
            docs, routes = list(reached.values()), longer
        return docs, routes

    def _ranked_page(self, starts: list[NodeDoc], code: int, limit: int, offset: int) -> Reached:
        """The cluster sorts and counts, so a hub's page costs no more than a page."""
        request = (tuple(doc.key for doc in starts), code, limit, offset)
        if (reached := self._results.get(request)) is None:
            keys, skipped, total = self._ranked_keys(starts, code, limit, offset)
            docs = self._reader.docs(keys)
            nodes = sorted((node_of(doc, self._catalog) for doc in docs.values()), key=rank)
            page = nodes[offset - skipped : offset - skipped + limit]
            reached = Reached(page, total, _routes(starts, code, [docs[node.key] for node in page]))
            self._results.put(request, reached, 40 * len(starts) + 1000 * (len(page) + 1))
        return Reached(list(reached.nodes), reached.total, dict(reached.routes))

    def _ranked_keys(
        self, starts: list[NodeDoc], code: int, limit: int, offset: int
    ) -> tuple[list[int], int, int]:
        """The page's keys, how many come before them, and the total.

        The cluster sorts by less than the whole term, so all that tie with the page's ends are kept.
        """
        filters = [_ends_of(starts, code), {"bool": {"must_not": _IS_MEDIATOR}}]
        is_near = offset <= _FEW_ENDS  # the documents of a long way to the page are not worth their cost
        search = Search(filters, _BY_RANK, min(PAGE, offset + limit + 1), counts=True, has_source=is_near)
        (first,) = self._reader.run([search], reads_ahead=True)
        if offset >= first.total:
            return [], offset, first.total
        if offset > _MAX_OFFSET:
            raise QuestionError(
                f"In a cluster, offset can skip at most {_MAX_OFFSET:,} of one relation's facts. "
                "Ask a narrower question, or get them all with `kbqa export`."
            )
        kept: list[int] = []
        skipped, tie = 0, None
        for place, hit in enumerate(islice(self._reader.hits_in(first), first.total)):
            *order, key = hit["sort"]
            if order != tie and place >= offset + limit:
                break
            if order != tie and place <= offset:
                kept, skipped = [], place
            kept.append(self._reader.revision.doc_of(hit).key if is_near else key)
            tie = order
        return kept, skipped, first.total


def _ends_of(starts: list[NodeDoc], code: int) -> Json:
    linked = {key for doc in starts for key in doc.targets(code)}
    crowded = [doc.key for doc in starts if code in doc.crowds]
    return any_of(
        *({"terms": {"key": batch}} for batch in in_batches(linked)),
        *(linking_to(batch, code) for batch in in_batches(crowded)),
    )


def _routes(starts: list[NodeDoc], code: int, ends: list[NodeDoc]) -> dict[int, list[Route]]:
    start_keys = {doc.key for doc in starts}
    origins = {end.key: start_keys.intersection(end.targets(code ^ 1)) for end in ends}
    for doc in starts:
        for key in origins.keys() & doc.targets(code):
            origins[key].add(doc.key)
    return {end: [(start, end) for start in sorted(own)[:MAX_ROUTES]] for end, own in origins.items()}
