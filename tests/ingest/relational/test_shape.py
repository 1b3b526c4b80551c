import pytest

from kbqa.browsing import search_entities
from kbqa.ids import column_id
from kbqa.store.protocol import NodeKind
from kbqa_ingest import load
from kbqa_ingest.relational.wording import link_label, table_label

SHOP = """
CREATE TABLE staff (id INTEGER PRIMARY KEY, name, badge UNIQUE, manager_id REFERENCES staff);
CREATE TABLE invoices (id INTEGER PRIMARY KEY, total, SoldBy REFERENCES staff (badge));
CREATE TABLE lines (invoice_id REFERENCES invoices, place, amount, PRIMARY KEY (invoice_id, place));
CREATE TABLE refunds (id PRIMARY KEY, invoice_id, place, FOREIGN KEY (invoice_id, place) REFERENCES lines);
CREATE TABLE checks (staff_id REFERENCES staff, invoice_id REFERENCES invoices,
    PRIMARY KEY (staff_id, invoice_id));
CREATE TABLE offices (id PRIMARY KEY, city);
INSERT INTO staff VALUES (1, 'Ada', 'a:1', NULL), (2, 'Bo', 'b 2', 1.0), (3, 'Cy', 'c', '1');
INSERT INTO invoices VALUES (98, 10, 'b 2');
INSERT INTO lines VALUES (98, 1, 4), (98, 2, 6);
INSERT INTO refunds VALUES (7, 98, 2);
INSERT INTO checks VALUES (1, 98);
"""


def nodes(bench):
    with bench.kb.store.snapshot() as graph:
        return graph.nodes(graph.node_keys({subject for subject, *_ in bench.triples()}).values()).values()


def test_a_database_is_one_linked_graph(bench, database):
    load(bench.kb, database(SHOP))
    assert bench.rows() == [
        ("", {"amount": "4", "place": "1", "invoice": "-> invoice 98"}),
        ("", {"amount": "6", "place": "2", "invoice": "-> invoice 98"}),
        ("", {"id": "7", "line": "-> line 98 2"}),
        ("", {"id": "98", "total": "10", "sold by": "-> Bo"}),
        ("", {"invoice": "-> invoice 98", "staff": "-> Ada"}),
        ("Ada", {"badge": "a:1", "id": "1"}),
        ("Bo", {"badge": "b 2", "id": "2", "manager": "-> Ada"}),
        ("Cy", {"badge": "c", "id": "3", "manager": "-> Ada"}),
    ]
    tables = bench.tables()
    assert {name: table.rows for name, table in tables.items() if table.rows != 1} == {
        "lines": 2,
        "offices": 0,
        "staff": 3,
    }
    assert [column.kind for column in tables["staff"].columns] == ["identifier", "name", "text", "link"]
    assert [name for name, table in tables.items() if table.junction] == ["checks"]
    assert sum(node.kind == NodeKind.MEDIATOR for node in nodes(bench)) == 1
    assert search_entities(bench.kb, "Invoice 98").entities[0].types == ["invoice"]


def test_dangling_keys_are_kept_and_counted(bench, database):
    more = "INSERT INTO staff VALUES (4, 'Di', 'd', 9); INSERT INTO refunds VALUES (8, 98, NULL);"
    report = load(bench.kb, database(SHOP + more))
    assert ("Di", {"badge": "d", "id": "4", "manager_id": "9", "manager": "-> staff 9"}) in bench.rows()
    assert ("", {"id": "8", "invoice_id": "98"}) in bench.rows()
    assert bench.tables()["staff"].links[0].dangling == 1
    assert any("In 1 row" in notice for notice in report.notices)


def test_columns_of_different_tables_stay_apart_and_keep_their_ids(bench):
    def relations():
        return {name: table.columns[1].relation for name, table in bench.tables().items()}

    staff, shops = (
        bench.file("staff.csv", "name,city\nAda,Oslo\n"),
        bench.file("shops.csv", "name,city\nA,Ys\n"),
    )
    load(bench.kb, staff, shops)
    before = relations()
    assert before == {"staff": column_id("city"), "shops": column_id("city", "shop")}
    load(bench.kb, shops, staff, replace=True)
    assert relations() == before
    load(bench.kb, shops, staff, skip_predicates=column_id("city"), replace=True)
    assert bench.rows() == [("A", {}), ("Ada", {})]


def test_tables_of_one_name_stay_apart(bench, database):
    script = "CREATE TABLE staff (staff_id PRIMARY KEY, name); INSERT INTO staff VALUES (1, '{}');"
    load(bench.kb, database(script.format("Ada"), "north.db"))
    load(bench.kb, database(script.format("Bo"), "south.db"))
    bench.load("data.csv", "id,name,city\n1,Cy,Oslo\n")
    assert "apart from the stored" in bench.load("data.csv", "id,name,price\n1,Pad,3\n").notices[0]
    assert [name for name, _ in bench.rows()] == ["Ada", "Bo", "Cy", "Pad"]
    assert list(bench.tables()) == ["data", "data 2", "south.staff", "staff"]
    assert not any(table.links for table in bench.tables().values())


def test_equal_rows_stay_two_and_are_shown_by_their_first_cells(either):
    content = "Payer,Amount\nLena,10\nLena,10\nOmar,100\n"
    either.load("payments.csv", content)
    again = either.load("payments.csv", content)
    assert (again.added, again.removed) == (0, 0)
    assert sorted(node.label for node in nodes(either)) == ["Lena, 10", "Lena, 10", "Omar, 100"]


@pytest.mark.parametrize(
    ("file", "header", "name"),
    [
        ("revenue.csv", "Region,Revenue,x", []),
        ("orders.csv", "order_id,total,customer_name", []),
        ("export.csv", "id,total,product_name", ["product_name"]),
        ("staff.csv", "id,Employee,Title", ["Employee"]),
        ("books.csv", "id,Author,Title", ["Title"]),
        ("departments.csv", "Dname,size,boss_name", ["Dname"]),
    ],
)
def test_names_are_neither_quantities_nor_those_of_other_things(bench, file, header, name):
    first, second = "1" if "id" in header else "a", "x" if "Title" in header else "5"
    assert bench.load(file, f"{header}\n{first},{second},b\n{first}2,{second}6,c\n").tables[0].name == name


def test_opening_texts_without_repeats_are_names(bench):
    def name(file, content):
        return bench.load(file, content).tables[0].name

    assert name("a.csv", "Summit,Height\nAsk,1\nBor,2\nCol,3\n") == ["Summit"]
    assert name("b.csv", "Summit,Height\nAsk,1\nAsk,2\nCol,3\n") == []
    assert name("c.csv", "Home,Away\nAsk,Bor\nBor,Col\nCol,Ask\n") == []
    assert name("d.csv", "Payee,Day\nAsk,2024-01-01\nBor,2024-01-02\nCol,2024-01-03\n") == []
    assert name("clients.csv", "client_id,company\n1,Acme\n2,Birch\n") == ["company"]
    assert name("orders.csv", "order_id,customer\n1,Ida\n2,Tom\n") == []


@pytest.mark.parametrize(
    ("name", "columns", "label"),
    [
        ("InvoiceLines", [], "Invoice Line"),
        ("job_history", [], "job history"),
        ("COUNTRIES", [], "COUNTRY"),
        ("movies", [], "movies"),
        ("movies", ["movie_id"], "movie"),
        ("status", [], "status"),
        ("news", [], "news"),
    ],
)
def test_a_table_is_labelled_in_the_singular_where_that_is_sure(name, columns, label):
    assert table_label(name, columns) == label


@pytest.mark.parametrize(
    ("column", "referenced", "table", "label"),
    [
        ("manager_id", "id", "employee", "manager"),
        ("ReportsTo", "EmployeeId", "Employee", "reports to"),
        ("stuid", "StuID", "Student", "student"),
        ("dept_id", "dept_id", "department", "department"),
        ("id", "id", "person", "person"),
        ("ShipVia", "id", "shipper", "ship via"),
        ("Город", "id", "города", "город"),
    ],
)
def test_a_link_has_a_readable_label(column, referenced, table, label):
    assert link_label([column], [referenced], table) == label


def test_odd_text_in_keys_headers_and_file_names_survives_an_export(bench):
    bench.load("it's; a:b@c.csv", 'id,"o\'x""; --",parent_id\n"a:b \'%20",1,\n<é>,2,"a:b \'%20"\n')
    before, tables = bench.terms(), bench.tables()
    assert [link.dangling for table in tables.values() for link in table.links] == [0]
    bench.load("export.nt", "".join(bench.kb.export()), replace=True)
    assert (bench.terms(), bench.tables()) == (before, tables)


def test_rows_of_a_file_without_a_word_in_its_name_are_called_rows(bench):
    bench.load("2024.csv", "Name,Age\nAnn,3\n")
    bench.load("17.csv", "City,Size\nOslo,4\n")
    tables = bench.tables()
    assert (tables["2024"].label, tables["17"].label) == ("row", "17")
    assert tables["2024"].type.endswith(":2024")


@pytest.mark.parametrize("name", ["theses", "diagnoses", "crises", "indices", "shelves", "quizzes", "caches"])
def test_an_irregular_plural_is_not_cut(name):
    assert table_label(name, ()) == name
