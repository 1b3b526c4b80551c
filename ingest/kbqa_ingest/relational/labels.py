"""Gives tables of one name distinct labels, or a question about "customers" would cover just one of them."""

from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote

from kbqa.ids import spaced
from kbqa_ingest.relational.table import Table

_ORDINALS = {1: "first", 2: "second", 3: "third"}


def unqualify(tables: Sequence[Table]) -> None:
    """Keys, names and links are inferred from "customer", which the type spells, not "north customer"."""
    for table in tables:
        plain = unquote(table.slug.partition(";")[0])
        if not table.schema.mapping.label and table.schema.label.endswith(f" {plain}"):
            table.schema.label = plain


def qualify(tables: Sequence[Table]) -> None:
    """By file or database, or else by folder, or else in order. A label that the user gave stays."""
    namesakes = defaultdict(list)
    for table in sorted(tables, key=lambda table: (len(table.slug), table.slug)):
        namesakes[table.schema.label.casefold()].append(table)
    for group in (group for group in namesakes.values() if group[1:]):
        ordinals = [_ORDINALS.get(number, f"no. {number}") for number in range(1, len(group) + 1)]
        places = zip(*map(_file_and_folder, group), strict=True)
        words = next((each for each in places if len(set(each) - {""}) == len(group)), ordinals)
        for table, word in zip(group, words, strict=True):
            table.schema.label = table.schema.mapping.label or f"{word} {table.schema.label}"


def _file_and_folder(table: Table) -> tuple[str, str]:
    path, _, title = "".join(part.name for part in table.schema.parts[:1]).partition(":")
    folder, _, file = path.rpartition("/")
    return spaced(file.partition("@")[0]) if title else "", spaced(folder)
