import random
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from kbqa import KnowledgeBase, exploring
from kbqa_ingest import load

from .steps import PHONE, answers, ask, region, rows, scrolls_sideways

EX = "http://example.org/"
MARKUP = "<img src=x onerror=console.log(1)><b>Bold</b> &amp;"
LONG = "Unbroken" * 20
EXTRA = f"""
@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Zardoz rdfs:label "Zardoz" ; :director <javascript:console.log(2)> ; :composer :Long .
<javascript:console.log(2)> rdfs:label "{MARKUP}" ; <http://schema.org/description> "{MARKUP}" ;
    a :Odd ; :odd "{MARKUP}" .
:Odd rdfs:label "{MARKUP}" . :odd rdfs:label "{MARKUP}" . :Long rdfs:label "{LONG}" .
:Cleopatra rdfs:label "Cleopatra" ; :castMember {", ".join(f":Extra_{n}" for n in range(60))} .
"""


@pytest.fixture(scope="module")
def server(serve, demo_kb, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "extra.ttl").write_text(EXTRA)
    with KnowledgeBase(shutil.copytree(demo_kb, folder / "kb")) as kb:
        load(kb, folder / "extra.ttl")
        exploring.build_index(kb)
        exploring.embed(kb)
    with serve(folder / "kb") as client:
        yield client


def at(view, **parameters):
    return f"/#{view}?{urlencode(parameters)}"


def test_the_files_come_with_a_strict_policy_and_are_revalidated(server):
    page, script = server.get("/"), server.get("/page/main.js")
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert script.headers["content-type"].startswith("text/javascript")
    assert server.get("/page/main.js", headers={"If-None-Match": script.headers["etag"]}).status_code == 304
    assert server.get("/page/missing.js").status_code == 404


def test_an_answer_comes_with_all_its_evidence(visit, server):
    reply = server.post("/v1/ask", json={"question": "Where was Beckham born?"}).json()
    page = visit(server)
    ask(page, reply["question"])
    expect(answers(page)).to_have_text(["Leytonstone"])
    expect(page.locator("mark")).to_have_text("Beckham")
    expect(page.locator(".confidence")).to_contain_text(f"{reply['confidence']:.0%}")
    expect(page.locator(".sentence")).to_have_text(reply["text"])
    expect(page.get_by_role("status")).to_have_text(reply["text"])
    expect(page.locator(".drawing .node")).to_have_text(["David Beckham", "Leytonstone"])
    expect(page.locator(".drawing .label")).to_have_text(["place of birth"])
    assert rows(page, "Supporting triples") == [["David Beckham", "place of birth", "Leytonstone"]]
    assert page.locator("pre").text_content() == reply["sparql"]


def test_another_reading_is_chosen_by_keyboard_and_its_link_is_shared(visit, server):
    page = visit(server, permissions=["clipboard-read", "clipboard-write"])
    page.keyboard.type("Where was Beckham born?\n")
    expect(answers(page)).to_contain_text(["Leytonstone"])
    focused = []
    while not any("fashion designer" in text for text in focused):
        assert len(focused) < 15, focused
        page.keyboard.press("Tab")
        focused.append(page.evaluate("document.activeElement.textContent"))
    page.keyboard.press("Enter")
    expect(answers(page)).to_contain_text(["Harlow"])
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    shared = visit(server, page.evaluate("navigator.clipboard.readText()"))
    expect(answers(shared)).to_contain_text(["Harlow"])
    page.go_back()
    expect(answers(page)).to_contain_text(["Leytonstone"])


def test_a_follow_up_takes_a_declined_questions_subject_and_survives_a_shared_link(visit, server):
    page = visit(server, at("ask", q="Where was Alan Turing born?"))
    expect(answers(page)).to_have_text(["London"])
    ask(page, "What is Jane Austen's shoe size?")
    expect(region(page, "Answer")).to_contain_text("No answer")
    expect(page.get_by_label("Question", exact=True)).to_have_value("What is Jane Austen's shoe size?")
    sent = []
    page.on("request", lambda request: request.url.endswith("/v1/ask") and sent.append(request))
    ask(page, "and where did she die?")
    expect(answers(page)).to_have_text(["Winchester"])
    assert len(sent) == 1
    expect(page.get_by_label("Earlier questions")).to_contain_text("shoe size")
    expect(answers(visit(server, page.url))).to_have_text(["Winchester"])
    ask(page, "Who directed Alien?")
    expect(answers(page)).to_have_text(["Ridley Scott"])
    assert page.url.endswith(at("ask", q="Who directed Alien?"))


def test_an_example_question_is_answered(visit, server):
    page = visit(server)
    example = page.get_by_label("Example questions").get_by_role("link").first
    question = example.text_content()
    example.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(question)
    expect(answers(page).first).to_be_visible()


def test_a_refused_question_shows_the_reason_and_is_kept(visit, server):
    question = "Why? " * 200 + "Why?"
    page = visit(server, at("ask", q=question))
    expect(page.get_by_role("alert")).to_contain_text("500")
    expect(page.get_by_label("Question", exact=True)).to_have_value(question)


def test_a_lost_connection_is_told_and_can_be_tried_again(visit, server):
    page = visit(server)
    page.context.set_offline(True)
    ask(page, "Who directed Alien?")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(answers(page)).to_have_text(["Ridley Scott"])


def test_long_lists_of_answers_and_facts_are_paged(visit, server):
    page = visit(server, at("ask", q="Who are the cast members of Cleopatra?"))
    expect(answers(page)).to_have_count(50)
    expect(page.locator(".drawing")).to_contain_text("Drawn: 12 of 50 triples")
    first = answers(page).all_text_contents()
    page.get_by_role("link", name="Next").click()
    expect(answers(page)).to_have_count(10)
    assert len({*first, *answers(page).all_text_contents()}) == 60

    region(page, "Readings").get_by_role("link", name="Cleopatra", exact=True).click()
    assert len(rows(page, "Facts")) == 50
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_label("Pages")).to_contain_text("51–60 of 60")
    assert len(rows(page, "Facts")) == 10


def test_markup_in_labels_ids_and_questions_stays_text(visit, server):
    page = visit(server, at("ask", q="Who directed Zardoz?"))
    expect(answers(page)).to_have_text([MARKUP])
    expect(page.locator(".drawing .node")).to_have_text(["Zardoz", MARKUP])
    answers(page).get_by_role("link").click()
    expect(page.locator(".heading h1, .heading .tag, .heading .lead")).to_have_text([MARKUP] * 3)
    assert [MARKUP] * 3 in rows(page, "Facts")
    expect(page.locator("main img, main b")).to_have_count(0)
    page.goto(at("ask", q=f"{MARKUP} (AT&T #1)+"))
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{MARKUP} (AT&T #1)+")


def test_an_entity_is_found_by_name_and_has_a_page(visit, server):
    page = visit(server, "/#explore")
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
def test_each_way_to_explore(visit, server, tab, fields, name, text):
    page = visit(server, "/#explore")
    page.get_by_role("link", name=tab).click()
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Search").click()
    expect(region(page, name)).to_contain_text(text)


def test_namesakes_are_offered_by_id(visit, server):
    page = visit(server, at("explore", tool="similar"))
    page.keyboard.type("Michael Jordan")
    offer = page.locator(f'option[value="{EX}Michael_I_Jordan"]')
    expect(offer).to_have_attribute("label", "Michael Jordan: American machine-learning researcher")


def test_nothing_overflows_a_phone(visit, server):
    page = visit(server, **PHONE)
    for address, last in {
        "/#": ".hero .hint",
        at("ask", q="Who composed the music for Zardoz?"): ".drawing .label",
        at("entity", id=f"{EX}Long"): ".drawing .label",
        at("explore", tool="connections", start="David Beckham", end="Marie Curie"): ".drawing .label",
        "/#data": "table",
    }.items():
        page.goto(address)
        page.reload()
        expect(page.locator(last).first).to_be_visible()
        assert not scrolls_sideways(page), address


@pytest.mark.parametrize("width", [360, 1200])
def test_any_small_graph_is_drawn_whole_without_overlaps(visit, server, width):
    page = visit(server, viewport={"width": width, "height": 800})
    draw = """async (pairs) => {
        const { drawing } = await import("./page/drawing.js");
        const item = (n) => ({ id: `${n}`, label: `Node ${n}` });
        const relation = { id: "r", label: "relation" };
        const figure = drawing(pairs.map(([a, b]) => [{ subject: item(a), relation, object: item(b) }]));
        document.querySelector("main").replaceChildren(figure);
        while (!figure.querySelector(".line")) await new Promise(requestAnimationFrame);
        const boxes = [...figure.querySelectorAll(".node")].map((node) => node.getBoundingClientRect());
        const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        return [
            boxes.length,
            figure.querySelectorAll(".line").length,
            figure.querySelectorAll(".head").length,
            boxes.some((a) => boxes.some((b) => a !== b && meet(a, b))),
        ];
    }"""
    seeded = random.Random(0)
    for _ in range(15):
        pairs = {(seeded.randrange(7), seeded.randrange(7)) for _ in range(seeded.randint(1, 9))}
        nodes, lines = {node for pair in pairs for node in pair}, set(map(frozenset, pairs))
        drawn = page.evaluate(draw, sorted(map(list, pairs)))
        assert drawn == [len(nodes), len(lines), len(pairs), False], pairs
        assert not scrolls_sideways(page), pairs


def test_a_question_that_names_nothing_has_no_subject_to_open(visit, serve, run, tmp_path):
    (tmp_path / "plants.csv").write_text("Name,Height\nSage,50\nSunflower,250\nDaisy,15\n")
    run("load", tmp_path / "plants.csv", "--kb", tmp_path / "plants.kb")
    with serve(tmp_path / "plants.kb") as client:
        page = visit(client)
        ask(page, "Which plant is the tallest?")
        expect(answers(page)).to_have_text(["Sunflower"])
        expect(region(page, "Readings")).to_contain_text("the highest height")
        expect(region(page, "Readings").locator("a[href*='#entity']")).to_have_count(0)
