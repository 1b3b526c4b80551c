"""Which columns name a row and which identify it, and the ids that follow."""

from collections.abc import Collection, Mapping
from hashlib import blake2b
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from kbqa.ids import ROW_PREFIX
from kbqa_ingest.batches import joined
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular import headers
from kbqa_ingest.tabular.cells import as_text, trimmed
from kbqa_ingest.tabular.survey import ColumnSurvey

# A table that opens with such a column, without repeats, is a list of these things.
_THINGS = """person employee student member customer player author artist product item company organization
    organisation school team country city place film movie book song album game species element"""


def name_columns(surveys: Mapping[str, ColumnSurvey], sheet: str | None, reading: Reading) -> list[str]:
    if reading.options.name:
        return _named_by_user("--name", reading.options.name, list(surveys), reading)
    columns = [header for header, survey in surveys.items() if survey.cells]
    first, middle, last = (
        headers.find(columns, wanted)
        for wanted in (headers.FIRST_NAMES, headers.MIDDLE_NAMES, headers.SURNAMES)
    )
    name = headers.find(columns, headers.NAMES)
    if last and not first and name and headers.plain(name) == "name":
        first = name
    if first and last and not (name and name != first):
        return [header for header in (first, middle, last) if header]
    if name := name or _likely_name(surveys, sheet or Path(reading.source.name).name.partition(".")[0]):
        return [name]
    where, choice = (f' of the sheet "{sheet}"', ", or choose sheets with --sheet") if sheet else ("", "")
    raise reading.error(
        f"no column{where} clearly names the rows. Pass --name with one of: {_listed(surveys)}{choice}."
    )


def _likely_name(surveys: Mapping[str, ColumnSurvey], title: str) -> str | None:
    texts = [
        header for header, survey in surveys.items() if survey.kind == "text" and not headers.is_key(header)
    ]
    if texts and surveys[texts[0]].mostly_distinct and headers.plain(texts[0]) in _THINGS.split():
        return texts[0]
    topic = headers.plain(title)
    named = [header for header in surveys if headers.is_name_like(header) or _is_topic(header, topic)]
    return next((header for header in named if surveys[header].mostly_distinct), named[0] if named else None)


def _is_topic(header: str, topic: str) -> bool:
    """Whether the column is what its file is called, as "City" is in cities.csv."""
    text = headers.plain(header)
    return topic in (text, f"{text}s", f"{text}es", f"{text[:-1]}ies")


def key_columns(columns: list[str], reading: Reading) -> list[str]:
    if reading.options.key:
        return _named_by_user("--key", reading.options.key, columns, reading)
    key = headers.find(columns, headers.KEYS) or (columns[0] if headers.is_key(columns[0]) else None)
    return [key] if key else []


def _named_by_user(option: str, wanted: Collection[str], columns: list[str], reading: Reading) -> list[str]:
    found = []
    for each in wanted:
        header = each if each in columns else headers.find(columns, [headers.plain(each)])
        if header is None:
            raise reading.error(f'{option} "{each}" is no column. Its columns are: {_listed(columns)}.')
        found.append(header)
    return found


def _listed(columns: Collection[str]) -> str:
    return ", ".join([header[:40] for header in columns][:40])


def names_of(block: pa.RecordBatch, columns: list[str]) -> pa.Array:
    """Null for a row without a name."""
    parts = [_text_of(block, header).fill_null("") for header in columns]
    if len(parts) == 1:
        return trimmed(parts[0])
    return trimmed(pc.replace_substring(joined(*parts, between=" "), "  ", " "))


def identities(block: pa.RecordBatch, key: list[str], name: list[str]) -> pa.Array:
    """A text that tells each row from all others: its key and name or, without a key, all its cells.

    The name is part of it because two tables may both number their rows from 1.
    """
    has_key = pa.repeat(bool(key), len(block))
    for header in key:
        has_key = pc.and_(has_key, _text_of(block, header).is_valid())
    if not has_key.true_count:
        return _described(block, block.schema.names)
    by_key = _described(block, [*key, *name])
    return (
        pc.if_else(has_key, by_key, _described(block, block.schema.names)) if has_key.false_count else by_key
    )


def row_ids(identities: pa.Array) -> pa.Array:
    texts = identities.view(pa.binary()).to_pylist()
    return joined(
        ROW_PREFIX, pa.array([blake2b(text, digest_size=10).hexdigest() for text in texts], pa.string())
    )


def _described(block: pa.RecordBatch, columns: list[str]) -> pa.Array:
    """The same for any order of the columns, and whether an empty one is there or not."""
    cells = [joined(f"{header}\x1f", _text_of(block, header), "\x1e") for header in sorted(set(columns))]
    return joined(*(cell.fill_null("") for cell in cells))


def _text_of(block: pa.RecordBatch, header: str) -> pa.Array:
    """Blocks of JSON records can lack a column."""
    return as_text(block[header]) if header in block.schema.names else pa.nulls(len(block), pa.string())
