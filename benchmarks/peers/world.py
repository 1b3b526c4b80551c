"""People, films, cities and countries, planted among generated facts so that questions have known answers."""

from collections.abc import Iterator, Sequence

import generate
import numpy as np

from kbqa.names import key_of, words

SHARE = 0.2
"""Of a graph's facts. The others are those of generate.py."""
_FACTS_PER_PERSON = 6.56
_SCHEMA = "http://example.org/"
_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
_XSD = "http://www.w3.org/2001/XMLSchema#"


class World:
    """Each array holds one relation, by the subject's number. Cities, countries and directors are skewed."""

    def __init__(self, facts: int, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        people = int(facts * SHARE / _FACTS_PER_PERSON)
        films, cities, countries = people // 2, max(20, people // 50), min(200, people // 20)
        self.birthplace = generate.skewed(random, cities, people)
        self.nationality = generate.skewed(random, countries, people)
        self.born = np.datetime64("1900-01-01") + random.integers(36_500, size=people)
        self.height = random.normal(172, 10, people).round().astype(int)
        self.director = generate.skewed(random, people, films, flatten=20)
        self.runtime = random.integers(60, 200, films)
        self.country = generate.skewed(random, countries, cities)
        self.population = random.integers(1000, 9_000_000, cities)

        self.other_facts = int(facts * (1 - SHARE))
        self.other_entities = self.other_facts // generate.FACTS_PER_ENTITY
        counts = {"Person": people, "Film": films, "City": cities, "Country": countries}
        all_names, first = _distinct_names(random, sum(counts.values())), 0
        self.names: dict[str, list[str]] = {}
        self._ids: dict[str, list[str]] = {}
        for kind, count in counts.items():
            self.names[kind] = all_names[first : first + count]
            self._ids[kind] = generate.mids(np.arange(count) + self.other_entities + first).to_pylist()
            first += count

    def lines(self) -> Iterator[str]:
        for kind, ids in self._ids.items():
            for id, name in zip(ids, self.names[kind], strict=True):
                yield f"{name_line(id, name)}{id} {_TYPE} <{_SCHEMA}{kind}> .\n"
        for kind, relation, objects in (
            ("Person", "place_of_birth", self._entities("City", self.birthplace)),
            ("Person", "nationality", self._entities("Country", self.nationality)),
            ("Person", "date_of_birth", _values("date", self.born)),
            ("Person", "height", _values("integer", self.height)),
            ("Film", "director", self._entities("Person", self.director)),
            ("Film", "runtime", _values("integer", self.runtime)),
            ("City", "country", self._entities("Country", self.country)),
            ("City", "population", _values("integer", self.population)),
        ):
            for id, object in zip(self._ids[kind], objects, strict=True):
                yield f"{id} <{_SCHEMA}{relation}> {object} .\n"

    def namesake_lines(self, shared_names: Sequence[str], count: int) -> Iterator[str]:
        """Give each name to `count` of the other entities too. They bring their own relations."""
        random = np.random.default_rng(0)
        for name in shared_names:
            others = generate.mids(random.choice(self.other_entities, count, replace=False))
            yield from (name_line(id, name) for id in others.to_pylist())

    def _entities(self, kind: str, numbers: np.ndarray) -> Iterator[str]:
        return (self._ids[kind][number] for number in numbers.tolist())


def name_line(id: str, name: str) -> str:
    return f'{id} <{generate.NAMESPACE}type.object.name> "{name}"@en .\n'


def _values(datatype: str, values: np.ndarray) -> Iterator[str]:
    return (f'"{value}"^^<{_XSD}{datatype}>' for value in values.tolist())


def _distinct_names(random: np.random.Generator, count: int) -> list[str]:
    """Distinct among themselves, so that a question has one meaning. The other entities may share them."""
    drawn = generate.names(random, 2 * count)
    distinct = list({key_of(words(name)): name for name in drawn.to_pylist()}.values())
    return [distinct[place] for place in random.permutation(len(distinct))[:count].tolist()]
