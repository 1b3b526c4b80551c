"""Write a seeded N-Triples graph in the shape of FB2M: skewed degrees, 6,701 relations and many namesakes.

    python benchmarks/generate.py /tmp/graph.nt --facts 14000000

There is one named entity for every seven facts, so the file holds 8/7 as many triples as facts.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

NAMESPACE = "http://rdf.freebase.com/ns/"
RELATIONS = 6701
FACTS_PER_ENTITY = 7
_WORDS = 150_000
_CHUNK_ENTITIES = 50_000
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
_MID_DIGITS = np.frombuffer(b"0123456789bcdfghjklmnpqrstvwxyz_", dtype="S1")

Integers = NDArray[np.int64]


def word(number: int) -> str:
    """A pronounceable word. Common words, which have low numbers, are the short ones."""
    number += len(_SYLLABLES)
    syllables = []
    while number:
        number, digit = divmod(number, len(_SYLLABLES))
        syllables.append(_SYLLABLES[digit])
    return "".join(syllables)


def skewed(random: np.random.Generator, size: int, count: int, flatten: float = 1) -> Integers:
    """Numbers below `size` by Zipf's law: n is drawn in proportion to 1 / (n + flatten)."""
    return (flatten * (1 + size / flatten) ** random.random(count) - flatten).astype(np.int64)


def mids(entities: Integers) -> pa.Array:
    scattered = entities * 2_654_435_761 % 32**6  # so that ids do not sort by degree or place in the file
    digits = _MID_DIGITS[scattered[:, None] >> np.arange(0, 30, 5) & 31]
    return _joined(f"<{NAMESPACE}m.0", pa.array(digits.view("S6").ravel()).cast(pa.string()), ">")


@cache
def _vocabulary() -> pa.Array:
    return pa.array([word(number).capitalize() for number in range(_WORDS)])


def names(random: np.random.Generator, count: int) -> pa.Array:
    """Names of one to four words. A fifth come from a shared pool, and one in twenty has an accent."""
    lengths = random.choice([1, 2, 3, 4], count, p=[0.1, 0.5, 0.25, 0.15])
    numbers = skewed(random, _WORDS, 4 * count, flatten=10).reshape(4, count)
    is_shared = random.random(count) < 0.2
    pooled = skewed(random, _WORDS, count, flatten=30)
    numbers[:2, is_shared] = pooled[is_shared], pooled[is_shared] * 7919 % _WORDS
    lengths[is_shared] = 2
    columns = [_vocabulary().take(pa.array(row, mask=lengths <= place)) for place, row in enumerate(numbers)]
    plain = pc.binary_join_element_wise(*columns, " ", null_handling="skip")
    return pc.if_else(random.random(count) < 0.05, pc.replace_substring(plain, "e", "é"), plain)


def chunks(facts: int, seed: int) -> Iterator[pa.Array]:
    """Lines, grouped by subject as in a real dump. A few facts come twice."""
    random = np.random.default_rng(seed)
    entities = max(1, facts // FACTS_PER_ENTITY)
    relations = pa.array(
        [f" <{NAMESPACE}{word(n % 80)}.{word(n % 997)}.{word(n)}_{word(n % 61)}> " for n in range(RELATIONS)]
    )
    for first in range(0, entities, _CHUNK_ENTITIES):
        last = min(entities, first + _CHUNK_ENTITIES)
        count = facts * last // entities - facts * first // entities
        weights = random.lognormal(size=last - first)
        subjects = np.repeat(np.arange(first, last), random.multinomial(count, weights / weights.sum()))
        predicates = skewed(random, RELATIONS, count)
        objects = _objects(random, predicates, entities)
        own = np.arange(first, last)
        fact_lines = _joined(mids(subjects), relations.take(predicates), mids(objects), " .\n")
        labels = names(random, len(own))
        name_lines = _joined(mids(own), f' <{NAMESPACE}type.object.name> "', labels, '"@en .\n')
        order = np.argsort(np.concatenate([own, subjects]), kind="stable")
        yield pa.concat_arrays([name_lines, fact_lines]).take(order)


def _objects(random: np.random.Generator, predicates: Integers, entities: int) -> Integers:
    """Half of the facts point to their relation's own hubs, such as countries; the others point anywhere."""
    count = len(predicates)
    hubs = (skewed(random, entities, count) * 104_729 + predicates * 15_485_863) % entities
    return np.where(random.random(count) < 0.5, hubs, random.integers(entities, size=count))


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def generate(path: Path, facts: int, seed: int = 0) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for lines in chunks(facts, seed):
            file.writelines(lines.to_pylist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("output", type=Path)
    parser.add_argument("--facts", type=int, default=14_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    generate(arguments.output, arguments.facts, arguments.seed)


if __name__ == "__main__":
    main()
