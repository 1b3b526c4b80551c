"""Which columns of 0 and 1 hold booleans. Read as numbers, every row would "have" such a flag."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from kbqa_ingest.relational.table import Table
from kbqa_ingest.tabular import headers

_FLAG_HEADER = re.compile(
    r"(?:is|are|was|has|have|had|can|does|did|should|needs|requires|allows?) .+|(?:.+ )?(?:flag|flg|bool|yn)"
    r"|(?:in)?active|(?:en|dis)abled|deleted|archived|verified|confirmed|approved|published|(?:un)?paid"
    r"|cancell?ed|completed?|done|discontinued|(?:un)?subscribed|locked|hidden|visible|available|featured"
    r"|retired|married|survived|churn(?:ed)?|member|admin|vip|smoker|opt(?:ed)? (?:in|out)"
)
"""Its cells cannot tell a flag from a count that happens to stay below 2, such as "Red cards"."""
_BITS = pa.array(["0", "1", "0.0", "1.0"])


def choose_flags(table: Table) -> None:
    """Beside stored rows a column keeps its kind, or some would say 1 and others true."""
    schema = table.schema
    stored = {} if table.is_rewritten else {column.header: column.kind for column in schema.columns}
    linked = {header for key in table.declared.foreign_keys for header in key.columns}
    for header in table.headers.keys() - {*schema.name, *schema.key, *schema.mapping.kinds, *linked}:
        sheets = [part.sheet for part in table.parts if header in part.sheet.surveys]
        numeric = [sheet for sheet in sheets if sheet.surveys[header].kind == "number"]
        if not numeric or stored.get(header) == "number":
            continue
        if stored.get(header) == "boolean" or (_is_called_flag(header) and _holds_bits(header, table)):
            for sheet in numeric:
                sheet.read_as(header, "boolean")


def _is_called_flag(header: str) -> bool:
    is_question = header.endswith("?")
    return not headers.is_key(header) and (is_question or bool(_FLAG_HEADER.fullmatch(headers.plain(header))))


def _holds_bits(header: str, table: Table) -> bool:
    """Whether it has no other number."""
    for block in table.blocks():
        texts = block.text(header).drop_null().unique()
        if pc.and_not(pc.match_substring_regex(texts, "[0-9]"), pc.is_in(texts, _BITS)).true_count:
            return False
    return True
