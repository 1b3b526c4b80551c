import json

import pytest

from kbqa_ingest import load

CLERKS = "clerk_id,name\n" + "".join(f"{id},{name}\n" for id, name in enumerate("ABCDEFG", 1))
LETTERS = "letter_id,sender_id,recipient_id,pages,batch_id\n1,1,2,3,90\n2,3,7,1,91\n3,5,2,2,90\n"
PARCELS = "id,kilos\n" + "".join(f"{id},5\n" for id in range(1, 200))


def told(bench, mapping=None, **files):
    for name, text in files.items():
        (bench.folder / f"{name}.csv").write_text(text)
    report = load(bench.kb, *(bench.folder / f"{name}.csv" for name in files), mapping=mapping)
    return [each for each in report.notices if "is no link" in each]


@pytest.mark.parametrize("is_stored", [False, True])
def test_small_numbers_that_are_another_tables_keys_get_a_notice(bench, is_stored):
    others = {"clerks": CLERKS, "parcels": PARCELS}
    if is_stored:
        assert told(bench, **others) == []
    sender, recipient = told(bench, letters=LETTERS, **({} if is_stored else others))
    assert "sender_id of" in sender and "recipient_id of" in recipient
    assert "keys of clerks." in sender and "--mapping" in sender


def test_a_mapping_settles_the_links(bench):
    links = [{"columns": ["sender_id"], "table": "clerks"}]
    (mapping := bench.folder / "mapping.json").write_text(
        json.dumps({"tables": {"letters": {"links": links}}})
    )
    assert told(bench, mapping, clerks=CLERKS, letters=LETTERS) == []
