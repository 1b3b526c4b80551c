"""The files of a SimpleQuestions folder: the official one, or one with a reduced graph and extra labels."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow

from kbqa.errors import InputError
from kbqa.evaluation.replaced_ids import read_replacements
from kbqa.ids import FREEBASE, canonical_id

_GRAPHS = {
    "FB2M": "freebase-subsets/freebase-FB2M.txt*",
    "FB5M": "freebase-subsets/freebase-FB5M.txt*",
    "reduced": "freebase-reduced.txt*",
}
_PLACEHOLDER = "#head_entity#"
_HEAD_BYTES = 4096
NAME_FORMAT = (
    "Use CFO's FB5M.name.txt, or write each line as it does, with tabs: "
    '<fb:m.0abc> <fb:type.object.name> "Ada Bell" .'
)


class Question(NamedTuple):
    subject: str
    relation: str
    text: str


class Tagged(NamedTuple):
    text: str
    mention: tuple[int, int]
    """The characters that name the subject."""


class Pool(NamedTuple):
    """A question with a placeholder for its mention, and the relations to choose from."""

    question: Tagged
    gold: str
    candidates: list[str]


class SimpleQuestions:
    def __init__(self, folder: Path, replaced_ids: Path | None = None) -> None:
        """`replaced_ids` has a line for each subject whose id Freebase replaced: the old id, then the new."""
        self.folder = folder
        self.replacements = read_replacements(replaced_ids) if replaced_ids else {}

    def check(self, *splits: str) -> None:
        """Fail before hours of loading or training if the graph, the names or these splits are unfit."""
        if not self.folder.is_dir():
            raise InputError(f"{self.folder} is not a folder. Give the unpacked SimpleQuestions_v2 folder.")
        self.graph()
        self.names()
        for split in splits:
            self.questions(split)
            self.tagged(split)
            self.pools(split)

    def questions(self, split: str) -> list[Question]:
        rows = _rows(self.folder / f"annotated_fb_data_{split}.txt", columns=4)
        return [
            Question(self._current_id(subject), canonical_id(relation), text)
            for subject, relation, _, text in rows
        ]

    def _current_id(self, spelling: str) -> str:
        id = canonical_id(spelling)
        return self.replacements.get(id, id)

    def graph(self, name: str | None = None) -> tuple[str, Path]:
        """The name and file of the graph asked for, or else of the first that the folder has."""
        for graph, pattern in _GRAPHS.items():
            if name in (None, graph) and (path := next(self.folder.glob(pattern), None)):
                return graph, path
        if name:
            raise InputError(
                f"{self.folder} has no {name} graph. Put it at {_GRAPHS[name].rstrip('*')}, "
                "or leave out --graph."
            )
        expected = ", ".join(pattern.rstrip("*") for pattern in _GRAPHS.values())
        raise InputError(f"{self.folder} has no Freebase graph. It should hold one of: {expected}.")

    def names(self) -> Path:
        # CFO's archive also has FB5M.en-name.txt, which is not the one.
        found = [
            path for pattern in ("*.name.txt*", "names.txt*") for path in sorted(self.folder.rglob(pattern))
        ]
        if not found:
            raise InputError(
                f"{self.folder} has no name file, and the official graphs hold no names. "
                "Put CFO's FB5M.name.txt in that folder."
            )
        if _starts_with_a_pair(found[0]):
            raise InputError(
                f"{found[0]} has two fields a line, an id and a name, but is read as triples. {NAME_FORMAT}"
            )
        return found[0]

    def training_mentions(self) -> dict[str, str]:
        """The mention in each training question, where the folder has these labels."""
        path = self.folder / "mentions/train.tsv"
        return {row[0]: row[1] for row in _rows(path, columns=2)} if path.exists() else {}

    def tagged(self, split: str) -> list[Tagged]:
        """BuboQA's tokens, joined by spaces, with their tagged span; none where the folder lacks them."""
        path = self.folder / f"mentions/{split}.tsv"
        return [_tagged(text, tags) for _, text, tags in _rows(path, columns=3)] if path.exists() else []

    def all_relations(self) -> list[str]:
        path = self.folder / "relation-pools/relation.2M.list"
        return (
            [canonical_id(f"www.freebase.com{id}") for (id,) in _rows(path, columns=1)]
            if path.exists()
            else []
        )

    def pools(self, split: str) -> list[Pool]:
        """Yu et al.'s relation candidates, gold included; none where the folder lacks them."""
        path = self.folder / f"relation-pools/{split}.replace_ne.withpool"
        if not path.exists():
            return []
        relations = dict(enumerate(self.all_relations(), start=1))
        try:
            return [_pool(gold, others, text, relations) for gold, others, text in _rows(path, columns=3)]
        except (KeyError, ValueError) as error:
            raise InputError(
                f"{path}: each line needs {_PLACEHOLDER}, and line numbers of relation.2M.list beside it. "
                "Copy the folder again."
            ) from error


def _starts_with_a_pair(path: Path) -> bool:
    """A file that cannot be read is left for the loader to report."""
    with suppress(OSError), pyarrow.input_stream(path) as file:
        first = file.read(_HEAD_BYTES).decode("utf-8-sig", "replace").lstrip().partition("\n")[0]
        id, *rest = first.strip().split("\t")
        return len(rest) == 1 and canonical_id(id.strip("<>")).startswith(FREEBASE)
    return False


def _pool(gold: str, others: str, text: str, relations: dict[int, str]) -> Pool:
    start = text.index(_PLACEHOLDER)
    # Sorted, so that a tie cannot fall to the gold relation by its place.
    numbers = sorted({int(number) for number in (gold, *others.split()) if number.isdigit()})
    question = Tagged(text, (start, start + len(_PLACEHOLDER)))
    return Pool(question, relations[int(gold)], [relations[number] for number in numbers])


def _tagged(text: str, tags: str) -> Tagged:
    tokens = text.split()
    inside = [at for at, tag in enumerate(tags.split()) if tag == "I"] or [0]
    end = len(" ".join(tokens[: inside[-1] + 1]))
    return Tagged(" ".join(tokens), (end - len(" ".join(tokens[inside[0] : inside[-1] + 1])), end))


def _rows(path: Path, columns: int) -> Iterator[list[str]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"Cannot read {path}: {error}. Give the unpacked SimpleQuestions_v2 folder."
        ) from error
    if not any(map(str.strip, lines)):
        raise InputError(f"{path} is empty. Unpack it again.")
    for number, line in enumerate(lines, start=1):
        if line.strip():
            row = line.split("\t", columns - 1)
            if len(row) != columns:
                raise InputError(
                    f"{path}, line {number}: expected {columns} tab-separated fields. Unpack it again."
                )
            yield row
