"""`kbqa bench` and `kbqa train-model` on a tiny folder in the official layout."""

import json
import os
import shutil
import sys

import pytest
from typer.testing import CliRunner

from kbqa.errors import ModelError
from kbqa.evaluation.benchmark import share_of
from kbqa.training import base_model, parser_fitting
from kbqa.training.domains import COMMON
from kbqa_api.cli import app

SITE = "www.freebase.com"
WORDINGS = {
    "people/person/place_of_birth": "where was {} born",
    "people/person/profession": "what is {}'s job",
}
PEOPLE = [f"{first} {last}" for first, last in zip(COMMON.first_names[:40], COMMON.surnames, strict=False)]


def rows(numbers):
    return [
        (f"{SITE}/m/0p{number}", f"{SITE}/{relation}", f"{SITE}/m/0o{kind}", wording.format(PEOPLE[number]))
        for number in numbers
        for kind, (relation, wording) in enumerate(WORDINGS.items())
    ]


def write(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in table), "utf-8")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "SimpleQuestions_v2"
    first = rows([0])[0]
    lost = [(*first[:3], "where was Zzyzx Qwop born"), (f"{SITE}/m/0gone", *first[1:]), (*first[:3], "?")]
    for split, table in (
        ("train", rows(range(30))),
        ("valid", rows([30])),
        ("test", rows(range(31, 40)) + lost),
    ):
        write(folder / f"annotated_fb_data_{split}.txt", table)
    write(folder / "freebase-subsets/freebase-FB2M.txt", [row[:3] for row in rows(range(40))])
    names = [
        (f"<fb:m.0p{n}>", "<fb:type.object.name>", f'"{name.lower()}"', ".") for n, name in enumerate(PEOPLE)
    ]
    write(folder / "FB5M.name.txt", names)
    write(folder / "FB5M.en-name.txt", names[:1])
    return folder


def bench(folder, *options, status=0):
    result = CliRunner().invoke(
        app, ["bench", "simplequestions", str(folder), *options], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize("pruning", ["focused", "ngram"])
def test_every_question_is_scored_and_each_error_has_its_cause(folder, pruning):
    report = json.loads(bench(folder, "--json", "--pruning", pruning).stdout)
    assert (report["graph"], report["comparable"]) == ("FB2M", True)
    assert report["accuracy"]["share"] == report["reachable"]["share"] == 18 / 21
    assert report["errors"] == {"subject not linked": 2, "fact not in the graph": 1}
    assert report["mention_f1"] is report["relation_in_pools"] is report["memory_network"] is None


def test_a_reduced_graph_is_labelled_and_labels_are_used(folder):
    shutil.move(folder / "freebase-subsets/freebase-FB2M.txt", folder / "freebase-reduced.txt")
    write(
        folder / "mentions/test.tsv",
        [("1", "where was ada bell born ?", tags) for tags in ("O O I I O O", "I O O O O O")],
    )
    write(folder / "relation-pools/relation.2M.list", [(f"/{relation}",) for relation in WORDINGS])
    pools = [(gold, "1 2", "where was #head_entity# born") for gold in "1112"]
    write(folder / "relation-pools/test.replace_ne.withpool", pools)
    lines = {line.split("  ")[0]: line.split() for line in bench(folder).stdout.splitlines()}
    assert any(line.startswith("This graph is not FB2M") for line in lines)
    assert "85.7" in lines["Subject and relation, reduced graph"]
    assert "50.0" in lines["Mention F1, without the graph"]
    assert "75.0" in lines["Relation over Yu et al.'s candidates"]


def test_the_memory_network_is_scored_on_the_same_questions(folder):
    report = json.loads(bench(folder, "--json", "--baseline").stdout)
    assert report["memory_network"]["share"] == 18 / 21


def test_a_missing_part_is_named(folder):
    told = bench(folder, "--graph", "FB5M", status=1).stderr
    assert "freebase-FB5M.txt" in told and "FB2M" not in told
    (folder / "FB5M.name.txt").unlink()
    assert "FB5M.name.txt" in bench(folder, status=1).stderr
    assert "not a folder" in bench(folder / "nope", status=1).stderr


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("annotated_fb_data_test.txt", []),
        ("annotated_fb_data_test.txt", [("two", "fields")]),
        ("FB5M.name.txt", [(f"{SITE}/m/0p31", "ada bell")]),
        ("mentions/test.tsv", [("1", "no tags")]),
        ("relation-pools/test.replace_ne.withpool", [("1", "1", "no placeholder")]),
        ("relation-pools/test.replace_ne.withpool", [("1", "7", "#head_entity# of an unlisted relation")]),
    ],
)
def test_an_unfit_file_is_named_before_the_graph_is_loaded(folder, name, table):
    write(folder / "relation-pools/relation.2M.list", [("/people/person/profession",)])
    write(folder / name, table)
    assert bench(folder, status=1).stderr.startswith(f"Error: {folder / name}")


def test_a_name_file_that_names_no_subject_is_refused(folder):
    write(folder / "FB5M.name.txt", [("<fb:m.0other>", "<fb:type.object.name>", '"ada bell"', ".")])
    assert "names no subject of the test questions" in bench(folder, status=1).stderr


def test_a_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    for options in (["--baseline"], ["--train", str(folder / "model")]):
        assert "needs the train extra" in bench(folder, *options, status=1).stderr


def test_the_interval_is_wilsons():
    share = share_of([True] * 8 + [False] * 2)
    assert (share.low, share.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_a_model_is_trained_from_the_official_files_alone(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(parser_fitting, "BATCH", 2)
    try:
        base_model.download()
    except ModelError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    report = json.loads(
        bench(folder, "--train", str(tmp_path / "model"), "--effort", "0.0005", "--json").stdout
    )
    assert report["accuracy"]["share"] > 0.5
    manifest = json.loads((tmp_path / "model/model.json").read_text())
    assert len(manifest["known_relations"]) == 2
    assert not (tmp_path / "model/unfinished").exists()
    assert "not empty" in bench(folder, "--train", str(tmp_path / "model"), status=1).stderr


def test_subjects_without_a_name_are_listed_and_replaced_ids_get_their_names(folder):
    names, replaced = folder / "FB5M.name.txt", folder / "replaced.tsv"
    names.write_text(names.read_text().replace("m.0p31>", "m.0new>"))
    printed = bench(folder).stdout
    assert "no name: 2 (questions: 3)\n  http://rdf.freebase.com/ns/m.0p31 (2)" in printed
    replaced.write_text(f"{SITE}/m/0p31\tfb:m.0new\r\n\n/m/0o0, m.0newer\n", "utf-8-sig")
    report = json.loads(bench(folder, "--json", "--replaced-ids", str(replaced)).stdout)
    assert report["unnamed_subjects"] == {"http://rdf.freebase.com/ns/m.0gone": 1}
    assert (report["accuracy"]["share"], report["replaced_ids"]) == (18 / 21, 2)
    assert report["graph_info"]["triples"] == 120
    for text, told in (("m.0a", "two Freebase ids"), ("m.0a m.0b\nm.0b m.0c", "last form")):
        replaced.write_text(text)
        assert told in bench(folder, "--replaced-ids", str(replaced), status=1).stderr
