import pytest

from kbqa import KnowledgeBase
from kbqa_ingest import load

TABLES = {
    "studios.csv": """id,name,country
1,Northlight,Norway
2,Blue Heron,Portugal
3,Ochre Works,Portugal
4,Tin Lantern,Norway
""",
    "potters.csv": """id,name,studio_id,salary,date of birth,glaze
1,Ida Venn,1,41000,1971-04-02,celadon
2,Olan Reik,1,38000,1982-11-30,celadon
3,Zoë Lund,2,52000,1964-06-17,tenmoku
4,Éamon Idris,2,47000,1990-01-08,tenmoku
5,Mara Quill,3,36000,1988-09-21,celadon
6,Olan Reik,4,44000,1979-03-15,shino
7,Petra <b>{}</b> Holm,4,39000,1995-12-01,shino
8,Tomas Weir,1,58000,1968-07-07,tenmoku
""",
}


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, text in TABLES.items():
        (folder / name).write_text(text, encoding="utf-8")
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def potters(new_location, tables):
    with KnowledgeBase(new_location()) as kb:
        load(kb, *tables)
        yield kb


@pytest.fixture
def own_potters(tmp_path, tables):
    """For a test that writes, or that one store is enough for."""
    with KnowledgeBase(tmp_path / "kb") as kb:
        load(kb, *tables)
        yield kb
