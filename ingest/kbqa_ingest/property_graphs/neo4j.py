"""Node and edge files for Neo4j's importer. An edge needs its nodes, so node files are read first."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from kbqa.messages import either
from kbqa.ntriples import XSD, XSD_STRING
from kbqa.values import ValueType, read_value
from kbqa.values.reading import XSD_TOKEN
from kbqa_ingest.batches import Statement
from kbqa_ingest.property_graphs import model
from kbqa_ingest.property_graphs.neo4j_headers import DATATYPES, Field, Header
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.delimited import split_rows

_ARRAY_SEPARATOR = ";"
_NUMBERS = {
    XSD + "integer": re.compile(r"([-+]?[0-9]+)(?:\.0)?"),  # pandas writes 7.0 in a column with gaps
    XSD + "double": re.compile(r"([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"),
}
_UNTELLING_FILE_NAMES = ("nodes", "node", "edges", "relationships", "rels", "standard input", "upload")

_Key = tuple[str, ...]
"""An id space, and the cells of an id."""


class Neo4jFiles:
    """The files of one load."""

    def __init__(self) -> None:
        self._iris: defaultdict[Path, dict[_Key, str | None]] = defaultdict(dict)
        """For each folder. None stands for an id that several nodes have."""
        self._seen: Counter[str] = Counter()

    def read(self, header: Header, reading: Reading) -> Iterator[pa.RecordBatch]:
        reading.report.format = "neo4j"
        file = _File(header, reading)
        if header.line > 1:
            reading.notice(f"line {header.line} is taken as the header, and the lines above it are skipped.")
        if header.is_of_edges and not self._iris:
            raise reading.error("it holds edges. Load it together with the files of its nodes.")
        if header.is_of_edges:
            return model.statement_batches(
                model.edge_statements(self._edges(file), self._seen), reading.scope
            )
        return model.statement_batches(self._nodes(file), reading.scope)

    def _nodes(self, file: "_File") -> Iterator[Statement]:
        iris = self._iris[file.folder]
        for line, row in file.rows():
            key = file.key("id", row)
            if not any(key[1:]):
                file.reading.reject_row(line, "the node has no id", row)
                continue
            node = model.Node(" ".join(key[1:]), file.attributes(row), file.types(row))
            iri = model.node_iri(node, f"{file.reading.source.stem} {key[0]}", partial(file.content, node))
            iris[key] = iri if iris.get(key, iri) == iri else None
            yield from model.node_statements(iri, node)

    def _edges(self, file: "_File") -> Iterator[model.Edge]:
        for line, row in file.rows():
            try:
                start, end = (self._iri(file.key(role, row), file.folder) for role in ("start_id", "end_id"))
            except LookupError as error:
                file.reading.reject_row(line, str(error), row)
            else:
                yield model.Edge(start, file.relation(row), end, file.attributes(row))

    def _iri(self, key: _Key, folder: Path) -> str:
        """A node beside the edge's file comes first, since other folders may hold other graphs."""
        near = self._iris.get(folder, {})
        found = {near[key]} if key in near else {iris[key] for iris in self._iris.values() if key in iris}
        if len(found) == 1 and (iri := found.copy().pop()):
            return iri
        id = f'the id "{" ".join(key[1:])}"' + (f" in the id space {key[0]}" if key[0] else "")
        if found:
            raise LookupError(f"several nodes have {id}; give their files id spaces, as in :ID(Person)")
        raise LookupError(f"no node of this load has {id}")


class _File:
    def __init__(self, header: Header, reading: Reading) -> None:
        self.reading = reading
        self.folder = Path(reading.source.name).absolute().parent
        self._header = header
        self._places = {role: header.places(role) for role in ("id", "start_id", "end_id", "label", "type")}
        self._properties = [
            (place, field._replace(name=field.name or f"column {place + 1}"))
            for place, field in enumerate(header.fields)
            if field.type in DATATYPES and (field.name or field.type != "id")
        ]
        stem = reading.source.stem
        self._kind = None if stem.lower() in _UNTELLING_FILE_NAMES else stem
        """Neo4j takes from its command line what a file leaves out. Here the file's name stands in."""

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        width, header = len(self._header.fields), None
        for rows in split_rows(self.reading, self._header.separator):
            for line, cells in rows.numbered():
                row = [cell.strip() for cell in cells]
                header = row if line == self._header.line else header
                if header is None or row == header or not any(row):
                    continue
                self.reading.lines += 1
                if any(row[width:]) or len(row) < width:
                    self.reading.reject_row(line, f"{width} cells are expected, not {len(row)}", row)
                else:
                    yield line, row
        if not self.reading.lines and "header" in self.reading.source.stem.lower():
            raise self.reading.error(
                "it is only a header. Join it with its rows"
                + either(", as in cat HEADER ROWS > FILE.", " in one file.")
            )

    def key(self, role: str, row: list[str]) -> _Key:
        places = self._places[role]
        return self._header.fields[places[0]].space, *(row[place] for place in places)

    def content(self, node: model.Node) -> object:
        """Files of records without names, such as orders, often grow. Their nodes must stay the same."""
        return (sorted(node.types), sorted(node.attributes)) if node.attributes[1:] else self.reading.scope()

    def types(self, row: list[str]) -> list[str]:
        id = self._header.fields[self._places["id"][0]]
        labels = [label for place in self._places["label"] for label in _items(row[place])]
        fallback = id.space or (None if self._places["label"] else self._kind)
        return [*filter(None, [id.label]), *labels] or [*filter(None, [fallback])]

    def relation(self, row: list[str]) -> str:
        return next(filter(None, (row[place] for place in self._places["type"])), None) or (
            self._kind or model.UNNAMED_RELATION
        )

    def attributes(self, row: list[str]) -> list[model.Attribute]:
        return [
            attribute
            for place, field in self._properties
            for text in (_items(row[place]) if field.is_array else [row[place]])
            if text and (attribute := self._attribute(field, text))
        ]

    def _attribute(self, field: Field, text: str) -> model.Attribute | None:
        if value := _typed(text, XSD + DATATYPES[field.type]):
            return model.Attribute(field.name, *value)
        if read_value(text).type == ValueType.MISSING:
            return None
        self.reading.notice(
            f'the column "{field.name}" has cells that are no {field.type} as Neo4j writes it. They are '
            "kept as text. Write numbers as 1234.5, and dates as 2024-01-31."
        )
        return model.Attribute(field.name, text, XSD_TOKEN)


def _typed(text: str, datatype: str) -> tuple[str, str] | None:
    """None if the text does not fit the datatype."""
    if datatype in (XSD_STRING, XSD_TOKEN):
        return text, datatype
    if datatype in _NUMBERS:
        number = _NUMBERS[datatype].fullmatch(text)
        return number and (number[1], datatype)
    if read_value(text, datatype).type in (ValueType.TEXT, ValueType.MISSING):
        return None
    return text.lower() if datatype == XSD + "boolean" else text, datatype


def _items(cell: str) -> list[str]:
    return [item for each in cell.split(_ARRAY_SEPARATOR) if (item := each.strip())]
