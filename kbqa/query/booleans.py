"""XSD spells each truth value in two ways, and a store keeps the spelling."""

from kbqa.ntriples import XSD
from kbqa.store.protocol import NodeKind, Snapshot

_BOOLEAN = XSD + "boolean"
_WORDS = {"0": "false", "1": "true"}


def in_words(label: str, datatype: str | None) -> str:
    """Any other label is left as it is."""
    return _WORDS.get(label, label) if datatype == _BOOLEAN else label


def read_twins(graph: Snapshot) -> dict[int, int]:
    """For each truth value that the graph spells both ways, the key of its other spelling."""
    named = graph.named([*_WORDS, *_WORDS.values()]).values()
    nodes = graph.nodes({each.node for own in named for each in own if each.kind is NodeKind.VALUE})
    keys = {node.label: key for key, node in nodes.items() if node.term.datatype == _BOOLEAN}
    pairs = [(keys[digit], keys[word]) for digit, word in _WORDS.items() if digit in keys and word in keys]
    return dict(pairs) | {word: digit for digit, word in pairs}
