import json
import shutil
import subprocess
import sys
from random import Random

import pytest
from typer.testing import CliRunner

from kbqa import KnowledgeBase, extras
from kbqa.answering.adaptation import ATTACHMENT, stored_adaptation
from kbqa.errors import InputError, MissingExtraError
from kbqa.evaluation.questions import GoldQuestion
from kbqa.models.model import SHIPPED, load_model
from kbqa.models.parser_runtime import DECODER_FILE
from kbqa.query import tree as t
from kbqa.store.protocol import Step
from kbqa.training import adapting
from kbqa.training.adapting import adapt
from kbqa.training.domains import COMMON
from kbqa.training.judging import gives
from kbqa.training.learned_aliases import skips_relation
from kbqa.training.solving import parse_of, solve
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
HOMES = {sailor: random.choice(COMMON.cities) for sailor in sorted(set(CREW.values()))}
CHAINS = [
    GoldQuestion(question=f"where does the {word} of {ship} hail from", answers=[HOMES[CREW[ship, code]]])
    for ship in SHIPS
    for code, word in {"zq1": "bosun", "zq2": "doctor", "zq3": "pilot"}.items()
]
TRAIN = """if True:
    import sys, kbqa, kbqa_ingest
    from kbqa.evaluation.questions import read_questions
    from kbqa.training.adapting import adapt
    kbqa_ingest.load(kb := kbqa.KnowledgeBase(sys.argv[1]), sys.argv[2])
    assert adapt(kb, read_questions(sys.argv[3])).kept and "torch" not in sys.modules
"""
ADD_PATH_DECODER = """if True:
    import sys, kbqa
    from kbqa.answering import adaptation
    from kbqa.models.model import load_model
    model = load_model()
    with (kb := kbqa.KnowledgeBase(sys.argv[1])).store.snapshot() as graph:
        stored = adaptation.stored_adaptation(graph, model.networks)
    kb.store.attach("adaptation", adaptation.pack(stored._replace(composer=model.composer), model.networks))
"""


def questions(ships):
    return [
        GoldQuestion(question=wording.format(ship), answers=[CREW[ship, code]])
        for ship in ships
        for code, wording in JARGON.items()
    ]


def solved(kb, asked, **options):
    return sum([a.label for a in kb.ask(q.question, **options).answers] == q.answers for q in asked)


def right(kb, ships, **options):
    return solved(kb, questions(ships), **options)


def written(path, asked):
    path.write_text("\n".join(q.model_dump_json() for q in asked), "utf-8")
    return path


def loaded(kb, path, facts):
    path.write_text("".join("\t".join(fact) + "\n" for fact in facts), "utf-8")
    load(kb, path)


def train(kb, *arguments):
    return CliRunner().invoke(app, ["train", "--kb", kb.location, *map(str, arguments)])


def learned(kb):
    with kb.store.snapshot() as graph:
        return stored_adaptation(graph, load_model().networks)


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        loaded(kb, tmp_path / "crew.tsv", [(*key, sailor) for key, sailor in CREW.items()])
        yield kb


@pytest.fixture
def homes(kb, tmp_path):
    loaded(kb, tmp_path / "homes.tsv", [(sailor, "zq4", city) for sailor, city in HOMES.items()])


def test_it_learns_meaningless_relations_from_answers_and_outlives_a_replace(kb, tmp_path):
    assert right(kb, SHIPS[30:]) <= 15
    report = json.loads(train(kb, written(tmp_path / "q.jsonl", questions(SHIPS[:30])), "--json").stdout)
    assert (report["kept"], report["questions"], report["held_back"]) == (True, 90, 18)
    assert report["after"]["hits_at_1"] > report["before"]["hits_at_1"]
    assert right(kb, SHIPS[30:]) >= 28
    load(kb, tmp_path / "crew.tsv", replace=True)
    assert right(kb, SHIPS[30:]) >= 28


def test_one_fact_needs_no_torch_and_teaches_the_parser_its_words(kb, tmp_path):
    file = written(tmp_path / "q.jsonl", questions(SHIPS[:10]))
    subprocess.run([sys.executable, "-c", TRAIN, kb.location, tmp_path / "crew.tsv", file], check=True)
    _, aliases, decoder, _ = learned(kb)
    assert (aliases, decoder) == ({"zq1": ["bosun"], "zq2": ["cooks aboard"], "zq3": ["navigates"]}, b"")
    assert not kb.ask(f"who owns {SHIPS[30]}").answers
    assert not kb.ask(f"how old is the bosun on {SHIPS[30]}").answers


def test_a_question_without_answers_teaches_declining(kb, tmp_path):
    loaded(kb, tmp_path / "cooks.tsv", [(ship, "cook", CREW[ship, "zq2"] + " Jr") for ship in SHIPS])
    unwanted = [GoldQuestion(question=f"who is the chef on {ship}", answers=[]) for ship in SHIPS]
    assert solved(kb, unwanted[30:]) <= 2
    assert adapt(kb, questions(SHIPS[:30]) + unwanted[:30]).kept
    assert solved(kb, unwanted[30:]) >= 9
    assert right(kb, SHIPS[30:]) >= 28


def test_it_learns_chains_from_answers_and_still_counts(kb, homes, tmp_path, caplog):
    assert solved(kb, CHAINS[90:]) <= 15
    assert adapt(kb, CHAINS[:90]).kept
    assert solved(kb, CHAINS[90:]) >= 27
    (count,) = kb.ask(f"How many zq1 does {SHIPS[0]} have?", min_confidence=0).answers
    assert count.label == "1"
    assert not kb.ask(f"what is the salary of the bosun of {SHIPS[35]}").answers
    # Another parser cannot take the tuned decoder, but it takes the rest.
    model = shutil.copytree(SHIPPED, tmp_path / "model")
    (model / DECODER_FILE).write_bytes(learned(kb).decoder)
    with kb.store.snapshot() as graph:
        assert stored_adaptation(graph, load_model(model).networks)[1:3] == (learned(kb).aliases, b"")
    assert "another parser" in caplog.text and "with no file" in caplog.text


def test_chains_name_the_extra_that_they_need(kb, homes, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(MissingExtraError, match="beyond one fact"):
        adapt(kb, CHAINS[:15])


def test_a_query_that_is_right_by_luck_or_in_one_column_is_not_learned(kb, tmp_path):
    facts = [("Ann Roe", "father", "Bo Roe"), ("Ann Roe", "age", "30"), ("Bo Roe", "age", "60")]
    loaded(
        kb, tmp_path / "kin.tsv", facts + [(each, "nationality", "Irish") for each in ("Ann Roe", "Bo Roe")]
    )
    with kb.store.snapshot() as graph:
        answerer, keys = kb.answerer(graph), graph.relation_keys
        ann = t.Things(tuple(graph.node_keys(["Ann Roe"]).values()))
        executor, own = answerer.executor(graph), t.Follow(ann, (Step(keys["nationality"], True),))
        gold = GoldQuestion(question="What is the nationality of Ann Roe's father?", answers=["Irish"])
        assert gives(own, gold, executor)
        parse = parse_of(answerer.search(gold.question, graph), answerer)
        assert skips_relation(parse, own, answerer.parser(executor).labels)
        assert solve(gold, answerer, answerer, graph).is_beyond
        both = GoldQuestion(question="nationality and age of Ann Roe", rows=[["Irish", "30"]])
        columns = tuple(t.Follow(t.This(), (Step(keys[id], True),)) for id in ("nationality", "age"))
        assert gives(t.Select(ann, columns), both, executor) and not gives(own, both, executor)


def test_another_model_is_fitted_from_the_stored_examples(kb, tmp_path, caplog):
    with pytest.raises(InputError, match="Give a file"):
        adapt(kb)
    assert adapt(kb, questions(SHIPS[:10])).kept
    model = shutil.copytree(SHIPPED, tmp_path / "model")
    manifest = json.loads((model / "model.json").read_bytes())
    (model / "model.json").write_text(json.dumps(manifest | {"fingerprint": "another"}), "utf-8")
    with KnowledgeBase(kb.location, model) as other:
        assert right(other, SHIPS[30:]) <= 15
        assert "another model" in caplog.text and "`kbqa train` with no file" in caplog.text
        assert json.loads(train(kb, "--model", model, "--json").stdout)["questions"] == 30
        assert right(other, SHIPS[30:]) >= 28
    assert train(kb, "--forget").exit_code == 0
    with pytest.raises(InputError, match="stores no examples"):
        adapt(kb)


def test_the_released_shifts_apply_and_its_path_decoder_is_reported_once(kb, run_released, tmp_path, caplog):
    old, file = tmp_path / "old", written(tmp_path / "q.jsonl", questions(SHIPS[:30]))
    run_released(TRAIN, old, tmp_path / "crew.tsv", file)
    with KnowledgeBase(old) as trained:
        assert right(trained, SHIPS[30:], min_confidence=0) >= 28
        assert right(trained, SHIPS[30:]) >= right(kb, SHIPS[30:]) + 10
    assert not caplog.records
    run_released(ADD_PATH_DECODER, old)
    with KnowledgeBase(old) as trained:
        for _ in range(2):
            assert right(trained, SHIPS[30:], min_confidence=0) >= 28
            trained.store.write([])
        (warning,) = caplog.messages
        assert "cannot be carried" in warning and "kbqa train QUESTIONS" in warning
        with pytest.raises(InputError, match="Give a file"):
            adapt(trained)


def test_a_released_model_opens_with_a_warning_and_can_be_adapted(kb, run_released, caplog):
    model = run_released("from kbqa.models.model import SHIPPED; print(SHIPPED)").strip()
    with KnowledgeBase(kb.location, model) as other:
        assert adapt(other, questions(SHIPS[:10])).kept
        assert right(other, SHIPS[30:]) >= 28
    (warning,) = caplog.messages
    assert "older than the parser" in warning and "kbqa train-model" in warning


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


def test_a_few_examples_hold_as_corrections_and_leave_the_model_alone(kb, tmp_path):
    told = train(kb, written(tmp_path / "q.jsonl", questions(SHIPS[:1]))).stdout
    assert "Learned from 3 of 3" in told and "held back" not in told
    assert right(kb, SHIPS[:1]) == 3 and right(kb, SHIPS[30:]) >= 28 and not learned(kb).shifts
    kb.teach("who sings", decline=True)
    assert train(kb, "--forget").exit_code == 0
    assert [each.question for each in kb.glossary().corrections] == ["who sings"]


def test_examples_of_one_wording_that_disagree_each_hold(kb):
    asked = [
        GoldQuestion(question=f"who glorps {ship}", answers=[CREW[ship, code]])
        for ship, code in zip(SHIPS, JARGON, strict=False)
    ]
    assert adapt(kb, asked).wrong == 0 and solved(kb, asked) == len(asked)


def test_training_loses_no_answer_of_the_plain_model(kb, tmp_path):
    loaded(kb, tmp_path / "cooks.tsv", [(ship, "cook", CREW[ship, "zq2"] + " Jr") for ship in SHIPS])
    plain = [
        GoldQuestion(question=f"Who is the cook of {ship}?", answers=[CREW[ship, "zq2"] + " Jr"])
        for ship in SHIPS
    ]
    were_right = [each for each in plain if solved(kb, [each])]
    adapt(kb, questions(SHIPS[:10]))
    assert learned(kb).shifts and solved(kb, were_right) == len(were_right) > 30


def test_foreign_answers_are_explained(kb):
    with pytest.raises(InputError, match="ids, names or values"):
        adapt(kb, [q.model_copy(update={"answers": ["Nobody"]}) for q in questions(SHIPS[:1])])
