"""Columns of amounts for a span of time, such as $479/mo."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.values.rates import RATE, span_of
from kbqa_ingest.batches import counts_of


def split_rates(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each text without its "/mo", and that ending, which is null where there is none."""
    amounts, endings = pc.extract_regex(texts, RATE).flatten()
    return pc.coalesce(amounts, texts), endings


def spans_of(endings: pa.Array) -> Counter[str]:
    spans: Counter[str] = Counter()
    for ending, count in counts_of(endings.drop_null()).items():
        spans[span_of(ending)] += count
    return spans
