"""A candidate's rows are reused only where running its query again would give the same."""

import numpy as np
import pytest

from kbqa import KnowledgeBase
from kbqa.notation.reading import read_query
from kbqa.parsing.candidates import candidates_of
from kbqa.parsing.decoding import Decoded
from kbqa.query.execution import Executor, Page
from kbqa_ingest import load


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("candidates")
    (folder / "part.csv").write_text("name,price\n" + "".join(f"part {n},{n}\n" for n in range(60)))
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "part.csv")
        with kb.store.snapshot() as graph:
            yield Executor(graph)


@pytest.mark.parametrize(
    ("text", "page", "is_reused"),
    [
        ("part.where(price < 5)", Page(100), True),
        ("part.where(price < 5)", Page(5), True),
        ("part.where(price < 5)", Page(4), False),
        ("part.where(price < 5)", Page(100, offset=1), False),
        ("count(part)", Page(100), True),
        ("count(part)", Page(100, triples_limit=3), False),
        ("count(part)", Page(100, triples_offset=3), False),
        ("part", Page(100), False),
    ],
)
def test_the_likeliest_query_is_run_again_only_for_another_page(executor, text, page, is_reused):
    query = read_query(text, executor)
    (candidate,) = candidates_of([Decoded(0.0, (), query, np.zeros(0, np.float32))], None, executor)
    result = candidate.rows(executor, page)
    assert result.rows == executor.run(query, page).rows
    assert (result is candidate.result) == is_reused
