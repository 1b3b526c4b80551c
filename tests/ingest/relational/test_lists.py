"""Text cells that list several values."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa_ingest import load
from kbqa_ingest.tabular.lists import SEPARATORS, list_separator, pieces

GENRES = {"Alba": "Comedy, Drama", "Brio": "Comedy", "Cove": "Drama, Crime", "Dune": "Crime, Comedy"}


def films(genres):
    text = io.StringIO()
    csv.writer(text).writerows([("Title", "Genre"), *genres.items()])
    return text.getvalue()


def genres(bench):
    return {name: " & ".join(row.values()) for name, row in bench.rows() if name in (*GENRES, "Esk")}


@pytest.mark.parametrize("separator", SEPARATORS)
def test_pieces_that_recombine_are_lists(separator):
    assert list_separator([cell.replace(",", separator) for cell in GENRES.values()], "Genre") == separator


@pytest.mark.parametrize(
    "cells",
    [
        ["Austin, Texas", "Dallas, Texas", "Texas", "Seattle, Washington", "Washington, DC", "Reno, Nevada"],
        ["Paris", "Paris, France", "Paris, Texas", "Lyon"],
        ["1 Elm Road, Leeds, UK", "Leeds, UK", "2 Oak Lane, York, UK", "York, UK", "Leeds"],
        ["James, Scott", "Scott, Ann", "Roy, James", "Lee, Bo", "Scott, Cy"],
        ["Ann Roy, Jr.", "Ann Roy", "Acme, Inc.", "Acme"],
        ["Late, but it came in good shape and we liked it", "Late", "Good, Late"],
        ["May 3, 2001", "May 3", "2001"],
        ["6-4, 6-3", "6-3, 6-4", "6-4"],
        ["1/2", "2/1", "1", "2", "n/a"],
        ["1,200 seats", "200 seats", "1"],
        ["km/h", "m/s", "km", "m"],
    ],
)
def test_other_cells_stay_whole(cells):
    assert list_separator(cells, "x") is None


@given(
    st.lists(st.sampled_from(["red", "sky blue", "Roy, Jr.", "ink (a, b; c)", "1,200 m"]), min_size=1),
    st.sampled_from(SEPARATORS),
    st.sampled_from(["{}", "{} ", " {} "]),
)
def test_joined_values_come_apart_again(values, separator, form):
    assert pieces(form.format(separator).join(values), separator) == values


def test_a_list_stays_one_until_a_mapping_says_otherwise(bench):
    report = bench.load("films.csv", films(GENRES))
    assert 'holds lists such as "Comedy, Drama"' in " ".join(report.notices)
    assert genres(bench)["Cove"] == "Crime & Drama"
    bench.load("films.csv", films({"Esk": "Noir, War"}), append=True)
    assert genres(bench)["Esk"] == "Noir & War"
    changed = films({"Alba": "Drama, War", "Brio": "Noir", "Cove": "Crime"})
    bench.load("films.csv", changed, refresh=True)
    assert genres(bench) == {"Alba": "Drama & War", "Brio": "Noir", "Cove": "Crime"}
    for lists, alba in (({}, "Drama, War"), ({"genre": ","}, "Drama & War")):
        bench.load("films.csv", changed, refresh=True, mapping={"tables": {"films": {"lists": lists}}})
        assert genres(bench)["Alba"] == alba


def test_pieces_link_to_rows(bench):
    names = bench.file("genres.csv", "Name\nComedy\nDrama\nCrime\nWar\n")
    load(bench.kb, bench.file("films.csv", films(GENRES)), names)
    assert set(genres(bench)["Alba"].split(" & ")) == {"-> Comedy", "-> Drama"}
    bench.load("films.csv", films(GENRES | {"Alba": "War, Drama"}), refresh=True)
    assert set(genres(bench)["Alba"].split(" & ")) == {"-> Drama", "-> War"}


def test_names_stay_whole(bench):
    bench.load("songs.csv", 'Name,Year\n"Love, Hate",1\nLove,2\nHate,3\n')
    assert [name for name, _ in bench.rows()] == ["Hate", "Love", "Love, Hate"]
