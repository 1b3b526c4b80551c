"""How well a finished draft accounts for its question."""

from math import exp, log1p

from kbqa import names
from kbqa.answering.answer_types import are_surely_other
from kbqa.composing.choices import Composition
from kbqa.composing.drafts import Draft
from kbqa.composing.likeness import ALONE, IN_PLACE, LABEL_FIT, SPELLED, SPELLS_LABEL, WORDING_FIT
from kbqa.composing.moves import COMPARING, NEGATING, RANKING, Move
from kbqa.linking import english
from kbqa.linking.links import Match
from kbqa.linking.question import Span
from kbqa.values import ValueKind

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
TRAITS = len(_FAMILIES) + 26

_UNSUPPORTED = frozenset(
    {"second", "third", "fourth", "fifth", "tenth", "median", "percentage", "difference"}
)
_EXTREMES = frozenset(
    {"top", "bottom", "max", "min", "maximum", "minimum", "record", "peak", "leading", "elder"}
)
_ANY_NOUN = frozenset({"things", "items", "entries", "people", "times"})
_CHECKED_MEMBERS = 50
_ALIKE = 0.5


class Audit:
    def __init__(self, composition: Composition, draft: Draft) -> None:
        self._composition, self._draft, self._moves = composition, draft, set(draft.moves)
        self._words = composition.search.question.words
        mentions = composition.mentions
        self._used = {
            at for each in draft.actions if each.mention >= 0 for at in mentions[each.mention].span.places
        }
        self._fits = composition.table.likeness_to([action.path for action in draft.actions]).max(axis=0)
        """[words, likenesses], by the best of the draft's paths."""
        spelled = self._fits[:, SPELLED].tolist()
        self._loose = [at for at in composition.wording.content if not (at in self._used or any(spelled[at]))]
        """The places of the content words that neither its mentions nor its paths spell."""

    def ignored(self) -> list[Span]:
        """Words that plainly change what is asked, and that the draft makes no use of."""
        words, moves = self._words, self._draft.moves
        places = [at for at in self._loose if words[at][0].isdigit() or words[at] in _UNSUPPORTED]
        is_inclusive = not self._moves.isdisjoint(
            (Move.ATLEAST, Move.ATMOST)
        )  # "no less than", "in or after"
        if self._moves.isdisjoint(NEGATING) and not is_inclusive:
            places += [at - (word == "t") for at, word in enumerate(words) if word in english.NEGATIONS]
        if moves.count(Move.AMONG) < 2 and not is_inclusive:
            places += [at for at, word in enumerate(words) if word == "or"]
        if moves == (Move.WITH, Move.ANY) and not self._fits[:, SPELLS_LABEL].any():
            places += self._loose  # it would be yes whatever they say
        return [
            Span(at, at + 1)
            for at in (
                *places,
                *self._absent_type(),
                *self._absent_relation(),
                *self._left_names(),
                *self._other_units(),
            )
            if at not in self._used
        ]

    def is_baseless(self) -> bool:
        """Whether it ranks though no word asks for that, or takes "is X a band" for "has X a band"."""
        if not self._moves.isdisjoint(RANKING):
            return not any(map(self._may_rank, range(len(self._words))))
        first, words = self._draft.actions[0], self._words
        if Move.ANY not in self._moves or first.move is not Move.WITH or words[0] not in ("is", "was"):
            return False
        span = self._composition.mentions[first.mention].span
        return (
            span.start == 1
            and not {"a", "an"}.isdisjoint(words[span.stop - 1 : span.stop + 1])
            and not self._fits[:, SPELLS_LABEL].any()
        )

    def traits(self) -> list[float]:
        """What the chooser reads."""
        draft, moves = self._draft, self._draft.moves
        return [
            *(min(sum(move in family for move in moves), 3) for family in _FAMILIES),
            draft.is_empty,
            draft.is_empty and moves[-1] is Move.STOP,
            draft.is_partial,
            *self._of_names(),
            *self._of_loose_words(),
            *self._of_paths(),
        ]

    def _may_rank(self, at: int) -> bool:
        word = self._words[at]
        is_comparative = word.endswith("er") and word != "other" and "or" in self._words
        return at not in self._used and (english.compares(word) or word in _EXTREMES or is_comparative)

    def _left_names(self) -> list[int]:
        """Capitalised names that it drops. One beside a used name may only say which namesake is meant."""
        composition = self._composition
        capitalised = composition.search.question.capitals
        used = [composition.mentions[each.mention].span for each in self._draft.actions if each.link]
        return [
            span.start
            for (span, links, _), is_type in zip(composition.mentions, composition.wording.types, strict=True)
            if links and links[0].match <= Match.ALIAS and not is_type
            if span.start in capitalised and all(at in self._loose for at in span.places)
            if all(span.gap(other) > 0 for other in used)
        ]

    def _other_units(self) -> list[int]:
        """As the "m" of "over 1 m", where the label says "cm". Units are not converted."""
        composition, places = self._composition, []
        for action in self._draft.actions:
            if action.move in COMPARING and not action.link:
                at = composition.mentions[action.mention].span.stop
                label = composition.search.paths.schema.profiles[action.path[-1].relation].wordings[0]
                stored, typed = (
                    english.units_in(names.words(label)),
                    english.units_in(self._words[at : at + 1]),
                )
                places += [at] if stored and typed and stored.isdisjoint(typed) else []
        return places

    def _absent_type(self) -> list[int]:
        """A count of things none of which has the type that is to be counted."""
        composition, stage, counted = self._composition, self._draft.stage, self._composition.wording.counted
        if Move.COUNT not in self._moves or counted not in self._loose or stage is None:
            return []
        members = set(sorted(stage.proofs)[:_CHECKED_MEMBERS])
        kinds = (
            each
            for each, is_type in zip(composition.mentions, composition.wording.types, strict=True)
            if is_type
        )
        types = [each.links[0] for each in kinds if counted in each.span.places]
        return [counted] if types and are_surely_other(composition.search, members, types[0]) else []

    def _absent_relation(self) -> list[int]:
        """In "how many moons does X have" only the noun tells the relation, so it must be like its words."""
        counted, wording = self._composition.wording.counted, self._composition.wording
        is_alone = [at for at in wording.content if at not in self._used] == [counted]
        if self._draft.moves != (Move.WITH, Move.COUNT) or not is_alone or counted not in self._loose:
            return []
        counted_end = self._composition.search.paths.schema.source(self._draft.actions[0].path[0])
        # Rows have no type, and any noun may stand for them. A column's values are called by its label.
        is_typed = counted_end.type or counted_end.kind != ValueKind.THING
        is_alike = (
            self._fits[counted, LABEL_FIT : LABEL_FIT + 3].max() > _ALIKE or self._words[counted] in _ANY_NOUN
        )
        return [counted] if is_typed and not is_alike else []

    def _of_names(self) -> list[float]:
        composition, draft = self._composition, self._draft
        search, mentions = composition.search, composition.mentions
        free = [
            at
            for at in composition.free_mentions(draft)
            if mentions[at].links
            and not composition.wording.types[at]
            and mentions[at].span.start in self._loose
        ]
        condition = composition.left_condition(draft, free) if free else 0
        links = [each.link for each in draft.actions if each.link and each.move is not Move.TYPE]
        strangers, tagged = (
            search.question.capitals.intersection(self._loose),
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
            exp(search.log_chance(tagged)) * sum(at in self._loose for at in tagged.places) / tagged.length,
        ]

    def _of_loose_words(self) -> list[float]:
        composition, loose, words = self._composition, self._loose, self._words
        wording = composition.wording
        # How much better some everyday relation fits each word than the draft's own paths do.
        own = self._fits[:, ALONE].tolist()
        leads = {at: max(wording.everyday_fit(at) - max(own[at]), 0) for at in loose}
        onward = composition.onward_stems(self._draft) if loose else set()
        ranking = [at for at in loose if english.compares(words[at])]
        return [
            min(len(loose), 6) / 2,
            min(sum(wording.stems[at] in composition.label_stems for at in loose), 3),
            any(wording.stems[at] in onward for at in loose),
            bool(ranking) and self._moves.isdisjoint((*RANKING, *COMPARING)),
            max(leads.values(), default=0),
            min(leads.values(), default=0),
            max((leads[at] for at in ranking), default=0),
            leads.get(wording.counted, 0),
        ]

    def _of_paths(self) -> list[float]:
        paths = [each.path for each in self._draft.actions if each.path and each.move is not Move.TYPE]
        fits = self._composition.table.likeness_to(paths or [()]).max(axis=1).tolist()
        by_path = [(max(row[IN_PLACE]), max(row[ALONE]), row[LABEL_FIT], row[WORDING_FIT]) for row in fits]
        return [*map(min, zip(*by_path, strict=True)), sum(row[SPELLS_LABEL] for row in fits) / len(fits)]
