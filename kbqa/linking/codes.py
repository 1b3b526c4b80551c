"""A code, such as a part number, names the one thing that has it."""

from kbqa.linking.links import Link, Match
from kbqa.query.schema import Schema
from kbqa.store.protocol import NodeKind, Snapshot

_CODE_LABELS = frozenset({"id", "code", "number", "no", "key", "sku", "ref", "reference", "symbol"})


def owners(links: list[Link], graph: Snapshot, schema: Schema) -> list[Link]:
    """A link to the owner of each linked value that is a code and stands in one fact only."""
    found = []
    for link in links:
        if (
            link.kind != NodeKind.VALUE
            or link.prominence != 1
            or link.match > Match.ALIAS
            or len(link.name) > 40
        ):
            continue
        (step,) = graph.steps(link.nodes)[link.nodes[0]]
        schema.learn(graph, [step.relation])
        is_code_like = " " not in link.name and link.name.upper() == link.name != link.name.lower()
        if is_code_like or schema.profiles[step.relation].wordings[0].rpartition(" ")[2] in _CODE_LABELS:
            found += [
                Link(link.span, (node.key,), node.kind, node.label, Match.ALIAS, node.prominence)
                for node in graph.follow(link.nodes, [step], 1).nodes
            ]
    return found
