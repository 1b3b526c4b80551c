"""The parser with what `kbqa train` learned for one graph: more words for relations, and a tuned decoder."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from kbqa.embedding.word_vectors import Floats
from kbqa.linking.question import Question
from kbqa.models.model import SHIPPED
from kbqa.models.parser_runtime import DECODER_FILE, ENCODER_FILE, ParserModel
from kbqa.models.runtime import FORMAT_VERSION, Networks, session
from kbqa.parsing.labels import Label, Labels
from kbqa.parsing.schema import SchemaGraph


class LearnedLabels(Labels):
    """A learned alias counts as one of the graph's own, and a question that spells it fits the relation."""

    def __init__(self, schema: SchemaGraph, networks: Networks, aliases: Mapping[str, Sequence[str]]) -> None:
        super().__init__(schema, networks)
        self._learned = {
            key: [*map(self.of, aliases[each.id])]
            for key, each in schema.relations.items()
            if each.id in aliases
        }
        self._spelled = lru_cache(maxsize=8)(self._spelled_by)

    def aliases(self, relation: int) -> list[Label]:
        return [*super().aliases(relation), *self._learned.get(relation, ())]

    def fits(self, question: Question) -> Floats:
        fits = super().fits(question)
        fits[self.places(self._spelled(question))] = 1
        return fits

    def fit(self, question: Question, text: str) -> float:
        return 1 if text in map(self.text, self._spelled(question)) else super().fit(question, text)

    def _spelled_by(self, question: Question) -> list[int]:
        stems = {*question.content.values()}
        return [key for key, own in self._learned.items() if any(each.stems <= stems for each in own)]


class TunedParser(ParserModel):
    def __init__(self, plain: ParserModel, decoder: bytes) -> None:
        self._encoder, self._decoder, self._words = plain._encoder, session(decoder), plain._words


def parser_folder(networks: Networks) -> Path:
    """A model that is older than the parser runs with the shipped one."""
    return networks._folder if networks.manifest.format_version == FORMAT_VERSION else SHIPPED


@lru_cache(maxsize=4)
def parser_fingerprint(networks: Networks) -> str:
    files = (parser_folder(networks) / name for name in (ENCODER_FILE, DECODER_FILE))
    return sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
