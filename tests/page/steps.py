"""What a user does on the page, and the parts that they look at."""

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def answers(page):
    return page.locator(".answers li")


def rows(page, table):
    """The cells of a table, once it is there."""
    body = page.get_by_role("table", name=table, exact=True).locator("tbody")
    return body.evaluate("body => [...body.rows].map(row => [...row.cells].map(cell => cell.textContent))")


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
