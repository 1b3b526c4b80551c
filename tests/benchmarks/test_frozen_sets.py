"""Floors for the shipped model, a few questions under what it scores. Nothing is tuned on these sets."""

from pathlib import Path

import pytest
from outcomes import of_folder

FROZEN = Path(__file__).parents[2] / "benchmarks/frozen"


@pytest.mark.parametrize(
    ("name", "least_right", "most_wrong"),
    [
        ("database", 86, 3),
        ("ledger", 86, 3),
        ("ontology", 86, 2),
        ("catalogue", 95, 3),
        ("table", 81, 2),
        ("sheet", 81, 5),
        ("register", 62, 3),
    ],
)
def test_the_shipped_model_holds_its_floors(name, least_right, most_wrong):
    counts = of_folder(FROZEN / name)
    assert counts["questions"] == 100
    assert counts["right"] >= least_right
    assert counts["wrong"] <= most_wrong
