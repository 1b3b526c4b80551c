"""Word order tells which end of a relation a name stands at: "who feeds X", and "whom does X feed"."""

from collections.abc import Collection

from kbqa import names
from kbqa.english import AUXILIARIES, stem
from kbqa.linking.question import Question, Span
from kbqa.parsing.one_fact.paths import Paths
from kbqa.store.protocol import Step


def against_word_order(steps: Collection[Step], mention: Span, question: Question, paths: Paths) -> set[Step]:
    """Of the steps that leave from the mention. The schema must have learned their relations."""
    schema, wrong = paths.schema, set()
    for verb in question.content.values():
        for relation in schema.directed.get(verb, ()):
            if Step(relation, True) in steps or Step(relation, False) in steps:
                is_subject = _is_subject(schema.profiles[relation].wordings[0], verb, mention, question)
                wrong |= set() if is_subject is None else {Step(relation, not is_subject)}
    if not wrong:
        return wrong
    # The inverse of a wrong step, taken backwards, is as wrong.
    branches = paths.index.ontology.branches
    stored = [branches(step)[0].steps.keys() for step in wrong]
    return {step for step in steps if branches(step)[0].steps.keys() in stored}


def _is_subject(label: str, verb: str, mention: Span, question: Question) -> bool | None:
    """None unless the mention stands right before the label's verb, or right after its last word."""
    own = [word for word in names.words(label) if word not in AUXILIARIES]
    words = [*question.words, ""]
    verbs = [at for at, each in question.content.items() if each == verb and at not in mention.places]
    if len(verbs) != 1 or 0 in question.content:  # keywords come in any order
        return None
    (at,) = verbs
    is_passive = words[at + 1] == "by"
    is_done = words[at].endswith("ed") and not {"is", "are", "was", "were", "been"}.isdisjoint(words[:at])
    if is_done and not is_passive and (len(own) == 1 or own[-1] == "by"):
        return None  # "where is X produced"
    is_turned = is_passive != (own[-1] == "by")
    if at == mention.stop:
        return not is_turned
    before = mention.start - 1 - (words[mention.start - 1] in ("the", "a", "an"))
    last = "by" if is_passive else own[-2 if own[-1] == "by" else -1]
    return is_turned if at <= before and stem(words[before]) == stem(last) else None
