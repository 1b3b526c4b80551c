import shutil
import sqlite3
from contextlib import closing

import pytest

from kbqa import KnowledgeBase
from kbqa_ingest import load

from .shop import write_shop


@pytest.fixture(scope="session")
def shop_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, write_shop(folder / "shop.sqlite"))
    return folder


@pytest.fixture(scope="session")
def shared_shop(shop_files):
    with KnowledgeBase(shutil.copytree(shop_files / "kb", shop_files / "shared")) as kb:
        yield kb


@pytest.fixture
def shop(shared_shop):
    """With an empty glossary. What the model has worked out about the graph is kept between tests."""
    shared_shop.import_glossary("{}", replace=True)
    return shared_shop


@pytest.fixture
def own_shop(shop_files, tmp_path):
    """A copy whose graph may be changed."""
    with KnowledgeBase(shutil.copytree(shop_files / "kb", tmp_path / "kb")) as kb:
        yield kb


@pytest.fixture(scope="session")
def sql(shop_files):
    with closing(sqlite3.connect(shop_files / "shop.sqlite")) as db:
        yield lambda query, *values: db.execute(query, values).fetchall()


@pytest.fixture
def kb_of(tmp_path):
    """Loads facts that are written as `subject | relation | object`, one to a line."""
    with KnowledgeBase(tmp_path / "facts.kb") as kb:

        def kb_of(text, name="facts.tsv"):
            lines = (line.strip().replace(" | ", "\t") for line in text.strip().splitlines())
            (tmp_path / name).write_text("\n".join(lines), "utf-8")
            load(kb, tmp_path / name)
            return kb

        yield kb_of
