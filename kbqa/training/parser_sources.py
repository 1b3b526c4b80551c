"""The graphs and questions that the parser learns from, and those that are held back for its ranker."""

import tarfile
import zlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

from kbqa.errors import InputError
from kbqa.evaluation.spider import Spider
from kbqa.knowledge_base import KnowledgeBase
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.store.protocol import Snapshot, Step
from kbqa.training import annotated, parser_data
from kbqa.training.composed_questions import composed_scripts, loop_scripts
from kbqa.training.corpora import Corpora, Loader, is_held_back, read_json_lines
from kbqa.training.domains import held_back_domains, training_domains
from kbqa.training.invented_graphs import InventedGraph, Shape
from kbqa.training.invented_questions import QuestionWriter
from kbqa.training.mentions import find_mention
from kbqa.training.near_misses import near_misses
from kbqa.training.parser_data import Annotated, Annotation
from kbqa.training.reshaping import GraphShape, reshaped
from kbqa.training.worlds import TangledGraph, real_world
from kbqa.training.written_questions import written_scripts

_HELD_BACK_DATABASES = 12
"""One in so many."""
_SHAPES: tuple[Shape, ...] = ("typed", "plain", "table", "typed")
_LOOP_SHAPES: tuple[Shape, ...] = ("plain", "typed", "plain")
_LOOPS_A_GRAPH = 150
_COMPOSED_A_GRAPH, _PLAIN_A_GRAPH, _WRITTEN_A_GRAPH, _OVERVIEWS_A_GRAPH = 100, 35, 50, 5
_LACKING_KEPT, _FACTS_A_GRAPH = 0.3, 120
_HELD_BACK_TABLES = 10
_MOST_GRAPHS = 2000

_Graph = TypeVar("_Graph")


class Answered(NamedTuple):
    graph: Snapshot
    questions: list[tuple[str, list[str]]]


class Sources:
    """A data set that `data` lacks is left out."""

    def __init__(self, data: Path, scratch: Path, load: Loader, seed: int) -> None:
        self._data, self._scratch, self._load, self._seed = data, scratch, load, seed
        self._corpora = Corpora(data, scratch, load, seed)

    def spider(self, held_back: bool) -> Iterator[Annotated]:
        if not (self._data / "spider").is_dir():
            return
        spider = Spider(self._data / "spider", self._scratch / "spider")
        questions = spider.questions("train")
        for name in sorted({each.database for each in questions}):
            if (zlib.crc32(name.encode()) % _HELD_BACK_DATABASES == 0) == held_back:
                own = [each for each in questions if each.database == name]
                for executor in map(Executor, self._loaded(spider.database(name))):
                    yield Annotated(executor, list(parser_data.of_spider(own, executor)))

    def written(self, held_back: bool, but: Container[str] = ()) -> Iterator[Annotated]:
        for domain in (each for each in annotated.domains(held_back) if each.name not in but):
            for executor in map(Executor, self._loaded(*annotated.graph_files(domain))):
                yield Annotated(executor, list(parser_data.of_entries(annotated.entries(domain), executor)))

    def reshaped(
        self, graphs: Iterable[Annotated], shares: Mapping[GraphShape, float]
    ) -> Iterator[Annotated]:
        """Each graph in each shape, with that share of its questions, typed anew."""
        random = Random(self._seed)
        with KnowledgeBase(self._scratch / "reshaped.kb") as kb:
            for source in graphs:
                for shape, share in shares.items():
                    for executor, own in reshaped(source, kb, shape, random):
                        kept = [parser_data.retyped(each, random) for each in own if random.random() < share]
                        yield Annotated(executor, kept)

    def near_misses(self, graphs: Iterable[Annotated], share: float) -> Iterator[Annotated]:
        random = Random(self._seed)
        return (near_misses(each, share, random) for each in graphs)

    def composed(self, held_back: bool, turn: int, loops: bool = False) -> Iterator[Annotated]:
        """On a new random graph of each written domain. With `loops`, on its links within one type."""
        shapes = _LOOP_SHAPES if loops else _SHAPES
        with KnowledgeBase(self._scratch / "invented.kb") as kb:
            for number, domain in enumerate(held_back_domains() if held_back else training_domains()):
                random = Random(f"{self._seed} {turn} {number}" + " loops" * loops)
                invented = TangledGraph(domain, shapes[(turn + number) % len(shapes)], random)
                scripts = (
                    [*loop_scripts(invented.world, _LOOPS_A_GRAPH, random)]
                    if loops
                    else [
                        *composed_scripts(invented.world, _COMPOSED_A_GRAPH, random, _PLAIN_A_GRAPH),
                        *written_scripts(invented.world, domain, _WRITTEN_A_GRAPH, random),
                    ]
                )
                if not scripts:
                    continue
                kb.store.write([invented.as_loaded()], "replace")
                kept = [
                    each
                    for each in scripts
                    if all(line.side.paths for line in each.lines if line.side)
                    or random.random() < _LACKING_KEPT
                ]
                with kb.store.snapshot() as graph:
                    executor = Executor(graph)
                    found = [
                        *parser_data.of_scripts(kept, invented.world, executor),
                        *parser_data.of_overviews(invented.world, executor, _OVERVIEWS_A_GRAPH, random),
                    ]
                    yield Annotated(executor, [parser_data.retyped(each, random) for each in found])

    def wikidata(self, held_back: bool, count: int) -> Iterator[Annotated]:
        """People's one-fact questions, and as many harder ones that are composed of them."""
        corpora = self._corpora
        if not corpora.has("wikidata"):
            return
        with corpora.knowledge_base("wikidata") as kb, kb.store.snapshot() as graph:
            asks = defaultdict(list)
            for row in read_json_lines(self._data / "wikidata/train.jsonl.gz"):
                text = row["question"]
                is_fair = is_held_back(text) == held_back and corpora.may_learn_from(text) and "{" not in text
                if is_fair and (span := find_mention(graph, text, row["subject"])):
                    asks[" ".join(row["path"])].append(
                        f"{text[: span[0]]}{{}}{text[span[1] :]}".rstrip("?. ")
                    )
            world, executor = real_world(graph, asks, training_domains()), Executor(graph)
            scripts = composed_scripts(world, count, Random(f"{self._seed} {held_back}"), count // 2)
            yield Annotated(executor, list(parser_data.of_scripts(scripts, world, executor)))

    def web_tables(self, held_back: bool) -> Iterator[Answered]:
        """WikiTableQuestions has answers alone."""
        if not (folder := self._data / "wikitables").is_dir():
            return
        with tarfile.open(folder / "tables.tar.gz") as archive:
            archive.extractall(self._scratch / "tables", filter="data")
        rows = sorted(read_json_lines(folder / "train.jsonl.gz"), key=itemgetter("table"))
        groups = [(table, list(own)) for table, own in groupby(rows, itemgetter("table"))]
        for table, own in groups:
            if (zlib.crc32(table.encode()) % _HELD_BACK_TABLES == 0) == held_back:
                with suppress(InputError):  # a few tables cannot be read without an option
                    for graph in self._loaded(self._scratch / "tables" / table):
                        yield Answered(graph, [(row["question"], row["answers"]) for row in own])

    def one_fact(self, count: int) -> Iterator[Answered]:
        """Those that the one-fact networks have not learned from."""
        corpora = self._corpora
        for name, file in (("wikidata", "train.jsonl.gz"), ("webquestions", "train.jsonl")):
            if corpora.has(name):
                rows = read_json_lines(self._data / name / file)
                unseen = [row for row in rows if name == "webquestions" or is_held_back(row["question"])]
                unseen = [row for row in unseen if corpora.may_learn_from(row["question"])]
                with corpora.knowledge_base(name) as kb, kb.store.snapshot() as graph:
                    yield Answered(graph, [(row["question"], row["answers"]) for row in unseen[:count]])

    def simple_questions(self, part: slice) -> Iterator[Annotated]:
        """Those that the one-fact networks have not learned from."""
        corpora = self._corpora
        unseen = [each for each in corpora.simple.questions("train") if is_held_back(each.text)][part]
        with corpora.knowledge_base("simplequestions") as kb, kb.store.snapshot() as graph:
            subjects, relations = graph.node_keys({each.subject for each in unseen}), graph.relation_keys
            yield Annotated(
                Executor(graph),
                [
                    Annotation(
                        text, t.Follow(t.Things((subjects[subject],)), (Step(relations[relation], True),))
                    )
                    for subject, relation, text in unseen
                    if subject in subjects and relation in relations and corpora.may_learn_from(text)
                ],
            )

    def invented_facts(self, turn: int) -> Iterator[Answered]:
        """One-fact questions on the held-back domains, with loosely typed names, and some to decline."""
        domains, random = held_back_domains(), Random(self._seed + turn)
        with KnowledgeBase(self._scratch / "invented.kb") as kb:
            for domain in domains:
                invented = InventedGraph(domain, random.choice(_SHAPES), random)
                kb.store.write([invented.as_loaded()], "replace")
                questions = QuestionWriter(invented, random.choice(domains), random).questions(_FACTS_A_GRAPH)
                with kb.store.snapshot() as graph:
                    yield Answered(
                        graph, [(each.question, [*each.answers]) for each in questions if not each.kind]
                    )

    def _loaded(self, *files: Path) -> Iterator[Snapshot]:
        with TemporaryDirectory(dir=self._scratch) as folder, KnowledgeBase(folder) as kb:
            self._load(kb, *files)
            with kb.store.snapshot() as graph:
                yield graph


def scaled(count: int, effort: float) -> int:
    return max(round(count * effort), 2)


def some(graphs: Iterable[_Graph], effort: float) -> Iterator[_Graph]:
    """All of them, unless the effort is tiny."""
    return islice(graphs, max(round(_MOST_GRAPHS * effort), 1))
