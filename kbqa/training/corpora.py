"""The public question sets, read into examples. Only SimpleQuestions is required."""

import gzip
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

from kbqa import names
from kbqa.errors import StoreError
from kbqa.evaluation.simplequestions import SimpleQuestions, Tagged
from kbqa.ids import FREEBASE, canonical_id
from kbqa.knowledge_base import KnowledgeBase
from kbqa.models.inputs import PathText
from kbqa.query.schema import Schema, text_of_id
from kbqa.store.protocol import Snapshot, Step
from kbqa.training.lessons import Corpus, Example
from kbqa.training.mentions import find_mention, likest_words
from kbqa.training.relation_facts import offers

Loader = Callable[..., object]
"""`kbqa_ingest.load`, which the library may not import."""

_HELD_BACK_PERCENT = 4
_MAX_PER_WIKIDATA_PATH = 250


def is_held_back(question: str) -> bool:
    """Kept from the networks, to fit the ranker on. It goes by the words, since the sets share questions."""
    return zlib.crc32(_same_question(question).encode()) % 100 < _HELD_BACK_PERCENT


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


class Corpora:
    """`folder` is a SimpleQuestions folder, or holds `simplequestions`, `wikidata` and `webquestions`."""

    def __init__(self, folder: Path, graphs: Path, load: Loader, seed: int) -> None:
        nested = folder / "simplequestions"
        self.simple = SimpleQuestions(nested if nested.is_dir() else folder)
        self.folder = folder
        self._graphs = graphs
        self._load = load
        self._seed = seed

    def has(self, name: str) -> bool:
        return (self.folder / name).is_dir()

    def knowledge_base(self, name: str) -> KnowledgeBase:
        kb = KnowledgeBase(self._graphs / f"{name}.kb")
        try:
            kb.info()
        except StoreError:
            if name == "simplequestions":
                self._load(kb, self.simple.graph()[1], self.simple.names())
            else:
                self._load(kb, *(self.folder / name).glob("*.tsv.gz"), *(self.folder / name).glob("*.nt.gz"))
        return kb

    def may_learn_from(self, question: str) -> bool:
        """A few training questions are repeated in the other splits."""
        return _same_question(question) not in self._evaluation_questions

    @cached_property
    def _evaluation_questions(self) -> set[str]:
        texts = [question.text for split in ("valid", "test") for question in self.simple.questions(split)]
        if self.has("webquestions"):
            texts += [row["question"] for row in read_json_lines(self.folder / "webquestions/dev.jsonl")]
        return set(map(_same_question, texts))

    @cached_property
    def simple_questions(self) -> Corpus:
        labelled = self.simple.training_mentions()
        with self.knowledge_base("simplequestions") as kb, kb.store.snapshot() as graph:
            questions = self.simple.questions("train")
            found = [
                (text, find_mention(graph, text, subject, labelled.get(text)), (relation,), offered)
                for (subject, relation, text), offered in zip(
                    questions, offers(questions, graph), strict=True
                )
            ]
            return self._corpus(found, _path_texts(graph))

    @cached_property
    def wikidata(self) -> Corpus | None:
        if not self.has("wikidata"):
            return None
        rows = read_json_lines(self.folder / "wikidata/train.jsonl.gz")
        Random(self._seed).shuffle(rows)
        by_path: dict[str, list[dict[str, Any]]] = {}
        for row in rows:
            by_path.setdefault(" ".join(row["path"]), []).append(row)
        with self.knowledge_base("wikidata") as kb, kb.store.snapshot() as graph:
            found = [
                (row["question"], find_mention(graph, row["question"], row["subject"]), (path,), ())
                for path, its_rows in by_path.items()
                for row in its_rows[:_MAX_PER_WIKIDATA_PATH]
            ]
            return self._corpus(found, _path_texts(graph))

    @cached_property
    def web_questions(self) -> Corpus | None:
        if not self.has("webquestions"):
            return None
        with self.knowledge_base("webquestions") as kb, kb.store.snapshot() as graph:
            texts = _path_texts(graph)
        found = []
        for row in read_json_lines(self.folder / "webquestions/train-paths.jsonl"):
            paths = {
                canonical_id(".".join(path)): path for path in row["paths"] if path[-1] != "/type/object/name"
            }
            for name, path in paths.items():
                if name not in texts and len(path) == 2:
                    first, second = (text_of_id(canonical_id(step)) for step in path)
                    texts[name] = first._replace(labels=first.labels + second.labels)
            if paths:
                found.append((row["question"], likest_words(row["question"], row["topic"]), tuple(paths), ()))
        return self._corpus(found, texts)

    @cached_property
    def known_relations(self) -> list[str]:
        """The Freebase relations with training questions. The networks learn a vector for each id."""
        corpora = filter(None, (self.simple_questions, self.web_questions))
        paths = {path for corpus in corpora for example in corpus.examples for path in example.paths}
        return sorted(path for path in paths if path.startswith(FREEBASE))

    @cached_property
    def offer_counts(self) -> list[int]:
        """For each known relation, the training questions whose subject has it."""
        with self.knowledge_base("simplequestions") as kb, kb.store.snapshot() as graph:
            counts = Counter(
                id for offered in offers(self.simple.questions("train"), graph) for id in offered
            )
        return [counts[id] for id in self.known_relations]

    def _corpus(
        self,
        found: Iterable[tuple[str, tuple[int, int] | None, tuple[str, ...], tuple[str, ...]]],
        texts: dict[str, PathText],
    ) -> Corpus:
        examples = [
            Example(Tagged(text, mention), paths, offered)
            for text, mention, paths, offered in found
            if mention and self.may_learn_from(text) and not is_held_back(text)
        ]
        from_ids = {
            path: text_of_id(path) for example in examples for path in example.paths if path[0] != "^"
        }
        return Corpus(examples, from_ids | texts, self._seed)


def _same_question(text: str) -> str:
    return "".join(names.words(text))


def _path_texts(graph: Snapshot) -> dict[str, PathText]:
    schema = Schema()
    schema.learn(graph, graph.relations())
    paths = [(Step(relation, True),) for relation in schema.profiles]
    return {schema.name(path): schema.texts(path)[0] for path in paths}
