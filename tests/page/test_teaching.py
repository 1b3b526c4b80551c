import json
import shutil

import pytest
from playwright.sync_api import expect

from .steps import answers, at, check_accessibility, region, settled

TOKEN = "secret"
BORN = "Where was Beckham born?"


@pytest.fixture
def server(serve, own_kb):
    with serve(own_kb, write_token=TOKEN) as client:
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        yield client


def teach(page, option, lines=None):
    page.get_by_role("button", name="Teach").click()
    page.get_by_role("radio", name=option).check()
    if lines:
        page.get_by_label("One to a line").fill(lines)
    page.get_by_role("button", name="Remember").click()


def give_token(page):
    expect(page.get_by_role("dialog")).to_contain_text("Teaching needs the write token")
    page.keyboard.type(f"{TOKEN}\n")


def entries(page, kind):
    return region(page, kind).get_by_role("listitem")


def test_a_reading_is_taught_and_taken_back(visit, server):
    page = visit(server, at("ask", q=BORN))
    page.get_by_role("link", name="Victoria Beckham").click()
    expect(answers(page)).to_have_text(["Harlow"])
    teach(page, "This reading is right")
    give_token(page)
    expect(page.locator(".success")).to_contain_text("Victoria Beckham")
    expect(answers(page)).to_have_text(["Harlow"])
    assert page.url.endswith(at("ask", q=BORN))
    expect(page.locator("footer")).to_contain_text("As taught")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".success")).to_have_text("The correction is removed.")
    expect(settled(page).locator("footer")).not_to_contain_text("As taught")
    assert server.get("/v1/glossary").json()["corrections"] == []


def test_answers_and_a_decline_are_taught(visit, server):
    page = visit(server, at("ask", q="What is the zorb of Alien?"))
    teach(page, "These are the answers", "Nobody at all")
    give_token(page)
    expect(page.get_by_role("alert")).to_contain_text("these answers")
    check_accessibility(page)
    page.get_by_label("One to a line").fill(" Ridley Scott \n\n")
    page.get_by_role("button", name="Remember").click()
    expect(answers(page)).to_have_text(["Ridley Scott"])
    teach(page, "This should be declined")
    expect(region(page, "Answer")).to_contain_text("No answer")
    expect(page.locator(".success")).to_contain_text("It replaces: What is the zorb of Alien?")
    page.get_by_role("button", name="Undo").click()
    expect(answers(page)).to_have_text(["Ridley Scott"])


def test_another_wording_is_taught(visit, server):
    page = visit(server, at("ask", q="What is the zorb of Alien?"))
    page.get_by_role("button", name="Teach").click()
    page.get_by_role("radio", name="the same as another question").check()
    page.get_by_label("One that is answered rightly").fill("Who directed Alien?")
    page.get_by_role("button", name="Remember").click()
    give_token(page)
    expect(answers(page)).to_have_text(["Ridley Scott"])


def test_one_of_several_readings_with_the_same_answers_is_chosen(visit, server):
    reply = server.post("/v1/ask", json={"question": BORN, "min_confidence": 1}).json()
    candidates = [{"id": each["id"], "asks": each["subject"]["label"]} for each in reply["alternatives"]]
    problem = {"detail": "Several readings.", "candidates": candidates}
    page = visit(server, at("ask", q=BORN))
    page.route("**/v1/teach", lambda route: route.fulfill(status=422, json=problem), times=1)
    teach(page, "These are the answers", "England")
    expect(page.get_by_role("alert")).to_contain_text("Choose the one that you mean")
    page.get_by_role("radio", name="Victoria").check()
    page.get_by_role("button", name="Remember").click()
    give_token(page)
    expect(answers(page)).to_have_text(["Harlow"])


def test_the_glossary_defines_removes_exports_and_imports(visit, serve, shop_kb, tmp_path, downloaded):
    with serve(shutil.copytree(shop_kb, tmp_path / "kb"), write_token=TOKEN) as client:
        page = visit(client, "/#glossary")
        give_token(page)
        page.get_by_label("Word", exact=True).fill("cost")
        page.get_by_label("Means").fill("amount - zorb")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("zorb")
        page.get_by_label("Means").fill("amount - profit")
        page.keyboard.press("Enter")
        expect(entries(page, "Defined words")).to_contain_text(["cost"])
        check_accessibility(page)
        exported = downloaded(page, "Export")
        assert [each["name"] for each in json.loads(exported)["definitions"]] == ["cost"]

        for button, count in (("Remove cost", 0), ("Undo", 1), ("Remove cost", 0)):
            page.get_by_role("button", name=button).click()
            expect(entries(page, "Defined words")).to_have_count(count)
        for content, role, told in ((b"cost,amount", "alert", "not valid"), (exported, "status", "Imported")):
            file = {"name": "glossary.json", "mimeType": "application/json", "buffer": content}
            page.locator("[type=file]").set_input_files(file)
            expect(page.get_by_role(role)).to_contain_text(told)
        expect(entries(page, "Defined words")).to_have_count(1)


def test_aliases_are_added_by_names(visit, server):
    page = visit(server, "/#glossary")
    give_token(page)

    def add(name, target, kind="Whatever has that name"):
        page.get_by_label("It is").select_option(label=kind)
        page.get_by_label("Your word").fill(name)
        page.get_by_label("Stands for").fill(target)
        page.keyboard.press("Enter")

    add("oeuvre", "zorb")
    expect(page.get_by_role("alert")).to_contain_text('Nothing has the name "zorb"')
    add("oeuvre", "director", "A link, read backwards")
    expect(entries(page, "Aliases")).to_contain_text(['oeuvre → the relation "director", backwards'])
    for each in ("David Beckham", "Victoria Beckham"):
        add("Becks", each)
        expect(region(page, "Aliases")).to_contain_text(each)
    add("Posh", "Becks")
    expect(page.get_by_role("alert")).to_contain_text("Choose the one that you mean")
    check_accessibility(page)
    page.get_by_role("radio", name="Victoria").check()
    page.get_by_role("button", name="Add").click()
    expect(region(page, "Aliases")).to_contain_text("Posh → Victoria Beckham")
    expect(page.get_by_role("radio")).to_have_count(0)


def test_a_server_that_takes_no_writes_says_so(visit, films):
    page = visit(films, at("ask", q="Who directed Alien?"))
    teach(page, "This should be declined")
    expect(page.get_by_role("alert")).to_contain_text("Teaching is turned off on this server")
