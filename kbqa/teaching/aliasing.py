"""Aliases of every kind as one list, though the store indexes some and the document holds the others."""

from collections.abc import Iterable, Sequence

from kbqa.errors import InputError
from kbqa.glossary import ATTACHMENT
from kbqa.glossary.entries import Alias, Document
from kbqa.glossary.wordings import tokens_of
from kbqa.glossary.words import is_backward
from kbqa.ids import canonical_id
from kbqa.limits import MAX_GLOSSARY_BYTES
from kbqa.store.base import check_alias
from kbqa.store.protocol import Amendment, Snapshot
from kbqa.tree_json.writing import BACKWARD


def checked(name: str, target: str | None, value: str | None) -> Alias:
    """With its id as the graph spells it."""
    check_alias(name)
    if not (value or (target or "").removeprefix(BACKWARD)) or not tokens_of(name).texts:
        raise InputError('An alias needs something to name, and a word other than "the".')
    if not target:
        return Alias(name=name, value=value)
    return Alias(
        name=name, target=BACKWARD * target.startswith(BACKWARD) + canonical_id(target.removeprefix(BACKWARD))
    )


def whole(document: Document, graph: Snapshot) -> Document:
    """With the store's aliases too."""
    indexed = [Alias(name=name, target=id) for id, own in sorted(graph.aliases.items()) for name in own]
    return document.model_copy(update={"aliases": [*indexed, *document.aliases]})


def amendment(glossary: Document, graph: Snapshot) -> Amendment:
    """What makes the knowledge base hold just this whole glossary."""
    aliases = [*{each.key: each for each in glossary.aliases}.values()]
    content = glossary.model_copy(
        update={"aliases": [each for each in aliases if not _is_indexed(each)]}
    ).packed()
    if len(content or b"") > MAX_GLOSSARY_BYTES:
        raise InputError(
            f"The glossary would be longer than {MAX_GLOSSARY_BYTES:,} bytes. Remove some entries."
        )
    wanted, stored = _by_id(filter(_is_indexed, aliases)), graph.aliases
    changed = {id: wanted.get(id, []) for id in {*wanted, *stored} if wanted.get(id) != stored.get(id)}
    return Amendment({ATTACHMENT: content}, changed)


def _is_indexed(alias: Alias) -> bool:
    return not (alias.value or is_backward(alias))


def _by_id(aliases: Iterable[Alias]) -> dict[str, Sequence[str]]:
    by_id: dict[str, Sequence[str]] = {}
    for alias in sorted(aliases, key=lambda each: each.name):
        by_id[alias.target or ""] = [*by_id.get(alias.target or "", ()), alias.name]
    return by_id
