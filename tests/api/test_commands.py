import json
import re

import pytest
import rdflib

from kbqa import KnowledgeBase
from kbqa.answering.adaptation import ATTACHMENT
from kbqa_api.commands.serving import DEMO_GRAPH

BORN = "Where was Beckham born?"
SCHOOLS = "Where did Harry Potter go to school?"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"


def labels(line):
    return [answer["label"] for answer in json.loads(line)["answers"]]


def test_ask_shows_the_answer_its_triple_and_the_reading(run, demo_kb):
    output = run("ask", BORN, "--kb", demo_kb).stdout
    assert output.startswith("Leytonstone\n  David Beckham --place of birth--> Leytonstone\n")
    assert "Read as: David Beckham (English footballer): place of birth" in output


def test_json_is_the_reply_of_the_library(run, demo_kb):
    printed = json.loads(run("ask", BORN, "--json", env={"KBQA_KB": str(demo_kb)}).stdout)
    with KnowledgeBase(demo_kb) as kb:
        assert printed == kb.ask(BORN).model_dump(mode="json")


def test_declining_is_no_failure(run, demo_kb):
    assert run("ask", "Where was Xqzzy Vrumble born?", "--kb", demo_kb).stdout.startswith("No answer. ")


def test_limit_and_offset_cut_a_page(run, demo_kb):
    ask = ("ask", SCHOOLS, "--kb", demo_kb)
    assert labels(run(*ask, "--json", "--offset", 1).stdout) == labels(run(*ask, "--json").stdout)[1:]
    assert "Showing 1 of 2" in run(*ask, "--limit", 1).stdout


def test_a_printed_alternative_can_be_asked(run, demo_kb):
    ask = ("ask", "When was Michael Jordan born?", "--kb", demo_kb, "--min-confidence", 0)
    reading = re.search(r"researcher\): date of birth.* --reading '?([^'\n]+)", run(*ask).stdout)[1]
    assert labels(run(*ask, "--reading", reading, "--json").stdout) == ["1956-02-25"]


def test_a_bad_line_keeps_its_place_and_loses_no_other(run, demo_kb, tmp_path):
    lines = [BORN, "", '{"question": ', "x" * 501, r'{"question": "\ud800"}', "caf\xe9", '{"question": 7}']
    file = tmp_path / "questions.txt"
    file.write_bytes("\r\n".join([*lines, json.dumps({"question": BORN, "id": 1})]).encode("latin-1"))
    result = run("ask", "--file", file, "--kb", demo_kb, "--json", status=1)
    replies = result.stdout.splitlines()
    assert [labels(reply) for reply in replies] == [["Leytonstone"], [], [], [], [], [], ["Leytonstone"]]
    assert ["error" in json.loads(reply) for reply in replies] == [False, *[True] * 5, False]
    assert re.findall(r"Line (\d)", result.stderr) == list("34567")


def test_questions_from_standard_input(run, demo_kb):
    output = run("ask", "--file", "-", "--kb", demo_kb, input=f"{BORN}\n{SCHOOLS}\n").stdout
    assert re.findall("^> (.*)", output, re.MULTILINE) == [BORN, SCHOOLS]


def test_the_prompt_follows_up_past_a_question_that_fails(run, demo_kb):
    typed = ["Who directed Alien?", "", "x" * 501, "Where was he born?", "Who is Xqzzy Vrumble?"]
    result = run("ask", "--kb", demo_kb, "--json", input="\n".join([*typed, typed[3], "exit", BORN]))
    assert list(map(labels, result.stdout.splitlines())) == [["Ridley Scott"], ["South Shields"], [], []]
    assert "500" in result.stderr


def test_a_number_at_the_prompt_picks_another_reading(run, demo_kb):
    output = run("ask", "--kb", demo_kb, input=f"{BORN}\n1\nWho is her spouse?\n").stdout
    assert "  1. Victoria Beckham" in output
    assert "--reading" not in output
    assert re.findall("^The .*", output, re.MULTILINE) == [
        "The place of birth of David Beckham is Leytonstone.",
        "The place of birth of Victoria Beckham is Harlow.",
        "The spouse of Victoria Beckham is David Beckham.",
    ]


@pytest.mark.parametrize(
    ("questions", "sentence"),
    [
        (
            ["Which film was released first?"],
            "The film with the earliest year of release is Alien (1979).",
        ),
        (
            ["Was Marie Curie born in Paris?"],
            "No: the graph does not say that the place of birth of Marie Curie is Paris.",
        ),
        (
            ["How many parents does Harry Potter have?"],
            "Harry Potter has 2 parents.",
        ),
        # With "and", the two lists would seem to pair up in order.
        (
            ["Who played for Real Madrid?", "Where were they born?"],
            "The places of birth of David Beckham or Zinedine Zidane are ",
        ),
    ],
)
def test_a_reply_is_told_in_a_sentence(run, demo_kb, questions, sentence):
    assert sentence in run("ask", "--kb", demo_kb, input="\n".join(questions)).stdout


def test_training_needs_examples_and_can_be_forgotten(run, own_kb):
    assert "stores no examples" in run("train", "--kb", own_kb, status=1).stderr
    with KnowledgeBase(own_kb) as kb:
        kb.store.attach(ATTACHMENT, b"learned")
        assert "either" in run("train", "gold.jsonl", "--forget", "--kb", own_kb, status=1).stderr
        run("train", "--forget", "--kb", own_kb)
        with kb.store.snapshot() as graph:
            assert graph.attachment(ATTACHMENT) is None


def test_labels_cannot_drive_the_terminal(run, tmp_path):
    graph, kb = tmp_path / "graph.nt", tmp_path / "odd.kb"
    graph.write_text(
        "<http://example.org/Alien> <http://example.org/director> <http://example.org/x> .\n"
        rf'<http://example.org/x> {LABEL} "[red]Scott[/b] \u001B[2J\u009B\u202E\u2028 Ré" .'
        "\n",
        encoding="utf-8",
    )
    run("load", graph, "--kb", kb)
    ask = ("ask", "Who is the director of Alien?", "--kb", kb, "--min-confidence", 0)
    assert run(*ask).stdout.startswith(r"[red]Scott[/b] \x1b[2J\x9b\u202e\u2028 Ré")
    line = run(*ask, "--json").stdout.removesuffix("\n")
    assert line.isprintable()
    assert labels(line) == ["[red]Scott[/b] \x1b[2J\x9b\u202e\u2028 Ré"]


def test_export_and_info_agree_with_the_loaded_file(run, demo_kb):
    source = rdflib.Graph().parse(DEMO_GRAPH)
    assert set(rdflib.Graph().parse(data=run("export", "--kb", demo_kb).stdout, format="nt")) == set(source)
    assert json.loads(run("info", "--kb", demo_kb, "--json").stdout)["triples"] == len(source)
    assert re.search(rf"Triples +{len(source)}\n", run("info", "--kb", demo_kb).stdout)


@pytest.mark.parametrize("target", ["http://example.org/David_Beckham", "david beckham"])
def test_an_alias_is_added_and_removed(run, own_kb, target):
    ask = ("ask", "Where was Goldenballs born?", "--kb", own_kb, "--json")
    run("alias", target, "Goldenballs", "--kb", own_kb)
    assert labels(run(*ask).stdout) == ["Leytonstone"]
    run("alias", target, "Goldenballs", "--kb", own_kb, "--remove")
    assert labels(run(*ask).stdout) == []


@pytest.mark.parametrize("target", ["http://example.org/homeVenue", "home venue"])
def test_an_alias_for_a_relation(run, own_kb, target):
    assert "http://example.org/homeVenue" in run("alias", target, "turf", "--kb", own_kb).stderr
    with KnowledgeBase(own_kb) as kb, kb.store.snapshot() as graph:
        assert [r.label for r in graph.relations().values() if "turf" in r.aliases] == ["home venue"]


def test_an_alias_needs_one_target(run, own_kb):
    notices = run("alias", "Michael Jordan", "MJ", "--kb", own_kb, status=1).stderr
    assert "http://example.org/Michael_I_Jordan  American machine-learning researcher" in notices
    assert "http://example.org/Michael_Jordan  American basketball player" in notices
    assert "No entity or relation" in run("alias", "Nobody", "MJ", "--kb", own_kb, status=1).stderr


def test_eval_scores_chosen_kinds_and_lists_failures(run, demo_kb, tmp_path):
    file = tmp_path / "gold.jsonl"
    gold = [(["leytonstone"], "fact"), (["Paris"], "mistaken"), ([], "unanswerable")]
    file.write_text("\n".join(json.dumps({"question": BORN, "answers": a, "kind": k}) for a, k in gold))
    report = json.loads(
        run("eval", file, "--kb", demo_kb, "--kind", "fact", "--kind", "mistaken", "--json").stdout
    )
    assert (report["overall"]["hits_at_1"], list(report["by_kind"])) == (0.5, ["fact", "mistaken"])
    output = run("eval", file, "--kb", demo_kb).stdout
    assert f"Wrong: {BORN}\n  Expected: Paris\n  Got:      Leytonstone\n" in output
    assert output.splitlines()[-1].split() == [
        "all",
        "2",
        "50.0",
        "50.0",
        "50.0",
        "100.0",
        "50.0",
        "1",
        "0.0",
    ]


def test_eval_sees_every_answer(run, tmp_path):
    graph, file, kb = tmp_path / "graph.ttl", tmp_path / "gold.jsonl", tmp_path / "cast.kb"
    cast = [f"http://example.org/Actor_{n}" for n in range(150)]
    graph.write_text(
        "".join(f"<http://example.org/Alien> <http://example.org/castMember> <{a}> .\n" for a in cast)
    )
    file.write_text(json.dumps({"question": "Who are the cast members of Alien?", "answers": cast}))
    run("load", graph, "--kb", kb)
    assert (
        json.loads(run("eval", file, "--kb", kb, "--min-confidence", 0, "--json").stdout)["overall"]["exact"]
        == 1
    )


@pytest.mark.parametrize(
    "command", [["ask", BORN], ["info"], ["export"], ["alias", "a", "b"]], ids=lambda command: command[0]
)
def test_a_missing_knowledge_base_is_named_and_not_created(run, tmp_path, command):
    result = run(*command, "--kb", tmp_path / "missing.kb", status=1)
    assert "missing.kb" in result.stderr
    assert not result.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([BORN, "--file", "-"], 1, "either a question"),
        (["--file", "-", "--reading", "x"], 1, "--reading"),
        (["--context", "x"], 1, "--context"),
        (["--file", "-"], 1, "no questions"),
        (["--file", "nowhere.txt"], 1, "nowhere.txt"),
        ([" "], 1, "empty"),
        (["x" * 501], 1, "500"),
        (["Where was Beckham\udcff born?", "--json"], 1, "Error"),
        ([BORN, "--reading", "nonsense"], 1, "reading"),
        ([BORN, "--model", "nowhere"], 1, "nowhere"),
        ([BORN, "--min-confidence", "nan"], 2, "--min-confidence"),
        ([BORN, "--min-confidence", "2"], 2, "--min-confidence"),
        ([BORN, "--limit", "-1"], 2, "--limit"),
    ],
)
def test_bad_arguments_to_ask(run, demo_kb, arguments, status, message):
    result = run("ask", *arguments, "--kb", demo_kb, status=status)
    assert message in result.stderr
    assert not result.stdout
