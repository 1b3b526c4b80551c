import json

import pytest

from kbqa.errors import InputError

NAME = "http://schema.org/name"
ASH, ELM = (
    {"@context": "https://schema.org", "@id": f"urn:x:{name}", "name": name} for name in ("Ash", "Elm")
)
BOTH = {("urn:x:Ash", NAME, "Ash"), ("urn:x:Elm", NAME, "Elm")}


def as_lines(*documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


@pytest.mark.parametrize("suffix", ["jsonl", "ndjson", "json", "jsonld", "ndjsonld", "txt"])
def test_each_line_is_a_document(bench, suffix):
    assert bench.load(f"g.{suffix}", as_lines(ASH, ELM)).files[0].format == "ndjsonld"
    assert bench.triples() == BOTH


@pytest.mark.parametrize(
    "content",
    [
        as_lines([ASH, ELM]),
        as_lines({"@graph": [ASH, ELM]}),
        as_lines(*({"@id": id, NAME: [{"@value": name}]} for id, _, name in BOTH)),
        as_lines(ASH | {"@index": "x" * 70_000}, ELM),
        json.dumps([ASH, ELM], indent=2),
    ],
    ids=["array", "graph", "expanded", "long line", "indented"],
)
def test_any_layout_of_json_ld_is_recognised(bench, content):
    bench.load("g.jsonl", content)
    assert bench.triples() == BOTH


@pytest.mark.parametrize("bad", ['{"@id": ', '{"@id": 5}', "{}", "[" * 5000])
def test_a_bad_line_costs_only_itself(bench, bad):
    met = []
    bench.load("g.jsonl", f"{as_lines(ASH)}{bad}\n\n{as_lines(ELM)}", on_reject=met.append)
    assert [rejected.line for rejected in met] == [2]
    assert bench.triples() == BOTH


def test_nameless_nodes_stay_apart_and_load_once(bench):
    content = as_lines(*[{"@context": "https://schema.org", "name": "Ash"}] * 2)
    assert [bench.load("g.jsonl", content).added for _ in range(2)] == [2, 0]


def test_a_blank_nodes_label_holds_within_its_line(bench):
    lines = (each | {"@id": "_:b0", "knows": {"@id": "_:b0"}, "text": "_:b0"} for each in (ASH, ELM))
    content = as_lines(*lines)
    assert [bench.load("g.jsonl", content).added for _ in range(2)] == [6, 0]
    for subject, relation, object in bench.triples():
        assert relation == NAME or object == (subject if relation.endswith("knows") else "_:b0")


def test_no_context_is_fetched(bench):
    with pytest.raises(InputError, match="does not fetch"):
        bench.load("g.jsonl", as_lines(ASH | {"@context": "context.jsonld"}))


@pytest.mark.parametrize(
    ("record", "options"),
    [({"@id": "7", "name": "Ash"}, {}), ({"name": "Ash", "page": ELM}, {}), (ASH, {"format": "jsonl"})],
)
def test_records_stay_a_table(bench, record, options):
    bench.load("t.jsonl", as_lines(record), **options)
    assert [name for name, _ in bench.rows()] == ["Ash"]
