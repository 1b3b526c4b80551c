"""How loaded tables lie in the graph. The descriptions are triples too, so they change and travel with it."""

from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kbqa.store.protocol import Snapshot, Step
from kbqa.vocabulary import DESCRIBES_TABLE, RDF, TABLES

DEFAULT_SCHEMA_ITEMS, MAX_SCHEMA_ITEMS = 1000, 100_000
"""How many types and relations `kbqa.schema` gives."""

ColumnKind = Literal[
    "name", "identifier", "link", "text", "number", "date", "time", "duration", "boolean", "empty"
]


class LinkMapping(BaseModel):
    model_config = ConfigDict(extra="forbid")

    columns: list[str]
    table: str
    references: list[str] = []
    """Empty for the other table's key."""
    label: str | None = None


class TableMapping(BaseModel):
    """What the user says of a table. Whatever is left out is as declared, or inferred."""

    model_config = ConfigDict(extra="forbid")

    label: str | None = None
    name: list[str] | None = None
    key: list[str] | None = None
    kinds: dict[str, ColumnKind] = {}
    lists: dict[str, Annotated[str, Field(min_length=1)]] | None = None
    """All the columns whose cells list several values, each with its separator."""
    links: list[LinkMapping] | None = None
    """All of them."""


class Mapping(BaseModel):
    """The content of a mapping file."""

    model_config = ConfigDict(extra="forbid")

    tables: dict[str, TableMapping] = {}


class ColumnSchema(BaseModel):
    header: str
    kind: ColumnKind
    relation: str | None = None
    """The relation that holds its cells. A link's column has one only if it is also a key, or dangles."""
    unit: str | None = None


class LinkSchema(BaseModel):
    """A foreign key."""

    label: str
    columns: list[str]
    table: str
    references: list[str]
    relation: str
    inferred: bool = False
    dangling: int = 0
    """The rows that refer to no row."""


class PartSchema(BaseModel):
    """A file, sheet or database table that gave rows."""

    name: str
    keys: Literal["shared", "own", "none"] = "shared"
    """Whether they identify a row in the whole table, only within this part, or not even there."""


class TableSchema(BaseModel):
    table: str
    """No two tables of a graph share it."""
    label: str = ""
    """What one row is called."""
    type: str
    """The id of the class that its rows have as their `rdf:type`."""
    rows: int = 0
    name: list[str]
    """The columns that name a row. One alone is held as the row's `rdfs:label`."""
    key: list[str]
    """The columns that identify a row. Empty if its whole content does."""
    columns: list[ColumnSchema]
    lists: dict[str, str] = {}
    """The columns whose text cells were split into several values, each with its separator."""
    links: list[LinkSchema] = []
    junction: bool = False
    """Its rows only join others, so they are mediators."""
    inferred: list[Literal["name", "key"]] = []
    """What was neither declared nor given."""
    database: str | None = None
    """The name of the one that it is from."""
    parts: list[PartSchema] = []
    mapping: TableMapping = TableMapping()

    def as_stored(self) -> str:
        """Without the number of rows, which any removal of triples can change."""
        return self.model_dump_json(exclude={"rows"}, exclude_defaults=True)


def table_descriptions(graph: Snapshot) -> list[tuple[str, TableSchema]]:
    """Each as it is stored, and what it says. Anyone can load a triple, so one may say nothing."""
    descriptions = []
    for text in sorted(term.text for _, id, term in graph.notes([TABLES]) if id == DESCRIBES_TABLE):
        with suppress(ValidationError):
            descriptions.append((text, TableSchema.model_validate_json(text)))
    return descriptions


def stored_tables(graph: Snapshot) -> list[TableSchema]:
    tables = {table.type: table for _, table in table_descriptions(graph)}
    if (is_a := graph.relation_keys.get(RDF + "type")) is not None and tables:
        keys = graph.node_keys(tables)
        steps = graph.steps(keys.values())
        for type, key in keys.items():
            tables[type].rows = steps.get(key, {}).get(Step(is_a, False), 0)
    return sorted(tables.values(), key=lambda each: each.table)


def sole_type(graph: Snapshot) -> str:
    """The label of the rows' type, where the graph holds one table."""
    tables = table_descriptions(graph)
    keys = graph.node_keys([tables[0][1].type]).values() if len(tables) == 1 else ()
    return next((node.label for node in graph.nodes([*keys]).values()), "")
