"""What a column's cells are stored as, and what `read_value` then makes of them."""

import io
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa.values import ValueType, read_value
from kbqa_ingest.options import ReadOptions
from kbqa_ingest.tabular.survey import ColumnSurvey
from kbqa_ingest.tabular.values import typed


class Column:
    def __init__(self, cells, separator=",", options=None, **about):
        survey, self.notices = ColumnSurvey(options or ReadOptions(), **about), []
        survey.add(pa.array(cells))
        spelling = survey.spelling((), separator, self.notices.append)
        texts, datatypes = typed(pa.array(cells), spelling)
        self.kind, self.unit, self.texts = (spelling or survey).kind, survey.unit, texts.to_pylist()
        datatypes = [datatypes] * len(cells) if isinstance(datatypes, str) else datatypes.to_pylist()
        self.values = list(map(read_value, self.texts, datatypes))
        self.types = {value.type for value in self.values}


@pytest.mark.parametrize(
    ("cells", "kind", "unit", "texts"),
    [
        (["$12", "$1,200.50", "-$3"], "number", "USD", ["$12", "$1200.50", "-$3"]),
        (["15%", "2.5 %", "n/a"], "number", "%", None),
        (["1.234,50\u00a0€", "7 €"], "number", "EUR", ["1234.50 €", "7 €"]),
        (["1.234 €", "900 €", "2.500 €"], "number", "EUR", ["1234 €", "900 €", "2500 €"]),
        (["1.234 €", "900 €", "2.50 €"], "number", "EUR", None),
        (["1.234", "900", "2.125"], "number", None, None),
        (["1.234", "9", "2.500"], "number", None, None),
        (["12 kg", "300 g"], "number", None, None),
        (["12,345", "−1,000"], "number", None, ["12345", "-1000"]),
        (["1 234,5", "12"], "number", None, ["1234.5", "12"]),
        (["(1,200)", "350"], "number", None, ["-1200", "350"]),
        (["($1.50)", "$ (2.00)", "$3.00"], "number", "USD", ["-$1.50", "-$2.00", "$3.00"]),
        (["1,234.75-", "12"], "number", None, ["-1234.75", "12"]),
        (["0150"] * 19 + ["1234-05"], "text", None, None),
        (["5-year", "12"], "text", None, None),
        (["1990-", "1985"], "text", None, None),
        (["1.0E10", "2.5E-3"], "number", None, None),
        (["17,189"] * 9 + ["13,5000"], "number", None, ["17189"] * 9 + ["13,5000"]),
        (["90 min", "45 min"], "duration", "min", None),
        (["PT3M", "1h 5min", "1:23.45"], "duration", None, None),
        (["9:30", "4:15 pm"], "time", None, None),
        (["09:30", "14:15", "10:15:30"], "time", None, None),
        (["9:30", "14:15", "1:15:30"], "duration", None, None),
        (["TRUE", "False", "yes"], "boolean", None, ["true", "false", "yes"]),
        (["2020-02-29 00:00:00", "2020-03-01T00:00:00.000Z"], "date", None, ["2020-02-29", "2020-03-01"]),
        (["3/14/2020 12:00:00 AM"], "date", None, ["2020-03-14"]),
        (
            ["2020-03-01 00:00", "2020-03-01 00:01"],
            "date",
            None,
            ["2020-03-01T00:00:00", "2020-03-01T00:01:00"],
        ),
        (["2020-01-02 10:00:00+00", "infinity"], "date", None, ["2020-01-02T10:00:00Z", "infinity"]),
        (["March 1999", "0000-00-00", "44 BC"], "date", None, ["1999-03", "0000-00-00", "-0043"]),
        (["(1999)", "2001"], "text", None, None),
        (["1980s", "1990s"], "text", None, None),
        (["612 345 678", "699 000 111"], "text", None, None),
        (["12A", "14 Elm Road"], "text", None, None),
    ],
)
def test_kinds_and_units(cells, kind, unit, texts):
    column = Column(cells)
    assert (column.kind, column.unit, column.texts) == (kind, unit, texts or cells)


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["1,234", "12"], "\t"),
        (["1.234"], ";"),
        (["1.659 €"], ","),
        (["2.500", "900"], ","),
        (["01/02/2024"], ","),
        (["14-03-79"], ","),
    ],
)
def test_what_is_ambiguous_is_never_read_and_has_a_notice(cells, separator):
    column = Column(cells, separator)
    assert (column.kind, column.texts, column.types) == ("text", cells, {ValueType.TEXT})
    assert "stays text" in column.notices[0]


@pytest.mark.parametrize(
    "cells", [["NA", "DE"], ["Null", "Venn"], ["2003-04", "2004-05"], ["1,5", "1,234", "few"]]
)
def test_a_real_text_is_not_taken_for_a_value(cells):
    assert Column(cells).types == {ValueType.TEXT}


def test_among_numbers_na_is_missing():
    assert Column(["NA", "3"]).types == {ValueType.MISSING, ValueType.NUMBER}


@pytest.mark.parametrize(("cells", "header"), [(["1:02:30", "58:12"], "Time"), (["1:02:30"], "Duration")])
def test_a_stopwatch_gives_seconds(cells, header):
    column = Column(cells, header=header)
    assert (column.kind, column.values[0][1:3]) == ("duration", (3750, "s"))
    assert column.types == {ValueType.NUMBER}


def test_excel_serials_are_pointed_out():
    mixed = Column(["2023-07-16", "45123"])
    assert [value.type for value in mixed.values] == [ValueType.DATE, ValueType.TEXT]
    for column in (mixed, Column(["45123", "45124"], header="order_date")):
        assert "Excel serials" in column.notices[0]
    assert Column(["45123"], header="salary").notices == []


def test_a_declared_table_has_decimal_points():
    assert Column(["1.234"], ";", ReadOptions(decimal="comma"), declared=True).texts == ["1.234"]


def test_a_given_kind_outranks_the_cells():
    assert Column(["12", "2020-01-01"], kind="text").types == {ValueType.TEXT}
    assert Column(["1,200", "many", "few"], kind="number").texts[0] == "1200"
    assert Column(["3:45"], kind="duration").values[0].magnitude == 225
    serials = Column(["45123", "45123.75", "20230716", "2023-07-16"], kind="date")
    assert serials.texts == ["2023-07-16", "2023-07-16T18:00:00", "2023-07-16", "2023-07-16"]
    assert Column(["1990"], kind="date").types == {ValueType.DATE}
    assert Column(["1", "0"], kind="boolean").types == {ValueType.BOOLEAN}


@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "{} €", "{}%", "{} m2"]),
)
def test_amounts_keep_their_size_in_any_spelling(numbers, marks, form):
    cells = [form.format(f"{number:,f}".translate(str.maketrans(",.", marks))) for number in numbers]
    assert [value.magnitude for value in Column(cells, ";").values] == numbers


PARTS = [*"0123456789-+:.,/()$% TPHe\né", "2020", "May", "NA", " kg", "2020-01-01", "10:30"]


@given(
    st.lists(st.lists(st.sampled_from(PARTS), min_size=1, max_size=6).map("".join), min_size=1, max_size=3),
    st.sampled_from([None, "number", "date", "time", "duration", "boolean"]),
)
def test_no_cell_is_lost(cells, kind):
    texts = Column(cells, kind=kind).texts
    assert len(texts) == len(cells)
    assert all(texts)


def test_nulls_and_errors_are_counted_and_empty(cells):
    table = cells("t.csv", "name,size\nNull,NULL\nNA,\\N\nBo,#DIV/0!\nCy,NULL\nNULL,3\n")
    assert table.rows[1:] == [["Null", ""], ["NA", ""], ["Bo", ""], ["Cy", ""], ["", "3"]]
    assert '3 NULL, 1 \\N, 1 #DIV/0!, in "name", "size"' in table.notices


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.15, "0%", "15%"),
        (0.07, "0.00%;[Red]-0.00%", "7%"),
        (15, '0"%"', "15%"),
        (-1200.5, '"$"#,##0.00_);("$"#,##0.00)', "-$1200.5"),
        (3, '_("$"* #,##0.00_)', "$3"),
        (1.234, "#,##0.00\\ [$€-407]", "1.234 €"),
        (3, "[$£-809]#,##0", "£3"),
        (3, "[$CHF] #,##0", "3 CHF"),
        (12, '0.0 "kg"', "12 kg"),
        (12_000, '0, "t"', "12000"),
        (12, '"No. "0', "12"),
        (datetime(2020, 3, 1), "yyyy-mm-dd hh:mm", "2020-03-01"),
        (time(9, 30), "h:mm", "09:30:00"),
        (timedelta(hours=26, seconds=10), "[h]:mm:ss", "26:00:10"),
        ("one_x000D_\ntwo", "General", "one\ntwo"),
    ],
)
def test_a_workbook_cell_is_read_as_it_is_shown(cells, value, number_format, text):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["name", "x"], ["A", value]):
        book.active.append(row)
    book.active["B2"].number_format = number_format
    book.save(content)
    assert cells("t.xlsx", content.getvalue()).rows[1] == ["A", text]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([datetime(9999, 12, 31), None]), {"x": "9999-12-31"}),
        (pa.array([[datetime(2020, 1, 2, 3, 4, 5, 600_000)], None]), {"x": "2020-01-02 03:04:05.6"}),
        (pa.array([[[date(2020, 1, 2)], [None, date(2021, 1, 2)]], []]), {"x": "2020-01-02, 2021-01-02"}),
        (pa.array([[("a", 1), ("b", 2)], None], pa.map_(pa.string(), pa.int8())), {"x a": "1", "x b": "2"}),
        (pa.array([{"a": 1, "b": {"c": True}}, None]), {"x a": "1", "x b c": "true"}),
        (pa.array([[1.5, 2], [None, None]], pa.list_(pa.float32(), 2)), {"x": "1.5, 2"}),
        (pa.array([Decimal("0.10"), None]), {"x": "0.10"}),
        (pa.array([timedelta(seconds=90.5), None], pa.duration("ns")), {"x": "90.5 s"}),
        (pa.array([time(9, 30), None]), {"x": "09:30:00"}),
        (pa.array([UUID(int=1).bytes, None], pa.uuid()), {"x": str(UUID(int=1))}),
    ],
)
def test_parquet_types(cells, column, expected):
    content = io.BytesIO()
    pq.write_table(pa.table({"name": ["A", "B"], "x": column}), content, use_deprecated_int96_timestamps=True)
    header, first, second = cells("t.parquet", content.getvalue()).rows
    assert dict(zip(header[1:], first[1:], strict=True)) == expected
    assert not any(second[1:])


@pytest.mark.parametrize(
    ("header", "cells", "texts"),
    [
        ("x", ["14-NOV-24", "1 Nov 99", "Nov 14, 49"], ["2024-11-14", "1999-11-01", "2049-11-14"]),
        ("x", ["11/14/24", "1/2/24"], ["2024-11-14", "2024-01-02"]),
        ("x", ["11/14/24 1:05 PM"], ["2024-11-14T13:05:00"]),
        ("Due", ["14.11.24", "01.02.24"], ["2024-11-14", "2024-02-01"]),
        ("x", [f"{day}.11.24" for day in range(10, 20)], [f"2024-11-{day}" for day in range(10, 20)]),
        ("DOB", ["14-Nov-45", "14-Nov-05"], ["1945-11-14", "2005-11-14"]),
        ("x", ["14-Nov-24"] * 9 + ["31-Feb-24"], ["2024-11-14"] * 9 + ["31-Feb-24"]),
    ],
)
def test_years_of_two_digits(header, cells, texts):
    column = Column(cells, header=header)
    assert (column.kind, column.texts) == ("date", texts)
    assert "two digits" in column.notices[0]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("x", ["10-12-14", "20-11-15"]),
        ("x", ["1.2.10", "3.11.12"]),
        ("Version", [f"{major}.04.10" for major in range(10, 20)]),
        ("Date", ["24/11/03", "24/12/28"]),
        ("Date", ["01/02/24"]),
        ("Date", ["Nov-24", "Dec-24"]),
    ],
)
def test_what_may_be_no_date_or_another_stays_text(header, cells):
    column = Column(cells, header=header)
    assert (column.kind, column.texts, column.types) == ("text", cells, {ValueType.TEXT})


def test_rates_for_one_span_are_amounts():
    column = Column(["$1,479/mo", "$20 per month", "$0"])
    assert (column.kind, column.unit) == ("number", "USD")
    assert column.texts == ["$1479/mo", "$20 per month", "$0"]
    assert [value.magnitude for value in column.values] == [1479, 20, 0]


def test_rates_for_other_spans_are_not_compared():
    column = Column(["$25/hr", "$900/mo"])
    assert column.types == {ValueType.TEXT}
    assert "per hour and per month" in column.notices[0]
    assert Column(["$50000"] * 9 + ["$25/hr"]).values[-1].type is ValueType.TEXT
