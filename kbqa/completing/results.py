"""What `complete` gives, in the library, the command line and the server."""

from typing import Literal

from pydantic import BaseModel, Field

DEFAULT_COMPLETIONS, MAX_COMPLETIONS = 8, 20


class Completion(BaseModel):
    text: str = Field(description="What takes the place of all that was typed.")
    kind: Literal["name", "question"]
    about: str | None = Field(default=None, description="What a name stands for.")


class Completions(BaseModel):
    completions: list[Completion] = Field(description="The likeliest first.")
