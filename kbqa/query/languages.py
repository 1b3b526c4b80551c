"""Of a text that a graph gives in several languages, an answer has the English one, or the one asked for."""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import numpy as np

from kbqa.query import tree as t
from kbqa.query.bags import Bag, Nodes, Texts
from kbqa.query.joins import Mask, rows_where
from kbqa.store.protocol import Term
from kbqa.vocabulary import FOREIGN, language_rank

_Items = TypeVar("_Items", Nodes, Texts)


@cache
def language_names() -> dict[str, str]:
    """In English, by tag in lower case."""
    from babel import Locale  # most graphs have no use for it

    return {tag.lower().replace("_", "-"): name for tag, name in Locale("en").languages.items()}


def is_within(tag: str | None, language: str) -> bool:
    """As SPARQL's LANGMATCHES."""
    return f"{tag or ''}-".lower().startswith(f"{language.lower()}-")


def are_foreign(terms: Sequence[Term], language: str | None) -> Mask:
    """To that language, or else to English, as which untagged texts count."""
    if language:
        return np.array([not is_within(term.language, language) for term in terms], bool)
    return np.array([language_rank(term.language) == FOREIGN for term in terms], bool)


def in_english(bag: Bag[_Items], is_foreign: Mask) -> Bag[_Items]:
    """An owner with nothing in English keeps what it has."""
    owners = bag.listed_owners
    return bag.take(rows_where(~(is_foreign & np.isin(owners, owners[~is_foreign]))))


def compared_with_constants(plan: t.Query) -> set[int]:
    """The identities of the expressions that keep all languages: a text can be looked for in any."""
    return {
        id(node.left)
        for node in t.descendants(plan)
        if isinstance(node, t.Compare) and isinstance(node.right, t.Things | t.Literal)
    }
