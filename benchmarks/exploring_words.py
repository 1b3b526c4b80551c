"""The shipped word vectors on the analogies of Mikolov et al. (2013), by vector offset.

    python benchmarks/exploring_words.py DATA/vocabulary/analogies.txt

A question is covered if each of its four words is one word piece. The answer is sought among all whole words.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from kbqa.embedding.neighbours import unit
from kbqa.embedding.word_vectors import WordVectors
from kbqa.models.model import SHIPPED


def read_questions(path):
    for line in Path(path).read_text("utf-8").lower().splitlines():
        if line.startswith(":"):
            kind = "syntactic" if line.startswith(": gram") else "semantic"
        else:
            yield kind, line.split()


def count_right(questions, vectors):
    right = 0
    for batch in np.array_split(questions, len(questions) // 500 + 1):
        a, b, c, wanted = batch.T
        scores = (vectors[b] - vectors[a] + vectors[c]) @ vectors.T
        np.put_along_axis(scores, batch[:, :3], -np.inf, axis=1)
        right += np.sum(scores.argmax(axis=1) == wanted)
    return right


def main(path):
    pieces = Tokenizer.from_file(str(SHIPPED / "tokeniser.json")).get_vocab()
    words = sorted(filter(str.isalpha, pieces))
    rows = {word: row for row, word in enumerate(words)}
    vectors = unit(WordVectors.load(SHIPPED / "words.npz")[[pieces[word] for word in words]])
    asked, covered = Counter(), {"semantic": [], "syntactic": []}
    for kind, question in read_questions(path):
        asked[kind] += 1
        if all(word in rows for word in question):
            covered[kind].append([rows[word] for word in question])
    counts = {
        kind: (asked[kind], len(each), count_right(np.array(each), vectors)) for kind, each in covered.items()
    }
    counts["all"] = np.sum(list(counts.values()), axis=0)
    print(f"{len(words):,} whole words")
    for kind, (total, known, right) in counts.items():
        print(
            f"{kind:10} {total:6,} questions, {known / total:.1%} covered, {right / known:.1%} of those right"
        )


if __name__ == "__main__":
    main(sys.argv[1])
