import re

import pytest
from playwright.sync_api import expect

from kbqa import KnowledgeBase
from kbqa_api.server.indexing.lease import Lease
from kbqa_ingest import load

from ..api.test_wording import flags_in_messages
from ..ingest.relational.test_possible_links import CLERKS, LETTERS
from .loading_steps import READ, WRITE, as_writer, button, card, choose, enter, load_button, previewed
from .steps import PHONE, answers, ask, check_accessibility, region, rows, scrolls_sideways

STAFF = """id;Name;Hired;office_id
1;Zoë Quill;01/02/2024;10
2;Bo Marsh;03/04/2024;20
3;"Venn; Ida"; <b>x</b>;10;1
""".encode("cp1252")
OFFICES = "id,Name,Rent\n10,Leeds,900\n20,Oslo,1400\n"
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def guarded(serve, demo_kb):
    with serve(demo_kb, read_token=READ, write_token=WRITE) as client:
        yield client


@pytest.fixture
def server(serve, tmp_path):
    """With no graph yet."""
    with serve(tmp_path / "kb", write_token=WRITE) as client:
        yield client


@pytest.fixture
def page(visit, server):
    return as_writer(visit(server, "/#data"))


def stored(server):
    return {table["table"]: table for table in server.get("/v1/schema").json()["tables"]}


def asked_for(page):
    return page.locator(".asked:visible").evaluate_all("fields => fields.map(field => field.dataset.option)")


def test_a_token_is_asked_for_and_never_put_in_a_url(visit, guarded):
    page, urls = visit(guarded), []
    page.on("request", lambda sent: urls.append(sent.url))
    enter(page, "wrong", "needs a token")
    enter(page, READ, "not accepted")
    expect(page.get_by_text("Answering from")).to_be_visible()
    ask(page, "Who directed Alien?")
    page.reload()
    expect(answers(page)).to_have_text(["Ridley Scott"])
    assert urls
    assert READ not in " ".join([*urls, page.url, page.content()])

    page.get_by_role("button", name="Forget token").click()
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("token")
    page.get_by_role("button", name="Try again").click()
    enter(page, READ, "needs a token")
    expect(answers(page)).to_have_text(["Ridley Scott"])


def test_a_mistyped_write_token_leaves_reading_alone(visit, guarded, tmp_path):
    page = visit(guarded, "/#data")
    enter(page, READ, "needs a token")
    choose(page, tmp_path, "offices.csv", OFFICES)
    enter(page, "wrnog", "write token")
    expect(page.get_by_role("dialog")).to_contain_text("not accepted")
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    expect(card(page).get_by_role("alert")).to_have_text("Loading data needs the write token. Send again")
    page.goto("/#ask?q=Who directed Alien?")
    page.reload()
    expect(answers(page)).to_have_text(["Ridley Scott"])


def test_a_server_without_a_write_token_says_that_loading_is_off(visit, serve, demo_kb):
    with serve(demo_kb) as client:
        page = visit(client, "/#data")
        expect(card(page).get_by_text("Loading is turned off")).to_be_visible()
        expect(page.get_by_text("Choose files")).to_be_hidden()


def test_every_view_of_a_server_without_a_graph_invites_a_load(page):
    for address in ("ask", "ask?q=Who?", "explore?tool=find&description=a", "entity?id=a", "data"):
        page.goto(f"/#{address}")
        expect(page.get_by_text("There is no data here yet")).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
    check_accessibility(page)


def test_two_dropped_files_are_previewed_corrected_and_loaded_as_one(visit, server):
    page, sent = as_writer(visit(server, "/#data", **PHONE)), []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    page.evaluate(DROP, [["staff.csv", list(STAFF)], ["offices.csv", list(OFFICES.encode())]])
    previewed(page, is_refused=True)
    assert asked_for(page) == ["encoding"]
    check_accessibility(page)
    button(page, "Western (Windows)").click()
    button(page, "Day first (31/12)").click()
    previewed(page)
    assert rows(page, "First rows of staff")[0] == ["1", "Zoë Quill", "2024-02-01", "10"]
    expect(page.get_by_role("img", name="office_id of staff links to offices.")).to_be_visible()
    expect(page.locator(".rejected code")).to_have_text('3;"Venn; Ida"; <b>x</b>;10;1')
    check_accessibility(page)
    assert (scrolls_sideways(page), server.get("/v1/stats").status_code) == (False, 503)

    page.get_by_label("Kind of Rent in offices").select_option("Identifier")
    load_button(page).click()
    expect(card(page)).to_contain_text("Loaded staff.csv, offices.csv.")
    expect(card(page)).to_contain_text("1 line cannot be read")
    expect(page.get_by_text("Commonest relations")).to_be_visible()
    check_accessibility(page)
    tables = stored(server)
    assert (tables["staff"]["links"][0]["table"], tables["offices"]["columns"][2]["kind"]) == (
        "offices",
        "identifier",
    )
    assert len(sent) == 2


def test_a_refused_file_is_mended_and_chosen_again(page, server, tmp_path):
    choose(page, tmp_path, "offices.csv", "id,Name,Rent\n")
    previewed(page, is_refused=True)
    (tmp_path / "offices.csv").write_text(OFFICES)
    button(page, "Load").click()
    expect(page.locator(":focus")).to_contain_text(re.compile("Choose again|choose it again"))
    page.get_by_label("Choose files").set_input_files(tmp_path / "offices.csv")
    load_button(page).click()
    expect(card(page)).to_contain_text("Loaded offices.csv")
    assert stored(server)["offices"]["rows"] == 2


def test_a_refusal_leads_to_the_mode_the_key_and_the_force(page, server, tmp_path):
    (tmp_path / "crew.csv").write_text("id,name,rank\n1,Ida,mate\n")
    with KnowledgeBase(tmp_path / "kb") as kb:
        load(kb, tmp_path / "crew.csv")
    page.reload()
    choose(page, tmp_path, "crew.csv", "id,name,rank\n2,Tom,cook\n2,Tom,cook\n")
    previewed(page, is_refused=True)
    assert asked_for(page) == ["append", "refresh"]
    button(page, "Refresh").click()
    region(page, "Table crew").get_by_text("Change its name").click()
    page.get_by_role("group", name="Key").get_by_label("rank").check()
    previewed(page, is_refused=True)
    assert (asked_for(page), re.search("--|mapping", card(page).text_content())) == (["key"], None)

    button(page, "Undo corrections").click()
    choose(page, tmp_path, "crew.csv", "id,name,rank\n")
    previewed(page, is_refused=True)
    assert "force" in asked_for(page)
    page.get_by_role("checkbox", name="Load anyway").check()
    load_button(page).click()
    expect(card(page)).to_contain_text("1 deleted")
    assert stored(server)["crew"]["rows"] == 0


def test_a_notice_links_the_columns_that_may_be_foreign_keys(page, tmp_path):
    choose(page, tmp_path, "clerks.csv", CLERKS)
    choose(page, tmp_path, "letters.csv", LETTERS)
    for column in ("recipient_id", "sender_id"):
        notice = card(page).get_by_role("listitem").filter(has_text=f"{column} of")
        notice.get_by_role("button", name="Link to clerks").click()
        expect(page.get_by_role("img", name=f"{column} of letters links to clerks.")).to_be_visible()
    expect(card(page)).not_to_contain_text("is no link")


def test_every_option_that_a_message_names_has_a_field(page, tmp_path):
    choose(page, tmp_path, "offices.csv", OFFICES)
    previewed(page)
    fields = page.locator("[data-option]").evaluate_all("fields => fields.map(field => field.dataset.option)")
    # These two name a file and an endpoint, which no upload can.
    assert flags_in_messages() - set(fields) == {"rejects", "graph"}


def test_the_page_says_that_an_index_is_being_made_and_then_finds(visit, serve, own_kb, monkeypatch):
    monkeypatch.setattr("kbqa_api.server.indexing.indexer._PATIENCE_SECONDS", 0)
    monkeypatch.setattr("kbqa_api.server.indexing.lease._LASTS_SECONDS", 600)
    with serve(own_kb, auto_index=True) as client, KnowledgeBase(own_kb) as kb:
        another_worker = Lease(kb.store)
        assert another_worker.take()
        page = visit(client, "/#data")
        expect(page.get_by_text("are being prepared")).to_be_visible()
        page.goto("/#explore?tool=find&description=scary movie about space")
        expect(page.get_by_text("is being prepared")).to_be_visible()
        another_worker.release()
        expect(page.get_by_role("link", name="Alien", exact=True)).to_be_visible()
