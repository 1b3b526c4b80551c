from playwright.sync_api import expect

from .graphs import MARKUP
from .steps import answers, ask, at, hold, region, rows

ALIEN, DECLINED, HERS = "Who directed Alien?", "What is Marie Curie's shoe size?", "Where was she born?"


def field(page):
    return page.get_by_label("Question", exact=True)


def test_the_files_come_with_a_strict_policy_and_are_revalidated(films):
    page, script = films.get("/"), films.get("/page/main.js")
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert script.headers["content-type"].startswith("text/javascript")
    assert films.get("/page/main.js", headers={"If-None-Match": script.headers["etag"]}).status_code == 304
    assert films.get("/page/missing.js").status_code == 404


def test_an_answer_comes_with_all_its_evidence(visit, films):
    reply = films.post("/v1/ask", json={"question": "Where was David Beckham born?"}).json()
    page = visit(films)
    ask(page, reply["question"])
    expect(answers(page)).to_have_text(["Leytonstone"])
    expect(page.locator("mark")).to_have_text("David Beckham")
    expect(page.locator(".confidence")).to_contain_text(f"{reply['confidence']:.0%}")
    expect(page.locator(".sentence")).to_have_text(reply["text"])
    expect(page.get_by_role("status")).to_have_text(reply["text"])
    expect(page.locator(".drawing .node")).to_have_text(["David Beckham", "Leytonstone"])
    expect(page.locator(".drawing .label")).to_have_text(["place of birth"])
    assert rows(page, "Supporting triples") == [["David Beckham", "place of birth", "Leytonstone"]]
    assert page.locator("pre").text_content() == reply["sparql"]
    reading = region(page, "Read as").locator(".reading")
    expect(reading).to_have_text("David Beckham → place of birth")
    look = "each => ['fontSize', 'fontWeight'].map(name => getComputedStyle(each)[name])"
    assert reading.evaluate(look) == answers(page).evaluate(look)


def test_another_reading_is_chosen_by_keyboard_and_its_link_is_shared(visit, films):
    page = visit(films)
    page.keyboard.type("Where was Beckham born?\n")
    other = page.get_by_role("link", name="fashion designer")
    expect(other).to_be_visible()
    for _ in range(15):
        page.keyboard.press("Tab")
        if other.evaluate("link => link === document.activeElement"):
            break
    page.keyboard.press("Enter")
    expect(answers(page)).to_contain_text(["Harlow"])
    page.evaluate("() => { navigator.clipboard.writeText = async (text) => (window.copied = text) }")
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    page.go_back()
    expect(other).to_be_focused()
    shared = visit(films, page.evaluate("copied"))
    expect(answers(shared)).to_contain_text(["Harlow"])


def test_a_follow_up_takes_a_declined_questions_subject_and_survives_a_shared_link(visit, films):
    page = visit(films, at("ask", q=ALIEN))
    expect(answers(page)).to_have_text(["Ridley Scott"])
    ask(page, DECLINED)
    expect(region(page, "Answer")).to_contain_text("No answer")
    page.keyboard.type(HERS)
    expect(field(page)).to_have_value(HERS)
    page.keyboard.press("Enter")
    expect(answers(page)).to_have_text(["Warsaw"])
    expect(page.get_by_label("Earlier questions")).to_contain_text("shoe size")
    page.reload()
    expect(answers(page)).to_have_text(["Warsaw"])
    ask(page, ALIEN)
    expect(answers(page)).to_have_text(["Ridley Scott"])
    assert page.url.endswith(at("ask", q=ALIEN))


def test_follow_ups_wait_for_the_replies_before_them(visit, films):
    page = visit(films, at("ask", q=ALIEN))
    expect(answers(page)).to_have_text(["Ridley Scott"])
    held = hold(page, "**/v1/ask")
    for question in ("Where was Alan Turing born?", DECLINED, HERS):
        ask(page, question)
    held().continue_()
    expect(answers(page)).to_have_text(["Warsaw"])


def test_a_question_that_failed_leaves_no_older_topic_in_its_place(visit, films):
    page = visit(films, at("ask", q=ALIEN))
    expect(answers(page)).to_have_text(["Ridley Scott"])
    page.route("**/v1/ask", lambda route: route.abort(), times=1)
    ask(page, DECLINED)
    expect(page.get_by_role("alert")).to_be_visible()
    ask(page, HERS)
    expect(region(page, "Answer")).to_contain_text('not clear who or what "she" stands for')


def test_a_damaged_link_is_answered_without_its_damaged_parts(visit, films):
    context = films.post("/v1/ask", json={"question": DECLINED}).json()["context"]
    page = visit(films)
    for damage, told in (
        ({"context": context[:-9]}, "cut off"),
        ({"context": context * 30, "reading": "0f", "offset": "-x", "triples": "1e99"}, "no longer on offer"),
    ):
        page.goto(at("ask", q=ALIEN, **damage))
        expect(page.locator("main")).to_contain_text(told)
        expect(answers(page)).to_have_text(["Ridley Scott"])
        assert "context" not in page.url
        ask(page, "Where was he born?")
        expect(answers(page)).to_have_text(["South Shields"])


def test_an_example_question_is_answered(visit, films):
    page = visit(films)
    example = page.get_by_label("Example questions").get_by_role("link").first
    question = example.text_content()
    example.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(question)
    expect(answers(page).first).to_be_visible()


def test_a_refused_question_shows_the_reason_and_can_be_edited(visit, films):
    question = "Why? " * 200 + "Why?"
    page = visit(films, at("ask", q=question))
    expect(page.get_by_role("alert")).to_have_text("Shorten the question to 500 characters.")
    expect(field(page)).to_be_empty()
    page.get_by_role("button", name="Edit").click()
    expect(field(page)).to_have_value(question)
    expect(field(page)).to_be_focused()


def test_a_lost_connection_is_told_and_can_be_tried_again(visit, films):
    page = visit(films)
    page.route("**/v1/ask", lambda route: route.abort(), times=1)
    ask(page, "Who directed Alien?")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect(answers(page)).to_have_text(["Ridley Scott"])


def test_markup_in_labels_ids_and_questions_stays_text(visit, films):
    page = visit(films, at("ask", q="Who directed Zardoz?"))
    expect(answers(page)).to_have_text([MARKUP])
    expect(page.locator(".drawing .node")).to_have_text(["Zardoz", MARKUP])
    answers(page).get_by_role("link").click()
    expect(page.locator(".heading h1, .heading .tag, .heading .lead")).to_have_text([MARKUP] * 3)
    assert [MARKUP] * 2 in [row[1:] for row in rows(page, "Facts")]
    expect(page.locator("main img, main b")).to_have_count(0)
    page.goto(at("ask", q=f"{MARKUP} (AT&T #1)+"))
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{MARKUP} (AT&T #1)+")


def test_a_question_that_names_nothing_has_no_subject_to_open(visit, shop):
    page = visit(shop, at("ask", q="What is the top credit?"))
    expect(region(page, "Read as")).to_contain_text("The highest credit")
    expect(region(page, "Read as").get_by_role("link")).to_have_count(0)
