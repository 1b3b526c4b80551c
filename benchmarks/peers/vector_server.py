"""Serve the first peer through `kbqa serve` itself: python -m peers.vector_server INDEX serve --kb KB

With PEER_GATHERS set, it encodes the questions that arrive together in one batch.
"""

import os
import sys
from collections import deque
from functools import cache
from pathlib import Path

from kbqa import KnowledgeBase
from kbqa.queues import taken
from kbqa.reply import Reply
from kbqa_api.cli import main
from kbqa_api.server import desk
from peers.vector_search import VectorSearch


@cache
def search() -> VectorSearch:
    return VectorSearch.open(Path(os.environ["PEER_INDEX"]))


ARRIVED: deque[str] = deque()


class Answerer:
    """Of one gathering."""

    def __init__(self) -> None:
        self._replies: dict[str, Reply] = {}

    def reply(self, question: str, *_: object) -> Reply:
        if question not in self._replies:
            questions = [*dict.fromkeys([question, *taken(ARRIVED)])]
            self._replies |= zip(questions, search().ask_many(questions), strict=True)
        return self._replies[question]


# Only the answering is swapped, so the routes, guards and logs cannot differ from kbqa's.
KnowledgeBase.answerer = lambda *_: Answerer()
KnowledgeBase.warm_up = lambda *_: search()
if os.environ.get("PEER_GATHERS"):
    desk.Desk._log = lambda _, questions: ARRIVED.extend(questions)
    # A whole batch would count as one slow question, and the others be sent to threads of their own.
    desk._PATIENCE_SECONDS = 1
else:
    # The peer computes outside the GIL, so it gains from the threads that run side by side for a cluster.
    desk.is_url = lambda _: True

if __name__ == "__main__":
    os.environ["PEER_INDEX"] = sys.argv.pop(1)
    main()
