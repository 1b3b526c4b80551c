"""Ask a knowledge graph in English, and get answers with their supporting triples."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kbqa.knowledge_base import KnowledgeBase

__all__ = ["KnowledgeBase"]

# ONNX Runtime otherwise stores a device id for its telemetry as soon as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `kbqa --help` and the small modules load quickly.
    if name == "KnowledgeBase":
        from kbqa.knowledge_base import KnowledgeBase

        return KnowledgeBase
    raise AttributeError(f"module 'kbqa' has no attribute {name!r}")
