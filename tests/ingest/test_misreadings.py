"""Files that could pass for something they are not."""

import json
from datetime import timedelta

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kbqa.errors import InputError
from kbqa_ingest import load


def test_a_cut_inside_a_cell_of_several_lines_does_not_replace(bench):
    bench.load("old.csv", "name,note\nOld,kept\n")
    with pytest.raises(InputError, match="mid-statement"):
        bench.load("new.csv", 'name,note\nA,1\nB,2\nC,"one\ntwo, thr', replace=True)
    assert bench.rows() == [("Old", {"note": "kept"})]


def test_a_stray_quote_in_a_whole_file_costs_one_line(bench):
    assert bench.load("t.csv", 'name,note\nA,"oops\nB,2\nC,3\n', replace=True).rejected == 1


def test_a_byte_order_mark_outranks_the_encoding(bench):
    bench.load("t.csv", "name,age\nZoë,1\n".encode("utf-8-sig"), encoding="cp1252")
    assert bench.rows() == [("Zoë", {"age": "1"})]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["01.02.2020"], {}, "2020-02-01"),
        (["01.02.2020"], {"date_order": "mdy"}, "2020-01-02"),
        (["01.02.2020"] * 9 + ["03.14.2020"], {}, "2020-01-02"),
        (["2020-01-01 25:61"], {}, "2020-01-01 25:61"),
        (["2020-01-01 23:59"], {}, "2020-01-01T23:59:00"),
    ],
)
def test_dotted_dates_and_impossible_times(bench, cells, options, expected):
    bench.load("t.csv", "name,day\n" + "".join(f"r{i},{cell}\n" for i, cell in enumerate(cells)), **options)
    assert bench.rows()[0] == ("r0", {"day": expected})


def test_a_stored_number_is_not_multiplied_among_decimal_commas(bench):
    workbook = openpyxl.Workbook()
    for row in (["name", "x"], ["A", 1.234], ["B", "2,5"]):
        workbook.active.append(row)
    workbook.save(bench.folder / "t.xlsx")
    assert "stays text" in load(bench.kb, bench.folder / "t.xlsx").notices[0]
    assert bench.rows()[0] == ("A", {"x": "1.234"})


def test_parquet_keeps_its_numbers_and_units(bench):
    lap = pa.array([timedelta(seconds=2)], pa.duration("ms"))
    pq.write_table(pa.table({"name": ["A"], "x": [1.234], "lap": lap}), bench.folder / "t.parquet")
    load(bench.kb, bench.folder / "t.parquet", decimal="comma")
    assert bench.rows() == [("A", {"lap": "2000 ms", "x": "1.234"})]


@pytest.mark.parametrize(
    "document",
    [
        {"a": {"name": "A"}, "b": {"name": "B"}},
        {"people": {"a": {"name": "A"}, "b": {"name": "B"}}},
        {"name": ["A", "B"], "age": [1, 2]},
        {"name": {"0": "A", "1": "B"}, "age": {"0": 1, "1": 2}},
    ],
)
def test_keyed_records_are_not_merged_into_one_row(bench, document):
    with pytest.raises(InputError, match="list of records"):
        bench.load("t.json", json.dumps(document))


def test_one_nested_record_is_a_row(bench):
    bench.load("t.json", json.dumps({"name": "A", "address": {"city": "Ansa"}}))
    assert bench.rows() == [("A", {"address city": "Ansa"})]


def test_two_columns_after_an_empty_one_are_no_triples(bench):
    bench.load("t.csv", ",Name,Staff\n,Ash,1\n,Elm,2\n")
    assert bench.rows() == [("Ash", {"Staff": "1"}), ("Elm", {"Staff": "2"})]
