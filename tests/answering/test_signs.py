import pytest

SCHOOLS = "School,Pupils,Town\nAlder,900,Tarn\nBirch,1850,Orra\nCedar,2100,Tarn\nDamson,400,Fell\n"


@pytest.mark.parametrize(
    ("condition", "schools"),
    [
        ("pupils > 1850", {"Cedar"}),
        ("pupils>1850", {"Cedar"}),
        ("pupils >= 1850", {"Birch", "Cedar"}),
        ("pupils ≥ 1850", {"Birch", "Cedar"}),
        ("1850+ pupils", {"Birch", "Cedar"}),
        ("pupils < 900", {"Damson"}),
        ("pupils <= 900", {"Alder", "Damson"}),
        ("pupils ≤ 900", {"Alder", "Damson"}),
        ("pupils != 1850", {"Alder", "Cedar", "Damson"}),
        ("town <> Tarn", {"Birch", "Damson"}),
    ],
)
def test_a_sign_compares_also_where_its_bound_is_a_stored_value(kb_of, condition, schools):
    reply = kb_of("schools.csv", SCHOOLS).ask(f"schools with {condition}")
    assert {each.label for each in reply.answers} == schools
