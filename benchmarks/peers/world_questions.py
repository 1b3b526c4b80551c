"""Seeded questions about a World, with answers computed from its arrays."""

from collections.abc import Callable, Iterable
from itertools import cycle, islice
from random import Random

import numpy as np

from kbqa.evaluation.questions import GoldQuestion
from peers.world import World

NAMESAKES = 57
ONE_FACT_KINDS = ("exact name", "typo", "exact name", f"{NAMESAKES} namesakes")
HARDER_KINDS = ("chain", "conditions", "count", "superlative", "comparison", "yes or no")

Drawn = tuple[str, Iterable[object]]


class Questions:
    """No question is given twice. Anchors are the ends of random facts, so hubs come up most often."""

    def __init__(self, world: World, seed: int = 0) -> None:
        self.shared_names: list[str] = []
        self._world, self._random, self._given = world, Random(seed), set()
        self._people, self._films, self._cities, self._countries = map(np.array, world.names.values())
        # Each serves one one-fact question, so that a crowded name crowds no other question of the mix.
        self._unasked = iter(self._random.sample(range(len(self._people)), len(self._people)))

    def one_fact(self, count: int) -> list[GoldQuestion]:
        return [self._new(kind, self._one_fact) for kind in islice(cycle(ONE_FACT_KINDS), count)]

    def harder(self, count: int) -> list[GoldQuestion]:
        return [self._new(kind, self._harder) for kind in islice(cycle(HARDER_KINDS), count)]

    def _new(self, kind: str, draw: Callable[[str], Drawn]) -> GoldQuestion:
        while True:
            text, found = draw(kind)
            if text not in self._given and (answers := sorted({str(each) for each in found})):
                self._given.add(text)
                return GoldQuestion(question=text, answers=answers, kind=kind)

    def _one_fact(self, kind: str) -> Drawn:
        world, person = self._world, next(self._unasked)
        name = str(self._people[person])
        if kind == "typo":
            name = with_typo(name, self._random)
        elif kind != "exact name":
            self.shared_names.append(name)
        city, country = self._cities[world.birthplace[person]], self._countries[world.nationality[person]]
        wording, answer = self._random.choice(
            [
                ("Where was {} born?", city),
                ("What is the birthplace of {}?", city),
                ("What is {}'s nationality?", country),
                ("When was {} born?", world.born[person]),
                ("How tall is {}?", world.height[person]),
            ]
        )
        return wording.format(name), [answer]

    def _harder(self, kind: str) -> Drawn:
        world, people, cities, pick = self._world, self._people, self._cities, self._random.randrange
        one, other, film = pick(len(people)), pick(len(people)), pick(len(self._films))
        town = self._random.choice([world.birthplace[one], world.birthplace[other]])
        city, country, title = cities[town], self._countries[world.nationality[one]], self._films[film]
        natives, nationals = world.birthplace == town, world.nationality == world.nationality[one]
        inside, director = world.country == world.nationality[one], world.director[film]
        home, year = world.birthplace[director], 1905 + pick(90)
        by_natives, early = natives[world.director], world.born < np.datetime64(f"{year}-01-01")
        elder = [people[a] for a, b in ((one, other), (other, one)) if world.born[a] < world.born[b]]
        choices: dict[str, list[Drawn]] = {
            "chain": [
                (f"Where was the director of {title} born?", [cities[home]]),
                (
                    f"In which country was the director of {title} born?",
                    [self._countries[world.country[home]]],
                ),
                (f"Which films were directed by people born in {city}?", self._films[by_natives]),
            ],
            "conditions": [
                (f"Which people born in {city} have the nationality {country}?", people[natives & nationals]),
                (f"Who was born in {city} and is a national of {country}?", people[natives & nationals]),
            ],
            "count": [
                (f"How many people were born in {city}?", [natives.sum()]),
                (f"How many people have the nationality {country}?", [nationals.sum()]),
                (f"How many films did {people[director]} direct?", [(world.director == director).sum()]),
            ],
            "superlative": [
                (f"Who is the tallest person born in {city}?", people[_top(world.height, natives)]),
                (f"Who is the tallest person from {country}?", people[_top(world.height, nationals)]),
                (
                    f"Which city in {country} has the most inhabitants?",
                    cities[_top(world.population, inside)],
                ),
            ],
            "comparison": [
                (f"Who was born first, {people[one]} or {people[other]}?", elder),
                (f"Which people from {country} were born before {year}?", people[nationals & early]),
            ],
            "yes or no": [
                (f"Was {people[one]} born in {city}?", ["yes" if natives[one] else "no"]),
                (f"Is {city} in {country}?", ["yes" if inside[town] else "no"]),
            ],
        }
        return self._random.choice(choices[kind])


def with_typo(name: str, random: Random) -> str:
    """Two neighbouring letters of the longest word change places."""
    word = max(name.split(), key=len)
    at = random.randrange(1, len(word) - 1)
    return name.replace(word, word[:at] + word[at + 1] + word[at] + word[at + 2 :], 1)


def _top(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    return among & (values == values[among].max(initial=0))
