"""The columns that a table has once its many-to-one links are replaced by the linked rows' columns."""

from kbqa.store.protocol import NodeKind, Term
from kbqa.training.reshaping.graph import XSD_STRING, Graph

Route = tuple[int, ...]
"""The relations that lead from a row to a linked thing or to a value."""

_MAX_LINKS = 2


class FlatTable:
    def __init__(self, graph: Graph, type: int) -> None:
        self._graph, self.type = graph, type
        self.cells: dict[Route, dict[int, int]] = {}
        """The value of each row. A link's column holds the name of the linked thing."""
        self.reached: dict[Route, frozenset[int]] = {}
        """The things at the end of each route of links."""
        self._names: dict[int, int] = {}
        self._join((), {row: row for row in sorted(graph.members[type])})
        self.columns = {route: graph.new_key() for route in self.cells}

    def name(self, thing: int) -> int:
        """The value that stands for a linked thing."""
        if thing not in self._names:
            term = Term(self._graph.nodes[thing].label, XSD_STRING)
            self._names[thing] = self._graph.add_node(term, NodeKind.VALUE)
        return self._names[thing]

    def _join(self, route: Route, things: dict[int, int]) -> None:
        """`things` gives each row's thing at the end of the route."""
        graph = self._graph
        self.reached[route] = reached = frozenset(things.values())
        for relation in graph.labels:
            pairs = [pair for pair in graph.facts[relation] if pair[0] in reached]
            if not pairs or len(ends := dict(pairs)) < len(pairs):
                continue
            cells = {row: ends[thing] for row, thing in things.items() if thing in ends}
            kinds = {graph.nodes[end].kind for end in ends.values()}
            if kinds == {NodeKind.VALUE}:
                self.cells[*route, relation] = cells
            elif NodeKind.VALUE not in kinds and len(route) < _MAX_LINKS and relation not in route:
                if self._are_told_apart(set(ends.values())):
                    self.cells[*route, relation] = {row: self.name(end) for row, end in cells.items()}
                self._join((*route, relation), cells)

    def _are_told_apart(self, things: set[int]) -> bool:
        """Whether each has a name that no other of its type has."""
        graph = self._graph
        type = graph.type_of(frozenset(things))
        nodes = [graph.nodes[key] for key in (things if type is None else things | graph.members[type])]
        return len({each.label.lower() for each in nodes if each.kind is not NodeKind.MEDIATOR}) == len(nodes)
