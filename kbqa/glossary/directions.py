"""Which way a noun such as "direct reports" is followed, where both of its ends are things of one kind."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from kbqa import phrasing
from kbqa.glossary.words import Sort, Word
from kbqa.linking.question import Question, Span
from kbqa.query import tree as t
from kbqa.store.protocol import Step


def is_directed_noun(word: Word) -> bool:
    _, start, end, _ = word.virtual
    return word.meaning.sort is Sort.PATH and start.type == end.type and phrasing.is_noun(word.virtual.label)


def as_owned(query: t.Query, nouns: Mapping[int, Span], question: Question) -> t.Query:
    """The direct reports of X, and X's direct reports, are X's. So are those that are counted for X."""
    words = question.words
    owned = {
        key
        for key, (start, stop) in nouns.items()
        if words[stop : stop + 1] == ["of"] or words[start - 1] == "s"
    }

    def turned(node: Any) -> Any:
        match node:
            case t.Follow(t.Things(), (Step(key, False),)) if key in owned and not isinstance(
                query, t.Condition
            ):
                return _reversed(node)
            case t.Compare(_, t.Follow(t.This(), (Step(key, True),)) as walk, t.Things()) if key in owned:
                return replace(node, left=_reversed(walk))
            case t.Aggregate(source=walk) | t.Exists(walk) if isinstance(walk, t.Follow):
                if walk.path[0].relation in nouns and not walk.path[0].forward:
                    node = replace(node, source=_reversed(walk))
        return t.rebuilt(node, turned)

    return cast("t.Query", turned(query))


def _reversed(walk: t.Follow) -> t.Follow:
    return replace(walk, path=t.reverse(walk.path))
