"""Other names for stored values, which have no id by which the store could index an alias."""

from collections.abc import Collection, Sequence
from typing import Any, cast

from kbqa import names
from kbqa.glossary.entries import Alias
from kbqa.store.protocol import NameMatch, NodeKind, Snapshot


def stored_values(text: str, graph: Snapshot) -> list[NameMatch]:
    """Those that are spelled so, case and punctuation aside."""
    key = _key(text)
    found = graph.named([key]).get(key, ())
    return [each for each in found if each.kind is NodeKind.VALUE and _key(each.name) == key]


class ValueAliases:
    """For one version of a graph."""

    def __init__(self, aliases: Sequence[Alias]) -> None:
        self._by_key: dict[str, list[Alias]] = {}
        for alias in aliases:
            if alias.value:
                self._by_key.setdefault(_key(alias.name), []).append(alias)

    def over(self, graph: Snapshot) -> Snapshot:
        return cast("Snapshot", _Overlay(graph, self._by_key)) if self._by_key else graph


class _Overlay:
    def __init__(self, graph: Snapshot, aliases: dict[str, list[Alias]]) -> None:
        self._graph, self._aliases = graph, aliases

    def __getattr__(self, name: str) -> Any:
        return getattr(self._graph, name)

    def named(self, keys: Collection[str]) -> dict[str, list[NameMatch]]:
        found = dict(self._graph.named(keys))
        for key in self._aliases.keys() & keys:
            matches = [
                each._replace(name=alias.name, is_alias=True)
                for alias in self._aliases[key]
                for each in stored_values(alias.value or "", self._graph)
            ]
            if matches:
                found[key] = [*found.get(key, ()), *matches]
        return found


def _key(text: str) -> str:
    return names.key_of(names.words(text))
