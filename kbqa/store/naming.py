"""What a node is called and what kind it is, decided from its own triples alone. Shared by all stores."""

from collections.abc import Collection, Container, Iterable
from typing import NamedTuple

from kbqa.ids import ROW_PREFIX, readable_name
from kbqa.names import MAX_NAME_LENGTH
from kbqa.store.protocol import NodeKind
from kbqa.vocabulary import FOREIGN, Role, is_wikidata_property, language_rank, precedence, role_of

Name = tuple[str, bool]
"""A name's text, and whether it is an alias."""


class Standing(NamedTuple):
    """How a name, alias or description ranks among those of its node. Lower is better."""

    is_foreign: bool
    role: Role
    precedence: int
    language: int
    is_id: bool
    """The triple's object is an id, as in a file of bare triples that cannot mark values."""


Caption = tuple[Standing, str]
"""A name, alias or description."""

# A user's alias finds a node, but is the last choice as its label.
USER_ALIAS = Standing(is_foreign=True, role=Role.ALIAS, precedence=1000, language=0, is_id=False)


def standing_of(
    predicate: str, datatype: str | None, language: str | None, name_predicates: Collection[str]
) -> Standing:
    rank = language_rank(language)
    role = role_of(predicate, name_predicates)
    return Standing(rank == FOREIGN, role, precedence(predicate, name_predicates), rank, datatype is None)


def usable(captions: Iterable[Caption]) -> list[Caption]:
    """Best first, without blank ones and those that only point to another node."""
    return sorted(
        (standing, text)
        for standing, text in captions
        if text.strip() and not (standing.is_id and (text.startswith("_:") or "://" in text))
    )


def describe_value(text: str) -> tuple[NodeKind, str, list[Name]]:
    return NodeKind.VALUE, text, [(text, False)] if len(text) <= MAX_NAME_LENGTH else []


def describe_id(
    id: str, captions: Iterable[Caption], has_facts: bool, is_subject: bool, relation_ids: Container[str]
) -> tuple[NodeKind, str, list[Name]]:
    """A node's kind, its label, and the names under which a question finds it."""
    names: dict[str, bool] = {}
    label = None
    is_described = has_own_name = False
    for standing, text in usable(captions):
        if standing.role is Role.DESCRIPTION:
            is_described = True
            continue
        is_own_name = standing.role is Role.NAME and not standing.is_foreign
        has_own_name |= is_own_name
        names.setdefault(text, not is_own_name)
        if label is None and standing is not USER_ALIAS:
            label = text
    # A bare word can be a relation and an entity at once: "director" is also an occupation.
    is_relation = (id in relation_ids and (label is not None or ":" in id)) or is_wikidata_property(id)
    if not has_own_name and (from_id := readable_name(id)):
        names[from_id] = False
        label = label or from_id
    if not names:
        return NodeKind.MEDIATOR if is_subject else NodeKind.ENTITY, id, []
    kind = NodeKind.ROW if id.startswith(ROW_PREFIX) else NodeKind.ENTITY
    label = label or next(iter(names))
    if is_relation or not (has_facts or is_described):
        return kind, label, []
    return kind, label, [name for name in names.items() if len(name[0]) <= MAX_NAME_LENGTH]
