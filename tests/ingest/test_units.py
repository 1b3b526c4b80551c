import pytest

TABLE = "Name,Mass,Height,Weighed\n{}\nAsh,12,3.5,2024-01-05\nElm,7,2.25,2024-02-06\n"


@pytest.mark.parametrize(
    "row", [",kg,m,", "Units,kg/m²,%,", "-,(kg),[cubits],YYYY-MM-DD", "(text),tonnes,,", ",°C,mmHg,"]
)
def test_a_row_of_units_is_skipped(bench, row):
    report = bench.load("t.csv", TABLE.format(row))
    assert [name for name, _ in bench.rows()] == ["Ash", "Elm"]
    assert {("12", "integer"), ("3.5", "decimal")} <= bench.objects()
    (notice,) = report.notices
    assert "line 2 is no record, since it holds units" in notice


@pytest.mark.parametrize("row", ["Tree,kg,m,", ",slugs,cubits,", "Tree,(stone),(cubits),"])
def test_a_row_that_may_be_units_is_loaded_with_a_notice(bench, row):
    (notice,) = bench.load("t.csv", TABLE.format(row)).notices
    assert len(bench.rows()) == 3
    assert "line 2 is loaded as a record, but may hold units" in notice


@pytest.mark.parametrize(
    "content",
    [
        TABLE.format("Oak,n/a,pending,"),
        TABLE.format("Oak,-,-,"),
        TABLE.format(",kg,4,"),
        TABLE.format("K,,,"),
        "Name,Symbol,Kind,Note\nmetre,m,SI,\ngram,g,SI,\nmile,mi,old,\n",
        "Name,Size,Price,Stock\n,L,,\nCap,M,3,1\nHat,S,4,2\n",
    ],
)
def test_a_record_is_not_taken_for_units(bench, content):
    assert bench.load("t.csv", content).notices == []
    assert len(bench.rows()) == 3
