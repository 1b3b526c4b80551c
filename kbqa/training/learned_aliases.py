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
    """Of one question, by the queries that give its answers."""

    words: dict[str, str]
    """The telling words that they leave unexplained, by their stems."""
    relations: frozenset[str]
    """The ids of those that they follow."""
    unnamed: frozenset[str]
    """Those of them that the words may stand for."""


def usage_of(parse: Parse, queries: Sequence[t.Query], labels: Labels) -> Usage:
    """Only a plain chain gives aliases, since elsewhere a word may be an operator, as "oldest" is."""
    chains = [*filter(_is_chain, queries)] if _is_chain(queries[0]) else []
    steps = set[Step]().union(*(_steps(parse, each) for each in chains or queries[:1]))
    relations, stems = parse.options.schema.relations, {*parse.question.content.values()}
    unnamed = [
        relations[key].id
        for key, forward in steps
        # An alias has no direction, so "child" for a parent relation would be read the wrong way round.
        if chains and (forward or not _has_alike_ends(parse, key))
        if not labels.of(labels.text(key)).stems <= stems
    ]
    words = _unexplained(parse, queries[0], steps, labels)
    return Usage(words, frozenset(relations[key].id for key, _ in steps), frozenset(unnamed))


def skips_relation(parse: Parse, query: t.Query, labels: Labels) -> bool:
    """Whether the question names one that the query lacks. Its answers are then right by luck, as when a
    father's nationality is his son's, and it would teach the parser to pass over words."""
    steps = _steps(parse, query)
    left = {*_unexplained(parse, query, steps, labels)}
    left.difference_update(*(alias.stems for key, _ in steps for alias in labels.aliases(key)))
    return any(
        label.stems <= left
        for item in parse.options.items
        if item.sort is Sort.RELATION
        for label in (labels.of(item.label), *labels.aliases(item.key))
    )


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


def _unexplained(parse: Parse, query: t.Query, steps: set[Step], labels: Labels) -> dict[str, str]:
    """The telling words that are of no type, no literal, none of the query's names and no step's label."""
    question = parse.question
    things = {key for node in t.descendants(query) if isinstance(node, t.Things) for key in node.keys}
    explained = set[str]().union(*(labels.of(labels.text(key)).stems for key, _ in steps))
    for item in parse.options.items:
        if item.sort is Sort.TYPE:
            explained |= labels.of(item.label).stems
        if item.span and (item.literal or not things.isdisjoint(item.nodes)):
            explained.update(question.content.get(at, "") for at in item.span.places)
    return {stem: question.words[at] for at, stem in question.content.items() if stem not in explained}


def _steps(parse: Parse, query: t.Query) -> set[Step]:
    steps = (step for node in t.descendants(query) if isinstance(node, t.Follow) for step in node.path)
    return {step for step in steps if step.relation in parse.options.schema.relations}


def _is_chain(query: t.Query) -> bool:
    return all(isinstance(node, t.Follow | t.Things) for node in t.descendants(query))


def _has_alike_ends(parse: Parse, relation: int) -> bool:
    ends, step = parse.options.schema.ends, Step(relation, True)
    return step in ends and step in ends[step].steps
