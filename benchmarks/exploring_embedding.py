"""Link prediction by the graph vectors that `kbqa embed` trains, on a seeded 5% that is held back.

    python benchmarks/exploring_embedding.py DATA/webquestions/graph.tsv.gz [--tune]

With --tune the held-back facts stay unread, and a slice of the others is scored instead.
"""

import argparse
import gzip
import json
import time
from collections import defaultdict
from dataclasses import asdict

import numpy as np

from kbqa.embedding.graph_vectors import Recipe, both_ways, train

HELD_BACK, TUNING_FACTS, SPLIT_SEED = 0.05, 2000, 0


def read_facts(path):
    nodes, relations = {}, {}
    with gzip.open(path, "rt") as lines:
        facts = [
            [
                table.setdefault(cell, len(table))
                for table, cell in zip((nodes, relations, nodes), row, strict=True)
            ]
            for row in map(str.split, lines)
        ]
    return np.array(facts), len(nodes), len(relations)


def filtered_ranks(vectors, asked, known):
    """The rank of each end among all nodes, both ways, without the other true ends. Ties count against it."""
    true_ends = defaultdict(list)
    for start, step, end in both_ways(known).tolist():
        true_ends[start, step].append(end)
    walks = both_ways(asked)
    for batch in np.array_split(walks, len(walks) // 500 + 1):
        all_scores = vectors.ends(batch[:, 0], batch[:, 1]) @ vectors.nodes.T
        for (start, step, end), scores in zip(batch.tolist(), all_scores, strict=True):
            own = scores[end]
            scores[true_ends[start, step]] = -np.inf
            yield 1 + np.count_nonzero(~(scores < own))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    parser.add_argument("--tune", action="store_true")
    for name, default in asdict(Recipe()).items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    options = vars(parser.parse_args())
    facts, nodes, relations = read_facts(options.pop("graph"))
    facts = np.random.default_rng(SPLIT_SEED).permutation(facts)
    cut = round(len(facts) * HELD_BACK)
    if options.pop("tune"):
        facts, cut = facts[cut:], TUNING_FACTS
    started, cpu_started = time.perf_counter(), time.process_time()
    vectors = train(facts[cut:], nodes, relations, Recipe(**options))
    seconds = {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - cpu_started}
    ranks = np.fromiter(filtered_ranks(vectors, facts[:cut], facts), float)
    scores = {"mrr": np.mean(1 / ranks), "hits@1": np.mean(ranks <= 1), "hits@10": np.mean(ranks <= 10)}
    print(
        json.dumps(options | {"scored_facts": cut} | {k: round(v, 3) for k, v in (scores | seconds).items()})
    )


if __name__ == "__main__":
    main()
