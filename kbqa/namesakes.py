"""A few words about a thing, which tell it from others of its name."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from kbqa.ids import readable_name
from kbqa.store.protocol import Details, Node, NodeKind, Snapshot, Step
from kbqa.values import ValueKind, kind_of
from kbqa.vocabulary import Role, role_of

_MAX_LENGTH, _MAX_FACT_LENGTH = 160, 40
_TYPES, _FACTS = 3, 3
_STEPS, _ENDS_A_STEP = 16, 3
"""Of one namesake, so many are read."""

_Fact = tuple[Step, Node]


def abouts(
    graph: Snapshot,
    nodes: Collection[Node],
    sole_type: str = "",
    details: Mapping[int, Details | None] | None = None,
) -> dict[int, str | None]:
    """Each node's description or else its types. Namesakes that then read alike get some facts as well.

    `sole_type` is left unsaid, since all rows have it. A caller that has the `details` spares a read.
    """
    details = graph.details([node.key for node in nodes]) if details is None else details
    about = {node.key: described(details.get(node.key), sole_type) for node in nodes}
    alike = defaultdict(set)
    for node in nodes:
        if node.kind != NodeKind.VALUE:
            alike[node.label.casefold(), about[node.key]].add(node.key)
    for keys in alike.values():
        if len(keys) > 1:
            for key, facts in _telling_facts(graph, keys).items():
                about[key] = "; ".join(filter(None, (about[key], *facts))) or None
    return about


def described(details: Details | None, sole_type: str = "") -> str | None:
    """The description, or else the types."""
    types, description, _ = details or ((), None, None)
    text = (
        description.text if description else ", ".join(each for each in types[:_TYPES] if each != sole_type)
    )
    return text[: _MAX_LENGTH - 1] + "…" if len(text) > _MAX_LENGTH else text or None


def _telling_facts(graph: Snapshot, keys: set[int]) -> dict[int, list[str]]:
    steps = graph.steps(keys)
    relations = graph.relations({step.relation for own in steps.values() for step in own})
    labels = {key: each.label for key, each in relations.items() if role_of(each.id) is not Role.TYPE}
    facts, bearers = _some_facts(graph, steps, labels), defaultdict[_Fact, set[int]](set)
    for key, own in facts.items():
        for fact in own:
            bearers[fact].add(key)

    def order(fact: _Fact) -> tuple[object, ...]:
        """A number may be a key, which tells a reader no more than an id does."""
        (relation, forward), end = fact
        is_poor = len(end.label) > _MAX_FACT_LENGTH or kind_of(end.label) is ValueKind.NUMBER or not forward
        return (
            len(bearers[fact]) == len(keys),
            is_poor,
            len(bearers[fact]),
            end.kind == NodeKind.VALUE,
            labels[relation],
            end.label,
        )

    enough = {key: _enough(sorted(facts[key], key=order), bearers) for key in keys}
    return {key: [_worded(fact, labels) for fact in own] for key, own in enough.items()}


def _enough(facts: Sequence[_Fact], bearers: Mapping[_Fact, set[int]]) -> list[_Fact]:
    """The first, and each that rules out more of the namesakes."""
    told, alike = [*facts[:1]], bearers[facts[0]] if facts else set()
    for fact in facts[1:]:
        if len(told) < _FACTS and not alike <= bearers[fact]:
            told.append(fact)
            alike = alike & bearers[fact]
    return told


def _worded(fact: _Fact, labels: Mapping[int, str]) -> str:
    (relation, forward), end = fact
    return f"{labels[relation]}{'' if forward else ' (reversed)'}: {end.label[:_MAX_FACT_LENGTH]}"


def _some_facts(
    graph: Snapshot, steps: Mapping[int, Mapping[Step, int]], labels: Mapping[int, str]
) -> defaultdict[int, list[_Fact]]:
    """Those that lead to something with a name. A step with many ends tells little, and is slow to read."""
    starts, found = defaultdict(list), list[tuple[int, Step, int]]()
    for key, own in steps.items():
        usable = [step for step in own if step.relation in labels]
        for step in sorted(usable, key=lambda step: (not step.forward, own[step], step))[:_STEPS]:
            if own[step] <= _ENDS_A_STEP:
                starts[step].append(key)
            else:
                found += [(key, step, end) for _, end in graph.pairs(step, [key], 1)]
    for step, keys in starts.items():
        found += [(key, step, end) for key, end in graph.pairs(step, keys, _ENDS_A_STEP * len(keys))]
    ends, facts = graph.nodes({end for *_, end in found}), defaultdict[int, list[_Fact]](list)
    for key, step, end in found:
        if has_name(ends[end]):
            facts[key].append((step, ends[end]))
    return facts


def has_name(node: Node) -> bool:
    """False where its label is only an opaque id."""
    is_bare = node.kind != NodeKind.VALUE and node.label == node.term.text
    return node.kind != NodeKind.MEDIATOR and not (is_bare and readable_name(node.label) is None)
