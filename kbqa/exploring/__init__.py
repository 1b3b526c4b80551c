"""Ways into an unfamiliar graph: find by description, similar entities, analogies, connections, a summary."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kbqa.exploring.connections import connections
from kbqa.exploring.describing import describe

if TYPE_CHECKING:
    from kbqa.exploring.finding import build_index, find
    from kbqa.exploring.similarity import analogy, embed, similar

__all__ = ["analogy", "build_index", "connections", "describe", "embed", "find", "similar"]


def __getattr__(name: str) -> Any:
    # Imported on first use, since describing and connecting need no arrays.
    if name in __all__:
        module = "finding" if name in ("build_index", "find") else "similarity"
        return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
