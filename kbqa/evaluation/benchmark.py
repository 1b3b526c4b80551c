"""Scores a model on SimpleQuestions, end to end and part by part."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from statistics import quantiles
from time import perf_counter
from typing import Literal

from pydantic import BaseModel, Field

from kbqa.answering.answerer import Answerer
from kbqa.errors import InputError, QuestionError
from kbqa.evaluation.components import RelationChooser, mention_hits
from kbqa.evaluation.simplequestions import NAME_FORMAT, Question, SimpleQuestions
from kbqa.knowledge_base import KnowledgeBase
from kbqa.linking.links import Pruning
from kbqa.models.runtime import Networks
from kbqa.progress import track
from kbqa.store.protocol import GraphInfo, Snapshot
from kbqa.vocabulary import Role, role_of

Outcome = Literal[
    "right",
    "fact not in the graph",
    "subject not linked",
    "wrong mention",
    "wrong relation",
    "namesake with the same relation",
    "wrong relation and namesake",
]

_TIMED_QUESTIONS = 2000
_Z = 1.96


class Share(BaseModel):
    share: float
    low: float
    high: float = Field(description="With `low`, the 95% Wilson interval.")
    questions: int


class Latency(BaseModel):
    """Of a whole warm `ask`, reply included, on one thread and with focused pruning."""

    median_ms: float
    p95_ms: float
    p99_ms: float
    questions: int


class BenchmarkReport(BaseModel):
    split: str
    graph: str
    comparable: bool = Field(description="Whether the end-to-end figure may be set beside published ones.")
    graph_info: GraphInfo
    pruning: Pruning
    accuracy: Share = Field(description="Both the subject and the relation are right.")
    reachable: Share = Field(description="The right pair was among the candidates.")
    mean_candidates: float
    errors: dict[str, int]
    unnamed_subjects: dict[str, int] = Field(
        description="The gold subjects that have no name, and so cannot be found, with their questions."
    )
    replaced_ids: int = Field(description="How many ids were replaced, in the graph and the questions.")
    mention_f1: Share | None
    relation_top_1: Share
    relation_in_pools: Share | None
    latency: Latency
    memory_network: Share | None = Field(default=None, description="The baseline's accuracy, if it was run.")


def run_benchmark(
    data: SimpleQuestions, kb: KnowledgeBase, graph_name: str, split: str, pruning: Pruning
) -> BenchmarkReport:
    questions = data.questions(split)
    with kb.store.snapshot() as graph:
        unnamed = _unnamed_subjects(questions, graph)
        if sum(unnamed.values()) == len(questions):
            raise InputError(f"{data.names()} names no subject of the {split} questions. {NAME_FORMAT}")
        answerer, info = kb.answerer(graph), graph.info()
        judged = [_judge(each, answerer, graph, pruning) for each in track(questions, "End to end")]
        relations = data.all_relations() or [relation.id for relation in graph.relations().values()]
    outcomes = Counter(outcome for outcome, _ in judged)
    networks: Networks = answerer.model.networks
    chooser, tagged, pools = RelationChooser(networks, relations), data.tagged(split), data.pools(split)
    unreachable = ("fact not in the graph", "subject not linked")
    return BenchmarkReport(
        split=split,
        graph=graph_name,
        comparable=graph_name != "reduced",
        graph_info=info,
        pruning=pruning,
        accuracy=share_of([outcome == "right" for outcome, _ in judged]),
        reachable=share_of([outcome not in unreachable for outcome, _ in judged]),
        mean_candidates=sum(candidates for _, candidates in judged) / len(judged),
        errors={outcome: count for outcome, count in outcomes.most_common() if outcome != "right"},
        unnamed_subjects=unnamed,
        replaced_ids=len(data.replacements),
        mention_f1=share_of(mention_hits(networks, track(tagged, "Mentions"))) if tagged else None,
        relation_top_1=share_of(chooser.hits_among_all(track(questions, "Relations"))),
        relation_in_pools=share_of(chooser.hits_in_pools(track(pools, "Relation pools"))) if pools else None,
        latency=_latency(kb, questions[:_TIMED_QUESTIONS]),
    )


def share_of(hits: Sequence[bool]) -> Share:
    count, share = len(hits), sum(hits) / len(hits)
    centre = share + _Z**2 / (2 * count)
    reach = _Z * sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return Share(share=share, low=(centre - reach) / scale, high=(centre + reach) / scale, questions=count)


def _unnamed_subjects(questions: Sequence[Question], graph: Snapshot) -> dict[str, int]:
    subjects = Counter(each.subject for each in questions)
    named = {id for id, relation, _ in graph.notes(subjects) if role_of(relation) in (Role.NAME, Role.ALIAS)}
    return {id: count for id, count in subjects.most_common() if id not in named}


def _judge(gold: Question, answerer: Answerer, graph: Snapshot, pruning: Pruning) -> tuple[Outcome, int]:
    """What became of the question, and how many subject and path pairs were scored for it."""
    search = answerer.search(gold.text, graph, pruning)
    ranking, subject = answerer.one_fact(search), graph.node_keys([gold.subject]).get(gold.subject)
    offers = [
        (span, subject in link.nodes and search.paths.profile(path).name == gold.relation)
        for span in search.mentions
        for path, links in search.paths_from(search.links[span]).items()
        for link, _ in links
    ]
    right_spans = [span for span, is_right in offers if is_right]
    if ranking is None or not right_spans:
        steps = graph.steps([subject]).get(subject, {}) if subject is not None else {}
        has = graph.relations([step.relation for step in steps if step.forward]).values()
        in_graph = any(relation.id == gold.relation for relation in has)
        return "subject not linked" if in_graph else "fact not in the graph", len(offers)
    best = ranking.best
    same_relation = best.profile.name == gold.relation
    if subject in best.query.anchors:
        return "right" if same_relation else "wrong relation", len(offers)
    if best.link.span not in right_spans:
        return "wrong mention", len(offers)
    return "namesake with the same relation" if same_relation else "wrong relation and namesake", len(offers)


def _latency(kb: KnowledgeBase, questions: Sequence[Question]) -> Latency:
    """Nothing about a question is cached, so asking again only finds the graph's relations encoded."""
    times = []
    for question in questions:
        start = perf_counter()
        try:
            kb.ask(question.text, min_confidence=0)
        except QuestionError:
            continue
        times.append(1000 * (perf_counter() - start))
    cuts = quantiles(times * 2, n=100, method="inclusive")
    return Latency(median_ms=cuts[49], p95_ms=cuts[94], p99_ms=cuts[98], questions=len(times))
