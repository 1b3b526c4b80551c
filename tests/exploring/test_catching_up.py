"""The index and the embedding follow small writes without being built again."""

import random
import shutil

import pytest

from kbqa import KnowledgeBase, changes, exploring
from kbqa.exploring import building, finding, reading
from kbqa.exploring.stored import NotBuilt
from kbqa.exploring.texts import entity_texts, some_texts
from kbqa.store.protocol import Term
from kbqa_ingest import load
from kbqa_ingest.statements import value_term, write_triples

EX, RDFS = "http://example.org/", "http://www.w3.org/2000/01/rdf-schema#"


@pytest.fixture
def kb(demo_location, tmp_path):
    with KnowledgeBase(shutil.copytree(demo_location, tmp_path / "copy")) as kb:
        yield kb


def triples_of(kb, id):
    with kb.store.snapshot() as graph:
        return [(s.text, relation, o) for s, relation, o in graph.triples() if id in (s.text, o.text)]


def found(kb, description):
    return [match.label for match in exploring.find(kb, description, 3).matches]


def alike(kb, entity, limit=3):
    return [match.label for match in exploring.similar(kb, entity, limit).matches]


def test_a_new_entity_is_found_and_likened_until_it_is_removed(kb):
    facts = [each[1:] for each in triples_of(kb, EX + "Alien") if each[0] == EX + "Alien"]
    twin = [(EX + "Quill", relation, object) for relation, object in facts if RDFS not in relation]
    twin.append((EX + "Quill", EX + "setting", value_term("a lighthouse keeper")))
    write_triples(kb, twin, "add")
    assert found(kb, "lighthouse")[0] == "Quill"
    assert ("Quill" in alike(kb, "Alien"), "Alien" in alike(kb, "Quill")) == (True, True)
    assert building.due(kb) == []
    write_triples(kb, twin, "remove")
    assert "Quill" not in found(kb, "lighthouse") + alike(kb, "Alien", 100)


def test_a_removed_entity_is_no_longer_offered(kb):
    assert "Alien" in found(kb, "scary movie about space")
    write_triples(kb, triples_of(kb, EX + "Alien"), "remove")
    assert "Alien" not in found(kb, "scary movie about space") + alike(kb, "Blade Runner", 100)


def test_a_new_name_reaches_the_texts_of_the_neighbours(kb):
    scott = EX + "Ridley_Scott"
    write_triples(kb, [each for each in triples_of(kb, scott) if each[1] == RDFS + "label"], "remove")
    write_triples(kb, [(scott, RDFS + "label", value_term("Zorblat Quux"))], "add")
    assert {"Alien", "Blade Runner"} <= {match.label for match in exploring.find(kb, "Zorblat").matches}


def test_the_rows_of_a_new_table_are_alike_by_their_own_cells(kb, tmp_path):
    file = tmp_path / "boats.csv"
    file.write_text("id,name,rig,hull\n1,Velm,ketch,oak\n2,Orra,sloop,steel\n3,Tusk,ketch,oak\n")
    load(kb, file)
    assert alike(kb, "Velm", 1) == ["Tusk"]
    file.write_text("id,name,rig,hull\n1,Velm,ketch,oak\n2,Orra,ketch,oak\n3,Tusk,yawl,teak\n")
    load(kb, file)
    assert (alike(kb, "Velm", 1), found(kb, "teak")[0]) == (["Orra"], "Tusk")


def test_the_text_of_one_entity_is_that_of_a_whole_build(demo):
    with demo.store.snapshot() as graph:
        texts, _ = entity_texts(graph)
        keys = set(random.Random(0).sample(sorted(texts), 40))
        assert some_texts(graph, keys)[0] == {key: texts[key] for key in keys}


@pytest.mark.parametrize("cause", ["a full log", "many facts", "a write that is not logged"])
def test_what_cannot_catch_up_is_refused_and_due(kb, monkeypatch, cause):
    if cause == "a full log":
        monkeypatch.setattr(changes, "MAX_WEIGHT", 8)
    if cause == "many facts":
        monkeypatch.setattr(reading, "_MAX_WALKS", 0)
        monkeypatch.setattr(finding.INDEX, "_builds", {})  # the copy shares its build with the original
    for place in ("Oslo", "Rome"):
        with monkeypatch.context() as patch:
            if cause == "a write that is not logged" and place == "Oslo":
                patch.setattr(changes, "log_write", lambda *_: None)
            write_triples(kb, [(EX + "Quill", EX + "near", Term(EX + place))], "add")
    with pytest.raises(NotBuilt, match="has changed"):
        found(kb, "Quill")
    assert "index" in building.due(kb)


def test_additions_and_removals_keep_keys_and_reuse_none(new_location):
    first, second, third = ([(name, "near", Term("Oslo"))] for name in ("Ash", "Elm", "Fir"))
    with KnowledgeBase(new_location()) as kb:
        keys = []
        for triples, mode in ((first, "add"), (second, "add"), (second, "remove"), (third, "add")):
            write_triples(kb, triples, mode)
            with kb.store.snapshot() as graph:
                keys += graph.node_keys(["Ash", "Elm", "Fir", "Oslo"]).items()
    assert len(set(keys)) == len({key for _, key in keys}) == 4
