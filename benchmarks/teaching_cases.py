"""Dev questions with their rewrites and paraphrases. No gold answer here comes from a query of kbqa's."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import sqlglot
from question_sets import loaded
from sqlglot import exp

from kbqa import KnowledgeBase, names
from kbqa.english import EMPTY_WORDS
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.scoring import evaluate
from kbqa.evaluation.spider import Question, Spider, connect, distinct_rows
from kbqa.evaluation.spider_sql import Gold, gold_of
from kbqa.query.execution import Executor
from kbqa.query.ontology import Ontology
from kbqa.reply import Reply
from kbqa.store.protocol import NodeKind, Snapshot, Step
from kbqa.training.sql import NoRows, UnsupportedSql, tree_of_sql
from kbqa.tree_json.writing import to_json

PARAPHRASES = Path(__file__).with_name("teaching_paraphrases.json")
"""Model-written, by set and by the question's line: one close to it, and one in other words."""
MOST_VARIANTS = 3
_LONGEST_NAME = 8


class Asked(NamedTuple):
    question: str
    is_right: Callable[[Reply], bool]


class Case(NamedTuple):
    asked: Asked
    answers: Sequence[Any]
    """Texts or rows. Empty where it is to be declined."""
    tree: Callable[[], dict[str, Any] | None] = lambda: None
    rewrites: Callable[[], list[Asked]] = list
    paraphrases: Callable[[], list[Asked]] = list


Graphs = Iterator[tuple[KnowledgeBase, list[Case]]]


def of_folder(folder: Path) -> Graphs:
    records = [json.loads(line) for line in (folder / "dev.jsonl").read_text("utf-8").splitlines()]
    written = json.loads(PARAPHRASES.read_text("utf-8")).get(folder.name, {})
    with loaded(sorted(folder.iterdir())) as kb:
        with kb.store.snapshot() as graph:
            to_members = {Step(key, False) for key in Ontology(graph).type_relations}
            wordings = [_masked(each["question"], graph, to_members) for each in records]
        cases = []
        for at, record in enumerate(records):
            alike = [each for each, own in zip(records, wordings, strict=True) if own == wordings[at]]
            own = [_asked({**record, "question": text}) for text in written.get(str(at + 1), ())]
            rewrites = partial(_rewrites, record, alike, folder)
            paraphrases = (
                partial(_of_same_path, record, records, wordings, at) if "path" in record else own.copy
            )
            cases.append(
                Case(_asked(record), record["answers"], partial(_of_path, record), rewrites, paraphrases)
            )
        yield kb, cases


def of_spider(folder: Path) -> Graphs:
    with TemporaryDirectory() as scratch:
        spider = Spider(folder, Path(scratch))
        questions = spider.questions("valid")
        for name in sorted({each.database for each in questions}):
            database = spider.database(name)
            with loaded([database]) as kb:
                yield kb, [*_of_database(database, [each for each in questions if each.database == name], kb)]


def _of_database(database: Path, questions: list[Question], kb: KnowledgeBase) -> Iterator[Case]:
    for _, text, sql, synonyms in questions:
        with closing(connect(database)) as db:
            gold = gold_of(db, sql)
        rows = [
            [None if cell is None else str(cell) for cell in row] for row in gold.rows if distinct_rows([row])
        ]
        others = [synonyms, *(each.text for each in questions if each.sql == sql)]
        variants = partial(_with_other_values, text, sql, database), partial(_of_same_sql, text, others, gold)
        if rows:
            yield Case(_of_rows(text, gold), rows, partial(_of_sql, sql, kb), *variants)


def _asked(record: dict[str, Any]) -> Asked:
    gold = GoldQuestion(question=record["question"], answers=record["answers"])
    return Asked(gold.question, lambda reply: not evaluate(lambda _: reply, [gold]).failures)


def _of_rows(question: str, gold: Gold) -> Asked:
    def is_right(reply: Reply) -> bool:
        return bool(reply.answers) and gold.matches(
            [[c and c.label for c in each.cells] for each in reply.answers]
        )

    return Asked(question, is_right)


def _of_same_sql(question: str, wordings: list[str | None], gold: Gold) -> list[Asked]:
    """Spider-Syn's, and those of Spider's own other annotators."""
    return [_of_rows(each, gold) for each in dict.fromkeys(wordings) if each and each != question]


def _masked(question: str, graph: Snapshot, to_members: set[Step]) -> tuple[str, ...]:
    """With a mark for each number, and for each longest name that is no type's."""
    words, masked, at = names.words(question), list[str](), 0
    while at < len(words):
        stops = range(min(at + _LONGEST_NAME, len(words)), at, -1)
        stop = next((stop for stop in stops if _is_name(words[at:stop], graph, to_members)), None)
        masked.append("#" if words[at].isdigit() else "@" if stop else words[at])
        at = stop or at + 1
    return tuple(masked)


def _is_name(words: list[str], graph: Snapshot, to_members: set[Step]) -> bool:
    found = () if EMPTY_WORDS.issuperset(words) else graph.named([key := names.key_of(words)]).get(key, ())
    steps = graph.steps([each.node for each in found if each.kind is NodeKind.ENTITY])
    return bool(found) and all(map(to_members.isdisjoint, steps.values()))


def _rewrites(record: dict[str, Any], alike: list[dict[str, Any]], folder: Path) -> list[Asked]:
    """By its path, by its SQL, or else the other dev questions of its wording."""
    if "path" in record:
        return _with_other_subjects(record, folder / "graph.tsv")
    database = next(folder.glob("*.sqlite"), None)
    by_sql = (
        _with_other_values(record["question"], record["sql"], database) if database and record["sql"] else []
    )
    return (
        by_sql or [_asked(each) for each in alike if each["question"] != record["question"]][:MOST_VARIANTS]
    )


def _of_same_path(
    record: dict[str, Any], records: list[dict[str, Any]], wordings: list[Any], at: int
) -> list[Asked]:
    """Other wordings, and so mostly of other subjects."""
    others = (each for each, own in zip(records, wordings, strict=True) if own != wordings[at])
    return [_asked(each) for each in others if each["path"] == record["path"]][:MOST_VARIANTS]


def _of_path(record: dict[str, Any]) -> dict[str, Any] | None:
    tree: dict[str, Any] = {"op": "Things", "items": [record.get("subject")]}
    for relation in record.get("path", ()):
        tree = {"op": "Follow", "source": tree, "path": [relation]}
    return tree if "path" in record else None


def _with_other_subjects(record: dict[str, Any], file: Path) -> list[Asked]:
    objects = defaultdict(set)
    for subject, relation, object in (line.split("\t") for line in file.read_text("utf-8").splitlines()):
        objects[subject, relation].add(object)
    subjects, rewrites = sorted({subject for subject, _ in objects} - {record["subject"]}), []
    Random(record["question"]).shuffle(subjects)
    for subject in subjects:
        ends = {subject}
        for relation in record["path"]:
            ends = {end for start in ends for end in objects.get((start, relation), ())}
        text = record["question"].replace(record["subject"].replace("_", " "), subject.replace("_", " "))
        if ends and text != record["question"]:
            rewrites.append(_asked({"question": text, "answers": sorted(ends)}))
    return rewrites[:MOST_VARIANTS]


def _of_sql(sql: str, kb: KnowledgeBase) -> dict[str, Any] | None:
    with kb.store.snapshot() as graph, suppress(UnsupportedSql, NoRows):
        return to_json(tree_of_sql(sql, graph), Executor(graph))
    return None


def _with_other_values(question: str, sql: str, database: Path) -> list[Asked]:
    """A value that the question and the SQL both spell gives way to others of its column."""
    query, rewrites = sqlglot.parse_one(sql, "sqlite"), []
    with closing(connect(database)) as db:
        for text, others in _replaceable(query, question, db):
            for other in Random(question).sample(others, min(len(others), 4 * MOST_VARIANTS)):
                gold = gold_of(db, _replaced(query, text, other).sql("sqlite"))
                if distinct_rows(gold.rows):
                    rewrites.append(_of_rows(_spelled(text).sub(other.replace("\\", ""), question), gold))
    return Random(question).sample(rewrites, min(len(rewrites), MOST_VARIANTS))


def _spelled(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.])(?i:{re.escape(text)})(?!\w|\.\d)")


def _text_of(node: exp.Expr) -> str | None:
    """SQLite reads a double-quoted word that is no column as a text."""
    is_quoted = isinstance(node, exp.Column) and node.this.args.get("quoted")
    return node.name.strip("%") if isinstance(node, exp.Literal) or is_quoted else None


def _replaced(query: exp.Expr, text: str, other: str) -> exp.Expr:
    def changed(node: exp.Expr) -> exp.Expr:
        if _text_of(node) != text or isinstance(node.parent, exp.Limit):
            return node
        return exp.Literal(this=node.name.replace(text, other), is_string=not node.is_number)

    return query.transform(changed)


def _replaceable(query: exp.Expr, question: str, db: sqlite3.Connection) -> Iterator[tuple[str, list[str]]]:
    for test in query.find_all(exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like):
        text = _text_of(test.expression)
        if not text or len(found := _spelled(text).findall(question)) != 1:
            continue
        if isinstance(test.this, exp.Column) and test.this.name.lower() != "lastname":
            values = _values(test.this.name, query, db)
            others = (
                [word for each in values for word in each.split()[:1]]
                if isinstance(test, exp.Like)
                else values
            )
        else:
            others = [str(int(text) + step) for step in (-1, 1, 2)] if text.isdigit() else []
        yield text, sorted({each for each in others if each.strip() and each.lower() != found[0].lower()})


def _values(column: str, query: exp.Expr, db: sqlite3.Connection) -> list[str]:
    for table in query.find_all(exp.Table):
        with suppress(sqlite3.OperationalError):
            rows = db.execute(f"SELECT DISTINCT `{column}` FROM `{table.name}` WHERE `{column}` NOT NULL")
            return [str(value) for (value,) in rows]
    return []
