"""On generated graphs and queries, rdflib gets the executor's answers from the SPARQL and the export."""

from random import Random

import pyarrow
import pytest
import rdflib

from kbqa import KnowledgeBase
from kbqa.ntriples import XSD, XSD_STRING, term_text
from kbqa.query.execution import execute
from kbqa.query.query import COMPARISONS, Ending, Operation, Query, Verb, reverse
from kbqa.query.scales import Unanswerable
from kbqa.query.schema import Schema
from kbqa.query.sparql import render
from kbqa.store.protocol import Step
from kbqa.store.staging import BATCH_SCHEMA

BASE = "http://example.org/"
THINGS = [*(f"{BASE}{name}" for name in ("Ana", "Bo", "Cy", "Di", "Ed")), 'say "hi"', "a}{b", "back\\slash"]
TEXTS = ['O"Neil', "} UNION {", "C:\\new\\table", "line\nbreak"]
VALUES = {
    "size": ["9", "10", "10.0", "-3", "1,200", "1e2", "0", "unknown"],
    "price": ["$5", "$40", "$1,000", "$5.50"],
    "born": ["1899-12-31", "1900-01-01", "1900-06-15", "1900", "2001-02", "0000-00-00", "-0044-03-15"],
    "seen": ["2020-01-01T23:00:00-05:00", "2020-01-02T01:00:00Z", "2020-01-02T04:00:00Z"],
}
EXTREMES = (Verb.HIGHEST, Verb.LOWEST)
BOUNDS = {"size": ["10", "9.5"], "price": ["5"], "born": ["1900", "1900-06-15"], "seen": ["2020-01-02"]}


def triples(random):
    for subject in THINGS:
        for relation in ("likes", "knows"):
            yield from (
                (subject, relation, other, None) for other in random.sample(THINGS, random.randint(0, 3))
            )
        for relation, values in {**VALUES, "motto": TEXTS}.items():
            for value in random.sample(values, random.choice((0, 1, 1, 1, 2))):
                yield subject, relation, value, XSD + "integer" if value.isdigit() else XSD_STRING
    for number in range(10):
        yield random.choice(THINGS), "acted", f"_:role{number}", None
        yield f"_:role{number}", "film", random.choice(THINGS), None
        yield f"_:role{number}", "part", random.choice(TEXTS), XSD_STRING


class Asker:
    def __init__(self, graph, random):
        self.random = random
        self.steps = {each.id.removeprefix(BASE): Step(key, True) for key, each in graph.relations().items()}
        self.things = sorted(graph.node_keys(THINGS).values())
        self.texts = sorted({end for _, end in graph.pairs(self.steps["part"], None, 99)})

    def thing(self):
        return tuple(self.random.sample(self.things, self.random.choice((1, 1, 2))))

    def path(self):
        path = tuple(map(self.steps.get, self.random.choice((["likes"], ["knows"], ["acted", "film"]))))
        return self.random.choice((path, reverse(path)))

    def condition(self, is_first):
        random, path = self.random, self.path()
        both_ways = len(path) == 1 and random.random() < 0.2
        name = random.choice(list(VALUES))
        value, comparing = (self.steps[name],), random.choice(list(COMPARISONS))
        extreme = random.choice(EXTREMES)
        holding = random.choice((Verb.WITH, Verb.WITHOUT))
        options = [
            Operation(holding, path, self.thing(), both_ways=both_ways),
            Operation(Verb.WITH if is_first else holding, path),
            Operation(extreme, value),
            Operation(extreme, path, both_ways=both_ways, by_count=True),
            Operation(comparing, value, bound=random.choice(BOUNDS[name])),
            Operation(comparing, value, self.thing()),
            Operation(comparing, path, bound="1", by_count=True),
            Operation(comparing, path, self.thing(), by_count=True),
        ]
        return random.choice(options + [Operation(holding, (), self.thing())] * (not is_first))

    def query(self):
        random = self.random
        query = random.choice(
            (
                Query(self.thing(), self.path()),
                Query(self.thing(), ()),
                Query((), (), (self.condition(True),)),
            )
        )
        if query.path[:1] == (self.steps["acted"],) and random.random() < 0.7:
            query = query.then(Operation(Verb.THROUGH, (self.steps["part"],), (random.choice(self.texts),)))
        for _ in range(random.randint(0, 2)):
            go, condition = Operation(Verb.GO, self.path()), self.condition(False)
            # rdflib takes seconds over subqueries inside subqueries.
            if sum(each.by_count + (each.verb in EXTREMES) for each in (*query.operations, condition)) > 2:
                continue
            for operation in random.choice(([go], [condition], [go, condition, Operation(Verb.BACK)])):
                query = query.then(operation)
        ending = random.choice((*[Ending.LIST] * 4, Ending.COUNT, Ending.ANY, Ending.SUM, Ending.MEAN))
        if ending in (Ending.SUM, Ending.MEAN):
            query = query.then(Operation(Verb.GO, (self.steps[random.choice(("size", "price"))],)))
        elif random.random() < 0.2:
            query = query.then(Operation(Verb.GO, (self.steps["motto"],)))
        return query._replace(ending=ending)


def second_opinion(exported, sparql, ending):
    result = exported.query(sparql)
    if ending is Ending.ANY:
        return "yes" if result.askAnswer else "no"
    return (
        {row[0] for row in result} if ending is Ending.LIST else pytest.approx(float(next(iter(result))[0]))
    )


def own(found, ending):
    if ending is Ending.LIST:
        lines = "".join(f"<a:s> <a:p> {term_text(each.node.term)} .\n" for each in found)
        return set(rdflib.Graph().parse(data=lines, format="nt").objects())
    return found[0].node.label if ending is Ending.ANY else float(found[0].node.label)


@pytest.mark.parametrize("seed", range(2))
def test_rdflib_agrees_and_every_answer_rests_on_stored_facts(new_location, seed):
    random = Random(seed)
    rows = [(s, BASE + r, o, datatype, None) for s, r, o, datatype in triples(random)]
    batch = pyarrow.RecordBatch.from_arrays(list(map(list, zip(*rows, strict=True))), schema=BATCH_SCHEMA)
    with KnowledgeBase(new_location()) as kb:
        kb.store.write([batch])
        exported = rdflib.Graph().parse(data="".join(kb.export()), format="nt")
        with kb.store.snapshot() as graph:
            asker, schema, answered = Asker(graph, random), Schema(), 0
            schema.learn(graph, graph.relations())
            stored = {
                (a, step.relation, b)
                for step in asker.steps.values()
                for a, b in graph.pairs(step, None, 999)
            }
            for _ in range(50):
                query = asker.query()
                try:
                    result = execute(query, graph)
                except Unanswerable:
                    continue
                sparql = render(query, graph.nodes(query.named_nodes()), schema, result)
                assert second_opinion(exported, sparql, query.ending) == own(result.found, query.ending), (
                    sparql
                )
                assert all(stored.issuperset(each.support) for each in result.found)
                answered += any(each.support for each in result.found)
    assert answered > 18
