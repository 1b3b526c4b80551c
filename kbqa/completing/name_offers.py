"""Completes the name, value, type, relation or taught word that the text ends amid."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from kbqa import names
from kbqa.completing.mentions import Mentions, can_be_typed
from kbqa.completing.outline import Outline
from kbqa.completing.results import Completion
from kbqa.completing.typed import Typed
from kbqa.english import EMPTY_WORDS
from kbqa.glossary.entries import Document
from kbqa.namesakes import abouts
from kbqa.store.protocol import NodeKind, Snapshot, Step
from kbqa.values import ValueKind, kind_of

_LABELS, _LABEL_WORDS = 3, 4
_NAMESAKES = 2


def label_offers(typed: Typed, mentions: Mentions, outline: Outline, taught: Document) -> list[Completion]:
    """A few: the longest match first, and then the commonest."""
    starts = [at for at in mentions.starts[-_LABEL_WORDS:] if typed.words[at] not in EMPTY_WORDS]
    offers = (
        Completion(text=typed.ended_by(label, start), kind="name", about=about)
        for start in starts
        for label, about in _labels(typed.words[start:], outline, taught)
        if can_be_typed(label)
        and typed.leads_into(words := names.words(label), start)
        and tuple(words) != typed.words[start:]
    )
    return [*{each.text: each for each in islice(offers, 2 * _LABELS)}.values()][:_LABELS]


def _labels(words: Sequence[str], outline: Outline, taught: Document) -> Iterator[tuple[str, str]]:
    yield from ((each.name, "defined word") for each in taught.definitions)
    yield from ((each.name, "alias") for each in taught.aliases)
    yield from ((label, "type") for _, label in outline.type_labels.with_prefix(words))
    yield from ((label, "relation") for _, label in outline.relation_labels.with_prefix(words))


def name_offers(
    typed: Typed, mentions: Mentions, outline: Outline, graph: Snapshot, limit: int
) -> list[Completion]:
    """Things of one name are one offer, whose `about` tells of the most prominent."""
    bearers = dict(islice(_bearers(typed, mentions, outline).items(), limit))
    nodes = {key: mentions.nodes[key] for keys in bearers.values() for key in keys[:_NAMESAKES]}
    values = [key for key, node in nodes.items() if node.kind == NodeKind.VALUE]
    about = abouts(graph, nodes.values(), outline.schema.sole_type)
    about |= {key: _held_by(mentions.steps[key], outline) for key in values}
    return [Completion(text=text, kind="name", about=_joined(keys, about)) for text, keys in bearers.items()]


def _bearers(typed: Typed, mentions: Mentions, outline: Outline) -> dict[str, list[int]]:
    """The nodes for each completed text. A node counts under one name, and a number or a date under none."""
    bearers, seen = defaultdict[str, list[int]](list), set(outline.types)
    for start, _, found, _ in mentions.unfinished:
        if found.node not in seen and (found.kind != NodeKind.VALUE or kind_of(found.name) is ValueKind.TEXT):
            bearers[typed.ended_by(found.name, start)].append(found.node)
            seen.add(found.node)
    bearers.pop(typed.text.rstrip(), None)
    return bearers


def _held_by(steps: Mapping[Step, int], outline: Outline) -> str | None:
    """The relations that have a value."""
    keys = sorted(steps, key=lambda step: -steps[step])
    labels = (outline.relations[key].label for key, _ in keys if key in outline.relations)
    return ", ".join(islice(dict.fromkeys(labels), _LABELS)) or None


def _joined(keys: Sequence[int], about: Mapping[int, str | None]) -> str | None:
    told = [*dict.fromkeys(filter(None, (about[key] for key in keys[:_NAMESAKES])))]
    return " | ".join([*told, "and others"] if told and keys[_NAMESAKES:] else told) or None
