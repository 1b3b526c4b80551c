"""Questions that the networks never saw, run through linking and scoring: the ranker's training data."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, cast

from kbqa import names
from kbqa.answering.answer_types import with_types
from kbqa.answering.chains import Ending
from kbqa.evaluation.questions import GoldQuestion, read_questions
from kbqa.evaluation.simplequestions import Question as SimpleQuestion
from kbqa.knowledge_base import KnowledgeBase
from kbqa.linking.question import Question
from kbqa.models.runtime import Networks
from kbqa.parsing.one_fact.features import PRIORS, Features
from kbqa.parsing.one_fact.paths import Paths
from kbqa.parsing.one_fact.readings import Reading, Search
from kbqa.store.protocol import NameMatch, Snapshot, Step
from kbqa.training.corpora import Corpora, is_held_back
from kbqa.training.domains import COMMON, Domain
from kbqa.training.invented_graphs import InventedGraph, Shape
from kbqa.training.invented_questions import QuestionWriter
from kbqa.training.judging import best_of, overlap

_SHAPES: tuple[Shape, ...] = ("typed", "plain", "table")
_QUESTIONS_A_GRAPH = 200
_DELETED_SHARE = 0.14
_MIN_RIGHT_OVERLAP = 0.6
_ASKS_OVERVIEW = frozenset(" ".join(names.words(wording)) for wording in COMMON.overview)


class Trial(NamedTuple):
    source: str
    readings: list[Reading]
    features: Features
    right: list[bool]
    """For each reading. All are false where the right reply is to decline."""
    is_right: Callable[[Reading], bool]
    """Judges a reading with its conditions, while the trial's snapshot is open."""
    teaches_ranking: bool = True


class _Without:
    """A graph with some entities, or some of their steps, deleted."""

    def __init__(self, graph: Snapshot, nodes: Collection[int], steps: Collection[Step]) -> None:
        self._graph, self._nodes, self._steps = graph, nodes, steps
        self._gone = () if steps else nodes

    def named(self, keys: Collection[str]) -> dict[str, list[NameMatch]]:
        return {key: self._kept(matches) for key, matches in self._graph.named(keys).items()}

    def named_with(self, word_sets: Sequence[Sequence[str]], limit: int) -> list[list[NameMatch]]:
        return list(map(self._kept, self._graph.named_with(word_sets, limit)))

    def steps(self, nodes: Collection[int]) -> dict[int, dict[Step, int]]:
        return {
            node: {step: n for step, n in steps.items() if node not in self._nodes or step not in self._steps}
            for node, steps in self._graph.steps(nodes).items()
        }

    def _kept(self, matches: list[NameMatch]) -> list[NameMatch]:
        return [match for match in matches if match.node not in self._gone]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._graph, name)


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
        random = Random(self.seed)
        with kb.store.snapshot() as graph:
            paths = Paths(graph, self.networks, {})
            for gold in questions:
                question = Question(gold.question, self.networks)
                trial = _judged(source, Search(question, graph, paths), gold)
                if trial is None:
                    continue
                yield trial
                if any(trial.right) and gold.kind != "overview" and random.random() < _DELETED_SHARE:
                    thinned = _thinned(trial, graph, keep_entity=random.random() < 0.8)
                    if deleted := _judged(source, Search(question, thinned, paths), gold):
                        yield deleted._replace(teaches_ranking=False)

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
                    is_right = _is_reading(subjects.get(subject), relation)
                    yield Trial(
                        "simplequestions", readings, features, list(map(is_right, readings)), is_right
                    )


def _thinned(trial: Trial, graph: Snapshot, keep_entity: bool) -> Snapshot:
    """Without the right fact or entity. Namesakes go too: answering for one of them would be no fault."""
    right = list(compress(trial.readings, trial.right))
    nodes = {node for link in trial.features.search.links[right[0].link.span] for node in link.nodes}
    steps = {each.query.path[0] for each in right if each.query.path and keep_entity}
    return cast(Snapshot, _Without(graph, nodes, steps))


def _is_reading(subject: int | None, relation: str) -> Callable[[Reading], bool]:
    return lambda reading: subject in reading.query.anchors and reading.profile.name == relation


def _judged(source: str, search: Search, gold: GoldQuestion) -> Trial | None:
    readings = with_types(search, search.readings())
    if not readings:
        return None

    def score(reading: Reading) -> float:
        # An overview is about its anchor, which may happen to be the answer to another kind of question.
        if not gold.answers or (gold.kind == "overview") != (reading.query.ending is Ending.OVERVIEW):
            return 0.0
        query = reading.query._replace(path=()) if gold.kind == "overview" else reading.query
        return overlap(query, gold.answers, search.executor)

    def is_right(reading: Reading) -> bool:
        return score(reading) >= _MIN_RIGHT_OVERLAP

    return Trial(source, readings, Features(search, readings), best_of(list(map(score, readings))), is_right)
