"""The section on every feature counts no empty result, through any interface."""

import shutil

import pytest
from peers.features import INTERFACES, median_ms
from peers.uses import asking

from kbqa import KnowledgeBase
from kbqa_ingest import load


@pytest.mark.parametrize("way", INTERFACES)
def test_a_declined_question_is_not_timed(tmp_path, way):
    if way == "Page" and not shutil.which("chromium"):
        pytest.skip("the page needs chromium on PATH")
    (tmp_path / "films.tsv").write_text("Alien\tdirector\tRidley Scott\n")
    with KnowledgeBase(tmp_path / "kb") as kb:
        load(kb, tmp_path / "films.tsv", format="triples")
    with INTERFACES[way].open(tmp_path / "kb") as call:
        assert call(asking("Who is the director of Alien?"))
        with pytest.raises(RuntimeError, match="0 of 1 results are real"):
            median_ms(call, [asking("Who is the director of Qwxzvk?")])
