"""Learns what a graph's users call its relations, from the words that their queries leave unexplained."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kbqa.models.parser_inputs import Sort
from kbqa.parsing.labels import Labels
from kbqa.parsing.parser import Parse
from kbqa.query import tree as t
from kbqa.store.protocol import Step

_MIN_PRECISION, _SMOOTHING = 0.7, 0.5
"""Of the questions with a word, this share must follow the relation. One question alone is too few."""
_MAX_ALIASES = 32


class Usage(NamedTuple):
    """Of one question whose query is known."""

    words: dict[str, str]
    """By their stems: the telling words that belong to no type, and to no name or label of the query."""
    relations: frozenset[str]
    """The ids of those that the query follows."""
    unnamed: frozenset[str]
    """Those of them that the words may stand for."""


def usage_of(parse: Parse, query: t.Query, labels: Labels) -> Usage:
    """Only a plain chain gives aliases, since elsewhere a word may be an operator, as "oldest" is."""
    question, schema, nodes = parse.question, parse.options.schema, [*t.descendants(query)]
    steps = {step for node in nodes if isinstance(node, t.Follow) for step in node.path}
    things = {key for node in nodes if isinstance(node, t.Things) for key in node.keys}
    stems = {key: labels.of(labels.text(key)).stems for key, _ in steps if key in schema.relations}
    explained = set[str]().union(*stems.values())
    for item in parse.options.items:
        if item.sort is Sort.TYPE:
            explained |= labels.of(item.label).stems
        if item.span and (item.literal or not things.isdisjoint(item.nodes)):
            explained.update(question.content.get(at, "") for at in item.span.places)
    words = {stem: question.words[at] for at, stem in question.content.items() if stem not in explained}
    unnamed = [key for key, own in stems.items() if not own <= {*question.content.values()}]
    if not all(isinstance(node, t.Follow | t.Things) for node in nodes):
        unnamed = []
    # An alias has no direction, so "child" for a parent relation would be read the wrong way round.
    unnamed = [key for key in unnamed if Step(key, True) in steps or not _has_alike_ends(parse, key)]
    return Usage(words, *(frozenset(schema.relations[key].id for key in each) for each in (stems, unnamed)))


def fit_aliases(usages: Sequence[Usage]) -> dict[str, list[str]]:
    """By relation id. The words of one question for one relation make one alias, as "hail from" does."""
    meant, found = _meanings(usages), defaultdict[str, Counter[str]](Counter)
    for words, _, unnamed in usages:
        for id in sorted(unnamed):
            if alias := " ".join(word for stem, word in words.items() if meant.get(stem) == id):
                found[id][alias] += 1
    return {id: [alias for alias, _ in own.most_common(_MAX_ALIASES)] for id, own in found.items()}


def _meanings(usages: Sequence[Usage]) -> dict[str, str]:
    """Where a word always comes with several relations, it goes to the one that is rarest without it."""
    uses = Counter(stem for each in usages for stem in each.words)
    followed = Counter(id for each in usages for id in each.relations)
    together = Counter((stem, id) for each in usages for stem in each.words for id in each.relations)
    likely = [
        (count / (uses[stem] + followed[id]), stem, id)
        for (stem, id), count in together.items()
        if count >= _MIN_PRECISION * (uses[stem] + _SMOOTHING)
    ]
    return {stem: id for _, stem, id in sorted(likely)}


def _has_alike_ends(parse: Parse, relation: int) -> bool:
    ends, step = parse.options.schema.ends, Step(relation, True)
    return step in ends and step in ends[step].steps
