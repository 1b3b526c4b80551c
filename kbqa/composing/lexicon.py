"""A graph's paths as the decoder reads them. It holds for one snapshot version, and fills with use."""

from functools import cached_property, lru_cache
from math import log
from typing import NamedTuple

import numpy as np

from kbqa import names
from kbqa.answering.paths import Paths, stems_of
from kbqa.embedding.word_vectors import Floats
from kbqa.linking.english import EMPTY_WORDS
from kbqa.models.runtime import Networks
from kbqa.query.query import Path, reverse
from kbqa.query.schema import spelled_out
from kbqa.store.protocol import Relation
from kbqa.values import ValueKind

_MAX_ENTRIES = 3000


class Entry(NamedTuple):
    meanings: tuple[Floats, Floats]
    """The transformer's, a row for each wording: of the path, and of its reverse."""
    plain: tuple[Floats, Floats, Floats, Floats]
    """Word vectors: of the label's words, of each wording, of the source and of the target."""
    stems: tuple[frozenset[str], frozenset[str], frozenset[str], frozenset[str]]
    """Of the same four."""
    wordings: tuple[frozenset[str], ...]
    vector: Floats
    traits: list[float]


class Lexicon:
    def __init__(self, paths: Paths, relations: dict[int, Relation]) -> None:
        self.paths = paths
        self.relations = relations
        self.most_facts = max((relation.facts for relation in relations.values()), default=1)
        self._vector = lru_cache(maxsize=_MAX_ENTRIES)(self._vector_of)
        self.entry = lru_cache(maxsize=_MAX_ENTRIES)(self._entry)

    @cached_property
    def label_vectors(self) -> Floats:
        """A row for each relation. Cheap enough for thousands, which the transformer is not."""
        rows = [self._vector(spelled_out(relation.label)) for relation in self.relations.values()]
        return np.array(rows, np.float32).reshape(len(rows), self.paths.networks.words.width)

    @cached_property
    def label_stems(self) -> frozenset[str]:
        return frozenset[str]().union(
            *(stems_of(spelled_out(each.label)) for each in self.relations.values())
        )

    def _entry(self, path: Path) -> Entry:
        paths, schema = self.paths, self.paths.schema
        there, back = paths.profile(path), paths.profile(reverse(path))
        wordings = [" ".join(label for label, _ in text.labels) for text in schema.texts(path)]
        source, target = schema.source(path[0]), schema.target(path[-1])
        texts = (_content(wordings[0]) or [""], wordings, [source.text], [target.text, target.sample[:200]])
        label, worded, starts, ends = (np.stack(list(map(self._vector, group))) for group in texts)
        width = paths.networks.words.width
        profile = schema.profiles[path[0].relation]
        traits: list[float] = [
            path[0].forward,
            len(path) > 1,
            *(target.kind == kind for kind in ValueKind),
            source.kind == ValueKind.TEXT,
            source.kind >= ValueKind.NUMBER,
            there.gives_type or back.gives_type,
            profile.is_symmetric,
            profile.echoes_name,
            profile.relation.facts / self.most_facts,
            log(max(profile.relation.facts, 1) / self.most_facts) / 5,
        ]
        return Entry(
            (there.meanings[:, -width:], back.meanings[:, -width:]),
            (label, worded, starts, ends),
            (there.wordings[0], there.label_stems, there.source_type, there.target_type),
            there.wordings,
            np.concatenate([there.meanings[0, -width:], worded[0]]),
            traits,
        )

    def _vector_of(self, text: str) -> Floats:
        networks = self.paths.networks
        return networks.words.meaning(networks.tokeniser.ids(" ".join(_content(text)) or text))


@lru_cache(maxsize=20_000)
def meaning_alone(word: str, networks: Networks) -> Floats:
    """What a word would ask for by itself. In a chain, the other steps' words blur its state."""
    pieces = networks.tokeniser.pieces(f"what is the {word} of alex")
    return networks.read_closely(networks.embed(pieces), range(len(pieces.ids) - 2, len(pieces.ids) - 1))[0]


def _content(text: str) -> list[str]:
    return [word for word in names.words(text) if word not in EMPTY_WORDS]
