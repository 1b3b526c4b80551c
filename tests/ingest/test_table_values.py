import pytest

from kbqa.errors import InputError


def read(bench, cells, separator=";", **options):
    content = f"name{separator}x\n" + "".join(f'row{separator}"{cell}"\n' for cell in cells)
    report = bench.load("t.csv", content, **options)
    return bench.objects() - {("row", "string")}, " ".join(report.notices)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12", "-3.50", "n/a"], {("12", "integer"), ("-3.50", "decimal")}),
        (["1,234,567.5", "1,000"], {("1234567.5", "decimal"), ("1000", "integer")}),
        (["1.234,5", "2.000", "0,125"], {("1234.5", "decimal"), ("2000", "integer"), ("0.125", "decimal")}),
        (["1.5E+10"], {("1.5E+10", "double")}),
        (["02134", "94110"], {("02134", "string"), ("94110", "string")}),
        (["12", "twelve"], {("12", "string"), ("twelve", "string")}),
        (["12"] * 9 + ["about 5"], {("12", "integer"), ("about 5", "string")}),
        (["14/03/1879", "01/02/1900"], {("1879-03-14", "date"), ("1900-02-01", "date")}),
        (["3/14/1879", "01/02/1900"], {("1879-03-14", "date"), ("1900-01-02", "date")}),
        (["01.02.1900", "14 March 1879", "Mar 14, 1879"], {("1900-02-01", "date"), ("1879-03-14", "date")}),
        (
            ["1879-03-14", "1642", "1898-00-00"],
            {("1879-03-14", "date"), ("1642", "gYear"), ("1898-00-00", "string")},
        ),
        (["3/14/2020 1:05 PM"], {("2020-03-14T13:05:00", "dateTime")}),
        (["03.14.2020", "01.02.2020"], {("2020-03-14", "date"), ("2020-01-02", "date")}),
        (["31/02/2020"], {("31/02/2020", "string")}),
        (["14/03/79"], {("1979-03-14", "date")}),
        (["$479/mo", "N/A", "-", "None", "TBD"], {("$479/mo", "urn:kbqa:rate"), ("TBD", "string")}),
        (["Cats", "None", "NA", "N/A", "-"], {("Cats", "string"), ("None", "token"), ("NA", "token")}),
        (["+", "-", "n/a"], {("+", "string"), ("-", "string")}),
    ],
)
def test_a_column_is_typed_as_a_whole(bench, cells, expected):
    assert read(bench, cells)[0] == expected


@pytest.mark.parametrize(
    ("cell", "options", "settled"),
    [
        ("1.234", {"decimal": "comma"}, ("1234", "integer")),
        ("1,234", {"decimal": "comma"}, ("1.234", "decimal")),
        ("1,234", {"decimal": "point"}, ("1234", "integer")),
        ("01/02/2024", {"date_order": "mdy"}, ("2024-01-02", "date")),
    ],
)
def test_an_ambiguous_column_stays_text_until_an_option_settles_it(bench, cell, options, settled):
    values, notices = read(bench, [cell])
    assert values == {(cell, "token")}
    assert "--" + next(iter(options)).replace("_", "-") in notices
    assert read(bench, [cell], replace=True, **options)[0] == {settled}


def test_a_point_is_a_decimal_mark_between_commas(bench):
    assert read(bench, ["1.234"], separator=",") == ({("1.234", "decimal")}, "")


def test_one_column_settles_another(bench):
    bench.load("t.csv", "name;price;sold;from;until\nPad;2,5;1.234;01/02/2024;31/12/2024\n")
    assert bench.rows() == [
        ("Pad", {"from": "2024-02-01", "price": "2.5", "sold": "1234", "until": "2024-12-31"})
    ]


def test_a_point_that_may_part_thousands_beside_decimal_commas_gets_a_notice(bench):
    report = bench.load("t.json", '[{"name": "Ada", "height": "1,72", "visits": "1.200", "rate": 0.5}]')
    assert bench.rows() == [("Ada", {"height": "1.72", "visits": "1.200", "rate": "0.5"})]
    (notice,) = (each for each in report.notices if "thousands mark" in each)
    assert '"visits" is read with decimal points' in notice


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("is_member", "1 0 n/a", "true false"),
        ("tenured", "1 0", "true false"),
        ("sla_breached", "1 0", "true false"),
        ("Goals scored", "1 0", "1 0"),
        ("Speed", "1 0", "1 0"),
        ("HasCar", "1.0 0.0", "true false"),
        ("Active", "1 1", "true true"),
        ("Insured?", "0 1", "false true"),
        ("Active", "1 0 2", "1 0 2"),
        ("Red cards", "1 0", "1 0"),
        ("How many cars?", "1 0", "1 0"),
        ("Paid", "0 0", "0 0"),
        ("Paid", "0 1", "false true"),
    ],
)
def test_a_flag_of_0_and_1_is_boolean(bench, header, cells, expected):
    bench.load("t.csv", f"Name,{header}\n" + "".join(map("{},{}\n".format, "ABC", cells.split())))
    assert [text for _, row in bench.rows() for text in row.values()] == expected.split()


@pytest.mark.parametrize(("first", "expected"), [("0", ["false", "true"]), ("2", ["2", "1"])])
def test_further_rows_keep_a_flag_or_a_count_as_it_is_stored(bench, first, expected):
    bench.load("t.csv", f"Name,Active\nA,{first}\n")
    bench.load("t.csv", "Name,Active\nB,1\n", append=True)
    assert [row["Active"] for _, row in bench.rows()] == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("paid Paid PAID paid", "paid paid paid paid"),
        ("leeds Leeds uk UK UK", "Leeds Leeds UK UK UK"),
        ("No no no Yes", "no no no Yes"),
        ("mW MW AA Aa aa", "mW MW AA Aa aa"),
        ("x7Kq x7kq Aaa AAA", "x7Kq x7kq Aaa AAA"),
        ("mPa MPa ms MS", "mPa MPa ms MS"),
        ("ab12 AB12 xKqTb xkqtb", "ab12 AB12 xKqTb xkqtb"),
        ("iPhone iphone iPhone", "iPhone iPhone iPhone"),
    ],
)
def test_a_value_in_several_letter_cases_is_one(bench, cells, expected):
    content = "Name,Tag\n" + "".join(map("{},{}\n".format, "ABCDE", cells.split()))
    bench.load("t.csv", content)
    assert [row["Tag"] for _, row in bench.rows()] == expected.split()
    again = bench.load("t.csv", content)
    assert (again.added, again.removed) == (0, 0)


def test_further_rows_take_the_stored_letter_case(bench):
    bench.load("t.csv", "Name,Status\nA,paid\n")
    bench.load("t.csv", "Name,Status\nB,Paid\nC,Paid\n", append=True)
    assert {row["Status"] for _, row in bench.rows()} == {"paid"}


@pytest.mark.parametrize("header", ["Gene", "Password", "Unit", "Promo code"])
def test_codes_keep_their_letter_case(bench, header):
    bench.load("t.csv", f"Name,{header}\nA,Kras\nB,KRAS\nC,m\nD,M\n")
    assert [row[header] for _, row in bench.rows()] == ["Kras", "KRAS", "m", "M"]


def test_a_flag_that_turns_out_to_be_a_count_becomes_one(bench):
    bench.load("t.csv", "id,Name,Available\n1,A,0\n2,B,1\n")
    with pytest.raises(InputError, match=r'kind of "Available" .* needs all its rows'):
        bench.load("t.csv", "id,Name,Available\n3,C,5\n", append=True)
    bench.load("t.csv", "id,Name,Available\n1,A,0\n2,B,1\n3,C,5\n")
    assert [row["Available"] for _, row in bench.rows()] == ["0", "1", "5"]
