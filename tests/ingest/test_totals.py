"""Rows that add up or explain a table are no records."""

import openpyxl
import pytest

from kbqa_ingest import lines, load

SHOPS = "Name,Staff,Sales\nAsh,1,10\nElm,2,20\n"


def names(bench):
    return [name for name, _ in bench.rows()]


@pytest.mark.parametrize("block_bytes", [16, 4096])
@pytest.mark.parametrize(
    "footer",
    [
        "Total,3,30\nSource: census,,\n",
        "Total,3,30\n,,\n\n* provisional,,\nFigures are rounded to tens,,\n",
        "TOTAL:,3,$30\nSource,Census office,2020\n",
        "Total (2 shops),n/a,30 EUR\nAverage,1.5,15\n(1) Estimated,,\n",
        "3,Total,3.0E+01\n",
        ",Total,30\nUpdated 2024,,\n",
        "Total,3,30\nGrand total,3,30\n,,Page 1\n",
        "Source: census,,\nNote: rounded,,\n",
    ],
)
def test_a_footer_is_skipped(bench, monkeypatch, footer, block_bytes):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    report = bench.load("t.csv", SHOPS + footer)
    assert bench.rows() == [("Ash", {"Sales": "10", "Staff": "1"}), ("Elm", {"Sales": "20", "Staff": "2"})]
    assert ("10", "integer") in bench.objects()
    [notice] = report.notices
    assert "skipped: line" in notice


def test_a_total_is_last_even_if_a_quoted_line_is_read_after_it(bench):
    bench.load("t.tsv", 'Name\tStaff\n"Ash"\t1\nElm\t2\nTotal\t3\n')
    assert names(bench) == ["Ash", "Elm"]


def test_a_workbook_with_a_footnote(bench):
    workbook = openpyxl.Workbook()
    for row in (["Name", "Staff"], ["Ash", 1], ["Elm", 2], ["Total", 3], [], ["As counted in May"]):
        workbook.active.append(row)
    workbook.save(bench.folder / "t.xlsx")
    assert "lines 4, 6" in load(bench.kb, bench.folder / "t.xlsx").notices[0]
    assert names(bench) == ["Ash", "Elm"]


def test_subtotals_are_skipped_anywhere(bench):
    report = bench.load("t.csv", SHOPS + "Subtotal,3,30\nOak,4,40\n")
    assert names(bench) == ["Ash", "Elm", "Oak"]
    assert "skipped: line 4" in report.notices[0]


def test_total_as_a_value_stays(bench):
    bench.load("t.csv", "Year,Type\n2017,Total\n2023,Annular\n2024,Total\n", name="Year")
    assert names(bench) == ["2017", "2023", "2024"]


@pytest.mark.parametrize("rows", ["Total,9,90\nOak,4,40", "Total,9,90\nOak,,", "Oak,4,40\nTotal,oil,90"])
def test_a_total_that_may_be_a_record_stays_with_a_notice(bench, rows):
    report = bench.load("t.csv", f"{SHOPS}{rows}\n")
    assert names(bench) == ["Ash", "Elm", "Oak", "Total"]
    assert "may be records: line" in report.notices[0]


@pytest.mark.parametrize("last", ["Total Recall,9,90", "Source Code,,", "Max,1,2", "*NSYNC,,"])
def test_a_last_record_is_no_footer(bench, last):
    assert bench.load("t.csv", f"{SHOPS}{last}\n").notices == []
    assert len(names(bench)) == 3
