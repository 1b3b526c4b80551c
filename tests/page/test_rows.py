import csv
import io

from playwright.sync_api import expect

from .graphs import ORDERS
from .steps import answers, at, hold, region, rows, settled

ALL_ORDERS = "List the orders in full"


def sort_by(page, column, order):
    page.get_by_role("button", name=column, exact=True).click()
    expect(page.get_by_role("columnheader", name=column)).to_have_attribute("aria-sort", order)


def test_all_rows_are_sorted_by_value_and_downloaded(visit, shop, shop_kb, run, downloaded):
    written = run("ask", ALL_ORDERS, "--csv", "--kb", shop_kb).stdout_bytes
    headings, *expected = csv.reader(io.StringIO(written.decode()))
    page = visit(shop, at("ask", q=ALL_ORDERS))
    assert [row[0] for row in rows(page, "Rows")] == [row[0] for row in expected[:50]]
    assert downloaded(page, "Download CSV") == written

    expected.sort(key=lambda row: -int(row[2]))
    sort_by(page, "amount", "ascending")
    sort_by(page, "amount", "descending")
    expect(page.get_by_role("button", name="amount")).to_be_focused()
    page.get_by_label("Pages of rows").get_by_role("button", name="Next").click()
    expect(page.get_by_label("Pages of rows")).to_contain_text(f"51–100 of {ORDERS}")
    page.reload()
    assert [row[2] for row in rows(page, "Rows")] == [f"{int(row[2]):,}" for row in expected[50:100]]
    assert list(csv.reader(io.StringIO(downloaded(page, "Download CSV").decode()))) == [headings, *expected]

    page.get_by_role("button", name=f"Why {expected[52][0]}").click()
    expect(region(page, "Evidence")).to_contain_text(f"For the row {expected[52][0]}")
    assert [expected[52][0], "Ordered", expected[52][1]] in rows(page, "Supporting triples")


def test_quantities_get_separators_and_years_codes_and_keys_none(visit, shop):
    page = visit(shop, at("ask", q="List the customers in full"))
    assert ["7000001", "10115", "1987", "1,250,000", "=1+1"] in [row[1:6] for row in rows(page, "Rows")]
    page.goto(at("ask", q="What is the top credit?"))
    expect(answers(page)).to_have_text(["1,250,000"])
    expect(page.locator(".sentence")).to_contain_text("1,250,000")
    cases = {
        ("population", "38000000"): "38,000,000",
        ("balance", "-12345678901234567890.12345"): "-12,345,678,901,234,567,890.12345",
        ("price", "$1234567.50"): "$1,234,567.50",
        ("area", "+312696 km²"): "+312,696 km²",
        ("number of codes", "1987"): "1,987",
        ("revenue per year", "25000"): "25,000",
        ("year", "2525"): "2525",
        ("InvoiceID", "1234567"): "1234567",
        ("phone_number", "5550100123"): "5550100123",
        ("ticket #", "1234567"): "1234567",
        ("agent", "0012345"): "0012345",
        ("born", "1867-11-07"): "1867-11-07",
        ("address", "12500 Broadway"): "12500 Broadway",
        ("mass", "12345e10"): "12345e10",
    }
    write = """async (cases) => {
        const { objectText } = await import("./page/numbers.js");
        return cases.map(([name, label]) => objectText({relation: {label: name}, object: {id: null, label}}));
    }"""
    assert page.evaluate(write, list(map(list, cases))) == list(cases.values())


def test_namesakes_are_told_apart_by_a_fact_and_only_they_cost_a_request(visit, shop):
    page, asked = visit(shop, at("ask", q="Who are our customers?")), []
    expect(answers(page).filter(has_text="Ada Stone").locator(".about")).to_have_count(2)
    told = answers(page).locator(".about").all_text_contents()
    assert sorted("Leeds" in each for each in told) == [False, True]
    assert "urn:" not in "".join(told)
    page.goto(at("ask", q="Show takings by customer"))
    for name in ("Rows", "Chart"):
        expect(region(page, name).locator(".about")).to_have_count(2)
    settled(page).on("request", lambda request: asked.append(request.url))
    page.goto(at("ask", q="Show profit by region"))
    expect(region(settled(page), "Chart")).to_contain_text("North")
    assert not any("namesakes" in url for url in asked)


def test_what_was_counted_and_its_triples_can_be_paged_to_their_end(visit, shop):
    page = visit(shop, at("ask", q="How many orders are there?"))
    expect(answers(page)).to_have_text([str(ORDERS)])
    expect(page.locator(".drawing")).to_contain_text(f"12 of the {ORDERS} triples")
    for name, table in (("rows", "Counted"), ("triples", "Supporting triples")):
        pages, seen = page.get_by_label(f"Pages of {name}"), set()
        pages.get_by_role("button", name="Next").focus()
        for start in range(0, ORDERS, 50):
            expect(pages).to_contain_text(f"{start + 1}–{min(start + 50, ORDERS)} of {ORDERS}")
            seen.update(row[0] for row in rows(page, table))
            page.keyboard.press("Enter")
        assert len(seen) == ORDERS
        expect(pages.get_by_role("button", name="Next")).to_be_focused()


def test_a_late_page_of_rows_does_not_replace_a_newer_one(visit, shop):
    page = settled(visit(shop, at("ask", q=ALL_ORDERS)))
    held = hold(page, "**/v1/table")
    page.get_by_role("button", name="amount").click()
    late = held()
    sort_by(page, "ordered", "ascending")
    with page.expect_request_finished(lambda request: request == late.request):
        late.continue_()
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(page.locator("[aria-sort]")).to_have_text("ordered")


def test_a_table_keeps_its_sentences_word_of_ties(visit, shop):
    page = visit(shop, at("ask", q="Show the first orders"))
    expect(region(page, "Answer")).to_contain_text("Some rows tie for a place.")
