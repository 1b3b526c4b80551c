"""From a question to its reply."""

from kbqa.answering import reasons
from kbqa.answering.adaptation import stored_shifts
from kbqa.answering.answer_types import with_types
from kbqa.answering.conditions import with_conditions
from kbqa.answering.features import Features
from kbqa.answering.paths import Paths
from kbqa.answering.presenting import Presenter
from kbqa.answering.ranking import Ranking, rank
from kbqa.answering.readings import Reading, Search
from kbqa.errors import QuestionError
from kbqa.linking.links import Pruning
from kbqa.linking.question import Question
from kbqa.models.model import Model
from kbqa.reply import Reply
from kbqa.store.protocol import Snapshot, Step

_MAX_ALTERNATIVES = 5
_MIN_ALTERNATIVE_SHARE = 0.03
_WARMED_RELATIONS = 500


class Answerer:
    """Answers from one snapshot version. What it works out about the graph's relations is kept."""

    def __init__(self, model: Model, graph: Snapshot, paths: Paths | None = None) -> None:
        self.model = model
        self.version = graph.version
        self.paths = paths or Paths(graph, model.networks, stored_shifts(graph, model.networks))

    def warm_up(self, graph: Snapshot) -> None:
        """Encode the commonest relations now, so that the first questions need not."""
        relations = sorted(graph.relations().values(), key=lambda relation: -relation.facts)[
            :_WARMED_RELATIONS
        ]
        self.paths.schema.learn(graph, [relation.key for relation in relations])
        for relation in relations:
            for forward in (True, False):
                self.paths.profile((Step(relation.key, forward),))

    def search(self, question: str, graph: Snapshot, pruning: Pruning = "focused") -> Search:
        return Search(Question(question, self.model.networks), graph, self.paths, pruning)

    def rank(self, search: Search) -> Ranking | None:
        readings = with_types(search, search.readings())
        return rank(readings, Features(search, readings), self.model.ranker) if readings else None

    def reply(
        self,
        question: str,
        graph: Snapshot,
        min_confidence: float,
        limit: int,
        offset: int,
        reading: str | None,
    ) -> Reply:
        search = self.search(question, graph)
        ranking, presenter = self.rank(search), Presenter(search)
        rated = _rated(ranking, self.model) if ranking else []
        if reading is not None:
            rated = _chosen_first(reading, rated, search, presenter)
        if ranking is None:
            return Reply.declined(question, reasons.nothing_named(search))
        confidence, best = rated[0]
        shown = presenter.interpretations([rated[0], *_alternatives(rated)])
        if confidence < min_confidence and reading is None:
            return Reply.declined(question, reasons.too_doubtful(search, ranking, presenter), shown)
        answers, total, sparql = presenter.answers(best.query, limit, offset)
        return Reply(
            question=question,
            answers=answers,
            total=total,
            confidence=shown[0].confidence,
            reason=None,
            sparql=sparql,
            reading=shown[0],
            alternatives=shown[1:],
        )


def _rated(ranking: Ranking, model: Model) -> list[tuple[float, Reading]]:
    """The others' confidence follows the first's, in the ranker's proportions, and all sum to one at most."""
    confidence, (top, best), *others = ranking.confidence(model.calibrator), *ranking.readings
    scale = min(confidence / top, (1 - confidence) / max(1 - top, 1e-9))
    return [(confidence, best), *((chance * scale, reading) for chance, reading in others)]


def _alternatives(rated: list[tuple[float, Reading]]) -> list[tuple[float, Reading]]:
    """Readings that came close, and the same question about a namesake, however obscure."""
    top, best = rated[0]
    return [
        (confidence, other)
        for confidence, other in rated[1:]
        if confidence >= _MIN_ALTERNATIVE_SHARE * top
        or (
            other.query.path == best.query.path
            and other.link.span == best.link.span
            and other.link.share >= best.link.share
        )
    ][:_MAX_ALTERNATIVES]


def _chosen_first(
    id: str, rated: list[tuple[float, Reading]], search: Search, presenter: Presenter
) -> list[tuple[float, Reading]]:
    for at, (confidence, reading) in enumerate(rated):
        if presenter.reading_id(reading.query) == id:
            return [(confidence, with_conditions(search, reading)), *rated[:at], *rated[at + 1 :]]
    raise QuestionError(
        "This question has no reading with that id. Ask it without one, and take an id from the reply."
    )
