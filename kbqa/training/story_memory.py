"""Trains and scores the memory network on bAbI: one network a task, taught by the answers alone."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory

import torch
from torch import Tensor
from torch.nn import functional

from kbqa import names
from kbqa.evaluation.babi import BabiReport, Example, StoryQuestion, Task, TaskReport
from kbqa.models.memory_network import MemoryNetwork, padded
from kbqa.training.fitting import Run

_WIDTH, _HOPS, _STORY_LENGTH = 20, 3, 50
_BATCH, _EPOCHS, _RATE = 32, 60, 0.01
_LINEAR_SHARE = 0.2
"""Training starts without the softmax, which keeps it out of poor minima."""

_words = cache(names.words)


def run_babi(tasks: Sequence[Task], seed: int = 0, effort: float = 1.0) -> BabiReport:
    with TemporaryDirectory() as scratch:
        run = Run(Path(scratch), seed, torch.device("cpu"), checkpoint_every=10**9)
        reports = [_run_task(task, run, effort) for task in tasks]
    return BabiReport(tasks=reports, mean_accuracy=fmean(report.accuracy for report in reports))


def _run_task(task: Task, run: Run, effort: float) -> TaskReport:
    words = {word for each in task.train for text in (*each.story, each.text) for word in _words(text)}
    symbols = ["", "?", *sorted(words | {each.answer.lower() for each in task.train})]
    ids = {symbol: at for at, symbol in enumerate(symbols)}
    network = _train(task, ids, run, effort)
    with torch.no_grad():
        state, matches = network(*_encode(task.test, ids))
        answers = [symbols[at] for at in network.answers(state).argmax(1).tolist()]
        ages = matches.softmax(2).sum(1).argmax(1).tolist()
    supports = [len(each.story) - 1 - age for each, age in zip(task.test, ages, strict=True)]
    first = task.test[0]
    return TaskReport(
        number=task.number,
        name=task.name,
        training_questions=len(task.train),
        questions=len(task.test),
        accuracy=fmean(each.answer.lower() == said for each, said in zip(task.test, answers, strict=True)),
        support_accuracy=fmean(at in each.support for each, at in zip(task.test, supports, strict=True)),
        example=Example(
            story=list(first.story),
            question=first.text,
            answer=answers[0],
            right_answer=first.answer,
            support=first.story[supports[0]],
        ),
    )


def _train(task: Task, ids: dict[str, int], run: Run, effort: float) -> MemoryNetwork:
    torch.manual_seed(run.seed)
    network = MemoryNetwork(len(ids), _WIDTH, _HOPS, _STORY_LENGTH)
    memories, questions = _encode(task.train, ids)
    answers = torch.tensor([ids[each.answer.lower()] for each in task.train])
    steps = max(1, round(effort * _EPOCHS * len(answers) / _BATCH))

    def loss_of(step: int, _: Random) -> Tensor:
        batch = torch.randint(len(answers), (_BATCH,))
        used = int(memories[batch, :, 0].count_nonzero(1).max())
        state = network(memories[batch, :used], questions[batch], step < _LINEAR_SHARE * steps).state
        return functional.cross_entropy(network.answers(state), answers[batch])

    run.fit(f"task {task.number}", network, loss_of, steps, {"": _RATE})
    return network


def _encode(questions: Sequence[StoryQuestion], ids: dict[str, int]) -> tuple[Tensor, Tensor]:
    def symbols(text: str) -> list[int]:
        return [ids.get(word, ids["?"]) for word in _words(text)]

    stories = [[symbols(sentence) for sentence in each.story[::-1][:_STORY_LENGTH]] for each in questions]
    return padded(stories), padded([[symbols(each.text) for each in questions]])[0]
