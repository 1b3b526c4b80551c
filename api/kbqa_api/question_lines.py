"""The input of `kbqa ask --file`: one question a line, as plain text or as JSON."""

import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, ValidationError

from kbqa import KnowledgeBase
from kbqa.errors import InputError, QuestionError
from kbqa.evaluation.questions import read_text
from kbqa.reply import Reply
from kbqa_api.terminal import notify

STANDARD_INPUT = Path("-")
_LEAVING = ("exit", "quit")
_BAD_BYTE = "\ufffd"


class _JsonLine(BaseModel):
    question: str


class Refusal(Reply):
    """Stands in for the reply to a line that could not be asked."""

    error: str


def numbered_lines(file: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Standard input is read as it comes, so a program can converse."""
    empty = True
    for number, line in enumerate(_open(file), 1):
        if line.strip():
            empty = False
            yield number, line.strip()
    if empty:
        raise InputError(f"{'Standard input' if file == STANDARD_INPUT else file} holds no questions.")


def typed_lines(kb: KnowledgeBase) -> Iterator[str]:
    """What a person types at the prompt, until the input ends or they leave."""
    is_typed = sys.stdin.isatty()
    if is_typed:
        _complete_on_tab(kb)
        notify('Ask a question, or follow up on the last one. Tab completes it. Ctrl-D or "exit" leaves.')
    with suppress(EOFError):
        while (line := input("\n> " if is_typed and sys.stdout.isatty() else "").strip()) not in _LEAVING:
            if line:
                yield line


def _complete_on_tab(kb: KnowledgeBase) -> None:
    """Each press puts the next offer in the place of the whole line."""
    import readline  # also gives input() its editing keys and its history

    from kbqa.completing import complete

    offers = lru_cache(maxsize=1)(lambda text: [each.text for each in complete(kb, text).completions])
    readline.set_completer(lambda text, place: [*offers(text), None][place])
    readline.set_completer_delims("")
    readline.parse_and_bind("tab: menu-complete")


def question_in(line: str) -> str:
    if _BAD_BYTE in line:
        raise QuestionError("The line is not UTF-8 text. Save the file as UTF-8.")
    if not line.startswith("{"):
        return line
    try:
        return _JsonLine.model_validate_json(line).question
    except ValidationError as error:
        raise QuestionError(f'Expected {{"question": "..."}}. {error.errors()[0]["msg"]}.') from error


def refusal(line: str, error: QuestionError) -> Refusal:
    return Refusal(**dict(Reply.declined(line, str(error))), error=str(error))


def _open(file: Path) -> io.TextIOBase:
    if file == STANDARD_INPUT:
        return io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace")
    return io.StringIO(read_text(file, errors="replace"), newline=None)
