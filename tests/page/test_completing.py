from playwright.sync_api import expect

from .steps import answers, hold

ALIEN, TURING = "Who directed Alien?", "Where was Alan Turing born?"


def offering(*texts, kind="question"):
    return {"json": {"completions": [{"text": text, "kind": kind, "about": None} for text in texts]}}


def test_a_name_is_completed_from_the_keyboard(visit, films):
    page = visit(films)
    page.keyboard.type("Where was Einst")
    offer = page.get_by_role("option").filter(has_text="Einstein").first
    text = offer.locator("span").first.text_content()
    field = page.get_by_role("combobox", name="Question")
    expect(field).to_have_attribute("aria-expanded", "true")
    while offer.get_attribute("aria-selected") != "true":
        page.keyboard.press("ArrowDown")
    expect(field).to_have_attribute("aria-activedescendant", offer.get_attribute("id"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("listbox")).to_be_hidden()
    assert text in (field.input_value(), page.get_by_role("heading", level=1).text_content())


def test_enter_takes_only_an_offer_that_was_chosen(visit, films):
    page = visit(films)
    page.route("**/v1/completions?*", lambda route: route.fulfill(**offering(TURING)))
    page.keyboard.type(ALIEN[:-1])
    page.get_by_role("option").hover()
    page.keyboard.press("ArrowDown")
    page.keyboard.type("?\n")
    expect(answers(page)).to_have_text(["Ridley Scott"])

    page.keyboard.type("Who")
    expect(page.get_by_role("option")).to_have_text([TURING])
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_hidden()
    page.keyboard.press("ArrowDown")
    page.get_by_role("option").click()
    expect(answers(page)).to_have_text(["London"])


def test_offers_for_an_older_text_are_dropped(visit, films):
    page = visit(films)
    page.route("**/v1/completions?*", lambda route: route.fulfill(**offering(TURING)))
    held = hold(page, "**/v1/completions?*")
    page.keyboard.type("Who directed A")
    late = held()
    page.keyboard.press("Backspace")
    expect(page.get_by_role("option")).to_have_text([TURING])
    late.fulfill(**offering(ALIEN))
    page.evaluate("fetch('health/live')")
    expect(page.get_by_role("option")).to_have_text([TURING])
