"""The questions about a type's members: the frames, filled with its columns."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Context
from itertools import product
from math import log1p
from typing import NamedTuple

from kbqa.completing import phrases
from kbqa.completing.fact_questions import is_key, prior_of
from kbqa.completing.frames import FRAMES, lists_members
from kbqa.completing.labels import aliases_of, label_of
from kbqa.completing.outline import Column, Outline, Type, examples_among, is_nameable
from kbqa.completing.wordings import Draft, NameSlot, NumberSlot
from kbqa.models.completer_inputs import Labels
from kbqa.phrasing import head_noun
from kbqa.phrasing.words import is_plural
from kbqa.store.protocol import Snapshot, Step
from kbqa.values import ValueKind, ValueType, read_value

_ALONE, _PAIRED = 12, 4
"""A frame takes each column from among so many: if it has one, and if it has two."""
_COLUMN_PRIOR = -1.5
_ROUND = Context(prec=2)


class Part(NamedTuple):
    """A type, or a column in one role, with the words that it gives to the frames."""

    label: str
    fields: phrases.Fields
    prior: float
    slot: NameSlot | NumberSlot | None = None
    aliases: str = ""


def type_drafts(type: Type, outline: Outline, graph: Snapshot) -> Iterator[Draft]:
    members = outline.members(graph, type.key)
    columns = outline.columns(graph, members)
    if not outline.is_small:
        # Among many relations the parser finds a type only where its columns imply it.
        columns = [each for each in columns if each.profile.subjects.noun == type.label]
        if not columns:
            return
    columns.sort(key=lambda each: (each.profile.objects.kind >= ValueKind.YEAR, -prior_of(each.profile)))
    fields = phrases.of_type(type.noun, [each.profile for each in columns[:_PAIRED]])
    own, parts = Part(type.noun, fields, 0.2 * log1p(type.members)), _parts(type, columns, graph)
    has_names = any(map(is_nameable, members.values()))
    for query in FRAMES if members else ():
        if has_names or not lists_members(query):
            yield from _filled(query, own, parts)


def _parts(type: Type, columns: Sequence[Column], graph: Snapshot) -> dict[str, list[Part]]:
    """By their role in a frame."""
    categories = [each for each in columns if _is_category(each)][:_ALONE]
    return {
        "relation": [part for each in columns for part in _compared(each)],
        "condition": [part for each in categories for part in _conditions(each, type, columns, graph)],
        "group": [_part(each, {"group": label_of(each.profile)}) for each in categories if _can_group(each)],
    }


def _filled(query: str, type: Part, parts: dict[str, list[Part]]) -> Iterator[Draft]:
    """Of two columns, the condition has the slot."""
    roles = [role for role in parts if f"{{{role}}}" in query]
    for chosen in product(*(_first(parts[role], _PAIRED if roles[1:] else _ALONE) for role in roles)):
        labels = Labels(type.label, **{role: part.label for role, part in zip(roles, chosen, strict=True)})
        fields = {name: words for part in (type, *chosen) for name, words in part.fields.items()}
        slot = chosen[-1].slot if "{slot}" in query else None
        prior = sum(part.prior for part in (type, *chosen))
        aliases = " ".join(part.aliases for part in chosen)
        for wording in FRAMES[query]:
            with suppress(KeyError):
                yield Draft(wording.format_map(fields), query, labels, slot, prior, aliases)


def _first(parts: Sequence[Part], columns: int) -> list[Part]:
    labels = [*dict.fromkeys(each.label for each in parts)][:columns]
    return [each for each in parts if each.label in labels]


def _part(column: Column, fields: phrases.Fields, slot: NameSlot | NumberSlot | None = None) -> Part:
    profile = column.profile
    return Part(label_of(profile), fields, prior_of(profile) + _COLUMN_PRIOR, slot, aliases_of(profile))


def _is_category(column: Column) -> bool:
    """Whether its ends are names that pick out some members, and not all."""
    profile = column.profile
    varies = len({end for _, end in profile.relation.examples}) > 1
    are_names = all(is_nameable(end) and read_value(end.label).type is ValueType.TEXT for end in column.ends)
    return profile.objects.kind <= ValueKind.TEXT and column.recurs and varies and are_names


def _can_group(column: Column) -> bool:
    label = label_of(column.profile)
    return column.is_single and head_noun(label) == label and not is_plural(label)


def _conditions(column: Column, type: Type, columns: Sequence[Column], graph: Snapshot) -> Iterator[Part]:
    profile, step = column.profile, Step(column.profile.relation.key, False)
    unsure_type = None if profile.subjects.noun == type.label else type.key
    slot = NameSlot(step, examples_among(column.ends, graph), unsure_type)
    yield from (_part(column, fields, slot) for fields in phrases.naming_condition(profile))
    if implying := phrases.implying_condition(profile):
        rivals = frozenset(Step(each.profile.relation.key, False) for each in columns) - {step}
        plain = [end for end, steps in column.ends.items() if rivals.isdisjoint(steps)]
        slot = slot._replace(examples=examples_among(plain, graph), rivals=rivals)
        yield from (_part(column, fields, slot) for fields in implying)


def _compared(column: Column) -> list[Part]:
    """Those of an amount or a date whose values differ."""
    profile, is_time = column.profile, column.profile.objects.kind >= ValueKind.YEAR
    if profile.objects.kind < ValueKind.NUMBER or is_key(profile) or not column.is_single:
        return []
    slot = _number_slot({end.label[:4] if is_time else end.label for end in column.ends}, is_time)
    fields = phrases.of_time(profile) if is_time else phrases.of_amount(profile)
    return [_part(column, each, slot) for each in fields] if slot else []


def _number_slot(texts: Iterable[str], are_years: bool) -> NumberSlot | None:
    """Its example is the middle value, or a round number near it."""
    values = sorted((read_value(text), text) for text in texts)
    numbers = [(value, text) for value, text in values if value.type is ValueType.NUMBER]
    if len(numbers) < 3:
        return None
    least, most = numbers[0][0].magnitude, numbers[-1][0].magnitude
    middle, text = numbers[len(numbers) // 2]
    is_bare = not (are_years or middle.unit) and least < (rounded := _ROUND.plus(middle.magnitude)) < most
    return NumberSlot(least, most, (f"{rounded:f}" if is_bare else text,))
