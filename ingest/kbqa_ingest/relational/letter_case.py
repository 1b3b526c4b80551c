"""Gives one spelling to a value that a column has in several letter cases, as "paid" and "Paid".

A question finds a text in any case, so groups and counts must not tell the cases apart either.
"""

from collections import Counter, defaultdict
from collections.abc import Collection

from kbqa.messages import either
from kbqa_ingest.batches import counts_of
from kbqa_ingest.relational.published import Published
from kbqa_ingest.relational.table import Table

_MAX_TEXTS = 100_000
"""A column with more is no set of categories."""
_LONGEST_SYMBOL = 2


def unify_case(table: Table, published: Published) -> None:
    """The stored rows' spelling wins, and else the commonest. Names, keys and links stay as written."""
    relations = {
        column.header: column.relation
        for column in table.schema.columns
        if column.kind in ("text", "boolean") and column.relation and column.header in table.headers
    }
    for header, counts in _counts(table, relations.keys() - {*table.schema.key, *table.schema.name}).items():
        if changes := _changes(counts, _stored_counts(table, relations[header], published)):
            for part in table.parts:
                part.sheet.replacements[header] = changes
            old, new = min(changes.items())
            table.notice(
                f'the column "{header}" of {table} has values in several letter cases, so "{old[:60]}" is '
                f'read as "{new[:60]}". If they differ, give it the kind "identifier" '
                + either("in a --mapping.", "in the preview.")
            )


def _counts(table: Table, columns: Collection[str]) -> dict[str, Counter[str]]:
    surveys = {header: table.survey(header) for header in sorted(columns)}
    found: dict[str, Counter[str]] = {
        header: Counter()
        for header, survey in surveys.items()
        if not (survey.mostly_distinct and survey.cells > _MAX_TEXTS)
    }
    for block in table.blocks() if found else ():
        for header, counts in list(found.items()):
            counts.update(counts_of(block.part.sheet.values(block.cells, header).texts))
            if len(counts) > _MAX_TEXTS:
                del found[header]
    return found


def _stored_counts(table: Table, relation: str, published: Published) -> Counter[str]:
    if not table.staying:
        return Counter()
    cells = f"FROM ({published.objects(relation)}) WHERE id IN ({table.staying})"
    query = f"SELECT object, count(*) {cells} GROUP BY object ORDER BY 2 DESC, 1 LIMIT {_MAX_TEXTS}"
    return Counter(dict(table.scratch.rows(query)))


def _changes(counts: Counter[str], stored: Counter[str]) -> dict[str, str]:
    cases = defaultdict(list)
    for text in counts.keys() | stored.keys():
        cases[text.lower()].append(text)
    changes: dict[str, str] = {}
    for texts in cases.values():
        if texts[1:] and _are_one_value(texts):
            best = max(texts, key=lambda text: (stored[text], counts[text], text.istitle(), text))
            changes |= {text: best for text in texts if text != best and text in counts}
    return changes


def _are_one_value(texts: list[str]) -> bool:
    """The case is part of a symbol, a rating, a code or a path: mW and MW, Aaa and AAA, x7Kq and x7kq."""
    if all(text.lower() in ("no", "ok") or text.isupper() or text.islower() for text in texts):
        return "/" not in texts[0]
    letters = [letter for letter in texts[0].lower() if letter.isalpha()]
    is_code = " " not in texts[0] and any(sign.isdigit() or sign == "/" for sign in texts[0])
    return len(letters) > _LONGEST_SYMBOL and len(set(letters)) > 1 and not is_code
