"""Real writing processes are killed, interrupted and starved of disk, while this one keeps reading."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from threading import Timer

import pytest

from kbqa.errors import StoreError
from kbqa.store import open_store
from kbqa.store.staging import Stage

from .graphs import batches, found, portrait

WRITER = Path(__file__).with_name("interrupted_writer.py")
FILM = [("Alien", "director", "Ridley_Scott")]
BOOKS = 3000


def write_in_a_process(folder, mode, mishap, when):
    command = [sys.executable, WRITER, folder, mode, str(BOOKS), mishap, str(when)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def assert_no_litter(folder):
    assert sorted(entry.suffix for entry in folder.iterdir()) == [
        ".json",
        ".sqlite",
        ".sqlite-shm",
        ".sqlite-wal",
    ]


def picture(store):
    with store.snapshot() as graph:
        return portrait(graph, ["Book 1"])


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "films.kb"


@pytest.fixture
def reader(folder):
    with closing(open_store(folder)) as store:
        store.write(batches(FILM))
        yield store


@pytest.mark.parametrize(
    ("mode", "mishap", "when"),
    [
        ("add", "SIGKILL", "Update._assign_keys"),
        ("add", "SIGKILL", "SqliteSink._write_tables"),
        ("swap", "SIGKILL", "Writer.catch_up"),
        ("swap", "SIGKILL", "SqliteSession._publish"),
        ("replace", "SIGKILL", "NameIndexUpdate.finish"),
        ("replace", "SIGKILL", "Folder.publish"),
        ("add", "SIGINT", "SqliteSink._write_tables"),
        ("replace", "SIGINT", "NameIndexUpdate.finish"),
    ],
)
def test_a_stopped_writer_leaves_the_old_graph(reader, folder, mode, mishap, when):
    before = picture(reader)
    assert write_in_a_process(folder, mode, mishap, when).returncode == -signal.Signals[mishap]
    assert picture(reader) == before
    if mishap == "SIGINT":
        assert_no_litter(folder)
    assert reader.write(batches(FILM)).total == 1
    assert_no_litter(folder)


@pytest.mark.parametrize(
    ("mode", "when", "total"), [("add", "_settle", BOOKS + 1), ("replace", "Folder._sweep", BOOKS)]
)
def test_a_writer_killed_after_publishing_leaves_the_new_graph(reader, folder, mode, when, total):
    picture(reader)
    assert write_in_a_process(folder, mode, "SIGKILL", when).returncode == -signal.SIGKILL
    with reader.snapshot() as graph:
        assert (graph.info().triples, found(graph, "book7")) == (total, ["Book_7"])
    reader.attach("model", b"1")
    assert_no_litter(folder)


def test_a_killed_first_load_is_no_knowledge_base_and_can_be_repeated(folder):
    assert write_in_a_process(folder, "add", "SIGKILL", "Folder.publish").returncode == -signal.SIGKILL
    with closing(open_store(folder)) as store:
        with pytest.raises(StoreError, match="no knowledge base"):
            picture(store)
        assert store.write(batches(FILM)).total == 1
    assert_no_litter(folder)


@pytest.fixture
def small_disk(tmp_path):
    """Mounts a small file system where the knowledge base will be. False where that is not allowed."""
    command = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path]
    may_mount = os.geteuid() == 0 and shutil.which("mount")
    is_mounted = bool(may_mount) and subprocess.run(command, capture_output=True).returncode == 0
    yield is_mounted
    if is_mounted:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.parametrize("room", [0, 200_000])
@pytest.mark.parametrize("mode", ["add", "replace"])
def test_a_full_disk_leaves_the_old_graph(small_disk, reader, folder, mode, room):
    before = picture(reader)
    if small_disk:
        folder.with_name("ballast").write_bytes(bytes(shutil.disk_usage(folder).free - room))
    writer = write_in_a_process(folder, mode, "none" if small_disk else "limit", room)
    assert writer.returncode == 1
    assert writer.stderr.startswith("Cannot write")
    assert "free disk space" in writer.stderr
    assert picture(reader) == before
    assert_no_litter(folder)


def test_ctrl_c_inside_a_staging_query_is_still_ctrl_c(tmp_path):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with closing(Stage(tmp_path)) as stage, pytest.raises(KeyboardInterrupt):
            Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
            stage.run("SELECT sum(hash(range)) FROM range(5e9::BIGINT)")
    finally:
        signal.signal(signal.SIGINT, usual)


@pytest.mark.parametrize("rows", [1, 5_000_000], ids=["small", "spilled"])
def test_a_stage_inherits_nothing_from_the_last(tmp_path_factory, rows):
    settings = "SELECT current_setting('memory_limit'), current_setting('threads')"
    with closing(Stage(tmp_path_factory.mktemp("first"))) as stage:
        usual = stage.rows(settings)
        stage.run(f"SET memory_limit = '20MB'; CREATE TEMP TABLE t AS SELECT hash(range) FROM range({rows})")
    with closing(Stage(folder := tmp_path_factory.mktemp("second"))) as stage:
        assert (stage.rows("SHOW ALL TABLES"), stage.rows(settings)) == ([], usual)
        assert stage.rows("SELECT current_setting('temp_directory')") == [(str(folder / "spill"),)]


def test_a_folder_whose_name_is_not_utf_8_is_refused_in_words(tmp_path):
    with pytest.raises(StoreError, match="not UTF-8"):
        Stage(tmp_path / "a\udcff")
