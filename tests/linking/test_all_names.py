import pytest

from kbqa import KnowledgeBase
from kbqa.linking.all_names import link_all
from kbqa.linking.question import Question
from kbqa_ingest import load

INVOICES = """\
invoice_no,approved_by,team,category,grade,amount
INV-31,Zoe Kamara,IT,Laptops,A,900
INV-32,Ian Frome,IT,Laptops,B,1200
INV-33,Zoe Kamara,Sales,Knives,A,60
INV-34,Ian Frome,Sales,Batteries,A-,20
INV-35,Ian Frome,Sales,Works of art,B,7000
"""


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("invoices")
    (folder / "invoices.csv").write_text(INVOICES)
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "invoices.csv")
        yield kb


def linked(kb, text):
    with kb.store.snapshot() as graph:
        answerer = kb.answerer(graph)
        question = Question(text, answerer.model.networks)
        schema = answerer.parser(answerer.executor(graph)).schema
        links = link_all(question, graph, schema.profiles, schema.label_stems, None)
        return {(question.as_typed(span), each.name) for span, found in links.items() for each in found}


@pytest.mark.parametrize(
    ("text", "typed", "name"),
    [
        ("the cheapest laptop", "laptop", "Laptops"),
        ("who approved a knife", "knife", "Knives"),
        ("average battery amount", "battery", "Batteries"),
        ("is INV-35 a work of art", "work of art", "Works of art"),
        ("Which invoice in IT is the largest?", "IT", "IT"),
        ("total for grade A and Sales", "A", "A"),
        ("who approved more, Kamara or Frome", "Kamara", "Zoe Kamara"),
        ("who approved more, Kamara or Frome", "Frome", "Ian Frome"),
        ("inv-33 amount", "inv-33", "invoice INV-33"),
    ],
)
def test_every_name_is_linked_as_people_type_it(kb, text, typed, name):
    assert (typed, name) in linked(kb, text)


def test_a_pronoun_or_an_article_is_no_code(kb):
    assert {name for _, name in linked(kb, "Is there a knife, and who approved it?")} == {"Knives"}


def test_a_singular_keeps_to_its_plural_category(kb):
    reply = kb.ask("What is the lowest amount for a laptop?")
    assert [each.label for each in reply.answers] == ["900"]


@pytest.mark.parametrize(("grade", "count"), [("A", "2"), ("A-", "1")])
def test_a_grade_is_not_the_one_with_a_minus(kb, grade, count):
    reply = kb.ask(f"How many invoices have grade {grade}?")
    assert [each.label for each in reply.answers] == [count]


def test_a_plural_finds_the_names_that_hold_its_singular(tmp_path):
    rows = "Nova Kettle,20\nTrail Kettle,40\nNova Toaster,90\nTrail Lamp,10\n"
    (tmp_path / "products.csv").write_text("name,price\n" + rows)
    with KnowledgeBase(tmp_path / "kb") as kb:
        load(kb, tmp_path / "products.csv")
        assert ("kettles", "Nova Kettle") in linked(kb, "Which is the average price of kettles?")
        reply = kb.ask("How many products have kettles in their name?")
        assert [each.label for each in reply.answers] == ["2"]


def test_a_part_of_an_unknown_name_is_not_looked_up_alone(kb):
    assert "Ian Frome" not in {
        name for _, name in linked(kb, "Did Zoe Kamara approve more than Sales Frome?")
    }
