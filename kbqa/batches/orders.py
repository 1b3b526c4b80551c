"""What a process and its assistants tell each other, as lines of JSON."""

from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from kbqa.answering.request import Request
from kbqa.reply import Reply

MARK = b"\x1e"
"""Starts an assistant's own lines, since a start-up hook may print others."""


class Post(BaseModel):
    """What an assistant answers from. It is no argument, since a URL may hold a password."""

    location: str
    model: Path | None


class Order(BaseModel, ser_json_inf_nan="constants"):
    version: str
    questions: list[str]
    request: Request
    """Its deadline is on the system's monotonic clock, which all processes share."""


REPLIES = TypeAdapter(list[Reply])
"""Empty where the assistant sees another version of the graph, or fails."""
