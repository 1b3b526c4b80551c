"""Tables are loaded into a knowledge base that the last release with format 1 has filled."""

import pytest

from kbqa.browsing import search_entities
from kbqa.errors import InputError
from kbqa.ids import column_id
from kbqa_ingest import load, remove

FILES = {
    "staff.csv": "name,office,salary\nAda,Oslo,5\nBo,Leeds,6\nBo,Leeds,6\n",
    "genres.csv": "id,name\n1,Jazz\n2,Folk\n",
    "artists.csv": "id,name,salary,genre_id\n1,Ines,7,2\n2,Tom,8,2\n",
    "revenue.csv": "year,revenue\n2023,40\n2024,50\n",
}
FILL = """
import sys, kbqa, kbqa_ingest
from kbqa.browsing import search_entities
with kbqa.KnowledgeBase(sys.argv[1]) as kb:
    kbqa_ingest.load(kb, *sys.argv[2:])
    kb.add_alias(search_entities(kb, "Bo").entities[0].id, "Bobby")
"""


@pytest.fixture
def released(either, run_released):
    run_released(FILL, either.kb.location, *(either.file(*each) for each in FILES.items()))
    return either


def test_the_same_tables_take_their_rows_over(released):
    files = [released.folder / name for name in FILES]
    for file in files:
        load(released.kb, file)
    rows = released.rows()
    assert [table.rows for table in released.tables().values()] == [2, 2, 2, 3]
    assert len(rows) == 9
    assert released.tables()["staff"].columns[2].relation == column_id("salary")
    assert load(released.kb, *files).added == 0
    load(released.kb, *files, replace=True)
    assert released.rows() == rows
    assert search_entities(released.kb, "Bobby").entities[0].label == "Bo"
    assert remove(released.kb, *files).total == 0


def test_changed_tables_double_nothing(released):
    released.load("artists.csv", FILES["artists.csv"].replace("Tom,8", "Tom,9"))
    changed = "name,office,salary\nBo,Leeds,4\n"
    with pytest.raises(InputError, match=r"2 stored rows .* earlier release"):
        released.load("staff.csv", changed)
    released.load("staff.csv", changed, refresh=True)
    remove(released.kb, released.file("gone.csv", "id,name\n1,Jazz\n"))
    salaries = {name: row.get("salary") for name, row in released.rows()}
    assert salaries == {"40": None, "50": None, "Bo": "4", "Folk": None, "Ines": "7", "Tom": "9"}
    assert search_entities(released.kb, "Bobby").entities[0].label == "Bo"
    released.load("pets.csv", "name,year\nZed,2020\n")
    assert released.tables()["pets"].columns[1].relation != column_id("year")


def test_rows_are_known_although_a_row_of_units_has_joined_the_headers(bench, run_released):
    file = bench.file("crew.csv", "Name,Mass,Height\n,kg,m\nAda,50,1.6\nBo,60,1.8\n")
    run_released(FILL, bench.kb.location, file)
    with pytest.raises(InputError, match="earlier release"):
        load(bench.kb, file)
    load(bench.kb, file, refresh=True)
    assert bench.rows() == [
        ("Ada", {"Mass (kg)": "50", "Height (m)": "1.6"}),
        ("Bo", {"Mass (kg)": "60", "Height (m)": "1.8"}),
    ]


def test_removing_rows_takes_the_cells_that_were_stored_without_their_units(bench, run_released):
    file = bench.file("crew.csv", "id,Name,Mass,Height\n,,kg,m\n1,Ada,50,1.6\n2,Bo,60,1.8\n")
    run_released(FILL, bench.kb.location, file)
    remove(bench.kb, file)
    assert not {"Ada", "50", "1.8"} & {text for *_, text in bench.triples()}


def test_changed_rows_keep_their_ids_although_another_column_names_them(bench, run_released):
    content = "track_name,label,plays\nDawn,Bo,{}\nDusk,Ash,6\n"
    run_released(FILL, bench.kb.location, bench.file("tracks.csv", content.format(5)))
    ids = {subject for subject, *_ in bench.triples()}
    bench.load("tracks.csv", content.format(7), refresh=True)
    assert bench.rows() == [("Dawn", {"label": "Bo", "plays": "7"}), ("Dusk", {"label": "Ash", "plays": "6"})]
    assert {subject for subject, *_ in bench.triples()} == ids


def test_rows_are_known_although_their_labels_are_filled_down(bench, run_released):
    file = bench.file("crew.csv", "Team,Name,Age\nRed,Ada,30\n,Bo,40\nBlue,Cy,50\n,Di,60\n")
    run_released(FILL, bench.kb.location, file)
    load(bench.kb, file)
    assert [row["Team"] for _, row in bench.rows()] == ["Red", "Red", "Blue", "Blue"]


def test_rows_are_not_doubled_where_their_lists_have_become_tables(bench, run_released):
    file = bench.file("crew.json", '[{"name": "Bo", "tools": [{"kg": 1}, {"kg": 2}]}]')
    run_released(FILL, bench.kb.location, file)
    with pytest.raises(InputError, match="earlier release"):
        load(bench.kb, file)
    load(bench.kb, file, refresh=True)
    assert bench.rows() == [*(("", {"kg": kg, "crew": "-> Bo"}) for kg in "12"), ("Bo", {})]
