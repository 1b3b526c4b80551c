from pathlib import Path

import pytest

from kbqa import KnowledgeBase
from kbqa_ingest import load

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """An invented graph whose relations have no labels."""
    with KnowledgeBase(tmp_path_factory.mktemp("town") / "kb") as kb:
        load(kb, HERE / "town.ttl")
        yield kb


@pytest.fixture
def kb_of(tmp_path):
    """Loads the given text as a file of the given name."""
    with KnowledgeBase(tmp_path / "kb") as kb:

        def kb_of(name, text, **options):
            (tmp_path / name).write_text(text, encoding="utf-8")
            load(kb, tmp_path / name, **options)
            return kb

        yield kb_of
