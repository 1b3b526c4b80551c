"""Finds nodes by their names."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import islice

from kbqa.names import name_keys, words
from kbqa.store.elastic.client import PAGE, Json
from kbqa.store.elastic.documents import NodeDoc
from kbqa.store.elastic.reader import Reader
from kbqa.store.elastic.revision import Hits, Search, by_terms
from kbqa.store.protocol import NameMatch
from kbqa.store.reading import KINDS, MAX_WORDED_NAMES, are_words, by_prominence, holds_prefix

_MATCH_BYTES = 200
_BY_PROMINENCE: Sequence[Json | str] = ({"prominence": "desc"}, "key")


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
    sought = {frozenset(each) for each in word_sets if are_words(each) and limit > 0}
    found = {wanted: cache.get((wanted, limit)) for wanted in sought}
    fresh = [wanted for wanted, known in found.items() if known is None]
    searches = [Search(_terms(wanted), _BY_PROMINENCE, min(limit, PAGE)) for wanted in fresh]
    # Where no name is found, the counts of its words are asked for next.
    all_words = set[str]().union(*fresh)
    pages = reader.run([*searches, *by_terms("word", all_words)], reads_ahead=True)
    _keep_counts(reader, all_words, pages[len(fresh) :])
    for wanted, page in zip(fresh, pages, strict=False):
        found[wanted] = matches = _first_names(reader, page, partial(_holds, wanted=wanted), limit)
        cache.put((wanted, limit), matches, _MATCH_BYTES * (3 + len(matches)))
    results = [list(found.get(frozenset(each)) or ()) for each in word_sets]
    reader.ahead.named(match.node for matches in results for match in matches)
    return results


def named_by_prefix(reader: Reader, word_sets: Sequence[Sequence[str]], limit: int) -> list[list[NameMatch]]:
    cache = reader.revision.results
    sought = {tuple(each) for each in word_sets if are_words(each) and limit > 0}
    found = {wanted: cache.get(("prefix", wanted, limit)) for wanted in sought}
    fresh = [wanted for wanted, known in found.items() if known is None]
    searches = [
        Search([*_terms(whole), {"prefix": {"words": last}}], _BY_PROMINENCE, min(limit, PAGE))
        for *whole, last in fresh
    ]
    for wanted, page in zip(fresh, reader.run(searches), strict=True):
        found[wanted] = matches = _first_names(reader, page, partial(holds_prefix, wanted=wanted), limit)
        cache.put(("prefix", wanted, limit), matches, _MATCH_BYTES * (3 + len(matches)))
    return [list(found.get(tuple(each)) or ()) for each in word_sets]


def word_counts(reader: Reader, wanted: Collection[str]) -> dict[str, int]:
    counts = {word: reader.revision.results.get(("word", word)) for word in _storable(wanted)}
    fresh = [word for word, count in counts.items() if count is None]
    counts |= _keep_counts(reader, fresh, reader.run(by_terms("word", fresh), reads_ahead=True))
    return {word: count for word, count in counts.items() if count}


def word_docs(pages: list[Hits]) -> dict[str, Json]:
    return {hit["_source"]["word"]: hit["_source"] for page in pages for hit in page.hits}


def _keep_counts(reader: Reader, sought: Collection[str], pages: list[Hits]) -> dict[str, int]:
    counts = dict.fromkeys(sought, 0) | {word: doc["names"] for word, doc in word_docs(pages).items()}
    for word, count in counts.items():
        reader.revision.results.put(("word", word), count, _MATCH_BYTES + len(word))
    return counts


def _terms(wanted: Collection[str]) -> list[Json]:
    return [{"term": {"words": word}} for word in wanted]


def _first_names(reader: Reader, page: Hits, fits: Callable[[str], bool], limit: int) -> list[NameMatch]:
    """A node's words come from all its names, and one name must hold them all."""
    names = ((doc, name) for doc in reader.docs_in([page]) for name in islice(doc.names, MAX_WORDED_NAMES))
    return by_prominence(islice((_match(doc, name) for doc, name in names if fits(name)), limit))


def _holds(name: str, wanted: frozenset[str]) -> bool:
    return wanted.issubset(words(name))


def _match(doc: NodeDoc, name: str) -> NameMatch:
    return NameMatch(name, doc.names[name], doc.key, KINDS[doc.kind], doc.prominence)


def _storable(texts: Collection[str]) -> set[str]:
    """No key or word has an unprintable character, and the cluster may refuse half a surrogate pair."""
    return {text for text in texts if text.isprintable()}
