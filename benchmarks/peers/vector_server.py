"""Serve the first peer through `kbqa serve` itself: python -m peers.vector_server INDEX serve --kb KB"""

import sys
from pathlib import Path

from kbqa import KnowledgeBase
from kbqa_api.cli import main
from peers.vector_search import VectorSearch

if __name__ == "__main__":
    search = VectorSearch.open(Path(sys.argv.pop(1)))
    # Only the answering is swapped, so the routes, guards, threads and logs cannot differ from kbqa's.
    KnowledgeBase.ask = lambda _, question, **options: search.ask(question)
    KnowledgeBase.ask_many = lambda _, questions, **options: search.ask_many(questions)
    KnowledgeBase.warm_up = lambda *_: None
    main()
