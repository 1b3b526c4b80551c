"""Whether the answers to one question bear its query out for other names too."""

from statistics import median_low

from kbqa.query import tree as t
from kbqa.store.protocol import Snapshot, Step
from kbqa.teaching.expected import Expected
from kbqa.teaching.solving import Solution
from kbqa.teaching.vocabulary import outward_steps


def may_be_luck(solution: Solution, expected: Expected, slots: int) -> bool:
    """Nearly any query gives a no, a 0, or a yes about one thing, so only the model's first choice counts.

    Where a word's meaning is guessed, many give a small count. And one answer, where most things have
    several, does not show whether the word picks among them, as "debut" does among orders.
    """
    query, tally, search = solution.query, solution.tally, solution.search
    is_common = expected.is_nothing or (expected.is_yes_or_no and slots < 2)
    if is_common and isinstance(query, t.Condition | t.Aggregate) and not solution.is_models_first:
        return True
    if isinstance(query, t.Condition) or search.question.content.keys().isdisjoint(
        tally.guessed | tally.left
    ):
        return False
    if isinstance(query, t.Aggregate | t.Arithmetic):
        return expected.is_guessable
    picks = any(isinstance(node, t.Top | t.Select) for node in t.descendants(query))
    is_one = len(expected.answers) == 1 and not picks
    return is_one and any(_leads_to_several(step, search.graph) for step in outward_steps(query))


def _leads_to_several(step: Step, graph: Snapshot) -> bool:
    """From most of a sample of the things that have it."""
    relations = graph.relations([step.relation]).values()
    starts = {pair[not step.forward] for each in relations for pair in each.examples}
    return median_low([each.get(step, 0) for each in graph.steps(starts).values()] or [0]) > 1
