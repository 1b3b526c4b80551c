"""Small graphs written in place, and a description of a graph that does not depend on its keys."""

import pyarrow as pa

from kbqa.names import name_keys, words
from kbqa.store.protocol import Step, Term
from kbqa.store.staging import BATCH_SCHEMA
from kbqa.vocabulary import RDF, RDFS, SKOS

XSD = "http://www.w3.org/2001/XMLSchema#"
LABEL, COMMENT, ALIAS, TYPE = RDFS + "label", RDFS + "comment", SKOS + "altLabel", RDF + "type"

FILM = [("Alien", "director", "Ridley_Scott")]
SEQUEL = [("Alien", "sequel", "Aliens"), ("Aliens", "director", "James_Cameron")]
BOOK = [("Dune", "author", "Frank_Herbert")]


def text(value, language=None):
    return Term(value, RDF + "langString" if language else XSD + "string", language)


def as_term(node):
    return node if isinstance(node, Term) else Term(node)


def batches(triples, size=10_000):
    """A triple's object is an id or a Term."""
    rows = [(subject, relation, *as_term(object)) for subject, relation, object in triples]
    for start in range(0, len(rows), size):
        yield pa.record_batch(list(zip(*rows[start : start + size], strict=True)), schema=BATCH_SCHEMA)


def stored(graph):
    return [(subject.text, relation, object) for subject, relation, object in graph.triples()]


def key(graph, id):
    return graph.node_keys([id])[id]


def node(graph, id):
    return graph.nodes([key(graph, id)])[key(graph, id)]


def relation(graph, id):
    return next(found for found in graph.relations().values() if found.id == id)


def step(graph, id):
    """`^id` is the backward step."""
    return Step(relation(graph, id.removeprefix("^")).key, not id.startswith("^"))


def found(graph, name_key):
    """The terms, as text, that a key names."""
    matches = graph.named([name_key]).get(name_key, [])
    return sorted(node.term.text for node in graph.nodes({match.node for match in matches}).values())


def portrait(graph, probes=()):
    """Everything that the protocol tells about a graph. `probes` are further ids and names to look for."""
    triples = stored(graph)
    texts = {*probes, *(triple[0] for triple in triples), *(triple[2].text for triple in triples)}
    relations = graph.relations()
    ids = graph.node_keys(texts)
    keys = set(ids.values())
    for start, steps in graph.steps(keys).items():
        keys |= {end.key for each in steps for end in graph.follow([start], [each], 1000).nodes}
    nodes = graph.nodes(keys)
    texts |= {node.label for node in nodes.values()}
    all_words = sorted({word for each in texts for word in words(each)})

    def matches(some):
        return sorted(repr(match._replace(node=nodes[match.node].term)) for match in some)

    def record(key):
        fields = graph.records([key])[0]
        return *fields[["mantissa", "exponent", "kind", "prominence", "type"]].tolist(), graph.units[
            fields["unit"]
        ]

    def column(key):
        pairs = list(zip(*(ends.tolist() for ends in graph.column(key)), strict=True))
        assert pairs == sorted(set(pairs))
        return {(nodes[subject].term, nodes[object].term) for subject, object in pairs}

    graph.records(range(1000))  # so that a cluster reads them from its blocks too
    nodes |= graph.nodes({end for each in relations for end in graph.column(each).objects.tolist()})
    named = graph.named({name_key for each in texts for name_key in name_keys(each)})
    return {
        "triples": sorted(map(repr, triples)),
        "info": graph.info().model_dump(exclude={"bytes_on_disk"}),
        "ids": sorted(ids),
        "nodes": {node.term: node[2:] for node in nodes.values()},
        "records": {node.term: record(key) for key, node in nodes.items()},
        "columns": {id: column(key) for id, key in graph.relation_keys.items()},
        "steps": {
            nodes[start].term: {(relations[each.relation].id, each.forward): n for each, n in steps.items()}
            for start, steps in graph.steps(keys).items()
        },
        "details": {nodes[each].term: details[:2] for each, details in graph.details(keys).items()},
        "named": {name_key: matches(some) for name_key, some in named.items()},
        "named_with": [matches(some) for some in graph.named_with([[word] for word in all_words], 1000)],
        "by_prefix": [matches(some) for some in graph.named_by_prefix([[each] for each in "aors"], 1000)],
        "word_counts": graph.word_counts(all_words),
        "relations": {
            each.id: each._replace(key=0, examples=[(nodes[s].term, nodes[o].term) for s, o in each.examples])
            for each in relations.values()
        },
    }


def subjects(store):
    with store.snapshot() as graph:
        return sorted(triple[0] for triple in stored(graph))
