"""The questions about one relation of a named thing, in both directions."""

import re
from collections.abc import Iterator, Sequence
from math import log

from kbqa.completing.frames import LIST
from kbqa.completing.labels import aliases_of, label_of
from kbqa.completing.outline import SEVERAL, examples_among
from kbqa.completing.verbs import generated_questions, is_of_people, predicate_of
from kbqa.completing.wordings import Draft, NameSlot
from kbqa.ids import FREEBASE
from kbqa.models.completer_inputs import Labels
from kbqa.models.generator_inputs import SLOT
from kbqa.phrasing import head_noun, noun_phrase, plural_noun
from kbqa.phrasing.words import is_plural
from kbqa.query.schema import Profile
from kbqa.store.protocol import Node, Snapshot, Step
from kbqa.values import ValueKind, ValueType, read_value

_FORWARD, _COUNT, _BACKWARD = "{slot}.{relation}", "count({slot}.{relation})", "{slot}.inv({condition})"
_KEY_PRIOR, _TEXT_PRIOR, _BACKWARD_PRIOR = -3.0, -1.0, -1.5
_IDIOM_PRIOR = 1.5
"""For "which country is X in", which is more surely understood than "what is the country of X"."""
_PLAIN = re.compile("(what|who) (is|are|was) ")


def fact_drafts(profile: Profile, type: str, graph: Snapshot) -> Iterator[Draft]:
    """`type` is the noun for all its subjects, or empty."""
    if not profile.subjects.can_answer or _is_yes_or_no(profile):
        return
    pairs = [(subject, object) for subject, object in profile.relation.examples if subject != object]
    nodes = graph.nodes({key for pair in pairs for key in pair})
    yield from _forward_drafts(profile, [nodes[subject] for subject, _ in pairs], graph)
    may_turn = not _is_freebase(profile) or predicate_of(profile).startswith(("was ", "died "))
    if may_turn and profile.objects.kind <= ValueKind.TEXT and not profile.is_symmetric:
        yield from _backward_drafts(profile, type, [nodes[object] for _, object in pairs], graph)


def is_key(profile: Profile) -> bool:
    return profile.is_identifier or label_of(profile).split()[-1] in ("id", "code", "key")


def prior_of(profile: Profile) -> float:
    """People ask most about links and amounts, and least about keys."""
    own = _KEY_PRIOR if is_key(profile) else _TEXT_PRIOR * (profile.objects.kind is ValueKind.TEXT)
    return own + 0.1 * log(profile.relation.facts)


def _is_freebase(profile: Profile) -> bool:
    """The networks know those by the plain questions that people ask, and by their mirrors backwards."""
    return profile.relation.id.startswith(FREEBASE)


def _is_yes_or_no(profile: Profile) -> bool:
    """Its label is no noun then, whatever it looks like."""
    words = profile.objects.sample.split()
    return bool(words) and all(read_value(word).type is ValueType.BOOLEAN for word in words)


def _forward_drafts(profile: Profile, subjects: Sequence[Node], graph: Snapshot) -> Iterator[Draft]:
    label, step = label_of(profile), Step(profile.relation.key, True)
    counts = [own[step] for own in graph.steps([each.key for each in subjects]).values()]
    is_several = is_plural(head_noun(label)) or sum(counts) > SEVERAL * len(counts)
    texts = dict.fromkeys(_forward(profile, is_several), _FORWARD)
    if (
        is_several
        and head_noun(label)
        and profile.objects.kind <= ValueKind.TEXT
        and not _is_freebase(profile)
    ):
        texts[f"how many {plural_noun(label)} does {SLOT} have"] = _COUNT
    slot = NameSlot(step, examples_among(subjects, graph))
    for text, query in texts.items():
        prior = prior_of(profile) + _IDIOM_PRIOR * (query == _FORWARD and not _PLAIN.match(text))
        yield Draft(text, query, Labels(relation=label), slot, prior, aliases_of(profile))


def _forward(profile: Profile, is_several: bool) -> list[str]:
    """The generator's wordings stand beside the plain ones only where they say more."""
    generated = generated_questions(profile)
    if any(each.startswith("how many") for each in generated):
        return generated
    asking = "who" if any(each.startswith("who ") for each in generated[:1]) else "what"
    if head_noun(label_of(profile)):
        # "Which country is X from" is read as asking for an origin.
        others = [re.sub(" from$", " in", each) for each in generated if not _PLAIN.match(each)]
        return [*_by_noun(profile, asking, is_several), *others]
    verb, _, rest = predicate_of(profile).partition(" ")
    if verb in ("is", "was") and any(map(_PLAIN.match, generated)):
        return [f"{asking} {verb} {SLOT} {rest}"]
    return generated


def _by_noun(profile: Profile, asking: str, is_several: bool) -> Iterator[str]:
    start, phrase = (
        f"{asking} {'are' if is_several else 'is'}",
        noun_phrase(label_of(profile), SLOT, is_several),
    )
    yield f"{start} {phrase}"
    if is_of_people(profile) and phrase.endswith(f" of {SLOT}"):
        yield f"{start} {SLOT} 's {phrase.removeprefix('the ').removesuffix(f' of {SLOT}')}"


def _backward_drafts(
    profile: Profile, type: str, objects: Sequence[Node], graph: Snapshot
) -> Iterator[Draft]:
    step, predicate = Step(profile.relation.key, True), predicate_of(profile)
    asking = "who" if is_of_people(profile) else f"which {type}" if type else "what"
    is_unique = profile.objects.kind is ValueKind.TEXT and len(set(objects)) == len(objects)
    prior = prior_of(profile) + _BACKWARD_PRIOR + _KEY_PRIOR * is_unique
    # "What has X as its owner" is too easily read forwards, where X has an owner too.
    rivals = frozenset([step] if asking == "what" and not predicate else [])
    steps = graph.steps([each.key for each in objects])
    examples = examples_among((each for each in objects if rivals.isdisjoint(steps[each.key])), graph)
    labels = Labels(type, condition=label_of(profile))
    slot = NameSlot(step.reversed(), examples, rivals=rivals)
    if text := f"{asking} {predicate} {SLOT}" if predicate else _having(asking, head_noun(labels.condition)):
        yield Draft(text, LIST if type else _BACKWARD, labels, slot, prior, aliases_of(profile))


def _having(asking: str, noun: str) -> str:
    return "" if is_plural(noun) else f"{asking} has {SLOT} as {'their' if asking == 'who' else 'its'} {noun}"
