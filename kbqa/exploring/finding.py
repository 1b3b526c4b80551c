"""Find entities by description, like a reverse dictionary."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kbqa.changes import Changes, start_log
from kbqa.embedding.neighbours import highest, import_faiss
from kbqa.embedding.word_index import Segment, WordIndex, pack_lines, unpack_lines
from kbqa.embedding.word_vectors import Floats, Integers
from kbqa.errors import InputError
from kbqa.exploring.reading import walks_from
from kbqa.exploring.results import DEFAULT_RESULTS, Built, Matches, check_limit, matches
from kbqa.exploring.stored import Arrays, Stored
from kbqa.exploring.texts import entity_texts, some_texts
from kbqa.limits import MAX_QUESTION_LENGTH
from kbqa.store.protocol import Snapshot

if TYPE_CHECKING:
    from kbqa import KnowledgeBase
    from kbqa.models.runtime import Networks

_REREAD = 30
"""The best matches by words are read again by the transformer. Reading all would take minutes to index."""
_OPENING_LENGTH = 160
_MEANING_WEIGHT = 10.0
_MAX_NEW_TEXTS = 10_000
_OUTDATED = -1
_NO_DESCRIPTIONS = (
    "This graph has no descriptions, so only names and facts are searched. "
    "To add some, load them as schema:description or rdfs:comment triples."
)


class _Index(NamedTuple):
    words: WordIndex
    keys: Integers
    """Of each text's entity, or `_OUTDATED`."""
    openings: list[str]
    is_described: bool

    @classmethod
    def of(cls, arrays: Arrays) -> _Index:
        words = _word_index([Segment(arrays)])
        return cls(words, arrays["keys"], unpack_lines(arrays["openings"]), bool(arrays["described"]))

    def after(self, graph: Snapshot, changes: Changes) -> _Index | None:
        """With new texts for the nodes that have changed, and for those whose texts hold a changed name."""
        walks = walks_from(graph, changes.renamed)
        keys = {*changes.touched, *(end for *_, end in walks or ())}
        found = None if walks is None or len(keys) > _MAX_NEW_TEXTS else some_texts(graph, keys)
        if found is None:
            return None
        kept = self._replace(keys=np.where(np.isin(self.keys, [*keys]), _OUTDATED, self.keys))
        if not found[0]:
            return kept
        added = _Index.of(_packed(*found, beside=self.words.segments[0]))
        return _Index(
            _word_index([*self.words.segments, *added.words.segments]),
            np.concatenate([kept.keys, added.keys]),
            self.openings + added.openings,
            self.is_described or added.is_described,
        )

    def best(self, description: str, limit: int) -> dict[int, float]:
        """Scores by key, the highest first."""
        scores = self.words.scores(description)
        scores[self.keys == _OUTDATED] = 0
        rows = highest(scores, max(limit, _REREAD))
        rows = rows[scores[rows] > 0]
        wanted = _meaning(description)
        for row in rows[:_REREAD]:
            scores[row] += _MEANING_WEIGHT * max(float(wanted @ _meaning(self.openings[row])), 0)
        rows = rows[highest(scores[rows], limit)]
        return dict(zip(self.keys[rows].tolist(), scores[rows].tolist(), strict=True))


INDEX = Stored("index", "index", _Index.of, _Index.after)


def build_index(kb: KnowledgeBase) -> Built:
    """Index each entity's name, description and facts for `find`, and keep the index with the graph."""
    import_faiss()
    start_log(kb.store)
    with kb.store.snapshot() as graph:
        edition, (texts, described) = graph.edition, entity_texts(graph)
    if not texts:
        raise InputError(
            "No entity has a description or a fact, so there is nothing to index. Load some first."
        )
    size = INDEX.save(kb.store, edition, _packed(texts, described))
    return Built(entities=len(texts), bytes=size, notice=None if described else _NO_DESCRIPTIONS)


def _packed(texts: dict[int, str], described: bool, beside: Segment | None = None) -> Arrays:
    networks = _networks()
    return WordIndex.pack(list(texts.values()), networks.tokeniser, networks.words, beside) | {
        "keys": np.array(list(texts)),
        "openings": pack_lines([text[:_OPENING_LENGTH] for text in texts.values()]),
        "described": np.array(described),
    }


def _word_index(segments: list[Segment]) -> WordIndex:
    networks = _networks()
    return WordIndex(segments, networks.tokeniser, networks.words)


def find(kb: KnowledgeBase, description: str, limit: int = DEFAULT_RESULTS) -> Matches:
    """The entities that fit a description, such as "city in Texas on the Mexican border"."""
    check_limit(limit)
    if not description.strip() or len(description) > MAX_QUESTION_LENGTH:
        raise InputError(f"Give a description of 1 to {MAX_QUESTION_LENGTH} characters.")
    description = description.encode(errors="replace").decode()
    import_faiss()
    with kb.store.snapshot() as graph:
        index = INDEX.get(kb.store, graph)
        notice = None if index.is_described else _NO_DESCRIPTIONS
        return Matches(matches=matches(graph, index.best(description, limit)), notice=notice)


def _networks() -> Networks:
    """Always the shipped ones, so that an index serves whichever model answers questions."""
    from kbqa.models.model import load_model  # late: the rest of exploring needs no model runtime

    return load_model().networks


@lru_cache(maxsize=5000)
def _meaning(text: str) -> Floats:
    networks = _networks()
    # With no mention and no known relation on offer, the transformer alone reads the text.
    return networks.understand(networks.embed(networks.tokeniser.pieces(text)), range(0)).strongest.meaning
