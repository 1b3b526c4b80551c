"""Stages terms without the prefix that most ids share.

DuckDB keeps a text of up to 12 bytes inside its row, and then groups and joins it twice as fast.
"""

import re
from collections import Counter

import pyarrow as pa

_NAMESPACE = re.compile(r"[\w./:#%~-]*[/:#]", re.ASCII)  # SQL needs no escapes for these
_SAMPLE = 100


class Namespace:
    """SQL for the columns text and form. A shortened term has the complement of its form."""

    def __init__(self, texts: pa.Array) -> None:
        """Any prefix gives the same result, so a sample of the first terms is enough to choose one."""
        sample = texts[:: len(texts) // _SAMPLE + 1].to_pylist()
        found = Counter(match[0] for match in map(_NAMESPACE.match, sample) if match)
        prefix = max(found, key=found.__getitem__, default="")
        self.shortened = f"""
            if(starts_with(text, '{prefix}'), substring(text, {len(prefix) + 1}), text) AS text,
            if(starts_with(text, '{prefix}'), ~form, form) AS form"""
        self.restored = f"if(form < 0, '{prefix}' || text, text) AS text, if(form < 0, ~form, form) AS form"
