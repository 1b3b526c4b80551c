import csv
import io
import json
from datetime import date, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbqa.errors import InputError
from kbqa_ingest import lines, load, remove

PRIZES = "Name;Year;Prize\nIda Venn;1903;Poetry\nIda Venn;1911;Drama\nZoë Reik;1903;Drama\n"
ROWS = [
    ("Ida Venn", {"Prize": "Drama", "Year": "1911"}),
    ("Ida Venn", {"Prize": "Poetry", "Year": "1903"}),
    ("Zoë Reik", {"Prize": "Drama", "Year": "1903"}),
]


@pytest.mark.parametrize(
    "content",
    [
        *(PRIZES.replace(";", separator) for separator in (";", ",", "\t", "|", " ; ")),
        "\ufeff" + PRIZES.replace("\n", "\r\n"),
        "Prizes, by year\nExported 2024;;\n;;\n" + PRIZES,
        PRIZES + "Total;5,717;\n",
        "sep=;\n" + PRIZES,
        PRIZES.replace("\n", ";;\n"),
        PRIZES.replace("Zoë", "\n;;\nName;Year;Prize\nZoë"),
        "".join(f";{line}\n" for line in PRIZES.splitlines()),
    ],
)
def test_rows_that_share_a_name_stay_apart(bench, content):
    assert bench.load("t.csv", content).rejected == 0
    assert bench.rows() == ROWS


def test_a_relation_is_labelled_with_its_header(bench):
    bench.load("t.csv", "name,Speed (km/h)\nHare,56\n")
    with bench.kb.store.snapshot() as graph:
        assert [relation.label for relation in graph.relations().values()] == ["Speed (km/h)", "type"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(bench, encoding):
    with pytest.raises(InputError, match="--encoding"):
        bench.load("t.csv", PRIZES.encode(encoding))
    bench.load("t.csv", PRIZES.encode(encoding), encoding=encoding)
    assert bench.rows() == ROWS


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("Firstname,Surname,Organization name,x", "a b"),
        ("last_name,x,firstName,y", "c a"),
        ("Name,Surname,x,y", "a b"),
        ("x,Full Name,First name,Last name", "b"),
        ("Genre,Title,Director name,x", "b"),
        ("Employee,Title,x,y", "a"),
        ("x,Bakery,y,z", "b"),
    ],
)
def test_the_name_column_is_found(bench, header, name):
    bench.load("bakeries.csv", f"{header}\na,b,c,d\n")
    assert bench.rows()[0][0] == name


def test_a_row_needs_no_name_but_can_be_given_one(bench):
    content = "sku,colour,size,weight\nA1,red,big,2\n"
    assert bench.load("t.csv", content).files[0].tables[0].name == []
    with pytest.raises(InputError, match="is no column"):
        bench.load("t.csv", content, name="code")
    bench.load("t.csv", content, name="SKU")
    assert bench.rows() == [("A1", {"colour": "red", "size": "big", "weight": "2"})]


def test_a_name_option_leaves_files_of_triples_alone(bench):
    files = bench.file("t.csv", "sku,part_of,size\nA1,a_b,big\n"), bench.file("g.tsv", "a\tpart_of\tb\n")
    assert [len(file.tables) for file in load(bench.kb, *files, name="sku").files] == [1, 0]


def test_a_short_header_is_pointed_out(bench):
    assert "line up" in bench.load("t.csv", "name,a,b\n1,Ida,x,y\n2,Tom,x,y\n").notices[0]


def test_ids_hold_whatever_the_order_of_rows_and_columns(bench):
    bench.load("t.csv", PRIZES)
    before = bench.triples()
    rows = "Drama,Zoë Reik,,1903\nDrama,Ida Venn,,1911\nPoetry,Ida Venn,,1903\n"
    bench.load("t.csv", "Prize,Name,Note,Year\n" + rows)
    assert bench.triples() == before


def test_a_repeated_id_merges_no_rows(bench):
    content = "id,name,year,prize\n6,Ida,1903,Poetry\n6,Ida,1911,Drama\n"
    bench.load("t.csv", content)
    assert len(bench.rows()) == 2
    with pytest.raises(InputError, match="second --key"):
        bench.load("t.csv", content, key="id")
    assert bench.load("t.csv", content, key=["id", "year"], refresh=True).tables[0].key == ["id", "year"]
    assert len(bench.rows()) == 2


def test_removing_some_rows_leaves_nothing_of_them(bench):
    bench.load("t.csv", "name,size\nA,12\nB,large\n")
    remove(bench.kb, bench.file("gone.csv", "name,size\nA,12\n"))
    assert bench.rows() == [("B", {"size": "large"})]


@pytest.mark.parametrize("bad", ["Tom;1903", "Tom;1903;Drama;extra", 'Tom;"1903;Drama', 'Tom;"19"03;Drama'])
def test_a_bad_row_costs_only_itself(bench, bad):
    report = bench.load("t.csv", PRIZES.replace("Poetry\n", f"Poetry\n{bad}\n"))
    assert bench.rows() == ROWS
    assert [line.line for line in report.first_rejected] == [3]


CELLS = st.text('ab ,;"\n\té', min_size=1, max_size=6).map(lambda text: f"x{text}x")


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(CELLS, min_size=1, max_size=8), st.sampled_from(",;\t"), st.integers(1, 40))
def test_what_the_csv_module_writes_is_read_back(bench, monkeypatch, cells, separator, block_bytes):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([("name", "note"), *enumerate(cells)])
    bench.load("t.csv", content.getvalue(), replace=True, force=True)
    assert bench.rows() == [(str(number), {"note": cell}) for number, cell in enumerate(cells)]


def test_json_records_may_be_nested_and_differ(bench):
    records = [
        {"name": "Ida", "home": {"city": "Ansa"}, "tags": ["a", "b"], "x": None},
        {"name": "Tom", "ok": True},
    ]
    content = (
        "".join(json.dumps(record) + "\n" for record in records) + '{"name": \n{"name": "Zo", "n": 1.50}'
    )
    assert [line.line for line in bench.load("t.jsonl", content).first_rejected] == [3]
    assert bench.rows() == [
        ("Ida", {"home city": "Ansa", "tags": "a & b"}),
        ("Tom", {"ok": "true"}),
        ("Zo", {"n": "1.50"}),
    ]


def test_json_that_makes_no_table(bench):
    assert bench.load("t.jsonl", '{"name": "Ida"}\n{"name": "\\ud83d"}\n{"name": "Tom"}\n').rejected == 1
    with pytest.raises(InputError, match="over 1,000 keys"):
        bench.load("t.json", json.dumps([{f"user{number}": {"name": "Ida"} for number in range(2000)}]))


def test_parquet(bench):
    columns = {
        "name": pa.array(["Ida", "Tom"]).dictionary_encode(),
        "height": [1.725, float("nan")],
        "born": [datetime(1971, 3, 14), datetime(1980, 1, 2, 3, 4)],
        "tags": [["a", "b"], []],
        "photo": [b"\xff", None],
    }
    path = bench.folder / "t.parquet"
    pq.write_table(pa.table(columns), path)
    assert "photo" in load(bench.kb, path).notices[0]
    assert bench.rows() == [
        ("Ida", {"born": "1971-03-14T00:00:00", "height": "1.725", "tags": "a & b"}),
        ("Tom", {"born": "1980-01-02T03:04:00"}),
    ]
    with pytest.raises(InputError, match="not a whole Parquet file"):
        bench.load("cut.parquet", path.read_bytes()[:-20])


def test_workbooks(bench):
    workbook = openpyxl.Workbook()
    for row in (
        ["Staff"],
        [],
        ["Name", "Born", "Zip", "Share"],
        ["Ida", date(1971, 3, 14), 501, 0.1 + 0.2],
        ["Tom"],
    ):
        workbook.active.append(row)
    workbook.active["C4"].number_format = "00000"
    workbook.create_sheet("Empty")
    notes = workbook.create_sheet("Read me")
    notes["A1"], notes["A2"] = "Exported on Monday", "Do not edit"
    for row in (["Title", "Year"], ["Salt Roads", 1999]):
        (workbook["Films"] if "Films" in workbook else workbook.create_sheet("Films")).append(row)
    path = bench.folder / "t.xlsx"
    workbook.save(path)
    load(bench.kb, path)
    film = ("Salt Roads", {"Year": "1999"})
    assert bench.rows() == [
        ("Ida", {"Born": "1971-03-14", "Share": "0.3", "Zip": "00501"}),
        film,
        ("Tom", {}),
    ]
    load(bench.kb, path, sheets="Films", replace=True, force=True)
    assert bench.rows() == [film]
    with pytest.raises(InputError, match="not a whole xlsx"):
        bench.load("cut.xlsx", path.read_bytes()[:-100])
