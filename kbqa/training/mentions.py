"""Finds the words of a training question that name its subject, since the data sets do not mark them."""

import re

from rapidfuzz import fuzz

from kbqa import names
from kbqa.store.protocol import Snapshot

Span = tuple[int, int]

_MIN_LIKENESS = 60


def find_mention(graph: Snapshot, text: str, subject: str, labelled: str | None = None) -> Span | None:
    """The `labelled` words, else the longest name of the subject, else the words most like its label."""
    node = graph.node_keys([subject]).get(subject)
    label = "" if node is None else graph.nodes([node])[node].label
    if labelled and (found := re.search(rf"(?<!\w){re.escape(labelled)}(?!\w)", text, re.IGNORECASE)):
        return _with_punctuation(text, found.span(), label)
    keys = {span: names.key_of(names.words(text[slice(*span)])) for span in _spans(text)}
    named = graph.named(set(keys.values()))
    exact = [span for span, key in keys.items() if any(match.node == node for match in named.get(key, ()))]
    span = max(exact, key=lambda span: span[1] - span[0]) if exact else likest_words(text, labelled or label)
    return span and _with_punctuation(text, span, label)


def likest_words(text: str, name: str) -> Span | None:
    likeness = {span: fuzz.ratio(names.fold(text[slice(*span)]), names.fold(name)) for span in _spans(text)}
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= _MIN_LIKENESS else None


def _spans(text: str) -> list[Span]:
    words = [word.span() for word in names.WORD.finditer(text)]
    return [(start, end) for at, (start, _) in enumerate(words) for _, end in words[at:]]


def _with_punctuation(text: str, span: Span, label: str) -> Span:
    """A mention takes in the other half of its brackets, and the mark that ends its name."""
    start, end = span
    unclosed = text.count("(", start, end) - text.count(")", start, end)
    if unclosed < 0 and text[:start].rstrip().endswith("("):
        start = text.rindex("(", 0, start)
    for mark in (")" if unclosed > 0 else "", label[-1:]):
        if mark and mark in ")!.'" and text[end:].lstrip().startswith(mark) and (mark != ")" or unclosed > 0):
            end = text.index(mark, end) + 1
    return start, end
