"""Names as people type them: in part, with a typo, or with a word that tells namesakes apart."""

from random import Random
from string import ascii_lowercase

from kbqa import names
from kbqa.training.domains import VALUE_TYPES
from kbqa.training.invented_graphs import InventedGraph, Thing

_DEMONYMS = {
    "France": "French",
    "Germany": "German",
    "Italy": "Italian",
    "Japan": "Japanese",
    "Spain": "Spanish",
}


class LooseNames:
    def __init__(self, graph: InventedGraph, things: list[Thing], random: Random) -> None:
        self._graph, self._things, self._random = graph, things, random

    def mention(self, thing: Thing, answers: list[Thing]) -> str:
        random, name = self._random, thing.name
        words = name.split()
        has_namesake = sum(each.name == name for each in self._things if each.id) > 1
        if thing.id and random.random() < (0.7 if has_namesake else 0.05):
            return self._told_apart(thing, answers)
        if name in _DEMONYMS and random.random() < 0.3:
            return _DEMONYMS[name]
        if thing.type in VALUE_TYPES or random.random() < 0.7:
            return name
        loose = [_mistyped(name, random), " ".join(names.words(name))]
        if thing.type == "person":
            loose += [words[-1], words[-1], f"{name[0]}. {words[-1]}"]
        elif len(words) > 1:
            rare = [
                w for w in words if len(w) > 3 and sum(w in each.name.split() for each in self._things) == 1
            ]
            loose += [
                *rare[:1],
                *rare[:1],
                *([" ".join(words[:2])] if len(words) > 2 and words[1] in rare else []),
            ]
        elif thing.type == "text" and not name.endswith("s"):
            loose.append(f"{name}s")
        return random.choice(loose)

    def _told_apart(self, thing: Thing, answers: list[Thing]) -> str:
        places = [
            object.name
            for facts in self._graph.facts
            for subject, object in facts
            if subject == thing and object.type in ("city", "country") and object not in answers
        ]
        if places and self._random.random() < 0.6:
            return f"{thing.name}{self._random.choice((',', ' in'))} {self._random.choice(places)}"
        label, name = self._graph.type_labels[thing.type], thing.name
        forms = (f"the {label} {name}", f"the {name} {label}", f"the {label} of {name}", f"{label} {name}")
        return self._random.choice(forms)


def _mistyped(name: str, random: Random) -> str:
    places = [at for at in range(1, len(name) - 2) if name[at - 1 : at + 3].isalpha()]
    if not places:
        return name
    at = random.choice(places)
    slip = random.choice(("", name[at] * 2, random.choice(ascii_lowercase)))
    return random.choice(
        (name[:at] + slip + name[at + 1 :], name[:at] + name[at + 1] + name[at] + name[at + 2 :])
    )
