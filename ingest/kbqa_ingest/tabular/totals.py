"""Leaves out a table's rows of totals and its footnotes, which would spoil every sum, count and highest."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby, takewhile

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from kbqa.values import Precision, read_value
from kbqa_ingest.batches import matches
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import Cells, CellSpool, as_text
from kbqa_ingest.tabular.shapes import holds_any
from kbqa_ingest.tabular.sums import Sums

_FOOTER_LINES = 100
_FEW_COMPANIES = 5
"""Among fewer, one may well be as large as all the others together."""
_COMPANIES = re.compile(r"\b(?:compan(?:y|ies)|(?:firm|corporation|brand|supplier|vendor|employer)s?)\b")
_ENDING = r"(?: ?\([^()]*\))?[:*]*"
_TOTAL = re.compile(rf"(?i:(?:grand |sub[- ]?)?totals?{_ENDING})")
_MAY_BE_TOTAL = (
    rf"(?is:(?:.{{0,40}}\W)?(?:sub)?totals?{_ENDING}|(?:grand |sub-?)?totals?\W.{{0,40}}"
    rf"|(?:sum|overall){_ENDING})"
)
_SIGNS = (b"otal", b"OTAL", b"Sum", b"SUM", b"verall")
_NEVER_A_NAME = re.compile("(?:grand |sub[- ]?)total|totals|total:", re.I)
_STATISTIC = re.compile(rf"(?:sum|average|mean|median|count|min(?:imum)?|max(?:imum)?){_ENDING}", re.I)
_AMOUNT = re.compile(r"\W+|n/a|(?:[a-z]{1,3} ?)?\W*\d[\W\d]*(?:e[-+]?\d+|[a-z]{1,3})?", re.I)
_SURE_NOTE = re.compile(
    r"(?:data )?(?:sources?|(?:foot)?notes?) ?:|[*†‡©]+ |page \d+ of \d+$|end of report$"
    r"|(?:last |report )?(?:updated|generated|printed|exported|prepared|as of)(?::| by | .*\d)",
    re.I,
)
_NOTE_MARK = re.compile(r"(?:data )?(?:sources?|(?:foot)?notes?)\b|[*†‡©¹²³]|[(\[]?\w[)\]] ", re.I)

_Row = tuple[int, list[str]]
"""A line's number and its filled cells."""


def without_totals(blocks: Iterable[Cells], title: str, reading: Reading) -> Iterator[Cells]:
    """A "Total" that adds nothing up may be a name, as that of the oil company. Its size then decides."""
    with closing(_Table(title)) as table:
        for block in blocks:
            table.add(block)
        skipped = _skipped_lines(table, reading)
        for block in table:
            yield block.where(~np.isin(block.lines, skipped)) if skipped else block


class _Table(CellSpool):
    """Waits on disk, since a total may stand above the rows that it adds up. Lines need not be in order."""

    def __init__(self, title: str) -> None:
        self._title = title
        self.companies: set[int] = set()
        """The lines whose "Total" stands among the names of companies."""
        super().__init__()
        self.tail: list[_Row] = []
        self.labels: dict[int, str] = {}
        """The cell that makes a line a candidate."""
        self.named_total: dict[int, list[str]] = {}
        self.summed_headers: set[str] = set()

    def add(self, block: Cells) -> None:
        if not block.columns.num_columns:
            return
        super().add(block)
        if len(block.lines):
            last = _rows(block, block.lines >= block.lines.max() - _FOOTER_LINES)
            self.tail = sorted(self.tail + last)[-_FOOTER_LINES:]
            self._note_candidates(block)

    def _note_candidates(self, block: Cells) -> None:
        is_candidate = np.zeros(len(block.lines), bool)
        for header in reversed(block.columns.schema.names):
            if holds_any(column := as_text(block.columns[header]), _SIGNS):
                found = np.array(matches(column, _MAY_BE_TOTAL))
                self.labels.update(
                    zip(block.lines[found].tolist(), column.filter(found).to_pylist(), strict=True)
                )
                is_candidate |= found
                if _COMPANIES.search(
                    headers.plain(self._title if headers.find([header], headers.NAMES) else header)
                ):
                    self.companies.update(block.lines[np.array(matches(column, "Total"))].tolist())
        if is_candidate.any():
            candidates = block.columns.filter(is_candidate)
            for header, column in zip(candidates.schema.names, candidates.columns, strict=True):
                if pc.match_substring_regex(as_text(column), "[0-9]").true_count:
                    self.summed_headers.add(header)
            rows = _rows(block, is_candidate)
            self.named_total.update(row for row in rows if _TOTAL.fullmatch(row[1][0]) or _is_total(row[1]))


def _skipped_lines(table: _Table, reading: Reading) -> list[int]:
    totals, outweighing, large = _checked(table)
    named = table.named_total
    totals |= {line for line, cells in named.items() if _NEVER_A_NAME.match(cells[0])}
    totals |= set(_between(totals, table.labels))
    footer = _footer(table.tail, totals, large)
    has_few_rows = len(table.tail) - len(footer) < _FEW_COMPANIES
    if doubtful := table.companies.intersection(footer) - totals - (set() if has_few_rows else outweighing):
        raise reading.error(
            '"Total" is not the sum of the rows above it, so it may be a total or the company. '
            'Write "Grand total" to have it skipped, or "Total SA" to load it.',
            min(doubtful),
        )
    if footer:
        reading.notice(f"closing totals and footnotes are skipped: {_listed(footer)}.")
    if others := totals.difference(footer):
        reading.notice(f"rows of totals are skipped: {_listed(others)}.")
    # In a table that has totals, "North total" is suspect too.
    suspect = (
        table.labels if totals else [line for line, cells in named.items() if _TOTAL.fullmatch(cells[0])]
    )
    if kept := set(suspect) - totals.union(footer):
        reading.notice(
            f'rows called "Total" are loaded, since they are not the sum of other rows and may be records: '
            f"{_listed(kept)}. If they are totals, delete them, or sums and counts will be wrong."
        )
    return sorted(totals.union(footer))


def _checked(table: _Table) -> tuple[set[int], set[int], set[int]]:
    """The lines that add up other rows, those as large as the sums, and those larger than any record."""
    if not table.labels:
        return set(), set(), set()
    lines = np.array(sorted(table.labels))
    sums = Sums(table, lines, table.summed_headers)
    add_up = sums.totals()
    found = lines[add_up].tolist()
    # Where "Total" is a common value, such as a kind of eclipse, some rows are sums by chance.
    uses, sums_of = Counter(table.labels.values()), Counter(map(table.labels.get, found))
    totals = {line for line in found if 2 * sums_of[table.labels[line]] >= uses[table.labels[line]]}
    outweighing, large = (
        set(lines[sums.outweigh(add_up, or_records=each)].tolist()) for each in (False, True)
    )
    return totals, outweighing, large


def _between(totals: set[int], candidates: Collection[int]) -> Iterator[int]:
    """In a run of totals, some add up groups that lie further up."""
    for _, run in groupby(enumerate(sorted(candidates)), lambda each: each[1] - each[0]):
        if sure := [line for _, line in run if line in totals]:
            yield from range(sure[0], sure[-1])


def _footer(tail: Sequence[_Row], totals: set[int], large: set[int]) -> list[int]:
    """The lines from the first total that no record follows. Without one, only unmistakable notes."""

    def is_total(line: int, cells: list[str]) -> bool:
        return line in totals or (has_columns and line in large and _is_total(cells) and not _has_date(cells))

    has_columns = any(len(cells) > 1 for _, cells in tail)
    ending = list(takewhile(lambda row: is_total(*row) or _may_follow_total(row[1]), reversed(tail)))
    # Beyond the first column, a "Total" that records have too is a value, such as the type of an eclipse.
    values = {cell for _, cells in tail[: len(tail) - len(ending)] for cell in cells[1:]}
    if first := [line for line, cells in ending if is_total(line, cells) and _word(cells) not in values]:
        return [line for line, _ in ending if line >= min(first)]
    return [line for line, _ in takewhile(lambda row: _is_sure_note(row[1]), ending)]


def _is_total(cells: list[str]) -> bool:
    return _TOTAL.fullmatch(_word(cells)) is not None


def _has_date(cells: list[str]) -> bool:
    return any(read_value(cell).precision is Precision.DAY for cell in cells)


def _word(cells: list[str]) -> str:
    """The one cell that is no amount, if there is just one."""
    words = [cell for cell in cells if not _AMOUNT.fullmatch(cell)]
    return words[0] if len(words) == 1 else ""


def _is_sure_note(cells: list[str]) -> bool:
    return len(cells) == 1 and _SURE_NOTE.match(cells[0]) is not None


def _may_follow_total(cells: list[str]) -> bool:
    if not cells or _STATISTIC.fullmatch(_word(cells)) or _NOTE_MARK.match(cells[0]):
        return True
    # A lone cell may be a record that has only its name, so it must look like a remark.
    return len(cells) == 1 and (len(cells[0].split()) > 2 or re.search(r"[:=]|\d|\.$", cells[0]) is not None)


def _rows(block: Cells, mask: NDArray[np.bool_]) -> list[_Row]:
    """Equal neighbours count once, since they may be one merged cell."""
    columns, lines = block.where(mask)
    rows = zip(*(as_text(column).to_pylist() for column in columns.columns), strict=True)
    cells = ([cell for cell, _ in groupby(row) if cell] for row in rows)
    return list(zip(lines.tolist(), cells, strict=True))


def _listed(lines: Collection[int]) -> str:
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"{'lines' if len(lines) > 1 else 'line'} {', '.join(map(str, sorted(lines)[:5]))}{more}"
