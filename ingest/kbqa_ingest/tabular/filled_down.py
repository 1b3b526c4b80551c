"""Gives every row of a group the label that only its first row has, as in a saved sheet with merged cells."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbqa_ingest.batches import matches
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import Cells, CellSpool

_LABEL = r"(?s:.*\pL.*)|(?:1[6-9]|2[01])[0-9]{2}.*|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4}"
_GROUP = re.compile(
    r"(?:(?:sales|product|fiscal|financial|school|age|main|sub) ?)?"
    r"(?:region|continent|country|state|province|county|district|city|area|zone|territory|market|site|branch"
    r"|store|warehouse|building|floor|company|division|department|dept|faculty|school|team|league|group|class"
    r"|category|section|sector|segment|industry|family|brand|genre|type|project|phase|account|customer|client"
    r"|supplier|vendor|product|year|season|quarter|month|week|day|date)(?: name)?"
)
"""What every row has. The cells cannot tell such a label from a manager or a middle name that few have."""
_MAX_LEVELS = 3


def filled_down(blocks: Iterable[Cells], reading: Reading) -> Iterator[Cells]:
    blocks = iter(blocks)
    for first in blocks:
        if len(first.lines):
            break
        yield first  # it has the header of a table with no rows
    else:
        return
    if first.columns.num_columns < 2 or not first.columns[0].null_count:
        yield from chain([first], blocks)
        return
    with closing(CellSpool()) as held:
        for block in chain([first], blocks):
            held.add(block)
        lines, labels = _group_labels(held)
        for header in list(labels):
            if _GROUP.fullmatch(headers.plain(header)):
                reading.notice(
                    f'the empty cells of "{header}" take the label above them, as merged cells do. '
                    'If they have no value, write "n/a" in them.'
                )
            else:
                reading.notice(
                    f'the empty cells of "{header}" stay empty. If they stand for the label above them, '
                    "fill them in, or merge them in a workbook."
                )
                del labels[header]
        reading.filled_headers += labels
        for columns, own in held:
            for header, texts in labels.items():
                place = columns.schema.get_field_index(header)
                columns = columns.set_column(place, header, texts.take(lines.searchsorted(own)))
            yield Cells(columns, own)


def _group_labels(blocks: CellSpool) -> tuple[np.ndarray, dict[str, pa.Array]]:
    """The lines in order, and the opening columns that may label groups, filled."""
    lines = np.concatenate([block.lines for block in blocks])
    order = lines.argsort()
    opening = pa.Table.from_batches(
        block.columns.select(range(min(_MAX_LEVELS + 1, block.columns.num_columns))) for block in blocks
    ).take(order)
    labels: dict[str, pa.Array] = {}
    opens_group = np.arange(len(lines)) == 0
    for header, column in zip(opening.column_names, opening.columns, strict=True):
        texts = column.combine_chunks()
        if not texts.null_count:  # the rows of the groups
            return lines[order], labels
        if not _labels_groups(texts, opens_group):
            break
        labels[header], opens_group = pc.fill_null_forward(texts), np.array(texts.is_valid())
    # The rows may lack a cell, but an empty label must have something beside it.
    is_followed = len(labels) < opening.num_columns and 2 * opening[len(labels)].null_count < len(lines)
    return lines[order], labels if is_followed else {}


def _labels_groups(texts: pa.Array, opens_outer: np.ndarray) -> bool:
    """Unlike a column that is only sparse, it starts each outer group, and has no label twice in one."""
    is_filled, labels = np.array(texts.is_valid()), texts.drop_null()
    if not is_filled[opens_outer].all():
        return False
    outer = opens_outer.cumsum()[is_filled]
    are_distinct = len(set(zip(outer.tolist(), labels.to_pylist(), strict=True))) == len(labels)
    with_more_rows = int((is_filled[:-1] & ~is_filled[1:]).sum())
    is_grouped = 2 * with_more_rows >= len(labels) > 1 and (with_more_rows > 1 or texts.null_count > 1)
    return are_distinct and is_grouped and not matches(labels, _LABEL).false_count
