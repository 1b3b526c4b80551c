"""Joins a table with those that its rows link to, as an export to CSV would."""

from random import Random

from kbqa.ids import column_id, table_slug
from kbqa.query.schema import spelled_out
from kbqa.store.protocol import NodeKind, Term
from kbqa.tables import ColumnSchema, TableSchema
from kbqa.training.reshaping.flat_table import FlatTable, Route
from kbqa.training.reshaping.flat_trees import FlatTrees
from kbqa.training.reshaping.graph import Graph, rewritten
from kbqa.vocabulary import CAPTION, DESCRIBES_TABLE, RDF, TABLES

_CAPTION_CELLS = 3


def flatten(graph: Graph, random: Random) -> bool:
    """A table that keeps more questions is likelier to be the one. False if none has a many-to-one link."""
    tables = [table for type in graph.members if len((table := FlatTable(graph, type)).reached) > 1]
    kept = [rewritten(graph.annotations, FlatTrees(graph, table).query) for table in tables]
    weights = [sum(each.query is not None for each in own) ** 2 for own in kept]
    if not any(weights):
        return False
    ((table, graph.annotations),) = random.choices(list(zip(tables, kept, strict=True)), weights)
    _keep_only(graph, table)
    return True


def _keep_only(graph: Graph, table: FlatTable) -> None:
    rows, headers = graph.members[table.type], _headers(graph, table)
    is_a = next(key for key, id in graph.ids.items() if id == RDF + "type")
    graph.facts = {table.columns[route]: list(table.cells[route].items()) for route in headers}
    graph.labels = {table.columns[route]: header for route, header in headers.items()}
    graph.ids |= {relation: column_id(header) for relation, header in graph.labels.items()}
    graph.keep_notes(rows | {table.type})
    for row in sorted(rows):
        if graph.nodes[row].kind is NodeKind.MEDIATOR:  # it is no junction once its links are gone
            cells = [graph.nodes[own[row]].label for own in table.cells.values() if row in own]
            graph.add_note(row, CAPTION, ", ".join(cells[:_CAPTION_CELLS]))
    graph.facts[is_a] = [(row, table.type) for row in sorted(rows)]
    description = _description(graph, table, headers).as_stored()
    graph.add_note(graph.add_node(Term(TABLES), NodeKind.ENTITY), DESCRIBES_TABLE, description)


def _headers(graph: Graph, table: FlatTable) -> dict[Route, str]:
    """ "customer city". The links before the last are named only where two columns would be alike."""
    headers: dict[Route, str] = {}
    for route in sorted(table.cells, key=len):
        *links, last = (graph.labels[relation] for relation in route)
        links = [spelled_out(link) for link in links]
        short = (
            last if not links or spelled_out(last).startswith(links[-1]) else f"{links[-1]} {_words(last)}"
        )
        options = (short, " ".join([*links, _words(last)]), f"{short} {len(headers)}")
        headers[route] = next(each for each in options if each not in headers.values())
    return headers


def _words(label: str) -> str:
    """A unit keeps its case."""
    return label if " " in label else spelled_out(label)


def _description(graph: Graph, table: FlatTable, headers: dict[Route, str]) -> TableSchema:
    """Of the columns, a query needs to know only the identifiers."""
    node = graph.nodes[table.type]
    columns = [
        ColumnSchema(header=header, kind="identifier", relation=column_id(header))
        for route, header in headers.items()
        if route[-1] in graph.identifiers
    ]
    slug = table_slug(node.label)
    return TableSchema(table=slug, label=node.label, type=node.term.text, name=[], key=[], columns=columns)
