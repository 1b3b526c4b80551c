"""Keeps the three name indexes in step with a change: by key, by word, and the count of each word."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np
import pyarrow as pa

from kbqa.store.background import Background
from kbqa.store.naming import Names
from kbqa.store.sorting import Integers
from kbqa.store.sqlite.bulk_names import with_keys_and_words
from kbqa.store.sqlite.schema import NODE_BITS, PLACE_BITS, TOP_PROMINENCE
from kbqa.store.sqlite.writer import Writer
from kbqa.store.staging import Stage, columns_of
from kbqa.store.update.ports import NodePage

_WORDS_ROW = f"""({TOP_PROMINENCE} - least(prominence, {TOP_PROMINENCE}))::BIGINT << {NODE_BITS + PLACE_BITS}
    | (node::BIGINT << {PLACE_BITS}) | place"""
# Four times as quick as list_distinct, which builds a hash table for each list.
_DISTINCT_WORDS = "list_filter(split, lambda word, place: list_position(split, word) = place)"


class NameIndexUpdate:
    """Collects names in the stage, so that each index is written in its own order."""

    def __init__(self, writer: Writer, stage: Stage, background: Background) -> None:
        self._writer, self._stage, self._background = writer, stage, background
        stage.run("""
            CREATE TEMP TABLE name (node UINTEGER, kind TINYINT, prominence UINTEGER, place INTEGER,
                is_alias TINYINT, text VARCHAR, keys VARCHAR, words VARCHAR, sign TINYINT)
        """)

    def stage_new(self, page: NodePage) -> None:
        new = page.new
        is_plain = bytes([names is None for names in new.names])
        columns, mask = np.array([page.new_keys, new.kinds, new.prominences]), np.frombuffer(is_plain, bool)
        labels = list(compress(new.labels, is_plain))
        plain = np.vstack([columns[:, mask], np.zeros((2, len(labels)), np.int8)])
        others, texts = _one_by_one(columns[:, ~mask], [names for names in new.names if names is not None])
        self._background.submit(self._append, np.hstack([plain, others]), labels + texts, 1)

    def stage_old(self, page: NodePage) -> None:
        *columns, _, names = zip(*page.old, strict=True)
        self._background.submit(self._append, *_one_by_one(np.array(columns), names), -1)

    def _append(self, numbers: Integers, texts: list[str], sign: int) -> None:
        """Note that these names enter the indexes or, with sign -1, leave them."""
        if texts:
            strings = with_keys_and_words(pa.array(texts, pa.string()))
            self._stage.append("name", [*numbers, *strings, np.full(len(texts), sign)])

    def finish(self) -> None:
        self._background.wait()
        self._write_words()  # the quickest to sort and the slowest to insert, so the other sorts overlap it
        self._write_keys()
        self._write_word_counts()

    def _write_keys(self) -> None:
        keyed = "(SELECT unnest(string_split(keys, '|')) AS key, * FROM name WHERE keys != '')"
        for page in self._sorted(f"SELECT key, node, place FROM {keyed} WHERE sign < 0"):
            self._writer.delete("name", ["key", "node", "place"], page)
        columns = "key, node, place, text, is_alias, kind, prominence"
        for page in self._stage.sorted_pages(f"SELECT {columns} FROM {keyed} WHERE sign > 0", "1, 2, 3"):
            self._writer.insert_page("name", page)

    def _write_words(self) -> None:
        indexed = f"FROM name WHERE words != '' AND place < {1 << PLACE_BITS}"
        for page in self._sorted(f"SELECT {_WORDS_ROW}, words, 'delete' {indexed} AND sign < 0"):
            self._writer.insert("name_words (rowid, words, name_words)", page)
        for page in self._stage.sorted_pages(f"SELECT words, {_WORDS_ROW} {indexed} AND sign > 0", "2"):
            self._writer.insert_words("name_words (words, rowid)", page)

    def _write_word_counts(self) -> None:
        changes = f"""
            SELECT word, sum(sign)::BIGINT AS change
            FROM (SELECT unnest({_DISTINCT_WORDS}) AS word, sign
                FROM (SELECT string_split(words, ' ') AS split, sign FROM name))
            WHERE word != '' GROUP BY word HAVING change != 0
        """
        for page in self._stage.sorted_pages(changes, "1"):
            adding = "ON CONFLICT (word) DO UPDATE SET names = names + excluded.names"
            self._writer.insert_words("word", page, adding)
            rarer = page["word"].filter(page["change"].to_numpy() < 0).to_pylist()
            self._writer.delete("word", ["word", "names"], [rarer, [0] * len(rarer)])

    def _sorted(self, query: str) -> Iterator[list[list[Any]]]:
        return map(columns_of, self._stage.sorted_pages(query, "1"))


def _one_by_one(nodes: Integers, names: Sequence[Names]) -> tuple[Integers, list[str]]:
    """For each name its node's key, kind and prominence, its place, whether it is an alias, and its text."""
    texts, counts = list(chain.from_iterable(names)), np.fromiter(map(len, names), np.int64)
    places = np.arange(len(texts)) - np.repeat(counts.cumsum() - counts, counts)
    is_alias = np.fromiter(chain.from_iterable(map(dict.values, names)), np.int8)
    return np.vstack([nodes.repeat(counts, axis=1), places, is_alias]), texts
