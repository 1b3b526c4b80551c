"""Gives one spelling to a value that a column has in several letter cases, as "paid" and "Paid".

A question finds a text in any case, so groups and counts must not tell the cases apart either.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.messages import either
from kbqa_ingest.batches import counts_of
from kbqa_ingest.relational.published import Published
from kbqa_ingest.relational.table import Block, Table
from kbqa_ingest.tabular import headers

_MAX_TEXTS = 100_000
"""A column with more is no set of categories."""
_LONGEST_SYMBOL = 2
_CASE_SENSITIVE = re.compile(
    r"\b(?:id|key|sku|code|ref|token|hash|slug|pass(?:word|phrase|code)|pwd|secret|user ?name|login|path"
    r"|file ?name|url|symbol|unit|uom|prefix|formula|gene|allele|genotype|protein|sequence|variable|chord)s?$"
)
_WORD = re.compile(r"[a-z]+|[A-Z]+|[A-Z][a-z]+|(?=.{5})(?:[a-z]|Mc|De|La|Le)?(?:[A-Z][a-z]{2,})+")
"""Cased as a word or a name is, such as McDonald and iPhone, and unlike mPa and xKqT."""


def unify_case(table: Table, published: Published) -> None:
    """The stored rows' spelling wins, and else the commonest. Names, keys and links stay as written."""
    stored = {
        column.header: _stored_counts(table, column.relation, published)
        for column in table.schema.columns
        if column.relation
        and column.kind in ("text", "boolean")
        and _may_hold_categories(column.header, table)
    }
    for header, counts in _counts(table, _varying(table, stored)).items():
        if changes := _changes(counts, stored[header]):
            for part in table.parts:
                part.sheet.replacements[header] = changes
            old, new = min(changes.items())
            table.notice(
                f'the column "{header}" of {table} has values in several letter cases, so "{old[:60]}" is '
                f'read as "{new[:60]}". If they differ, give it the kind "identifier" '
                + either("in a --mapping.", "in the preview.")
            )


def _may_hold_categories(header: str, table: Table) -> bool:
    if header not in table.headers or header in (*table.schema.key, *table.schema.name):
        return False
    survey = table.survey(header)
    has_many = survey.mostly_distinct and survey.cells > _MAX_TEXTS
    return not has_many and not _CASE_SENSITIVE.search(headers.plain(header))


def _varying(table: Table, stored: Mapping[str, Counter[str]]) -> list[str]:
    """The columns with some text in several cases. Few have one, and Arrow rules the others out quickly."""
    found = {header: pa.array(counts, pa.string()) for header, counts in stored.items()}
    for block in table.blocks() if found else ():
        found = {
            header: pa.chunked_array([texts, _texts(block, header)]).unique()
            for header, texts in found.items()
        }
        found = {header: texts for header, texts in found.items() if len(texts) <= _MAX_TEXTS}
    return [header for header, texts in found.items() if len(pc.utf8_lower(texts).unique()) < len(texts)]


def _counts(table: Table, columns: Collection[str]) -> dict[str, Counter[str]]:
    found = {header: Counter[str]() for header in columns}
    for block in table.blocks() if found else ():
        for header, counts in found.items():
            counts.update(counts_of(_texts(block, header)))
    return found


def _texts(block: Block, header: str) -> pa.Array:
    return block.part.sheet.values(block.cells, header).texts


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
    varied = [texts for texts in cases.values() if texts[1:]]
    words = [texts for texts in varied if _are_words(texts)]
    # Beside mW and MW, ms and MS are symbols too. Otherwise they are as uk and UK.
    shortest = _LONGEST_SYMBOL if len(words) < len(varied) else 0
    changes: dict[str, str] = {}
    for texts in (texts for texts in words if len(texts[0]) > shortest):
        best = max(texts, key=lambda text: (stored[text], counts[text], text.istitle(), text))
        changes |= {text: best for text in texts if text != best and text in counts}
    return changes


def _are_words(texts: list[str]) -> bool:
    """The case is part of a symbol, a rating, a code or a path: Co and CO, Aaa and AAA, x7kq and X7KQ."""
    folded = texts[0].lower()
    if " " not in folded and re.search(r"[\d/]", folded):
        return folded == "n/a"
    if len(folded) <= _LONGEST_SYMBOL or len(set(folded)) == 1:
        return folded in ("no", "ok") or all(text.isupper() or text.islower() for text in texts)
    return all(_WORD.fullmatch(word) for text in texts for word in re.findall("[A-Za-z]+", text))
