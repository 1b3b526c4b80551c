"""People's questions on Spider's databases, against the smallest text-to-SQL model."""

from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from random import Random

from kbqa import KnowledgeBase
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.spider import Spider, connect
from kbqa_ingest import load
from peers import t5
from peers.contenders import Ask, Contender, answered, median_ms, p99_ms, race, start_kbqa
from peers.report import Ratio, Section, figure, percent
from peers.workshop import Workshop, emptied

T5 = "T5-small"
_QUESTIONS, _WARMING = 200, 20
_COLUMNS = """SELECT m.name || ': ' || group_concat(c.name, ', ')
FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'table' GROUP BY m.name"""


def measure(shop: Workshop) -> Section:
    (scratch := emptied(shop.work / "spider")).mkdir()
    spider = Spider(shop.data / "spider", scratch)
    questions = list({each.text.casefold(): each for each in spider.questions("valid")}.values())
    Random(0).shuffle(questions)
    schemas = {}
    for name in {each.database for each in questions}:
        with KnowledgeBase(scratch / f"{name}.kb") as kb, closing(connect(spider.database(name))) as database:
            load(kb, spider.database(name))
            schemas[name] = " | ".join(table for (table,) in database.execute(_COLUMNS)).lower()
    folders = {each.text: scratch / f"{each.database}.kb" for each in questions}
    tasks = {each.text: (schemas[each.database], " ".join(each.sql.lower().split())) for each in questions}
    golds = [GoldQuestion(question=each.text, answers=[]) for each in questions]
    timed, others = golds[:_QUESTIONS], golds[_QUESTIONS:]
    results = race(
        {
            "kbqa": Contender(partial(_start_kbqa, folders), others, timed),
            T5: Contender(partial(t5.start, shop.t5_model, tasks), others[:_WARMING], timed),
        }
    )
    rows = [["", "Median, ms", "99th percentile, ms", "Answered"]]
    for name, each in results.items():
        rows.append(
            [
                name,
                figure(median_ms(each)),
                figure(p99_ms(each)),
                "" if name == T5 else percent(answered(each)),
            ]
        )
    medians = {name: median_ms(each) for name, each in results.items()}
    return Section(
        title="Questions on databases",
        method=(
            f"{len(timed)} of Spider's valid questions, drawn at random, on {len(schemas)} databases; the "
            "others warm up. kbqa's time runs from the question to its rows, triples and SPARQL. T5's is "
            "that of the network alone."
        ),
        rows=rows,
        ratios=[Ratio(name=f"Spider's median, times as fast as: {T5}", value=medians[T5] / medians["kbqa"])],
        bars=medians,
        unit="median milliseconds; less is better",
    )


def _start_kbqa(folders: Mapping[str, Path]) -> Ask:
    """`folders` has the knowledge base of each question."""
    asks = {folder: start_kbqa(folder) for folder in set(folders.values())}
    return lambda question: asks[folders[question]](question)
