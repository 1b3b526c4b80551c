"""The signs that the best reading is not what was asked. They give confidence and reasons."""

from collections.abc import Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from kbqa.answering.conditions import unused_names
from kbqa.answering.features import PRIORS, Features
from kbqa.answering.ignored import ignored_name, ignored_words, other_relation
from kbqa.answering.readings import Reading, Search
from kbqa.linking import english
from kbqa.linking.links import Link
from kbqa.linking.question import Span
from kbqa.store.protocol import Step
from kbqa.values import ValueKind

_NO_LEAD = -0.4
_MAX_SHORTFALL = 0.09
_MAX_EVERYDAY_LEAD = 1.1


class Doubts(NamedTuple):
    row: list[float]
    """What the calibrator reads."""
    unexplained: list[int]
    """The places of the words that the reading makes no use of."""
    ignored: list[Span]
    """Words that change what is asked, and that the reading makes no use of."""
    unsupported: bool
    """Whether it is plainly a kind of question that no reading answers."""
    misfits: bool
    """Whether it plainly asks for another relation, or another kind of answer."""
    lacking: Step | None
    """A step that fits the question better, that others of its kind have, and that the subject lacks."""
    unknown_name: bool
    """Whether the words likeliest to be the subject's name go beyond what was linked."""
    ambiguous: bool
    """Whether the doubt is mostly over which namesake is meant."""

    @property
    def are_decisive(self) -> bool:
        return bool(self.ignored) or self.unsupported or self.misfits


def doubts_about(best: Reading, features: Features, ranked: Sequence[tuple[float, Reading]]) -> Doubts:
    """`ranked` holds each reading with its probability. `best` is the first, with its conditions."""
    search, question = features.search, features.search.question
    span, path = best.link.span, best.query.path
    unexplained = features.unexplained(best)
    rest = question.words[: span.start] + question.words[span.stop :]
    loose = [question.words[at] for at in unexplained]
    unused = _unused(search, best, unexplained)
    lacking, lead = _lacking(search, best)
    chance = ranked[0][0]
    relation_chance = sum([p for p, each in ranked if each.query.path == path and each.link.span == span])
    tagged = features.tagged
    relation_share, names_other_relation = other_relation(best, features, unexplained)
    has_label_word, bar = features.has_label_word(best), best.understanding.strongest.bar
    everyday_lead, unlike_lead = (0, 0) if has_label_word else _everyday_rival(search, best)
    shortfall = 0 if has_label_word else max(bar - best.transformer, 0)
    left = [features.content[at] for at in unexplained]
    asks_absent = _asks_absent_relation(shortfall, min(everyday_lead, unlike_lead), left)
    row = [
        *features.row(best)[:-PRIORS],
        chance,
        log(chance),
        relation_chance,
        chance / relation_chance,
        -10 * shortfall,
        everyday_lead,
        unlike_lead,
        5 * lead,
        5 * max(lead, 0),
        max(min(best.understanding.strongest.beyond / 4, 2), -3),
        sum(map(english.compares, loose)),
        question.words[0] in english.AUXILIARIES and span.start > 0,
        "many" in rest,
        "and" in rest or "or" in rest,
        bool(unused),
        max([question.log_chance(other.span) for other in unused]) / 5 if unused else -3,
        len(best.query.operations),
        span.overlaps(tagged),
        relation_share,
        relation_share == 1,
        best.understanding.strongest.beyond > 0,
    ]
    ignored = ignored_words(best, features, unexplained) + ignored_name(best, features, unused)
    return Doubts(
        row,
        unexplained,
        ignored,
        _is_unsupported(best, rest),
        names_other_relation or asks_absent or _is_wrong_kind(best, rest),
        lacking if lead > 0 and best.transformer + lead > bar else None,
        tagged != span and _has_unknown_name(search, span, unexplained),
        chance < 0.6 * relation_chance,
    )


def _unused(search: Search, best: Reading, unexplained: list[int]) -> list[Link]:
    if not unexplained:
        return []
    return [other for other in unused_names(search, best) if set(other.span.places) <= set(unexplained)]


def _has_unknown_name(search: Search, mention: Span, unexplained: list[int]) -> bool:
    tagged = search.question.likeliest[0]
    named = {at for other in search.others(mention) for at in other.span.places}
    is_strange = any(at in tagged.places and at not in named for at in unexplained)
    return is_strange and search.question.log_chance(tagged) > -1


def _asks_absent_relation(shortfall: float, everyday_lead: float, left_over: list[str]) -> bool:
    """`shortfall` is how far a path without a label word in the question falls short of the bar."""
    # On held-back domains, fewer than half of such readings are right.
    if shortfall > _MAX_SHORTFALL and everyday_lead > _MAX_EVERYDAY_LEAD:
        return True
    # The networks find any two dates or places alike, but these words have no other meaning.
    return shortfall > 0 and ("birth" in left_over or "death" in left_over)


def _is_unsupported(best: Reading, rest: list[str]) -> bool:
    """A count of things, or a yes-or-no question: a list of things answers neither."""
    counts = (
        "many" in rest and ("how", "many") in pairwise(rest) and best.profile.target_kind == ValueKind.THING
    )
    return counts or (best.link.span.start > 0 and english.asks_yes_or_no(rest))


def _is_wrong_kind(best: Reading, rest: list[str]) -> bool:
    """Neither "who" nor "where" wants a number or a date, and "when" does."""
    asking, kind = rest[0] if rest and best.query.path else "", best.profile.target_kind
    if asking in ("who", "where"):
        return kind >= ValueKind.NUMBER
    # Events and eras can say when, but then the networks see it too.
    return (
        asking == "when"
        and kind < ValueKind.NUMBER
        and best.transformer < best.understanding.strongest.bar + 0.1
    )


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
