"""Which columns of 0 and 1 hold booleans. Read as numbers, every row would "have" such a flag."""

import re

import pyarrow.compute as pc

from kbqa_ingest.relational.table import Table
from kbqa_ingest.tabular import headers

_FLAG = re.compile(
    r"(?!.*\b(?:many|much|number|count|qty|quantity|total|amount|size)\b)"
    r"(?:(?:is|are|was|has|have|had|can|does|did|should|needs|requires|allows?) .+|.*\?"
    r"|(?:.+ )?(?:flag|flg|bool|yn)|deleted|archived|verified|discontinued|locked|hidden"
    r"|(?:in)?active|(?:en|dis)abled|(?:un)?subscribed"
    r"|visible|featured|retired|married|survived|churn(?:ed)?|member|admin|vip|smoker|opt(?:ed)? (?:in|out))"
)
"""Its cells cannot tell a flag from a count that happens to stay below 2, such as "Red cards"."""
_FLAG_OR_AMOUNT = re.compile(
    r"(?!.*\b(?:many|much|number|num|no|count|qty|quantity|total|amount)\b)"
    r"(?:\w*[^\Ws] )?(?:\w{2,}[^\We]ed|\w{3,}[ai]ble|(?:un)?paid|complete|done|sold|sent|overdue)"
    r"|remote|urgent|public|private|online|current|valid|alive|(?:full|part) ?time|in stock|on sale"
)
"""A participle or an adjective: "Tenured", "SLA breached". After a plural it is a count."""
_BITS = {"0", "1"}


def choose_flags(table: Table) -> None:
    """Beside stored rows a column of numbers keeps its kind, or some would say 1 and others true."""
    schema = table.schema
    stored = {} if table.is_rewritten else {column.header: column.kind for column in schema.columns}
    linked = {header for key in table.declared.foreign_keys for header in key.columns}
    for header in table.headers.keys() - {*schema.name, *schema.key, *schema.mapping.kinds, *linked}:
        sheets = [part.sheet for part in table.parts if header in part.sheet.surveys]
        numeric = [sheet for sheet in sheets if sheet.surveys[header].kind == "number"]
        if numeric and _is_flag(header, table, stored.get(header)):
            for sheet in numeric:
                sheet.read_as(header, "boolean")


def former_flags(table: Table) -> list[str]:
    """The columns that are stored as booleans, and turn out to hold other numbers than 0 and 1."""
    columns = table.stored.schema.columns if table.stored else []
    flags = [each.header for each in columns if each.kind == "boolean" and each.header in table.headers]
    return [header for header in flags if table.survey(header).kind == "number"]


def _is_flag(header: str, table: Table, stored_kind: str | None) -> bool:
    if stored_kind == "number" or headers.is_key(header):
        return False
    words = headers.plain(header) + "?" * header.endswith("?")
    if stored_kind == "boolean" or _FLAG.fullmatch(words):
        return _numbers(header, table) <= _BITS
    return bool(_FLAG_OR_AMOUNT.fullmatch(words)) and _numbers(header, table) == _BITS


def _numbers(header: str, table: Table) -> set[str]:
    """Its texts with a digit, as far as is needed to find one that is not 0 or 1."""
    found: set[str] = set()
    for block in table.blocks():
        texts = block.text(header).drop_null().unique()
        numbers = texts.filter(pc.match_substring_regex(texts, "[0-9]")).to_pylist()
        found.update(each.removesuffix(".0") for each in numbers)
        if found - _BITS:
            break
    return found
