"""Completes a question as it is typed."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from kbqa.answering.answerer import Answerer
from kbqa.completing.choosing import Question, chosen
from kbqa.completing.matching import Matcher
from kbqa.completing.mentions import mentions_in
from kbqa.completing.name_offers import label_offers, name_offers
from kbqa.completing.outline import Outline
from kbqa.completing.results import DEFAULT_COMPLETIONS, MAX_COMPLETIONS, Completion, Completions
from kbqa.completing.topics import Topics
from kbqa.completing.typed import Typed
from kbqa.knowledge_base import KnowledgeBase
from kbqa.limits import check_question, check_range
from kbqa.models.completer import completer_of
from kbqa.names import words
from kbqa.parsing.one_fact.paths import Paths
from kbqa.store.protocol import Snapshot

_topics = WeakKeyDictionary[Paths, Topics]()
"""An answerer's paths last as long as the graph stays the same."""


class Offers(NamedTuple):
    names: list[Completion]
    questions: list[Question]
    are_questions_first: bool

    def merged(self, limit: int) -> list[Completion]:
        """Each kind has half of the places, and those that the other leaves."""
        # A name that ends a question is offered once, as that question.
        abouts = {_key(each.text): each.about for each in self.names}
        asked = {_key(each.text): each.text for each in self.questions}
        questions = [Completion(text=asked[key], kind="question", about=abouts.get(key)) for key in asked]
        others = [each for each in self.names if _key(each.text) not in asked]
        is_question_first = self.are_questions_first or len(others) < len(self.names)
        first, second = (questions, others) if is_question_first else (others, questions)
        return [*first[: limit - min(len(second), limit // 2)], *second][:limit]


def complete(kb: KnowledgeBase, text: str, limit: int = DEFAULT_COMPLETIONS) -> Completions:
    """Up to `limit` texts to put in the place of `text`. An empty text gets some questions to start from."""
    return Completions(completions=offers_for(kb, text, limit).merged(limit))


def offers_for(kb: KnowledgeBase, text: str, limit: int) -> Offers:
    """Up to `limit` of each kind."""
    check_range("limit", limit, 1, MAX_COMPLETIONS)
    if text.strip():
        check_question(text, "The text")
    with kb.store.snapshot() as graph:
        return _offers(Typed.of(text), kb.answerer(graph), graph, limit)


def _offers(typed: Typed, answerer: Answerer, graph: Snapshot, limit: int) -> Offers:
    topics, mentions = _topics_of(answerer, graph), mentions_in(typed, graph)
    wordings = topics.wordings(typed, mentions, graph) if typed.may_be_offered else ()
    literal, loose = Matcher(typed, mentions).offers(wordings)
    questions = chosen(literal, mentions, graph, limit) or chosen(loose, mentions, graph, limit)
    questions = [each for each in questions if not _is_taught_to_decline(each.text, answerer)]
    # After "who directed", only what has a director is a likely name, and no label is.
    fillers = {offer.mention for offer in literal}
    is_amid_slot = bool(fillers) and fillers <= {*mentions.unfinished}
    labels = [] if is_amid_slot else label_offers(typed, mentions, topics.outline, answerer.glossary.document)
    names = [*labels, *name_offers(typed, mentions.ending_among(fillers), topics.outline, graph, limit)]
    return Offers(names[:limit], questions, are_questions_first=None in fillers and not labels)


def _key(text: str) -> tuple[str, ...]:
    return tuple(word for word in words(text) if word != "the")


def _is_taught_to_decline(question: str, answerer: Answerer) -> bool:
    return any(each.correction.decline for each in answerer.glossary.corrections.worded_like(question)[:1])


def _topics_of(answerer: Answerer, graph: Snapshot) -> Topics:
    if (topics := _topics.get(answerer.paths)) is None:
        model = completer_of(answerer.model.networks)
        topics = _topics[answerer.paths] = Topics(Outline(graph, answerer.paths), model)
    return topics
