"""The glossary is listed, exported and imported, and outlives loads and models."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from kbqa import KnowledgeBase
from kbqa.errors import InputError, StoreError
from kbqa.models.model import SHIPPED
from kbqa_ingest import load

from .shop import labels, teach_notation, write_shop

ASKED = {
    "glorp of Mia Lund": ["290"],
    "What is the cost of Tofu?": [],
    "pay": ["50155"],
    "how many customers are in Blighty": ["3"],
    "What is the salary of Lenny?": ["7640"],
    "direct reports of Lena Brandt": ["Sofia Marin"],
}


def teach_all(kb):
    teach_notation(kb, "glorp of Ravi Nair", '"Ravi Nair".bonus')
    kb.teach("What is the cost of Chai?", decline=True)
    kb.define("pay", "salary + bonus")
    kb.add_value_alias("UK", "Blighty")
    kb.add_alias("urn:kbqa:row:employee:3", "Lenny")
    kb.add_alias("^urn:kbqa:link:employee:manager", "direct reports")


def answers(kb):
    return {each: labels(kb.ask(each, min_confidence=0)) for each in ASKED}


def test_it_travels_as_one_file_to_another_store(shop, shop_files, new_location):
    teach_all(shop)
    file = shop.glossary().as_file()
    with KnowledgeBase(new_location()) as other:
        load(other, shop_files / "shop.sqlite")
        assert other.import_glossary(file.encode("utf-16")) == shop.glossary()
        assert other.import_glossary(file).as_file() == file
        load(other, shop_files / "shop.sqlite", replace=True)
        assert answers(other) == ASKED and other.check().ok
        for entry in other.glossary().entries:
            other.forget(entry.id)
        assert not other.glossary().entries and labels(other.ask("What is the cost of Tofu?")) == ["1.75"]


def test_writers_lose_none_of_each_others_entries(shop_files, new_location):
    with KnowledgeBase(location := new_location()) as kb:
        load(kb, shop_files / "shop.sqlite")

        def teach(number):
            with KnowledgeBase(location) as own:
                own.add_value_alias("UK", f"Isle {number}")

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(teach, range(6)))
        assert sorted(each.name for each in kb.glossary().aliases) == [f"Isle {each}" for each in range(6)]


def test_it_outlives_the_taught_row_and_the_model_and_says_what_no_longer_fits(own_shop, tmp_path):
    teach_all(own_shop)
    gone = "UPDATE orders SET employee_id = 1 WHERE employee_id = 6; DELETE FROM employees WHERE id = 6;"
    report = load(own_shop, write_shop(tmp_path / "a.sqlite", gone), replace=True)
    assert not any("glossary" in each for each in report.notices)
    model = shutil.copytree(SHIPPED, tmp_path / "model")
    manifest = json.loads((model / "model.json").read_bytes())
    (model / "model.json").write_text(json.dumps(manifest | {"fingerprint": "another"}), "utf-8")
    with KnowledgeBase(own_shop.location, model) as other:
        assert answers(other) == ASKED | {"pay": ["44380"]}

    changed = write_shop(tmp_path / "a.sqlite.new", "ALTER TABLE employees DROP COLUMN bonus").replace(
        tmp_path / "a.sqlite"
    )
    (notice,) = (
        each for each in load(own_shop, changed, refresh=True, force=True).notices if "glossary" in each
    )
    assert "2 entries" in notice and "bonus" in notice
    assert [each.text for each in own_shop.glossary().entries if each.problem] == [
        "glorp of Ravi Nair",
        "pay",
    ]
    assert not own_shop.ask("glorp of Mia Lund").taught
    assert "no longer fits" in own_shop.ask("average pay").reason
    assert own_shop.import_glossary(own_shop.glossary().as_file(), replace=True) == own_shop.glossary()
    assert len(own_shop.glossary().entries) == len(ASKED)


def test_a_formula_that_no_longer_fits_blocks_no_import(own_shop, tmp_path):
    own_shop.define("revenue", "unit price * quantity")
    own_shop.define("gross", "revenue + order.freight")
    renamed = write_shop(tmp_path / "a.sqlite", "ALTER TABLE orders RENAME freight TO carriage")
    load(own_shop, renamed, replace=True)
    listing = own_shop.glossary()
    assert [each.problem for each in listing.entries] == [None, 'The graph has no relation "freight".']
    assert own_shop.import_glossary(listing.as_file()) == listing
    own_shop.import_glossary("{}", replace=True)
    assert own_shop.import_glossary(listing.as_file()) == listing
    # Its tree would hold the old meaning when the column came back.
    with pytest.raises(InputError, match=r'nothing called "freight".* Remove "gross" first'):
        own_shop.define("revenue", "unit price * quantity * 2")


def test_a_name_counts_and_not_the_key_that_it_had(own_shop, tmp_path):
    teach_notation(own_shop, "glorp of Ravi Nair", '"Ravi Nair".bonus')
    renamed = "UPDATE employees SET name = iif(id = 6, 'Uma Pike', 'Ravi Nair') WHERE id IN (5, 6)"
    load(own_shop, write_shop(tmp_path / "shop.sqlite", renamed), replace=True)
    assert labels(own_shop.ask("glorp of Ravi Nair")) == ["290"]


def test_a_file_can_be_written_and_edited_by_hand(shop):
    written = {
        "corrections": [
            {"question": "glorp of Ravi Nair", "answers": [325]},
            {"question": "Sing!", "decline": True},
        ],
        "definitions": [
            {"name": "double pay", "expression": "2 * pay"},
            {"name": "pay", "expression": "salary"},
        ],
        "aliases": [{"name": "Ghost", "target": "http://example.org/gone"}],
    }
    listing = shop.import_glossary(json.dumps(written))
    assert [bool(each.problem) for each in listing.entries] == [False] * 4 + [True]
    edited = (
        listing.as_file()
        .replace('"salary"', '"salary + bonus"')
        .replace('"glorp of Ravi Nair"', '"Ravi Nair zorps"')
    )
    shop.import_glossary(edited, replace=True)
    assert [labels(shop.ask(each)) for each in ("double pay", "Mia Lund zorps")] == [["100310"], ["290"]]
    # The slot says employee 6, and would no longer be what the tree asks of.
    shop.import_glossary(edited.replace('employee:6"]}, "path"', 'employee:1"]}, "path"'))
    assert labels(shop.ask("Ravi Nair zorps")) == ["150"] and not shop.ask("Mia Lund zorps").taught


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "Line 1 .* not valid JSON"),
        (b'{"aliases": [\n{"name": "x"},]}', "Line 2"),
        (b"\xe9\xe9\xe9", "not UTF-8"),
        (b"[]", "no glossary"),
        (b"[" * 100_000, "too deeply"),
        (b'{"corrections": [{"tree": ' + b"[" * 200 + b"]" * 200 + b"}]}", "too deeply"),
        (b'{"corrections": [{"slots": [{"text": "x", "role": "name", "means": {"items": 5}}]}]}', "Things"),
        (b'{"format": 2, "new": 1}', "newer kbqa"),
        (b'{"alias": []}', "In alias: Extra"),
        (b'{"aliases": [], "aliases": []}', "twice"),
        (b'{"aliases": [{"name": "x"}]}', "In aliases, entry 1: give either"),
        (b'{"aliases": [{"name": "\\ud800", "value": "UK"}]}', "not UTF-8"),
        (b'{"corrections": [{"question": "x"}]}', "give one of"),
        (b'{"corrections": [{"question": " ", "decline": true}]}', "entry 1: The question is empty"),
        (b'{"definitions": [{"name": "a b", "expression": "x * y"}]}', "entry 1: .* Nothing was imported"),
        (
            b'{"definitions": [{"name": "x", "expression": "y * 2"}, {"name": "y", "expression": "x * 2"}]}',
            "nothing called",
        ),
    ],
)
def test_a_faulty_file_is_named_and_changes_nothing(shop, content, message):
    shop.define("pay", "salary + bonus")
    with pytest.raises(InputError, match=message):
        shop.import_glossary(content, replace=True)
    assert [each.name for each in shop.glossary().entries] == ["pay"]


def test_a_newer_glossary_is_neither_read_nor_overwritten(own_shop):
    own_shop.store.attach("glossary", b'{"format": 2}')
    for use in (own_shop.glossary, lambda: own_shop.ask("x"), lambda: own_shop.forget("x")):
        with pytest.raises(StoreError, match="newer kbqa"):
            use()
