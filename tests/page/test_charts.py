import re

import pytest
from playwright.sync_api import expect

from .steps import PHONE, at, region, rows, scrolls_sideways, settled


def amount(text):
    return int(text.replace(",", ""))


def test_bars_are_to_scale_on_both_sides_of_zero_and_a_missing_value_has_none(visit, shop):
    page = visit(shop, at("ask", q="Show profit by region"))
    profits = {name: profit for name, profit, *_ in rows(page, "Rows")}
    bars = region(page, "Chart").get_by_role("listitem")
    names = ["North", "South", "West", "East", "Online"]
    expect(bars).to_have_text([f"{name}{profits[name] or 'no value'}" for name in names])
    zero = bars.first.locator(".zero").bounding_box()["x"]
    north, east = (bars.nth(at).locator(".fill").bounding_box() for at in (0, 3))
    assert (north["x"], east["x"] + east["width"]) == pytest.approx((zero, zero), abs=1)
    ratio = amount(profits["North"]) / -amount(profits["East"])
    assert north["width"] / east["width"] == pytest.approx(ratio, rel=0.02)
    expect(bars.last.locator(".fill")).to_have_count(0)
    page.get_by_role("combobox", name="Show").select_option(label="number of orders")
    expect(region(page, "Chart").locator(".fill")).to_have_count(5)


def test_of_many_groups_the_highest_are_drawn_and_long_names_fit_a_phone(visit, shop):
    page = visit(shop, at("ask", q="Show takings by product"), viewport=PHONE["viewport"])
    highest = sorted(rows(page, "Rows"), key=lambda row: -amount(row[1]))[:15]
    expect(region(page, "Chart").locator(".name")).to_have_text([row[0] for row in highest])
    expect(page.locator("figcaption")).to_have_text("total amount by product: the highest 15 of 40")
    page.goto(at("ask", q="Show takings by customer"))
    expect(region(page, "Chart")).to_contain_text("Very Long")
    assert page.locator(".track").first.bounding_box()["width"] > 60
    assert not scrolls_sideways(page)


def test_dated_rows_are_a_line_that_is_also_told_in_words(visit, shop):
    page = visit(shop, at("ask", q="Show takings by month"))
    months = sorted((month, total) for month, total, _ in rows(page, "Rows"))
    month, total = max(months, key=lambda row: amount(row[1]))
    expect(region(page, "Chart")).to_contain_text(f"Highest: {total} ({month}).")
    plot = page.get_by_role("img", name=f"A line chart from {months[0][0]} to {months[-1][0]}")
    points = re.findall(r"([\d.]+),([\d.]+)", plot.locator(".stroke").get_attribute("d"))
    scale = (100 - float(points[0][1])) / amount(months[0][1])
    assert [float(x) for x, _ in points] == pytest.approx([100 * at / 35 for at in range(36)], abs=1e-6)
    assert [100 - float(y) for _, y in points] == pytest.approx([scale * amount(each) for _, each in months])
    plot.hover(position={"x": 1, "y": 50})
    expect(region(page, "Chart")).to_contain_text("{}: {}".format(*months[0]))

    page.goto(at("ask", q="Show yearly profit by region"))
    expect(page.locator(".legend li")).to_have_count(4)
    expect(page.locator(".plot .stroke")).to_have_count(4)


def test_rows_that_are_neither_grouped_nor_a_series_get_no_chart(visit, shop):
    page = visit(shop, at("ask", q="List the customers in full"))
    expect(region(page, "Rows")).to_contain_text("Ada Stone")
    expect(region(settled(page), "Chart")).to_have_count(0)
