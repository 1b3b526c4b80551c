"""The path decoder in torch, against its ONNX export."""

from pathlib import Path

import pytest

from kbqa import KnowledgeBase
from kbqa.composing.choices import Composition
from kbqa.composing.decoding import decode
from kbqa_ingest import load

torch = pytest.importorskip("torch")

from kbqa.training.decoder_fitting import exported, loss_of, rebuilt  # noqa: E402
from kbqa.training.replays import replay_actions  # noqa: E402

TOWN = Path(__file__).parents[1] / "answering/town.ttl"
OF_ONE_LENGTH = (
    "Which cities are not in Eastmark?",
    "Was Olan Reik born in Tessel?",
    "Who is the oldest company founder?",
)


def test_a_batch_in_training_has_the_chances_that_each_question_has_when_asked(tmp_path):
    with KnowledgeBase(tmp_path / "town.kb") as kb:
        load(kb, TOWN)
        with kb.store.snapshot() as graph:
            answerer, replays, total = kb.answerer(graph), [], 0.0
            network = rebuilt(answerer.composer.decoder)
            decoder = exported(network)
            for question in OF_ONE_LENGTH:
                composition = Composition(answerer.search(question, graph), answerer.lexicon)
                decoded = decode(composition, decoder, margin=10)
                assert decoded == decode(composition, answerer.composer.decoder, margin=10)
                replays += [replay_actions(composition, draft.actions) for _, draft in decoded]
                total -= sum(log_chance for log_chance, _ in decoded)
    assert len({len(replay.turns) for replay in replays}) > 1
    assert loss_of(network.eval(), replays, torch.device("cpu")).item() == pytest.approx(total, abs=0.1)
