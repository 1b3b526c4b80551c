"""The embedded store's folder: what is refused, and what is never created."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from kbqa.errors import InputError, StoreBusy, StoreError
from kbqa.store import open_store
from kbqa.store.sqlite.store import SqliteStore

from .graphs import batches, stored

FILM = [("Alien", "director", "Ridley_Scott")]


def load(path, triples=FILM, mode="add"):
    with closing(open_store(path)) as store:
        return store.write(batches(triples), mode)


def read(path):
    with closing(open_store(path)) as store, store.snapshot() as graph:
        return stored(graph)


def listing(path):
    return sorted(str(entry) for entry in path.rglob("*"))


@pytest.fixture
def kb(tmp_path):
    load(tmp_path / "films.kb")
    return tmp_path / "films.kb"


def test_reading_creates_nothing(kb, tmp_path):
    before = listing(tmp_path)
    read(kb)
    with pytest.raises(StoreError, match="no knowledge base at"):
        read(tmp_path / "missing.kb")
    assert listing(tmp_path) == before


@pytest.mark.parametrize("use", [load, read])
def test_a_foreign_folder_or_file_is_left_alone(tmp_path, use):
    (tmp_path / "notes.txt").write_text("mine")
    for path in (tmp_path, tmp_path / "notes.txt", tmp_path / "notes.txt" / "below"):
        with pytest.raises(StoreError, match="not a kbqa knowledge base"):
            use(path)
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", ["lost+found", ".DS_Store", ".snapshot", "System Volume Information"])
def test_what_a_system_leaves_in_an_empty_folder_is_no_obstacle(tmp_path, name):
    (tmp_path / name).mkdir()
    with pytest.raises(StoreError, match="no knowledge base at"):
        read(tmp_path)
    assert load(tmp_path).total == load(tmp_path, mode="replace").total == 1
    assert (tmp_path / name).is_dir()


def test_a_users_file_in_a_knowledge_base_survives_a_replace(kb):
    (kb / "README").write_text("mine")
    load(kb, mode="replace")
    assert (kb / "README").read_text() == "mine"
    assert len(listing(kb)) == 5


def test_an_empty_folder_with_an_odd_name_can_be_used(tmp_path):
    folder = tmp_path / "it's 100% é?#.kb"
    folder.mkdir()
    load(folder)
    assert load(folder).total == len(read(folder)) == 1


@pytest.mark.parametrize("error", [InputError, KeyboardInterrupt])
def test_a_failed_first_load_leaves_nothing(tmp_path, error):
    def failing():
        yield from batches(FILM)
        raise error

    with pytest.raises(error):
        open_store(tmp_path / "new" / "films.kb").write(failing())
    assert listing(tmp_path) == []


@pytest.mark.parametrize("use", [load, read])
@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (json.dumps({"format_version": 99}), "newer format 99.*Upgrade"),
        (json.dumps({"format_version": 0}), "older format 0.*export"),
        (json.dumps({"format_version": "0"}), "damaged"),
        (json.dumps({"format_version": 1, "database": "../other.sqlite"}), "damaged"),
        (json.dumps({"format_version": 1, "database": f"graph-{'0' * 16}.sqlite"}), "damaged.*missing"),
        ("{", "damaged"),
        ("[]", "damaged"),
    ],
)
def test_a_bad_manifest_is_explained_and_nothing_is_deleted(kb, use, manifest, message):
    (kb / "kbqa.json").write_text(manifest)
    before = listing(kb)
    with pytest.raises(StoreError, match=message):
        use(kb)
    assert listing(kb) == before


@pytest.mark.parametrize("use", [load, read])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:5000], lambda data: data[:12288].ljust(len(data), b"\xff")],
    ids=["emptied", "cut off", "overwritten"],
)
def test_a_damaged_database_is_explained(kb, use, damage):
    (database,) = kb.glob("*.sqlite")
    database.write_bytes(damage(database.read_bytes()))
    with pytest.raises(StoreError, match="damaged"):
        use(kb)


def test_a_second_writer_is_told(kb):
    def meanwhile():
        with pytest.raises(StoreBusy, match="busy"):
            SqliteStore(kb, patience=0).attach("model", b"1")
        yield from batches([("Dune", "author", "Frank_Herbert")])

    with closing(open_store(kb)) as store:
        assert store.write(meanwhile()).total == 2


def test_reading_imports_no_duckdb_arrow_or_http_client(kb):
    script = f"""if True:
        import sys
        from kbqa.store import open_store
        with open_store({str(kb)!r}).snapshot() as graph:
            assert graph.named(["alien"])
        assert not {{"duckdb", "pyarrow", "elastic_transport"}} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
