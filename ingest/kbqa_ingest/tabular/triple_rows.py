"""Tells a list of triples that has no header from a table of three columns."""

import re

from kbqa.messages import flag
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import used_width
from kbqa_ingest.tabular.header_rows import Sample

_RELATION_LIKE = re.compile(
    r"<.+>|\S*[/#]\S+|[a-z]\w*[:.]\S+|_?[a-z]\w*_\w+|[a-z]+[A-Z]\w*|P\d+|name|label"
    r"|(?:is|has|was) .+|.+ (?:of|in|by|at|to|for|on|with|from)"
)
_VERB_LIKE = re.compile(rf"[a-z]+(?:[^sui]s|ed)|{_RELATION_LIKE.pattern}")
_WORDS = re.compile("[a-z][a-z ]*")
_COLUMN_NAME = re.compile("[A-Za-z_ ]+")
_ADDRESS = re.compile(r"\S*[/.@]\S+")
_ENDS_AS_HEADER = re.compile(" (?:type|status|category|code|key|id|name)$")
_FEW_ROWS = 5
_NUMBER_LIKE = re.compile(r"[-+\d.,/ ]+")


def are_triples(sample: Sample, first: int, width: int, reading: Reading) -> bool:
    """`first` is the place of the row that would be the header."""
    of_three = [row[:3] for _, row in sample if used_width(row) == 3]
    # A wider first row is the header of a table whose last columns are mostly empty.
    has_three = used_width(sample[first][1]) == 3 or (width == 3 and 2 * len(of_three) > len(sample))
    starts_at_first_column = any(row[0] for row in of_three)
    return has_three and starts_at_first_column and _have_relations(_telling_rows(sample, first), reading)


def _telling_rows(sample: Sample, first: int) -> list[list[str]]:
    """Those with an empty cell still show what repeats, but around a table they are titles and notes."""
    rows = [row[: used_width(row)] for _, row in (*sample[first:], *sample[:first])]
    whole = [row for row in rows[: len(rows) - first] if len(row) == 3]
    if whole and any(map(headers.is_name_like, sample[first][1])):
        return whole
    return [row for row in rows if len(row) in (2, 3)]


def _have_relations(rows: list[list[str]], reading: Reading) -> bool:
    """Whether the first row is like the others, and all have a relation in the middle."""
    first, others = rows[0], [row for row in rows if row != rows[0]]
    middles = [row[1] for row in rows]
    if not first[0] or _mostly(_NUMBER_LIKE, middles):
        return False
    if _is_repeated(first, others):
        return True
    if _differs(first, others):
        return False
    opens_table = headers.is_name_like(first[0]) or headers.is_key(first[0])
    if not opens_table and _RELATION_LIKE.fullmatch(first[1]) and _mostly(_RELATION_LIKE, middles):
        return True
    if any(map(headers.is_name_like, first)) or _is_header(first, middles):
        return False
    raise reading.error(
        "its three columns could be triples or a table. Use "
        + flag("format", "triples")
        + " if each line is a subject, a relation and an object, or "
        + flag("format", "table")
        + " if the first line is a header."
    )


def _is_repeated(first: list[str], others: list[list[str]]) -> bool:
    """A table may repeat a part of its header, or have "Player" among the cells under "Player"."""
    is_title_case = all(cell[:1].isupper() and not _RELATION_LIKE.fullmatch(cell) for cell in first)
    if is_title_case and 2 * len({row[1] for row in others}) > len(others) > _FEW_ROWS:
        return False
    return any(first[1] == row[1] or first[0] in row[::2] for row in others)


def _differs(first: list[str], others: list[list[str]]) -> bool:
    """Whether the first row names columns whose cells only look like relations, as `page_view` does."""
    if len(first) < 3 or not all(map(_COLUMN_NAME.fullmatch, first)) or first[1] in ("name", "label"):
        return False
    ends = [row[-1] for row in others]
    tops_numbers = len(others) > 2 and all(map(_NUMBER_LIKE.fullmatch, ends))
    tops_addresses = _mostly(_ADDRESS, [row[1] for row in others])
    return tops_numbers or tops_addresses or _ENDS_AS_HEADER.search(headers.plain(first[1])) is not None


def _is_header(first: list[str], middles: list[str]) -> bool:
    """Not if it has a verb above verbs, or a word above words and then a number."""
    if _VERB_LIKE.fullmatch(first[1]) and _mostly(_VERB_LIKE, middles[1:]):
        return False
    return not (_NUMBER_LIKE.fullmatch(first[-1]) and _WORDS.fullmatch(first[1]) and _mostly(_WORDS, middles))


def _mostly(pattern: re.Pattern[str], cells: list[str]) -> bool:
    return 2 * sum(pattern.fullmatch(cell) is not None for cell in cells) > len(cells)
