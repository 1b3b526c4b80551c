"""Where a graph is kept. `protocol` says what every store offers."""

from pathlib import Path

from kbqa.errors import StoreError
from kbqa.store.protocol import Snapshot, Store
from kbqa.store.sqlite.store import SqliteStore

__all__ = ["Snapshot", "Store", "is_url", "open_store"]


def is_url(location: str) -> bool:
    return "://" in location


def open_store(location: str | Path) -> Store:
    """The store in a folder, or at the URL of an index. Nothing is read or created until it is used."""
    if isinstance(location, str) and is_url(location):
        from kbqa.store.elastic.store import ElasticStore  # a folder has no use for an HTTP client

        return ElasticStore(location)
    if location == "":
        raise StoreError("The knowledge base's location is empty. Give a folder or a URL.")
    return SqliteStore(Path(location).expanduser())
