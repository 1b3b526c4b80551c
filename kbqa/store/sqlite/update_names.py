"""Keeps the three name indexes in step with a change: by key, by word, and the count of each word."""

from collections.abc import Iterator
from typing import Any

from kbqa.names import name_keys, words
from kbqa.store.naming import Name
from kbqa.store.sqlite.schema import NODE_BITS, PLACE_BITS, TOP_PROMINENCE
from kbqa.store.sqlite.writer import Writer, columns_of, pages
from kbqa.store.staging import Stage

NamedNode = tuple[int, int, int, list[Name]]
"""A node's key, kind, prominence and names."""

_WORDS_ROW = f"""({TOP_PROMINENCE} - least(prominence, {TOP_PROMINENCE}))::BIGINT << {NODE_BITS + PLACE_BITS}
    | (node::BIGINT << {PLACE_BITS}) | place"""


class NameIndexUpdate:
    """Collects names in the stage, so that each index is written in its own order."""

    def __init__(self, writer: Writer, stage: Stage) -> None:
        self._writer, self._stage = writer, stage
        self.added: list[NamedNode] = []
        self.retired: list[NamedNode] = []
        stage.run("""
            CREATE TEMP TABLE name (node UINTEGER, place INTEGER, text VARCHAR, is_alias TINYINT, kind TINYINT,
                prominence BIGINT, keys VARCHAR, words VARCHAR, sign TINYINT)
        """)

    def flush(self) -> None:
        for nodes, sign in ((self.retired, -1), (self.added, 1)):
            rows = [
                (
                    key,
                    place,
                    text,
                    is_alias,
                    int(kind),
                    prominence,
                    "|".join(name_keys(text)),
                    " ".join(words(text)),
                    sign,
                )
                for key, kind, prominence, names in nodes
                for place, (text, is_alias) in enumerate(names)
            ]
            if rows:
                self._stage.append("name", list(map(list, zip(*rows, strict=True))))
            nodes.clear()

    def finish(self) -> None:
        keyed = "(SELECT unnest(string_split(keys, '|')) AS key, * FROM name WHERE keys != '')"
        for page in self._sorted(f"SELECT key, node, place FROM {keyed} WHERE sign < 0"):
            self._writer.delete("name", ["key", "node", "place"], page)
        for page in self._sorted(
            f"SELECT key, node, place, text, is_alias, kind, prominence FROM {keyed} WHERE sign > 0",
            "1, 2, 3",
        ):
            self._writer.insert("name", page)
        self._write_words()
        self._write_word_counts()
        ((change,),) = self._stage.rows("SELECT coalesce(sum(sign), 0) FROM name")
        self._writer.execute("UPDATE state SET names = names + ?", [change])

    def _write_words(self) -> None:
        indexed = f"FROM name WHERE words != '' AND place < {1 << PLACE_BITS}"
        for page in self._sorted(f"SELECT {_WORDS_ROW}, words, 'delete' {indexed} AND sign < 0"):
            self._writer.insert("name_words (rowid, words, name_words)", page)
        for page in self._sorted(f"SELECT {_WORDS_ROW}, words {indexed} AND sign > 0"):
            self._writer.insert("name_words (rowid, words)", page)

    def _write_word_counts(self) -> None:
        for words_, changes in self._sorted("""
            SELECT word, sum(sign)::BIGINT AS change
            FROM (SELECT unnest(list_distinct(string_split(words, ' '))) AS word, sign FROM name WHERE words != '')
            GROUP BY word HAVING change != 0
        """):
            self._writer.insert(
                "word", [words_, changes], "ON CONFLICT DO UPDATE SET names = names + excluded.names"
            )
            fewer = [word for word, change in zip(words_, changes, strict=True) if change < 0]
            self._writer.delete("word", ["word", "names"], [fewer, [0] * len(fewer)])

    def _sorted(self, query: str, order: str = "1") -> Iterator[list[list[Any]]]:
        self._stage.run(f"CREATE OR REPLACE TEMP TABLE sorted AS {query} ORDER BY {order}")
        return map(columns_of, pages(self._stage, "sorted"))
