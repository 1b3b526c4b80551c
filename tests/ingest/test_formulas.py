import zipfile

import openpyxl
import pytest

from kbqa_ingest import load


def load_with_cell(bench, cell, calculation=b'fullCalcOnLoad="1"'):
    """A workbook whose B3 is this XML, since openpyxl cannot save a formula's result."""
    workbook = openpyxl.Workbook()
    for row in (["Name", "Score"], ["Ash", 1], ["Elm", 2]):
        workbook.active.append(row)
    workbook.save(plain := bench.folder / "plain.xlsx")
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(bench.folder / "t.xlsx", "w") as changed:
        for name in source.namelist():
            content = source.read(name).replace(b'<c r="B3" t="n"><v>2</v></c>', cell.encode())
            changed.writestr(name, content.replace(b'fullCalcOnLoad="1"', calculation))
    return load(bench.kb, bench.folder / "t.xlsx")


@pytest.mark.parametrize(
    "cell",
    [
        '<c r="B3"><f>B2+1</f><v/></c>',
        '<c r="B3"><f>B2+1</f></c>',
        '<c r="B3" t="str"><f>A2</f></c>',
        '<c r="B3"><f t="array" ref="B3">SUM(B2:B2)</f><v></v></c>',
    ],
)
def test_a_formula_without_a_result_is_named(bench, cell):
    [notice] = load_with_cell(bench, cell).notices
    assert "no saved result" in notice
    assert "B3" in notice
    assert bench.rows() == [("Ash", {"Score": "1"}), ("Elm", {})]


def test_a_zero_that_stands_in_for_a_result_is_named(bench):
    [notice] = load_with_cell(bench, '<c r="B3"><f>B2+1</f><v>0</v></c>').notices
    assert "never have been calculated" in notice


@pytest.mark.parametrize(
    ("cell", "facts"),
    [
        ('<c r="B3"><f>B2+6</f><v>7</v></c>', {"Score": "7"}),
        ('<c r="B3"><f>B2-1</f><v>0</v></c>', {"Score": "0"}),
        ('<c r="B3" t="str"><f>""</f><v></v></c>', {}),
        ('<c r="B3" s="0"/>', {}),
    ],
)
def test_a_saved_result_needs_no_notice(bench, cell, facts):
    assert load_with_cell(bench, cell, calculation=b"").notices == []
    assert bench.rows()[1] == ("Elm", facts)
