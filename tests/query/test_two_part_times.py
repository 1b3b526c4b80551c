"""Times such as 5:22, which may be in minutes or in hours."""

import pytest

ROWS = """Name,Length,Time (m:ss),Start,Finish,Hours,Result,Wait (s)
Ann,5:22,5:22,9:00,17:30,7:30,5:22,60
Bo,0:38,0:38,9:15,13:00,0:45,1:02:30,90000
Cy,4:05,44:05,8:00,9:00,1:00,12:00,600
"""


@pytest.fixture(scope="module")
def graph(graph_of):
    return graph_of({"entry.csv": ROWS})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("min(entry, length)", "0:38"),
        ("sum(entry, length)", "10:05"),
        ("avg(entry, length)", "3:22"),
        ('"Bo".length - "Ann".length', "-4:44"),
        ('entry.where(length > v("4:30"))', "Ann"),
        ('sum(entry, length) > v("10:00")', "yes"),
        ('entry.where(time_m_ss > v("5 minutes"))', "Ann; Cy"),
        ('entry.where(time_m_ss < v("4:30"))', "Bo"),
        ('entry.where(result < v("10 minutes"))', "Ann"),
        ('entry.where(result < v("6:00"))', "Ann"),
        ('entry.where(result > v("1:00"))', "Bo"),
        ('entry.where(hours > v("50 minutes"))', "Ann; Cy"),
        ('entry.where(finish - start > v("8 hours"))', "Ann"),
        ('entry.where(finish > v("4 pm"))', "Ann"),
    ],
)
def test_they_are_answered_where_the_reading_is_known_or_makes_no_difference(graph, query, expected):
    assert graph.answers(query) == expected


@pytest.mark.parametrize(
    "query",
    [
        'entry.where(length > v("5 minutes"))',
        "entry.where(length > 5)",
        'sum(entry, length) > v("1 hour")',
        '"Ann".wait_s / "Ann".length',
        'entry.where(wait_s > v("4:30"))',
    ],
)
def test_they_are_declined_elsewhere(graph, query):
    assert "in minutes or in hours" in graph.reason(query)
