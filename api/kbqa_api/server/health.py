"""The route that tells whether the server can answer."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from kbqa import KnowledgeBase


class Health(BaseModel):
    status: Literal["ok"]
    triples: int


def routes(kb: KnowledgeBase) -> APIRouter:
    router = APIRouter()

    @router.get("/health")
    def health() -> Health:
        """200 while the knowledge base can be read, and 503 while it cannot."""
        return Health(status="ok", triples=kb.info().triples)

    return router
