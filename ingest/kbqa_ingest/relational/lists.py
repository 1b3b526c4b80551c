"""Which of a table's text columns list several values in a cell."""

from collections.abc import Sequence

from kbqa.messages import either, flag
from kbqa_ingest.relational.table import Table
from kbqa_ingest.tabular.lists import SEPARATORS, list_separator, pieces
from kbqa_ingest.tabular.shapes import holds_any

_SAMPLE_CELLS = 2000
_MARKS = [separator.encode() for separator in SEPARATORS]


def choose_lists(table: Table, tables: Sequence[Table]) -> None:
    """A stored list stays one, whatever the new cells show. What names or identifies a row never is one."""
    schema, given = table.schema, table.schema.mapping.lists
    whole = {*schema.name, *schema.key, *_in_foreign_keys(table, tables)}
    whole.update(header for part in table.parts for header in part.sheet.lists)
    if given is None:
        texts = [each for each in table.headers if table.survey(each).kind == "text"]
        schema.lists |= _inferred(table, [each for each in texts if each not in {*whole, *schema.lists}])
    for header in whole.intersection(given or ()):
        table.notice(f'the cells of "{header}" are not split, since it is a name, a key or an array.')
    schema.lists = {
        header: separator
        for header, separator in (schema.lists if given is None else given).items()
        if header not in whole and (header in table.headers or not table.is_rewritten)
    }
    for part in table.parts:
        part.sheet.separators = schema.lists


def _in_foreign_keys(table: Table, tables: Sequence[Table]) -> set[str]:
    """Its columns in declared foreign keys, and those that links refer to."""
    titles = {part.sheet.title for part in table.parts}
    keys = [key.columns for key in table.declared.foreign_keys]
    for each in tables:
        keys += [key.references for key in each.declared.foreign_keys if key.table in titles]
        keys += [tuple(link.references) for link in each.schema.links if link.table == table.schema.table]
    return {header for key in keys for header in key}


def _inferred(table: Table, columns: Sequence[str]) -> dict[str, str]:
    found = {}
    for header, cells in _samples(table, columns).items():
        if separator := list_separator(cells, header, bool(table.declared.columns)):
            found[header] = separator
            example = " ".join(next(cell for cell in cells if pieces(cell, separator)[1:]).split())
            table.notice(
                f'the column "{header}" of {table} holds lists such as "{example[:60]}", which are read as '
                "several values. If they are not, "
                + either(
                    'leave it out of the table\'s "lists" in a --mapping.',
                    "untick it in " + flag("lists") + ".",
                )
            )
    return found


def _samples(table: Table, columns: Sequence[str]) -> dict[str, dict[str, None]]:
    """Each column's first distinct cells, from the blocks in which it has a separator."""
    samples: dict[str, dict[str, None]] = {header: {} for header in columns}
    for block in table.blocks() if columns else ():
        for header, sample in samples.items():
            if len(sample) < _SAMPLE_CELLS and holds_any(texts := block.text(header), _MARKS):
                sample |= dict.fromkeys(texts.drop_null().unique()[:_SAMPLE_CELLS].to_pylist())
    return samples
