import tempfile
from pathlib import Path

import pytest

from kbqa import KnowledgeBase
from kbqa.ids import COLUMN_PREFIX, relation_words
from kbqa_ingest import load
from kbqa_ingest.batches import RDFS_LABEL

SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"


class Bench:
    """A folder for files, and a knowledge base to load them into."""

    def __init__(self, folder):
        self.folder = folder
        self.kb = KnowledgeBase(folder / "kb")

    def file(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, name, content, /, **options):
        return load(self.kb, self.file(name, content), **options)

    def terms(self):
        with self.kb.store.snapshot() as graph:
            return {(subject.text, relation, object) for subject, relation, object in graph.triples()}

    def triples(self):
        return {(subject, relation, object.text) for subject, relation, object in self.terms()}

    def objects(self):
        """Each object's text with the last word of its datatype, or None for an id."""
        return {(term.text, term.datatype and term.datatype.rpartition("#")[2]) for *_, term in self.terms()}

    def rows(self):
        """A loaded table as sorted (name, {header: text}) pairs."""
        names, cells = {}, {}
        for subject, relation, text in sorted(self.triples()):
            row = cells.setdefault(subject, {})
            if relation == RDFS_LABEL:
                names[subject] = text
            else:
                assert relation.startswith(COLUMN_PREFIX)
                header = relation_words(relation)
                row[header] = f"{row[header]} & {text}" if header in row else text
        return sorted(((names.get(id, ""), row) for id, row in cells.items()), key=repr)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    bench = Bench(tmp_path)
    yield bench
    bench.kb.close()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return SHARED_DATA
