"""What a row is called where its file's name says little, as `export.csv` and `tickets_export.csv` do."""

import re

from kbqa import names, phrasing
from kbqa.abbreviations import unabbreviated
from kbqa.english import NUMBER_MARKS
from kbqa.ids import relation_words
from kbqa.store.protocol import Snapshot, Step
from kbqa.tables import TableSchema, table_descriptions
from kbqa.vocabulary import RDF

_FILLER = r"(?:data|dataset|export|exported|csv|cleaned|sheet ?\d+|v\d+)"
_VAGUE = (
    rf"(?:{_FILLER}|sheet|table|book(?= ?\d)|workbook|spreadsheet|file|dump|extract|output|download|backup"
    r"|untitled|copy|final|raw|clean|new|full|all|my|of) ?\d*"
)
"""These say nothing alone, but do in "balance sheet" and "cup final"."""
_ONLY_FILLER = re.compile(rf"{_VAGUE}(?: (?:{_VAGUE}|\d+))*")
_CLOSING_FILLER = re.compile(rf" {_FILLER}(?: (?:{_VAGUE}|\d+))*$")
_MARKS = NUMBER_MARKS | {"code", "key", "ref", "uuid", "guid", "identifier", "name", "title", "label"}
_NO_NOUNS = "full display unique primary first last given family sku ssn isbn description summary email"
"""These identify a row, but are not what it is."""
_SAMPLED = 500


def row_nouns(graph: Snapshot) -> dict[str, str]:
    """By the label of the table's type. No two tables get one noun."""
    tables = [table for _, table in table_descriptions(graph)]
    taken, nouns = {unabbreviated(_plain(table.label)) for table in tables}, {}
    # A database's tables were named with care, and so was one that a mapping labels.
    for table in (each for each in tables if not (each.database or each.mapping.label)):
        noun = _noun(table, graph) or ("" if tables[1:] else _last_resort(table))
        if noun and unabbreviated(noun) not in taken:
            nouns[table.label] = noun
            taken.add(unabbreviated(noun))
    return nouns


def _noun(table: TableSchema, graph: Snapshot) -> str:
    label = _plain(table.label)
    if label.rpartition(" ")[2] + "s" in _plain(table.table).split():  # the rows of exports.csv are exports
        return label
    if _ONLY_FILLER.fullmatch(label):
        noun = _of_header(table.key)
        return noun or (_of_header(table.name) if _have_own_names(table, graph) else "")
    shorter = _CLOSING_FILLER.sub("", label)
    return label if shorter == label else phrasing.inflected(shorter, False)


def _of_header(columns: list[str]) -> str:
    """The "employee" of "Emp ID"."""
    words = unabbreviated(_plain(columns[0].replace("#", " "))).split() if len(columns) == 1 else []
    noun = " ".join(word for word in words if word not in _MARKS)
    return "" if noun in _NO_NOUNS.split() else noun


def _have_own_names(table: TableSchema, graph: Snapshot) -> bool:
    """Rows that repeat a customer's name are not customers, and must not be counted as such."""
    types, is_a = [*graph.node_keys([table.type]).values()], graph.relation_keys.get(RDF + "type")
    if not (table.name and types) or is_a is None:
        return False
    rows = graph.nodes([row for _, row in graph.pairs(Step(is_a, False), types, _SAMPLED)])
    return len({row.label for row in rows.values()}) == len(rows)


def _last_resort(table: TableSchema) -> str:
    return "record" if any(_plain(each.header) == "row" for each in table.columns) else "row"


def _plain(text: str) -> str:
    return " ".join(names.words(relation_words(text)))
