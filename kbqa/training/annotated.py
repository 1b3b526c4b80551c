"""The model-written graphs in `questions/`, and their questions with query trees."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kbqa.errors import InputError
from kbqa.notation.reading import read_query
from kbqa.query.execution import Executor
from kbqa.query.tree import Query

FOLDER = Path(__file__).parent / "questions"
QUESTIONS = "questions.txt"
BEYOND = "BEYOND"
FOLLOWS = " >> "


class Entry(NamedTuple):
    line: int
    notation: str
    wordings: list[str]

    def query(self, executor: Executor) -> Query | None:
        """None where no query can say it."""
        return None if self.notation == BEYOND else read_query(self.notation, executor)


def domains(held_back: bool = False) -> list[Path]:
    return sorted(
        each.parent for each in (FOLDER / "held_back" if held_back else FOLDER).glob(f"*/{QUESTIONS}")
    )


def graph_files(domain: Path) -> list[Path]:
    return sorted(file for file in domain.iterdir() if file.name != QUESTIONS)


def entries(domain: Path) -> Iterator[Entry]:
    entry = None
    for number, line in enumerate((domain / QUESTIONS).read_text("utf-8").splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        if not line.startswith(" "):
            yield from [entry] if entry else []
            entry = Entry(number, line.strip(), [])
        elif entry is None:
            raise InputError(f"{domain / QUESTIONS}, line {number}: a question comes before any query.")
        else:
            entry.wordings.append(line.strip())
    yield from [entry] if entry else []
