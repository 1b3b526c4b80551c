"""A reply, as a person reads it in a terminal."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from kbqa_api.terminal import say

if TYPE_CHECKING:
    from kbqa.reply import Interpretation, Reply


def say_reply(reply: Reply) -> None:
    _say_answers(reply)
    if reply.reading:
        say()
        say(reply.text)
        say(f"Read as: {describe(reply.reading)}")
    if reply.alternatives:
        say("Other readings:")
    for other in reply.alternatives:
        say(f"  {describe(other)}  --reading {shlex.quote(other.id)}", dim=True)


def describe(reading: Interpretation) -> str:
    about = f" ({reading.about})" if reading.about else ""
    return f"{reading.subject.label}{about}: {reading.asks}, {reading.confidence:.0%}"


def _say_answers(reply: Reply) -> None:
    if reply.reason:
        say(f"No answer. {reply.reason}")
    for answer in reply.answers:
        say(answer.label, bold=True)
        for triple in answer.triples:
            say(f"  {triple.subject.label} --{triple.relation.label}--> {triple.object.label}")
    if len(reply.answers) < reply.total:
        say(f"Showing {len(reply.answers):,} of {reply.total:,}. Use --limit and --offset for the others.")
