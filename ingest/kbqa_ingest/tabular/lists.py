"""Text cells that list several values, as "Comedy, Drama" does, and what shows a column to hold such."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from itertools import pairwise

from kbqa.values import ValueType, read_value
from kbqa.values.reading import PLACEHOLDER
from kbqa_ingest.tabular import headers

SEPARATORS = ("|", ";", ",", "/", "\n")
_ONLY_IN_LISTS = ("|", ";")
_MAX_WORDS, _MAX_WORDS_AT_SLASH = 5, 3
_CLEAR_SHARE = 0.9
_FEWEST_DECLARED = 3
_BRACKETED = r'\([^()]*\)|\[[^\[\]]*\]|"[^"]*"'
_NAME_ENDING = r"(?:(?i:jr|sr|inc|ltd|llc|plc)|Co|The)\.?\s*(?:$|[,;|/\n])"
_CONJUNCTION = re.compile(r"^(?:and|&) ")
_PLACEHOLDER = re.compile(PLACEHOLDER)
_ONE_TEXT = re.compile(
    r"\b(?:address|location|venue|city|(?:home)?town|(?:birth)?place|residence|path|url|folder"
    r"|notes?|comments?|remarks?|description)\b(?! s\b)"
)
"""A header over places or prose, unless it has "(s)"."""


def pieces(cell: str, separator: str) -> list[str]:
    """Brackets, quotes, 1,200, "Roy, Jr." and "n/a" stay whole."""
    if separator not in cell or _PLACEHOLDER.fullmatch(cell):
        return [cell]
    cuts = [found.span() for found in _cuts(separator).finditer(cell) if found["cut"]]
    parts = (cell[start:end] for (_, start), (end, _) in pairwise([(0, 0), *cuts, (len(cell), 0)]))
    return list(filter(None, (_CONJUNCTION.sub("", part.strip()) for part in parts))) or [cell]


@cache
def _cuts(separator: str) -> re.Pattern[str]:
    mark = re.escape(separator)
    within = rf"|\d{mark}\d" if separator in ",/" else ""
    return re.compile(rf"{_BRACKETED}{within}|(?P<cut>{mark})(?!\s{{0,3}}(?:\(|{_NAME_ENDING}))")


def list_separator(cells: Collection[str], header: str, is_declared: bool = False) -> str | None:
    """Of a column's distinct cells, if they are plainly lists."""
    counts = {}
    for separator in _ONLY_IN_LISTS if _ONE_TEXT.search(headers.plain(header)) else SEPARATORS:
        rows = [pieces(cell, separator) for cell in cells]
        lists = [row for row in rows if row[1:]]
        is_enough = len(lists) >= _fewest(cells, separator, is_declared)
        if is_enough and _are_words(lists, separator) and _recombine(rows, separator, is_declared):
            counts[separator] = len(lists)
    return max(counts, key=counts.__getitem__, default=None)


def _fewest(cells: Collection[str], separator: str, is_declared: bool) -> int:
    """A database seldom has lists. Where commas part other cells, a slash may be that of "AC/DC"."""
    with_commas = sum("," in cell for cell in cells) if separator == "/" else 0
    return max(2 * with_commas, *((_FEWEST_DECLARED, len(cells) // 10) if is_declared else (1,)))


def _are_words(lists: Sequence[list[str]], separator: str) -> bool:
    """And no prose, dates, numbers or scores. A slash within a phrase joins only the words beside it."""
    texts = [text for row in lists for text in row]
    most = _MAX_WORDS_AT_SLASH if separator == "/" else _MAX_WORDS
    short = [text for text in texts if len(text.split()) <= most and any(map(str.isalpha, text))]
    return sum(read_value(text).type is ValueType.TEXT for text in short) >= _CLEAR_SHARE * len(texts)


def _recombine(rows: Sequence[list[str]], separator: str, is_declared: bool) -> bool:
    """Whether the pieces are values in their own right: they also stand alone, or both open and close lists.

    Those of "Lyon, France" and "Roy, Ann" keep their places, though one may stand alone now and then.
    """
    lists = [row for row in rows if row[1:]]
    firsts, lasts = ({row[place] for row in lists if row[0] != row[-1]} for place in (0, -1))
    values = {row[0] for row in rows if not row[1:]} | (firsts & lasts)
    if 2 * sum(not values.isdisjoint(row) for row in lists) < len(lists):
        return False
    if separator in _ONLY_IN_LISTS:
        return True
    if values.isdisjoint(firsts) or values.isdisjoint(lasts):
        return False
    if 2 * sum(map(values.issuperset, lists)) >= len(lists):
        return True
    have_fields = max(Counter(map(len, lists)).values()) >= _CLEAR_SHARE * len(rows)
    return not (have_fields or is_declared) and _branch(lists, values)


def _branch(lists: Sequence[list[str]], values: set[str]) -> bool:
    """Whether some value is followed by different ones, as a city never is by its country."""
    pairs = {pair for row in lists for pair in pairwise(row) if pair[0] in values}
    return len(pairs) > len(dict(pairs))
