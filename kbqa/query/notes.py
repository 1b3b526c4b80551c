"""Aliases and descriptions are no facts, but a question may ask for them as if they were."""

from kbqa.ids import relation_words
from kbqa.store.protocol import Relation, Snapshot
from kbqa.vocabulary import FOAF, SKOS, Role, role_of

_WORDINGS = {
    Role.ALIAS: (
        "synonym",
        "alias",
        "also known as",
        "alternative label",
        "alternative names",
        "other names",
    ),
    Role.DESCRIPTION: ("description", "definition", "meaning"),
}
"""The first is the label, unless the predicate has a better one."""
_LABELS = {FOAF + "nick": "nickname", SKOS + "definition": "definition"}
_HIDDEN = SKOS + "hiddenLabel"
"""It holds misspellings, which are not meant to be shown."""


def askable_notes(graph: Snapshot) -> dict[int, Relation]:
    """They have no examples."""
    return {
        key: _relation(key, id)
        for id, key in graph.relation_keys.items()
        if role_of(id) in _WORDINGS and id != _HIDDEN
    }


def _relation(key: int, id: str) -> Relation:
    wordings = _WORDINGS[role_of(id)]
    label, *aliases = dict.fromkeys([_LABELS.get(id, wordings[0]), *wordings, relation_words(id)])
    return Relation(key, id, label, tuple(aliases), None, 0, (), False, False)
