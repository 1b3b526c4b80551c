"""What `suggest` gives, in the library, the command line and the server."""

from pydantic import BaseModel, Field

from kbqa.reply import Triple

DEFAULT_COUNT, MAX_COUNT = 10, 200


class Suggestion(BaseModel):
    question: str
    fact: Triple = Field(description="The stored triple that the question was written from.")
    confidence: float = Field(description="kbqa's confidence when it is asked this question.")


class Suggestions(BaseModel):
    suggestions: list[Suggestion] = Field(description="Fewer than asked for if the graph gives no more.")
