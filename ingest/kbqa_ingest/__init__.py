"""Load files and graphs into a knowledge base."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kbqa_ingest.loading import load, preview, remove

__all__ = ["load", "preview", "remove"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without Arrow.
    if name in __all__:
        from kbqa_ingest import loading

        return getattr(loading, name)
    raise AttributeError(f"module 'kbqa_ingest' has no attribute {name!r}")
