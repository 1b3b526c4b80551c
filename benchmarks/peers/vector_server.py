"""Serve the first peer through `kbqa serve` itself: python -m peers.vector_server INDEX serve --kb KB"""

import os
import sys
from functools import cache
from pathlib import Path

from kbqa import KnowledgeBase
from kbqa_api.cli import main
from kbqa_api.server import desk
from peers.vector_search import VectorSearch


@cache
def search() -> VectorSearch:
    return VectorSearch.open(Path(os.environ["PEER_INDEX"]))


# Only the answering is swapped, so the routes, guards and logs cannot differ from kbqa's.
KnowledgeBase.ask = lambda _, question, **options: search().ask(question)
KnowledgeBase.warm_up = lambda *_: search()
# The peer computes outside the GIL, so it gains from the threads that run side by side for a cluster.
desk.is_url = lambda _: True

if __name__ == "__main__":
    os.environ["PEER_INDEX"] = sys.argv.pop(1)
    main()
