"""A row is a total because it adds up other rows, and not because of its name."""

import random

import pytest

from kbqa.errors import InputError
from kbqa_ingest import lines


def names(cells, rows, header="Name,Staff,Sales"):
    return [row[0] for row in cells("t.csv", "\n".join([header, *rows.split("|")])).rows[1:]]


@pytest.mark.parametrize(
    "rows",
    [
        "Total,21,600|A,5,100|B,7,200|C,9,300",
        "A,5,100|B,7,200|Total,12,300|C,9,300",
        "A,5,100|B,7,200|North total,12,300|C,9,300|South total,9,300|Total of all,21,600",
        "Total North,12,300|A,5,100|B,7,200|Total South,9,300|C,9,300",
        "A,5,$100.10|B,7,$200.20|C,9,$300.30|Sum,7.0,$600.61",
        'A,5,"1.000,5"|B,7,"2,5"|Total,,"1.003,0"|C,9,3',
        "A,5,100|B,7,200|C,9,300|Total,21,600|Odd total,14,400|Total,21,600",
        "A,5,100|B,7,(200)|Total,,(100)|C,9,3",
        "A,5,100|B,7,200|C,9,300|Total,40,900",
        "A,5,10|B,7,20|C,9,30|Total,,45",
        "A,5,100|B,7,200|Totals,two shops,|C,9,300",
    ],
)
def test_totals_are_no_records(cells, rows):
    assert names(cells, rows) == ["A", "B", "C"]


@pytest.mark.parametrize(
    "rows",
    [
        "BP,70,240|Shell,90,200|Total,100,260",
        "Total,100,260|BP,70,240|Shell,90,200",
        "BP,1,240|Shell,2,200|Total,3,160|Eni,4,90",
        "BP,70,240|Total,70,240|Eni,4,90",
        "BP,1909-04-14,|Shell,1907-04-23,|Total,1924-03-28,",
        "BP,,|Shell,,|Total,,",
        "Up,1,2|Heat,5,7|Total Recall,90,400",
    ],
)
def test_a_name_that_adds_nothing_up_stays(cells, rows):
    assert names(cells, rows) == [row.split(",")[0] for row in rows.split("|")]


def test_the_company_is_part_of_the_total(cells):
    assert names(cells, "BP,70,240|Total,100,260|Eni,4,90|Total,174,590|Oak,1,1") == [
        "BP",
        "Total",
        "Eni",
        "Oak",
    ]


@pytest.mark.parametrize(("file", "header"), [("companies.csv", "Name"), ("t.csv", "Company")])
def test_among_companies_a_total_must_add_up(cells, file, header):
    def last(row):
        return cells(file, f"{header},Revenue\nShell,100\nEni,60\n{row}\n").rows[-1][0]

    assert [last("Total,160"), last("Grand total,200")] == ["Eni", "Eni"]
    assert [last("Total,110"), last("Total SA,200")] == ["Total", "Total SA"]
    with pytest.raises(InputError, match=r"line 4: .* a total or the company"):
        last("Total,200")


def test_the_largest_of_many_companies_is_not_skipped_as_a_total(cells):
    content = "Company,Revenue\nShell,100\nEni,60\nBP,90\nOMV,30\nAker,20\nTotal,"
    assert cells("t.csv", content + "400\n").rows[-1][0] == "Aker"
    with pytest.raises(InputError, match="a total or the company"):
        cells("t.csv", content + "150\n")


def test_a_common_value_is_no_total_where_it_sums_by_chance(cells):
    rows = "a,Partial,20|b,Partial,30|c,Total,50|d,Total,7|e,Partial,4|f,Total,9|g,Partial,1"
    assert len(names(cells, rows, "Name,Type,Minutes")) == 7


@pytest.mark.parametrize("seed", range(5))
def test_nested_subtotals_leave_the_records(cells, monkeypatch, seed):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 64)
    draw, rows, records = random.Random(seed), [], []
    for region in "NS":
        first = len(records)
        for town in "xyz":
            sales = [draw.randrange(1, 999) for _ in range(draw.randrange(1, 4))]
            records += sales
            rows += [*(f"{each},{region}{town}" for each in sales), f"{sum(sales)},{region}{town} Total"]
        rows.append(f"{sum(records[first:])},{region} Total")
    assert names(cells, "|".join(rows), "Sales,Town") == list(map(str, records))


def test_a_row_of_units_gives_them_to_the_header(cells, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 128)
    table = cells("t.csv", "Name,Mass,Height (m),Day\n,[kg],m,YYYY-MM-DD\n" + "Ash,12,3.5,2024-01-05\n" * 9)
    assert table.rows == [
        ["Name", "Mass (kg)", "Height (m)", "Day"],
        *[["Ash", "12", "3.5", "2024-01-05"]] * 9,
    ]
