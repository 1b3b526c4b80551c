import pytest
from playwright.sync_api import expect

from .graphs import EX
from .steps import at, region, rows


def test_an_entity_is_found_by_name_and_has_a_page(visit, films):
    page = visit(films, "/#explore")
    page.keyboard.type("Marie Cruie\n")
    region(page, "Entities").get_by_role("link", name="Marie Curie").click()
    assert ["Marie Curie", "place of birth", "Warsaw"] in rows(page, "Facts")
    expect(region(page, "In words")).to_contain_text("Warsaw")
    expect(region(page, "Similar").get_by_role("link")).to_have_count(6)
    page.goto(at("entity", id="nothing"))
    expect(page.get_by_role("alert")).to_contain_text("no entity")


@pytest.mark.parametrize(
    ("tab", "fields", "name", "text"),
    [
        ("By description", {"Description": "Dutch programmer"}, "Closest matches", "Guido van Rossum"),
        ("Similar", {"Entity": "Marie Curie"}, "Like Marie Curie", "Pierre Curie"),
        ("Analogy", {"A": "Paris", "B": "France", "C": "Poland"}, "Answers", "Warsaw"),
        ("Connections", {"From": "Real Madrid", "To": "France"}, "Evidence", "Zinedine Zidane"),
    ],
)
def test_each_way_to_explore(visit, films, tab, fields, name, text):
    page = visit(films, "/#explore")
    page.get_by_role("link", name=tab).click()
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Search").click()
    expect(region(page, name)).to_contain_text(text)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_name_that_is_only_part_of_another_is_said_to_be(visit, films):
    page = visit(films)
    for tool, names in {
        "connections": {"start": "Paris", "end": "Emmy Noether"},
        "similar": {"entity": "Emmy Noether"},
        "analogy": {"a": "Emmy Noether", "b": "France", "c": "Poland"},
    }.items():
        page.goto(at("explore", tool=tool, **names))
        expect(page.get_by_role("alert")).to_contain_text('taken for "Emmy Noether College"')


def test_a_picker_offers_namesakes_by_a_fact_and_keeps_the_chosen_one(visit, films):
    page = visit(films, at("explore", tool="similar"))
    page.keyboard.type("Michael Jor")
    page.get_by_role("option").filter(has_text="machine-learning researcher").click()
    page.keyboard.press("Enter")
    expect(region(page, "Like Michael Jordan")).to_be_visible()
    assert page.url.endswith(at("explore", tool="similar", entity=f"{EX}Michael_I_Jordan"))
    picker = page.get_by_role("combobox", name="Entity")
    expect(picker).to_have_value("Michael Jordan")
    expect(picker).to_have_accessible_description("American machine-learning researcher")
    page.keyboard.type("Marie Curie\n")
    expect(region(page, "Like Marie Curie")).to_be_visible()


def test_a_name_that_fits_several_leads_to_a_choice_without_ids(visit, films):
    page = visit(films, at("explore", tool="connections", start="Curie", end="Poland"))
    expect(region(page, "Did you mean")).to_contain_text("French physicist")
    assert EX not in page.locator("main").text_content()
    region(page, "Did you mean").get_by_role("link", name="Marie Curie").click()
    expect(region(page, "Chains")).to_contain_text("Warsaw")
