"""Find entities by description, like a reverse dictionary."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from kbqa.embedding.neighbours import highest, import_faiss
from kbqa.embedding.word_index import WordIndex, pack_lines, unpack_lines
from kbqa.embedding.word_vectors import Floats
from kbqa.errors import InputError
from kbqa.exploring.results import DEFAULT_RESULTS, Built, Matches, check_limit, matches
from kbqa.exploring.stored import Arrays, Stored
from kbqa.exploring.texts import entity_texts
from kbqa.limits import MAX_QUESTION_LENGTH

if TYPE_CHECKING:
    from kbqa import KnowledgeBase
    from kbqa.models.runtime import Networks

_REREAD = 30
"""The best matches by words are read again by the transformer. Reading all would take minutes to index."""
_OPENING_LENGTH = 160
_MEANING_WEIGHT = 10.0
_NO_DESCRIPTIONS = (
    "This graph has no descriptions, so only names and facts are searched. "
    "To add some, load them as schema:description or rdfs:comment triples."
)


class _Index:
    def __init__(self, arrays: Arrays) -> None:
        networks = _networks()
        self._words = WordIndex(arrays, networks.tokeniser, networks.words)
        self._keys, self._openings = arrays["keys"], unpack_lines(arrays["openings"])
        self.notice = None if arrays["described"] else _NO_DESCRIPTIONS

    def best(self, description: str, limit: int) -> dict[int, float]:
        """Scores by key, the highest first."""
        scores = self._words.scores(description)
        rows = highest(scores, max(limit, _REREAD))
        rows = rows[scores[rows] > 0]
        wanted = _meaning(description)
        for row in rows[:_REREAD]:
            scores[row] += _MEANING_WEIGHT * max(float(wanted @ _meaning(self._openings[row])), 0)
        rows = rows[highest(scores[rows], limit)]
        return dict(zip(self._keys[rows].tolist(), scores[rows].tolist(), strict=True))


_INDEX = Stored("index", "index", _Index)


def build_index(kb: KnowledgeBase) -> Built:
    """Index each entity's name, description and facts for `find`, and keep the index with the graph."""
    import_faiss()
    with kb.store.snapshot() as graph:
        edition, (texts, described) = graph.edition, entity_texts(graph)
    if not texts:
        raise InputError(
            "No entity has a description or a fact, so there is nothing to index. Load some first."
        )
    networks = _networks()
    arrays = WordIndex.pack(list(texts.values()), networks.tokeniser, networks.words) | {
        "keys": np.array(list(texts)),
        "openings": pack_lines([text[:_OPENING_LENGTH] for text in texts.values()]),
        "described": np.array(described),
    }
    size = _INDEX.save(kb.store, edition, arrays)
    return Built(entities=len(texts), bytes=size, notice=None if described else _NO_DESCRIPTIONS)


def find(kb: KnowledgeBase, description: str, limit: int = DEFAULT_RESULTS) -> Matches:
    """The entities that fit a description, such as "city in Texas on the Mexican border"."""
    check_limit(limit)
    if not description.strip() or len(description) > MAX_QUESTION_LENGTH:
        raise InputError(f"Give a description of 1 to {MAX_QUESTION_LENGTH} characters.")
    description = description.encode(errors="replace").decode()
    import_faiss()
    with kb.store.snapshot() as graph:
        index = _INDEX.get(graph)
        return Matches(matches=matches(graph, index.best(description, limit)), notice=index.notice)


def _networks() -> Networks:
    """Always the shipped ones, so that an index serves whichever model answers questions."""
    from kbqa.models.model import load_model  # late: the rest of exploring needs no model runtime

    return load_model().networks


@lru_cache(maxsize=5000)
def _meaning(text: str) -> Floats:
    networks = _networks()
    # With no mention and no known relation on offer, the transformer alone reads the text.
    return networks.understand(networks.embed(networks.tokeniser.pieces(text)), range(0)).strongest.meaning
