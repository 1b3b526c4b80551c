"""A reply, as a person reads it in a terminal."""

from __future__ import annotations

import shlex
import sys
from typing import TYPE_CHECKING

import typer

from kbqa_api.terminal import notify, printable, say

if TYPE_CHECKING:
    from kbqa.reply import Answer, Interpretation, Reply

_FEW = 10
_MAX_WIDTH = 48
"""A longer cell is shown whole, and shifts the rest of its own row only."""


def say_reply(reply: Reply, numbered: bool = False) -> None:
    """At the prompt, other readings are `numbered`, since no option can be given there."""
    _say_answers(reply)
    if len(reply.answers) < reply.total:
        say(_more_answers(reply))
    _say_readings(reply, numbered)


def say_briefly(reply: Reply) -> None:
    """A few answers and no triples, where it is the reading that is to be checked."""
    bare = [each.model_copy(update={"triples": [], "triples_total": 0}) for each in reply.answers[:_FEW]]
    _say_answers(reply.model_copy(update={"answers": bare}))
    if len(bare) < reply.total:
        say(f"Showing {len(bare):,} of {reply.total:,}. `kbqa ask` gives the others.")
    _say_readings(reply, numbered=False)


def _say_readings(reply: Reply, numbered: bool) -> None:
    if reply.reading:
        say()
        say(reply.text)
        say(f"Read as: {describe(reply.reading)}{', as taught' * bool(reply.taught)}")
    if reply.alternatives:
        say("Other readings (type a number):" if numbered else "Other readings:")
    for number, other in enumerate(reply.alternatives, 1):
        told = describe(other)
        say(f"  {number}. {told}" if numbered else f"  {told}  --reading {shlex.quote(other.id)}", dim=True)


def describe(reading: Interpretation) -> str:
    about = f" ({reading.about})" if reading.about else ""
    subject = f"{reading.subject.label}{about}: " if reading.mention else ""
    return f"{subject}{reading.asks}, {reading.confidence:.0%}"


def say_csv(reply: Reply) -> None:
    """Only the rows go to standard output. How the question was read goes to standard error."""
    from kbqa.tabulating import to_csv

    text = to_csv(reply)
    if sys.stdout.isatty():
        text = "".join(f"{printable(line)}\n" for line in text.splitlines())
    typer.echo(text.encode(errors="replace"), nl=False)
    notify(f"No answer. {reply.reason}" if reply.reason else reply.text)
    if len(reply.answers) < reply.total:
        notify(_more_answers(reply))


def _say_answers(reply: Reply) -> None:
    if reply.reason:
        say(f"No answer. {reply.reason}")
    is_table = len(reply.columns) > 1
    for answer in reply.answers:
        if answer.triples or not is_table:
            say(answer.with_unit() or "(none)", bold=True)
            _say_triples(answer)
    if is_table and reply.answers:
        _say_rows(reply)


def _say_triples(answer: Answer) -> None:
    for triple in answer.triples:
        say(f"  {triple.subject.label} --{triple.relation.label}--> {triple.object.label}")
    if len(answer.triples) < answer.triples_total:
        counts = f"{len(answer.triples):,} of {answer.triples_total:,}"
        say(f"  Showing {counts} triples. Use --triples-limit and --triples-offset for the others.", dim=True)


def _say_rows(reply: Reply) -> None:
    """The table comes after the triples, where it stays on the screen."""
    from rich.cells import cell_len

    from kbqa.tabulating import as_texts
    from kbqa.values import ValueKind, kind_of

    columns = []
    for texts in zip(*as_texts(reply), strict=True):
        heading, *cells = map(printable, texts)
        width = min(max(map(cell_len, (heading, *cells))), _MAX_WIDTH)
        are_numbers = all(kind_of(cell) is ValueKind.NUMBER for cell in cells if cell)
        padded = [(" " * (width - cell_len(text)), text) for text in (heading, "-" * width, *cells)]
        columns.append([gap + text if are_numbers else text + gap for gap, text in padded])
    if any(answer.triples for answer in reply.answers):
        say()
    for place, row in enumerate(zip(*columns, strict=True)):
        say("  ".join(row).rstrip(), bold=not place)


def _more_answers(reply: Reply) -> str:
    return f"Showing {len(reply.answers):,} of {reply.total:,}. Use --limit and --offset for the others."
