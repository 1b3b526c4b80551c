"""Finds nodes by some words of their names."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import islice

from kbqa.names import key_of
from kbqa.store.protocol import NameMatch
from kbqa.store.reading import KINDS, are_words, by_prominence, holds_prefix
from kbqa.store.sqlite.rows import LABEL
from kbqa.store.sqlite.schema import NODE_BITS, PLACE_BITS, PROMINENT, unpack_names

MAX_PREFIXED_WORDS, MAX_PREFIXED_NAMES = 2000, 10_000
"""FTS5 reads all the names that match a prefix before it gives the first, so these bound its time."""
_SCANNED = 500
_LAST_LETTER = "\U0010ffff"

_WORDED_NAMES = f"""SELECT hit & {(1 << PLACE_BITS) - 1}, names, {LABEL}, key, kind, prominence
    FROM (SELECT rowid AS hit FROM name_words WHERE name_words MATCH ? ORDER BY rowid LIMIT ?)
    CROSS JOIN node ON key = hit >> {PLACE_BITS} & {(1 << NODE_BITS) - 1}"""
_PREFIXED = """SELECT count(*), total(names)
    FROM (SELECT names FROM word WHERE word >= ?1 AND word < ?1 || ?2 LIMIT ?3)"""
_FIRST_KEYS = f"""SELECT * FROM (
        SELECT text, is_alias, node, kind, prominence FROM name
        WHERE key >= ?1 AND key < ?1 || ?2 LIMIT {_SCANNED})
    ORDER BY prominence DESC LIMIT ?3"""
# LIKE spares most labels the folding, and knows only the case of ASCII letters.
_PROMINENT_LABELS = f"""SELECT * FROM (
        SELECT {LABEL} AS shown, key, kind, prominence FROM node
        WHERE prominence >= {PROMINENT} AND names != '{{}}' ORDER BY prominence DESC LIMIT {_SCANNED})
    WHERE ' ' || shown LIKE '% ' || ? || '%' OR length(shown) < length(CAST(shown AS BLOB))"""


def named_with(
    db: sqlite3.Connection, word_sets: Sequence[Sequence[str]], limit: int
) -> list[list[NameMatch]]:
    return [
        _matching(db, _quoted(each), limit) if are_words(each) and limit > 0 else [] for each in word_sets
    ]


def named_by_prefix(
    db: sqlite3.Connection, word_sets: Sequence[Sequence[str]], limit: int
) -> list[list[NameMatch]]:
    common = {last: _is_common(db, last) for last in {each[-1] for each in word_sets if are_words(each)}}

    def found(words: Sequence[str]) -> list[NameMatch]:
        if common[words[-1]]:
            return _among_the_likeliest(db, words, limit)
        return _matching(db, _quoted(words) + "*", limit)

    return [found(each) if are_words(each) and limit > 0 else [] for each in word_sets]


def _quoted(words: Sequence[str]) -> str:
    return " ".join([f'"{word}"' for word in words])


def _matching(db: sqlite3.Connection, query: str, limit: int) -> list[NameMatch]:
    matches = []
    for place, names, label, key, kind, prominence in db.execute(_WORDED_NAMES, [query, limit]):
        name, is_alias = [*unpack_names(names, label).items()][place] if names else (label, False)
        matches.append(NameMatch(name, is_alias, key, KINDS[kind], prominence))
    return by_prominence(matches)


def _is_common(db: sqlite3.Connection, prefix: str) -> bool:
    ((words, names),) = db.execute(_PREFIXED, [prefix, _LAST_LETTER, MAX_PREFIXED_WORDS])
    return bool(words == MAX_PREFIXED_WORDS or names > MAX_PREFIXED_NAMES)


def _among_the_likeliest(db: sqlite3.Connection, words: Sequence[str], limit: int) -> list[NameMatch]:
    likeliest = by_prominence({*_first_keys(db, words, limit), *_others(db, words)})
    return list(islice((each for each in likeliest if holds_prefix(each.name, words)), limit))


def _first_keys(db: sqlite3.Connection, words: Sequence[str], limit: int) -> Iterator[NameMatch]:
    rows = db.execute(_FIRST_KEYS, [key_of(words), _LAST_LETTER, limit])
    for text, is_alias, key, kind, prominence in rows:
        yield NameMatch(text, is_alias == 1, key, KINDS[kind], prominence)


def _others(db: sqlite3.Connection, words: Sequence[str]) -> list[NameMatch]:
    """The most prominent names that have the whole words or, without any, of the whole graph."""
    if words[:-1]:
        return _matching(db, _quoted(words[:-1]), _SCANNED // 5)
    rows = db.execute(_PROMINENT_LABELS, words)
    return [NameMatch(label, False, key, KINDS[kind], prominence) for label, key, kind, prominence in rows]
