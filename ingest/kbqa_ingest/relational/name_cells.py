"""What a column's cells say of whether it holds names."""

import re

from kbqa_ingest.relational.table import Table

_SAMPLE_ROWS = 200
_WORDS = re.compile(r"^(?!.*(?:://|@))(?=.*[^\W\d_]{2})(?:[^\d_]{1,80}|(?=.* ).{1,80})$")
"""Neither a code such as "INV-7", an email or web address, nor prose."""
_JOB_TITLE = re.compile(
    r"^(?:mrs?|ms|miss|mx|dr|prof|sir|rev)\.?$|\b(?:manager|director|engineer|analyst|assistant|officer|clerk"
    r"|executive|president|head of|lead|consultant|specialist|coordinator|administrator|developer|designer"
    r"|accountant|supervisor|representative|associate|secretary|technician|professor|lecturer|intern|vp"
    r"|c[eftoi]o)\b",
    re.I,
)


def are_words(table: Table, header: str) -> bool:
    return _mostly(table, header, _WORDS)


def are_job_titles(table: Table, header: str) -> bool:
    return _mostly(table, header, _JOB_TITLE)


def _mostly(table: Table, header: str, pattern: re.Pattern[str]) -> bool:
    block = next(table.blocks(), None)
    cells = block.text(header).drop_null()[:_SAMPLE_ROWS].to_pylist() if block else []
    return 2 * sum(bool(pattern.search(cell[:200])) for cell in cells) > len(cells)


def seldom_repeat(table: Table, header: str) -> bool:
    """Whether nine in ten differ within their part, or all but one of eight or more."""
    ((cells, distinct),) = table.scratch.rows(
        f"SELECT count(*), count(DISTINCT (part, value)) FROM {table.values([header])} WHERE value NOT NULL"
    )
    return bool(distinct >= 0.9 * cells or distinct + 1 == cells >= 8)
