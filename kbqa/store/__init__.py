"""Where a graph is kept. `protocol` says what every store offers."""

from pathlib import Path

from kbqa.errors import StoreError
from kbqa.store.protocol import Snapshot, Store
from kbqa.store.sqlite.store import SqliteStore

__all__ = ["Snapshot", "Store", "open_store"]


def open_store(location: str | Path) -> Store:
    """The store at `location`. Nothing is read or created until it is used."""
    if isinstance(location, str) and "://" in location:
        # The URL may hold a password, so it is not repeated.
        raise StoreError("A knowledge base at a URL is not supported. Give the path of a folder.")
    if location == "":
        raise StoreError("The knowledge base's location is empty. Give the path of a folder.")
    return SqliteStore(Path(location).expanduser())
