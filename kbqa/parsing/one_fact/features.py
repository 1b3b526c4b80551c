"""What the ranker sees of a reading. No feature depends on which graph or relation it is."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, pairwise
from math import log1p

import numpy as np

from kbqa import names
from kbqa.embedding.word_vectors import Floats
from kbqa.english import content_stems
from kbqa.linking.links import Match
from kbqa.linking.question import Span
from kbqa.parsing.one_fact.paths import stems_of
from kbqa.parsing.one_fact.readings import Reading, Search
from kbqa.store.protocol import NodeKind
from kbqa.values import ValueKind

PRIORS = 2
"""The last columns: the subject's prominence and its fact count, each against its namesakes'."""

_TIME_WORDS = frozenset({"when", "year", "date"})
_NOT_AMOUNTS = frozenset({"do", "does", "did", "is", "are", "was", "were", "can", "to", "come"})
_PREPOSITIONS = frozenset({"in", "at", "from", "by", "with", "for", "to", "of", "on", "and"})
_OTHER_QUESTIONS = frozenset(
    {"where", "wheres", "when", "how", "why", "which", "from", "by", "in", "did", "does"}
)
_ONE_HOT = [[float(row == column) for column in Match] for row in Match]


class _Mention:
    """What holds for every reading of one mention."""

    def __init__(self, search: Search, span: Span) -> None:
        question, content = search.question, search.question.content
        self.others = content.copy()
        self.own = {self.others.pop(at) for at in span.places if at in content}
        self.rest = set(self.others.values())
        self.focus = content.get(question.asked_noun(span), "")
        # A plural, as in "Jordan rivers", speaks of the answers instead of the subject's type.
        self.beside = [
            content[at] for at in question.beside(span) if at in content and question.words[at][-1] != "s"
        ]
        self.is_inside_name = search.longer_name(span) is not None
        self.log_chance = search.log_chance(span)
        self.length = min(span.length, 5) / 3
        self.has_capital = not question.capitals.isdisjoint(span.places)
        self.is_tagged = search.pruning == "focused" and span.overlaps(question.likeliest[0])
        self.prominence, self.closest, self.is_typed = 0, Match.TYPO, False
        self.facts: dict[str, list[int]] = {}
        """By a path's name, the fact count of each namesake that has it."""
        self.word_vectors: Floats | None = None
        self.of_path: dict[int, list[float]] = {}


class Features:
    """The features of one question's readings."""

    def __init__(self, search: Search, readings: Sequence[Reading]) -> None:
        self.search = search
        question = search.question
        words = question.words
        self.content, self.capitalised = question.content, question.capitals
        self.tagged = question.likeliest[0]
        self._tagged_places = set(self.tagged.places)
        self._details = search.details({reading.query.anchors[0] for reading in readings})
        self._subject_stems: dict[int, tuple[frozenset[str], frozenset[str]]] = {}
        self._wants_time = not _TIME_WORDS.isdisjoint(words)
        self._wants_amount = "how" in words and any(
            a == "how" and b not in _NOT_AMOUNTS for a, b in pairwise(words)
        )
        self._asks_who_or_what = _OTHER_QUESTIONS.isdisjoint(words)
        self._mentions = {span: _Mention(search, span) for span in search.mentions}
        self._best_log_chance = self._mentions[search.mentions[0]].log_chance
        scores = zip(*[(each.gru, each.transformer, each.joined) for each in readings], strict=True)
        self._best_gru, self._best_transformer, self._best_joined = map(max, scores)
        self._focus_found = False
        for reading in readings:
            link, mention = reading.link, self._mentions[reading.link.span]
            mention.prominence = max(mention.prominence, link.prominence)
            mention.closest = min(mention.closest, link.match)
            node = reading.query.anchors[0]
            if node not in self._subject_stems:
                self._subject_stems[node] = self._stems(node, link.name)
            mention.is_typed |= not self._subject_stems[node][0].isdisjoint(mention.beside)
            mention.facts.setdefault(reading.profile.name, []).append(reading.facts)
            self._focus_found |= _has_focus(reading, mention)
        self._readings = readings  # kept, so that no other takes the id of one
        self._rows = {id(reading): self._row(reading) for reading in readings}

    @cached_property
    def matrix(self) -> Floats:
        return np.fromiter(chain.from_iterable(self._rows.values()), np.float32).reshape(len(self._rows), -1)

    def row(self, reading: Reading) -> list[float]:
        """Of one of the readings, or of one that has gained qualifiers since."""
        return self._rows.get(id(reading)) or self._row(reading)

    def _row(self, reading: Reading) -> list[float]:
        mention = self._mentions[reading.link.span]
        # Namesakes share these. A profile holds arrays, so it has no hash.
        of_path = mention.of_path.get(id(reading.profile))
        if of_path is None:
            of_path = mention.of_path[id(reading.profile)] = [
                *self._of_networks(reading),
                *self._of_wording(reading, mention),
                *self._likeness(reading, mention),
            ]
        return [
            *self._of_mention(reading, mention),
            *of_path,
            *self._of_answer(reading, mention),
            *self._of_subject(reading, mention),
            log1p(reading.link.prominence) - log1p(mention.prominence),
            log1p(reading.facts) - log1p(max(mention.facts[reading.profile.name])),
        ]

    def has_label_word(self, reading: Reading) -> bool:
        return not reading.profile.label_stems.isdisjoint(self.content.values())

    def has_description(self, reading: Reading) -> bool:
        return bool((details := self._details[reading.query.anchors[0]]) and details.description)

    def unexplained(self, reading: Reading) -> list[int]:
        """The places of the words that are neither the mention, nor the path's, nor said of the subject."""
        said, (types, description) = reading.profile.stems, self._subject_stems[reading.query.anchors[0]]
        return [
            at
            for at, each in self._mentions[reading.link.span].others.items()
            if not (each in said or each in types or each in description or at in reading.explained)
        ]

    def _of_mention(self, reading: Reading, mention: _Mention) -> list[float]:
        link, span, words = reading.link, reading.link.span, self.search.question.words
        unexplained = self.unexplained(reading)
        cut_short = mention.is_tagged and not self._tagged_places.isdisjoint(unexplained)
        log_chance = mention.log_chance
        context = reading.context
        if (context.type_beside or context.neighbour_follows) and self.tagged.holds(span) and not cut_short:
            # The tagger took "Lake Orra" or "Orra, Norland" for one name, and the graph explains it all.
            log_chance = self.search.log_chance(self.tagged)
        strangers = self.capitalised.intersection(unexplained)
        return [
            max(log_chance, -15) / 5,
            min(log_chance - self._best_log_chance, 0) / 3,
            mention.length,
            mention.is_inside_name,
            *_ONE_HOT[link.match],
            link.match >= Match.PART > mention.closest,
            link.share,
            link.kind == NodeKind.VALUE,
            not mention.own,
            not mention.own.isdisjoint(reading.profile.label_stems),
            mention.has_capital,
            span.start - 1 in strangers or span.stop in strangers,
            bool(strangers) and any(words[at - 1] in _PREPOSITIONS for at in strangers),
            cut_short,
            min(len(unexplained), 5) / 2,
        ]

    def _of_networks(self, reading: Reading) -> list[float]:
        known = reading.profile.known_index >= 0
        return [
            3 * reading.gru,
            3 * reading.transformer,
            5 * (reading.transformer - reading.understanding.strongest.bar),
            5 * (reading.gru - self._best_gru),
            5 * (reading.transformer - self._best_transformer),
            max(reading.joined - self._best_joined, -20) / 5,
            reading.understanding.transformer is None,
            known,
            known and reading.by_id / 4 + 2,
        ]

    def _of_wording(self, reading: Reading, mention: _Mention) -> list[float]:
        profile, rest, has_focus = reading.profile, mention.rest, _has_focus(reading, mention)
        share, hits = max([((n := len(stems & rest)) / (len(stems) or 1), n) for stems in profile.wordings])
        return [
            share,
            min(hits, 3),
            share == 1,
            not rest,
            not rest.isdisjoint(profile.target_type),
            not rest.isdisjoint(profile.source_type),
            has_focus,
            self._focus_found and not has_focus,
        ]

    def _likeness(self, reading: Reading, mention: _Mention) -> list[float]:
        """How near any other word comes to the path's label, and to what it leads to."""
        if not mention.others or reading.understanding.transformer is None:
            return [0, 0]
        if mention.word_vectors is None:
            meaning, question = self.search.paths.networks.words.word_meaning, self.search.question
            mention.word_vectors = np.array([meaning(question.ids_of_word(at)) for at in mention.others])
        of_label, of_target = mention.word_vectors.dot(reading.profile.topics).T.tolist()
        return [3 * max(of_label), 3 * max(of_target)]

    def _of_answer(self, reading: Reading, mention: _Mention) -> list[float]:
        is_bare = self._asks_who_or_what and not mention.others
        path, kind = reading.query.path, reading.profile.target_kind
        is_time, is_number = kind >= ValueKind.YEAR, kind == ValueKind.NUMBER
        return [
            not path,
            not path and is_bare,
            bool(path) and is_bare,
            len(path) > 1,
            # A reversed step that is known by id stands in for a forward one.
            bool(path)
            and not path[-1].forward
            and reading.link.kind != NodeKind.VALUE
            and reading.profile.known_index < 0,
            reading.profile.gives_type,
            self._wants_time and is_time,
            self._wants_time and not is_time,
            is_time and not self._wants_time,
            self._wants_amount and is_number,
            self._wants_amount and not is_number,
            is_number and not self._wants_amount,
        ]

    def _of_subject(self, reading: Reading, mention: _Mention) -> list[float]:
        rest, (types, description) = mention.rest, self._subject_stems[reading.query.anchors[0]]
        beside = not types.isdisjoint(mention.beside)
        return [
            not rest.isdisjoint(types),
            beside,
            not beside and mention.is_typed,
            min(len(rest & description), 2),
            len(mention.facts[reading.profile.name]) > 1 and self._answer_has_word(reading, rest),
            reading.context.has_neighbour,
            reading.context.neighbour_follows,
        ]

    def _answer_has_word(self, reading: Reading, rest: set[str]) -> bool:
        """Tells namesakes apart: of two with a genre, "what kind of film" means the one with "drama film"."""
        if not rest or not reading.query.path or reading.understanding.transformer is None:
            return False
        found = self.search.run(reading.query, 3).rows
        return any(not rest.isdisjoint(stems_of(each.first.label[:100])) for each in found)

    def _stems(self, node: int, name: str) -> tuple[frozenset[str], frozenset[str]]:
        """Of the subject's types, stated or implied by its relations; and of its description and name."""
        details = self._details[node]
        if details and details.types:
            types = stems_of(" ".join(details.types))
        else:
            types = self.search.paths.implied_types(self.search.steps.get(node, ()))
        description = details.description.text[:300] if details and details.description else ""
        return types, content_stems(names.words(f"{description} {name}"))


def _has_focus(reading: Reading, mention: _Mention) -> bool:
    return mention.focus in reading.profile.target_type or mention.focus in reading.profile.label_stems
