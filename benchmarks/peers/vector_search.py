"""The first peer: the nearest triple, written as a sentence, by all-MiniLM-L6-v2 in int8."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from pydantic import BaseModel
from tokenizers import Tokenizer

from kbqa import KnowledgeBase, names
from kbqa.evaluation.questions import GoldQuestion
from kbqa.reply import Answer, Item, Reply, Triple, item_of
from kbqa.store.protocol import Step
from peers.contenders import Ask, share_right

MODEL = "Xenova/all-MiniLM-L6-v2"
WORDINGS = ("{s} {r} {o}", "The {r} of {s} is {o}.", "What is the {r} of {s}? {o}")
SIGNATURE = "The nearest triple."
_BATCH = 32
_WIDTH = 384

Vectors = NDArray[np.float32]


class Index(BaseModel):
    model_file: str
    tokeniser_file: str
    triples: list[Triple]
    accuracies: dict[str, float] = {}
    """By wording. The stored vectors are those of the best."""

    def wording(self) -> str:
        return max(self.accuracies, key=self.accuracies.__getitem__)


class Encoder:
    def __init__(self, index: Index) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(index.model_file, options, ["CPUExecutionProvider"])
        self._tokeniser = Tokenizer.from_file(index.tokeniser_file)
        self._tokeniser.no_padding()

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Texts of one length go together, so nothing is padded."""
        tokens = [self._tokeniser.encode(text).ids for text in texts]
        by_length = defaultdict(list)
        for place, ids in enumerate(tokens):
            by_length[len(ids)].append(place)
        vectors = np.empty((len(texts), _WIDTH), np.float32)
        for places in by_length.values():
            for batch in (places[start : start + _BATCH] for start in range(0, len(places), _BATCH)):
                ids = np.array([tokens[place] for place in batch])
                feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
                vectors[batch] = self._session.run(None, feed)[0].sum(1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class VectorSearch:
    def __init__(self, index: Index, vectors: Vectors) -> None:
        self.index, self.vectors, self.encoder = index, vectors, Encoder(index)

    @classmethod
    def open(cls, folder: Path) -> "VectorSearch":
        return cls(read_index(folder), np.load(folder / "vectors.npy"))

    def ask(self, question: str) -> Reply:
        nearest = (self.vectors @ self.encoder.encode([question])[0]).argmax()
        return reply_from(question, self.index.triples[nearest])

    def ask_many(self, questions: Sequence[str]) -> list[Reply]:
        nearest = (self.encoder.encode(questions) @ self.vectors.T).argmax(1)
        return [reply_from(text, self.index.triples[at]) for text, at in zip(questions, nearest, strict=True)]


def start(folder: Path) -> Ask:
    return VectorSearch.open(folder).ask


def read_index(folder: Path) -> Index:
    return Index.model_validate_json((folder / "index.json").read_bytes())


def sentence(triple: Triple, wording: str) -> str:
    return wording.format(s=triple.subject.label, r=triple.relation.label, o=triple.object.label)


def reply_from(question: str, triple: Triple) -> Reply:
    """The answer is the end that the question names less."""
    asked = set(names.words(question))

    def share_named(end: Item) -> float:
        words = names.words(end.label)
        return sum(word in asked for word in words) / max(1, len(words))

    other = min(triple.object, triple.subject, key=share_named)
    return Reply(
        question=question,
        text=SIGNATURE,
        answers=[Answer(id=other.id, label=other.label, triples=[triple])],
        total=1,
        confidence=1,
        reason=None,
        sparql=None,
        reading=None,
        alternatives=[],
    )


def facts_of(folder: Path) -> list[Triple]:
    """With the labels that kbqa has. Facts that read alike are kept once, which makes the matrix smaller."""
    facts = {}
    with KnowledgeBase(folder) as kb, kb.store.snapshot() as graph:
        for relation in graph.relations().values():
            pairs = graph.pairs(Step(relation.key, True), None, relation.facts)
            nodes = graph.nodes({key for pair in pairs for key in pair})
            for subject, object in ((item_of(nodes[start]), item_of(nodes[end])) for start, end in pairs):
                facts[subject.label, relation.label, object.label] = Triple(
                    subject=subject, relation=Item(id=relation.id, label=relation.label), object=object
                )
    return list(facts.values())


def build(kb_folder: Path, questions: Sequence[GoldQuestion], folder: Path) -> None:
    """The wording is chosen on the very questions that are then asked, which favours this peer."""
    index = Index(
        model_file=hf_hub_download(MODEL, "onnx/model_quantized.onnx"),
        tokeniser_file=hf_hub_download(MODEL, "tokenizer.json"),
        triples=facts_of(kb_folder),
    )
    encoder, vectors = Encoder(index), {}
    for wording in WORDINGS:
        vectors[wording] = encoder.encode([sentence(triple, wording) for triple in index.triples])
        search = VectorSearch(index, vectors[wording])
        index.accuracies[wording] = share_right(questions, (search.ask(gold.question) for gold in questions))
    np.save(folder / "vectors.npy", vectors[index.wording()])
    (folder / "index.json").write_text(index.model_dump_json(), "utf-8")
