import json
from random import Random

import pytest
from typer.testing import CliRunner

from kbqa import KnowledgeBase
from kbqa.answering.adaptation import ATTACHMENT
from kbqa.errors import InputError
from kbqa.evaluation.questions import GoldQuestion
from kbqa.training import adapting
from kbqa.training.adapting import adapt
from kbqa.training.domains import COMMON
from kbqa_api.cli import app
from kbqa_ingest import load

SHIPS = COMMON.surnames[:40]
JARGON = {"zq1": "who is the bosun on {}", "zq2": "who cooks aboard {}", "zq3": "who navigates {}"}
random = Random(0)
CREW = {
    (ship, code): f"{random.choice(COMMON.first_names)} {random.choice(COMMON.surnames[40:])}"
    for ship in SHIPS
    for code in JARGON
}


def questions(ships):
    return [
        GoldQuestion(question=wording.format(ship), answers=[CREW[ship, code]])
        for ship in ships
        for code, wording in JARGON.items()
    ]


def right(kb, ships):
    return sum([a.label for a in kb.ask(q.question).answers] == q.answers for q in questions(ships))


@pytest.fixture
def kb(tmp_path):
    (tmp_path / "crew.tsv").write_text("".join(f"{s}\t{r}\t{o}\n" for (s, r), o in CREW.items()), "utf-8")
    with KnowledgeBase(tmp_path / "kb") as kb:
        load(kb, tmp_path / "crew.tsv")
        yield kb


def test_it_learns_meaningless_relations_from_answers_and_outlives_a_replace(kb, tmp_path):
    assert right(kb, SHIPS[30:]) <= 15
    (tmp_path / "q.jsonl").write_text("\n".join(q.model_dump_json() for q in questions(SHIPS[:30])), "utf-8")
    result = CliRunner().invoke(
        app, ["train", str(tmp_path / "q.jsonl"), "--kb", str(tmp_path / "kb"), "--json"]
    )
    report = json.loads(result.stdout)
    assert (report["kept"], report["questions"], report["held_back"]) == (True, 90, 18)
    assert report["after"]["hits_at_1"] > report["before"]["hits_at_1"]
    assert right(kb, SHIPS[30:]) >= 28
    load(kb, tmp_path / "crew.tsv", replace=True)
    assert right(kb, SHIPS[30:]) >= 28


def test_it_learns_chains_from_answers_and_still_counts(kb, tmp_path):
    homes = {sailor: random.choice(COMMON.cities) for sailor in sorted(set(CREW.values()))}
    (tmp_path / "homes.tsv").write_text("".join(f"{s}\tzq4\t{o}\n" for s, o in homes.items()), "utf-8")
    load(kb, tmp_path / "homes.tsv")
    nicknames = {"zq1": "bosun", "zq2": "doctor", "zq3": "pilot"}
    chains = [
        GoldQuestion(question=f"where does the {word} of {ship} hail from", answers=[homes[CREW[ship, code]]])
        for ship in SHIPS
        for code, word in nicknames.items()
    ]

    def solved():
        return sum([a.label for a in kb.ask(q.question).answers] == q.answers for q in chains[90:])

    assert solved() <= 15
    assert adapt(kb, chains[:90]).kept
    assert solved() >= 27
    (count,) = kb.ask(f"How many zq1 does {SHIPS[0]} have?", min_confidence=0).answers
    assert count.label == "1"


def test_a_worse_model_is_not_kept(kb):
    assert adapt(kb, questions(SHIPS)).kept
    with kb.store.snapshot() as graph:
        stored = graph.attachment(ATTACHMENT)
    # The questions that it learns from mostly have another relation's answer.
    good = questions(SHIPS[:20])
    mixed_up = [q.model_copy(update={"answers": good[at - 1].answers}) for at, q in enumerate(good) if at % 3]
    _, held_back = adapting._split(good)
    misleading = [q for q in mixed_up if q.question not in {each.question for each in held_back}] * 5
    assert not adapt(kb, good + misleading).kept
    with kb.store.snapshot() as graph:
        assert graph.attachment(ATTACHMENT) == stored


def test_too_few_or_foreign_answers_are_explained(kb):
    with pytest.raises(InputError, match="needs 10 different questions"):
        adapt(kb, questions(SHIPS[:2]))
    with pytest.raises(InputError, match="ids, names or values"):
        adapt(kb, [q.model_copy(update={"answers": ["Nobody"]}) for q in questions(SHIPS[:5])])
