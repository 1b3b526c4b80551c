"""What catching up with a small write costs and gives, beside building the index and the embedding again.

    python benchmarks/exploring_changes.py KB [--entities 50]

In a copy of the folder KB, seeded entities of 4 to 15 facts are taken out before the build, and then put back
by one write. Similar is scored by the share of facts that such an entity has in common with its five nearest,
and find by whether the entity is among the first five for the opening of its own facts.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from statistics import mean

from kbqa import KnowledgeBase, exploring
from kbqa.exploring.finding import INDEX
from kbqa.exploring.similarity import EMBEDDING
from kbqa.exploring.texts import entity_texts
from kbqa_ingest.statements import write_triples


def chosen(kb, count):
    """A query for each id, and all their triples."""
    with kb.store.snapshot() as graph:
        texts, _ = entity_texts(graph)
        nodes = [node for node in graph.nodes(texts).values() if 4 <= node.prominence <= 15]
        sample = random.Random(0).sample(sorted(nodes), count)
        queries = {node.term.text: texts[node.key].partition(". ")[2][:150] for node in sample}
        triples = [(subject.text, relation, object) for subject, relation, object in graph.triples()]
    return queries, [each for each in triples if each[0] in queries or each[2].text in queries]


def shared_facts(kb, *ids):
    with kb.store.snapshot() as graph:
        one, other = (
            {(step, end) for step in steps for _, end in graph.pairs(step, [key], 500)}
            for key, steps in graph.steps(graph.node_keys(ids).values()).items()
        )
    return len(one & other) / len(one | other)


def scores(kb, queries):
    shared = [
        shared_facts(kb, id, each.id) for id in queries for each in exploring.similar(kb, id, 5).matches
    ]
    found = [id in [each.id for each in exploring.find(kb, text, 5).matches] for id, text in queries.items()]
    return {"similar": round(mean(shared), 3), "find": round(mean(found), 3)}


def seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return round(time.process_time() - started, 3)


def build(kb):
    return {"index_s": seconds(exploring.build_index, kb), "embedding_s": seconds(exploring.embed, kb)}


def catch_up(kb):
    with kb.store.snapshot() as graph:
        return {f"{part.name}_s": seconds(part.get, kb.store, graph) for part in (INDEX, EMBEDDING)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kb")
    parser.add_argument("--entities", type=int, default=50)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        KnowledgeBase(shutil.copytree(arguments.kb, f"{folder}/kb")) as kb,
    ):
        queries, triples = chosen(kb, arguments.entities)
        write_triples(kb, triples, "remove")
        build(kb)
        catch_up(kb)  # reads the arrays, as a server has done
        write_triples(kb, triples, "add")
        print(json.dumps({"triples": len(triples), "caught up": catch_up(kb) | scores(kb, queries)}))
        print(json.dumps({"built again": build(kb) | scores(kb, queries)}))


if __name__ == "__main__":
    main()
