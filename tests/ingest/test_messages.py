"""A message names a flag in a terminal, and gives other fronts the option to word for themselves."""

import io
import re
import sqlite3
from contextlib import closing

import openpyxl
import pytest

from kbqa import KnowledgeBase
from kbqa.errors import InputError
from kbqa.messages import Option, message_of, parts_of
from kbqa_ingest import load, preview
from kbqa_ingest.options import WithOptions
from kbqa_ingest.report import Refused

TRIPLE = "<a:a> <a:b> <a:c> .\n"
ORDERS = "customer_id,day,sum\n1,2024-01-02,5\n"
DAYS = "name,day\nAda,01/02/2024\n"


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["name"])
    book.active.append(["Ada"])
    for title, state, rows in sheets:
        sheet = book.create_sheet(title)
        sheet.sheet_state = state
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def database(script):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(script)
        return db.serialize()


def case(name, content, asked, stored=None, /, **options):
    return pytest.param(name, content, asked.split(), stored, options, id=f"{name} {asked}")


CASES = [
    case("a.sqlite", "text", "format"),
    case("a.json", "[{", "format"),
    case("a.json", '"text"', "format"),
    case("a.trig", "<a> <b", "format"),
    case("a.ttl", "<a> <b", "format=ntriples"),
    case("a.csv", ",\n", "format"),
    case("a.csv", "id,name\n", "format"),
    case("a.csv", "ida,knows,olan\nzoe,likes,tom\n", "format=triples format=table"),
    case("a.csv", "subject,relation,object,note\na,b,c,d\n", "format=table"),
    case("a.jsonl", '{"a": 1}\n', "format=triples", format="triples"),
    case("a.nt", b"<a:a> <a:b> '\xe9' .\n", "encoding=cp1252 format"),
    case("a.nt", TRIPLE + "bad\n", "strict", strict=True),
    case("a.csv", "name\nAda\n".encode("utf-16"), "encoding=utf-16"),
    case("a.csv", b"name\nZo\xeb\n", "encoding=cp1252"),
    case("a.json", b'[{"name": "Zo\xeb"}]', "encoding=cp1252"),
    case("a.ttl", b'<a> <b> "Zo\xeb" .', "encoding=cp1252"),
    case("a.rdf", "<?xml version='1.0'?><a", "encoding"),
    case("a.csv", b"name\nZo\xeb\n", "encoding", encoding="ascii"),
    case("a.db", database("CREATE TABLE t (a); INSERT INTO t VALUES (CAST(x'5aeb' AS TEXT))"), "encoding"),
    case("a.csv", DAYS, "date_order=dmy date_order=mdy"),
    case("a.csv", "name;sum\nAda;1.234\n", "decimal=point decimal=comma"),
    case("a.csv", "name;sum\nAda;1.234\nBo;1,5\n", "decimal=point"),
    case("a.csv", 'name,a,b\nAda,"1,234","1,5"\n', "decimal=comma", format="table"),
    case("a.csv", "subject,relation,object\n1,next,2\n2,next,1\n", "value_predicate"),
    case("a.xlsx", workbook(("Old", "hidden", [["a"], [1]])), "sheet"),
    case("a.xlsx", workbook(("Notes", "visible", [["Made by us"], ["in May"]])), "sheet"),
    case("a.xlsx", workbook(("Sums", "visible", [["a", "b"], [1, "=A2"]])), ""),
    case("a.xlsx", workbook(), "replace", workbook(("Gone", "visible", [["a", "b"], [1, 2]]))),
    case("a.csv", "name,start date\nAda,45000\nBo,45001\n", ""),
    case("a.csv", "name,a,b\nAda,1,2,3\nBo,4,5,6\n", ""),
    case("a.csv", "id,name,skills\n1,Ida,sail; cook\n2,Tom,row; cook\n3,Al,row; sail\n", "lists"),
    case("a.csv", DAYS, "name", name="who"),
    case("a.csv", DAYS, "key", mapping={"tables": {"a": {"key": ["who"]}}}),
    case("a.csv", "name,n\nAda,1\nAda,1\n", "key key", key="n"),
    case("a.csv", "id,name\n2,Bo\n", "refresh append", "id,name\n1,Ada\n"),
    case("a.csv", "id,name\n", "refresh force", "id,name\n1,Ada\n", refresh=True),
    case("a.csv", 'id,name\n1,Ada\n3,Cy\n2,"B', "refresh force", "id,name\n1,Ada\n2,Bo\n", refresh=True),
    case("a.csv", "id,name,n\n2,Bo,x\n", "refresh", "id,name,n\n1,Ada,y\n", append=True, name="n"),
    case("a.csv", ORDERS.replace("5", "6"), "append key=customer_id refresh key", ORDERS, append=True),
    case("a.nt", TRIPLE, "replace force", "".join(TRIPLE.replace("c", c) for c in "xyz"), replace=True),
    case("a.nt", TRIPLE + "<a:a> <a", "replace", replace=True),
    case("a.nt", TRIPLE, "forget_name_predicates replace", forget_name_predicates=True),
    case("a.nt", TRIPLE, "separator", separator="ab"),
    case("a.nt", TRIPLE, "base", base="here"),
    case("a.nt", TRIPLE, "encoding", encoding="runes"),
    case("a.nt", TRIPLE, "date_order", date_order="any"),
]


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def messages(*sources, **options):
    try:
        report = preview(*sources, **options)
    except Refused as error:
        return [message_of(error), *error.report.notices]
    except InputError as error:
        return [message_of(error)]
    return [*report.notices, *(line.cause for line in report.first_rejected)]


@pytest.mark.parametrize(("name", "content", "asked", "stored", "options"), CASES)
def test_a_message_carries_its_options(tmp_path, name, content, asked, stored, options):
    with KnowledgeBase(tmp_path / "kb") as kb:
        if stored:
            load(kb, write(tmp_path / name, stored))
        told = messages(write(tmp_path / name, content), kb=kb, **options)
    parts = [part for message in told for part in parts_of(message)]
    found = ["=".join(filter(None, (part.name, part.value))) for part in parts if isinstance(part, Option)]
    assert set(found) >= set(asked)
    assert "--" in "".join(told) or "mapping" in options
    assert not re.search(r"--|`|mapping|\[\]", "".join(part for part in parts if isinstance(part, str)))


def test_an_option_says_which_file_and_table_it_is_for(tmp_path):
    one, other = write(tmp_path / "a.csv", b"name\nZo\xeb\n"), write(tmp_path / "b.csv", "n,m\n1,2\n1,2\n")
    [message] = messages(one, other, key="n")
    assert {part for part in message.parts if isinstance(part, Option)} == {
        Option("encoding", "cp1252", str(one)),
        Option("key", None, str(other), "b"),
    }


def test_a_file_has_options_of_its_own_and_a_preview_spells_its_values(tmp_path):
    old = write(tmp_path / "a.csv", "name;day;sum\nZoë;01/02/2024;1.234,5\n".encode("cp1252"))
    new = write(tmp_path / "b.csv", "name,born\nRenée,01/02/2024\nBo,")
    report = preview(WithOptions(old, {"encoding": "cp1252", "date_order": "dmy"}), new, date_order="mdy")
    assert [each.rows for each in report.first_rows] == [
        [["Zoë", "2024-02-01", "1234.5"]],
        [["Renée", "2024-01-02"], ["Bo", ""]],
    ]


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("id,name\n1,Ada\n", "2, Bo ,48000,,x"),
        ("id;name\n1;Ada\n", '2;"Marsh; ""Bo""";x'),
        ("id,name\n1,Ada\n", '2,"two\nlines",x'),
        ("subject,relation,object\na,b,c\n", '"a, b",,c'),
        (":ID,name\n1,Ada\n", ',"Marsh, Bo"'),
    ],
)
@pytest.mark.parametrize("block_bytes", [2**20, 7])
def test_a_rejected_row_is_kept_as_written(tmp_path, monkeypatch, head, line, block_bytes):
    monkeypatch.setattr("kbqa_ingest.lines.BLOCK_BYTES", block_bytes)
    good = head.partition("\n")[2]
    file = write(tmp_path / "a.csv", f"{head}{line}\n{good * 3}")
    [rejected] = preview(file, rejects=tmp_path / "rejects.tsv").first_rejected
    assert (rejected.line, rejected.text) == (3, line)
    assert (tmp_path / "rejects.tsv").read_text().endswith(f"\t{line}\n")
