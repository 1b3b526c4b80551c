"""Chooses the relations and facts to ask about. It reads a bounded sample, however large the graph is."""

from random import Random
from typing import NamedTuple

from kbqa import names
from kbqa.ids import FREEBASE
from kbqa.models.inputs import PathText
from kbqa.namesakes import has_name
from kbqa.phrasing import with_s
from kbqa.query.schema import Profile, Schema, spelled_out
from kbqa.store.protocol import Node, Relation, Snapshot, Step
from kbqa.vocabulary import Role, role_of

PREPOSITIONS = frozenset({"of", "in", "on", "at", "to", "by", "for", "from", "with", "as", "into"})
_MAX_LENGTH = 60
_VAGUE_LABELS = frozenset({"date", "year", "number", "value", "id", "name", "text"})
"""These say what kind of value follows, and not what it means."""


class Fact(NamedTuple):
    subject: Node
    relation: Relation
    object: Node
    subject_name: str
    subject_type: str
    text: PathText


def commonest_relations(graph: Snapshot, limit: int) -> list[Relation]:
    relations = [each for each in graph.relations().values() if role_of(each.id) is not Role.TYPE]
    return sorted(relations, key=lambda relation: (-relation.facts, relation.id))[:limit]


def facts_of(relation: Relation, graph: Snapshot, schema: Schema, random: Random) -> list[Fact]:
    """Facts with different subjects, the prominent tending to come first. Some relations give none."""
    schema.learn(graph, [relation.key])
    profile, step = schema.profiles[relation.key], Step(relation.key, True)
    nodes = graph.nodes({key for pair in relation.examples for key in pair})
    pairs = {subject: (nodes[subject], nodes[object]) for subject, object in relation.examples}
    if not _is_askable(profile, [object for _, object in pairs.values()]):
        return []
    lacks_capitals = not any(node.label.lower() != node.label for node in nodes.values())
    details, steps, facts = graph.details(pairs), graph.steps(pairs), []
    for key, (subject, object) in pairs.items():
        if _can_show(subject) and _can_show(object) and subject.label != object.label:
            types = details[key].types if key in details else ()
            name = _capitalised(subject.label) if lacks_capitals else subject.label
            text = _text(profile, is_several=steps[key][step] > 1)
            facts.append(
                Fact(subject, relation, object, name, spelled_out(types[0]) if len(types) == 1 else "", text)
            )
    facts.sort(key=lambda fact: fact.subject.term.text)
    return sorted(facts, key=lambda fact: random.expovariate(fact.subject.prominence))


def _is_askable(profile: Profile, objects: list[Node]) -> bool:
    is_prose = 2 * sum(len(each.label) > _MAX_LENGTH for each in objects) > len(objects)
    return not (is_prose or is_unspeakable(profile) or profile.wordings[0] in _VAGUE_LABELS)


def is_unspeakable(profile: Profile) -> bool:
    """Whether its label runs two relations together, or it only repeats a name."""
    return profile.echoes_name or (profile.relation.id.startswith(FREEBASE) and ".." in profile.relation.id)


def _text(profile: Profile, is_several: bool) -> PathText:
    """A subject with several objects has "genres", and "follows" several "accounts"."""
    label = profile.wordings[0]
    if (shorter := label.removesuffix(" name")) in profile.wordings:
        label = shorter
    target = profile.objects.text
    if is_several:
        label, target = _plural(label), _plural(target) if target == profile.objects.type else target
    return PathText(profile.subjects.text, ((label, True),), target)


def _capitalised(name: str) -> str:
    """In a question, "the red" does not read as a name. Codes stay as they are."""
    if not name.replace(" ", "").replace(".", "").isalpha():
        return name
    return " ".join(word if word in names.FUNCTION_WORDS else word.capitalize() for word in name.split())


def _plural(phrase: str) -> str:
    is_plain = not any(word in PREPOSITIONS or word.endswith(("s", "ed")) for word in phrase.split())
    return with_s(phrase) if phrase and is_plain else phrase


def _can_show(node: Node) -> bool:
    return has_name(node) and len(node.label) <= _MAX_LENGTH and bool(names.words(node.label))
