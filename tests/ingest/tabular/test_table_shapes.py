"""Headers, merged cells and widths, from a file's bytes to the cells of its records."""

import csv
import io
import json
from collections import defaultdict

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbqa.ids import relation_words
from kbqa.tables import stored_tables
from kbqa_ingest import lines, load

JOINED = ["Area", "Now People", "Now Homes", "Later People", "Later Homes"]
AREAS = "Ash,10,3,13,4\nElm,15,4,14,5\n"


@pytest.mark.parametrize(
    "header",
    [
        "Area,Now,,Later,\n,People,Homes,People,Homes\n",
        ",Now,,Later,\nArea,People,Homes,People,Homes\n",
        "Area,Now,Now,Later,Later\nArea,People,Homes,People,Homes\n",
        "Area,Now,Now,Later,Later\n,People,Homes,People,Homes\n",
        ",Now,Now,Later,Later\n,People,Homes,People,Homes\nArea,,,,\n",
        "Census,,,,\nArea,Now,,Later,\n,People,Homes,People,Homes\n",
        "Census,Census,Census,Census,Census\nArea,Now,,Later,\n,People,Homes,People,Homes\n",
    ],
)
def test_two_header_rows_are_joined(cells, header):
    table = cells("t.csv", header + AREAS)
    assert table.rows == [JOINED, *csv.reader(io.StringIO(AREAS))]
    assert "are joined as the header" in table.notices


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("Area,People,,Homes,\n,2019,2020,2019,2020\n", ["Area", "People 2019", "People 2020", "Homes 2019"]),
        (",2019,,2020,\nArea,Men,Women,Men,Women\n", ["Area", "2019 Men", "2019 Women", "2020 Men"]),
        ("Area,Code,Size,People,\n,,,Men,Women\n", ["Area", "Code", "Size", "People Men"]),
        (",A,,C,\n,B,,D,\nArea,x,y,x,y\n", ["Area", "A B x", "A B y", "C D x"]),
        ("Source,Census,,,\nArea,2018,2019,2020,2021\n", ["Area", "2018", "2019", "2020"]),
        ('"Area\nname",,x,x,y\n', ["Area name", "column 2", "x", "x 2"]),
        (",,,Men,Women\n", ["column 1", "column 2", "column 3", "Men"]),
    ],
)
def test_headers(cells, content, header):
    names, *records = cells("t.csv", content + AREAS).rows
    assert (names[:4], len(records)) == (header, 2)


@pytest.mark.parametrize("first", ["Oak,W,L", "Oak,1,2", "Oak,n/a,-", ",1,2"])
def test_a_record_under_repeated_headers_is_no_header(cells, first):
    assert len(cells("t.csv", f"Team,Score,Score\n{first}\nAsh,1,2\nElm,3,4\n").rows) == 4


@pytest.mark.parametrize(
    "content",
    [
        "Year,Winner,Venue\n1990,Ida,Ansa\n1991,Tom,Leeds\n",
        "city,country,mayor\nansa,norland,ida\nleeds,england,tom\n",
        "region,quarter,revenue\nNWE,Q1,4\nNWE,Q2,5\n",
        "user,event_type,page\nida,page_view,home\ntom,sign_up,shop\n",
        "user,last_action,clicks\nida,page_view,3\ntom,sign_up,4\nzoe,sign_up,5\n",
        "user,email_address,city\nida,i.venn@example.org,ansa\ntom,t.ash@example.org,rome\n",
        "order,ship_to,cost\n1,Ansa,4\n2,Leeds,5\n",
    ],
)
def test_three_columns_under_a_header_are_a_table(cells, content):
    assert cells("t.csv", content).rows == list(csv.reader(io.StringIO(content)))


@pytest.mark.parametrize("column", [["City", "Ansa", "Leeds, UK", "Oslo", "Rome"], ["Tag", "a;b", "c", "d"]])
def test_one_column_keeps_its_separators(cells, column):
    assert cells("t.csv", "\n".join(column)).rows == [[cell] for cell in column]


def test_tabs_in_the_cells_do_not_outrank_the_commas_of_every_line(cells):
    assert cells("t.csv", "name,note\nA,x\ty\n").rows == [["name", "note"], ["A", "x\ty"]]


def test_a_header_without_rows_keeps_its_columns(cells):
    assert cells("t.csv", "name,size\n").rows == [["name", "size"]]


def test_one_column_of_decimal_commas(cells):
    assert cells("t.csv", "Price\n1,5\n2,25\n3\n").rows == [["Price"], ["1.5"], ["2.25"], ["3"]]


def test_a_repeated_header_is_named_in_a_notice(cells):
    table = cells("t.csv", "Team,Won\nAsh,1\nTeam,Won\nElm,2\n")
    assert len(table.rows) == 3
    assert "repeat the header" in table.notices


def test_a_header_that_looks_like_a_record_is_pointed_out(cells):
    assert "looks like a record" in cells("t.csv", AREAS + "Oak,1,7,3,9\n").notices


def workbook(rows, *ranges):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for each in ranges:
        book.active.merge_cells(each)
    book.save(content)
    return content.getvalue()


def test_merged_cells_fill_their_rows(cells):
    rows = [
        ["Markets"],
        ["Province", "Market", "Open", "Shut"],
        ["North", "Ash", "never"],
        [None, "Elm", 8, 9],
    ]
    rows += [["South", "Oak", 7, 9], [], [None, "Yew", 6, 9], ["Source: a count"]]
    table = cells("t.xlsx", workbook(rows, "A1:D1", "A3:A4", "C3:D3", "A5:A7", "B5:B6", "A8:XFD8"))
    assert table.rows[1:] == [
        ["North", "Ash", "never", "never"],
        ["North", "Elm", "8", "9"],
        ["South", "Oak", "7", "9"],
        ["South", "Yew", "6", "9"],
    ]


@pytest.mark.parametrize("corner", [("Area", None, "A1:A2"), (None, "Area"), ("Area", None)])
def test_a_workbook_with_two_header_rows(cells, corner):
    rows = [[corner[0], "Now", None, "Later"], [corner[1], *["People", "Homes"] * 2], ["Ash", 1, 2, 3, 4]]
    assert cells("t.xlsx", workbook(rows, "B1:C1", "D1:E1", *corner[2:])).rows[0] == JOINED


TEXTS = st.text('ab ,;"\n\té', max_size=5).map(lambda text: text and f"x{text}x")


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=9), st.sampled_from([0, 1]), st.integers(1, 60))
def test_rows_are_the_same_wherever_a_block_ends(cells, monkeypatch, pairs, quoting, size):
    monkeypatch.setattr(lines, "BLOCK_BYTES", size)
    rows = [["name", "a", "b"], *([f"r{at}", *pair] for at, pair in enumerate([("c", "d"), *pairs]))]
    content = io.StringIO()
    csv.writer(content, quoting=quoting).writerows([*rows, ["Subtotal", 1, 2]])
    table = cells("t.csv", content.getvalue(), separator=",")
    assert table.rows == rows
    assert f"skipped: line {len(content.getvalue().splitlines())}." in table.notices


def test_each_list_of_a_json_document_is_a_table(bench):
    bench.load("shop.json", '{"staff": [{"name": "Ida", "age": 40}], "shops": [{"name": "Ash", "size": 3}]}')
    with bench.kb.store.snapshot() as graph:
        assert [(each.table, each.rows) for each in stored_tables(graph)] == [("shops", 1), ("staff", 1)]


def test_full_width_numbers_are_numbers(cells):
    table = cells("t.csv", "name,count\nＡ１,１２\nB,－３．５\nC,7\n")
    assert table.rows[1:] == [["Ａ１", "12"], ["B", "-3.5"], ["C", "7"]]


def test_a_code_that_is_guarded_for_excel_is_the_code(cells):
    table = cells("t.csv", 'name,zip\nA,="0012"\nB,=""\nC,a="b"\n')
    assert table.rows[1:] == [["A", "0012"], ["B", ""], ["C", 'a="b"']]


@pytest.mark.parametrize(
    ("below", "expected"),
    [
        ([["Product", "Price"], ["Nut", 1]], {"Shop": 2, "Shop 2": 1}),
        ([["Prices"], ["Product", "Price", "Stock"], ["Nut", 1, 9]], {"Shop": 2, "Shop 2": 1}),
        ([["Region", "Sales"], ["West", 1]], {"Shop": 3}),
        ([["East", "n/a"], ["West", 1]], {"Shop": 4}),
        ([["East", 5], ["West", 1]], {"Shop": 4}),
    ],
)
def test_a_new_header_below_a_gap_opens_another_table(bench, below, expected):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Shop"
    for row in [["Region", "Sales"], ["North", 10], ["South", 20], [], *below]:
        workbook.active.append(row)
    workbook.save(content := io.BytesIO())
    tables = bench.load("t.xlsx", content.getvalue()).tables
    assert {table.table: table.rows for table in tables} == expected


@pytest.mark.parametrize("key", ["id", "order_id", "name"])
def test_records_within_a_record_are_rows_that_link_to_it(bench, key):
    items = [{"product": "Nut", "qty": 1}, {"product": "Bolt", "qty": 1}, {"product": "Nut", "qty": 1}]
    orders = [{key: "A1", "items": items}, {key: "B2", "items": []}]
    bench.load("orders_2024.json", json.dumps(orders))
    [link] = bench.tables()["items"].links
    assert (link.table, link.references, link.dangling) == ("orders", [key], 0)
    assert [row["product"] for _, row in bench.rows() if row.get("qty") == "1"] == ["Bolt", "Nut", "Nut"]
    del items[0]
    bench.load("orders_2024.json", json.dumps(orders), refresh=True)
    assert bench.tables()["items"].rows == 2


LAMP, PEN, RUG = ({"product": name, "price": 5} for name in ("lamp", "pen", "rug"))


def load_records(bench, kind, records, **options):
    table = pa.Table.from_pylist(records)
    if kind == "json":
        return bench.load("orders.json", json.dumps(records), **options)
    if kind == "parquet":
        pq.write_table(table, bench.folder / "orders.parquet")
        return load(bench.kb, bench.folder / "orders.parquet", **options)
    frame = table if kind == "arrow" else pytest.importorskip("pandas").DataFrame(records)
    return load(bench.kb, {"orders": frame}, **options)


def inner_rows(bench, *headers):
    """Each row that has these columns, after the buyer of the row that it links to."""
    rows = defaultdict(dict)
    for subject, relation, text in bench.triples():
        rows[subject][relation_words(relation)] = text
    inner = (row for row in rows.values() if headers[0] in row)
    return sorted((rows[row["order"]]["buyer"], *map(row.get, headers)) for row in inner)


@pytest.mark.parametrize("kind", ["json", "parquet", "arrow", "pandas"])
def test_records_within_a_record_with_no_key_keep_their_pairs(bench, kind):
    orders = [{"buyer": "Ada", "items": items} for items in ([LAMP, PEN], [RUG], [RUG], [])]
    orders.append({"buyer": "Bo", "items": [PEN]})
    expected = [("Ada", "lamp", "5"), ("Ada", "pen", "5"), *[("Ada", "rug", "5")] * 2, ("Bo", "pen", "5")]
    load_records(bench, kind, orders)
    assert inner_rows(bench, "product", "price") == expected
    assert load_records(bench, kind, orders[::-1]).added == 0
    load_records(bench, kind, orders[1:], refresh=True)
    assert inner_rows(bench, "product", "price") == expected[2:]


@pytest.mark.parametrize("kind", ["json", "parquet", "arrow", "pandas"])
def test_equal_numbers_in_a_list_all_count(bench, kind):
    orders = [{"id": 1, "buyer": "Ada", "scores": [5, 5, 8]}, {"id": 2, "buyer": "Ada", "scores": [3]}]
    load_records(bench, kind, orders)
    assert [score for _, score in inner_rows(bench, "score")] == ["3", "5", "5", "8"]


def test_records_at_any_depth_are_a_table(bench):
    order = {"id": 1, "cart": {"items": [{"sku": "a", "parts": [{"kg": 2}, {"kg": 2}]}]}}
    report = bench.load("orders.json", json.dumps([order]))
    assert {each.table: each.rows for each in report.tables} == {
        "orders": 1,
        "cart items": 1,
        "cart items parts": 2,
    }


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Region,City|N,a|,b|,c|S,d|,e", "N N N S S"),
        ("Year,Region,City|2023,N,a|,,b|,S,c|,,d|2024,N,e|,,f", "2023N 2023N 2023S 2023S 2024N 2024N"),
        ("Region,City|,a|N,b|,c|S,d|,e", "- N - S -"),
        ("Rank,Who|Dr,a|,b|Prof,c|,d|Dr,e", "Dr - Prof - Dr"),
        ("Team,Who|A,a|,b|B,c|C,d|D,e", "A - B C D"),
        ("Bonus,Who|10,a|,b|20,c|,d", "10 - 20 -"),
        ("Region,Who|N,a|,b|S,c|,d|N,e", "N - S - N"),
        *(
            (f"{header},Who|Jo,a|,b|Al,c|,d", "Jo - Al -")
            for header in ("Notes", "Manager", "Middle", "Spouse", "Previous team")
        ),
    ],
)
def test_the_label_of_a_group_fills_the_empty_cells_below_it(cells, content, expected):
    rows = cells("t.csv", content.replace("|", "\n"), format="table").rows[1:]
    assert ["".join(row[:-1]) or "-" for row in rows] == expected.split()


STAFF = "Name,Salary|Ada,100|Bo,200|Cy,300|"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (STAFF + "|Office,Rent|Leeds,900|Oslo,1400", {"t": 3, "Office": 2}),
        (
            STAFF + ",|,|Rents,|Office,Rent,Size|Leeds,900,3|Oslo,1,4||Car,Cost|Van,9",
            {"t": 3, "Office": 2, "Car": 1},
        ),
        (STAFF + "Di,1|" * 2500 + "|Office,Rent|Leeds,900", {"t": 2503, "Office": 1}),
        (STAFF + "|Name,Salary|Di,900", {"t": 4}),
        (STAFF + "|Di,sick|Ed,900", {"t": 5}),
        (STAFF + "|Di,Pending|Ed,900", {"t": 5}),
        ("Name,Team,Pay|Ada,A,1|Bo,A,2||Cy,B,Hourly|Di,B,3", {"t": 4}),
        (STAFF + '"Di||Office,Rent|Leeds,900|x",5', {"t": 4}),
        ((STAFF + "Di,absent|Ed,5").replace("|", "||"), {"t": 5}),
        ("Year,2024|Version,3||Name,Salary,Age,Room|Ada,100,30,1|Bo,200,40,2", {"t": 2}),
    ],
    ids=range(10),
)
def test_a_csv_may_hold_tables_below_each_other(bench, content, expected):
    report = bench.load("t.csv", content.replace("|", "\n"))
    assert {table.table: table.rows for table in report.tables} == expected


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Name,Salary,,Office,Rent|Ada,100,,Leeds,900|Bo,200,,Oslo,1400|Cy,300,,,", [2, 3]),
        ("Name,Salary,,Office,Rent|Ada,100,,Leeds,900|Bo,200,,Oslo,1400", [2]),
        ("Name,Salary,,Email,Age|Ada,100,,a@x.org,30|Bo,200,,b@x.org,40|Cy,300,,,", [3]),
        ("Name,Salary,,Partner,Town|Ada,100,,Di,Leeds|Bo,200,,Ed,Oslo|Cy,300,,,", [3]),
        ("Name,Salary,,Name,Salary|Ada,100,,Cy,900|Bo,200,,Di,1400", [4]),
        ("Name,Q1,,Q2,Q3|Ada,100,,7,900|Bo,200,,8,1400|Cy,300,,,", [3]),
        ("Name,Salary,,Email,Town|Ada,100,,a@x.org,Leeds|Bo,200,,b@x.org,Oslo", [2]),
    ],
)
def test_tables_side_by_side(bench, kind, content, expected):
    rows = [[cell or None for cell in line.split(",")] for line in content.split("|")]
    bench.load(f"t.{kind}", workbook(rows) if kind == "xlsx" else content.replace("|", "\n"))
    assert sorted(table.rows for table in bench.tables().values()) == expected
