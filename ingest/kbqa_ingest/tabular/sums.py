"""Checks whether some rows of a table add up the rows around them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from kbqa_ingest.tabular.cells import Cells, as_text
from kbqa_ingest.tabular.number_columns import magnitudes

_Mask = NDArray[np.bool_]
_Places = NDArray[np.intp]
_SMALL = 10
"""A number up to this is the sum of its neighbours by chance, as the rank 3 is."""
_MAX_ROUNDING = 0.005
_OVER_LARGEST = 1.25


class Sums:
    """The numbers of a table's columns, added up between its candidate rows.

    Place 2i + 1 is candidate i, and place 2i is all the rows between it and the one before.
    """

    def __init__(self, blocks: Iterable[Cells], lines: NDArray[np.int64], headers: Collection[str]) -> None:
        """`lines` are the candidates', in rising order."""
        size = 2 * len(lines) + 1
        self._own = np.arange(1, size, 2)
        self._columns: defaultdict[str, defaultdict[str, NDArray[np.float64]]] = defaultdict(
            lambda: defaultdict(lambda: np.zeros((2, size)))
        )
        """For each column and spelling, the sum and the count of the numbers at each place."""
        self._largest: dict[tuple[str, str], float] = {}
        """For each column and spelling, the largest number of the rows that are no candidates."""
        for columns, numbers in blocks:
            places = lines.searchsorted(numbers) + lines.searchsorted(numbers, "right")
            for header in set(headers).intersection(columns.schema.names):
                for spelling, values in magnitudes(as_text(columns[header])).items():
                    known = np.isfinite(values)
                    totals = self._columns[header][spelling]
                    totals[0] += np.bincount(places[known], values[known], size)
                    totals[1] += np.bincount(places[known], minlength=size)
                    largest = self._largest.get((header, spelling), 0)
                    self._largest[header, spelling] = values[known & (places % 2 == 0)].max(initial=largest)

    def totals(self) -> _Mask:
        """First no candidate counts as a record, and then all that are no totals do."""
        found = self._add_up(np.ones(len(self._own), bool), min_rows=2)
        found |= self._add_up(found, min_rows=2)
        # Beside other subtotals, a group of one row has its own.
        return found | self._add_up(np.ones_like(found), min_rows=1) if found.any() else found

    def outweigh(self, totals: _Mask, *, or_records: bool = False) -> _Mask:
        """Whether a row nearly reaches or passes the sums above it, as the total of a shortened list does.

        Or whether it stands well above every record, as a total does that was not kept up to date.
        """
        reached, checked = np.zeros((2, len(self._own)))
        for header, spellings in self._columns.items():
            spelling, table = max(spellings.items(), key=lambda each: each[1][1].sum())
            bound = _OVER_LARGEST * ((or_records and self._largest[header, spelling]) or np.inf)
            sums, counts = self._running(table, totals)[:, self._own]
            known = (table[1, self._own] > 0) & (counts > 0)
            checked += known
            reached += known & (counts > 1) & (table[0, self._own] >= np.minimum(0.95 * sums, bound))
        return 2 * reached >= checked

    def _running(self, table: NDArray[np.float64], left_out: _Mask) -> NDArray[np.float64]:
        """What lies before each place, and before the end."""
        table = np.insert(table, 0, 0, axis=1)
        table[:, self._own[left_out] + 1] = 0
        return table.cumsum(axis=1)

    def _add_up(self, left_out: _Mask, min_rows: int) -> _Mask:
        found = np.zeros_like(left_out)
        for start, stop in self._ranges(left_out):
            checked, equal, large = np.zeros((3, len(left_out)))
            for spellings in self._columns.values():
                marks = [self._compare(each, left_out, start, stop, min_rows) for each in spellings.values()]
                for tally, mark in zip((checked, equal, large), np.any(marks, axis=0), strict=True):
                    tally += mark
            # Averages, shares and years do not add up, so a third of the columns is enough.
            is_sure = (equal == checked) | (
                (min_rows > 1) & ((large > 0) | (equal > 1)) & (3 * equal >= checked)
            )
            found |= (equal > 0) & is_sure
        return found

    def _ranges(self, left_out: _Mask) -> Iterator[tuple[_Places, _Places]]:
        """The places that each candidate may add up: its group, a group of groups, or the whole table."""
        own, end = self._own, 2 * len(self._own) + 1
        lengths = sum(each[1] for spellings in self._columns.values() for each in spellings.values())
        follows_total = np.broadcast_to(lengths, end)[own - 1] == 0
        for bounds in (own[left_out], own[left_out & follows_total], own[:0]):
            edges = np.concatenate(([-1], bounds, [end]))
            yield edges[edges.searchsorted(own) - 1] + 1, own
            yield own + 1, edges[edges.searchsorted(own, "right")]

    def _compare(
        self, table: NDArray[np.float64], left_out: _Mask, start: _Places, stop: _Places, min_rows: int
    ) -> tuple[_Mask, _Mask, _Mask]:
        """Whether each candidate can be checked in a column, equals the sum, and is large too."""
        running = self._running(table, left_out)
        sums, counts = running[:, stop] - running[:, start]
        own = table[0, self._own]
        is_checked = (own != 0) & (counts > 0)
        rounding = np.minimum(counts * np.where(own % 1 == 0, 0.5, 0.05), _MAX_ROUNDING * abs(own))
        is_equal = is_checked & (counts >= min_rows) & (abs(own - sums) <= rounding)
        return is_checked, is_equal, is_equal & (abs(own) > _SMALL)
