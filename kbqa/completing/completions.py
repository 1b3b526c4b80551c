"""Completes a question as it is typed."""

from kbqa.completing.mentions import unfinished_names
from kbqa.completing.results import DEFAULT_COMPLETIONS, MAX_COMPLETIONS, Completion, Completions
from kbqa.completing.typed import Typed
from kbqa.knowledge_base import KnowledgeBase
from kbqa.limits import check_question, check_range
from kbqa.namesakes import described


def complete(kb: KnowledgeBase, text: str, limit: int = DEFAULT_COMPLETIONS) -> Completions:
    """Up to `limit` texts to put in the place of `text`."""
    check_range("limit", limit, 1, MAX_COMPLETIONS)
    if text.strip():
        check_question(text, "The text")
    typed = Typed.of(text)
    with kb.store.snapshot() as graph:
        mentions = unfinished_names(typed, graph)
        details = graph.details({each.found.node for each in mentions})
    found = {typed.ended_by(each.found.name, each.start): each.found.node for each in mentions}
    offers = [
        Completion(text=text, kind="name", about=described(details.get(key))) for text, key in found.items()
    ]
    return Completions(completions=offers[:limit])
