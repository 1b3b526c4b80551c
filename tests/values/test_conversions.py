from fractions import Fraction
from itertools import product

import pytest

from kbqa.values.units import UNITS, conversion, read_unit, unit_of_label


def test_factors_are_exact():
    assert 1250 * conversion("ft", "m") == 381
    assert conversion("min", "ms") == 60_000
    assert conversion("m/s", "km/h") == Fraction(18, 5)


@pytest.mark.parametrize("pair", [("USD", "EUR"), ("kg", "m"), ("°C", "°F"), ("month", "day"), ("ton", "t")])
def test_what_has_no_fixed_factor_is_not_converted(pair):
    assert conversion(*pair) is None


def test_every_unit_is_read_and_converts_both_ways():
    assert all(read_unit(symbol) == symbol for symbol in UNITS)
    for first, second in product(UNITS, repeat=2):
        assert (factor := conversion(first, second)) is None or factor * conversion(second, first) == 1


@pytest.mark.parametrize(
    ("label", "unit"),
    [
        ("Height (m)", "m"),
        ("Area [in sq km]", "km²"),
        ("height_m", "m"),
        ("priceUSD", "USD"),
        ("weightKg", "kg"),
        ("size_mb", "MB"),
        ("energy_kWh", "kWh"),
        ("Milliseconds", "ms"),
        ("Speed km/h", "km/h"),
        ("speed in miles per hour", "mph"),
        ("Share%", "%"),
        *((label, "min") for label in ("duration_min", "runtimeMin", "Length in min", "duration_minute")),
        ("wait_s", "s"),
        *((label, "") for label in ("temp_min", "Price min", "cost per wait min")),
        ("Price (pounds)", "GBP"),
        ("Weight in pounds", "lb"),
        *((label, "") for label in ("Year", "Birth month", "Home W", "Away G", "Checked in", "m", "")),
        *((label, "") for label in ("Cost per km", "Price per square foot", "Density/km2", "Revenue (m)")),
    ],
)
def test_a_header_gives_its_unit(label, unit):
    assert unit_of_label(label) == unit
