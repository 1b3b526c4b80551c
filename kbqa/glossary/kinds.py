"""A set whose noun is a value that it tests for, as "big dogs" are pets whose species is dog."""

from typing import NamedTuple

from kbqa.glossary.wordings import tokens_of
from kbqa.linking.links import Match
from kbqa.linking.question import Question, Span
from kbqa.parsing.one_fact.readings import Search
from kbqa.query import tree as t
from kbqa.query.execution import Executor
from kbqa.store.protocol import Step


class Kind(NamedTuple):
    adjective: str
    step: Step
    values: t.Things

    def is_subject_of(self, search: Search, other_types: frozenset[str]) -> bool:
        """Whether the question is about one dog or about "dogs". `other_types` are stems, such as "owner".

        "Big dogs" does not say which cats are big, nor whether a dog's owner is.
        """
        links = [each for own in search.links.values() for each in own if each.match < Match.PART]
        steps = search.graph.steps({node for each in links for node in each.nodes})
        items = {node for node, own in steps.items() if self.step in own}
        values = {node for node, own in steps.items() if self.step.reversed() in own}
        spans = [each.span for each in links if not (items | values).isdisjoint(each.nodes)]
        names = [each.span for each in links if not items.isdisjoint(each.nodes)]
        if not spans or not all(map(Span.overlaps, names, names[1:])):
            return False
        if any(_is_of_other(each, search.question, other_types) for each in spans):
            return False
        if items:
            values.update(search.executor.keys(t.Follow(t.Things((*items,)), (self.step,))).tolist())
        return values <= {*self.values.keys}


def _is_of_other(span: Span, question: Question, types: frozenset[str]) -> bool:
    """As in "clinics that treat dogs", "dog owners" and "Hazel's bowl"."""
    is_owner = question.words[span.stop : span.stop + 1] == ["s"]
    return is_owner or any(stem in types for at, stem in question.content.items() if at <= span.stop)


def kind_in(name: str, condition: t.Condition, executor: Executor) -> Kind | None:
    for test in t.conjuncts(condition):
        match test:
            case t.Compare(t.Comparison.EQUAL, t.Follow(t.This(), (step,)), t.Things() as values):
                labels = (each.label for each in executor.nodes(values.keys).values())
                adjectives = {adjective_in(name, each) for each in labels}
                if len(adjectives) == 1 and (adjective := adjectives.pop()):
                    return Kind(adjective, step, values)
    return None


def adjective_in(name: str, noun: str) -> str:
    """What stands before this noun in the name, if the name ends in it."""
    tokens, own = tokens_of(name), tokens_of(noun).texts
    if not own or tokens.texts[-len(own) :] != own or tokens.texts == own:
        return ""
    return name[: tokens.characters[-len(own)][0]].strip().lower()
