"""A relation's examples are its facts with the lowest draw.

A draw looks random but depends only on the two terms, so the examples do not depend on the order of loads.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from kbqa.store.sorting import Integers

MAX_EXAMPLES = 16
_HASH_BITS = 31
_TOP = (1 << _HASH_BITS) - 1

Example = tuple[int, int, int]
"""A draw, a subject and an object."""


def lowest_draws(pages: Iterable[Sequence[Integers]], relations: int) -> Iterator[tuple[int, list[Example]]]:
    """For each relation, some facts among which are its examples.

    A page has the columns subject, relation and object, and the hashes of the subject and the object.
    """
    bars = np.full(relations, _TOP)
    kept = np.empty((5, 0), np.int64)
    for subjects, keys, objects, subject_hashes, object_hashes in pages:
        draws = (subject_hashes * 1103515245 + object_hashes * 1566083941) % _TOP
        low = np.flatnonzero(draws <= bars[keys])
        kept = np.hstack([kept, [column[low] for column in (keys, draws, subject_hashes, subjects, objects)]])
        _lower(bars, np.sort(kept[0] << _HASH_BITS | kept[1]))
        kept = kept.compress(kept[1] <= bars[kept[0]], axis=1)
    keys, draws, subject_hashes, subjects, objects = kept[:, kept[0].argsort()]
    whole_draws = draws << _HASH_BITS | subject_hashes
    examples = zip(whole_draws.tolist(), subjects.tolist(), objects.tolist(), strict=True)
    return ((key, list(islice(examples, count))) for key, count in Counter(keys.tolist()).items())


def _lower(bars: Integers, ranked: Integers) -> None:
    """Lower each bar to the last draw that its relation has room for. `ranked` packs relations and draws."""
    keys = ranked >> _HASH_BITS
    has_enough = keys[MAX_EXAMPLES - 1 :] == keys[: 1 - MAX_EXAMPLES]
    high = ranked[MAX_EXAMPLES - 1 :][has_enough]
    np.minimum.at(bars, high >> _HASH_BITS, high & _TOP)
