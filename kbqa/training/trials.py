"""Questions that the networks never saw, run through linking and scoring: the fact ranker's data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from kbqa import names
from kbqa.evaluation.questions import GoldQuestion, read_questions
from kbqa.evaluation.simplequestions import Question as SimpleQuestion
from kbqa.knowledge_base import KnowledgeBase
from kbqa.linking.question import Question
from kbqa.models.runtime import Networks
from kbqa.parsing.one_fact.features import PRIORS, Features
from kbqa.parsing.one_fact.paths import Paths
from kbqa.parsing.one_fact.readings import Reading, Search
from kbqa.training.corpora import Corpora, is_held_back
from kbqa.training.domains import COMMON, Domain
from kbqa.training.invented_graphs import InventedGraph, Shape
from kbqa.training.invented_questions import QuestionWriter
from kbqa.training.judging import best_of, overlap

_SHAPES: tuple[Shape, ...] = ("typed", "plain", "table")
_QUESTIONS_A_GRAPH = 200
_ASKS_OVERVIEW = frozenset(" ".join(names.words(wording)) for wording in COMMON.overview)


class Trial(NamedTuple):
    source: str
    features: Features
    right: list[bool]
    """For each reading."""


@dataclass(frozen=True)
class Trials:
    networks: Networks
    corpora: Corpora
    domains: Sequence[Domain]
    graphs: Path
    seed: int

    def __iter__(self) -> Iterator[Trial]:
        corpora = self.corpora
        for number, domain in enumerate(self.domains):
            for shape in _SHAPES:
                yield from self._invented(domain, shape, f"{self.seed}-{number}-{shape}")
        if corpora.has("wikidata"):
            questions = read_questions(corpora.folder / "wikidata/train.jsonl.gz")
            yield from self._real("wikidata", [each for each in questions if is_held_back(each.question)])
        if corpora.has("webquestions"):
            yield from self._real("webquestions", read_questions(corpora.folder / "webquestions/train.jsonl"))
        yield from self._simple(
            [each for each in corpora.simple.questions("train") if is_held_back(each.text)]
        )

    def _invented(self, domain: Domain, shape: Shape, name: str) -> Iterator[Trial]:
        random = Random(name)
        invented = InventedGraph(domain, shape, random)
        with KnowledgeBase(self.graphs / f"invented-{name}.kb") as kb:
            kb.store.write([invented.batch()], "replace")
            writer = QuestionWriter(invented, random.choice(self.domains), random)
            yield from self._by_answers(shape, kb, list(writer.questions(_QUESTIONS_A_GRAPH)))

    def _real(self, name: str, questions: list[GoldQuestion]) -> Iterator[Trial]:
        with self.corpora.knowledge_base(name) as kb:
            yield from self._by_answers(name, kb, [q for q in questions if self._is_fair(q.question)])

    def _is_fair(self, question: str) -> bool:
        """The public sets answer "who is X" with a profession, where kbqa gives an overview."""
        parsed = Question(question, self.networks)
        mention = parsed.likeliest[0].places if parsed.words else range(0)
        rest = " ".join(word for at, word in enumerate(parsed.words) if at not in mention)
        return rest not in _ASKS_OVERVIEW and self.corpora.may_learn_from(question)

    def _by_answers(self, source: str, kb: KnowledgeBase, questions: list[GoldQuestion]) -> Iterator[Trial]:
        with kb.store.snapshot() as graph:
            paths = Paths(graph, self.networks, {})
            for gold in questions:
                search = Search(Question(gold.question, self.networks), graph, paths)
                if gold.answers and (readings := search.readings()):
                    scores = [_score(each, gold, search) for each in readings]
                    yield Trial(source, Features(search, readings), best_of(scores))

    def _simple(self, questions: list[SimpleQuestion]) -> Iterator[Trial]:
        with self.corpora.knowledge_base("simplequestions") as kb, kb.store.snapshot() as graph:
            paths = Paths(graph, self.networks, {})
            subjects = graph.node_keys({each.subject for each in questions})
            for subject, relation, text in questions:
                search = Search(Question(text, self.networks), graph, paths)
                # No reversed step is ever the labelled one, though those known by id may be as right.
                readings = [
                    each
                    for each in search.readings()
                    if each.profile.known_index < 0 or each.profile.name[0] != "^"
                ]
                if self._is_fair(text) and readings:
                    features = Features(search, readings)
                    # A reduced graph's counts give its answer key away, so no prior is learned from them.
                    features.matrix[:, -PRIORS:] = 0
                    key = subjects.get(subject)
                    right = [key in each.query.anchors and each.profile.name == relation for each in readings]
                    yield Trial("simplequestions", features, right)


def _score(reading: Reading, gold: GoldQuestion, search: Search) -> float:
    # An overview is about its anchor, which may happen to be the answer to another kind of question.
    if (gold.kind == "overview") != reading.query.is_overview:
        return 0.0
    return overlap(reading.query, gold.answers, search.executor)
