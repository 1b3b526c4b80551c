"""Reads a question as a correction says, and asks the model only where that leaves a doubt."""

from collections.abc import Callable, Sequence
from typing import Any

from kbqa.answering import reasons
from kbqa.answering.analysis import Analysis
from kbqa.errors import Unanswerable
from kbqa.glossary.corrections import Fit
from kbqa.glossary.filling import Filler
from kbqa.limits import DEFAULT_MIN_CONFIDENCE
from kbqa.linking.links import Match
from kbqa.models.parser_inputs import Sort
from kbqa.parsing.candidates import Candidate
from kbqa.parsing.items import Item
from kbqa.parsing.one_fact.readings import Search
from kbqa.parsing.ranking import Ranked
from kbqa.query import tree as t

_TAUGHT_TO_DECLINE = "This knowledge base was taught to decline questions that are worded so."
_NEARLY, _DOUBTFUL = 0.9, 0.5
"""Confidences. A thing of another kind is doubtful, as a mistyped name is, and part of one before a "no"."""


def analyses(fit: Fit, search: Search, untaught: Callable[[], Analysis], wants_all: bool) -> list[Analysis]:
    """`untaught` is run only if it is needed, as it is where the caller picks a reading."""
    if fit.template.query is None or fit.unknown:
        return [untaught() if wants_all else _declining(fit, search, untaught)]
    taught = _as_taught(fit, search)
    if taught.confidence == 1 and not wants_all:
        return [taught]
    try:
        model = untaught()
    except Unanswerable:
        return [taught]
    if fit.is_alike:
        taught = taught._replace(ranked=_vouched_for(taught, model))
    if wants_all:
        return [taught, model]
    is_of_other = fit.is_shared and not _shares_names(model, taught.used(taught.ranked[0][1]))
    return [
        model if model.confidence >= DEFAULT_MIN_CONFIDENCE and (is_of_other or not fit.is_alike) else taught
    ]


def _declining(fit: Fit, search: Search, untaught: Callable[[], Analysis]) -> Analysis:
    keys = (fit.template.correction.key,)
    if fit.unknown or fit.is_itself:
        refusal = reasons.unknown_name(fit.unknown) if fit.unknown else _TAUGHT_TO_DECLINE
        return Analysis(search, [(1.0, Candidate(t.This()))], None, taught=keys, refusal=refusal)
    model = untaught()
    if model.ranked and _only_lacked_a_fact(fit, model.ranked[0][1].query, search):
        return model
    return model._replace(taught=keys, refusal=_TAUGHT_TO_DECLINE)


def _only_lacked_a_fact(fit: Fit, query: t.Query, search: Search) -> bool:
    """Whether this reading has no answer for the taught names, and so is not what was refused of them.

    "When did she die?" is to be declined of the living, and of nobody else.
    """
    meant = [
        (each.tree, taught)
        for way in fit.choices
        for each, taught in zip(way, fit.template.taught, strict=True)
    ]

    def as_taught(node: Any) -> Any:
        return next((taught for own, taught in meant if taught and _is_among(node, own)), None) or t.rebuilt(
            node, as_taught
        )

    return not Candidate(as_taught(query)).run(search.executor).gives_answer


def _is_among(node: object, filler: t.Expression) -> bool:
    if isinstance(node, t.Things) and isinstance(filler, t.Things):
        return not {*node.keys}.isdisjoint(filler.keys)
    return node == filler


def _as_taught(fit: Fit, search: Search) -> Analysis:
    """Namesakes share the confidence evenly, unless they give the same answer."""
    ways = {fit.template.filled([each.tree for each in way]): way for way in fit.choices}
    _learn_relations(next(iter(ways)), search)
    is_sure = _sureness(fit) == len(ways) == 1
    candidates = [Candidate(query) if is_sure else Candidate(query).run(search.executor) for query in ways]
    if len(ways) > 1 and sum(slot.role == "name" for slot in fit.template.slots) > 1:
        # One name tells which is meant by the other, as in "Springfield, Missouri".
        candidates = [each for each in candidates if each.gives_answer] or candidates
    share, shares = _sureness(fit) / len(candidates), dict[object, Ranked]()
    for candidate in candidates:
        so_far, first = shares.get(outcome := candidate.outcome(), (0.0, candidate))
        shares[outcome] = round(so_far + share, 9), first
    ranked = sorted(shares.values(), key=lambda each: (not each[1].gives_answer, -each[0]))
    named = {query: _items(way, search) for query, way in ways.items()}
    return Analysis(search, ranked, None, taught=(fit.template.correction.key,), named=named)


def _learn_relations(query: t.Query, search: Search) -> None:
    """A reading of one fact is shown by its relation's profile."""
    schema, walks = search.paths.schema, (each for each in t.descendants(query) if isinstance(each, t.Follow))
    schema.learn(
        search.graph, {step.relation for walk in walks for step in walk.path} & schema.relations.keys()
    )


def _sureness(fit: Fit) -> float:
    is_claim = isinstance(fit.template.query, t.Condition)
    if not fit.is_alike or fit.match is Match.TYPO or (fit.match is Match.PART and is_claim):
        return _DOUBTFUL
    return _NEARLY if fit.match is Match.PART or fit.is_loose or fit.is_shared else 1.0


def _items(fillers: Sequence[Filler], search: Search) -> list[Item]:
    return [
        Item(Sort.NAME, link.name, nodes=link.nodes, span=span, link=link)
        if link
        else Item(Sort.LITERAL, search.question.as_typed(span), span=span)
        for _, span, link, *_ in fillers
    ]


def _vouched_for(taught: Analysis, model: Analysis) -> list[Ranked]:
    """The model can tell which namesake is meant, or that a name is mistyped. A "no" takes no such risk."""
    for at, (confidence, each) in enumerate(taught.ranked):
        is_no = (
            isinstance(each.query, t.Condition) and each.result and each.result.rows[0].first.label == "no"
        )
        if confidence < model.confidence and not is_no and _shares_names(model, taught.used(each)):
            others, scale = (
                taught.ranked[:at] + taught.ranked[at + 1 :],
                (1 - model.confidence) / (1 - confidence),
            )
            return [(model.confidence, each), *((chance * scale, other) for chance, other in others)]
    return taught.ranked


def _shares_names(model: Analysis, items: Sequence[Item]) -> bool:
    """Whether the model's first reading speaks of all these things."""
    nodes = [*t.descendants(model.ranked[0][1].query)] if model.ranked else []
    return all(any(_is_among(node, t.Things(each.nodes)) for node in nodes) for each in items if each.nodes)
