import json

import pytest

from kbqa_ingest import preview

TEXTS = ("Ash Row", "Birch Way", "Cole End", "Dale Top", "Elm Walk", "Fen Side", "Glen Rise", "Holt Park")


def cell(mark, row, place):
    """The marks are n for numbers, d for dates, c for codes, j for jobs, r for repeats and t for texts."""
    return {
        "n": str(row + 1),
        "d": f"2024-01-0{row + 1}",
        "c": f"K-{row}",
        "j": f"{TEXTS[row]} Manager",
        "r": TEXTS[row % 2],
        "t": f"{TEXTS[row]} {'abcdef'[place]}",
        "1": TEXTS[max(row, 1)],  # the first two rows agree
    }[mark]


@pytest.mark.parametrize(
    ("table", "header", "marks", "name"),
    [
        ("export", "track_name,artist_name,label", "trt", ["track_name"]),
        ("tracks", "id,label,track_name", "ntt", ["track_name"]),
        ("export", "Label,Title", "tt", ["Title"]),
        ("export", "Single,Year,Label", "tnt", ["Single"]),
        ("export", "id,size,label", "nnr", []),
        ("nodes", "id,label,owner_name", "ntt", ["label"]),
        ("terms", "uri,label", "ct", ["label"]),
        ("labels", "Owner,Label", "tt", ["Label"]),
        ("export", "First name,Surname,Label", "ttt", ["First name", "Surname"]),
        ("employees", "id,title,employee_name", "ntt", ["employee_name"]),
        ("export", "id,contact_name,title", "ntj", ["contact_name"]),
        ("team", "Team Member,Title", "tt", ["Team Member"]),
        ("export", "Who,Job Title", "tt", ["Who"]),
        ("vacancies", "id,contact_name,title", "ntj", ["title"]),
        ("films", "Director,Title", "tt", ["Title"]),
        ("export", "Course,Trainer Name,Date", "ttd", ["Course"]),
        ("export", "Address,Rent", "1n", ["Address"]),
        ("export", "#,Task,Due", "ntd", ["Task"]),
        ("properties", "property_id,Address", "nt", ["Address"]),
        ("overview", "Project Code,Project,Client Name", "ctt", ["Project"]),
        ("stock", "Item Code,Item Description", "ct", ["Item Description"]),
        ("asset register", "Asset Tag,Bought", "cd", ["Asset Tag"]),
        ("orders", "id,status", "nt", []),
        ("invoices", "invoice_no,description,day", "ntd", []),
        ("export", "Job No,Day,Customer Name", "ndt", []),
        ("export", "Home Team,Away Team,Day", "ttd", []),
        (
            "tenants",
            "id,Tenant Last Name,Tenant First Name",
            "ntr",
            ["Tenant First Name", "Tenant Last Name"],
        ),
        ("suppliers", "Supplier,Contact First Name,Contact Last Name", "ttt", ["Supplier"]),
    ],
)
def test_headers_and_cells_decide_the_name(bench, table, header, marks, name):
    rows = (",".join(cell(mark, row, place) for place, mark in enumerate(marks)) for row in range(len(TEXTS)))
    assert preview(bench.file(f"{table}.csv", "\n".join([header, *rows]))).tables[0].name == name


def test_a_refresh_keeps_the_name_and_so_the_ids_of_changed_rows(bench):
    content = "Course,Places\nFirst Aid,{}\nFire Safety,8\nLifting,9\n"
    bench.load("t.csv", content.format(5))
    ids = {subject for subject, *_ in bench.triples()}
    bench.load("t.csv", content.format(6) + "Lifting,4\n", refresh=True)
    assert ("First Aid", {"Places": "6"}) in bench.rows()
    assert ids < {subject for subject, *_ in bench.triples()}


def test_nested_records_find_their_row_by_a_label_that_is_not_its_name(bench):
    records = [{"title": title, "label": title.upper(), "songs": [{"name": title * 2}]} for title in "xy"]
    bench.load("albums.json", json.dumps(records))
    assert "-> x" in dict(bench.rows())["xx"].values()
