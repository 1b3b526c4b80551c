"""Work grows with the facts, and not with pairs of them. A time limit stops it."""

import gc
import weakref
from random import Random

import numpy as np
import pytest

from kbqa import KnowledgeBase
from kbqa.limits import QueryTimeout
from kbqa.notation.reading import read_query
from kbqa.query import joins
from kbqa.query.deadline import check
from kbqa.query.execution import Executor, Page
from kbqa_ingest import load

ROWS = 24_000
COLLEAGUES = "team.inv(team)"


@pytest.fixture(scope="module")
def staff(tmp_path_factory):
    """Half are John Smith. Row n earns n, and is in the Red team if n is odd."""
    folder = tmp_path_factory.mktemp("staff")
    rows = (
        f"{n},{'John Smith' if n % 2 else f'Kim {n}'},{('Blue', 'Red')[n % 2]},{n}\n"
        for n in range(1, ROWS + 1)
    )
    (folder / "staff.csv").write_text("id,name,team,salary\n" + "".join(rows))
    with KnowledgeBase(folder / "kb") as kb:
        load(kb, folder / "staff.csv")
        with kb.store.snapshot() as graph:
            yield Executor(graph)


@pytest.mark.parametrize(
    ("query", "total", "first"),
    [
        ("sum(staff, salary)", 1, "288012000"),
        ('sum("John Smith", salary)', 1, "144000000"),
        ('"John Smith".salary', ROWS // 2, None),
        ("staff.group(team).sort(desc(sum(it, salary))).limit(1)", 1, "Blue"),
        (f"count(staff.where(salary > avg({COLLEAGUES}, salary)))", 1, "12000"),
        (f"staff.where(it == {COLLEAGUES}.top(salary))", 2, None),
        (f"count(staff.where({COLLEAGUES}.salary == {ROWS}))", 1, "12000"),
        (f"count(staff.where(not has({COLLEAGUES}.where(salary < 2))))", 1, "12000"),
        ('count(staff.where(has(both(it, "Red".inv(team)))))', 1, "12000"),
        ("count(staff.where(salary > avg(staff, salary)))", 1, "12000"),
        ("staff.group(team).select(key, count(it), it)", ROWS, None),
        ("staff.team.top(sum(inv(team), salary)).inv(team)", ROWS // 2, None),
    ],
)
def test_no_query_joins_each_row_with_each(staff, monkeypatch, query, total, first):
    monkeypatch.setattr(joins, "MAX_JOINED_ROWS", 4 * ROWS)
    result = staff.run(read_query(query, staff), Page(100))
    assert result.total == total
    assert first in (None, result.rows[0].first.label)


def test_the_evidence_of_a_large_sum_can_be_paged_to_its_end(staff):
    query = read_query(f"sum(staff.where(salary > {ROWS // 2}), salary)", staff)
    pages = [staff.run(query, Page(1, 0, 5000, at)).rows[0].evidence for at in range(0, ROWS + 5000, 5000)]
    assert {page.total for page in pages} == {ROWS}  # a type and a salary for half of the rows
    assert len({edge for page in pages for edge in page.edges}) == ROWS


@pytest.mark.parametrize(
    "query", ['staff.where(contains(name, "7"))', "staff.bottom(name)", "avg(staff, 1 / salary)"]
)
def test_a_time_limit_stops_a_query_at_any_of_its_checks(staff, query):
    def run(allowed):
        looks = iter(range(allowed))

        def limit():
            if next(looks, None) is None:
                raise QueryTimeout

        Executor(staff.graph, staff.index, limit).run(tree, Page(1))

    tree = read_query(query, staff)
    for allowed in (0, 3, 9):
        with pytest.raises(QueryTimeout):
            run(allowed)
    check()  # the limit does not outlive its query


def test_a_result_is_freed_without_the_collector(staff):
    """A server seldom collects, so a cycle would keep the columns of many questions."""
    query = read_query("sum(staff.where(salary > 5), salary * 2)", staff)
    gc.disable()
    try:
        products = max(staff.run(query).trace.shapes.values(), key=len).integers
        reference = weakref.ref(products)
        del products
        assert reference() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("bits", [3, 40, 62, 200])
def test_sorting_in_parts_gives_the_order_of_one_sort(monkeypatch, bits):
    monkeypatch.setattr(joins, "_SORTED_AT_ONCE", 10)
    numbers = [Random(seed % 700).randrange(-(2**bits), 2**bits) for seed in range(2000)]
    distinct, places = joins.factorize(np.array(numbers, np.int64 if bits < 63 else object))
    assert distinct.tolist() == sorted(set(numbers)) and distinct[places].tolist() == numbers
    assert joins.order_of(places).tolist() == sorted(range(2000), key=numbers.__getitem__)
