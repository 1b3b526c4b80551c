"""Finds the relations that hold the units of another's numbers: `currency` for `amount`, `qudt:unit`."""

import re
from collections.abc import Container, Mapping
from functools import cached_property
from typing import NamedTuple

from kbqa.ids import spaced
from kbqa.store.protocol import Node, Relation, Snapshot, Step
from kbqa.values.headers import read_header
from kbqa.values.units import looks_like_unit, read_unit, read_unit_code

_HOLDS_UNITS = re.compile(
    r"(?:has |measurement )?(?:(?P<of>.+) )?(?:(?P<currency>currency|ccy)|units?|uom)"
    r"(?: code| text| id| of measure(?:ment)?)?"
)
_MONEY = re.compile(
    r"(?!.*\b(?:id|count|date|code|rate|type)$).*\b(?:amount|amt|price|cost|fee)s?\b.*"
    r"|.*\b(?:value|(?:sub)?total|balance|revenue|salary|wage|pay|paid|payment|income|sales|budget|profit"
    r"|turnover|earnings|charge|tax|discount|bonus|rent|premium|refund|debit|credit|freight|net|gross|spend)"
)
_QUANTITY = re.compile(
    r"(?:.* )?(?:quantity|qty|amount|value|size|weight|mass|volume|length|result|reading|measurement|dose)"
    r"|(?:quantity|qty) .*"
)
_CONVERTED = re.compile(r"\b(?:converted|reporting|normali[sz]ed|base amount|amount base)\b")
_STANDARD = re.compile(r"https?://(?:qudt\.org|schema\.org|www\.ontology-of-units-of-measure\.org)/")
_LONGEST = 24


class UnitColumn(NamedTuple):
    relation: int
    is_currency: bool


class UnitColumns:
    def __init__(self, relations: Mapping[int, Relation], exempt: Container[int]) -> None:
        """The `exempt` relations have their units elsewhere."""
        self._relations, self._exempt = relations, exempt
        self._known: dict[int, tuple[UnitColumn, ...]] = {}

    def of(self, key: int, graph: Snapshot) -> tuple[UnitColumn, ...]:
        """For each row, the first that it has counts."""
        if key not in self._known:
            self._known[key] = self._find(key, graph)
        return self._known[key]

    def _find(self, key: int, graph: Snapshot) -> tuple[UnitColumn, ...]:
        relation = self._relations.get(key)
        if relation is None or key in self._exempt or read_header(relation.label).unit:
            return ()
        words = words_of(relation)
        found = [
            (not match["of"], not match["currency"], other.key)
            for other, match in self._candidates
            if other.key != key and _applies(match, words) and _is_beside(other, relation, graph)
            if match["currency"] or _holds_units(other, graph)
        ]
        return tuple(UnitColumn(other, not is_unit) for _, is_unit, other in sorted(found))

    @cached_property
    def _candidates(self) -> list[tuple[Relation, re.Match[str]]]:
        hinted = (each for each in self._relations.values() if re.search("(?i)unit|uom|curr|ccy", each.label))
        return [(each, match) for each in hinted if (match := _HOLDS_UNITS.fullmatch(words_of(each)))]


def words_of(relation: Relation) -> str:
    return " ".join(spaced(relation.label).lower().replace("_", " ").split())


def symbol_of(node: Node, is_currency: bool) -> str:
    """A unit that is not known stands for itself."""
    text = node.label.strip()
    last = node.term.text.rpartition("/")[2]
    symbol = read_unit(text) or read_unit_code(last) or (len(text) > 1 and read_unit(text.lower()))
    return "GBP" if is_currency and symbol == "lb" else symbol or text[:_LONGEST]


def _applies(match: re.Match[str], words: str) -> bool:
    """`weight unit` is that of `weight` and `net weight`, and a plain `currency` that of all money."""
    if (_HOLDS_UNITS.fullmatch(words) and " per " not in words) or _CONVERTED.search(words):
        return False
    if (of := match["of"]) and f" {of} " in f" {words} ":
        return True
    if match["currency"]:
        return of in (None, "transaction", "payment", "order", "invoice") and bool(_MONEY.fullmatch(words))
    return not of and bool(_QUANTITY.fullmatch(words))


def _is_beside(one: Relation, other: Relation, graph: Snapshot) -> bool:
    """Whether some thing has both, as far as their examples show."""
    return any(
        graph.pairs(Step(second.key, True), sorted({subject for subject, _ in first.examples}), 1)
        for first, second in ((one, other), (other, one))
    )


def _holds_units(relation: Relation, graph: Snapshot) -> bool:
    """A unit may also be a ward or a flat, and `units` a count."""
    nodes = graph.nodes({end for _, end in relation.examples}).values()
    symbols = (symbol_of(node, False) for node in nodes)
    return bool(_STANDARD.match(relation.id)) or any(
        read_unit(each) or (len(each) > 1 and looks_like_unit(each.replace("dL", "L"))) for each in symbols
    )
