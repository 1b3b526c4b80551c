"""A reply, as a person reads it in a terminal."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from kbqa_api.terminal import say

if TYPE_CHECKING:
    from kbqa.reply import Interpretation, Reply


def say_reply(reply: Reply, numbered: bool = False) -> None:
    """At the prompt, other readings are `numbered`, since no option can be given there."""
    _say_answers(reply)
    if reply.reading:
        say()
        say(reply.text)
        say(f"Read as: {describe(reply.reading)}")
    if reply.alternatives:
        say("Other readings (type a number):" if numbered else "Other readings:")
    for number, other in enumerate(reply.alternatives, 1):
        told = describe(other)
        say(f"  {number}. {told}" if numbered else f"  {told}  --reading {shlex.quote(other.id)}", dim=True)


def describe(reading: Interpretation) -> str:
    about = f" ({reading.about})" if reading.about else ""
    subject = f"{reading.subject.label}{about}: " if reading.mention else ""
    return f"{subject}{reading.asks}, {reading.confidence:.0%}"


def _say_answers(reply: Reply) -> None:
    if reply.reason:
        say(f"No answer. {reply.reason}")
    for answer in reply.answers:
        say(answer.label, bold=True)
        for triple in answer.triples:
            say(f"  {triple.subject.label} --{triple.relation.label}--> {triple.object.label}")
    if len(reply.answers) < reply.total:
        say(f"Showing {len(reply.answers):,} of {reply.total:,}. Use --limit and --offset for the others.")
