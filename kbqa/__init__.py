"""Ask a knowledge graph in English, and get answers with their supporting triples."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kbqa.knowledge_base import KnowledgeBase

__all__ = ["KnowledgeBase"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `kbqa --help` and the small modules load quickly.
    if name == "KnowledgeBase":
        from kbqa.knowledge_base import KnowledgeBase

        return KnowledgeBase
    raise AttributeError(f"module 'kbqa' has no attribute {name!r}")
