"""Each feature of kbqa, spelled for each interface, with inputs that are drawn from a generated graph."""

from collections.abc import Callable, Mapping
from operator import itemgetter
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import openpyxl

from kbqa import KnowledgeBase, browsing, exploring, suggesting
from kbqa.completing import complete
from kbqa.evaluation.questions import GoldQuestion, read_questions
from kbqa.evaluation.scoring import evaluate
from kbqa.schema import schema_of
from kbqa.training.adapting import adapt
from kbqa_ingest import load
from peers.workshop import Exams
from peers.world import World
from peers.world_questions import with_typo

Call = tuple[str, Mapping[str, Any]]
"""A route, a tool or a view of the page, and its parameters."""


class Use(NamedTuple):
    """An interface that lacks the feature has None."""

    is_real: Callable[[Any], object]
    """Takes the result as JSON gives it. An error or an empty result is quick, and would pass for speed."""
    library: Callable[[KnowledgeBase], object]
    command: list[object] | None = None
    route: Call | None = None
    tool: Call | None = None
    view: Call | None = None


def lookups(kb: KnowledgeBase, world: World, exams: Exams, count: int) -> dict[str, list[Use]]:
    """`count` distinct inputs for each feature, though longer lists of suggestions repeat shorter ones."""
    random, golds = Random(0), exams.one_fact.questions + exams.harder.questions
    numbers = random.sample(range(len(world.birthplace)), count)
    names = [world.names["Person"][number] for number in numbers]
    towns = [world.names["City"][world.birthplace[number]] for number in numbers]
    ids = [_id(kb, "Person", name) for name in names]
    cities = [_id(kb, "City", name) for name in world.names["City"][:count]]  # the largest
    typed = [random.choice([name, name.split()[-1], with_typo(name, random)]) for name in names]
    contexts = [kb.ask(f"How tall is {name}?").context for name in names]

    counts = [gold for gold in golds if gold.kind == "count"]

    def asked(kind: str) -> list[Use]:
        return [asking(gold.question) for gold in golds if gold.kind == kind][:count]

    return {
        "One fact": asked("exact name"),
        "Mistyped name": asked("typo"),
        "Chain": asked("chain"),
        "Count": asked("count"),
        "Follow-up": [asking("And where was he born?", context) for context in contexts],
        "Query tree": [_query(kb.ask(gold.question, min_confidence=0).tree) for gold in counts[:count]],
        "Complete": [_complete(f"Where was {name[:-2]}") for name in names],
        "Entity search": list(map(_search, typed)),
        "An entity's facts": list(map(_facts, cities)),
        "Describe": [_explore("describe", "triples", entity=id) for id in ids],
        "Connections": [
            _explore("connections", "chains", start=a, end=b) for a, b in zip(ids, cities, strict=True)
        ],
        "Find": [
            _explore("find", "matches", description=f"person born in {town}, height {world.height[number]}")
            for town, number in zip(towns, numbers, strict=True)
        ],
        "Similar": [_explore("similar", "matches", entity=id) for id in ids],
        "Suggest": list(map(_suggest, range(5, 5 + count))),
    }


def preparations() -> dict[str, Use]:
    """Find and Similar need these."""
    return {
        "Index": Use(itemgetter("entities"), exploring.build_index, ["index", "--json"]),
        "Embed, one epoch": Use(
            itemgetter("entities"), lambda kb: exploring.embed(kb, 1), ["embed", "--epochs", 1, "--json"]
        ),
    }


def jobs(graph: Path, triples: int, world: World, exams: Exams, scratch: Path) -> dict[str, Use]:
    """Whatever takes a whole file. The last ones change the graph."""
    exact = [gold for gold in exams.one_fact.warming if gold.kind == "exact name"]
    golds = _written(exact[:50], scratch / "questions.jsonl")
    workbook = _workbook(world, scratch / "people.xlsx")
    return {
        "Export": Use(lambda text: text.count("\n") == triples, lambda kb: "".join(kb.export()), ["export"]),
        "Schema": Use(
            itemgetter("relations"), schema_of, ["schema", "--json"], ("schema", {}), ("get_schema", {})
        ),
        "Check": Use(itemgetter("ok"), KnowledgeBase.check, ["check", "--json"]),
        "Teach": _teach(exact[-1]),
        "Define": _define("giants", "Person where height > 190"),
        "Eval, 50 questions": Use(
            lambda report: report["overall"]["hits_at_1"] > 0.5,
            lambda kb: evaluate(kb.ask, read_questions(golds)),
            ["eval", golds, "--json"],
        ),
        "Train, 50 questions": Use(
            itemgetter("usable"), lambda kb: adapt(kb, read_questions(golds)), ["train", golds, "--json"]
        ),
        "Load or upload": _load(graph, triples),
        "The same, its people as xlsx": _load(workbook, len(world.birthplace)),
    }


def asking(question: str, context: str | None = None) -> Use:
    given = {"context": context} if context else {}
    asked = {"question": question, **given}
    return Use(
        itemgetter("answers"),
        lambda kb: kb.ask(**asked),
        ["ask", question, *(["--context", context] if context else []), "--json"],
        ("ask", asked),
        ("ask", asked),
        ("ask", {"q": question, **given}),
    )


def _query(tree: dict[str, Any]) -> Use:
    given = {"tree": tree}
    return Use(
        itemgetter("answers"), lambda kb: kb.query(tree), route=("query", given), tool=("run_query", given)
    )


def _complete(text: str) -> Use:
    return Use(
        itemgetter("completions"),
        lambda kb: complete(kb, text),
        ["complete", text, "--json"],
        ("completions", {"q": text}),
    )


def _teach(gold: GoldQuestion) -> Use:
    given = {"question": gold.question, "answers": gold.answers}
    return Use(
        itemgetter("correction"),
        lambda kb: kb.teach(**given),
        ["teach", gold.question, "--answer", gold.answers[0], "--json"],
        ("teach", given),
    )


def _define(name: str, expression: str) -> Use:
    given = {"name": name, "expression": expression}
    return Use(
        itemgetter("id"),
        lambda kb: kb.define(**given),
        ["define", name, expression, "--json"],
        ("define", given),
    )


def _search(name: str) -> Use:
    return Use(
        itemgetter("entities"),
        lambda kb: browsing.search_entities(kb, name),
        route=("entities", {"q": name}),
        tool=("search_entities", {"name": name}),
        view=("explore", {"tool": "entities", "q": name}),
    )


def _facts(id: str) -> Use:
    page = {"id": id, "limit": 50}
    return Use(
        itemgetter("triples"),
        lambda kb: browsing.entity_facts(kb, **page),
        route=("entity", page),
        tool=("get_facts", page),
        view=("entity", page),
    )


def _explore(name: str, field: str, **given: str) -> Use:
    return Use(
        itemgetter(field),
        lambda kb: getattr(exploring, name)(kb, **given),
        [name, *given.values(), "--json"],
        (name, given),
        view=None if name == "describe" else ("explore", {"tool": name, **given}),
    )


def _suggest(count: int) -> Use:
    return Use(
        itemgetter("suggestions"),
        lambda kb: suggesting.suggest(kb, count),
        ["suggest", "--count", count, "--json"],
        ("suggestions", {"count": count}),
    )


def _load(file: Path, least: int) -> Use:
    return Use(
        lambda report: report["triples"] >= least,
        lambda kb: load(kb, file, replace=True, force=True),
        ["load", file, "--replace", "--force", "--json"],
        ("jobs", {"file": file}),
    )


def _written(golds: list[GoldQuestion], file: Path) -> Path:
    file.write_text("".join(gold.model_dump_json() + "\n" for gold in golds), "utf-8")
    return file


def _workbook(world: World, file: Path) -> Path:
    towns = [world.names["City"][number] for number in world.birthplace]
    book = openpyxl.Workbook()
    book.active.append(["name", "birthplace", "born", "height"])
    for row in zip(world.names["Person"], towns, world.born.tolist(), world.height.tolist(), strict=True):
        book.active.append(row)
    book.save(file)
    return file


def _id(kb: KnowledgeBase, type: str, name: str) -> str:
    namesakes = browsing.search_entities(kb, name, browsing.MAX_ENTITIES).entities
    return next(each.id for each in namesakes if type in each.types)
