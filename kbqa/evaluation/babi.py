"""The files of the bAbI tasks (Weston et al. 2015), and the report on them."""

import re
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field

from kbqa.errors import InputError

_TRAINING_FILE = re.compile(r"qa(\d+)_(.+)_train\.txt")
_LINE = re.compile(r"(\d+) ([^\t]*\w[^\t]*)(?:\t([^\t]+)\t([\d ]+))?")


class StoryQuestion(NamedTuple):
    story: tuple[str, ...]
    text: str
    answer: str
    support: frozenset[int]
    """The places in the story of the sentences that the answer rests on."""


class Task(NamedTuple):
    number: int
    name: str
    train: list[StoryQuestion]
    test: list[StoryQuestion]


class Example(BaseModel):
    story: list[str]
    question: str
    answer: str
    right_answer: str
    support: str = Field(description="The sentence that the network attended to most.")


class TaskReport(BaseModel):
    number: int
    name: str
    training_questions: int
    questions: int
    accuracy: float
    support_accuracy: float = Field(description="How often the most attended sentence is a labelled one.")
    example: Example = Field(description="The first test question.")


class BabiReport(BaseModel):
    tasks: list[TaskReport]
    mean_accuracy: float


def read_tasks(folder: Path, numbers: list[int]) -> list[Task]:
    """The tasks with these numbers or, with none given, all that have a training file."""
    names = (_TRAINING_FILE.fullmatch(path.name) for path in folder.glob("qa*"))
    found = {int(name[1]): name[2] for name in names if name}
    if not found:
        raise InputError(
            f"{folder} has no file like qa1_single-supporting-fact_train.txt. "
            "Unpack the bAbI tasks, and give their en or en-10k folder."
        )
    if missing := sorted(set(numbers) - set(found)):
        raise InputError(f"{folder} has no task {missing[0]}. It has: {', '.join(map(str, sorted(found)))}.")
    return [
        Task(number, name, *(_read(folder / f"qa{number}_{name}_{part}.txt") for part in ("train", "test")))
        for number, name in sorted(found.items())
        if number in numbers or not numbers
    ]


def _read(path: Path) -> list[StoryQuestion]:
    try:
        lines = path.read_text(encoding="utf-8-sig").rstrip().splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path}: {error}. Unpack the bAbI tasks again.") from error
    story: dict[int, str] = {}
    questions = []
    for at, line in enumerate(lines, start=1):
        parts = _LINE.fullmatch(line)
        if parts and parts[1] == "1":
            story = {}
        if not parts or (parts[3] and not story):
            raise InputError(f"{path}, line {at}: expected a numbered story line. Unpack it again.")
        if parts[3]:
            labelled = set(map(int, parts[4].split()))
            support = frozenset(place for place, number in enumerate(story) if number in labelled)
            questions.append(StoryQuestion(tuple(story.values()), parts[2].strip(), parts[3], support))
        else:
            story[int(parts[1])] = parts[2].strip()
    if not questions:
        raise InputError(f"{path} holds no question. Unpack the bAbI tasks again.")
    return questions
