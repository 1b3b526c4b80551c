"""Records live in a database of their own, so that a running load does not hold them up."""

import sqlite3
from contextlib import closing

from kbqa.store.sqlite.folder import RECORDS, Folder

_PATIENCE_SECONDS = 30
_TABLE = "CREATE TABLE IF NOT EXISTS record (name TEXT PRIMARY KEY, text TEXT)"


def save_record(folder: Folder, name: str, text: str | None) -> None:
    folder.current()  # refuses a foreign folder
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        with closing(_connect(folder, "rwc")) as db:
            db.execute(_TABLE)
            if text is None:
                db.execute("DELETE FROM record WHERE name = ?", [name])
            else:
                db.execute("REPLACE INTO record VALUES (?, ?)", [name, text])
    except (OSError, sqlite3.DatabaseError) as error:
        raise folder.unwritable(error) from error


def read_records(folder: Folder, prefix: str) -> dict[str, str]:
    try:
        if not (folder.path / RECORDS).exists():
            return {}
        with closing(_connect(folder, "rw")) as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchall():  # the first record is on its way
                return {}
            return dict(db.execute("SELECT * FROM record WHERE instr(name, ?) = 1 ORDER BY name", [prefix]))
    except (OSError, sqlite3.DatabaseError) as error:
        raise folder.unreadable(error) from error


def _connect(folder: Folder, mode: str) -> sqlite3.Connection:
    uri = f"{(folder.path / RECORDS).as_uri()}?mode={mode}"
    return sqlite3.connect(uri, _PATIENCE_SECONDS, isolation_level=None, uri=True)
