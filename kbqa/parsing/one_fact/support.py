"""How well the best one-fact reading accounts for its question. A change needs a new early exit."""

from collections.abc import Iterable, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from kbqa.embedding.word_vectors import Floats
from kbqa.linking.question import span_of
from kbqa.models.early_exit import ExitInputs, Mark
from kbqa.parsing.one_fact.features import PRIORS, Features
from kbqa.parsing.one_fact.readings import Reading, Search
from kbqa.store.protocol import UNLIMITED, Step
from kbqa.values import ValueKind

_NO_LEAD = -0.4
_MAX_TYPED = 2000

_Labels = Sequence[frozenset[str]]
"""The stems of each."""


class Support(NamedTuple):
    inputs: ExitInputs
    lacking: Step | None
    """A step that fits the question better, that others of its kind have, and that the subject lacks."""
    misses_type: bool
    """Whether the question names a type that not all of its answers are known to have."""
    is_narrowed: bool
    """Whether that type may leave only some of several answers, which takes the parser."""


def support_of(best: Reading, features: Features, ranked: Sequence[tuple[float, Reading]]) -> Support:
    """`ranked` holds each reading with its probability. `best` is the first, with its qualifiers."""
    search, span, path, chance = features.search, best.link.span, best.query.path, ranked[0][0]
    lacking, lead = _lacking(search, best)
    of_relation = sum([p for p, each in ranked if each.query.path == path and each.link.span == span])
    has_label_word, (_, _, bar, beyond) = features.has_label_word(best), best.understanding.strongest
    misses_type, is_narrowed = _types(search, best)
    unexplained = features.unexplained(best)
    labels = _nearby_labels(search, best) if unexplained else ()
    row = [
        *features.row(best)[:-PRIORS],
        *(chance, log(chance), of_relation, chance / of_relation),
        0 if has_label_word else -10 * max(bar - best.transformer, 0),
        *((0, 0) if has_label_word else _everyday_rival(search, best)),
        *(5 * lead, 5 * max(lead, 0)),
        *(max(min(beyond / 4, 2), -3), beyond > 0),
        best.query.qualified is not None,
        best.facts > 1,
        span.overlaps(features.tagged),
        search.is_hasty,
        misses_type,
        *_of_path(best),
        *_left_over(best, features, unexplained, labels),
    ]
    is_lacking = lead > 0 and best.transformer + lead > bar
    inputs = ExitInputs(
        row, _marks(search, best, unexplained, labels), best.profile.topics, _meanings(search, best)
    )
    return Support(inputs, lacking if is_lacking else None, misses_type, is_narrowed)


def _meanings(search: Search, best: Reading) -> Floats:
    path = best.profile.meanings[0, -search.paths.networks.words.width :]
    question = best.understanding.transformer
    return np.array([question.meaning if question else np.zeros_like(path), path])


def _of_path(best: Reading) -> list[float]:
    profile = best.profile
    return [
        all(step.forward for step in best.query.path),
        best.query.both_ways,
        len(best.query.anchors) > 1,
        bool(profile.target_type) and profile.source_type == profile.target_type,
        profile.target_kind == ValueKind.THING,
    ]


def _types(search: Search, best: Reading) -> tuple[bool, bool]:
    """Of a type that the question names: whether some answers lack it, and whether it narrows them."""
    others = search.others(best.link.span) if search.paths.type_steps and best.query.path else ()
    named = [each for each in others if search.is_type(each) and each.span != best.context.type_beside]
    if not named or best.facts > _MAX_TYPED:
        return bool(named), bool(named)
    answers, types = search.answers(best.query), {node for each in named for node in each.nodes}
    facts = [
        fact
        for step in search.paths.type_steps
        for fact in search.graph.pairs(step.reversed(), answers, UNLIMITED)
    ]
    typed = {node for node, type in facts if type in types}
    is_of_subject = all(each.span.start in best.explained for each in named)
    misses = typed != answers and (bool(typed) or not is_of_subject)
    return misses, misses and len(answers) > 1 and bool(facts)


def _left_over(best: Reading, features: Features, unexplained: list[int], labels: _Labels) -> list[float]:
    """What the rest of the question holds that the reading makes no use of."""
    search, question = features.search, features.search.question
    unused = [each for each in search.others(best.link.span) if {*each.span.places} <= {*unexplained}]
    left = {features.content[at] for at in unexplained}
    share = max([len(each & left) / len(each) for each in labels], default=0)
    return [
        min(len(question.words) - best.link.span.length, 16) / 8,
        max([question.log_chance(each.span) for each in unused], default=-15) / 5,
        *(share, share == 1, share == 1 and features.has_label_word(best)),
        _repeats_label(best, features),
    ]


def _nearby_labels(search: Search, best: Reading) -> _Labels:
    """Of the relations that things like the subject, or like the answers, tend to have."""
    last = (step.reversed() for step in best.query.path[-1:])
    return search.paths.usual_labels((*search.typical_steps(best), *last), search.graph)


def _marks(search: Search, best: Reading, unexplained: list[int], labels: _Labels) -> list[int]:
    question, profile, span = search.question, best.profile, best.link.span
    content, others = question.content.items(), search.others(span)
    places: dict[Mark, Iterable[int]] = {
        Mark.MENTION: span.places,
        Mark.LABEL: [at for at, stem in content if stem in profile.label_stems],
        Mark.ANSWER_TYPE: [at for at, stem in content if stem in profile.target_type],
        Mark.CONTEXT: best.explained,
        Mark.UNEXPLAINED: unexplained,
        Mark.OTHER_NAME: [at for each in others if not search.is_type(each) for at in each.span.places],
        Mark.TYPE_NAME: [at for each in others if search.is_type(each) for at in each.span.places],
        Mark.OTHER_LABEL: [at for at in unexplained if any(question.content[at] in own for own in labels)],
        Mark.CAPITAL: question.capitals,
    }
    marks = [0] * len(question.pieces.ids)
    for mark, words in places.items():
        bit = int(mark)
        for at in words:
            for piece in question.pieces_of(span_of(at, at + 1)):
                marks[piece] |= bit
    return marks


def _repeats_label(best: Reading, features: Features) -> bool:
    """As in "the manager of X's manager"."""
    places, own = best.link.span.places, best.profile.label_stems
    hits = [stem for at, stem in features.content.items() if stem in own and at not in places]
    return len(hits) > len({*hits})


def _everyday_rival(search: Search, best: Reading) -> tuple[float, float]:
    """How much better some everyday relation fits the question; and that, weighed by how unlike it is."""
    output = best.understanding.transformer
    if output is None or not best.query.path:
        return 0, 0
    rival = search.paths.networks.everyday.nearest(output.meaning)
    lead = 5 * (float(rival.dot(output.meaning)) - best.transformer)
    if lead <= 0:
        return 0, 0
    likeness = max(best.profile.meanings[:, -len(rival) :].dot(rival).tolist())
    return lead, 2 * lead * (1 - min(likeness, 1))


def _lacking(search: Search, best: Reading) -> tuple[Step | None, float]:
    """The best fitting step that the subject lacks, and its lead over the reading's own path."""
    if best.understanding.transformer is None:
        return None, _NO_LEAD  # the BiGRU was sure, and it weighed all the relations that it knows
    menu, has = search.paths.usual_menu(search.typical_steps(best), search.graph), search.steps_of(best.link)
    if menu is None:
        return None, _NO_LEAD
    cosines = search.paths.cosines(best.understanding, menu)[1].tolist()
    missing = [(cosine, step) for cosine, (step,) in zip(cosines, menu.paths, strict=True) if step not in has]
    cosine, step = max(missing) if missing else (-1, None)
    return step, max(cosine - best.transformer, _NO_LEAD)
