"""The texts that a follow-up may stand for, by the context that the last reply carried.

The parser reads it after the questions before it. A pronoun or a lone name can also be filled in, which
keeps the very thing that was meant. The ranker's confidence chooses among these.
"""

import base64
import re
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import TypeAdapter

from kbqa import names
from kbqa.english import content_words, singulars
from kbqa.errors import BadContext, Unanswerable
from kbqa.limits import MAX_CONTEXT_LENGTH, MAX_QUESTION_LENGTH
from kbqa.linking.links import Link, Match
from kbqa.linking.question import Question, Span
from kbqa.messages import either
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.one_fact.readings import Search
from kbqa.reply import Item, item_of
from kbqa.store.protocol import NodeKind, Snapshot

_MAX_REFERENTS = 20
_MAX_NAME_LENGTH = 80
_EARLIER_READ = 2
_LIKELY_NAME = -2.0
_FILLER = re.compile(r"^\W*(?:(?:and|so|then|ok|okay|also|now)\b\W*)+", re.IGNORECASE)
_ELLIPSIS = re.compile(r"(?:(?:what|how) about|same for)\s+", re.IGNORECASE)
_PREPOSITION = re.compile(r"(?:in|for|of|at|on|from)\s+", re.IGNORECASE)
_WHOLE = re.compile(
    r"(?:who|what|which|where|when|how|why|is|are|was|were|do|does|did|has|have)\b", re.IGNORECASE
)
_PRONOUN = re.compile(
    r"\b(?:(?P<owner>his|its|their|her(?= (?!in\b|to\b|at\b|on\b|for\b)\w))|he|she|him|her|it|they|them"
    r"|(?:that|this) one|(?<!are )(?<!is )(?<!were )(?<!was )(?P<place>there)(?=\W*$))\b",
    re.IGNORECASE,
)
_OTHERS = re.compile(r"\b(?:else|other|others)\b", re.IGNORECASE)
_THOSE = re.compile(r"\b(?:those|these|ones)\b", re.IGNORECASE)
_CONTINUES = re.compile(r"(?:only|just|but|by|per|sorted|ordered|without|except|excluding)\b", re.IGNORECASE)
_PLURAL, _PERSONAL = ("they", "them", "their"), ("he", "him", "his", "she", "her")
_WRONG_SEX = {"female": ("he", "him", "his", "it", "its"), "male": ("she", "her", "it", "its")}

_Things = tuple[str, list[str]]
"""The first one's label, and the ids of all. Values have no ids, and are linked by the label."""


class _Context(NamedTuple):
    question: str
    mentions: list[tuple[int, int]]
    subject: _Things | None
    answers: _Things | None
    has_many_answers: bool
    digest: int = 0
    """Of what the query spoke of and what it gave."""


_CODEC = TypeAdapter(_Context)


class Referent(NamedTuple):
    """What a pronoun stands for, and the characters where its name now stands."""

    start: int
    name: str
    nodes: tuple[int, ...]

    def link(self, question: Question, graph: Snapshot) -> Link | None:
        span = question.span_at(self.start, self.start + len(self.name))
        if not (self.nodes and span.length):
            return None
        first = graph.nodes(self.nodes[:1])[self.nodes[0]]
        return Link(span, self.nodes, first.kind, self.name, Match.NAME, first.prominence)


def context_of(
    question: Question,
    spans: Sequence[Span],
    subjects: Sequence[Item],
    answers: Sequence[Item],
    total: int,
    digest: int = 0,
) -> str | None:
    mentions = list(map(question.characters, spans))
    are_all = len(answers) == total <= _MAX_REFERENTS
    for kept in (_things(answers) if are_all else None, None):
        context = _Context(question.text, mentions, _things(subjects), kept, total > 1, digest)
        packed = base64.urlsafe_b64encode(_CODEC.dump_json(context)).decode()
        if len(packed) <= MAX_CONTEXT_LENGTH:
            return packed
    return None


def changes_nothing(text: str, packed: str | None, digest: int) -> bool:
    """Then the parser passed over the follow-up, unless that only asks for "them" again."""
    _, follows, own = text.rpartition(FOLLOWS)
    return bool(follows and packed and _unpacked(packed).digest == digest and not _PRONOUN.search(own))


def after_no_reading(search: Search, packed: str | None) -> str | None:
    """The context after a question that got none of its own. If it names something, that is now the topic."""
    question, context = search.question, _unpacked(packed) if packed else None
    things = (
        each
        for span in search.mentions
        for each in search.links[span]
        if each.kind is not NodeKind.VALUE and not search.is_type(each)
        if span.start in question.capitals
        or (each.match < Match.PART and question.log_chance(span) > _LIKELY_NAME)
    )
    if (link := next(things, None)) is None:
        return packed
    subjects = [*map(item_of, search.executor.nodes(link.nodes[:_MAX_REFERENTS]).values())]
    is_topic = context and context.subject and context.subject[0] == subjects[0].label[:_MAX_NAME_LENGTH]
    return (
        packed if is_topic else context_of(question, [link.span], subjects * (link.match < Match.TYPO), [], 0)
    )


Meaning = tuple[str, Referent | None]


def meanings(question: str, packed: str | None, graph: Snapshot) -> list[Meaning]:
    """The likeliest first."""
    question = question.replace(FOLLOWS, " / ")
    if not packed:
        if (person := _person(question, graph)) and not content_words(question[: person.start()]):
            raise Unanswerable(unclear(person[0]))
        return [(question, None)]
    context, text = _unpacked(packed), _FILLER.sub("", question).strip()
    joined, ellipsis = _after_earlier(question, context, graph), _ELLIPSIS.match(text)
    rest = text[ellipsis.end() if ellipsis else 0 :]
    if pronoun := _pronoun(rest, graph):
        word = pronoun[0].lower()
        found = [*filter(None, (_resolved(rest, pronoun, each, graph) for each in _referents(word, context)))]
        if word == "them" or _OTHERS.search(rest):
            return [joined, *found]
        if word in _PERSONAL and not found:
            raise Unanswerable(unclear(pronoun[0]))
        return found if word in _PERSONAL else [*found, joined]
    if not ellipsis and (_WHOLE.match(text) or not text):
        is_of_earlier = _OTHERS.search(text) or _THOSE.search(text)
        return [joined] if is_of_earlier else [(text or question, None), *[joined] * (len(text.split()) < 3)]
    if not ellipsis and text == question.strip():
        return [joined] if _CONTINUES.match(text) or _THOSE.search(text) else [(text, None), joined]
    return [*_completed(rest.rstrip("?. "), context, graph), joined]


def dangling_pronoun(text: str, graph: Snapshot) -> str:
    """One for a person, in a question that follows none."""
    found = None if FOLLOWS in text else _person(text, graph)
    return found[0] if found else ""


def unclear(pronoun: str) -> str:
    return f'It is not clear who or what "{pronoun}" stands for. Ask again with the name.'


def _after_earlier(question: str, context: _Context, graph: Snapshot) -> Meaning:
    """The earlier subject stays the namesake that it was."""
    earlier = context.question.split(FOLLOWS)
    text, referent = FOLLOWS.join([*earlier[-_EARLIER_READ:], question]), None
    if context.subject and context.mentions and len(earlier) <= _EARLIER_READ:
        start, end = context.mentions[0]
        referent = Referent(start, text[start:end], tuple(graph.node_keys(context.subject[1]).values()))
    return text, referent


def _completed(new: str, context: _Context, graph: Snapshot) -> list[Meaning]:
    """The last question about another name, or another question about its subject."""
    name = new[found.end() :] if (found := _PREPOSITION.match(new)) else new
    swapped: list[Meaning] = [
        (context.question[:start] + name + context.question[end:], None) for start, end in context.mentions
    ]
    asked = f"{new} of it"
    about = context.subject and _resolved(asked, [*_PRONOUN.finditer(asked)][-1], context.subject, graph)
    others = [about] if about else []
    return [*swapped[:3], *others] if _may_be_name(name, graph) else [*others, *swapped[:3]]


def _may_be_name(text: str, graph: Snapshot) -> bool:
    if not text.islower() or any(map(str.isdigit, text)):
        return True
    *words, last = content_words(text) or [""]
    return any(graph.named({names.key_of([*words, each]) for each in (last, *singulars(last))}).values())


def _things(items: Sequence[Item]) -> _Things | None:
    ids = [item.id for item in items if item.id]
    if not items or (not ids and len(items) > 1):
        return None
    return items[0].label[:_MAX_NAME_LENGTH], ids


def _unpacked(packed: str) -> _Context:
    try:
        context = (
            _CODEC.validate_json(base64.urlsafe_b64decode(packed))
            if len(packed) <= MAX_CONTEXT_LENGTH
            else None
        )
    except ValueError:
        context = None
    if context is None or len(context.question) > (_EARLIER_READ + 2) * MAX_QUESTION_LENGTH:
        raise BadContext(
            "The context is not one that kbqa gave. "
            + either("Send a reply's context unchanged, or none.", "Start a new topic.")
        )
    return context


def _pronoun(text: str, graph: Snapshot) -> re.Match[str] | None:
    """The first, unless it is part of a name or the question names what it stands for."""
    found = _PRONOUN.search(text)
    if not found or (found.start() and found[0][0].isupper() and not text.isupper()):
        return None
    words, at = names.words(text), len(names.words(text[: found.start()]))
    around = [words[start:stop] for start in range(max(at - 4, 0), at + 1) for stop in range(at + 1, at + 6)]
    is_in_name = graph.named({names.key_of(each) for each in around if len(each) > 2})
    follows_name = any(word[0].isupper() for word in text[: found.start()].split()[1:]) and not text.isupper()
    return None if is_in_name or (follows_name and found["owner"]) else found


def _person(text: str, graph: Snapshot) -> re.Match[str] | None:
    found = _pronoun(text, graph)
    return found if found and found[0].lower() in _PERSONAL else None


def _referents(pronoun: str, context: _Context) -> list[_Things]:
    """The answer comes first, since it was spoken of last."""
    options: list[_Things | None]
    if pronoun in _PLURAL:
        options = [context.answers] if context.answers and context.answers[1] else []
    elif context.has_many_answers:
        options = [context.subject]
    else:
        options = [context.answers, context.subject]
    return [things for things in options if things]


def _resolved(
    text: str, pronoun: re.Match[str], things: _Things, graph: Snapshot
) -> tuple[str, Referent | None] | None:
    name, ids = things
    nodes = tuple(graph.node_keys(ids).values())
    if len(nodes) < len(set(ids)) or not _may_be_called(pronoun[0].lower(), nodes, graph):
        return None
    before = text[: pronoun.start()] + ("in " if pronoun["place"] else "")
    whole = before + name + ("'s" if pronoun["owner"] else "") + text[pronoun.end() :]
    return whole, Referent(len(before), name, nodes)


def _may_be_called(pronoun: str, nodes: tuple[int, ...], graph: Snapshot) -> bool:
    """Where the graph says that someone is male or female, that settles "he" and "she"."""
    if not nodes:
        return pronoun not in _PERSONAL
    wrong = graph.named([sex for sex, pronouns in _WRONG_SEX.items() if pronoun in pronouns])
    return not (
        wrong and graph.edges_between(nodes, {each.node for found in wrong.values() for each in found})
    )
