"""Leaves out a table's rows of totals and its footnotes, which would spoil every sum, count and highest."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from kbqa_ingest.batches import matches
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.cells import Cells, as_text

_FOOTER_LINES = 100
_ENDING = r"(?: ?\([^()]*\))?[:*]*"
_TOTAL = rf"(?i:(?:grand |sub[- ]?)?totals?{_ENDING})"
_NEVER_A_NAME = re.compile("grand|sub", re.I)
_STATISTIC = re.compile(rf"(?:sum|average|mean|median|count|min(?:imum)?|max(?:imum)?){_ENDING}", re.I)
_AMOUNT = re.compile(r"\W+|n/a|(?:[a-z]{1,3} ?)?\W*\d[\W\d]*(?:e[-+]?\d+|[a-z]{1,3})?", re.I)
_SURE_NOTE = re.compile(r"(?:data )?(?:sources?|(?:foot)?notes?) ?:|[*†‡©]+ ", re.I)
_NOTE_MARK = re.compile(r"(?:data )?(?:sources?|(?:foot)?notes?)\b|[*†‡©¹²³]|[(\[]?\w[)\]] ", re.I)

_Row = tuple[int, list[str]]
"""A line's number and its filled cells."""


def without_totals(blocks: Iterable[Cells], reading: Reading) -> Iterator[Cells]:
    """A plain "Total" above further records may be a name, as that of the oil company, so it stays."""
    skipped: list[int] = []
    kept: list[int] = []
    for block in _without_footer(blocks, reading):
        first_cells = pc.coalesce(*map(as_text, block.columns.columns))
        is_called_total = matches(first_cells, _TOTAL).to_numpy(zero_copy_only=False)
        totals = dict(_rows(block, is_called_total))
        sure = {line for line, cells in totals.items() if _NEVER_A_NAME.match(cells[0]) and _is_total(cells)}
        skipped += sure
        kept += totals.keys() - sure
        yield _where(block, ~np.isin(block.lines, list(sure)))
    if skipped:
        reading.notice(f"rows of totals are skipped: {_listed(skipped)}.")
    if kept:
        reading.notice(
            f'rows called "Total" are loaded, since they may be records: {_listed(kept)}. '
            "If they add up other rows, delete them, or sums and counts will be wrong."
        )


def _without_footer(blocks: Iterable[Cells], reading: Reading) -> Iterator[Cells]:
    """Blocks wait until enough lines have followed them. Their lines need not be in order."""
    held: deque[Cells] = deque()
    last_line = 0
    for block in blocks:
        if len(block.columns):
            held.append(block)
            last_line = max(last_line, block.lines.max())
            while held[0].lines.max() < last_line - _FOOTER_LINES and len(held) > 1:
                yield held.popleft()
    tail = sorted(row for block in held for row in _rows(block, block.lines >= last_line - _FOOTER_LINES))
    if footer := _footer(tail):
        reading.notice(f"closing totals and footnotes are skipped: {_listed(footer)}.")
    for block in held:
        yield _where(block, ~np.isin(block.lines, footer))


def _footer(tail: Sequence[_Row]) -> list[int]:
    """The lines from the first total that no record follows. Without one, only unmistakable notes."""
    closing = list(takewhile(lambda row: _may_follow_total(row[1]), reversed(tail)))
    # Beyond the first column, a "Total" that records have too is a value, such as the type of an eclipse.
    values = {cell for _, cells in tail[: len(tail) - len(closing)] for cell in cells[1:]}
    if totals := [line for line, cells in closing if _is_total(cells) and _word(cells) not in values]:
        return [line for line, _ in closing if line >= min(totals)]
    return [line for line, _ in takewhile(lambda row: _is_sure_note(row[1]), closing)]


def _is_total(cells: list[str]) -> bool:
    return re.fullmatch(_TOTAL, _word(cells)) is not None


def _word(cells: list[str]) -> str:
    """The one cell that is no amount, if there is just one."""
    words = [cell for cell in cells if not _AMOUNT.fullmatch(cell)]
    return words[0] if len(words) == 1 else ""


def _is_sure_note(cells: list[str]) -> bool:
    return len(cells) == 1 and _SURE_NOTE.match(cells[0]) is not None


def _may_follow_total(cells: list[str]) -> bool:
    if not cells or _is_total(cells) or _STATISTIC.fullmatch(_word(cells)) or _NOTE_MARK.match(cells[0]):
        return True
    # A lone cell may be a record that has only its name, so it must look like a remark.
    return len(cells) == 1 and (len(cells[0].split()) > 2 or re.search(r"[:=]|\d|\.$", cells[0]) is not None)


def _rows(block: Cells, mask: NDArray[np.bool_]) -> list[_Row]:
    columns, lines = _where(block, mask)
    rows = zip(*(as_text(column).to_pylist() for column in columns.columns), strict=True)
    return [(line, list(filter(None, row))) for line, row in zip(lines.tolist(), rows, strict=True)]


def _where(block: Cells, mask: NDArray[np.bool_]) -> Cells:
    return block if mask.all() else Cells(block.columns.filter(mask), block.lines[mask])


def _listed(lines: list[int]) -> str:
    more = f" and {len(lines) - 5:,} more" if lines[5:] else ""
    return f"{'lines' if lines[1:] else 'line'} {', '.join(map(str, sorted(lines)[:5]))}{more}"
