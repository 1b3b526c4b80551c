"""The graphs, questions and indexes that the sections share. What is slow to make is kept between runs."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from random import Random

import generate
import loading
from pydantic import BaseModel
from question_sets import ONE_FACT

from kbqa import KnowledgeBase
from kbqa.evaluation.questions import GoldQuestion, read_questions
from kbqa_ingest import load
from peers import t5, vector_search, world, world_questions

UNSEEN_GRAPHS = ("nobel", "geoquery", "pathquestion")
SMALL_FACTS = 25_000


class Exam(BaseModel):
    warming: list[GoldQuestion]
    questions: list[GoldQuestion]


class Exams(BaseModel):
    one_fact: Exam
    harder: Exam


@dataclass
class Workshop:
    data: Path
    work: Path
    large_facts: int
    rounds: int

    @cached_property
    def unseen_kb(self) -> Path:
        """Three real graphs that the model never trained on, as one."""
        files = [file for name in UNSEEN_GRAPHS for file in sorted((self.data / name).iterdir())]
        with KnowledgeBase(folder := emptied(self.work / "unseen.kb")) as kb:
            load(kb, *(file for file in files if ".jsonl" not in file.suffixes))
        return folder

    @cached_property
    def unseen_exam(self) -> Exam:
        """Their one-fact questions, and some of the others to warm up on."""
        golds = [
            gold for name in UNSEEN_GRAPHS[:2] for gold in read_questions(self.data / name / "dev.jsonl")
        ]
        distinct = list({gold.question.casefold(): gold for gold in golds}.values())
        Random(0).shuffle(distinct)
        others = [gold for gold in distinct if gold.kind not in ONE_FACT]
        return Exam(warming=others[:200], questions=[gold for gold in distinct if gold.kind in ONE_FACT])

    @cached_property
    def vector_index(self) -> Path:
        def build(folder: Path) -> None:
            vector_search.build(self.unseen_kb, self.unseen_exam.questions, folder)

        return self._kept("vectors", build, vector_search.__file__)

    @cached_property
    def t5_model(self) -> Path:
        return self._kept("t5", t5.build, t5.__file__, str(Path(t5.__file__).with_name("t5_network.py")))

    def graph_file(self, facts: int) -> Path:
        sources = (generate.__file__, world.__file__, world_questions.__file__)
        write = partial(loading.measure, write_graph, facts)  # in a process that gives its memory back
        return self._kept(f"graph-{facts}", write, *sources) / "graph.nt"

    def exams(self, facts: int) -> Exams:
        return Exams.model_validate_json(self.graph_file(facts).with_name("exams.json").read_bytes())

    def generated_kb(self, facts: int) -> Path:
        """The large one is that of the last loading section, if there was one."""
        file = self.graph_file(facts)
        folder = file.with_name("kbqa")
        if facts == SMALL_FACTS or not folder.exists():
            loading.measure(loading.load_kbqa, file, emptied(folder))
        loading.warm_the_file_cache(folder)
        return folder

    def _kept(self, name: str, make: Callable[[Path], object], *sources: str) -> Path:
        """A folder that is made anew when the code that makes it changes, or if it was left half made."""
        digest = hashlib.sha256(b"".join(Path(source).read_bytes() for source in sources)).hexdigest()
        folder = self.work / name
        if not (stamp := folder / digest[:16]).exists():
            emptied(folder).mkdir()
            make(folder)
            stamp.touch()
        return folder


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    return folder


def write_graph(facts: int, folder: Path) -> None:
    planted = world.World(facts)
    drawn = world_questions.Questions(planted)
    exams = Exams(
        one_fact=Exam(warming=drawn.one_fact(200), questions=drawn.one_fact(400)),
        harder=Exam(questions=drawn.harder(300), warming=drawn.harder(30)),
    )
    (folder / "exams.json").write_text(exams.model_dump_json(), "utf-8")
    generate.generate(folder / "graph.nt", planted.other_facts)
    with (folder / "graph.nt").open("a", encoding="utf-8", newline="") as file:
        file.writelines(planted.lines())
        file.writelines(planted.namesake_lines(drawn.shared_names, world_questions.NAMESAKES - 1))
