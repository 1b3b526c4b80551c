"""Serve the first peer through `kbqa serve` itself: python -m peers.vector_server INDEX serve --kb KB

With PEER_GATHERS set, it encodes the questions that arrive together in one batch.
"""

import os
import sys
from functools import cache
from pathlib import Path

from kbqa import KnowledgeBase
from kbqa.reply import Reply
from kbqa.turns import Staged
from kbqa_api.cli import main
from kbqa_api.server import desk
from peers.vector_search import VectorSearch


@cache
def search() -> VectorSearch:
    return VectorSearch.open(Path(os.environ["PEER_INDEX"]))


class Answerer:
    """Of one gathering."""

    def __init__(self) -> None:
        self._questions: list[str] = []
        self._replies: list[Reply] = []

    def staged_reply(self, question: str, *_: object) -> Staged[Reply]:
        place = len(self._questions)
        self._questions.append(question)
        yield
        self._replies = self._replies or search().ask_many(self._questions)
        return self._replies[place]


# Only the answering is swapped, so the routes, guards and logs cannot differ from kbqa's.
KnowledgeBase.answerer = lambda *_: Answerer()
KnowledgeBase.warm_up = lambda *_: search()
if not os.environ.get("PEER_GATHERS"):
    # The peer computes outside the GIL, so it gains from the threads that run side by side for a cluster.
    desk.is_url = lambda _: True

if __name__ == "__main__":
    os.environ["PEER_INDEX"] = sys.argv.pop(1)
    main()
