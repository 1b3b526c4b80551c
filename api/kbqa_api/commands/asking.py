"""`kbqa ask`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import kbqa
from kbqa.errors import InputError, QuestionError
from kbqa.limits import (
    DEFAULT_LIMIT,
    DEFAULT_MIN_CONFIDENCE,
    DEFAULT_PROCESSES,
    MAX_LIMIT,
    MAX_OFFSET,
    MAX_PROCESSES,
    MAX_TRIPLES,
    check_question,
)
from kbqa_api.commands.options import JsonOption, KbOption, MinConfidenceOption, ModelOption
from kbqa_api.reply_text import say_csv, say_reply
from kbqa_api.terminal import notify, say, say_json

if TYPE_CHECKING:
    from kbqa.reply import Reply

_LINES_A_BATCH = 2000


def ask(
    kb: KbOption,
    question: Annotated[
        str | None,
        typer.Argument(metavar="QUESTION", help="The question, in quotes. Without one, a prompt opens."),
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option(metavar="QUESTIONS", help="Ask each line, plain or JSON. - is standard input."),
    ] = None,
    min_confidence: MinConfidenceOption = DEFAULT_MIN_CONFIDENCE,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_LIMIT,
            help="The most answers to give.",
            show_default=f"{DEFAULT_LIMIT}, or all with --csv",
        ),
    ] = None,
    offset: Annotated[
        int, typer.Option(metavar="N", min=0, max=MAX_OFFSET, help="Skip this many answers.")
    ] = 0,
    triples_limit: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=MAX_TRIPLES, help="The most triples to give for each answer."),
    ] = None,
    triples_offset: Annotated[
        int, typer.Option(metavar="N", min=0, max=MAX_OFFSET, help="Skip this many triples of each answer.")
    ] = 0,
    reading: Annotated[str | None, typer.Option(metavar="ID", help="Answer this other reading.")] = None,
    context: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The last reply's context, for a follow-up.")
    ] = None,
    processes: Annotated[
        int,
        typer.Option(
            envvar="KBQA_BATCH_PROCESSES",
            metavar="N",
            min=1,
            max=MAX_PROCESSES,
            help="Processes that share a file.",
        ),
    ] = DEFAULT_PROCESSES,
    model: ModelOption = None,
    as_json: JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")] = False,
) -> None:
    """Answer a question, with the triples behind the answer."""
    if question is not None and file is not None:
        raise InputError("Give either a question, in quotes, or --file.")
    if question is None and (reading or context):
        raise InputError("--reading and --context belong to one question. Give it, in quotes.")
    if as_csv and (as_json or question is None):
        raise InputError("--csv prints the rows of one question. Give it, in quotes, and leave out --json.")
    options: dict[str, Any] = {
        "min_confidence": min_confidence,
        "limit": limit or (MAX_LIMIT if as_csv else DEFAULT_LIMIT),
        "offset": offset,
        "triples_limit": 0 if as_csv else triples_limit,
        "triples_offset": triples_offset,
    }
    with kbqa.KnowledgeBase(kb, model, processes) as base:
        answer: Callable[..., Reply] = partial(base.ask, reading=reading, **options)
        if question is not None:
            (say_csv if as_csv else say_json if as_json else say_reply)(answer(question, context=context))
        elif file is not None:
            _ask_file(partial(base.ask_many, **options), file, say_json if as_json else _say_with_question)
        else:
            base.warm_up()
            _converse(base, answer, say_json if as_json else partial(say_reply, numbered=True))


def _converse(kb: kbqa.KnowledgeBase, answer: Callable[..., Reply], show: Callable[[Reply], None]) -> None:
    """Each question may follow up on the last one. A number picks another reading."""
    from kbqa_api.question_lines import typed_lines

    context = None
    choices: dict[str, partial[Reply]] = {}
    for line in typed_lines(kb):
        asked = choices.get(line) or partial(answer, line, context=context)
        try:
            reply = asked()
        except QuestionError as error:
            notify(str(error))
        else:
            show(reply)
            context = reply.context or context
            choices = {
                str(n): partial(asked, reading=each.id) for n, each in enumerate(reply.alternatives, 1)
            }


def _ask_file(answer: Callable[[list[str]], list[Reply]], file: Path, show: Callable[[Reply], None]) -> None:
    """Show one reply for each line, so that a bad line neither stops nor shifts the others."""
    from kbqa_api.question_lines import STANDARD_INPUT, numbered_lines, question_in, refusal

    lines, refused = numbered_lines(file), 0
    while batch := list(islice(lines, 1 if file == STANDARD_INPUT else _LINES_A_BATCH)):
        questions, refusals = [], {}
        for number, line in batch:
            try:
                check_question(question := question_in(line))
                questions.append(question)
            except QuestionError as error:
                notify(f"Line {number}: {error}")
                refusals[number] = refusal(line, error)
        replies = iter(answer(questions))
        for number, _ in batch:
            show(refusals.get(number) or next(replies))
        refused += len(refusals)
    if refused:
        raise InputError(f"{refused:,} of the lines could not be asked. The others have their replies.")


def _say_with_question(reply: Reply) -> None:
    say(f"> {reply.question}")
    say_reply(reply)
    say()
