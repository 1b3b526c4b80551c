"""Trains and scores the memory network on SimpleQuestions, after Bordes et al. (2015).

The memories are the facts of the entities that the question's n-grams name. One hop picks among them.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch
from torch import Tensor

from kbqa import names
from kbqa.errors import InputError
from kbqa.evaluation.benchmark import Share, share_of
from kbqa.evaluation.simplequestions import Question, SimpleQuestions
from kbqa.ids import relation_words
from kbqa.knowledge_base import KnowledgeBase
from kbqa.models.memory_network import MemoryNetwork, padded
from kbqa.progress import track
from kbqa.store.protocol import NodeKind, Snapshot
from kbqa.training.fitting import Run

_LONGEST_NAME, _NAMES, _NAMESAKES = 10, 5, 2
_WIDTH, _BATCH, _EPOCHS, _RATE = 64, 256, 5, 0.01
_MEMORIES, _STRANGERS = 24, 8
"""In training: the most candidates, and how many relations of other questions are added to them."""


class Fact(NamedTuple):
    name: tuple[str, ...]
    subject: int
    relation: str


class Lesson(NamedTuple):
    question: list[int]
    right: Fact
    wrong: list[Fact]


class Symbols:
    """A fact is its relation, the relation's words, and the length and words of its subject's name.

    The paper gives each entity a symbol. That would learn which subjects occur in training.
    """

    def __init__(self, questions: Sequence[Question]) -> None:
        relations = sorted({each.relation for each in questions})
        texts = [*(each.text for each in questions), *map(relation_words, relations)]
        counts = Counter(word for text in texts for word in names.words(text))
        words = sorted(word for word, count in counts.items() if count > 2)
        lengths = [f"#{length + 1}" for length in range(_LONGEST_NAME)]
        self.ids = {symbol: at for at, symbol in enumerate(["", "?", *lengths, *relations, *words])}
        self._relation = cache(lambda id: self.of([id, *names.words(relation_words(id))]))

    def of(self, symbols: Sequence[str]) -> list[int]:
        return [self.ids.get(symbol, 1) for symbol in symbols]

    def of_fact(self, fact: Fact) -> list[int]:
        return self._relation(fact.relation) + self.of([f"#{len(fact.name)}", *fact.name])


def memory_accuracy(data: SimpleQuestions, split: str, kb: KnowledgeBase, seed: int, effort: float) -> Share:
    """Train on the training split, and score another."""
    with kb.store.snapshot() as graph:
        return share_of(memory_hits(data.questions("train"), data.questions(split), graph, seed, effort))


def memory_hits(
    train: Sequence[Question], test: Sequence[Question], graph: Snapshot, seed: int, effort: float
) -> list[bool]:
    """For each test question, whether the network picks both its subject and its relation."""
    relations = {key: relation.id for key, relation in graph.relations().items()}
    subjects = graph.node_keys({each.subject for each in (*train, *test)})
    symbols, lessons = Symbols(train), []
    for each in track(train, "Candidates"):
        facts, right = _candidates(each.text, graph, relations), (subjects.get(each.subject), each.relation)
        if found := [fact for fact in facts if fact[1:] == right]:
            wrong = [fact for fact in facts if fact[1:] != right]
            lessons.append(Lesson(symbols.of(names.words(each.text)), found[0], wrong))
    if not lessons:
        raise InputError("No training question names its subject. Check that the name file fits the graph.")
    network, hits = _train(lessons, symbols, seed, effort), []
    for each in track(test, "Memory network"):
        facts = _candidates(each.text, graph, relations)
        with torch.no_grad():
            best = int(_match(network, symbols, [symbols.of(names.words(each.text))], [facts]).argmax())
        hits.append(bool(facts) and facts[best][1:] == (subjects.get(each.subject), each.relation))
    return hits


def _candidates(text: str, graph: Snapshot, relations: Mapping[int, str]) -> list[Fact]:
    """The facts of the most prominent entities that the longest n-grams name."""
    words = names.words(text)
    keys = {
        (start, start + length): names.key_of(words[start : start + length])
        for length in range(_LONGEST_NAME, 0, -1)
        for start in range(len(words) - length + 1)
    }
    named = graph.named(set(keys.values()))
    spans = [span for span, key in keys.items() if key in named]
    whole = [span for span in spans if not any(_swallows(other, span, words) for other in spans)]
    subjects: dict[int, tuple[str, ...]] = {}
    for start, end in whole[:_NAMES]:
        entities = {
            (-each.prominence, each.node) for each in named[keys[start, end]] if each.kind != NodeKind.VALUE
        }
        for _, node in sorted(entities)[:_NAMESAKES]:
            subjects.setdefault(node, tuple(words[start:end]))
    steps = graph.steps(subjects)
    return [
        Fact(name, node, relations[step.relation])
        for node, name in subjects.items()
        for step in steps.get(node, ())
        if step.forward
    ]


def _swallows(outer: tuple[int, int], inner: tuple[int, int], words: Sequence[str]) -> bool:
    """A name inside a longer one is dropped, unless that only adds a word such as "the"."""
    added = [*words[outer[0] : inner[0]], *words[inner[1] : outer[1]]]
    return outer[0] <= inner[0] and inner[1] <= outer[1] and not names.FUNCTION_WORDS.issuperset(added)


def _train(lessons: Sequence[Lesson], symbols: Symbols, seed: int, effort: float) -> MemoryNetwork:
    torch.manual_seed(seed)
    network = MemoryNetwork(len(symbols.ids), _WIDTH, hops=1)

    def memories(lesson: Lesson, random: Random) -> list[Fact]:
        others = {each.right.relation for each in random.choices(lessons, k=_STRANGERS)}
        strangers = [lesson.right._replace(relation=id) for id in sorted(others - {lesson.right.relation})]
        return [lesson.right, *random.sample(lesson.wrong, min(_MEMORIES, len(lesson.wrong))), *strangers]

    def loss_of(_: int, random: Random) -> Tensor:
        batch = random.choices(lessons, k=_BATCH)
        facts = [memories(each, random) for each in batch]
        return -_match(network, symbols, [each.question for each in batch], facts).log_softmax(1)[:, 0].mean()

    with TemporaryDirectory() as scratch:
        run = Run(Path(scratch), seed, torch.device("cpu"))
        steps = max(20, round(effort * _EPOCHS * len(lessons) / _BATCH))
        run.fit("memory network", network, loss_of, steps, {"": _RATE})
    return network


def _match(
    network: MemoryNetwork, symbols: Symbols, questions: list[list[int]], facts: list[list[Fact]]
) -> Tensor:
    memories = padded([[symbols.of_fact(fact) for fact in group] for group in facts])
    matches: Tensor = network(memories, padded([questions])[0]).matches
    return matches[:, 0]
