"""Finds nodes by their names."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from kbqa.names import name_keys, words
from kbqa.store.elastic.client import PAGE, Json
from kbqa.store.elastic.documents import NodeDoc
from kbqa.store.elastic.reader import Reader
from kbqa.store.elastic.revision import Hits, Search, by_terms
from kbqa.store.protocol import NameMatch
from kbqa.store.reading import KINDS, MAX_WORDED_NAMES, are_words, by_prominence

_MATCH_BYTES = 200


def named(reader: Reader, keys: Collection[str]) -> dict[str, list[NameMatch]]:
    cache = reader.revision.results
    found: dict[str, list[NameMatch] | None] = {key: cache.get(key) for key in keys}
    fresh: dict[str, list[NameMatch]] = {key: [] for key, known in found.items() if known is None}
    docs = {doc.key: doc for doc in reader.docs_in(reader.run(by_terms("keys", _storable(fresh))))}
    for _, doc in sorted(docs.items()):
        for name in doc.names:
            for key in fresh.keys() & name_keys(name):
                fresh[key].append(_match(doc, name))
    for key, matches in fresh.items():
        cache.put(key, matches, len(key) + _MATCH_BYTES * (1 + len(matches)))
    result = {key: list(matches) for key, matches in (found | fresh).items() if matches}
    longest_first = sorted(result, key=len, reverse=True)
    reader.ahead.named(match.node for key in longest_first for match in by_prominence(result[key]))
    return result


def named_with(reader: Reader, word_sets: Sequence[Sequence[str]], limit: int) -> list[list[NameMatch]]:
    cache = reader.revision.results
    requests = [(frozenset(each), limit) for each in word_sets]
    found: dict[tuple[frozenset[str], int], list[NameMatch] | None] = {
        request: cache.get(request) if are_words(list(request[0])) and limit > 0 else []
        for request in requests
    }
    fresh = [request for request, known in found.items() if known is None]
    by_rank: list[Json | str] = [{"prominence": "desc"}, "key"]
    searches = [
        Search([{"term": {"words": word}} for word in wanted], by_rank, min(limit, PAGE))
        for wanted, _ in fresh
    ]
    for request, page in zip(fresh, reader.run(searches, reads_ahead=True), strict=True):
        found[request] = matches = by_prominence(islice(_holding(reader, page, request[0]), limit))
        cache.put(request, matches, _MATCH_BYTES * (3 + len(matches)))
    results = [list(found[request] or ()) for request in requests]
    reader.ahead.named(match.node for matches in results for match in matches)
    return results


def stored_words(reader: Reader, wanted: Collection[str]) -> dict[str, Json]:
    """The documents of those words that some name holds."""
    pages = reader.run(by_terms("word", _storable(wanted)))
    return {hit["_source"]["word"]: hit["_source"] for page in pages for hit in page.hits}


def _holding(reader: Reader, page: Hits, wanted: frozenset[str]) -> Iterator[NameMatch]:
    """A node's words come from all its names, and one name must hold them all."""
    for doc in reader.docs_in([page]):
        for name in islice(doc.names, MAX_WORDED_NAMES):
            if wanted.issubset(words(name)):
                yield _match(doc, name)


def _match(doc: NodeDoc, name: str) -> NameMatch:
    return NameMatch(name, doc.names[name], doc.key, KINDS[doc.kind], doc.prominence)


def _storable(texts: Collection[str]) -> set[str]:
    """No key or word has an unprintable character, and the cluster may refuse half a surrogate pair."""
    return {text for text in texts if text.isprintable()}
