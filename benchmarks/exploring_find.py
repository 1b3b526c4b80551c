"""Recall of `kbqa find` and of BM25 over the same texts, on model-written descriptions of wiki27k entities.

    python benchmarks/exploring_find.py wiki27k.kb [--split tuning]

The index is built anew in that knowledge base.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

from kbqa import KnowledgeBase, exploring, names
from kbqa.exploring.texts import entity_texts

ENTITY = "http://www.wikidata.org/entity/"
SETTINGS = list(product(("lucene", "bm25l"), (0.5, 0.9, 1.5), (0.4, 0.75)))


def tokens(texts):
    folded = [names.fold(text) for text in texts]
    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(folded, stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False)


def bm25_rankings(kb, descriptions):
    with kb.store.snapshot() as graph:
        texts, _ = entity_texts(graph)
        nodes = graph.nodes(texts)
    ids, corpus = [nodes[key].term.text for key in texts], tokens(texts.values())
    for method, k1, b in SETTINGS:
        index = bm25s.BM25(method=method, k1=k1, b=b)
        index.index(corpus, show_progress=False)
        found = index.retrieve(tokens(descriptions), corpus=ids, k=10, show_progress=False)
        yield f"BM25 {method} k1={k1} b={b}", found.documents.tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kb")
    parser.add_argument("--split", choices=["test", "tuning"], default="test")
    options = parser.parse_args()
    lines = (Path(__file__).parent / "exploring_descriptions" / f"{options.split}.tsv").read_text("utf-8")
    wanted, descriptions = zip(*(line.split("\t") for line in lines.splitlines()), strict=True)

    def hits(rankings, top):
        return np.array([ENTITY + id in ranking[:top] for id, ranking in zip(wanted, rankings, strict=True)])

    with KnowledgeBase(options.kb) as kb:
        exploring.build_index(kb)
        started = time.process_time()
        ours = [[match.id for match in exploring.find(kb, text).matches] for text in descriptions]
        print(f"{(time.process_time() - started) / len(ours) * 1000:.0f} ms of CPU a search")
        rivals = dict(bm25_rankings(kb, descriptions))
    for name, rankings in {"kbqa find": ours, **rivals}.items():
        print(f"{name:28} top 1 {hits(rankings, 1).mean():.1%}  top 10 {hits(rankings, 10).mean():.1%}")
    found, best = hits(ours, 10), max((hits(rankings, 10) for rankings in rivals.values()), key=np.sum)
    print(f"In the top 10 of kbqa alone: {sum(found & ~best)}; of the best BM25 alone: {sum(best & ~found)}")


if __name__ == "__main__":
    main()
