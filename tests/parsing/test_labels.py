"""How abbreviations, standard predicates and uninformative file names are read."""

import sqlite3
from contextlib import ExitStack, closing

import pytest

from kbqa import KnowledgeBase
from kbqa.abbreviations import unabbreviated
from kbqa.linking.question import Question
from kbqa.models.model import load_model
from kbqa.models.parser_inputs import Edge, Sort
from kbqa.parsing.parser import Parser
from kbqa.query.execution import Executor
from kbqa.query.schema import label_wordings
from kbqa.store.protocol import Relation
from kbqa.tables import stored_tables
from kbqa_ingest import load

NETWORKS = load_model().networks
STUDENTS = "stu_id,name,pmt_amt\n1,Ada Quill,30\n2,Bo Marsh,45\n3,Cy Reed,12\n"
CONTACTS = """@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix : <http://example.org/> .
:ada foaf:name "Ada Quill"; foaf:mbox "ada@example.org"; foaf:phone "555 0101" .
:bo foaf:name "Bo Marsh"; foaf:mbox "bo@example.org"; foaf:phone "555 0102" .
"""


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        yield kb


@pytest.fixture
def loaded(kb, tmp_path):
    def executor_of(files):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        load(kb, *(tmp_path / name for name in files))
        return Executor(stack.enter_context(kb.store.snapshot()))

    with ExitStack() as stack:
        yield executor_of


def parse(executor, text):
    return Parser(executor, NETWORKS).prepare(Question(text, NETWORKS), executor)


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("dept nm", "department name"),
        ("total pmt_amt", "total payment amount"),
        ("inv date", "invoice date"),
        ("ttl", "title"),
        ("ttl amt", "total amount"),
        ("avg. dur (hrs)", "average. duration (hrs)"),
        *((same, same) for same in ("cat name", "min", "cd", "cd title", "wavelength nm", "torque (nm)")),
    ],
)
def test_abbreviations_are_spelled_out_only_where_that_is_safe(label, words):
    assert unabbreviated(label) == words
    assert unabbreviated(words) == words


@pytest.mark.parametrize("words", ["payment amount", "pmt amt"])
def test_either_spelling_matches_a_column(loaded, words):
    found = parse(loaded({"stu.csv": STUDENTS}), f"What is the total {words}?")
    labels = [each.label for each in found.options.items]
    assert (found.encoded.edges[labels.index("payment amount"), len(labels) :] == Edge.SPELLS).sum() >= 2


@pytest.mark.parametrize("word", ["students", "stu"])
def test_either_spelling_names_a_table(loaded, word):
    items = parse(loaded({"stu.csv": STUDENTS}), f"How many {word} are there?").options.items
    assert [each.span for each in items if each.sort is Sort.TYPE] == [(2, 3)]


def test_a_reply_keeps_the_stored_label(loaded, kb):
    loaded({"stu.csv": STUDENTS})
    reply = kb.ask("What is the payment amount of Bo Marsh?")
    assert (reply.columns, reply.answers[0].label) == (["pmt amt"], "45")


def test_a_standard_predicate_is_asked_for_in_everyday_words(loaded, kb):
    loaded({"people.ttl": CONTACTS})
    assert [each.label for each in kb.ask("What's Bo Marsh's email?").answers] == ["bo@example.org"]


def test_a_graphs_own_label_wins(loaded):
    own = 'foaf:mbox <http://www.w3.org/2000/01/rdf-schema#label> "inbox" .'
    items = parse(loaded({"people.ttl": CONTACTS + own}), "What's Bo Marsh's email?").options.items
    assert {each.label for each in items if each.sort is Sort.RELATION} == {"inbox", "phone"}


@pytest.mark.parametrize(
    ("files", "nouns"),
    [
        ({"tickets_export_2024.csv": STUDENTS}, {"ticket"}),
        ({"export.csv": "Emp ID,Pay\n1,5\n2,6\n"}, {"employee"}),
        ({"data.csv": "Invoice #,Amt\nA-1,5\nA-2,6\nA-3,7\n"}, {"invoice"}),
        ({"Sheet1.csv": "id,size\n1,5\n2,6\n"}, {"row"}),
        ({"data.csv": "Customer Name,Amt\nAda,5\nAda,6\nBo,7\n"}, {"row"}),
        ({"exports.csv": STUDENTS}, {"export"}),
        ({"books.csv": STUDENTS}, {"book"}),
        ({"data_centers.csv": STUDENTS}, {"data center"}),
        ({"balance_sheet.csv": STUDENTS}, {"balance sheet"}),
        ({"sales.csv": STUDENTS, "sales_data.csv": "id,size\n1,5\n"}, {"sale", "sales data"}),
    ],
)
def test_filler_in_a_files_name_is_no_noun(loaded, files, nouns):
    assert {*Parser(loaded(files), NETWORKS).schema.type_labels.values()} == nouns


@pytest.mark.parametrize(
    ("file", "header", "name"),
    [
        ("crs.csv", "crs_id,seats,ttl", ["ttl"]),
        ("dept.csv", "dept_id,seats,dept_nm", ["dept_nm"]),
        ("dept.csv", "dept_id,seats,mgr_nm", []),
        ("employees.csv", "id,seats,ttl", []),
    ],
)
def test_an_abbreviated_header_names_the_rows(loaded, file, header, name):
    (table,) = stored_tables(loaded({file: f"{header}\n1,5,Ash Row\n2,5,Elm Walk\n3,7,Fen Side\n"}).graph)
    assert table.name == name


@pytest.mark.parametrize(
    ("header", "wording"),
    [
        ("Amount (GBP)", "amount"),
        ("How far do you agree? [I am paid fairly]", "i am paid fairly"),
    ],
)
def test_a_header_of_a_fixed_shape_is_also_read_as_it_is_said(header, wording):
    assert wording in label_wordings(Relation(1, "column", header, (), None, 0, (), False, False))


def test_a_bracket_that_is_no_unit_stays():
    relation = Relation(1, "column", "Sales (forecast)", (), None, 0, (), False, False)
    assert label_wordings(relation) == ("sales (forecast)",)


def test_rows_with_no_other_name_are_named_by_an_abbreviated_description(tmp_path):
    with closing(sqlite3.connect(tmp_path / "stock.sqlite")) as database:
        database.executescript(
            """CREATE TABLE part (part_id INTEGER PRIMARY KEY, descr TEXT, supplier TEXT, cost REAL);
            INSERT INTO part VALUES (1, 'Brass hinge', 'Orr', 5), (2, 'Oak dowel', 'Orr', 2),
            (3, 'Iron bolt', 'Finn', 3);"""
        )
    with KnowledgeBase(tmp_path / "kb") as kb:
        load(kb, tmp_path / "stock.sqlite")
        assert [each.label for each in kb.ask("Which part has the lowest cost?").answers] == ["Oak dowel"]
