import pytest

from kbqa_ingest import load, preview

STAFF = "id,First Name,Surname,Line Manager\n1,Ada,Quill,\n2,Bo,Marsh,Ada Quill\n3,Cy,Venn,Bo Marsh\n"
LEAVE = "Employee,From\nBo Marsh,2024-01-02\nCy Venn,2024-02-02\n"


def column(bench, label):
    return sorted(row[label] for _, row in bench.rows() if label in row)


def test_a_full_name_links_within_its_table_and_a_written_mapping_says_the_same(bench):
    file, mapping = bench.file("staff.csv", STAFF), bench.folder / "mapping.json"
    load(bench.kb, file)
    assert column(bench, "line manager") == ["-> Ada Quill", "-> Bo Marsh"]
    before = bench.triples()
    preview(file, mapping=mapping)
    load(bench.kb, file, mapping=mapping, replace=True)
    assert bench.triples() == before


def test_a_name_may_lack_its_middle_or_start_with_the_surname(bench):
    people = bench.file("people.csv", "Last,First,Middle Name\nQuill,Zoë,Jo\nde Vries,Bo,\n")
    desks = bench.file("desks.csv", 'id,Assigned To\n1,Zoë Quill\n2,"de Vries, Bo"\n3,Zoë Jo Quill\n')
    load(bench.kb, people, desks)
    assert column(bench, "assigned to") == ["-> Bo de Vries", "-> Zoë Jo Quill", "-> Zoë Jo Quill"]


@pytest.mark.parametrize("order", [1, -1])
def test_tables_of_separate_loads_are_linked_by_name(bench, order):
    for name, content in [("staff.csv", STAFF), ("leave.csv", LEAVE)][::order]:
        bench.load(name, content)
    assert column(bench, "employee") == ["-> Bo Marsh", "-> Cy Venn"]


def test_dated_rows_are_not_named_by_the_people_whom_they_link_to(bench):
    load(bench.kb, bench.file("staff.csv", STAFF), bench.file("leave.csv", LEAVE))
    assert bench.tables()["leave"].name == []


@pytest.mark.parametrize("is_split", [True, False])
@pytest.mark.parametrize("comes_later", [True, False])
def test_namesakes_are_reported_and_not_linked(bench, is_split, comes_later):
    def staff(more=""):
        rows = [line.split(",") for line in (STAFF + more).splitlines()[1:]]
        joined = "".join(f"{id},{first} {last},{manager}\n" for id, first, last, manager in rows)
        return STAFF + more if is_split else "id,Name,Line Manager\n" + joined

    if comes_later:
        bench.load("staff.csv", staff())
    report = bench.load("staff.csv", staff("4,Bo,Marsh,Ada Quill\n"))
    assert any('several rows of staff have, such as "Bo Marsh"' in each for each in report.notices)
    managers = {object for _, relation, object in bench.triples() if ":link:" in relation}
    rows = {subject for subject, *_ in bench.triples()}
    assert [id[-2:] for id in managers & rows] == [":1"]
    assert dict(bench.rows())["Cy Venn"]["Line Manager"] == "Bo Marsh"


def test_stored_links_follow_their_people_through_later_loads(either):
    load(either.kb, either.file("staff.csv", STAFF), either.file("leave.csv", LEAVE))
    either.load("leave.csv", "Employee,From\nAda Quill,2024-03-02\n", append=True)
    either.load("staff.csv", STAFF.replace("3,Cy,Venn,Bo Marsh\n", ""), refresh=True)
    assert either.tables()["leave"].links[0].dangling == 1
    either.load("staff.csv", STAFF.replace("3,Cy", "7,Cy"))
    assert column(either, "employee") == ["-> Ada Quill", "-> Bo Marsh", "-> Cy Venn"]
    assert either.tables()["leave"].links[0].dangling == 0


def test_names_that_fit_two_tables_or_repeat_the_rows_own_are_no_link(bench):
    people = "First,Last,Known As\nAda,Quill,Ada Quill\nBo,Marsh,Bo Marsh\nCy,Venn,Cy Venn\n"
    assert not preview(bench.file("people.csv", people)).tables[0].links
    files = [bench.file(name, "First,Last\nAda,Quill\nBo,Marsh\n") for name in ("pupils.csv", "tutors.csv")]
    report = preview(*files, bench.file("keys.csv", "id,Owner\n1,Ada Quill\n2,Bo Marsh\n"))
    assert not any(table.links for table in report.tables)
    assert any("in both pupils and tutors" in each for each in report.notices)
