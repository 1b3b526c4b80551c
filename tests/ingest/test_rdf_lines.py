from pathlib import Path

import pytest

from kbqa.errors import InputError
from kbqa.ids import FREEBASE
from kbqa.ntriples import XSD
from kbqa.store.protocol import Term
from kbqa_ingest import lines, load, remove
from kbqa_ingest.batches import LANG_STRING

FIRST = "<http://e.org/a> <http://e.org/p> <http://e.org/b> .\n"
LAST = '<http://e.org/b> <http://e.org/p> "c\\td" .\n'
BOTH = {("http://e.org/a", "http://e.org/p", "http://e.org/b"), ("http://e.org/b", "http://e.org/p", "c\td")}
START = "<http://e.org/x> <http://e.org/p> "


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("connection reset by peer", "subject"),
        (START + '"libert\\xc3\\xa9" .', "escape"),
        (START + '"Song of the North .', "never closed"),
        (START + '"Ida "the Anchor" Venn" .', "quote inside"),
        (START + "<http://e.org/y>", "dot"),
        (START + "<http://e.org/y> <http://e.org/graph> .", "dot"),
        (START + "<http://e.org/y <http://e.org/z> .", "closing bracket"),
        (START + "<<( <a:a> <a:b> <a:c> )>> .", "RDF 1.2"),
        (FIRST.strip() + " " + FIRST.strip(), "single triple"),
        (START + '"caf\udce9" .', "--encoding"),
    ],
)
def test_a_bad_line_costs_only_itself(bench, bad, cause):
    content = (FIRST + bad + "\n" + LAST).encode(errors="surrogateescape")
    report = bench.load("g.nt", content)
    assert (bench.triples(), report.triples, report.rejected) == (BOTH, 2, 1)
    assert report.first_rejected[0].line == 2
    assert cause in report.first_rejected[0].cause
    assert Path(report.rejects_file).read_bytes().endswith(content.split(b"\n")[1] + b"\n")


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("block_bytes", [1, 7, 54, 4096])
def test_line_numbers_hold_across_blocks(bench, monkeypatch, line_break, block_bytes):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    content = "\ufeff" + FIRST + "\n# note\nbad\n\ufeff" + LAST.strip()
    report = bench.load("g.nt", content.replace("\n", line_break))
    assert bench.triples() == BOTH
    assert [(line.line, line.text) for line in report.first_rejected] == [(4, "bad")]


def test_an_overlong_line_is_rejected(bench):
    report = bench.load("g.nt", FIRST + START + '"' + "x" * 20_000_000 + '" .\n' + LAST)
    assert bench.triples() == BOTH
    assert [(line.line, line.cause) for line in report.first_rejected] == [(2, "longer than 8 MiB")]


def test_the_rejects_file_holds_them_all(bench):
    report = bench.load("g.nt", (FIRST + "bad\n") * 20, rejects=bench.folder / "bad.tsv")
    assert (report.rejected, len(report.first_rejected)) == (20, 5)
    assert len((bench.folder / "bad.tsv").read_text().splitlines()) == 21


def test_a_clean_load_leaves_no_earlier_rejects(bench):
    rejects = bench.folder / "bad.tsv"
    bench.load("g.nt", FIRST, rejects=rejects)
    assert not rejects.exists()
    bench.load("g.nt", FIRST + "bad\n", rejects=rejects)
    assert bench.load("g.nt", FIRST, rejects=rejects).rejects_file is None
    assert rejects.read_text() == "file\tline\tcause\ttext\n"


def test_the_rejects_file_never_overwrites_data(bench):
    with pytest.raises(InputError, match="would overwrite"):
        bench.load("g.nt", FIRST + "bad\n", rejects=bench.folder / "g.nt")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LAST + "bad\n", {"strict": True}, "line 2.*--strict"),
        (LAST + "bad\nworse\n", {}, "2 of 3 lines are bad"),
        ("<!DOCTYPE html>\n<html></html>", {}, "HTML page"),
        ("", {}, "empty"),
        ("# nothing\n", {"replace": True}, "holds no triples"),
        (LAST + FIRST[:30], {"replace": True}, "line 2.*mid-statement"),
        (LAST, {"replace": True, "predicates": "http://e.org/q"}, "filters"),
    ],
)
def test_a_refused_file_leaves_the_graph_as_it_was(bench, content, options, message):
    bench.load("old.nt", FIRST)
    with pytest.raises(InputError, match=message):
        bench.load("new.nt", content, **options)
    assert len(bench.triples()) == 1
    assert not list((bench.folder / "temp").iterdir())


def test_odd_iris_are_escaped(bench):
    bench.load("g.nt", "<http://e.org/Port Ansa> <http://e.org/p> <http://e.org/page#top#main> .")
    assert list(bench.kb.export()) == [
        "<http://e.org/Port%20Ansa> <http://e.org/p> <http://e.org/page#top%23main> .\n"
    ]


@pytest.mark.parametrize(
    ("written", "term"),
    [
        (f'"400.000"^^<{XSD}integer>', Term("400.000", XSD + "integer")),
        (f'"1642"^^<{XSD}gYear>', Term("1642", XSD + "gYear")),
        ('" a  <b> . "@en-GB', Term(" a  <b> . ", LANG_STRING, "en-gb")),
        ('"\\u00e9\\""@fr', Term('é"', LANG_STRING, "fr")),
        ('"a"@ar--rtl', Term("a", LANG_STRING.replace("lang", "dirLang"), "ar--rtl")),
        ('""', Term("", XSD + "string")),
        ("1843.50", Term("1843.50", XSD + "decimal")),
        ("-12", Term("-12", XSD + "integer")),
        ("true", Term("true", XSD + "boolean")),
    ],
)
def test_values_keep_their_text_datatype_and_language(bench, written, term):
    bench.load("g.nt", f"{START}{written}\t.\n")
    assert [object for *_, object in bench.terms()] == [term]


def test_name_files_are_known_by_their_content(bench):
    bench.load("names.txt", '<fb:m.0zz02>\t<fb:type.object.name>\t"ida o \' venn , jr ."\t.\n')
    assert bench.triples() == {(FREEBASE + "m.0zz02", FREEBASE + "type.object.name", "ida o ' venn , jr .")}


def test_quads_lose_their_graph_and_may_have_relative_iris(bench):
    quads = (
        FIRST.replace(" .", " <http://e.org/g> .")
        + FIRST
        + START
        + '"v"@en <http://e.org/g> .\n<a> <b> <c> _:g .'
    )
    assert bench.load("g.nq", quads).triples == 3
    assert {("a", "b", "c"), ("http://e.org/x", "http://e.org/p", "v")} < bench.triples()


def test_blank_nodes_belong_to_their_file(bench):
    one, other = bench.file("1.nt", '_:b <p> "1" .\n_:b <p> _:é.x .'), bench.file("2.nt", '_:b <p> "2" .')
    load(bench.kb, one, other)
    assert len({subject for subject, *_ in bench.triples()}) == 2
    assert load(bench.kb, other, one).added == 0
    assert bench.load("export.nt", "".join(bench.kb.export())).added == 0
    assert remove(bench.kb, one).removed == 2


def test_filters(bench):
    label = "<a> <http://www.w3.org/2000/01/rdf-schema#label> "
    names = "".join(f'{label}"{tag}"{tag} .\n' for tag in ("", "@en", "@en-gb", "@mul", "@de", "@eno"))
    facts = "".join(f"<a> <fb:{path}> <{path}> .\n" for path in ("people.a.b", "people.a.c", "film.a.b"))
    report = bench.load(
        "g.nt", names + facts, languages="en", predicates="/people/*", skip_predicates="/people/a/c"
    )
    assert {text for *_, text in bench.triples()} == {"", "@en", "@en-gb", "@mul", "people.a.b"}
    assert report.filtered == 4
