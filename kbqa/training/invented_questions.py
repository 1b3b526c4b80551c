"""Questions on an invented graph: those that it answers, and those that must be declined."""

from collections import Counter
from collections.abc import Callable, Iterator
from random import Random

from kbqa import names
from kbqa.english import EMPTY_WORDS
from kbqa.evaluation.questions import GoldQuestion
from kbqa.query.schema import spelled_out
from kbqa.training.domains import COMMON, VALUE_TYPES, Domain, fill, slots
from kbqa.training.invented_graphs import InventedGraph, Thing
from kbqa.training.loose_names import LooseNames


class QuestionWriter:
    def __init__(self, graph: InventedGraph, other: Domain, random: Random) -> None:
        self._graph, self._other, self._random = graph, other, random
        self._prominence = Counter(thing for facts in graph.facts for pair in facts for thing in pair)
        self._things = list(self._prominence)
        self._entities = [thing for thing in self._things if thing.id]
        self._names = LooseNames(graph, self._things, random)

    def questions(self, count: int) -> Iterator[GoldQuestion]:
        kinds: dict[Callable[[], GoldQuestion | None], int] = {
            self._one_fact: 68,
            self._overview: 4,
            self._two_conditions: 4,
            self._of_a_type: 2,
            self._missing_entity: 6,
            self._missing_fact: 3,
            self._missing_relation: 6,
            self._foreign_relation: 10,
            self._chain: 6,
            self._beyond: 10,
            self._off_topic: 2,
            self._restricted: 1,
        }
        for write in self._random.choices(list(kinds), list(kinds.values()), k=count):
            if question := write():
                yield question

    def _some_side(self) -> tuple[list[str], list[tuple[Thing, Thing]]]:
        """A relation in one direction: its wordings, and its facts from the thing named to the answer."""
        while True:
            number = self._random.randrange(len(self._graph.relations))
            relation, facts = self._graph.relations[number], self._graph.facts[number]
            if facts and self._random.random() < 0.68:
                return relation.ask, facts
            if facts and relation.ask_inverse:
                return relation.ask_inverse, [pair[::-1] for pair in facts]

    def _well_known(self, things: list[Thing]) -> Thing:
        """People ask more often about the things that a graph knows more of."""
        return self._random.choices(things, [self._prominence[thing] for thing in things])[0]

    def _one_fact(self) -> GoldQuestion:
        wordings, facts = self._some_side()
        thing = self._well_known([start for start, _ in facts])
        if thing.type == "date" and self._random.random() < 0.6:
            answers = [answer for start, answer in facts if start.name[:4] == thing.name[:4]]
            return self._gold(self._random.choice(wordings), [thing.name[:4]], answers)
        answers = [answer for start, answer in facts if start == thing]
        return self._gold(self._random.choice(wordings), [self._names.mention(thing, answers)], answers)

    def _overview(self) -> GoldQuestion:
        thing = self._well_known(self._entities)
        return self._gold(
            self._random.choice(COMMON.overview), [self._names.mention(thing, [])], [thing], "overview"
        )

    def _two_conditions(self) -> GoldQuestion | None:
        graph, random = self._graph, self._random
        first, second = random.sample(range(len(graph.relations)), 2)
        wordings, objects = graph.relations[first].ask_inverse, dict(graph.facts[second])
        shared = [(subject, object) for subject, object in graph.facts[first] if subject in objects]
        if not wordings or not shared:
            return None
        subject, object = random.choice(shared)
        other = objects[subject]
        if other.type in ("date", "number") or other.name == object.name:
            return None
        joiner = "in" if other.type in ("year", "city", "country") else f"with {graph.labels[second]}"
        answers = [
            each for each, its in graph.facts[first] if its == object and (each, other) in graph.facts[second]
        ]
        return self._gold(f"{random.choice(wordings)} {joiner} {{}}", [object.name, other.name], answers)

    def _of_a_type(self) -> GoldQuestion | None:
        if self._graph.shape != "typed":
            return None
        type = self._random.choice(self._entities).type
        wording = self._random.choice(COMMON.members)
        members = [thing for thing in self._entities if thing.type == type]
        return self._gold(wording, [self._graph.type_labels[type] + "s"], members)

    def _missing_entity(self) -> GoldQuestion | None:
        """A name made of parts of other names, a numbered sequel, or a stranger."""
        random = self._random
        wordings, facts = self._some_side()
        thing, other = random.choice(facts)[0], random.choice(facts)[0]
        stranger = random.choice(COMMON.surnames)
        name = random.choice(
            (
                f"{thing.name.split()[0]} {other.name.split()[-1]}",
                f"{thing.name.split()[0]} {stranger}",
                f"{random.choice(COMMON.first_names)} {thing.name.split()[-1]}",
                f"{thing.name} {random.choice(('II', '3', 'North', 'Junior'))}",
                f"{random.choice(COMMON.first_names)} {stranger}",
                stranger,
            )
        )
        words = set(names.words(name))
        if thing.type in VALUE_TYPES or any(words <= set(names.words(t.name)) for t in self._things):
            return None
        return self._gold(random.choice(wordings), [name], [])

    def _missing_fact(self) -> GoldQuestion | None:
        wordings, facts = self._some_side()
        have = {start.name for start, _ in facts}
        lacking = [
            thing for thing in self._things if thing.type == facts[0][0].type and thing.name not in have
        ]
        if not lacking or lacking[0].type in ("date", "number", "text"):
            return None
        return self._gold(self._random.choice(wordings), [self._random.choice(lacking).name], [])

    def _missing_relation(self) -> GoldQuestion:
        relation = self._random.choice(self._graph.left_out)
        return self._gold(self._random.choice(relation.ask), [self._filler(relation.subject)], [])

    def _foreign_relation(self) -> GoldQuestion | None:
        """Another domain's question about something of this graph, which may have few facts."""
        relation = self._random.choice(self._other.relations)
        if any(not each.label_stems().isdisjoint(relation.label_stems()) for each in self._graph.relations):
            return None
        like = [thing for thing in self._things if thing.type == relation.subject]
        thing = self._random.choice(like or [each for each in self._things if each.type not in VALUE_TYPES])
        return self._gold(self._random.choice(relation.ask), [thing.name], [])

    def _chain(self) -> GoldQuestion | None:
        """Asks about the answer to another question."""
        graph, random = self._graph, self._random
        first = random.choice(graph.relations)
        label, inner = spelled_out(random.choice(first.labels[:2])), self._filler(first.subject)
        seconds = [each for each in graph.domain.relations if each.subject == first.object]
        if not seconds or label.split()[-1] in EMPTY_WORDS:
            return None
        middle = random.choice((f"the {label} of {inner}", f"{inner}'s {label}"))
        return self._gold(random.choice(random.choice(seconds).ask), [middle], [], "beyond")

    def _beyond(self) -> GoldQuestion:
        wording = self._random.choice(self._graph.domain.beyond)
        return self._gold(wording, [self._filler(slot) for slot in slots(wording)], [], "beyond")

    def _off_topic(self) -> GoldQuestion:
        return self._gold(self._random.choice(self._graph.domain.off_topic), [], [])

    def _restricted(self) -> GoldQuestion:
        wordings, facts = self._some_side()
        wording = f"{self._random.choice(wordings)} {self._random.choice(COMMON.restrictions)}"
        return self._gold(wording, [self._random.choice(facts)[0].name], [], "beyond")

    def _filler(self, slot: str) -> str:
        things = [thing for thing in self._things if thing.type == slot]
        return (
            self._random.choice(things).name if things else self._graph.domain.some_filler(slot, self._random)
        )

    def _gold(
        self, wording: str, fillers: list[str], answers: list[Thing], kind: str | None = None
    ) -> GoldQuestion:
        text = fill(wording, fillers, self._random).text
        text = text.lower() if self._random.random() < 0.35 else text[0].upper() + text[1:]
        return GoldQuestion(question=text, answers=[each.id or each.name for each in answers], kind=kind)
