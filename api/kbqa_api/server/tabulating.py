"""The routes that give all of a result's rows: sorted and paged, or as CSV."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field, model_validator

from kbqa.answering.answerer import Answerer
from kbqa.answering.request import Request as Options
from kbqa.errors import QuestionError
from kbqa.limits import DEFAULT_LIMIT, MAX_CONTEXT_LENGTH, MAX_OFFSET, check_question
from kbqa.messages import either
from kbqa.reply import Reply
from kbqa.sorting import Table, sorted_places, table_of
from kbqa.store.protocol import Snapshot
from kbqa.tabulating import to_csv
from kbqa_api.server.bodies import json_response, read_json, takes_json
from kbqa_api.server.desk import Desk

MAX_PAGE = 2000
MAX_ROWS = 100_000
"""To sort them, or to write them as CSV, all are held in memory. This many take half the time limit."""
_CSV_RESPONSE: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}


class RowsRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    question: str | None = Field(None, examples=["Who are the parents of Harry Potter?"])
    context: str | None = Field(None, max_length=MAX_CONTEXT_LENGTH, examples=[None])
    reading: str | None = Field(None, examples=[None], description="These three are as for /v1/ask.")
    tree: dict[str, Any] | None = Field(None, examples=[None], description="In the place of a question.")
    sort: int | None = Field(None, ge=0, examples=[None], description="The place of a column, from 0.")
    descending: bool = False

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if (self.question is None) == (self.tree is None):
            raise ValueError("give either a question or a tree")
        return self


class TableRequest(RowsRequest):
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_PAGE)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)


class _Rows:
    def __init__(self, asked: RowsRequest, answerer: Answerer, graph: Snapshot, deadline: float) -> None:
        self._asked, self._answerer, self._graph = asked, answerer, graph
        self._options = Options(
            reading=asked.reading, context=asked.context, deadline=deadline, triples_limit=0
        )

    def page(self, limit: int, offset: int) -> Table:
        if self._asked.sort is None:
            reply = self._reply(limit, offset)
            return table_of(reply, range(len(reply.answers)), offset)
        reply, places = self._all()
        return table_of(reply, places[offset : offset + limit])

    def as_csv(self) -> str:
        reply, places = self._all()
        return to_csv(reply.model_copy(update={"answers": [reply.answers[place] for place in places]}))

    def _all(self) -> tuple[Reply, Sequence[int]]:
        """A first page tells how many there are, so that too many are refused at once."""
        reply, column = self._reply(MAX_PAGE), self._asked.sort
        if reply.total > MAX_ROWS:
            many = f"There are {reply.total:,} rows, and the server sorts or sends {MAX_ROWS:,} at most. "
            raise QuestionError(many + either("Use `kbqa ask --csv`.", "Ask a narrower question."))
        if column is not None and column >= len(reply.columns):
            raise QuestionError(f"The rows have no column {column} to sort by. The first is 0.")
        if reply.total > MAX_PAGE:
            reply = self._reply(reply.total)
        if column is None:
            return reply, range(len(reply.answers))
        return reply, sorted_places(reply.answers, column, self._asked.descending)

    def _reply(self, limit: int, offset: int = 0) -> Reply:
        options, question = self._options._replace(limit=limit, offset=offset), self._asked.question
        if question is None:
            reply = self._answerer.tree_reply(self._asked.tree, self._graph, options)
        else:
            check_question(question)
            reply = self._answerer.reply(question, self._graph, options)
        if reply.reason:
            raise QuestionError(f"There are no rows. {reply.reason}")
        return reply


def routes(desk: Desk) -> APIRouter:
    router = APIRouter()

    async def served(asked: RowsRequest, respond: Callable[[_Rows], Response]) -> Response:
        return await desk.with_graph(lambda *given: respond(_Rows(asked, *given)))

    @router.post("/table", response_model=Table, openapi_extra=takes_json(TableRequest))
    async def table(request: Request) -> Response:
        """A page of the rows that a question or a tree gives, without triples. All are sorted first."""
        asked = await read_json(request, TableRequest)
        return await served(asked, lambda rows: json_response(rows.page(asked.limit, asked.offset)))

    @router.post(
        "/table/csv", response_class=Response, responses=_CSV_RESPONSE, openapi_extra=takes_json(RowsRequest)
    )
    async def table_as_csv(request: Request) -> Response:
        """All the rows, as `kbqa ask --csv` writes them."""
        asked = await read_json(request, RowsRequest)
        return await served(asked, lambda rows: Response(rows.as_csv(), media_type="text/csv"))

    return router
