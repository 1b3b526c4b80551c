"""Reads a glossary's file, which a person may have edited."""

import json
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from kbqa.errors import InputError
from kbqa.glossary.entries import FORMAT_VERSION, Alias, Correction, Definition, Slot, Strict
from kbqa.limits import MAX_GLOSSARY_BYTES
from kbqa.messages import either

_FAULTS_SHOWN = 3
_MAX_DEPTH = 100


class _Written(Strict):
    id: str | None = Field(default=None, exclude=True)
    text: str | None = Field(default=None, exclude=True)
    problem: str | None = Field(default=None, exclude=True)
    """These three are for the reader, and count for nothing."""


class WrittenCorrection(Correction, _Written):
    answers: list[str] | None = Field(default=None, exclude=True, description="In the place of a tree.")
    slots: list[Slot] | None = Field(default=None, description="Found if they are left out.")  # type: ignore[assignment]

    @field_validator("answers", mode="before")
    @classmethod
    def _as_texts(cls, answers: object) -> object:
        return (
            [str(each) if type(each) in (int, float) else each for each in answers]
            if isinstance(answers, list)
            else answers
        )

    @model_validator(mode="after")
    def _has_one_reading(self) -> Self:
        if sum(map(bool, (self.tree, self.answers, self.decline))) != 1:
            raise ValueError('give one of "tree", "answers" and "decline"')
        return self


class WrittenDefinition(Definition, _Written):
    @model_validator(mode="after")
    def _has_a_meaning(self) -> Self:
        if not (self.expression or self.tree):
            raise ValueError('give an "expression"')
        return self


class WrittenAlias(Alias, _Written):
    pass


class GlossaryFile(BaseModel):
    model_config = Strict.model_config

    format: int = FORMAT_VERSION
    corrections: list[WrittenCorrection] = []
    definitions: list[WrittenDefinition] = []
    aliases: list[WrittenAlias] = []


def read_file(content: str | bytes) -> GlossaryFile:
    plain = _json(content)
    if not isinstance(plain, dict):
        raise InputError(
            "This file is no glossary. "
            + either(
                'It must be one JSON object, with "corrections", "definitions" and "aliases".',
                "Choose one that Export has saved.",
            )
        )
    if isinstance(format := plain.get("format"), int) and format > FORMAT_VERSION:
        raise InputError("This glossary was written by a newer kbqa. Upgrade kbqa.")
    try:
        return GlossaryFile.model_validate(plain)
    except ValidationError as error:
        faults = (
            f"{_place(each['loc'])}: {each['msg'].removeprefix('Value error, ')}."
            for each in error.errors()[:_FAULTS_SHOWN]
        )
        raise InputError(" ".join(faults)) from None


def _json(content: str | bytes) -> Any:
    if len(content) > MAX_GLOSSARY_BYTES:
        raise InputError(f"The glossary is longer than {MAX_GLOSSARY_BYTES:,} bytes. Import it in parts.")
    try:
        plain = json.loads(
            content.removeprefix("\ufeff") if isinstance(content, str) else content,
            object_pairs_hook=_once_each,
        )
        json.dumps(plain, ensure_ascii=False, allow_nan=False).encode()
        _check_depth(plain)
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno} of the glossary is not valid JSON: {error.msg}.") from None
    except UnicodeError:
        raise InputError("The glossary is not UTF-8 text. Save it as UTF-8.") from None
    except (RecursionError, ValueError):
        raise InputError("The glossary is nested too deeply, or has a number that JSON lacks.") from None
    return plain


def _check_depth(plain: Any) -> None:
    """Before anything else recurses into it."""
    level = [plain]
    for _ in range(_MAX_DEPTH):
        level = [
            each
            for part in level
            if isinstance(part, dict | list)
            for each in (part.values() if isinstance(part, dict) else part)
        ]
    if level:
        raise RecursionError


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The first of two lists with one name would be lost."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise InputError(f'The glossary has "{name}" twice in one object. Put the two together.')
        fields[name] = value
    return fields


def _place(location: tuple[int | str, ...]) -> str:
    return "In " + ", ".join(f"entry {part + 1}" if isinstance(part, int) else part for part in location)
