"""What the chooser reads of a finished draft."""

from math import exp, log1p

from kbqa.composing.audit import Audit
from kbqa.composing.likeness import ALONE, IN_PLACE, LABEL_FIT, SPELLS_LABEL, WORDING_FIT
from kbqa.composing.moves import COMPARING, NEGATING, RANKING, Move
from kbqa.linking import english
from kbqa.linking.links import Match

_FAMILIES = (
    (Move.GO,),
    (Move.WITH,),
    (Move.HAS, Move.AMONG),
    NEGATING,
    COMPARING,
    RANKING,
    (Move.BACK, Move.OTHERS),
    (Move.COUNT, Move.SUM, Move.MEAN),
    (Move.IS, Move.ANY),
)
MERITS = len(_FAMILIES) + 26


def merits(audit: Audit) -> list[float]:
    draft, moves = audit.draft, audit.draft.moves
    return [
        *(min(sum(move in family for move in moves), 3) for family in _FAMILIES),
        draft.is_empty,
        draft.is_empty and moves[-1] is Move.STOP,
        draft.is_partial,
        *_of_names(audit),
        *_of_loose_words(audit),
        *_of_paths(audit),
    ]


def _of_names(audit: Audit) -> list[float]:
    composition, draft = audit.composition, audit.draft
    search, mentions = composition.search, composition.mentions
    free = [
        at
        for at in composition.free_mentions(draft)
        if mentions[at].links and not composition.wording.types[at] and mentions[at].span.start in audit.loose
    ]
    condition = composition.left_condition(draft, free) if free else 0
    links = [each.link for each in draft.actions if each.link and each.move is not Move.TYPE]
    strangers, tagged = (
        search.question.capitals.intersection(audit.loose),
        search.question.likeliest[0],
    )
    return [
        not links,
        bool(condition),
        min(log1p(condition), 3),
        min(len(strangers), 2),
        min(sum(mentions[at].links[0].match < Match.PART for at in free), 2),
        max((max(search.log_chance(mentions[at].span), -15) for at in free), default=-15) / 5,
        min((max(search.log_chance(each.span), -15) for each in links), default=0) / 5,
        any(each.match >= Match.PART for each in links),
        any(each.span.start - 1 in strangers or each.span.stop in strangers for each in links),
        exp(search.log_chance(tagged)) * sum(at in audit.loose for at in tagged.places) / tagged.length,
    ]


def _of_loose_words(audit: Audit) -> list[float]:
    composition, loose, words = audit.composition, audit.loose, audit.composition.search.question.words
    wording = composition.wording
    # How much better some everyday relation fits each word than the draft's own paths do.
    own = audit.fits[:, ALONE].tolist()
    leads = {at: max(wording.everyday_fit(at) - max(own[at]), 0) for at in loose}
    onward = composition.onward_stems(audit.draft) if loose else set()
    ranking = [at for at in loose if english.compares(words[at])]
    return [
        min(len(loose), 6) / 2,
        min(sum(wording.stems[at] in composition.label_stems for at in loose), 3),
        any(wording.stems[at] in onward for at in loose),
        bool(ranking) and set(audit.draft.moves).isdisjoint((*RANKING, *COMPARING)),
        max(leads.values(), default=0),
        min(leads.values(), default=0),
        max((leads[at] for at in ranking), default=0),
        leads.get(wording.counted, 0),
    ]


def _of_paths(audit: Audit) -> list[float]:
    paths = [each.path for each in audit.draft.actions if each.path and each.move is not Move.TYPE]
    fits = audit.composition.table.likeness_to(paths or [()]).max(axis=1).tolist()
    by_path = [(max(row[IN_PLACE]), max(row[ALONE]), row[LABEL_FIT], row[WORDING_FIT]) for row in fits]
    return [*map(min, zip(*by_path, strict=True)), sum(row[SPELLS_LABEL] for row in fits) / len(fits)]
