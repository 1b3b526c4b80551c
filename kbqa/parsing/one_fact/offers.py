"""The paths that one mention's links offer, less those that the question's grammar rules out."""

from collections import Counter
from collections.abc import Mapping
from operator import itemgetter

from kbqa import english
from kbqa.linking.codes import is_idle_key
from kbqa.linking.links import Link, Match
from kbqa.linking.question import Question, Span
from kbqa.parsing.one_fact.direction import against_word_order
from kbqa.parsing.one_fact.paths import Paths
from kbqa.query.schema import Profile, Schema
from kbqa.query.tree import Path
from kbqa.store.protocol import NodeKind, Snapshot, Step
from kbqa.values import ValueKind

Offers = dict[Path, list[tuple[Link, int]]]
"""For each path, the links that have it, with their fact counts. The empty path is the overview."""


def offers_of(
    steps: Mapping[Link, Mapping[Step, int]], question: Question, graph: Snapshot, paths: Paths
) -> Offers:
    schema, span = paths.schema, next(iter(steps)).span
    by_step, profiles = links_by_step(steps), schema.profiles
    schema.learn(graph, [*map(itemgetter(0), by_step)])
    noun, done = question.owned_noun(span), question.done_verb(span)
    owned = [noun, *english.singulars(noun)] if noun else []
    rest = question.words[: span.start] + question.words[span.stop :]
    offers: Offers = {}
    turned = against_word_order(by_step, span, question, paths)
    if not paths.type_steps.isdisjoint(by_step) and _only_names(span, question):
        turned.update(paths.implied.to_subclasses)  # "the animals" are members, and no classes
    for step, offer in by_step.items():
        profile = profiles[step.relation]
        if not (
            (profile.echoes_name and not english.speaks_of_names(paths.label_stems(step), rest))
            or step in turned
            or (profile.is_identifier and is_idle_key(profile, question))
            or (owned and _points_away(step, profile, owned))
            or (done and _leads_to_doer(step, profile, done))
        ):
            offers[step,] = offer
    if not schema.to_mediators.isdisjoint(by_step):
        offers = _without_detours(crossing_mediators(offers, graph, schema), schema)
    # "Who is Canadian" is not about Canada.
    if things := [(link, 1) for link in steps if link.kind != NodeKind.VALUE and link.match != Match.DEMONYM]:
        offers[()] = things
    return offers


def links_by_step(steps: Mapping[Link, Mapping[Step, int]]) -> dict[Step, list[tuple[Link, int]]]:
    by_step: dict[Step, list[tuple[Link, int]]] = {}
    for link, counts in steps.items():
        for step, count in counts.items():
            by_step.setdefault(step, []).append((link, count))
    return by_step


def _without_detours(offers: Offers, schema: Schema) -> Offers:
    """A department's employees are its own, and not those that a table of past jobs joins to it."""
    starts = {path: (schema.labels(path)[0], schema.target(path[-1]).noun) for path in offers}
    direct = {start for path, start in starts.items() if len(path) == 1 and start[1] and not path[0].forward}
    return {path: offer for path, offer in offers.items() if len(path) == 1 or starts[path] not in direct}


def _only_names(mention: Span, question: Question) -> bool:
    """Unlike "the kinds of animals"."""
    return question.content.keys() <= {*mention.places} and "of" not in question.words


def _points_away(step: Step, profile: Profile, owned: list[str]) -> bool:
    """X's father is at the end of a "father" fact of X, and at the start of a "father of" fact."""
    label = profile.wordings[0]
    noun = label.removesuffix(" of")
    is_named = noun.rpartition(" ")[2] in owned or noun.replace(" ", "") in owned  # "sub class"
    is_of_value = not step.forward and profile.objects.kind is not ValueKind.THING  # "a salary of 900"
    return is_named and not (profile.is_symmetric or is_of_value) and step.forward == label.endswith(" of")


def _leads_to_doer(step: Step, profile: Profile, verb: str) -> bool:
    """In "who does X manage", X is the manager, so the answer is not X's "manager" or "managed by"."""
    label = profile.wordings[0]
    word = label.removesuffix(" by")
    names_doer = label.endswith((" by", "er", "or")) and label != verb and " " not in word
    return (
        step.forward and names_doer and not profile.is_symmetric and english.stem(word) == english.stem(verb)
    )


def crossing_mediators(offers: Offers, graph: Snapshot, schema: Schema) -> Offers:
    """With the paths that go on from a mediator, and without those that can only end at one."""
    crossings = [
        (link, step)
        for (step,), offer in offers.items()
        if schema.reaches_mediators(step)
        for link, _ in offer
    ]
    beyond = graph.steps_beyond([(node, step) for link, step in crossings for node in link.nodes])
    longer: Offers = {}
    for link, step in crossings:
        onward: Counter[Step] = Counter()
        for node in link.nodes:
            onward.update(beyond.get((node, step), {}))
        for second, count in onward.items():
            longer.setdefault((step, second), []).append((link, count))
    schema.learn(graph, {path[-1].relation for path in longer})
    direct = {path: offer for path, offer in offers.items() if schema.target(path[0]).can_answer}
    # Wikidata's direct claims repeat its statements, less the deprecated and outranked ones.
    labels = {schema.labels(path) for path in direct}
    return direct | {
        path: offer
        for path, offer in longer.items()
        if schema.target(path[-1]).can_answer and schema.labels(path) not in labels
    }
