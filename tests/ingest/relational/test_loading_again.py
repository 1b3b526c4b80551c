import random

import pyarrow
import pytest

from kbqa.errors import InputError
from kbqa.store.protocol import Term
from kbqa_ingest import load, preview, remove
from kbqa_ingest.batches import RDFS_LABEL
from kbqa_ingest.statements import value_term, write_triples

KEYED = "id,name,salary\n1,Ada,5\n2,Bo,6\n"
KEYLESS = "name,salary\nAda,5\nBo,6\n"


def salaries(bench):
    return sorted((name, row.get("salary")) for name, row in bench.rows())


def id_of(bench, name):
    (id,) = [subject for subject, relation, text in bench.triples() if (relation, text) == (RDFS_LABEL, name)]
    return id


def test_rows_are_updated_by_key_and_new_ones_added(either):
    either.load("staff.csv", KEYED)
    (table,) = either.load("staff.csv", "id,name,salary\n1,Ada,\n2,Bob,7\n3,Cy,8\n").tables
    assert (table.new, table.updated, table.deleted) == (1, 2, 0)
    assert salaries(either) == [("Ada", None), ("Bob", "7"), ("Cy", "8")]


@pytest.mark.parametrize(
    ("first", "second", "refreshed", "appended"),
    [
        (KEYED, "id,name,salary\n2,Bo,7\n", [("Bo", "7")], [("Ada", "5"), ("Bo", "7")]),
        (
            KEYLESS,
            KEYLESS.replace("6", "7"),
            [("Ada", "5"), ("Bo", "7")],
            [("Ada", "5"), ("Bo", "6"), ("Bo", "7")],
        ),
    ],
)
@pytest.mark.parametrize("choice", ["refresh", "append"])
def test_absent_or_changed_rows_need_a_choice(bench, first, second, refreshed, appended, choice):
    load(bench.kb, bench.file("staff.csv", first), bench.file("pets.csv", "name,legs\nZed,4\n"))
    before = bench.terms()
    with pytest.raises(InputError, match=r"1 stored row .* --refresh .* --append"):
        bench.load("staff.csv", second)
    assert "would be refused" in preview(bench.folder / "staff.csv", kb=bench.kb).notices[0]
    assert bench.terms() == before
    bench.load("staff.csv", second, **{choice: True})
    assert salaries(bench) == [*(refreshed if choice == "refresh" else appended), ("Zed", None)]
    again = bench.load("staff.csv", second, **{choice: True})
    assert (again.added, again.removed) == (0, 0)


@pytest.mark.parametrize("content", [KEYED, KEYLESS])
def test_what_a_user_added_to_a_row_survives(bench, content):
    bench.load("staff.csv", content)
    bo = id_of(bench, "Bo")
    added = [
        (bo, "pet", Term("Zed")),
        (bo, RDFS_LABEL, value_term("Bo M")),
        (bo, RDFS_LABEL, value_term("B", None, "sv")),
    ]
    write_triples(bench.kb, added, "add")
    bench.load("staff.csv", content.replace("6", "7"), refresh=True)
    assert {text for subject, _, text in bench.triples() if subject == bo} - {"2"} == {
        "Bo",
        "Bo M",
        "B",
        "Zed",
        "7",
    }


def test_a_missing_column_stays_until_a_refresh(bench):
    bench.load("staff.csv", "id,name,salary,city\n1,Ada,5,Oslo\n")
    bench.load("staff.csv", "id,salary\n1,6\n")
    assert bench.rows() == [("Ada", {"city": "Oslo", "id": "1", "salary": "6"})]
    bench.load("staff.csv", "id,salary\n1,6\n", refresh=True)
    assert bench.rows() == [("", {"id": "1", "salary": "6"})]


def test_links_into_a_table_hold_when_its_rows_or_its_key_change(bench):
    staff = bench.file("staff.csv", "name,office\nAda,Oslo\n")
    load(bench.kb, staff, bench.file("offices.csv", "name,code,desks\nOslo,x,4\n"))
    bench.load("offices.csv", "name,code,desks\nOslo,x,5\n", refresh=True)
    bench.load("offices.csv", "name,code,desks\nOslo,x,6\n", refresh=True, key="code")
    assert bench.rows() == [("Ada", {"office": "-> Oslo"}), ("Oslo", {"code": "x", "desks": "6"})]


def test_a_cell_outlives_the_row_that_it_links_to(bench):
    offices = "name,desks\nOslo,4\nLeeds,5\n"
    load(bench.kb, bench.file("staff.csv", "name,office\nAda,Oslo\n"), bench.file("offices.csv", offices))
    bench.load("offices.csv", "name,desks\nLeeds,5\n", refresh=True)
    assert bench.rows()[0] == ("Ada", {"office": "-> office Oslo"})
    bench.load("offices.csv", offices)
    assert bench.rows()[0] == ("Ada", {"office": "-> Oslo"})


def test_append_does_not_overwrite_by_a_key_that_is_unique_by_chance(bench):
    bench.load("orders.csv", "customer_id,total\n1,5\n2,6\n")
    with pytest.raises(InputError, match="would overwrite 1 row"):
        bench.load("orders.csv", "customer_id,total\n1,7\n", append=True)


@pytest.mark.parametrize("header", ["id,amount", "shop,amount"])
def test_parts_are_one_table_in_one_load_or_several(bench, header):
    def amounts():
        return sorted(int(row["amount"]) for _, row in bench.rows())

    load(
        bench.kb,
        bench.file("sales_2023.csv", f"{header}\n1,10\n"),
        bench.file("sales_2024.csv", f"{header}\n2,10\n"),
    )
    bench.load("sales-Jan-2025.csv", f"{header},\n3,30,\n4,40,\n")
    assert [(name, table.rows) for name, table in bench.tables().items()] == [("sales", 4)]
    bench.load("sales-Jan-2025.csv", f"{header}\n3,31\n", refresh=True)
    bench.load("sales_2023.csv", f"{header}\n5,50\n", refresh=True)
    assert amounts() == [10, 31, 50]


def test_parts_that_number_their_rows_alike_lose_none(bench):
    files = [bench.file(f"orders_{n}.csv", f"id,amount\n1,{n}0\n") for n in (1, 2, 3)]
    assert "all are kept" in load(bench.kb, *files[:2]).notices[0]
    with pytest.raises(InputError, match="from another file"):
        load(bench.kb, files[2])
    load(bench.kb, files[2], append=True)
    bench.load("orders_2.csv", "id,amount\n1,21\n")
    assert sorted(row["amount"] for _, row in bench.rows()) == ["10", "21", "30"]


def test_a_key_that_was_unique_by_chance_keeps_no_later_part_out(bench):
    contents = ("1,10\n2,20\n", "1,30\n", "2,40\n2,40\n")
    files = [bench.file(f"sales_{n}.csv", "customer_id,amount\n" + rows) for n, rows in enumerate(contents)]
    for file in files * 2:
        load(bench.kb, file)
    assert sorted(row["amount"] for _, row in bench.rows()) == ["10", "20", "30", "40", "40"]
    assert load(bench.kb, *files).added == 0
    assert remove(bench.kb, *files).total == 0


def test_copies_of_a_file_are_not_doubled(bench):
    content = "name,salary\nAda,5\nBo,6\nCy,7\n"
    load(bench.kb, bench.file("staff.csv", content), bench.file("staff.tsv", content.replace(",", "\t")))
    assert bench.load("staff (1).csv", content).added == 0
    with pytest.raises(InputError, match="3 of its 3 rows are stored"):
        bench.load("staff_v2.csv", content)
    with pytest.raises(InputError, match="two versions"):
        load(bench.kb, bench.file("staff.csv", content), bench.file("staff.tsv", "name\tsalary\nDi\t8\n"))
    assert len(bench.rows()) == 3


def test_files_of_one_name_in_several_folders_are_parts(bench):
    names = ("2023/sales.csv", "2024/sales.csv", "north/staff.csv", "south/staff.csv")
    files = [bench.file(name, f"name,{name[-9:-4]} size\nA,{n}\n") for n, name in enumerate(names)]
    load(bench.kb, *files)
    assert [table.rows for table in bench.tables().values()] == [2, 2]
    assert load(bench.kb, files[1], files[3]).added == 0


def test_removing_rows(either):
    load(
        either.kb, either.file("staff.csv", KEYED), either.file("tips.csv", "day,tip\nMon,1\nMon,1\nTue,2\n")
    )
    remove(either.kb, either.file("left.csv", "id,name,salary\n2,Bo,6\n1,Other,5\n"))
    remove(either.kb, either.file("wrong.csv", "day,tip\nMon,1\n"))
    assert {name: table.rows for name, table in either.tables().items()} == {"staff": 1, "tips": 2}
    assert remove(either.kb, either.folder / "staff.csv", either.folder / "tips.csv").total == 0


def test_a_refresh_from_a_damaged_file_needs_force(bench):
    lines = ["id,amount\n", *(f"{n},{n}\n" for n in range(300))]
    bench.load("t.csv", "".join(lines))
    for content in (lines[:20], lines[:1], [*lines[:280], *["1,2,3\n"] * 20], [*lines[:299], '299,"2']):
        with pytest.raises(InputError, match=r"--force|no rows"):
            bench.load("t.csv", "".join(content), refresh=True)
    assert bench.load("t.csv", "".join(lines[:20]), refresh=True, force=True).tables[0].deleted == 281


def test_a_replace_that_would_lose_much_needs_force(bench):
    lines = [f"<a:{n}> <a:p> <a:o> .\n" for n in range(200)]
    bench.load("g.nt", "".join(lines))
    with pytest.raises(InputError, match="200 triples for 3: over half"):
        bench.load("g.nt", "".join(lines[:3]), replace=True)
    with pytest.raises(InputError, match=r"200 triples for 197: .* 3 of its 200 lines are rejected"):
        bench.load("g.nt", "".join(["bad\n"] * 3 + lines[3:]), replace=True)
    assert bench.load("g.nt", "".join(["bad\n"] * 2 + lines[100:] * 2), replace=True).total == 100
    assert bench.load("g.nt", lines[0], replace=True, force=True).total == 1


def test_only_one_choice(bench):
    with pytest.raises(InputError, match="only one"):
        bench.load("t.csv", KEYED, refresh=True, append=True)


@pytest.mark.parametrize("seed", range(2))
def test_any_series_of_refreshes_gives_what_one_load_does(bench, seed):
    pick, files = random.Random(seed), {}

    def content(name):
        ids = pick.sample(range(1, 6), pick.randint(1, 4))
        if name == "teams.csv":
            return "id,name\n" + "".join(f"{id},{pick.choice('XYZ')}{id}\n" for id in ids)
        return "name,goals\n" + "".join(f"{pick.choice('AB')},{pick.choice(['1', '2', ''])}\n" for _ in ids)

    for _ in range(8):
        name = pick.choice(["teams.csv", "scores_1.csv", "scores_2.csv"])
        is_new, files[name] = name not in files, bench.file(name, content(name))
        load(bench.kb, files[name], refresh=not is_new, append=is_new)
    stepwise = bench.rows()
    assert load(bench.kb, *files.values()).removed == 0
    assert remove(bench.kb, *files.values()).total == 0
    load(bench.kb, *files.values())
    assert bench.rows() == stepwise


def test_a_table_that_its_database_has_lost_is_named(bench, database):
    staff = "CREATE TABLE staff(name); INSERT INTO staff VALUES ('Ida');"
    load(bench.kb, both := database(f"{staff} CREATE TABLE log(n); INSERT INTO log VALUES (1);"))
    assert not load(bench.kb, both, sheets=["staff"]).notices
    [notice] = load(bench.kb, database(staff), refresh=True).notices
    assert 'no longer has "log"' in notice


def test_dated_rows_are_not_overwritten_by_a_key_that_is_unique_by_chance(bench):
    bench.load("visits.csv", "patient_id,day\n1,2024-01-01\n2,2024-01-02\n")
    february, before = "patient_id,day\n1,2024-02-01\n2,2024-02-02\n", bench.rows()
    with pytest.raises(InputError, match="would overwrite 2 rows"):
        bench.load("visits.csv", february)
    assert bench.rows() == before
    assert bench.load("visits.csv", february, key=["patient_id"]).tables[0].updated == 2


@pytest.mark.parametrize(
    ("first", "name", "second", "sign"),
    [
        (KEYED, "north/t.csv", "id,name,salary\n1,Cy,5\n2,Di,6\n3,Ed,7\n", "names differ"),
        ("id,a,b\n1,5,x\n2,6,y\n", "north/t.csv", "id,a,b\n1,7,z\n2,8,w\n", "cells differ"),
        (KEYED, "south/t.csv", "id,name,salary\n1,Ada,7\n2,Bo,8\n", 'another folder, "north"'),
    ],
)
def test_other_records_with_the_same_keys_overwrite_nothing(bench, first, name, second, sign):
    bench.load("north/t.csv", first)
    before, rows = bench.rows(), second.count("\n") - 1
    for append in (False, True):
        with pytest.raises(InputError, match=f"would overwrite 2 rows .* {sign}"):
            bench.load(name, second, append=append)
    assert sign in preview(bench.folder / name, kb=bench.kb).notices[0]
    assert bench.rows() == before
    bench.load("t_2.csv", second, append=True)
    assert bench.tables()["t"].rows == 2 + rows
    assert bench.load(name, second, refresh=True).tables[0].updated == 2


@pytest.mark.parametrize(
    ("name", "second"),
    [
        ("north/t.csv", "id,name,salary\n1,Ada,7\n2,Bo,8\n"),
        ("north/t.csv", "id,name,salary\n1,ADA,7\n2,Bo Marsh,8\n"),
        ("moved/t.csv", "id,name,salary\n1,Ada,5\n2,Bo,8\n"),
    ],
)
def test_a_plain_update_needs_no_choice(bench, name, second):
    bench.load("north/t.csv", KEYED)
    assert bench.load(name, second).tables[0].updated


def test_rows_with_a_code_may_change_in_every_cell(bench):
    bench.load("t.csv", "sku,price,stock\nA-1,5,3\nB-2,6,4\n")
    assert bench.load("t.csv", "sku,price,stock\nA-1,7,2\nB-2,8,1\n").tables[0].updated == 2


def test_an_unnamed_frame_does_not_overwrite_another(bench):
    first, second = (pyarrow.table({"id": [1, 2], "amount": each}) for each in ([5, 6], [7, 8]))
    load(bench.kb, first, {"sales": first})
    with pytest.raises(InputError, match="no name to show"):
        load(bench.kb, second)
    assert load(bench.kb, {"sales": second}).tables[0].updated == 2


@pytest.mark.parametrize("pattern", ["{part}/{table}.csv", "{table}_{year}.csv"])
@pytest.mark.parametrize("first_alone", [False, True])
def test_a_link_stays_within_the_parts_that_belong_together(bench, pattern, first_alone):
    def files(part, year, boss, other, city):
        contents = {
            "staff": f"id,name,office_id,manager_id\n1,{boss},1,\n2,{other},1,1\n",
            "offices": f"id,name\n1,{city}\n",
        }
        return [
            bench.file(pattern.format(part=part, year=year, table=table), text)
            for table, text in contents.items()
        ]

    north, south = files("north", 2023, "Ada", "Bo", "Oslo"), files("south", 2024, "Cy", "Di", "Rome")
    if first_alone:
        load(bench.kb, *north)
    load(bench.kb, *south, *north)
    assert {name: table.rows for name, table in bench.tables().items()} == {"staff": 4, "offices": 2}
    assert [(name, row["office"], row.get("manager")) for name, row in bench.rows() if "office" in row] == [
        ("Ada", "-> Oslo", None),
        ("Bo", "-> Oslo", "-> Ada"),
        ("Cy", "-> Rome", None),
        ("Di", "-> Rome", "-> Cy"),
    ]
    for file in (*north, *south):
        again = load(bench.kb, file)
        assert (again.added, again.removed) == (0, 0)


def test_a_file_of_the_same_name_with_a_further_column_is_a_part(bench):
    south = bench.file("south/staff.csv", "id,name,salary,city\n1,Cy,7,Rome\n")
    load(bench.kb, bench.file("north/staff.csv", KEYED), south)
    assert [table.rows for table in bench.tables().values()] == [3]
    assert [each.label for each in bench.kb.ask("How many staff are there?").answers] == ["3"]


def test_a_key_that_several_parts_have_links_to_none_of_their_rows(bench):
    north, south = (
        bench.file("north/staff.csv", KEYED),
        bench.file("south/staff.csv", "id,name,salary\n1,Cy,7\n"),
    )
    load(bench.kb, north, south, bench.file("pets.csv", "name,staff_id\nRex,1\nZed,2\n"))
    assert [row["staff"] for _, row in bench.rows() if "staff" in row] == ["-> staff 1", "-> Bo"]


def test_a_row_is_not_updated_by_a_key_that_stops_dangling(bench):
    owners, pets = "id,name\n1,Ada\n2,Bo\n", "id,name,owner_id\n1,Rex,1\n2,Zed,2\n3,Tom,9\n4,Kit,1\n"
    load(bench.kb, bench.file("owners.csv", owners), bench.file("pets.csv", pets))
    pets = pets.replace("Rex", "Rexy").replace("Kit,1", "Kit,2")
    files = bench.file("owners.csv", owners + "9,Cy\n"), bench.file("pets.csv", pets)
    assert [table.updated for table in load(bench.kb, *files, refresh=True).tables] == [0, 2]


def test_a_correction_of_a_name_is_not_told_to_delete_the_other_rows(bench):
    bench.load("t.csv", KEYED)
    with pytest.raises(InputError, match="newer version, use --append --key id"):
        bench.load("t.csv", "id,name,salary\n1,Eve,5\n", append=True)
    bench.load("t.csv", "id,name,salary\n1,Eve,5\n", append=True, key="id")
    assert [name for name, _ in bench.rows()] == ["Bo", "Eve"]


@pytest.mark.parametrize("name", ["t.csv", "leavers.csv"])
def test_a_removal_reports_the_table_that_it_read(bench, name):
    bench.load("t.csv", KEYED)
    (table,) = remove(bench.kb, bench.file(name, KEYED)).files[0].tables
    assert (table.rows, table.name, table.key) == (2, ["name"], ["id"])
    assert [column.kind for column in table.columns] == ["identifier", "name", "number"]


@pytest.mark.parametrize("first_alone", [False, True])
def test_tables_of_one_name_from_two_databases_get_distinct_labels(bench, database, first_alone):
    script = "CREATE TABLE customers (customer_no, name); INSERT INTO customers VALUES (7, '{}')"
    north, south = database(script.format("Ada"), "north.db"), database(script.format("Bo"), "south.db")
    load(bench.kb, north, *([] if first_alone else [south]))
    load(bench.kb, south)
    assert [each.label for each in bench.tables().values()] == ["north customer", "south customer"]
    assert not bench.kb.ask("List the customers").answers
    again = load(bench.kb, north)
    assert (again.added, again.removed) == (0, 0)
    assert load(bench.kb, north, replace=True, force=True).tables[0].label == "customer"


def test_tables_of_one_name_with_unlike_columns_get_distinct_labels(bench):
    bench.load("staff.csv", KEYED)
    bench.load("staff.csv", "name,shift\nCy,late\n")
    assert [each.label for each in bench.tables().values()] == ["first staff", "second staff"]
